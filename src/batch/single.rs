//! Conversions without a cache: one file to one blob, or into memory.

use std::path::Path;

use super::files::write_atomically;
use super::plan::{SourceFile, Wanted, is_blob, is_source, plan};
use super::reader::Reader;
use super::report::{FileReport, Outcome, Report, has_error, promote_warnings};
use super::settings::Batch;
use super::workers::Workers;
use crate::convert::convert;
use crate::diagnostic::{Code, Diagnostic};
use crate::format::container::MAGIC;
use crate::runtime::OwnedRig;

/// Converts bytes that have been read, and hands the blob to `deliver` unless the source fails.
fn converted(
    source: &SourceFile,
    bytes: &[u8],
    is_strict: bool,
    deliver: impl FnOnce(Vec<u8>) -> Result<(), Diagnostic>,
) -> FileReport {
    let (blob, diagnostics) = match convert(bytes, &source.path, &source.options) {
        Ok(converted) => (converted.blob, promote_warnings(converted.warnings, is_strict)),
        Err(error) => (None, vec![error]),
    };
    match blob {
        _ if has_error(&diagnostics) => source.report(Outcome::Failed, diagnostics),
        None => source.report(Outcome::Skipped, diagnostics),
        Some(blob) => match deliver(blob) {
            Ok(()) => source.report(Outcome::Converted, diagnostics),
            Err(error) => source.report(Outcome::Failed, [diagnostics, vec![error]].concat()),
        },
    }
}

impl SourceFile {
    fn report(&self, outcome: Outcome, diagnostics: Vec<Diagnostic>) -> FileReport {
        FileReport { source: self.path.clone(), blob: self.blob.clone(), outcome, diagnostics }
    }
}

impl FileReport {
    /// Makes an error of a source that was skipped.
    pub(crate) fn require_skeleton(&mut self) {
        if self.outcome == Outcome::Skipped {
            let message = "the file has no skeleton: no node is a joint, and no skin binds one; \
                           the all-nodes option keeps plain nodes";
            self.diagnostics.push(Diagnostic::error(Code::NoSkeleton, &self.source, message));
            self.outcome = Outcome::Failed;
        }
    }
}

pub(crate) fn bake(batch: &Batch, blob: &Path) -> Report {
    let mut report = Report::default();
    if !matches!(&batch.inputs[..], [only] if !only.is_dir()) {
        report.general.push(Diagnostic::error(
            Code::BadOption,
            blob,
            "a named blob needs exactly one input, a file",
        ));
        return report;
    }
    match plan(batch, Wanted::Sources, &mut report) {
        Err(error) => report.general.push(error),
        Ok(plan) => report.files.extend(plan.sources.iter().map(|source| {
            // Always written: Make and Ninja take an output that is older than its input as stale.
            let mut file = match Reader::default().read(&source.path) {
                Ok(bytes) => converted(source, bytes, batch.is_strict, |bytes| {
                    write_atomically(blob, &bytes)
                }),
                Err(error) => source.report(Outcome::Failed, vec![error]),
            };
            file.require_skeleton();
            FileReport { blob: blob.into(), ..file }
        })),
    }
    report
}

#[cfg(feature = "cli")]
pub(crate) fn load(batch: &Batch, wanted: Wanted) -> (Report, Vec<Option<OwnedRig>>) {
    let mut report = Report::default();
    let mut sources =
        plan(batch, wanted, &mut report).map(|plan| plan.sources).unwrap_or_else(|error| {
            report.general.push(error);
            Vec::new()
        });
    // A blob beside its source would be shown twice.
    let baked: std::collections::HashSet<_> = sources
        .iter()
        .filter(|s| is_source(&s.path))
        .map(|s| s.path.with_extension("rig"))
        .collect();
    sources.retain(|source| batch.inputs.contains(&source.path) || !baked.contains(&source.path));
    let mut results: Vec<_> = sources.iter().map(|_| (None, None)).collect();
    Workers::new(batch.jobs, sources.len()).each(
        sources.iter().zip(&mut results),
        |(source, (file, seen)), reader| {
            let mut load = |blob: &[u8]| {
                let rig = OwnedRig::from_bytes(blob)
                    .map_err(|cause| Diagnostic::error(Code::BadBlob, &source.path, cause))?;
                *seen = Some(rig);
                Ok(())
            };
            let is_baked = |bytes: &[u8]| {
                bytes.starts_with(&MAGIC) || is_blob(&source.path) || wanted == Wanted::Blobs
            };
            let unchanged = |()| source.report(Outcome::Unchanged, vec![]);
            let done = reader.read(&source.path).and_then(|bytes| match is_baked(bytes) {
                true => load(bytes).map(unchanged),
                false => Ok(converted(source, bytes, batch.is_strict, |blob| load(&blob))),
            });
            *file = Some(done.unwrap_or_else(|error| source.report(Outcome::Failed, vec![error])));
        },
    );
    let (files, seen): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    report.files = files.into_iter().flatten().collect();
    (report, seen)
}
