//! Which images of an input folder a source may take by name, and which of them fits best.
//!
//! Hundreds of characters each have a `diffuse.png`, so a name alone proves nothing. Each file has
//! a **home**: its folder's path without the names that only say what kind of file is inside.
//! `elf/models/elf.dae` and `elf/textures/skin.png` both have the home `elf`. A source may take an
//! image that lies beside it, that belongs to its home, or that a home above it shares. Any other
//! namesake is a stranger's.
//!
//! Each image is filed under every end of its path, once for each of those claims. Finding the
//! longest matching end is then a few lookups, however many namesakes there are.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::names::{
    NameKey, is_character, is_hidden, is_image, is_kind_of_folder, loosely, stem_key,
};
use super::tree::{FileTree, ListedTree};
use super::written_path::WrittenPath;

/// More equally good namesakes than this are not compared: they are a tie.
const MOST_RIVALS: usize = 64;

/// A source's reason to take an image. The number stands for a path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ImageClaim {
    /// The end of the written path leads to the image from this folder.
    Beside(u64),
    /// The nearest home above the image that has a source, or is named after one.
    OwnedBy(u64),
    /// The end of the written path leads to the image from a folder with this home.
    SharedIn(u64),
    /// Likewise, but the image has an owner. So a source's own images come first.
    LentIn(u64),
}

struct IndexedImage {
    file: PathBuf,
    /// The folders from the input folder down, then the file.
    names: Vec<NameKey>,
}

/// The best candidates for a path.
pub(crate) struct BestMatch<'i> {
    /// More than one is a tie, unless their contents are equal.
    pub files: Vec<&'i Path>,
    /// How many folders of the written path's end they match.
    pub folder_count: usize,
    /// Whether there are too many to list.
    pub has_more: bool,
}

#[derive(Default)]
pub(crate) struct ImageIndex {
    /// Sorted by path.
    images: Vec<IndexedImage>,
    /// By a claim and the end of a path, in which the file's name has no extension.
    by_claim: HashMap<(ImageClaim, u64), Vec<usize>>,
    by_name: HashMap<u64, Vec<usize>>,
    /// How many characters have each stem.
    stem_counts: HashMap<u64, usize>,
}

impl ImageIndex {
    /// Indexes all that is below `root`. Without `has_owners`, every image is the asker's own.
    pub(crate) fn new(tree: &ListedTree<impl FileTree>, root: &Path, has_owners: bool) -> Self {
        let (images, mut characters) = walk(tree, root);
        if !has_owners {
            characters.clear();
        }
        let mut index = Self::default();
        let mut owners = HashSet::new();
        let mut folders_with_characters = HashSet::new();
        for character in &characters {
            let place = FolderKeys::of_file(character, root);
            owners.extend([place.home(), chain(place.home(), stem_key(character))]);
            // What lies in `hero`, beside `hero.dae`, serves the hero's other files too.
            if place.names.last().is_none_or(|folder| folder.loose != stem_key(character)) {
                folders_with_characters.insert(place.path());
            }
            if !character.extension().is_some_and(|own| own.eq_ignore_ascii_case("rig")) {
                *index.stem_counts.entry(stem_key(character)).or_default() += 1;
            }
        }

        for (number, file) in images.into_iter().enumerate() {
            let place = FolderKeys::of_file(&file, root);
            let owner = place.homes.iter().rfind(|home| owners.contains(home));
            let mut end = stem_key(&file);
            for depth in (0..=place.names.len()).rev() {
                let mut claims = vec![
                    ImageClaim::Beside(place.paths[depth]),
                    ImageClaim::OwnedBy(owner.copied().unwrap_or(TOP)),
                ];
                // An image right beside a character is not shared, unless a path names its folder.
                if depth < place.names.len() || !folders_with_characters.contains(&place.path()) {
                    let claim =
                        if owner.is_some() { ImageClaim::LentIn } else { ImageClaim::SharedIn };
                    claims.push(claim(place.homes[depth]));
                }
                for claim in claims {
                    index.by_claim.entry((claim, end)).or_default().push(number);
                }
                if let Some(folder) = depth.checked_sub(1) {
                    end = chain(end, place.names[folder].loose);
                }
            }
            let name = NameKey::of(file.file_name().unwrap_or_default());
            index.by_name.entry(name.loose).or_default().push(number);
            index.images.push(IndexedImage { file, names: [&place.names[..], &[name]].concat() });
        }
        index
    }

    /// Of the images that a source has a claim on, those that match the longest end of a path.
    /// Among them, exact spelling comes first, and then the stronger claim.
    pub(crate) fn best(
        &self,
        source: &Path,
        root: &Path,
        path: &WrittenPath,
        takes_any_extension: bool,
    ) -> Option<BestMatch<'_>> {
        let place = FolderKeys::of_file(source, root);
        let mut claims = vec![
            ImageClaim::Beside(place.path()),
            ImageClaim::OwnedBy(chain(place.home(), stem_key(source))),
            ImageClaim::OwnedBy(place.home()),
        ];
        claims.extend(place.homes.iter().rev().copied().map(ImageClaim::SharedIn));
        claims.dedup();
        self.best_among(&claims, path, takes_any_extension).or_else(|| {
            let mut claims: Vec<_> =
                place.homes.iter().rev().copied().map(ImageClaim::LentIn).collect();
            claims.dedup();
            self.best_among(&claims, path, takes_any_extension)
        })
    }

    /// The claims are in order of strength.
    fn best_among(
        &self,
        claims: &[ImageClaim],
        path: &WrittenPath,
        takes_any_extension: bool,
    ) -> Option<BestMatch<'_>> {
        let name = NameKey::of(&path.file_name);
        let mut ends = vec![stem_key(&path.file_name)];
        for folder in path.folders.iter().rev() {
            ends.push(chain(ends[ends.len() - 1], folder.loose));
        }
        ends.into_iter().enumerate().rev().find_map(|(folder_count, end)| {
            let mut ranked = Vec::new();
            for (weakness, &claim) in claims.iter().enumerate() {
                let numbers = self.by_claim.get(&(claim, end)).map_or(&[][..], Vec::as_slice);
                for image in numbers.iter().take(MOST_RIVALS).map(|&number| &self.images[number]) {
                    let written = path.folders.iter().chain([&name]).rev();
                    let mut pairs = image.names.iter().rev().zip(written).take(1 + folder_count);
                    let has_name = pairs.clone().all(|(own, written)| own.loose == written.loose);
                    let is_inexact = pairs.any(|(own, written)| own != written);
                    if has_name || takes_any_extension {
                        ranked.push(((is_inexact, weakness), image, numbers.len() > MOST_RIVALS));
                    }
                }
            }
            let &(best_rank, _, has_more) = ranked.iter().min_by_key(|(rank, ..)| *rank)?;
            let best = ranked.iter().filter(|(rank, ..)| *rank == best_rank);
            let files = best.map(|(_, image, _)| image.file.as_path()).collect();
            Some(BestMatch { files, folder_count, has_more })
        })
    }

    /// Whether no other character has this source's stem.
    pub(crate) fn has_own_stem(&self, source: &Path) -> bool {
        self.stem_counts.get(&stem_key(source)).is_none_or(|&count| count == 1)
    }

    /// The first few images with a path's file name, wherever they are.
    pub(crate) fn namesakes(&self, path: &WrittenPath) -> BestMatch<'_> {
        let name = NameKey::of(&path.file_name).loose;
        let numbers = self.by_name.get(&name).map_or(&[][..], Vec::as_slice);
        let files = numbers.iter().take(MOST_RIVALS).map(|&number| &*self.images[number].file);
        BestMatch { files: files.collect(), folder_count: 0, has_more: numbers.len() > MOST_RIVALS }
    }
}

/// The key of the input folder, which is also its home.
const TOP: u64 = 0;

/// The key of a path with one more name.
fn chain(path: u64, name: u64) -> u64 {
    xxh3_64_with_seed(&name.to_le_bytes(), path)
}

/// The folders on the way from the input folder to a file.
struct FolderKeys {
    names: Vec<NameKey>,
    /// The key of each folder's path. The first is the input folder's.
    paths: Vec<u64>,
    /// The key of each folder's home, likewise.
    homes: Vec<u64>,
}

impl FolderKeys {
    fn of_file(file: &Path, root: &Path) -> Self {
        let folder = file.strip_prefix(root).ok().and_then(Path::parent).unwrap_or(Path::new(""));
        let mut keys = Self { names: Vec::new(), paths: vec![TOP], homes: vec![TOP] };
        for name in folder {
            let key = NameKey::of(name);
            let spelling = loosely(&name.to_string_lossy());
            let is_kind = is_kind_of_folder(&spelling);
            keys.paths.push(chain(keys.path(), key.exact));
            // Autodesk's tools unpack the images of `elf` into `elf.fbm`.
            let own_name = NameKey::of(spelling.strip_suffix(".fbm").unwrap_or(&spelling)).loose;
            keys.homes.push(if is_kind { keys.home() } else { chain(keys.home(), own_name) });
            keys.names.push(key);
        }
        keys
    }

    fn path(&self) -> u64 {
        self.paths[self.names.len()]
    }

    fn home(&self) -> u64 {
        self.homes[self.names.len()]
    }
}

/// The original images below a folder, sorted, and the characters. A link to a folder is followed,
/// unless it leads back to a folder that contains it.
fn walk(tree: &ListedTree<impl FileTree>, root: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (mut images, mut characters) = (Vec::new(), Vec::new());
    // Each folder, and whether a link was followed on the way to it.
    let mut pending = vec![(root.to_owned(), false)];
    while let Some((folder, is_linked)) = pending.pop() {
        for (_, entry) in &tree.list(&folder).0 {
            let path = folder.join(&entry.name);
            if entry.is_folder {
                let is_loop = || {
                    let target = tree.tree.resolve(&path);
                    let mut way = folder.ancestors().take_while(|above| above.starts_with(root));
                    way.any(|above| tree.tree.resolve(above) == target)
                };
                let is_linked = is_linked || entry.is_link;
                if !is_hidden(&path) && tree.tree.is_searched(&path) && !(is_linked && is_loop()) {
                    pending.push((path, is_linked));
                }
            } else if is_character(&path) {
                characters.push(path);
            } else if is_image(&path) && tree.tree.is_original(&path) {
                images.push(path);
            }
        }
    }
    images.sort();
    (images, characters)
}
