//! Keeps a copy of each blob's images beside it.
//!
//! Blobs of one folder share the places of their copies. So each blob first *reserves* its places,
//! and is refused if another blob needs other content in one, or if a file there is not rigbake's.
//! Only then is anything written. Copies that no blob uses are removed last.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::originals::{ImagePlace, OriginalReader};
use crate::batch::clashes::{InputFiles, fold};
use crate::batch::files::{draft_of, real_path, remove_output, replace, write_failed};
use crate::batch::manifest::records::{BlobRecord, CopyRecord, ImageUse, Original, RecordedPath};
use crate::batch::output_folder::OutputFolder;
use crate::batch::report::Report;
use crate::batch::stamp::{FileFingerprint, Stamp};
use crate::diagnostic::{Code, Diagnostic};

/// A copy that is to be written.
pub(crate) struct DueCopy {
    /// Relative to the output folder.
    path: PathBuf,
    original: ImagePlace,
    /// The original's file, as the manifest spells it.
    origin: RecordedPath,
    hash: u64,
}

/// The content that a place is reserved for.
struct Reservation {
    hash: u64,
    /// `None` if it is unknown, or if the blobs that share the place have different originals.
    original: Option<ImagePlace>,
    blob: RecordedPath,
}

pub(crate) struct ImageCopier<'c> {
    output: &'c OutputFolder<'c>,
    inputs: &'c InputFiles,
    replaces_foreign_files: bool,
    ignores_case: bool,
    /// The files that are rigbake's, by their paths as the disk tells them apart.
    copies: BTreeMap<Vec<u8>, CopyRecord>,
    /// By the path in one letter case, since the folder may be shipped to any disk.
    reservations: HashMap<Vec<u8>, Reservation>,
    /// The names in each folder of the output, read only where the disk ignores letter case.
    spellings: HashMap<PathBuf, HashSet<OsString>>,
    reader: OriginalReader,
}

impl<'c> ImageCopier<'c> {
    /// The folder must be locked.
    pub(crate) fn new(
        output: &'c OutputFolder<'c>,
        records: &[CopyRecord],
        inputs: &'c InputFiles,
        replaces_foreign_files: bool,
    ) -> Self {
        let mut copier = Self {
            output,
            inputs,
            replaces_foreign_files,
            ignores_case: output.ignores_case(),
            copies: BTreeMap::new(),
            reservations: HashMap::new(),
            spellings: HashMap::new(),
            reader: OriginalReader::default(),
        };
        for record in records {
            record.remove_draft(&output.canonical);
            if let Some(record) = record.confirmed(&output.canonical) {
                copier.copies.insert(copier.key(record.path.as_path()), record);
            }
        }
        copier
    }

    pub(crate) fn records(&self) -> Vec<CopyRecord> {
        self.copies.values().cloned().collect()
    }

    fn key(&self, path: &Path) -> Vec<u8> {
        if self.ignores_case { fold(path) } else { RecordedPath::of(path).0 }
    }

    fn place_of(&self, blob: &BlobRecord, image: &ImageUse) -> Option<ImagePlace> {
        let root = self.output.canonical.join(blob.root.as_path());
        ImagePlace::of(&image.original, &root, blob.source.as_path())
    }

    /// Keeps the place of an image that a blob already has, unless another blob has done so.
    pub(crate) fn hold(&mut self, blob: &BlobRecord, image: &ImageUse) {
        let _ = self.reserve_place(blob, image);
    }

    /// Reserves the places of a blob's images, and returns the copies that have to be written.
    pub(crate) fn reserve(
        &mut self,
        blob: &BlobRecord,
        images: &[ImageUse],
        source: &Path,
    ) -> Result<Vec<DueCopy>, Diagnostic> {
        let mut due = Vec::new();
        for image in images {
            let Some((original, hash)) = self.place_of(blob, image).zip(image.original.hash())
            else {
                continue;
            };
            let path = copy_path(blob, image);
            if let Err(other_blob) = self.reserve_place(blob, image) {
                let message = format!(
                    "its image would be copied to {}, where {} has a different one: bake the two \
                     into different folders, as `Build::module` does in a build script, or remove that blob if it is obsolete",
                    self.output.path.join(&path).display(),
                    other_blob.as_path().display(),
                );
                return Err(Diagnostic::error(Code::OutputClash, source, message));
            }
            let copy = DueCopy { path, original, origin: origin_of(blob, image), hash };
            if self.needs_writing(&copy)? {
                due.push(copy);
            }
        }
        for copy in &due {
            let record = self.copies.entry(self.key(&copy.path)).or_default();
            if record.written.is_none() {
                record.path = RecordedPath::of(&copy.path);
                record.may_be_users =
                    self.output.is_among_inputs(&self.output.path.join(&copy.path));
            }
            record.original = Some(copy.origin.clone());
            record.announced = Some(copy.hash);
        }
        Ok(due)
    }

    /// The error is the blob that needs other content there.
    fn reserve_place(&mut self, blob: &BlobRecord, image: &ImageUse) -> Result<(), RecordedPath> {
        let path = copy_path(blob, image);
        let kept_copy = || Some(self.copies.get(&self.key(&path))?.written?.hash);
        let hash = match image.original {
            Original::Unusable => kept_copy(),
            _ => image.original.hash(),
        };
        let Some(hash) = hash else { return Ok(()) };
        let original = self.place_of(blob, image);
        let reservation = self.reservations.entry(fold(&path)).or_insert_with(|| Reservation {
            hash,
            original: original.clone(),
            blob: blob.path.clone(),
        });
        let is_same_original = match (&reservation.original, &original) {
            (Some(one), Some(other)) => {
                one == other
                    || (one.part == other.part
                        && real_path(&one.file)
                            .is_ok_and(|real| real_path(&other.file).ok() == Some(real)))
            }
            _ => false,
        };
        if is_same_original {
            // An edit reaches all blobs that share the image, also those outside this run.
            reservation.hash = hash;
        } else if reservation.hash == hash {
            reservation.original = None;
        } else {
            return Err(reservation.blob.clone());
        }
        Ok(())
    }

    /// Whether the place lacks this content. It is an error if the file there must not be replaced.
    fn needs_writing(&mut self, copy: &DueCopy) -> Result<bool, Diagnostic> {
        let file = self.output.path.join(&copy.path);
        let Some(stamp) = Stamp::at(&file) else { return Ok(true) };
        let key = self.key(&copy.path);
        if let Some(record) = self.copies.get_mut(&key)
            && let Some(written) = record.written
        {
            if written.hash == copy.hash {
                // The original may have moved, or have been moved here.
                record.original = Some(copy.origin.clone());
                return Ok(false);
            }
            let is_input = record.may_be_only_image(&self.output.canonical)
                && self.output.is_among_inputs(&file);
            if !is_input && !self.inputs.contains(&file) {
                return Ok(true);
            }
        }
        // The original itself, or an equal file of the user's, serves as it is, and stays theirs.
        if Stamp::at(&copy.original.file) == Some(stamp)
            || fs::read(&file).is_ok_and(|bytes| xxh3_64(&bytes) == copy.hash)
        {
            return Ok(false);
        }
        let message = if self.output.is_among_inputs(&file) || self.inputs.contains(&file) {
            "a copied image would replace this input: move it, or choose another output folder"
        } else if self.replaces_foreign_files {
            return Ok(true);
        } else {
            "rigbake did not write this image as it is: move it, or replace it with --force"
        };
        Err(Diagnostic::error(Code::OutputClash, file, message))
    }

    pub(crate) fn write(&mut self, copy: &DueCopy) -> Result<(), Diagnostic> {
        let key = self.key(&copy.path);
        // Another blob that shares the image has written it.
        let Some(record) = self.copies.get_mut(&key).filter(|record| record.announced.is_some())
        else {
            return Ok(());
        };
        let bytes = self.reader.read(&copy.original)?;
        let file = self.output.path.join(&copy.path);
        let stamp = replace(&file, &draft_of(&file), &bytes)
            .map_err(|cause| write_failed(&file, &cause))?;
        record.written = Some(FileFingerprint { stamp, hash: xxh3_64(&bytes) });
        record.announced = None;
        record.may_be_users = self.output.is_among_inputs(&file);
        Ok(())
    }

    /// Removes the copies that none of these blobs uses, and forgets those that must stay.
    pub(crate) fn remove_unused<'b>(
        &mut self,
        blobs: impl Iterator<Item = &'b BlobRecord>,
        report: &mut Report,
    ) {
        let mut used = HashSet::new();
        for blob in blobs {
            let images = blob.images.iter().filter(|image| image.original != Original::Missing);
            used.extend(images.map(|image| self.key(&copy_path(blob, image))));
        }
        let Self { output, inputs, copies, .. } = self;
        copies.retain(|key, record| {
            record.announced = None;
            if record.written.is_none() || used.contains(key) {
                return record.written.is_some();
            }
            let file = output.path.join(record.path.as_path());
            let is_dispensable = record.has_original(&output.canonical)
                || !(record.may_be_only_image(&output.canonical) || output.is_among_inputs(&file));
            if !is_dispensable || inputs.contains(&file) {
                return false;
            }
            let removal = remove_output(output.path, record.path.as_path());
            let has_failed = removal.is_err();
            match removal {
                Ok(()) => report.removed.push(file),
                Err(error) => report.general.push(error),
            }
            has_failed
        });
    }

    /// The blob whose copy lies where this blob looks for an image that is missing.
    pub(crate) fn stand_in(&self, blob: &BlobRecord) -> Option<&Path> {
        let mut missing = blob.images.iter().filter(|image| image.original == Original::Missing);
        let reservation =
            missing.find_map(|image| self.reservations.get(&fold(&copy_path(blob, image))))?;
        Some(reservation.blob.as_path())
    }

    /// A warning if the disk ignores letter case, and has one of a blob's copies under another
    /// spelling than the blob's. Call this after all copies are written.
    pub(crate) fn check_spelling(
        &mut self,
        blob: &BlobRecord,
        source: &Path,
    ) -> Option<Diagnostic> {
        if !self.ignores_case {
            return None;
        }
        let mut is_listed = |path: &Path| {
            let Some((folder, name)) = path.parent().zip(path.file_name()) else { return true };
            let names = self.spellings.entry(folder.into()).or_insert_with(|| {
                let entries = fs::read_dir(self.output.path.join(folder)).into_iter().flatten();
                entries.flatten().map(|entry| entry.file_name()).collect()
            });
            names.contains(name)
        };
        let copied = blob.images.iter().filter(|image| image.original.hash().is_some());
        let path = copied
            .map(|image| copy_path(blob, image))
            .find(|path| !path.ancestors().all(&mut is_listed))?;
        let message = format!(
            "this disk ignores letter case, and spells {} otherwise than the blob does, so Linux \
             and the web will not find it: spell it alike in all sources, and bake into an empty folder",
            path.display()
        );
        Some(Diagnostic::warning(Code::LetterCase, source, message))
    }
}

/// Relative to the output folder.
pub(crate) fn copy_path(blob: &BlobRecord, image: &ImageUse) -> PathBuf {
    blob.path.as_path().with_file_name(&image.stored_path).components().collect()
}

/// The file that an image comes from, relative to the output folder.
fn origin_of(blob: &BlobRecord, image: &ImageUse) -> RecordedPath {
    let place = ImagePlace::of(&image.original, blob.root.as_path(), blob.source.as_path());
    place.map(|place| RecordedPath::of(&place.file)).unwrap_or_default()
}
