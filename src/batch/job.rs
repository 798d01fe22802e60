//! Brings one blob up to date.

use std::fs;
use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_64;

use super::clashes::InputFiles;
use super::file_library::FileLibrary;
use super::files::{draft_of, holds, publish, write_atomically, write_draft, write_failed};
use super::guards::{check_blob_place, check_glb_place, owns_blob};
use super::images::embedded::held_image;
use super::images::finder::{FoundImages, ImageFinder};
use super::kinds::is_blob;
use super::manifest::records::{BakeRecord, BlobRecord, ImageUse, WarningRecord};
use super::reader::read_whole;
use super::report::{FileReport, Outcome, promote_warnings};
use super::settings::Batch;
use super::source::{SourceFile, SourceOutput};
use super::stamp::{FileFingerprint, Stamp};
use crate::convert::{NamedImage, OtherFiles};
use crate::diagnostic::Diagnostic;
use crate::import::is_archive;

/// What the jobs of a run share.
pub(crate) struct JobContext<'r> {
    pub batch: &'r Batch,
    pub finder: &'r ImageFinder<'r>,
    pub library: &'r FileLibrary<'r>,
    pub inputs: &'r InputFiles,
}

pub(crate) struct Job<'p> {
    pub source: &'p SourceFile,
    pub blob: PathBuf,
    settings: u64,
    /// What the manifest says, which changes only when the job finishes.
    pub record: BlobRecord,
    pub is_due: bool,
    /// Whether the record has changed although no blob has, as when a source was only touched.
    pub is_refreshed: bool,
    /// The images that are to be copied before the job can finish.
    pub images: Option<Vec<ImageUse>>,
    pub image_warnings: Vec<Diagnostic>,
    pub errors: Vec<Diagnostic>,
    pub has_removed_blob: bool,
    /// A conversion that waits for the job to finish.
    staged: Option<(BakeRecord, LastStep)>,
    outcome: Outcome,
}

/// What puts a new conversion in place.
enum LastStep {
    /// The blob has these bytes already.
    Nothing,
    PublishDraft,
    /// The blob is named by the user, and may be a link or a device.
    Write(Vec<u8>),
    /// The source has no skeleton.
    RemoveBlob,
}

impl<'p> Job<'p> {
    pub(crate) fn new(
        source: &'p SourceFile,
        blob: PathBuf,
        settings: u64,
        record: BlobRecord,
    ) -> Self {
        Self {
            source,
            blob,
            settings,
            record,
            is_due: true,
            is_refreshed: false,
            images: None,
            image_warnings: Vec::new(),
            errors: Vec::new(),
            has_removed_blob: false,
            staged: None,
            outcome: Outcome::Unchanged,
        }
    }

    /// Decides whether the source has to be converted. If not, it looks for the blob's images.
    pub(crate) fn decide(&mut self, run: &JobContext<'_>) {
        self.is_due = run.batch.is_forced
            || self.record.is_pending
            || self.refresh_fingerprints(run).is_none()
            || !self.find_images_again(run);
        if self.is_due && !self.record.is_pending {
            self.record.found = Stamp::at(&self.blob);
        }
    }

    /// Returns `None` if the settings, the source, another input or the blob have changed.
    fn refresh_fingerprints(&mut self, run: &JobContext<'_>) -> Option<()> {
        let baked = self.record.baked.as_mut().filter(|baked| baked.settings == self.settings)?;
        let source = baked.source.find_at(&self.source.path)?;
        let blob = match baked.blob {
            Some(written) => Some(written.find_at(&self.blob)?),
            None => None,
        };
        let inputs = run.library.find_again(self.source, &baked.inputs)?;
        self.is_refreshed |= (source, blob) != (baked.source, baked.blob) || inputs != baked.inputs;
        (baked.source, baked.blob, baked.inputs) = (source, blob, inputs);
        Some(())
    }

    /// The images of the last conversion, whether they were copied or packed into a GLB.
    fn known_images(&self) -> &[ImageUse] {
        match &self.record.baked {
            Some(baked) if self.source.is_exported => &baked.packed_images,
            _ => &self.record.images,
        }
    }

    /// Returns whether the blob still has the right paths, which a substitute can change, or a GLB
    /// the right images.
    fn find_images_again(&mut self, run: &JobContext<'_>) -> bool {
        let known = self.known_images();
        if known.is_empty() {
            return true;
        }
        if self.record.baked.as_ref().is_some_and(|baked| baked.is_archive) {
            self.images = (!self.source.is_exported).then(|| known.to_vec());
            return true;
        }
        let named = |image: &ImageUse| NamedImage {
            written: image.written.clone(),
            stored: image.own_path.clone(),
            embedded: held_image(&image.original),
        };
        let named: Vec<_> = known.iter().map(named).collect();
        let found = if is_blob(&self.source.path) {
            run.finder.of_blob(self.source, &named, known)
        } else {
            run.finder.in_folder(self.source, &named, known)
        };
        let has_changed = |(now, then): (&ImageUse, &ImageUse)| {
            now.stored_path != then.stored_path
                || (self.source.is_exported && now.original.hash() != then.original.hash())
        };
        if found.uses.iter().zip(known).any(has_changed) {
            return false;
        }
        self.accept(found, run.batch);
        true
    }

    fn accept(&mut self, found: FoundImages, batch: &Batch) {
        if batch.is_strict && !found.warnings.is_empty() {
            return self.fail(promote_warnings(found.warnings, true));
        }
        self.image_warnings = found.warnings;
        let needs_copies = !found.uses.is_empty() && !self.source.is_exported;
        self.images = needs_copies.then_some(found.uses);
    }

    /// Converts the source. The job finishes at once, unless it has images to wait for.
    pub(crate) fn convert(&mut self, run: &JobContext<'_>) {
        if let Err(errors) = self.stage(run) {
            self.fail(errors);
        }
        if self.images.is_none() {
            self.finish();
        }
    }

    fn stage(&mut self, run: &JobContext<'_>) -> Result<(), Vec<Diagnostic>> {
        // Before the source is read, so that an edit during the run is seen by the next.
        let stamp = Stamp::at(&self.source.path).unwrap_or_default();
        stamp.let_settle();
        let bytes = &read_whole(&self.source.path).map_err(|error| vec![error])?;
        let files = run.library.borrower(self.source);
        let (mut converted, mut found) = self.produce(bytes, &files, run)?;
        let packed_images = if self.source.is_exported { found.uses.clone() } else { Vec::new() };
        let is_archive = is_archive(bytes);
        if is_archive && !run.batch.is_strict {
            // Its images are not looked for again, so their warnings are recorded with the others.
            converted.warnings.append(&mut found.warnings);
        }
        self.accept(found, run.batch);
        if !self.errors.is_empty() {
            return Ok(());
        }

        let mut baked = BakeRecord {
            source: FileFingerprint { stamp, hash: xxh3_64(bytes) },
            is_archive,
            settings: self.settings,
            inputs: files.into_inputs(),
            blob: None,
            packed_images,
            warnings: converted
                .warnings
                .iter()
                .map(|it| WarningRecord::of(it, &self.source.path))
                .collect(),
        };
        let mut last_step = LastStep::RemoveBlob;
        if let Some(bytes) = converted.bytes {
            let stamp = if self.record.is_named { None } else { holds(&self.blob, &bytes) };
            baked.blob =
                Some(FileFingerprint { stamp: stamp.unwrap_or_default(), hash: xxh3_64(&bytes) });
            last_step = match stamp {
                Some(_) => LastStep::Nothing,
                None => self.prepare_write(bytes, run).map_err(|error| vec![error])?,
            };
        }
        self.staged = Some((baked, last_step));
        Ok(())
    }

    fn produce(
        &self,
        bytes: &[u8],
        files: &dyn OtherFiles,
        run: &JobContext<'_>,
    ) -> Result<(SourceOutput, FoundImages), Vec<Diagnostic>> {
        let (source, known) = (self.source, self.known_images());
        #[cfg(feature = "export")]
        if source.is_exported {
            let exported = super::exporting::export(source, bytes, files, run.finder, known);
            let (output, found) = exported.map_err(|error| vec![error])?;
            if run.batch.is_strict && !output.warnings.is_empty() {
                return Err(promote_warnings([output.warnings, found.warnings].concat(), true));
            }
            return Ok((output, found));
        }
        let mut found = FoundImages::default();
        let converted = source.convert(bytes, run.batch.is_strict, files, &mut |images| {
            if source.copies_images() {
                found = run.finder.find(source, bytes, images, known);
                for (image, found) in images.iter_mut().zip(&found.uses) {
                    image.stored.clone_from(&found.stored_path);
                }
            }
        })?;
        Ok((SourceOutput { bytes: converted.blob, warnings: converted.warnings }, found))
    }

    fn prepare_write(&self, bytes: Vec<u8>, run: &JobContext<'_>) -> Result<LastStep, Diagnostic> {
        if self.source.is_exported {
            check_glb_place(&self.blob, &self.record, run.batch, run.inputs)?;
        } else {
            check_blob_place(&self.blob, &self.record, run.batch, run.inputs)?;
        }
        if self.record.is_named {
            // Always written: Make and Ninja take an output that is older than its input as stale.
            return Ok(LastStep::Write(bytes));
        }
        write_draft(&draft_of(&self.blob), &bytes)
            .map_err(|cause| write_failed(&self.blob, &cause))?;
        Ok(LastStep::PublishDraft)
    }

    /// The record to leave behind while the job is under way.
    pub(crate) fn announcement(&self) -> BlobRecord {
        let mut record = self.record.clone();
        record.is_pending |= self.is_due && self.outcome != Outcome::Converted;
        record
    }

    /// Puts a staged blob in place, and brings the record up to date. The images have been copied.
    pub(crate) fn finish(&mut self) {
        if let Some((baked, last_step)) = self.staged.take() {
            if let Err(error) = self.commit(baked, last_step) {
                return self.fail(vec![error]);
            }
            self.record.images.clear();
        }
        if let Some(images) = self.images.take() {
            self.is_refreshed |= images != self.record.images;
            self.record.images = images;
        }
    }

    fn commit(&mut self, mut baked: BakeRecord, last_step: LastStep) -> Result<(), Diagnostic> {
        let new_stamp = match last_step {
            LastStep::Nothing => None,
            LastStep::PublishDraft => Some(
                publish(&draft_of(&self.blob), &self.blob)
                    .map_err(|cause| write_failed(&self.blob, &cause))?,
            ),
            LastStep::Write(bytes) => {
                write_atomically(&self.blob, &bytes)?;
                Stamp::at(&self.blob)
            }
            LastStep::RemoveBlob => {
                if owns_blob(&self.record, &self.blob) {
                    fs::remove_file(&self.blob)
                        .map_err(|cause| write_failed(&self.blob, &cause))?;
                    self.has_removed_blob = true;
                }
                None
            }
        };
        if let Some((blob, stamp)) = baked.blob.as_mut().zip(new_stamp) {
            blob.stamp = stamp;
        }
        self.record.baked = Some(baked);
        self.record.is_pending = false;
        self.outcome = Outcome::Converted;
        Ok(())
    }

    /// Ends the job. The last good blob stays, with its images.
    pub(crate) fn fail(&mut self, errors: Vec<Diagnostic>) {
        self.errors.extend(errors);
        self.images = None;
        if let Some((_, LastStep::PublishDraft)) = self.staged.take() {
            let _ = fs::remove_file(draft_of(&self.blob));
        }
    }

    pub(crate) fn into_report(self, is_strict: bool) -> FileReport {
        let report = match &self.record.baked {
            Some(baked) if self.errors.is_empty() => {
                let recorded =
                    baked.warnings.iter().map(|one| one.to_diagnostic(&self.source.path));
                let warnings = recorded.chain(self.image_warnings).collect();
                let outcome = if baked.blob.is_some() { self.outcome } else { Outcome::Skipped };
                self.source.report(outcome, promote_warnings(warnings, is_strict))
            }
            _ => self.source.report(Outcome::Failed, [self.errors, self.image_warnings].concat()),
        };
        FileReport { blob: self.blob, ..report }
    }
}
