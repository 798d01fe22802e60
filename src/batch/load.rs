//! Converts sources and loads blobs into memory, for the commands that show them.

use std::collections::HashSet;

use super::kinds::{Wanted, is_blob, is_source};
use super::plan::plan;
use super::reader::Reader;
use super::report::{FileReport, Outcome, Report};
use super::settings::Batch;
use super::single::converted;
use super::source::SourceFile;
use super::workers::Workers;
use crate::diagnostic::{Code, Diagnostic};
use crate::format::container::MAGIC;
use crate::runtime::OwnedRig;

/// The rigs are in the order of the report's files.
pub(crate) fn load(batch: &Batch, wanted: Wanted) -> (Report, Vec<Option<OwnedRig>>) {
    let mut report = Report::default();
    let mut sources = match plan(batch, wanted, &mut report) {
        Ok(plan) => plan.sources,
        Err(error) => {
            report.general.push(error);
            Vec::new()
        }
    };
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
    let rigs;
    (report.files, rigs) = results.into_iter().flatten().unzip();
    (report, rigs)
}

fn load_one(
    source: &SourceFile,
    batch: &Batch,
    wanted: Wanted,
    reader: &mut Reader,
) -> (FileReport, Option<OwnedRig>) {
    let mut rig = None;
    let mut open = |blob: &[u8]| {
        let opened = OwnedRig::from_bytes(blob);
        rig = Some(opened.map_err(|cause| Diagnostic::error(Code::BadBlob, &source.path, cause))?);
        Ok(())
    };
    let report = match reader.read(&source.path) {
        Ok(bytes)
            if bytes.starts_with(&MAGIC) || is_blob(&source.path) || wanted == Wanted::Blobs =>
        {
            source.report(Outcome::Unchanged, Vec::from_iter(open(bytes).err()))
        }
        Ok(bytes) => converted(source, bytes, batch.is_strict, |blob| open(&blob)),
        Err(error) => source.report(Outcome::Failed, vec![error]),
    };
    (report, rig)
}
