//! The last step of a run: the images are copied, and the blobs that waited for them get their names.
//!
//! A source whose images are refused keeps its last good blob, so that a new blob does not show
//! another character's image in place of its own.

use std::collections::{HashMap, HashSet};

use super::clashes::InputFiles;
use super::images::copier::{DueCopy, ImageCopier, copy_path};
use super::job::Job;
use super::manifest::records::{BlobRecord, ImageUse, Manifest, Original};
use super::output_folder::OutputFolder;
use super::report::Report;
use super::settings::Batch;
use crate::diagnostic::text::printable_path;
use crate::diagnostic::{Code, Diagnostic};

pub(crate) struct Delivery<'d> {
    pub batch: &'d Batch,
    /// It is locked.
    pub output: &'d OutputFolder<'d>,
    pub inputs: &'d InputFiles,
    /// The copies, and the blobs that have no job in this run.
    pub others: Manifest,
}

impl Delivery<'_> {
    /// Brings the copies up to date, and returns whether their records have changed.
    pub(crate) fn deliver(&mut self, jobs: &mut [Job<'_>], report: &mut Report) -> bool {
        if self.others.copies.is_empty() && jobs.iter().all(|job| job.images.is_none()) {
            return false;
        }
        let replaces_foreign_files = self.batch.is_forced || self.batch.owns_output;
        let mut copier =
            ImageCopier::new(self.output, &self.others.copies, self.inputs, replaces_foreign_files);
        let has_blob = |blob: &&BlobRecord| {
            !blob.images.is_empty() && self.output.path.join(blob.path.as_path()).exists()
        };
        let bystanders: Vec<_> = self.others.blobs.iter().filter(has_blob).collect();
        self.hold_places(&mut copier, &bystanders, jobs);

        let due: Vec<_> = jobs.iter_mut().map(|job| reserve(&mut copier, job)).collect();
        let mut announcement = Ok(());
        if due.iter().any(|copies| !copies.is_empty()) {
            announcement = self.announce(&copier, jobs);
        }
        for (job, copies) in jobs.iter_mut().zip(&due) {
            let write = |copy| announcement.clone().and_then(|()| copier.write(copy));
            match copies.iter().try_for_each(write) {
                Ok(()) => job.finish(),
                Err(error) => job.fail(vec![error]),
            }
        }
        copier.remove_unused(jobs.iter().map(|job| &job.record).chain(bystanders), report);
        for job in jobs.iter_mut().filter(|job| !job.source.options.allows(Code::LetterCase)) {
            job.image_warnings.extend(copier.check_spelling(&job.record, &job.source.path));
        }
        for job in jobs.iter_mut() {
            let warning = job.image_warnings.iter_mut().find(|one| one.code == Code::MissingImage);
            if let Some((warning, other)) = warning.zip(copier.stand_in(&job.record)) {
                let other = printable_path(other);
                warning.message += &format!("; until then this blob shows the image of {other}");
            }
        }
        let records = copier.records();
        std::mem::replace(&mut self.others.copies, records) != self.others.copies
    }

    /// A blob that has a copy keeps its place against a newcomer. Of blobs that shared a copy, those
    /// whose image is unchanged keep it.
    fn hold_places(
        &self,
        copier: &mut ImageCopier<'_>,
        bystanders: &[&BlobRecord],
        jobs: &[Job<'_>],
    ) {
        let is_leftover = |blob: &BlobRecord| {
            self.batch.owns_output
                && !self.batch.fresh_blobs.contains(&self.output.path.join(blob.path.as_path()))
        };
        let shared: HashSet<_> = jobs
            .iter()
            .flat_map(|job| job.record.images.iter().map(move |image| (job, image)))
            .filter(|(_, image)| image.original.hash().is_some())
            .map(|(job, image)| copy_path(&job.record, image))
            .collect();
        for blob in bystanders.iter().filter(|blob| !is_leftover(blob)) {
            // If both sharers' originals have changed, each would wait for the other for ever.
            let gives_way =
                |image| shared.contains(&copy_path(blob, image)) && self.has_changed(blob, image);
            for image in blob.images.iter().filter(|&image| !gives_way(image)) {
                copier.hold(blob, image);
            }
        }
        for job in jobs.iter().filter(|job| !job.errors.is_empty()) {
            job.record.images.iter().for_each(|image| copier.hold(&job.record, image));
        }
        let mut edited = Vec::new();
        for job in jobs {
            let before = job.record.images.iter();
            let before: HashMap<_, _> =
                before.filter_map(|old| Some((&old.stored_path, old.original.hash()?))).collect();
            for image in job.images.iter().flatten() {
                match (before.get(&image.stored_path), image.original.hash()) {
                    (None, Some(_)) => {}
                    (Some(&old), Some(new)) if old != new => edited.push((&job.record, image)),
                    _ => copier.hold(&job.record, image),
                }
            }
        }
        edited.into_iter().for_each(|(blob, image)| copier.hold(blob, image));
    }

    /// Whether an image's original is no longer what a blob outside this run was baked with.
    fn has_changed(&self, blob: &BlobRecord, image: &ImageUse) -> bool {
        let (path, fingerprint) = match (&image.original, &blob.baked) {
            (Original::File { path, fingerprint }, _) => (path, fingerprint),
            (Original::Packed { .. } | Original::Embedded { .. }, Some(baked)) => {
                (&blob.source, &baked.source)
            }
            (Original::InOutfit { outfit, .. }, Some(baked)) => {
                let input = baked.inputs.iter().find(|input| input.path == *outfit);
                let Some(content) = input.and_then(|it| it.content.as_ref()) else { return true };
                (outfit, content)
            }
            _ => return false,
        };
        let root = self.output.canonical.join(blob.root.as_path());
        fingerprint.find_at(&root.join(path.as_path())).is_none()
    }

    /// Records which copies are about to be written, in case the run does not live to say so.
    fn announce(&self, copier: &ImageCopier<'_>, jobs: &[Job<'_>]) -> Result<(), Diagnostic> {
        let blobs = jobs.iter().map(Job::announcement).chain(self.others.blobs.iter().cloned());
        Manifest { blobs: blobs.collect(), copies: copier.records() }.write(self.output.path)
    }

    /// Writes the manifest as these jobs leave it.
    pub(crate) fn save(&self, jobs: &[Job<'_>]) -> Result<(), Diagnostic> {
        let blobs = jobs.iter().map(|job| &job.record).chain(&self.others.blobs).cloned().collect();
        Manifest { blobs, copies: self.others.copies.clone() }.write(self.output.path)
    }
}

fn reserve(copier: &mut ImageCopier<'_>, job: &mut Job<'_>) -> Vec<DueCopy> {
    let images = job.images.as_deref().unwrap_or_default();
    copier.reserve(&job.record, images, &job.source.path).unwrap_or_else(|error| {
        job.fail(vec![error]);
        Vec::new()
    })
}
