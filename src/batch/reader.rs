//! Reads sources whole.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::files::read_failed;
use crate::diagnostic::{Diagnostic, limits};

const KEPT_BYTES: usize = 8 << 20;
const PAGE: usize = 4096;

/// A buffer that is reused, since fresh pages cost as much as the reading.
pub(crate) struct Reader(Vec<u8>);

impl Default for Reader {
    fn default() -> Self {
        // glibc gives freed memory back to the system after each file, and then takes fresh pages
        // for the next. Once it has seen a large block freed, it keeps twice as much (see
        // M_MMAP_THRESHOLD in mallopt(3)). The block is never written, so it costs no memory.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(KEPT_BYTES)));
        Self(Vec::new())
    }
}

impl Reader {
    pub(crate) fn read(&mut self, path: &Path) -> Result<&[u8], Diagnostic> {
        let file = File::open(path).map_err(|cause| read_failed(path, cause))?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        let size = usize::try_from(size).unwrap_or(usize::MAX);
        limits::FILE_BYTES.check(size, None).map_err(|fault| fault.locate(path, &[]))?;
        let (buffer, room) = (&mut self.0, PAGE + size);
        if !(room..=KEPT_BYTES).contains(&buffer.capacity()) {
            *buffer = Vec::new();
        }
        buffer.clear();
        buffer.try_reserve_exact(room).map_err(|cause| read_failed(path, cause))?;
        // A large allocation starts 16 bytes into a page, where AMD's processors copy out of the
        // page cache at a quarter of their speed.
        let start = buffer.as_ptr().addr().wrapping_neg() % PAGE;
        buffer.resize(start, 0);
        // A pipe has no size and may have no end. Files go without `take`, which reads in small steps.
        let read = if size > 0 {
            (&file).read_to_end(buffer)
        } else {
            file.take(limits::FILE_BYTES.most as u64 + 1).read_to_end(buffer)
        };
        read.map(|_| &buffer[start..]).map_err(|cause| read_failed(path, cause))
    }
}
