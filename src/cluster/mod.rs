//! All talk with the API server: requests, watches and the Lease.

mod api;
mod cache;
mod confirm;
mod definitions;
mod event;
mod lease;
mod tasks;
mod wire;

use std::time::Duration;

pub use api::{Api, Client, Error, FIELD_MANAGER};
pub use cache::{Cache, Change};
pub use confirm::Confirmer;
pub use definitions::{CRD, MARK, describe};
pub use event::Event;
pub use lease::Election;
pub use tasks::Tasks;

/// How long to wait after `failures` failures in a row: from 0.1 s, doubling up to `longest`.
pub fn backoff(failures: u32, longest: Duration) -> Duration {
    let doubled = 2_u32.saturating_pow(failures.saturating_sub(1));
    Duration::from_millis(100).saturating_mul(doubled).min(longest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_doubles_up_to_its_ceiling() {
        let millis = [1, 2, 5, u32::MAX].map(|n| backoff(n, Duration::from_secs(60)).as_millis());
        assert_eq!(millis, [100, 200, 1600, 60_000]);
    }
}
