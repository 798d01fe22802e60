//! The folders and files that a search looks through.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::names::{NameKey, is_character, is_image};

/// A disk, or an archive.
pub(crate) trait FileTree {
    /// What a folder holds. A folder that cannot be read holds nothing.
    fn entries(&self, folder: &Path) -> Vec<TreeEntry>;

    /// Whether two files have the same content.
    fn are_equal(&self, one: &Path, other: &Path) -> bool;

    /// The path without links.
    fn resolve(&self, path: &Path) -> PathBuf {
        path.into()
    }

    /// Whether a search by name goes into a folder that is not hidden.
    fn is_searched(&self, _folder: &Path) -> bool {
        true
    }

    /// Whether an image is the user's, and not a copy that rigbake made.
    fn is_original(&self, _image: &Path) -> bool {
        true
    }
}

pub(crate) struct TreeEntry {
    pub name: OsString,
    pub is_folder: bool,
    pub is_link: bool,
}

/// The file system. Links are followed.
pub(crate) struct Disk;

impl FileTree for Disk {
    fn entries(&self, folder: &Path) -> Vec<TreeEntry> {
        let tree_entry = |entry: fs::DirEntry| {
            let mut kind = entry.file_type().ok()?;
            let is_link = kind.is_symlink();
            if is_link && let Ok(target) = fs::metadata(entry.path()) {
                kind = target.file_type();
            }
            // A link that leads nowhere counts as a file, which will be reported as unreadable.
            let is_special = !(kind.is_dir() || kind.is_file() || kind.is_symlink());
            if is_special {
                return None;
            }
            Some(TreeEntry { name: entry.file_name(), is_folder: kind.is_dir(), is_link })
        };
        fs::read_dir(folder).into_iter().flatten().flatten().filter_map(tree_entry).collect()
    }

    fn are_equal(&self, one: &Path, other: &Path) -> bool {
        let size = |file| fs::metadata(file).map(|metadata| metadata.len()).ok();
        size(one) == size(other) && fs::read(one).ok() == fs::read(other).ok()
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        fs::canonicalize(path).unwrap_or_else(|_| path.into())
    }
}

/// The subfolders, images and characters of one folder, sorted by their loose keys.
pub(crate) struct Listing(pub Vec<(NameKey, TreeEntry)>);

impl Listing {
    /// The entry with exactly this name, else the only one that has it loosely.
    pub(crate) fn find(
        &self,
        name: NameKey,
        is_wanted: impl Fn(&TreeEntry) -> bool,
    ) -> Option<&TreeEntry> {
        let first = self.0.partition_point(|(key, _)| key.loose < name.loose);
        let namesakes = self.0[first..].iter().take_while(|(key, _)| key.loose == name.loose);
        let wanted: Vec<_> = namesakes.filter(|(_, entry)| is_wanted(entry)).collect();
        match wanted[..] {
            [(_, only)] => Some(only),
            _ => wanted.iter().find(|(key, _)| *key == name).map(|(_, entry)| entry),
        }
    }
}

/// A tree whose folders and files are each read once, however many sources and threads ask for them.
pub(crate) struct ListedTree<T> {
    pub tree: T,
    listings: Mutex<HashMap<PathBuf, Arc<Listing>>>,
    comparisons: Mutex<HashMap<[PathBuf; 2], bool>>,
}

impl<T: FileTree> ListedTree<T> {
    pub(crate) fn new(tree: T) -> Self {
        Self { tree, listings: Mutex::default(), comparisons: Mutex::default() }
    }

    pub(crate) fn list(&self, folder: &Path) -> Arc<Listing> {
        if let Some(known) = self.listings().get(folder) {
            return known.clone();
        }
        let mut entries = self.tree.entries(folder);
        entries.retain(|entry| {
            entry.is_folder || is_image(&entry.name) || is_character(entry.name.as_ref())
        });
        let mut keyed: Vec<_> =
            entries.into_iter().map(|entry| (NameKey::of(&entry.name), entry)).collect();
        keyed.sort_by_key(|(key, _)| (key.loose, key.exact));
        self.listings().entry(folder.into()).or_insert(Arc::new(Listing(keyed))).clone()
    }

    pub(crate) fn are_equal(&self, one: &Path, other: &Path) -> bool {
        let mut known = self.comparisons.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry([one.into(), other.into()]).or_insert_with(|| self.tree.are_equal(one, other))
    }

    /// Every folder that has been read.
    pub(crate) fn listed_folders(&self) -> Vec<PathBuf> {
        self.listings().keys().cloned().collect()
    }

    fn listings(&self) -> MutexGuard<'_, HashMap<PathBuf, Arc<Listing>>> {
        self.listings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
