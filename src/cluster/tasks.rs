//! Background tasks that the process cannot do without.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

/// A dead watch would leave admission judging by stale facts, behind a healthy probe.
#[derive(Default)]
pub struct Tasks(CancellationToken);

impl Tasks {
    pub fn spawn(&self, task: impl Future + Send + 'static) -> JoinHandle<()> {
        let died = self.0.clone();
        tokio::spawn(async move {
            if AssertUnwindSafe(task).catch_unwind().await.is_err() {
                died.cancel();
            }
        })
    }

    /// Resolves when a task has panicked.
    pub async fn died(&self) {
        self.0.cancelled().await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_a_panic_counts_as_a_death() {
        let tasks = Tasks::default();
        tasks.spawn(async {}).await.unwrap();
        tasks.spawn(std::future::pending::<()>()).abort();
        assert_eq!(tasks.died().now_or_never(), None);
        tasks.spawn(async { panic!("a bug") }).await.unwrap();
        assert_eq!(tasks.died().now_or_never(), Some(()));
    }
}
