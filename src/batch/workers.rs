//! Shares a list of work out among threads.

use rayon::iter::{ParallelBridge, ParallelIterator};

/// The threads of a run. With one, or if none can be started, the caller's thread does the work.
pub(crate) struct Workers(Option<rayon::ThreadPool>);

impl Workers {
    pub(crate) fn new(jobs: usize, items: usize) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if jobs == 0 { cores() } else { jobs }.min(items);
        Self(
            (threads > 1)
                .then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok())
                .flatten(),
        )
    }

    /// Works through items in the order given. An indexed parallel iterator would split the list
    /// instead, and leave all the large files to one thread.
    pub(crate) fn each<T: Send>(
        &self,
        items: impl Iterator<Item = T> + Send,
        work: impl Fn(T) + Sync,
    ) {
        match &self.0 {
            Some(pool) => pool.install(|| items.par_bridge().for_each(&work)),
            None => items.for_each(work),
        }
    }
}
