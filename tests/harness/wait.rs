//! Waiting for what happens by itself.

use std::{
    fmt::Debug,
    thread::sleep,
    time::{Duration, Instant},
};

/// Only a failing test waits this long, so it can be generous towards a busy machine.
const PATIENCE: Duration = Duration::from_secs(90);

/// Polls until `probe` finds something.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    poll(|| probe().ok_or(())).unwrap_or_else(|()| panic!("gave up waiting for {what}"))
}

#[track_caller]
pub fn eventually_eq<T: PartialEq<E> + Debug, E: Debug>(mut probe: impl FnMut() -> T, expected: E) {
    let result = poll(|| match probe() {
        found if found == expected => Ok(()),
        found => Err(found),
    });
    result.unwrap_or_else(|found| panic!("gave up waiting for {expected:?}\nand last saw {found:?}"));
}

fn poll<T, E>(mut probe: impl FnMut() -> Result<T, E>) -> Result<T, E> {
    let started = Instant::now();
    loop {
        match probe() {
            Err(_) if started.elapsed() < PATIENCE => {
                sleep((started.elapsed() / 8).clamp(Duration::from_millis(10), Duration::from_millis(500)));
            }
            result => return result,
        }
    }
}
