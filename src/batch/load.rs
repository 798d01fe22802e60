//! Converts sources and loads blobs into memory, for the commands that show them.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::clashes::InputFiles;
use super::file_library::FileLibrary;
use super::images::finder::{FoundImages, ImageFinder};
use super::images::originals::ImagePlace;
use super::kinds::{Wanted, is_blob, is_source};
use super::plan::{Plan, plan};
use super::reader::read_whole;
use super::report::{FileReport, Outcome, Report};
use super::settings::Batch;
use super::source::SourceFile;
use super::workers::Workers;
use crate::convert::{NamedImage, SourceSpace};
use crate::diagnostic::{Code, Diagnostic};
use crate::format::container::MAGIC;
use crate::images::written_path::WrittenPath;
use crate::runtime::OwnedRig;

#[derive(Clone)]
pub(crate) struct LoadedRig {
    pub owned: OwnedRig,
    /// `None` for a blob, which does not record how it was converted.
    pub source_space: Option<SourceSpace>,
    /// By its texture's path, each image that was found, if the batch looks for them.
    pub images: HashMap<String, ImagePlace>,
}

struct Loader<'l> {
    batch: &'l Batch,
    plan: &'l Plan,
    wanted: Wanted,
    library: FileLibrary<'l>,
    source_images: ImageFinder<'l>,
    blob_images: ImageFinder<'l>,
}

/// The rigs are in the order of the report's files.
pub(crate) fn load(batch: &Batch, wanted: Wanted) -> (Report, Vec<Option<LoadedRig>>) {
    let mut report = Report::default();
    let mut plan = plan(batch, wanted, &mut report).unwrap_or_else(|error| {
        report.general.push(error);
        Plan::default()
    });
    // A blob beside its source would be shown twice.
    let paths = plan.sources.iter().map(|source| &source.path);
    let baked: HashSet<_> =
        paths.filter(|path| is_source(path)).map(|path| path.with_extension("rig")).collect();
    plan.sources
        .retain(|source| !baked.contains(&source.path) || batch.inputs.contains(&source.path));

    let loader = Loader {
        batch,
        plan: &plan,
        wanted,
        library: FileLibrary::new(batch, &plan, InputFiles::new([])),
        source_images: ImageFinder::of_originals(&plan, None),
        blob_images: ImageFinder::of_any_image(&plan),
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
    report.images = loader.source_images.into_inputs();
    report.images.files.extend(loader.blob_images.into_inputs().files);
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
                found = self.blob_images.in_folder(source, &images_of(&owned), &[]);
            }
            let rig = LoadedRig { owned, source_space: None, images: self.places(source, &found) };
            let warnings = if source.options.wants_meshes() { found.warnings } else { Vec::new() };
            return Ok((source.report(Outcome::Unchanged, warnings), Some(rig)));
        }
        let files = self.library.borrower(source);
        let converted = source.convert(bytes, self.batch.is_strict, &files, &mut |images| {
            if self.batch.checks_images {
                found = self.source_images.find(source, bytes, images, &[]);
            }
        })?;
        let images = self.places(source, &found);
        let warnings = [converted.warnings, found.warnings].concat();
        let Some(blob) = converted.blob else {
            return Ok((source.report(Outcome::Skipped, warnings), None));
        };
        let rig =
            LoadedRig { owned: open(&blob)?, source_space: Some(converted.source_space), images };
        Ok((source.report(Outcome::Converted, warnings), Some(rig)))
    }

    fn places(&self, source: &SourceFile, found: &FoundImages) -> HashMap<String, ImagePlace> {
        let root = &self.plan.roots[source.root].canonical;
        let mut places = HashMap::new();
        for image in &found.uses {
            let place = ImagePlace::of(&image.original, root, &source.relative);
            places.extend(place.map(|place| (image.own_path.clone(), place)));
        }
        places
    }
}

/// Each is called by its relative path, since a blob from 0.1.1 may hold an absolute one.
fn images_of(rig: &OwnedRig) -> Vec<NamedImage> {
    let textures = rig.materials().flat_map(|material| material.textures());
    let by_path: BTreeMap<_, _> =
        textures.map(|texture| (texture.relative_path(), texture)).collect();
    let named = |(path, texture): (&str, _)| NamedImage {
        written: WrittenPath::of_texture(texture),
        stored: path.into(),
        embedded: None,
    };
    by_path.into_iter().map(named).collect()
}
