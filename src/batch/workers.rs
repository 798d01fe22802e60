//! Shares a list of work out among threads.

use rayon::iter::{IntoParallelIterator, ParallelBridge, ParallelIterator};

use crate::threads::Threads;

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

/// The threads that one conversion may use: those of its run, or new ones if it runs alone.
pub(crate) struct SpareThreads {
    pub jobs: usize,
}

impl Threads for SpareThreads {
    fn each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        if self.jobs != 1 && rayon::current_thread_index().is_some() {
            (0..count).into_par_iter().for_each(work);
        } else {
            Workers::new(self.jobs, count).each(0..count, work);
        }
    }
}
