//! Converts sources and loads blobs into memory, for the commands that show them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::clashes::InputFiles;
use super::file_library::FileLibrary;
use super::images::finder::{FoundImages, ImageFinder, images_of};
use super::images::originals::ImagePlace;
use super::kinds::{Wanted, is_blob};
use super::plan::{Plan, plan};
use super::reader::read_whole;
use super::report::{FileReport, Outcome, Report};
use super::settings::Batch;
use super::source::SourceFile;
use super::workers::Workers;
use crate::convert::SourceSpace;
use crate::diagnostic::{Code, Diagnostic};
use crate::format::container::MAGIC;
use crate::model::ClipOrigin;
use crate::options::Options;
use crate::runtime::OwnedRig;

#[derive(Clone)]
pub(crate) struct LoadedRig {
    pub owned: OwnedRig,
    /// `None` for a blob, which does not record how it was converted.
    pub source_space: Option<SourceSpace>,
    /// By its texture's path, each image that was found, if the batch looks for them.
    pub images: HashMap<String, ImagePlace>,
    pub options: Arc<Options>,
    /// By its name, the file that each added clip comes from. A blob does not record that.
    pub clip_origins: BTreeMap<String, ClipOrigin>,
}

struct Loader<'l> {
    batch: &'l Batch,
    wanted: Wanted,
    library: FileLibrary<'l>,
    finder: ImageFinder<'l>,
}

/// The rigs are in the order of the report's files.
pub(crate) fn load(batch: &Batch, wanted: Wanted) -> (Report, Vec<Option<LoadedRig>>) {
    let mut report = Report::default();
    let plan = plan(batch, wanted, &mut report).unwrap_or_else(|error| {
        report.general.push(error);
        Plan::default()
    });

    let loader = Loader {
        batch,
        wanted,
        library: FileLibrary::new(batch, &plan, InputFiles::new([])),
        finder: ImageFinder::of_originals(&plan, None),
    };
    let mut results = vec![None; plan.sources.len()];
    let jobs = plan.sources.iter().zip(&mut results);
    Workers::new(batch.jobs, plan.sources.len()).each(jobs, |(source, result)| {
        let failure = |errors| (source.report(Outcome::Failed, errors), None);
        *result = Some(loader.load(source).unwrap_or_else(failure));
    });
    let rigs;
    (report.files, rigs) = results.into_iter().flatten().unzip();
    loader.library.report_to(&mut report);
    report.images = loader.finder.into_inputs();
    (report, rigs)
}

impl Loader<'_> {
    fn load(
        &self,
        source: &SourceFile,
    ) -> Result<(FileReport, Option<LoadedRig>), Vec<Diagnostic>> {
        let bytes = &read_whole(&source.path).map_err(|error| vec![error])?;
        let open = |blob: &[u8]| {
            OwnedRig::from_bytes(blob)
                .map_err(|cause| vec![Diagnostic::error(Code::BadBlob, &source.path, cause)])
        };
        let mut found = FoundImages::default();
        if bytes.starts_with(&MAGIC) || is_blob(&source.path) || self.wanted == Wanted::Blobs {
            let owned = open(bytes)?;
            if self.batch.checks_images {
                found = self.finder.of_blob(source, &images_of(&owned), &[]);
            }
            let rig = LoadedRig {
                owned,
                source_space: None,
                images: self.finder.places(source, &found),
                options: source.options.clone(),
                clip_origins: BTreeMap::new(),
            };
            let warnings = if source.options.wants_meshes() { found.warnings } else { Vec::new() };
            return Ok((source.report(Outcome::Unchanged, warnings), Some(rig)));
        }
        let files = self.library.borrower(source);
        let converted = source.convert(bytes, self.batch.is_strict, &files, &mut |images| {
            if self.batch.checks_images {
                found = self.finder.find(source, bytes, images, &[]);
            }
        })?;
        let images = self.finder.places(source, &found);
        let warnings = [converted.warnings, found.warnings].concat();
        let Some(blob) = converted.blob else {
            return Ok((source.report(Outcome::Skipped, warnings), None));
        };
        let rig = LoadedRig {
            owned: open(&blob)?,
            source_space: Some(converted.source_space),
            images,
            options: source.options.clone(),
            clip_origins: converted.clip_origins,
        };
        Ok((source.report(Outcome::Converted, warnings), Some(rig)))
    }
}
