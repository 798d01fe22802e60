//! Converts one file to a blob that the user names. Only copied images need a manifest.

use std::path::Path;

use super::clashes::InputFiles;
use super::delivery::Delivery;
use super::file_library::FileLibrary;
use super::files::folder_of;
use super::images::finder::ImageFinder;
use super::job::{Job, JobContext};
use super::kinds::Wanted;
use super::manifest::records::{BlobRecord, Manifest, RecordedPath};
use super::output_folder::OutputFolder;
use super::plan::{Plan, plan};
use super::report::Report;
use super::revision::settings_hash;
use super::settings::Batch;
use super::succession::Succession;
use crate::diagnostic::{Code, Diagnostic};

pub(crate) fn bake(batch: &Batch, wanted: Wanted, blob: &Path) -> Report {
    let mut report = Report::default();
    if !matches!(&batch.inputs[..], [only] if !only.is_dir()) {
        let message = "a named output needs exactly one input, a file";
        report.general.push(Diagnostic::error(Code::BadOption, blob, message));
        return report;
    }
    if let Err(error) = run(batch, wanted, blob, &mut report) {
        report.general.push(error);
    }
    report
}

fn run(batch: &Batch, wanted: Wanted, blob: &Path, report: &mut Report) -> Result<(), Diagnostic> {
    let plan = plan(batch, wanted, report)?;
    let Some(source) = plan.sources.first() else { return Ok(()) };
    let path = RecordedPath::of(blob.file_name().unwrap_or_default().as_ref());
    let record = BlobRecord { path, is_named: true, ..BlobRecord::default() };
    let mut job = Job::new(source, blob.into(), settings_hash(&source.options), record);
    let inputs = InputFiles::new(report.configs.iter().chain([&source.path]));
    let library = FileLibrary::new(batch, &plan, InputFiles::new([&job.blob]));
    if source.copies_images() {
        bake_with_images(batch, &plan, &library, &mut job, inputs, report)?;
    } else {
        let finder = ImageFinder::of_originals(&plan, None);
        job.convert(&JobContext { batch, finder: &finder, library: &library, inputs: &inputs });
        library.report_to(report);
        report.images = finder.into_inputs();
    }
    let mut file = job.into_report(batch.is_strict);
    file.require_skeleton();
    report.files.push(file);
    Ok(())
}

/// The folder is locked only after the conversion, since build systems run many of these at once.
fn bake_with_images(
    batch: &Batch,
    plan: &Plan,
    library: &FileLibrary<'_>,
    job: &mut Job<'_>,
    inputs: InputFiles,
    report: &mut Report,
) -> Result<(), Diagnostic> {
    let blob = job.blob.clone();
    let output = OutputFolder::create(folder_of(&blob), plan)?;
    let finder =
        ImageFinder::of_originals(plan, Some((&output, &Manifest::read(&output.canonical)?)));
    job.convert(&JobContext { batch, finder: &finder, library, inputs: &inputs });
    library.report_to(report);
    report.images = finder.into_inputs();
    let inputs = inputs.with(report.images.files.iter().chain(&report.other_files));
    if job.images.is_some()
        && let Err(error) = inputs.check(&blob)
    {
        job.fail(vec![error]);
    }
    if !job.errors.is_empty() {
        return Ok(());
    }

    let _lock = output.lock()?;
    let mut others = Manifest::read(&output.canonical)?;
    let earlier = others.blobs.extract_if(.., |record| record.path == job.record.path).last();
    if job.images.is_some() {
        job.record.images = earlier.map(|record| record.images).unwrap_or_default();
    }
    Succession::new(batch, plan, &output).describe(&mut job.record, job.source);
    job.record.is_named = true;
    let mut delivery = Delivery { batch, output: &output, inputs: &inputs, others };
    let jobs = std::slice::from_mut(job);
    delivery.deliver(jobs, report);
    delivery.save(jobs)
}
