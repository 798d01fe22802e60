//! Shares a list of work out among threads.

use std::sync::Mutex;

use super::reader::Reader;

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

    /// Works through items in the order given, each thread with a reader of its own. A parallel
    /// iterator would split the list instead, and leave all the large files to one thread.
    pub(crate) fn each<T>(
        &self,
        items: impl Iterator<Item = T> + Send,
        work: impl Fn(T, &mut Reader) + Sync,
    ) {
        let queue = Mutex::new(items);
        let next = || queue.lock().ok()?.next();
        let drain = || {
            let mut reader = Reader::default();
            std::iter::from_fn(next).for_each(|item| work(item, &mut reader));
        };
        match &self.0 {
            Some(pool) => drop(pool.broadcast(|_| drain())),
            None => drain(),
        }
    }
}
