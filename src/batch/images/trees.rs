//! An input folder and a `.zae`, as the search for images sees them.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::batch::manifest::records::Manifest;
use crate::batch::plan::InputFolder;
use crate::batch::stamp::Stamp;
use crate::images::tree::{Disk, FileTree, TreeEntry};
use crate::import::Zae;

/// The copies that rigbake has made, in this run's output folder or any other. A stamp tells a
/// copy under any name or link.
#[derive(Default)]
pub(super) struct KnownCopies {
    ranks: Mutex<HashMap<Stamp, CopyRank>>,
    has_orphans: AtomicBool,
}

/// Which copies a search takes for originals. Each rank includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum CopyRank {
    NoCopy,
    /// Its original is gone, so it may be the user's only image.
    Orphan,
    AnyCopy,
}

impl KnownCopies {
    pub(super) fn add(&self, manifest: &Manifest, folder: &Path) {
        for copy in manifest.copies.iter().filter_map(|copy| copy.confirmed(folder)) {
            let rank =
                if copy.may_be_only_image(folder) { CopyRank::Orphan } else { CopyRank::AnyCopy };
            self.has_orphans.fetch_or(rank == CopyRank::Orphan, Ordering::Relaxed);
            self.ranks().extend(copy.written.map(|written| (written.stamp, rank)));
        }
    }

    pub(super) fn has_orphans(&self) -> bool {
        self.has_orphans.load(Ordering::Relaxed)
    }

    fn rank_of(&self, image: &Path) -> CopyRank {
        let is_empty = self.ranks().is_empty();
        let stamp = if is_empty { None } else { Stamp::at(image) };
        stamp.and_then(|stamp| self.ranks().get(&stamp).copied()).unwrap_or(CopyRank::NoCopy)
    }

    fn ranks(&self) -> MutexGuard<'_, HashMap<Stamp, CopyRank>> {
        self.ranks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct InputTree<'p> {
    pub input: &'p InputFolder,
    /// The run's output folder, if it holds none of the run's sources.
    pub output: Option<PathBuf>,
    pub copies: Arc<KnownCopies>,
    pub admitted: CopyRank,
}

impl FileTree for InputTree<'_> {
    fn entries(&self, folder: &Path) -> Vec<TreeEntry> {
        let entries = Disk.entries(folder);
        // A folder is listed before the files below it are looked at.
        if self.admitted == CopyRank::NoCopy
            && self.output.as_deref() != Some(folder)
            && entries.iter().any(|entry| Manifest::is_kept_in(&entry.name))
        {
            let folder = Disk.resolve(folder);
            self.copies.add(&Manifest::read(&folder).unwrap_or_default(), &folder);
        }
        entries
    }

    fn are_equal(&self, one: &Path, other: &Path) -> bool {
        Disk.are_equal(one, other)
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        Disk.resolve(path)
    }

    fn is_searched(&self, folder: &Path) -> bool {
        let relative = folder.strip_prefix(&self.input.canonical).unwrap_or(folder);
        self.output.as_deref() != Some(folder) && !self.input.excludes_folder(relative)
    }

    fn is_original(&self, image: &Path) -> bool {
        self.copies.rank_of(image) <= self.admitted
    }
}

#[derive(Default)]
pub(super) struct ArchiveTree {
    /// The names in each folder, and whether each is a folder.
    folders: HashMap<PathBuf, BTreeMap<OsString, bool>>,
    files: HashMap<PathBuf, PackedFile>,
}

struct PackedFile {
    entry: usize,
    size_and_checksum: (u64, u32),
}

impl ArchiveTree {
    /// An entry with a longer name is passed over, since each of its folders costs a listing.
    const LONGEST_NAME: usize = crate::diagnostic::limits::NAME_BYTES.most;

    pub(super) fn new(zae: &Zae<'_>) -> Self {
        let mut tree = Self::default();
        for (number, entry) in zae.entries.iter().enumerate() {
            if entry.name.ends_with('/') || entry.name.len() > Self::LONGEST_NAME {
                continue;
            }
            let file = Self::path_of(&entry.name);
            for path in file.ancestors() {
                let Some((folder, name)) = path.parent().zip(path.file_name()) else { break };
                let names = tree.folders.entry(folder.into()).or_default();
                if names.insert(name.into(), path != file).is_some() {
                    break;
                }
            }
            let size_and_checksum = (entry.size, entry.checksum);
            tree.files.insert(file, PackedFile { entry: number, size_and_checksum });
        }
        tree
    }

    /// An entry's path in the tree, whose root is the empty path.
    pub(super) fn path_of(name: &str) -> PathBuf {
        Path::new(name).components().filter(|part| matches!(part, Component::Normal(_))).collect()
    }

    pub(super) fn entry_of(&self, file: &Path) -> Option<usize> {
        self.files.get(file).map(|file| file.entry)
    }
}

impl FileTree for ArchiveTree {
    fn entries(&self, folder: &Path) -> Vec<TreeEntry> {
        let names = self.folders.get(folder).into_iter().flatten();
        names
            .map(|(name, &is_folder)| TreeEntry { name: name.clone(), is_folder, is_link: false })
            .collect()
    }

    fn are_equal(&self, one: &Path, other: &Path) -> bool {
        let content = |path| self.files.get(path).map(|file| file.size_and_checksum);
        content(one) == content(other)
    }
}
