//! Converts one file to one blob, without a cache.

use std::path::Path;

use super::cache::Cache;
use super::clashes::InputFiles;
use super::files::{folder_of, write_atomically};
use super::kinds::Wanted;
use super::plan::plan;
use super::reader::Reader;
use super::report::{FileReport, Outcome, Report};
use super::settings::Batch;
use super::source::SourceFile;
use crate::batch::image_copies;
use crate::convert::{Converted, SourceSpace};
use crate::diagnostic::{Code, Diagnostic};

/// Converts bytes that have been read, and hands the blob to `deliver` unless the source fails.
pub(crate) fn converted(
    source: &SourceFile,
    bytes: &[u8],
    is_strict: bool,
    deliver: impl FnOnce(Vec<u8>, SourceSpace) -> Result<(), Diagnostic>,
) -> FileReport {
    let Converted { blob, mut warnings, source_space } = match source.convert(bytes, is_strict) {
        Ok(converted) => converted,
        Err(errors) => return source.report(Outcome::Failed, errors),
    };
    let Some(blob) = blob else { return source.report(Outcome::Skipped, warnings) };
    warnings.extend(deliver(blob, source_space).err());
    source.report(Outcome::Converted, warnings)
}

impl FileReport {
    /// Makes an error of a source that was skipped.
    pub(crate) fn require_skeleton(&mut self) {
        if self.outcome == Outcome::Skipped {
            let message = "the file has no skeleton: no node is a joint, no skin binds one and no channel moves one; \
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
    if let Err(error) = run(batch, blob, &mut report) {
        report.general.push(error);
    }
    report
}

fn run(batch: &Batch, blob: &Path, report: &mut Report) -> Result<(), Diagnostic> {
    let plan = plan(batch, Wanted::Sources, report)?;
    let Some(source) = plan.sources.first() else { return Ok(()) };
    // Always written: Make and Ninja take an output that is older than its input as stale.
    let write = |bytes: Vec<u8>, _| {
        InputFiles::new(report.configs.iter().chain([&source.path])).check(blob)?;
        write_atomically(blob, &bytes)
    };
    let mut file = match Reader::default().read(&source.path) {
        Ok(bytes) => converted(source, bytes, batch.is_strict, write),
        Err(error) => source.report(Outcome::Failed, vec![error]),
    };
    file.require_skeleton();
    report.files.push(FileReport { blob: blob.into(), ..file });
    if source.options.copy_images == Some(true) && report.is_success() {
        let folder = folder_of(blob);
        image_copies::update(batch, &plan, folder, &Cache::lock(folder)?, report);
    }
    Ok(())
}
