//! Structured logs on standard error.

use std::io::{IsTerminal, stderr};

use anstream::{AutoStream, ColorChoice};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

#[derive(clap::Args)]
pub struct Logging {
    /// One of error, warn, info, debug and trace
    #[arg(long, env = "STOWGATE_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,

    /// [default: text on a terminal, else json]
    #[arg(long, env = "STOWGATE_LOG_FORMAT", value_name = "FORMAT", value_enum)]
    log_format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Json,
    Text,
}

impl Logging {
    pub fn install(&self) -> anyhow::Result<()> {
        // Libraries stay silent at every level: kube logs whole responses, tickets included.
        let ours_only = Targets::new().with_target(env!("CARGO_CRATE_NAME"), self.log_level);
        let is_terminal = stderr().is_terminal();
        let lines = fmt::layer().with_writer(stderr).with_target(false);
        let lines = match self.log_format.unwrap_or(if is_terminal { Format::Text } else { Format::Json }) {
            Format::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
            Format::Text => lines.with_ansi(AutoStream::choice(&stderr()) != ColorChoice::Never).boxed(),
        };
        tracing_subscriber::registry().with(lines).with(ours_only).try_init()?;
        // A panic's message can quote a user's text, so only its place is logged.
        std::panic::set_hook(Box::new(|panic| {
            tracing::error!(at = panic.location().map(display), "panicked")
        }));
        Ok(())
    }
}
