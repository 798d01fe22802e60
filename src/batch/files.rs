//! Stamping and replacing files.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::UNIX_EPOCH;

use crate::diagnostic::{Code, Diagnostic};

/// A file's size and modification time: while they stay, so is its content taken to.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize,
)]
pub(crate) struct Stamp {
    pub size: u64,
    nanoseconds: u64,
}

impl Stamp {
    pub(crate) fn of(metadata: &Metadata) -> Self {
        let since_epoch = metadata
            .modified()
            .map(|time| time.duration_since(UNIX_EPOCH).unwrap_or_else(|before| before.duration()));
        Self {
            size: metadata.len(),
            nanoseconds: since_epoch.unwrap_or_default().as_nanos() as u64,
        }
    }

    pub(crate) fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().map(|metadata| Self::of(&metadata))
    }
}

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn read_failed(path: &Path, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::ReadFailed, path, format!("cannot read it: {cause}"))
}

pub(crate) fn write_failed(path: &Path, cause: &io::Error) -> Diagnostic {
    Diagnostic::error(Code::WriteFailed, path, format!("cannot write it: {cause}"))
}

/// Where a file is written before it gets its name, by a run that holds the folder's lock.
/// The name is fixed, so that the next run finds what a killed one left.
pub(crate) fn draft_of(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    path.with_file_name(format!(".rigbake-{:016x}.tmp", xxhash_rust::xxh3::xxh3_64(name)))
}

/// Writes a draft and renames it, so that `path` is always whole. Returns the new file's stamp.
pub(crate) fn replace(path: &Path, draft: &Path, bytes: &[u8]) -> io::Result<Stamp> {
    let create = || File::options().write(true).create_new(true).open(draft);
    let mut file = create().or_else(|error| {
        match error.kind() {
            io::ErrorKind::AlreadyExists => fs::remove_file(draft)?,
            io::ErrorKind::NotFound => fs::create_dir_all(draft.parent().ok_or(error)?)?,
            _ => return Err(error),
        }
        create()
    })?;
    let written = file.write_all(bytes).and_then(|()| file.metadata());
    drop(file);
    let stamp = written.and_then(|metadata| fs::rename(draft, path).map(|()| Stamp::of(&metadata)));
    stamp.inspect_err(|_| drop(fs::remove_file(draft)))
}

/// Replaces a file without holding a lock.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    static SERIAL: AtomicUsize = AtomicUsize::new(0);
    let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
    // Renaming over a link, or over a device such as /dev/stdout, would replace that.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let is_special = fs::symlink_metadata(&target)
        .is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
    let draft = target.with_file_name(format!(".rigbake-{}-{serial}.tmp", std::process::id()));
    let written =
        if is_special { fs::write(path, bytes) } else { replace(&target, &draft, bytes).map(drop) };
    written.map_err(|cause| write_failed(path, &cause))
}

/// The stamp of a file that holds exactly these bytes.
pub(crate) fn holds(path: &Path, bytes: &[u8]) -> Option<Stamp> {
    Stamp::at(path).filter(|stamp| {
        stamp.size == bytes.len() as u64 && fs::read(path).is_ok_and(|old| old == bytes)
    })
}

pub(crate) fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    holds(path, bytes).map_or_else(|| write_atomically(path, bytes), |_| Ok(()))
}
