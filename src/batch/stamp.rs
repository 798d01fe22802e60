//! Tells whether a file has changed, mostly without reading it.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rkyv::{Archive, Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// The longest tick of the clocks that kernels stamp files with.
const CLOCK_TICK: Duration = Duration::from_millis(16);

/// What the file system says about a file. If that is unchanged, so is the content.
///
/// Size and modification time are not enough: Nix, Bazel and `mv` leave other content with both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub size: u64,
    /// In nanoseconds since 1970.
    pub modified: u64,
    /// When the file was last written or moved, which no program can set back. Only Unix has it.
    changed: u64,
    /// The inode, or else the time of creation. It is 0 if unknown.
    identity: u64,
}

impl Stamp {
    pub(crate) fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (changed, identity) = {
            use std::os::unix::fs::MetadataExt;
            let changed = Duration::new(metadata.ctime() as u64, metadata.ctime_nsec() as u32);
            (changed.as_nanos() as u64, metadata.ino())
        };
        #[cfg(not(unix))]
        let (changed, identity) = (0, metadata.created().map_or(0, nanoseconds));
        let modified = metadata.modified().map_or(0, nanoseconds);
        Self { size: metadata.len(), modified, changed, identity }
    }

    /// A stamp of which only this much was recorded. It equals that of no file.
    pub(crate) fn partial(size: u64, modified: u64) -> Self {
        Self { size, modified, changed: 0, identity: 0 }
    }

    pub(crate) fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().map(|metadata| Self::of(&metadata))
    }

    /// Whether a later stamp is of this very file, and nothing has written to it.
    pub(crate) fn is_same_file(self, later: Self) -> bool {
        (self.size, self.modified) == (later.size, later.modified)
            && (self.identity == 0 || self.identity == later.identity)
    }

    /// Call this before reading the file. A write in the clock tick of the last one would not change
    /// the stamp, so this lets that tick pass.
    pub(crate) fn let_settle(self) {
        let age = nanoseconds(SystemTime::now()).checked_sub(self.changed.max(self.modified));
        if let Some(left) = age.and_then(|age| CLOCK_TICK.checked_sub(Duration::from_nanos(age))) {
            std::thread::sleep(left);
        }
    }
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_else(|before| before.duration()).as_nanos() as u64
}

/// A file's stamp, and the hash of its content.
#[derive(Clone, Copy, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct FileFingerprint {
    pub stamp: Stamp,
    pub hash: u64,
}

impl FileFingerprint {
    /// The file's fingerprint as of now, if it still has this content.
    pub(crate) fn find_at(self, path: &Path) -> Option<Self> {
        let stamp = Stamp::at(path).filter(|stamp| stamp.size == self.stamp.size)?;
        if stamp == self.stamp {
            return Some(self);
        }
        stamp.let_settle();
        (xxh3_64(&fs::read(path).ok()?) == self.hash).then_some(Self { stamp, ..self })
    }
}
