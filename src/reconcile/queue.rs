//! Which subject is next. Each is queued at most once, runs at most once at a time, and is retried
//! with backoff after a failure.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    hash::Hash,
    time::Duration,
};

use futures::StreamExt;
use tokio_util::time::{DelayQueue, delay_queue};

use crate::cluster::backoff;

const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

/// When a key comes up again by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    Never,
    WithBackoff,
    /// After the longest backoff, as no watch may report that what halts it has gone.
    Later,
}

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
    /// With why each was added again since it started.
    running: HashMap<K, Option<Cause>>,
    failures: HashMap<K, u32>,
    retrying: HashMap<K, delay_queue::Key>,
    timers: DelayQueue<K>,
}

impl<K: Clone + Eq + Hash> Queue<K> {
    pub fn new() -> Self {
        Self {
            order: VecDeque::new(),
            waiting: HashSet::new(),
            running: HashMap::new(),
            failures: HashMap::new(),
            retrying: HashMap::new(),
            timers: DelayQueue::new(),
        }
    }

    pub fn add(&mut self, key: K, cause: Cause) {
        if let Some(added_again) = self.running.get_mut(&key) {
            *added_again = (*added_again).max(Some(cause));
        } else if cause == Cause::Other
            || !(self.retrying.contains_key(&key) && self.failures.contains_key(&key))
        {
            if let Some(timer) = self.retrying.remove(&key) {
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
    pub fn forget(&mut self, key: &K) {
        self.failures.remove(key);
    }

    pub fn finish(&mut self, key: K, retry: Retry) {
        let added_again = self.running.remove(&key).flatten();
        let delay = if retry == Retry::WithBackoff {
            let failures = self.failures.entry(key.clone()).or_default();
            *failures = failures.saturating_add(1);
            backoff(*failures, LONGEST_BACKOFF)
        } else {
            self.forget(&key);
            LONGEST_BACKOFF
        };
        if retry != Retry::Never {
            self.retrying.insert(key.clone(), self.timers.insert(key.clone(), delay));
        }
        if let Some(cause) = added_again {
            self.add(key, cause);
        }
    }

    /// Queues the next key whose retry is due. Cancel-safe; never returns while none is pending.
    pub async fn next_retry(&mut self) {
        let Some(expired) = self.timers.next().await else {
            return std::future::pending().await;
        };
        self.retrying.remove(expired.get_ref());
        self.add(expired.into_inner(), Cause::Other);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn additions_merge_and_none_is_lost() {
        let mut queue = Queue::new();
        ["a", "b", "a"].into_iter().for_each(|key| queue.add(key, Cause::Other));
        assert_eq!([queue.start(), queue.start(), queue.start()], [Some("a"), Some("b"), None]);
        queue.add("a", Cause::Status);
        assert_eq!(queue.start(), None);
        queue.finish("a", Retry::Never);
        queue.finish("b", Retry::Never);
        assert_eq!([queue.start(), queue.start()], [Some("a"), None]);
    }

    #[tokio::test]
    async fn a_backoff_outlasts_its_own_status_write() {
        let mut queue = Queue::new();
        queue.add("a", Cause::Other);
        queue.start();
        queue.add("a", Cause::Status);
        queue.finish("a", Retry::WithBackoff);
        assert_eq!(queue.start(), None);
        queue.next_retry().await;
        assert_eq!(queue.start(), Some("a"));

        queue.finish("a", Retry::WithBackoff);
        queue.add("a", Cause::Other);
        assert_eq!(queue.start(), Some("a"));
    }
}
