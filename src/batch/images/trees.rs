//! An input folder and a `.zae`, as the search for images sees them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::batch::manifest::records::Manifest;
use crate::batch::plan::InputFolder;
use crate::batch::stamp::Stamp;
use crate::images::tree::{Disk, FileTree, TreeEntry};
use crate::import::Zae;

/// The copies that rigbake has made, in this run's output folder or any other. A stamp tells a
/// copy under any name or link.
#[derive(Default)]
pub(super) struct KnownCopies(Mutex<HashSet<Stamp>>);

impl KnownCopies {
    pub(super) fn add(&self, manifest: &Manifest, folder: &Path) {
        let confirmed = manifest.copies.iter().filter_map(|copy| copy.confirmed(folder));
        let certain = confirmed.filter(|copy| !copy.may_be_only_image(folder));
        let stamps: Vec<_> = certain.filter_map(|copy| Some(copy.written?.stamp)).collect();
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(stamps);
    }

    fn contains(&self, image: &Path) -> bool {
        let stamps = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_empty = stamps().is_empty();
        !is_empty && Stamp::at(image).is_some_and(|stamp| stamps().contains(&stamp))
    }
}

pub(super) struct InputTree<'p> {
    pub input: &'p InputFolder,
    /// The run's output folder, if it holds none of the run's sources.
    pub output: Option<PathBuf>,
    /// `None` where copies are what is looked for: beside blobs.
    pub copies: Option<Arc<KnownCopies>>,
}

impl FileTree for InputTree<'_> {
    fn entries(&self, folder: &Path) -> Vec<TreeEntry> {
        let entries = Disk.entries(folder);
        // A folder is listed before the files below it are looked at.
        if let Some(copies) = &self.copies
            && self.output.as_deref() != Some(folder)
            && entries.iter().any(|entry| Manifest::is_kept_in(&entry.name))
        {
            let folder = Disk.resolve(folder);
            copies.add(&Manifest::read(&folder).unwrap_or_default(), &folder);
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
        !self.copies.as_ref().is_some_and(|copies| copies.contains(image))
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
