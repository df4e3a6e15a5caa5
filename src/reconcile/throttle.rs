//! Slows down a write that keeps having to be made again: a rival reverts it, or a pod fails at once.

use std::{collections::HashMap, time::Duration};

use tokio::time::Instant;

use super::{Child, Reason};
use crate::cluster::backoff;

/// Repairs after a person's mistake go through at once.
const FREE_WRITES: u32 = 4;
/// Where [`backoff`] reaches about a second.
const FIRST_PAUSE: u32 = 4;
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// After this long without a write, a child starts with a clean record.
const MEMORY: Duration = Duration::from_secs(180);

#[derive(Default)]
pub struct Throttle(HashMap<String, Writes>);

struct Writes {
    revision: String,
    count: u32,
    last: Instant,
}

impl Throttle {
    pub fn check(&self, child: &Child) -> Result<(), Reason> {
        let same = self.0.get(&child.to_string()).filter(|writes| writes.revision == child.revision());
        match same.and_then(|writes| Some((writes.count.checked_sub(FREE_WRITES)?, writes.last))) {
            Some((excess, last)) if last.elapsed() < backoff(FIRST_PAUSE + excess, LONGEST_PAUSE) => {
                Err(Reason::new(
                    "BackOff",
                    format!("{child} keeps failing or being changed, so it is written less and less often"),
                ))
            }
            _ => Ok(()),
        }
    }

    pub fn record(&mut self, child: &Child) {
        let (name, revision) = (child.to_string(), child.revision());
        let earlier =
            self.0.get(&name).filter(|writes| writes.revision == revision).map_or(0, |writes| writes.count);
        self.0.insert(name, Writes { revision, count: earlier.saturating_add(1), last: Instant::now() });
    }

    pub fn forget_old(&mut self) {
        self.0.retain(|_, writes| writes.last.elapsed() < MEMORY);
    }
}
