//! Finds the image files of one source.
//!
//! The path as written wins. Failing that, the [index](super::index) gives the file that matches
//! the longest end of the path, and then one with another extension. Where two files fit equally
//! well, or only a stranger's does, the search names them and chooses none.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::index::{BestMatch, ImageIndex};
use super::names::{NameKey, is_image, loosely};
use super::tree::{FileTree, ListedTree, TreeEntry};
use super::written_path::{PathAnchor, WrittenPath};

/// A shorter stem, such as `a`, is in too many names to show whose they are.
const SHORTEST_TELLING_STEM: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SearchResult {
    Found(PathBuf),
    /// A file with the same stem and another extension.
    Substitute(PathBuf),
    Missing,
    /// The path as written leads to a file that rigbake may not take.
    Outside,
    /// These files differ, and fit equally well.
    Tie(Vec<PathBuf>),
    /// These files have the name, but seem to be other characters'.
    Strangers(Vec<PathBuf>),
    /// This file fits another of the source's paths at least as well.
    Contested(PathBuf),
}

impl SearchResult {
    /// The files whose content or presence this result depends on.
    pub(crate) fn files(&self) -> &[PathBuf] {
        match self {
            Self::Found(file) | Self::Substitute(file) | Self::Contested(file) => {
                std::slice::from_ref(file)
            }
            Self::Tie(files) => files,
            Self::Missing | Self::Outside | Self::Strangers(_) => &[],
        }
    }
}

pub(crate) struct ImageSearch<T> {
    pub files: ListedTree<T>,
    /// The input folder, which a search by name never leaves.
    root: PathBuf,
    /// The folders into which a path as written may lead.
    bounds: Vec<PathBuf>,
    has_owners: bool,
    index: OnceLock<ImageIndex>,
}

/// A result, and how many folders of the path speak for it.
type RatedResult = (SearchResult, usize);

impl<T: FileTree> ImageSearch<T> {
    /// A search in a folder whose images are all one character's.
    pub(crate) fn for_one_character(tree: T, root: &Path) -> Self {
        Self { has_owners: false, ..Self::for_many_characters(tree, root, &[]) }
    }

    /// A search in an input folder. Paths as written may also lead into the folders `above` it.
    pub(crate) fn for_many_characters(tree: T, root: &Path, above: &[PathBuf]) -> Self {
        Self {
            files: ListedTree::new(tree),
            root: root.into(),
            bounds: [above, &[root.into()]].concat(),
            has_owners: true,
            index: OnceLock::new(),
        }
    }

    /// The result for each path of a source, which is spelled from the root.
    pub(crate) fn find_all(&self, source: &Path, paths: &[&WrittenPath]) -> Vec<SearchResult> {
        let mut results: Vec<_> = paths.iter().map(|path| self.find(source, path)).collect();
        keep_namesakes_apart(paths, &mut results);
        results.into_iter().map(|(result, _)| result).collect()
    }

    /// The folders in which a new file could change a result. There are none if every path was
    /// right as written.
    pub(crate) fn searched_folders(&self) -> Vec<PathBuf> {
        if self.index.get().is_none() {
            return Vec::new();
        }
        let mut folders = self.files.listed_folders();
        folders.retain(|folder| self.is_in_bounds(folder));
        folders
    }

    fn find(&self, source: &Path, path: &WrittenPath) -> RatedResult {
        let Some(file) = self.as_written(source, path) else { return self.by_name(source, path) };
        if self.is_in_bounds(&file) {
            return (SearchResult::Found(file), usize::MAX);
        }
        // A link can bring a file into the bounds, under another path than the written one.
        let resolve = |path: &Path| self.files.tree.resolve(path);
        let real_file = resolve(&file);
        let result = match self.by_name(source, path).0 {
            _ if self.is_in_bounds(&real_file) => SearchResult::Found(real_file),
            SearchResult::Found(linked) if resolve(&linked) == real_file => {
                SearchResult::Found(linked)
            }
            _ => SearchResult::Outside,
        };
        (result, usize::MAX)
    }

    fn is_in_bounds(&self, path: &Path) -> bool {
        self.bounds.iter().any(|bound| path.starts_with(bound))
    }

    /// Follows a path through the folders' listings, so that every disk gives the same answer,
    /// whatever it makes of letter case.
    fn as_written(&self, source: &Path, path: &WrittenPath) -> Option<PathBuf> {
        let mut folder = match path.start {
            PathAnchor::Above(count) => {
                (0..count).try_fold(source.parent()?.to_owned(), |folder, _| self.above(&folder))?
            }
            PathAnchor::Root => "/".into(),
            PathAnchor::Drive(letter) if cfg!(windows) => format!("{}:\\", letter as char).into(),
            PathAnchor::Drive(_) | PathAnchor::Elsewhere => return None,
        };
        // A tree learns of the copies in an output folder by listing that folder.
        for above in folder.ancestors().skip(1).take_while(|above| self.is_in_bounds(above)) {
            self.files.list(above);
        }
        for &name in &path.folders {
            let listing = self.files.list(&folder);
            folder.push(&listing.find(name, |entry| entry.is_folder)?.name);
        }
        let is_wanted = |entry: &TreeEntry| {
            !entry.is_folder
                && is_image(&entry.name)
                && self.files.tree.is_original(&folder.join(&entry.name))
        };
        let listing = self.files.list(&folder);
        Some(folder.join(&listing.find(NameKey::of(&path.file_name), is_wanted)?.name))
    }

    /// What `..` means in a folder. In a linked folder, it is the folder above the link's target.
    fn above(&self, folder: &Path) -> Option<PathBuf> {
        let parent = folder.parent()?;
        let listing = self.files.list(parent);
        let entry = listing.find(NameKey::of(folder.file_name()?), |entry| entry.is_folder);
        if entry.is_some_and(|entry| entry.is_link) {
            return Some(self.files.tree.resolve(folder).parent()?.into());
        }
        Some(parent.into())
    }

    fn by_name(&self, source: &Path, path: &WrittenPath) -> RatedResult {
        let index =
            self.index.get_or_init(|| ImageIndex::new(&self.files, &self.root, self.has_owners));
        if let Some(best) = index.best(source, &self.root, path, false) {
            return self.choose(&best, SearchResult::Found);
        }
        let namesakes = index.namesakes(path);
        if !namesakes.files.is_empty()
            && is_named_after(&path.file_name, source)
            && index.has_own_stem(source)
        {
            return self.choose(&namesakes, SearchResult::Found);
        }
        if let Some(best) = index.best(source, &self.root, path, true) {
            return self.choose(&best, SearchResult::Substitute);
        }
        if namesakes.files.is_empty() {
            return (SearchResult::Missing, 0);
        }
        (SearchResult::Strangers(owned(&namesakes.files)), 0)
    }

    fn choose(&self, best: &BestMatch<'_>, found: fn(PathBuf) -> SearchResult) -> RatedResult {
        let are_equal = |pair: &[&Path]| self.files.are_equal(pair[0], pair[1]);
        if !best.has_more && best.files.windows(2).all(are_equal) {
            (found(best.files[0].into()), best.folder_count)
        } else {
            (SearchResult::Tie(owned(&best.files)), 0)
        }
    }
}

fn owned(files: &[&Path]) -> Vec<PathBuf> {
    files.iter().map(PathBuf::from).collect()
}

/// Whether an image's name has the source's stem as a word of its own, as `elf_skin.png` has.
fn is_named_after(image: &str, source: &Path) -> bool {
    let stem = loosely(&source.file_stem().unwrap_or_default().to_string_lossy());
    let image = loosely(image);
    let is_word = |(start, _): (usize, &str)| {
        !image[..start].ends_with(char::is_alphanumeric)
            && !image[start + stem.len()..].starts_with(char::is_alphanumeric)
    };
    stem.len() >= SHORTEST_TELLING_STEM && image.match_indices(&stem).any(is_word)
}

/// `body/diffuse.png` and `head/diffuse.png` are two images, even if only one file is there. The
/// file goes to the path that matches more of it, and to neither if they match equally.
fn keep_namesakes_apart(paths: &[&WrittenPath], results: &mut [RatedResult]) {
    let mut rivals_by_file: HashMap<PathBuf, Vec<usize>> = HashMap::new();
    for (number, (result, _)) in results.iter().enumerate() {
        if let SearchResult::Found(file) | SearchResult::Substitute(file) = result {
            rivals_by_file.entry(file.clone()).or_default().push(number);
        }
    }
    for (file, rivals) in rivals_by_file {
        let Some(&best) = rivals.iter().max_by_key(|&&rival| results[rival].1) else { continue };
        for rival in rivals {
            let is_as_written = results[rival].1 == usize::MAX;
            if !is_as_written && paths[rival].contradicts(paths[best]) {
                results[rival].0 = SearchResult::Contested(file.clone());
                if results[rival].1 == results[best].1 {
                    results[best].0 = SearchResult::Contested(file.clone());
                }
            }
        }
    }
}
