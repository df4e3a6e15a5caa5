//! Spreads work over the cores, keeping its order.

use std::{panic::resume_unwind, sync::LazyLock, thread};

/// Less than this is not worth a thread.
const SMALLEST_SHARE: usize = 64;
const MOST_THREADS: usize = 8;

pub fn map<T: Send, U: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> U + Sync) -> Vec<U> {
    static THREADS: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS)));
    let threads = *THREADS;
    let mut items = Vec::from_iter(items).into_iter();
    let share = items.len().div_ceil(threads).max(SMALLEST_SHARE);
    thread::scope(|scope| {
        let mut helpers = Vec::new();
        while items.len() > share {
            let part: Vec<_> = items.by_ref().take(share).collect();
            helpers.push(scope.spawn(|| part.into_iter().map(&work).collect::<Vec<_>>()));
        }
        let last: Vec<_> = items.map(&work).collect();
        let others =
            helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
        others.flatten().chain(last).collect()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_keep_their_order() {
        for count in [0, 1, 64, 65, 1001] {
            assert_eq!(super::map(0..count, |n| n + 1), Vec::from_iter(1..=count));
        }
    }
}
