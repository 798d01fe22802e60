//! What earlier runs wrote into an output folder, and from what.
//!
//! The cache is also the list of files that rigbake may delete. One that cannot be read counts as
//! empty: everything is then converted, and nothing is deleted.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::files::{Stamp, draft_of, replace, write_failed};
use crate::diagnostic::{Code, Diagnostic, Location};

const CACHE_NAME: &str = ".rigbake-cache";
const LOCK_NAME: &str = ".rigbake-lock";
/// Seeds the checksum, so that a cache of another layout counts as damaged.
const LAYOUT: u64 = 2;

#[derive(Clone, Default, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct CacheEntry {
    /// The input folder, relative to the output folder, so that a project can move.
    pub root: Vec<u8>,
    /// Relative to the root. The blob has the same path in the output folder, ending in `.rig`.
    pub source: Vec<u8>,
    /// Set before the blob is touched: if the run is killed, the next one knows whose it is.
    pub is_pending: bool,
    /// The file that stood in the blob's place then, which that run did not write.
    pub found: Option<Stamp>,
    /// The last conversion that succeeded.
    pub state: Option<CachedResult>,
}

#[derive(Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct CachedResult {
    pub source: FileFingerprint,
    /// A hash of the options and the tool's version.
    pub settings: u64,
    /// `None` for a source without a skeleton.
    pub blob: Option<FileFingerprint>,
    pub warnings: Vec<CachedWarning>,
}

#[derive(Clone, Copy, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct FileFingerprint {
    pub stamp: Stamp,
    pub hash: u64,
}

impl FileFingerprint {
    /// The file's fingerprint as of now, if it still has this content.
    pub(crate) fn find_at(self, path: &Path) -> Option<Self> {
        let stamp = Stamp::at(path).filter(|stamp| stamp.size == self.stamp.size)?;
        let is_same =
            stamp == self.stamp || fs::read(path).is_ok_and(|bytes| xxh3_64(&bytes) == self.hash);
        is_same.then_some(Self { stamp, ..self })
    }
}

#[derive(Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct CachedWarning {
    code: String,
    message: String,
    count: u64,
    /// Line, column, excerpt offset and excerpt.
    location: Option<(u64, u64, u64, String)>,
}

impl CachedWarning {
    pub(crate) fn of(diagnostic: &Diagnostic) -> Self {
        let location = diagnostic.location.as_ref().map(|at| {
            (at.line as u64, at.column as u64, at.excerpt_offset as u64, at.excerpt.clone())
        });
        Self {
            code: diagnostic.code.to_string(),
            message: diagnostic.message.clone(),
            count: diagnostic.count as u64,
            location,
        }
    }

    pub(crate) fn to_diagnostic(&self, path: &Path) -> Diagnostic {
        let code = Code::named(&self.code).unwrap_or(Code::Internal);
        let location = self.location.clone().map(|(line, column, offset, excerpt)| Location {
            line: line as usize,
            column: column as usize,
            excerpt,
            excerpt_offset: offset as usize,
        });
        Diagnostic {
            location,
            count: self.count as usize,
            ..Diagnostic::warning(code, path, &self.message)
        }
    }
}

/// An output folder, locked against other runs for as long as this lives.
pub(crate) struct Cache {
    folder: PathBuf,
    _lock: File,
}

impl Cache {
    pub(crate) fn lock(folder: &Path) -> Result<Self, Diagnostic> {
        let path = folder.join(LOCK_NAME);
        fs::create_dir_all(folder).map_err(|cause| write_failed(folder, &cause))?;
        // Windows cannot lock a file that is open only for appending. A read-only folder that is up to
        // date is no error.
        let opened = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .or_else(|cause| File::open(&path).map_err(|_| cause));
        let lock = opened.map_err(|cause| write_failed(folder, &cause))?;
        // Network and virtual file systems refuse locks in many ways. Blobs are still written whole there.
        while lock.lock().is_err_and(|cause| cause.kind() == io::ErrorKind::Interrupted) {}
        Ok(Self { folder: folder.into(), _lock: lock })
    }

    pub(crate) fn read(&self) -> Vec<CacheEntry> {
        let entries =
            || rkyv::from_bytes::<Vec<CacheEntry>, Failure>(&self.read_archive(CACHE_NAME)?).ok();
        // A cache can arrive with a download, and must not name a file outside its folder.
        let stays_inside = |entry: &CacheEntry| {
            to_path(&entry.source).components().all(|part| matches!(part, Component::Normal(_)))
        };
        let mut entries = entries().unwrap_or_default();
        entries.retain(|entry| !entry.source.is_empty() && stays_inside(entry));
        entries
    }

    pub(crate) fn write(&self, entries: &[&CacheEntry]) -> Result<(), Diagnostic> {
        #[derive(Archive, Serialize)]
        struct Borrowed<'e>(#[rkyv(with = rkyv::with::Inline)] &'e CacheEntry);

        let entries: Vec<_> = entries.iter().map(|entry| Borrowed(entry)).collect();
        self.write_archive(CACHE_NAME, rkyv::to_bytes(&entries))
    }

    /// The bytes of one of the folder's lists, unless it is missing or damaged.
    pub(crate) fn read_archive(&self, name: &str) -> Option<AlignedVec> {
        let file = fs::read(self.folder.join(name)).ok()?;
        let (archive, checksum) = file.split_last_chunk()?;
        let mut aligned = AlignedVec::with_capacity(archive.len());
        aligned.extend_from_slice(archive);
        (u64::from_le_bytes(*checksum) == checksum_of(archive)).then_some(aligned)
    }

    pub(crate) fn write_archive(
        &self,
        name: &str,
        archive: Result<AlignedVec, Failure>,
    ) -> Result<(), Diagnostic> {
        let path = self.folder.join(name);
        let written = archive.map_err(io::Error::other).and_then(|mut bytes| {
            bytes.extend_from_slice(&checksum_of(&bytes).to_le_bytes());
            replace(&path, &draft_of(&path), &bytes)
        });
        written.map(drop).map_err(|cause| write_failed(&path, &cause))
    }
}

fn checksum_of(archive: &[u8]) -> u64 {
    xxh3_64_with_seed(archive, LAYOUT << 16 | u64::from(crate::format::container::rkyv_features()))
}

pub(crate) fn to_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

#[cfg(unix)]
pub(crate) fn to_path(bytes: &[u8]) -> &Path {
    Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes))
}

/// A name that is not Unicode comes back empty, and its entry is forgotten.
#[cfg(not(unix))]
pub(crate) fn to_path(bytes: &[u8]) -> &Path {
    Path::new(str::from_utf8(bytes).unwrap_or_default())
}

/// The way from one canonical folder to another.
pub(crate) fn relative_to(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(to.components().skip(shared))
        .collect()
}

impl CacheEntry {
    /// Relative to the output folder.
    pub(crate) fn blob(&self) -> PathBuf {
        to_path(&self.source).with_extension("rig")
    }
}
