//! Paths, and replacing files whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::stamp::Stamp;
use crate::diagnostic::{Code, Diagnostic};

pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A path without a leading `./`, so that two spellings of one file compare equal.
pub(crate) fn without_dot(path: &Path) -> &Path {
    path.strip_prefix(".").unwrap_or(path)
}

/// The absolute path of something that exists, without links.
///
/// On some of Windows' drives, such as RAM disks, links cannot be resolved. They stay there.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
        .or_else(|cause| if path.exists() { std::path::absolute(path) } else { Err(cause) })
}

/// The way from one absolute path to another.
pub(crate) fn relative_to(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(to.components().skip(shared))
        .collect()
}

/// A path, the path that it links to, and so on.
pub(crate) fn link_chain(path: &Path) -> impl Iterator<Item = PathBuf> {
    /// As many as Linux follows.
    const MOST_LINKS: usize = 40;
    let next = |path: &PathBuf| Some(folder_of(path).join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS)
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
    write_draft(draft, bytes)?;
    publish(draft, path)
}

/// Writes a new file and the folders that it needs. If that fails, no file is left.
pub(crate) fn write_draft(draft: &Path, bytes: &[u8]) -> io::Result<()> {
    let create = || File::options().write(true).create_new(true).open(draft);
    let mut file = create().or_else(|error| {
        match error.kind() {
            io::ErrorKind::AlreadyExists => fs::remove_file(draft)?,
            io::ErrorKind::NotFound => fs::create_dir_all(draft.parent().ok_or(error)?)?,
            _ => return Err(error),
        }
        create()
    })?;
    let written = file.write_all(bytes);
    drop(file);
    written.inspect_err(|_| drop(fs::remove_file(draft)))
}

/// Gives a draft its name, or removes it. Returns the new file's stamp.
pub(crate) fn publish(draft: &Path, path: &Path) -> io::Result<Stamp> {
    rename(draft, path).inspect_err(|_| drop(fs::remove_file(draft)))?;
    Ok(Stamp::of(&fs::metadata(path)?))
}

/// Removes a file of an output folder, and the folders that this leaves empty.
pub(crate) fn remove_output(folder: &Path, relative: &Path) -> Result<(), Diagnostic> {
    let file = folder.join(relative);
    fs::remove_file(&file).map_err(|cause| {
        Diagnostic::error(Code::WriteFailed, &file, format!("cannot remove it: {cause}"))
    })?;
    remove_empty_folders(folder, relative);
    Ok(())
}

/// Removes the empty folders on the way from an output folder to a file that is gone.
pub(crate) fn remove_empty_folders(folder: &Path, relative: &Path) {
    let subfolders = relative.ancestors().skip(1).filter(|path| !path.as_os_str().is_empty());
    let _ = subfolders.map(|subfolder| folder.join(subfolder)).try_for_each(fs::remove_dir);
}

/// On Windows a rename fails while a virus scanner or a game has the old file open, so it waits.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let pauses: &[u64] = if cfg!(windows) { &[10, 30, 100, 300, 1000] } else { &[] };
    for &milliseconds in pauses {
        if fs::rename(from, to).is_ok() {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(milliseconds));
    }
    fs::rename(from, to)
}

/// Replaces a file without holding a lock. A device or an open stream is written to instead.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    static SERIAL: AtomicUsize = AtomicUsize::new(0);

    // Renaming over a link would replace the link, and not its file.
    let target = real_path(path).unwrap_or_else(|_| path.into());
    let is_special = fs::symlink_metadata(&target)
        .is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
    let written = match descriptor(path) {
        Some(1) => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        Some(2) => io::stderr().write_all(bytes),
        Some(_) => {
            File::options().append(true).open(path).and_then(|mut file| file.write_all(bytes))
        }
        None if is_special => fs::write(path, bytes),
        None => {
            let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
            let draft =
                target.with_file_name(format!(".rigbake-{}-{serial}.tmp", std::process::id()));
            replace(&target, &draft, bytes).map(drop)
        }
    };
    written.map_err(|cause| write_failed(path, &cause))
}

/// The number of the open file that a path such as `/dev/stdout` or `/dev/fd/3` stands for.
fn descriptor(path: &Path) -> Option<u32> {
    link_chain(path).find_map(|link| {
        let folder = fs::canonicalize(folder_of(&link)).ok()?;
        let is_system = folder.starts_with("/proc") || folder.starts_with("/dev/fd");
        if !is_system || !folder.ends_with("fd") {
            return None;
        }
        link.file_name()?.to_str()?.parse().ok()
    })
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
