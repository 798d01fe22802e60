//! Reads files whole.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::files::read_failed;
use crate::diagnostic::{Diagnostic, limits};

/// A file's bytes. One that is past the limit is refused unread.
pub(crate) fn read_whole(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let file = File::open(path).map_err(|cause| read_failed(path, cause))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    let size = usize::try_from(size).unwrap_or(usize::MAX);
    limits::FILE_BYTES.check(size, None).map_err(|fault| fault.locate(path, &[]))?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).map_err(|cause| read_failed(path, cause))?;
    // A pipe has no size, and may have no end.
    let mut limited = file.take(limits::FILE_BYTES.most as u64 + 1);
    limited.read_to_end(&mut bytes).map_err(|cause| read_failed(path, cause))?;
    Ok(bytes)
}
