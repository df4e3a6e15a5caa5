//! Which subject is next. Each waits at most once, runs at most once at a time, and rests after a
//! failure.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    hash::Hash,
    time::Duration,
};

use futures::StreamExt;
use tokio_util::time::{DelayQueue, delay_queue};

use crate::cluster::backoff;

const LONGEST_BACKOFF: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// Only the subject's status changed. That cuts no backoff short, or a failure that we report
    /// there would trigger its own retry.
    Status,
    Other,
}

pub struct Queue<K> {
    order: VecDeque<K>,
    waiting: HashSet<K>,
    /// With what has woken each since it started.
    running: HashMap<K, Option<Cause>>,
    failures: HashMap<K, u32>,
    resting: HashMap<K, delay_queue::Key>,
    timers: DelayQueue<K>,
}

impl<K: Clone + Eq + Hash> Queue<K> {
    pub fn new() -> Self {
        Self {
            order: VecDeque::new(),
            waiting: HashSet::new(),
            running: HashMap::new(),
            failures: HashMap::new(),
            resting: HashMap::new(),
            timers: DelayQueue::new(),
        }
    }

    pub fn wake(&mut self, key: K, cause: Cause) {
        if let Some(woken) = self.running.get_mut(&key) {
            *woken = (*woken).max(Some(cause));
        } else if cause == Cause::Other || !self.resting.contains_key(&key) {
            if let Some(timer) = self.resting.remove(&key) {
                self.timers.try_remove(&timer);
            }
            if self.waiting.insert(key.clone()) {
                self.order.push_back(key);
            }
        }
    }

    pub fn start(&mut self) -> Option<K> {
        let key = self.order.pop_front()?;
        self.waiting.remove(&key);
        self.running.insert(key.clone(), None);
        Some(key)
    }

    /// Starts the backoff over, so that a long plan does not slow with every step that stumbles.
    pub fn forgive(&mut self, key: &K) {
        self.failures.remove(key);
    }

    pub fn finish(&mut self, key: K, needs_retry: bool) {
        let woken = self.running.remove(&key).flatten();
        if needs_retry {
            let failures = self.failures.entry(key.clone()).or_default();
            *failures = failures.saturating_add(1);
            self.resting
                .insert(key.clone(), self.timers.insert(key.clone(), backoff(*failures, LONGEST_BACKOFF)));
        } else {
            self.forgive(&key);
        }
        if let Some(cause) = woken {
            self.wake(key, cause);
        }
    }

    /// Wakes the next key whose rest is over. Cancel-safe; never returns while none rests.
    pub async fn rested(&mut self) {
        let Some(expired) = self.timers.next().await else {
            return std::future::pending().await;
        };
        self.resting.remove(expired.get_ref());
        self.wake(expired.into_inner(), Cause::Other);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn wakes_merge_and_none_is_lost() {
        let mut queue = Queue::new();
        ["a", "b", "a"].into_iter().for_each(|key| queue.wake(key, Cause::Other));
        assert_eq!([queue.start(), queue.start(), queue.start()], [Some("a"), Some("b"), None]);
        queue.wake("a", Cause::Status);
        assert_eq!(queue.start(), None);
        queue.finish("a", false);
        queue.finish("b", false);
        assert_eq!([queue.start(), queue.start()], [Some("a"), None]);
    }

    #[tokio::test]
    async fn a_failure_rests_through_its_own_status_write() {
        let mut queue = Queue::new();
        queue.wake("a", Cause::Other);
        queue.start();
        queue.wake("a", Cause::Status);
        queue.finish("a", true);
        assert_eq!(queue.start(), None);
        queue.rested().await;
        assert_eq!(queue.start(), Some("a"));

        queue.finish("a", true);
        queue.wake("a", Cause::Other);
        assert_eq!(queue.start(), Some("a"));
    }
}
