//! Converts sources and loads blobs into memory, for the commands that show them.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::image_search::{FoundImage, ImageSearch, missing_images};
use super::kinds::{Wanted, is_blob, is_source};
use super::plan::{Plan, plan};
use super::reader::Reader;
use super::report::{FileReport, Outcome, Report};
use super::settings::Batch;
use super::single::converted;
use super::source::SourceFile;
use super::workers::Workers;
use crate::convert::SourceSpace;
use crate::diagnostic::{Code, Diagnostic};
use crate::format::container::MAGIC;
use crate::runtime::OwnedRig;

#[derive(Clone)]
pub(crate) struct LoadedRig {
    pub owned: OwnedRig,
    /// `None` for a blob, which does not record how it was converted.
    pub source_space: Option<SourceSpace>,
}

/// The rigs are in the order of the report's files.
pub(crate) fn load(batch: &Batch, wanted: Wanted) -> (Report, Vec<Option<LoadedRig>>) {
    let mut report = Report::default();
    let Plan { mut sources, roots, .. } =
        plan(batch, wanted, &mut report).unwrap_or_else(|error| {
            report.general.push(error);
            Plan::default()
        });
    // A blob beside its source would be shown twice.
    let paths = sources.iter().map(|source| &source.path);
    let baked: HashSet<_> =
        paths.filter(|path| is_source(path)).map(|path| path.with_extension("rig")).collect();
    sources.retain(|source| !baked.contains(&source.path) || batch.inputs.contains(&source.path));

    let mut results = vec![None; sources.len()];
    Workers::new(batch.jobs, sources.len()).each(
        sources.iter().zip(&mut results),
        |(source, result), reader| {
            *result = Some(load_one(source, batch, wanted, reader));
        },
    );
    let rigs: Vec<_>;
    (report.files, rigs) = results.into_iter().flatten().unzip();
    if batch.checks_images {
        let searches: Vec<_> =
            roots.iter().map(|root| ImageSearch::new(&root.canonical, None)).collect();
        for ((source, file), rig) in sources.iter().zip(&mut report.files).zip(&rigs) {
            if let Some(rig) = rig.as_ref().filter(|_| {
                source.options.wants_meshes() && !source.options.allows(Code::MissingImage)
            }) {
                file.diagnostics.extend(check_images(
                    &source.path,
                    &rig.owned,
                    &searches[source.root],
                ));
            }
        }
    }
    (report, rigs)
}

fn check_images(source: &Path, rig: &OwnedRig, search: &ImageSearch) -> Option<Diagnostic> {
    let mut paths: BTreeSet<_> = rig
        .materials()
        .flat_map(|material| material.textures())
        .map(|texture| texture.path)
        .collect();
    paths.retain(|path| match search.find(source, path) {
        Some(FoundImage::File(_)) => false,
        found => found.and_then(|found| found.read(source, path)).is_none(),
    });
    missing_images(source, &Vec::from_iter(paths))
}

fn load_one(
    source: &SourceFile,
    batch: &Batch,
    wanted: Wanted,
    reader: &mut Reader,
) -> (FileReport, Option<LoadedRig>) {
    let mut rig = None;
    let mut open = |blob: &[u8], source_space| {
        let opened = OwnedRig::from_bytes(blob);
        let owned =
            opened.map_err(|cause| Diagnostic::error(Code::BadBlob, &source.path, cause))?;
        rig = Some(LoadedRig { owned, source_space });
        Ok(())
    };
    let report = match reader.read(&source.path) {
        Ok(bytes)
            if bytes.starts_with(&MAGIC) || is_blob(&source.path) || wanted == Wanted::Blobs =>
        {
            source.report(Outcome::Unchanged, Vec::from_iter(open(bytes, None).err()))
        }
        Ok(bytes) => {
            converted(source, bytes, batch.is_strict, |blob, space| open(&blob, Some(space)))
        }
        Err(error) => source.report(Outcome::Failed, vec![error]),
    };
    (report, rig)
}
