//! Finds and examines the original of each image that the sources of a run name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::embedded::{held_image, with_embedded, without_embedded};
#[cfg(feature = "export")]
use super::originals::ImagePlace;
use super::originals::examine;
use super::trees::{ArchiveTree, CopyRank, InputTree, KnownCopies};
use super::troubles::ImageTroubles;
use crate::batch::files::relative_to;
use crate::batch::manifest::records::{ImageUse, Manifest, Original, RecordedPath};
use crate::batch::output_folder::OutputFolder;
use crate::batch::plan::{InputFolder, Plan};
use crate::batch::reader::read_whole;
use crate::batch::report::ImageInputs;
use crate::batch::source::SourceFile;
use crate::batch::stamp::{FileFingerprint, Stamp};
use crate::convert::NamedImage;
use crate::diagnostic::{Diagnostic, Finding};
use crate::images::search::{ImageSearch, SearchResult};
use crate::images::tree::FileTree;
use crate::import::{Zae, is_archive};

/// What became of one source's images.
#[derive(Default)]
pub(crate) struct FoundImages {
    /// In the order in which they were asked for.
    pub uses: Vec<ImageUse>,
    pub warnings: Vec<Diagnostic>,
}

/// The hash of an image, or what is wrong with it.
type Examination = Result<u64, String>;

pub(crate) struct ImageFinder<'p> {
    plan: &'p Plan,
    /// One for each of the plan's input folders.
    searches: Vec<ImageSearch<InputTree<'p>>>,
    /// Likewise, but these take a copy whose original is gone. They are the last resort.
    orphan_searches: Vec<ImageSearch<InputTree<'p>>>,
    /// Likewise, for the images of blobs, which may well be copies.
    blob_searches: Vec<ImageSearch<InputTree<'p>>>,
    copies: Arc<KnownCopies>,
    /// So that an image is read once, however many sources share it.
    examined: Mutex<HashMap<(PathBuf, Stamp), Examination>>,
    inputs: Mutex<ImageInputs>,
}

impl<'p> ImageFinder<'p> {
    /// A finder of originals, for a run that may have an output folder.
    pub(crate) fn of_originals(
        plan: &'p Plan,
        output: Option<(&OutputFolder<'_>, &Manifest)>,
    ) -> Self {
        let copies = KnownCopies::default();
        let mut set_apart = None;
        if let Some((output, manifest)) = output {
            copies.add(manifest, &output.canonical);
            let is_inside = |source: &SourceFile| {
                plan.roots[source.root]
                    .canonical
                    .join(&source.relative)
                    .starts_with(&output.canonical)
            };
            if !plan.sources.iter().any(is_inside) {
                set_apart = Some(output.canonical.clone());
            }
        }
        let copies = Arc::new(copies);
        let ranks = [CopyRank::NoCopy, CopyRank::Orphan, CopyRank::AnyCopy];
        let [searches, orphan_searches, blob_searches] = ranks.map(|admitted| {
            let search = |input: &'p InputFolder| {
                let tree = InputTree {
                    input,
                    output: set_apart.clone(),
                    copies: copies.clone(),
                    admitted,
                };
                ImageSearch::for_many_characters(
                    tree,
                    &input.canonical,
                    &input.cascade.outer_folders(),
                )
            };
            plan.roots.iter().map(search).collect()
        });
        let (examined, inputs) = Default::default();
        Self { plan, searches, orphan_searches, blob_searches, copies, examined, inputs }
    }

    /// Looks where a source with these bytes keeps its images.
    pub(crate) fn find(
        &self,
        source: &SourceFile,
        bytes: &[u8],
        images: &[NamedImage],
        known: &[ImageUse],
    ) -> FoundImages {
        if is_archive(bytes) {
            // The document has just been read from this archive, so it opens.
            let found =
                Self::in_archive(source, bytes, &without_embedded(images)).unwrap_or_default();
            FoundImages { uses: with_embedded(images, found.uses), ..found }
        } else {
            self.in_folder(source, images, known)
        }
    }

    /// Looks in the input folder. An original that is as `known` has it is not read again.
    pub(crate) fn in_folder(
        &self,
        source: &SourceFile,
        images: &[NamedImage],
        known: &[ImageUse],
    ) -> FoundImages {
        let is_searched = |image: &&ImageUse| held_image(&image.original).is_none();
        let known: Vec<_> = known.iter().filter(is_searched).collect();
        let found = self.search_folder(&self.searches, source, &without_embedded(images), &known);
        FoundImages { uses: with_embedded(images, found.uses), ..found }
    }

    /// Like [`in_folder`](Self::in_folder), for the images that a blob names.
    pub(crate) fn of_blob(
        &self,
        source: &SourceFile,
        images: &[NamedImage],
        known: &[ImageUse],
    ) -> FoundImages {
        self.search_folder(&self.blob_searches, source, images, &Vec::from_iter(known))
    }

    /// By its texture's path, where each image is that was found.
    #[cfg(feature = "export")]
    pub(crate) fn places(
        &self,
        source: &SourceFile,
        found: &FoundImages,
    ) -> HashMap<String, ImagePlace> {
        let root = &self.plan.roots[source.root].canonical;
        let place = |image: &ImageUse| {
            Some((image.own_path.clone(), ImagePlace::of(&image.original, root, &source.relative)?))
        };
        found.uses.iter().filter_map(place).collect()
    }

    fn search_folder(
        &self,
        searches: &[ImageSearch<InputTree<'p>>],
        source: &SourceFile,
        images: &[NamedImage],
        known: &[&ImageUse],
    ) -> FoundImages {
        let input = &self.plan.roots[source.root];
        let root = &input.canonical;
        let file = root.join(&source.relative);
        let mut results = find_all(&searches[source.root], &file, images);
        let is_found = |result: &SearchResult| matches!(result, SearchResult::Found(_));
        if self.copies.has_orphans() && !results.iter().all(is_found) {
            let with_orphans = find_all(&self.orphan_searches[source.root], &file, images);
            for (result, other) in results.iter_mut().zip(with_orphans) {
                if !is_found(result) && is_found(&other) {
                    *result = other;
                }
            }
        }
        let mut inputs = self.inputs.lock().unwrap_or_else(PoisonError::into_inner);
        for result in &results {
            inputs.is_any_missing |= !is_found(result);
            inputs
                .files
                .extend(result.files().iter().map(|file| input.spell(&relative_to(root, file))));
        }
        drop(inputs);

        let mut troubles = ImageTroubles::new(root, "input folder");
        let uses = to_uses(images, &results, &mut troubles, |number, file| {
            let path = RecordedPath::of(&relative_to(root, file));
            let stamp = Stamp::at(file).unwrap_or_default();
            let hash = match known.get(number).map(|known| &known.original) {
                Some(Original::File { fingerprint, .. }) if fingerprint.stamp == stamp => {
                    fingerprint.hash
                }
                _ => self.examine_file(file, stamp)?,
            };
            Ok(Original::File { path, fingerprint: FileFingerprint { stamp, hash } })
        });
        FoundImages { uses, warnings: troubles.into_warnings(source) }
    }

    fn examine_file(&self, file: &Path, stamp: Stamp) -> Examination {
        let examined = || self.examined.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (file.to_owned(), stamp);
        if let Some(known) = examined().get(&key) {
            return known.clone();
        }
        stamp.let_settle();
        let examination = match read_whole(file) {
            Ok(bytes) => examine(&bytes),
            Err(error) => Err(format!("is unreadable ({})", error.message)),
        };
        examined().insert(key, examination.clone());
        examination
    }

    fn in_archive(
        source: &SourceFile,
        bytes: &[u8],
        images: &[NamedImage],
    ) -> Result<FoundImages, Finding> {
        let mut zae = Zae::open(bytes)?;
        let document = zae.document()?;
        let root = Path::new("");
        let search = ImageSearch::for_one_character(ArchiveTree::new(&zae), root);
        let results = find_all(&search, &ArchiveTree::path_of(&zae.entries[document].name), images);

        let mut examined: HashMap<usize, Examination> = HashMap::new();
        let mut troubles = ImageTroubles::new(root, "archive");
        let uses = to_uses(images, &results, &mut troubles, |_, file| {
            let entry = search.files.tree.entry_of(file).ok_or("is a folder")?;
            let examination = examined.entry(entry).or_insert_with(|| match zae.inflate(entry) {
                Ok(bytes) => examine(&bytes),
                Err(fault) => Err(format!("is unreadable ({})", fault.message)),
            });
            Ok(Original::Packed { entry: entry as u32, hash: examination.clone()? })
        });
        Ok(FoundImages { uses, warnings: troubles.into_warnings(source) })
    }

    /// The files and folders that the results so far depend on.
    pub(crate) fn into_inputs(self) -> ImageInputs {
        let mut inputs = self.inputs.into_inner().unwrap_or_else(PoisonError::into_inner);
        let roots = self.plan.roots.iter().cycle();
        for (search, input) in self.searches.iter().chain(&self.blob_searches).zip(roots) {
            let spell = |folder: PathBuf| input.spell(&relative_to(&input.canonical, &folder));
            inputs.folders.extend(search.searched_folders().into_iter().map(spell));
        }
        inputs
    }
}

fn find_all(
    search: &ImageSearch<impl FileTree>,
    source: &Path,
    images: &[NamedImage],
) -> Vec<SearchResult> {
    search.find_all(source, &Vec::from_iter(images.iter().map(|image| &image.written)))
}

/// `original_of` gets an image's number and its file.
fn to_uses(
    images: &[NamedImage],
    results: &[SearchResult],
    troubles: &mut ImageTroubles<'_>,
    mut original_of: impl FnMut(usize, &Path) -> Result<Original, String>,
) -> Vec<ImageUse> {
    let mut uses = Vec::new();
    for (number, (image, result)) in images.iter().zip(results).enumerate() {
        troubles.add_result(&image.stored, result);
        let mut stored_path = image.stored.clone();
        let mut original = Original::Missing;
        if let SearchResult::Found(file) | SearchResult::Substitute(file) = result {
            original = original_of(number, file).unwrap_or_else(|fault| {
                troubles.add_unusable(file, &fault);
                Original::Unusable
            });
        }
        // Engines choose a decoder by the extension, so the copy has that of its content.
        if let SearchResult::Substitute(file) = result {
            let extension = file.extension().unwrap_or_default();
            stored_path =
                Path::new(&stored_path).with_extension(extension).to_string_lossy().into();
        }
        let (written, own_path) = (image.written.clone(), image.stored.clone());
        uses.push(ImageUse { written, own_path, stored_path, original });
    }
    uses
}

/// Each is called by its relative path, since a blob from 0.1.1 may hold an absolute one.
#[cfg(feature = "export")]
pub(crate) fn images_of(rig: &crate::runtime::OwnedRig) -> Vec<NamedImage> {
    let textures = rig.materials().flat_map(|material| material.textures());
    let by_path: std::collections::BTreeMap<_, _> =
        textures.map(|texture| (texture.relative_path(), texture)).collect();
    let named = |(path, texture): (&str, _)| NamedImage {
        written: crate::images::written_path::WrittenPath::of_texture(texture),
        stored: path.into(),
        embedded: None,
    };
    by_path.into_iter().map(named).collect()
}
