//! Tells whoever waits at a terminal how far a listing has come.

use std::{
    convert::Infallible,
    io::{IsTerminal, Write, stderr},
    time::Duration,
};

use anstream::{AutoStream, ColorChoice};

use crate::audit::reader::Reader;

const CLEAR_LINE: &str = "\r\x1b[K";

pub async fn with_progress<T>(reader: &Reader<'_>, work: impl Future<Output = T>) -> T {
    if !stderr().is_terminal() || AutoStream::choice(&stderr()) == ColorChoice::Never {
        return work.await;
    }
    let result = tokio::select! {
        result = work => result,
        never = show(reader) => match never {},
    };
    drop(write!(stderr(), "{CLEAR_LINE}"));
    result
}

async fn show(reader: &Reader<'_>) -> Infallible {
    let mut seconds = 0_u64;
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        seconds += 1;
        drop(write!(stderr(), "{CLEAR_LINE}{} ({seconds} s)", reader.progress()));
    }
}
