//! Keeps a copy of each blob's images beside it.
//!
//! A list in the output folder says which copies rigbake made, and from what. As with blobs, only
//! those are ever replaced or removed, and one whose original is unchanged is not touched.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Component, Path, PathBuf};

use rkyv::rancor::Failure;
use rkyv::{Archive, Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::cache::{Cache, FileFingerprint, to_bytes, to_path};
use super::clashes::{InputFiles, fold};
use super::files::{Stamp, draft_of, folder_of, holds, real_path, replace, write_failed};
use super::image_search::{FoundImage, ImageSearch, missing_images};
use super::plan::Plan;
use super::report::{Outcome, Report, has_error, promote_warnings};
use super::settings::Batch;
use super::source::SourceFile;
use crate::diagnostic::{Code, Diagnostic};
use crate::runtime::OwnedRig;

const LIST_NAME: &str = ".rigbake-images";

/// Paths are relative to the output folder.
#[derive(Clone, Default, PartialEq, Archive, Serialize, Deserialize)]
struct ImageList {
    blobs: BTreeMap<Vec<u8>, BlobImages>,
    copies: BTreeMap<Vec<u8>, ImageCopy>,
}

#[derive(Clone, PartialEq, Archive, Serialize, Deserialize)]
struct BlobImages {
    stamp: Stamp,
    /// Each image's path in the material, and the path of its copy.
    images: Vec<(String, Vec<u8>)>,
}

#[derive(Clone, Copy, PartialEq, Archive, Serialize, Deserialize)]
struct ImageCopy {
    /// A hash of the original's path, and the original's stamp.
    original: FileFingerprint,
    written: FileFingerprint,
}

/// Brings the copies up to date. The report's files are in the order of the plan's sources.
pub(crate) fn update(
    batch: &Batch,
    plan: &Plan,
    folder: &Path,
    cache: &Cache,
    report: &mut Report,
) {
    let bytes = cache.read_archive(LIST_NAME);
    let old: ImageList =
        bytes.and_then(|bytes| rkyv::from_bytes::<_, Failure>(&bytes).ok()).unwrap_or_default();
    if old.blobs.is_empty()
        && plan.sources.iter().all(|source| source.options.copy_images != Some(true))
    {
        return;
    }
    let output = real_path(folder).unwrap_or_else(|_| folder.into());
    let searches: Vec<_> =
        plan.roots.iter().map(|root| ImageSearch::new(&root.canonical, Some(&output))).collect();
    let mut copier = ImageCopier { batch, plan, output, list: old.clone(), claims: HashMap::new() };
    for (source, file) in plan.sources.iter().zip(&mut report.files) {
        let blob = file.blob.strip_prefix(folder).unwrap_or(&file.blob);
        if source.options.copy_images != Some(true) {
            copier.list.blobs.remove(to_bytes(blob));
        } else if matches!(file.outcome, Outcome::Converted | Outcome::Unchanged) {
            let found = copier.copy_all(source, blob, &searches[source.root]);
            file.diagnostics.extend(promote_warnings(found, batch.is_strict));
            if has_error(&file.diagnostics) {
                file.outcome = Outcome::Failed;
            }
        }
    }
    copier.remove_unused();
    if copier.list != old {
        report.general.extend(cache.write_archive(LIST_NAME, rkyv::to_bytes(&copier.list)).err());
    }
}

struct ImageCopier<'c> {
    batch: &'c Batch,
    plan: &'c Plan,
    output: PathBuf,
    list: ImageList,
    /// The hash of each copy that this run has settled, by its path in one letter case.
    claims: HashMap<Vec<u8>, u64>,
}

impl ImageCopier<'_> {
    fn copy_all(
        &mut self,
        source: &SourceFile,
        blob: &Path,
        search: &ImageSearch,
    ) -> Vec<Diagnostic> {
        let images = self.images_of(blob);
        let mut diagnostics = Vec::new();
        let mut missing = Vec::new();
        for (path, copy) in &images {
            let copied = search
                .find(&source.path, path)
                .map(|found| self.copy(&source.path, path, &found, to_path(copy)));
            match copied {
                Some(Ok(true)) => {}
                Some(Err(error)) => diagnostics.push(error),
                _ => missing.push(path.as_str()),
            }
        }
        diagnostics.extend(
            missing_images(&source.path, &missing)
                .filter(|_| !source.options.allows(Code::MissingImage)),
        );
        diagnostics
    }

    /// The blob is opened only if it has changed.
    fn images_of(&mut self, blob: &Path) -> Vec<(String, Vec<u8>)> {
        let stamp = Stamp::at(&self.output.join(blob)).unwrap_or_default();
        if let Some(known) =
            self.list.blobs.get(to_bytes(blob)).filter(|known| known.stamp == stamp)
        {
            return known.images.clone();
        }
        let Ok(rig) = OwnedRig::open(self.output.join(blob)) else { return Vec::new() };
        let textures = rig.materials().flat_map(|material| material.textures());
        let images: BTreeSet<_> = textures
            .map(|texture| {
                (
                    texture.path.to_owned(),
                    to_bytes(&blob.with_file_name(texture.relative_path())).to_vec(),
                )
            })
            .collect();
        let images = Vec::from_iter(images);
        self.list.blobs.insert(to_bytes(blob).into(), BlobImages { stamp, images: images.clone() });
        images
    }

    /// Returns whether the image could be read.
    fn copy(
        &mut self,
        source: &Path,
        path: &str,
        found: &FoundImage,
        relative: &Path,
    ) -> Result<bool, Diagnostic> {
        let target = self.output.join(relative);
        let file = match found {
            FoundImage::File(file) => file,
            FoundImage::InArchive => source,
        };
        if !stays_inside(relative)
            || real_path(file)
                .is_ok_and(|file| real_path(&target).is_ok_and(|target| target == file))
        {
            return Ok(stays_inside(relative));
        }
        let original = FileFingerprint {
            stamp: Stamp::at(file).unwrap_or_default(),
            hash: xxh3_64(&[to_bytes(file), path.as_bytes()].concat()),
        };
        let known = self.list.copies.get(to_bytes(relative)).copied();
        let current = known.filter(|known| {
            known.original == original && Stamp::at(&target) == Some(known.written.stamp)
        });
        if let Some(current) = current.filter(|_| !self.batch.is_forced) {
            return self.claim(source, relative, current.written.hash).map(|_| true);
        }

        let Some(bytes) = found.read(source, path) else { return Ok(false) };
        let hash = xxh3_64(&bytes);
        if !self.claim(source, relative, hash)? {
            return Ok(true);
        }
        let stamp = match holds(&target, &bytes) {
            // An equal file among the inputs is the user's, and must never be removed.
            Some(_) if known.is_none() && self.is_input(&target) => return Ok(true),
            Some(stamp) => stamp,
            None => {
                self.check_replaceable(&target, known)?;
                replace(&target, &draft_of(&target), &bytes)
                    .map_err(|cause| write_failed(&target, &cause))?
            }
        };
        self.list.copies.insert(
            to_bytes(relative).into(),
            ImageCopy { original, written: FileFingerprint { stamp, hash } },
        );
        Ok(true)
    }

    /// Returns whether this is the run's first image for that place.
    fn claim(&mut self, source: &Path, relative: &Path, hash: u64) -> Result<bool, Diagnostic> {
        let count = self.claims.len();
        if *self.claims.entry(fold(relative)).or_insert(hash) != hash {
            let message = format!(
                "two different images would be copied to {}: rename one",
                relative.display()
            );
            return Err(Diagnostic::error(Code::OutputClash, source, message));
        }
        Ok(self.claims.len() > count || !self.output.join(relative).exists())
    }

    /// Whether a file lies in an input folder, and not merely in an output folder within one.
    fn is_input(&self, file: &Path) -> bool {
        let file = real_path(file).unwrap_or_else(|_| file.into());
        let is_set_apart = |root: &Path| {
            self.output != root && self.output.starts_with(root) && file.starts_with(&self.output)
        };
        self.plan
            .roots
            .iter()
            .any(|root| file.starts_with(&root.canonical) && !is_set_apart(&root.canonical))
    }

    fn check_replaceable(&self, target: &Path, known: Option<ImageCopy>) -> Result<(), Diagnostic> {
        if !target.exists() || known.is_some_and(|known| known.written.find_at(target).is_some()) {
            return Ok(());
        }
        InputFiles::new(self.plan.sources.iter().map(|source| &source.path)).check(target)?;
        let message = if self.is_input(target) {
            "a copied image would replace this input"
        } else if self.batch.is_forced || self.batch.owns_output {
            return Ok(());
        } else {
            "rigbake did not write this image: move it, or replace it with --force"
        };
        Err(Diagnostic::error(Code::OutputClash, target, message))
    }

    fn remove_unused(&mut self) {
        let ImageList { blobs, copies } = &mut self.list;
        blobs.retain(|blob, _| self.output.join(to_path(blob)).is_file());
        let used: BTreeSet<_> = blobs
            .values()
            .flat_map(|blob| &blob.images)
            .map(|(_, copy)| fold(to_path(copy)))
            .collect();
        copies.retain(|relative, copy| {
            let relative = to_path(relative);
            if used.contains(&fold(relative)) {
                return true;
            }
            let file = self.output.join(relative);
            if stays_inside(relative)
                && copy.written.find_at(&file).is_some()
                && fs::remove_file(&file).is_ok()
            {
                // Only empty folders can be removed this way.
                let _ = folder_of(&file)
                    .ancestors()
                    .take_while(|&folder| folder != self.output)
                    .try_for_each(fs::remove_dir);
            }
            false
        });
    }
}

/// The list can arrive with a download, and must not name a file outside its folder.
fn stays_inside(relative: &Path) -> bool {
    relative.components().all(|part| matches!(part, Component::Normal(_)))
}
