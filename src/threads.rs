//! Lets a conversion share out work, on threads that its caller owns.

use std::sync::OnceLock;

pub(crate) trait Threads: Sync {
    /// Calls `work` once with each number below `count`, in any order and on any thread.
    fn each(&self, count: usize, work: &(dyn Fn(usize) + Sync));
}

/// Does all work on the caller's thread.
pub(crate) struct OneThread;

impl Threads for OneThread {
    fn each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(work);
    }
}

/// The results are in the order of the items, whichever thread made them.
pub(crate) fn map<T: Sync, R: Send + Sync>(
    threads: &dyn Threads,
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let results: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
    threads.each(items.len(), &|index| {
        results[index].get_or_init(|| work(&items[index]));
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
