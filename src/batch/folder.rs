//! One incremental run into an output folder.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::clashes::{InputFiles, clashes};
use super::delivery::Delivery;
use super::file_library::FileLibrary;
use super::files::{draft_of, real_path};
use super::guards::owns_blob;
use super::images::finder::ImageFinder;
use super::job::{Job, JobContext};
use super::kinds::{Wanted, is_blob};
use super::manifest::records::Manifest;
use super::output_folder::OutputFolder;
use super::plan::{Plan, plan};
use super::report::Report;
use super::settings::Batch;
use super::succession::Succession;
use super::workers::Workers;
use crate::diagnostic::Diagnostic;

/// Deciding is so quick that threads take this many jobs at a time.
const DECISIONS_AT_ONCE: usize = 256;

pub(crate) fn bake(batch: &Batch, wanted: Wanted, folder: &Path) -> Report {
    let mut report = Report::default();
    match plan(batch, wanted, &mut report) {
        Ok(mut plan) => {
            if wanted == Wanted::Exports {
                leave_out_exports(&mut plan, batch, folder);
            }
            let errors = run(batch, &plan, folder, &mut report).err();
            report.general.extend(errors.into_iter().flatten());
        }
        Err(error) => report.general.push(error),
    }
    report
}

/// An output folder may lie among the inputs, and its GLBs are then no sources.
fn leave_out_exports(plan: &mut Plan, batch: &Batch, folder: &Path) {
    let Ok(folder) = real_path(folder) else { return };
    let records = Manifest::read(&folder).unwrap_or_default().blobs;
    let files = records.iter().map(|record| (record, folder.join(record.path.as_path())));
    let own: HashSet<_> =
        files.filter(|(record, file)| owns_blob(record, file)).map(|(_, file)| file).collect();
    plan.sources.retain(|source| {
        let is_own =
            !is_blob(&source.path) && real_path(&source.path).is_ok_and(|file| own.contains(&file));
        !is_own || batch.inputs.contains(&source.path)
    });
}

fn run(
    batch: &Batch,
    plan: &Plan,
    folder: &Path,
    report: &mut Report,
) -> Result<(), Vec<Diagnostic>> {
    let clashes = clashes(&plan.sources);
    if !clashes.is_empty() {
        return Err(clashes);
    }
    if plan.roots.is_empty() {
        return Ok(());
    }
    let output = OutputFolder::create(folder, plan).map_err(|error| vec![error])?;
    let _lock = output.lock().map_err(|error| vec![error])?;
    let mut others = Manifest::read(&output.canonical).map_err(|error| vec![error])?;
    let finder = ImageFinder::of_originals(plan, Some((&output, &others)));
    let succession = Succession::new(batch, plan, &output);
    let mut jobs = succession.take_jobs(&mut others.blobs)?;
    let inputs =
        InputFiles::new(plan.sources.iter().map(|source| &source.path).chain(&report.configs));
    let library = FileLibrary::new(batch, plan, InputFiles::new(jobs.iter().map(|job| &job.blob)));
    let context = JobContext { batch, finder: &finder, library: &library, inputs: &inputs };

    let workers = Workers::new(batch.jobs, jobs.len());
    workers.each(jobs.chunks_mut(DECISIONS_AT_ONCE), |jobs| {
        jobs.iter_mut().for_each(|job| job.decide(&context));
    });
    // Before anything is written: a renamed source may differ from the old one by letter case alone.
    let has_pruned = succession.prune(&mut others.blobs, report);
    let has_work = jobs.iter().any(|job| job.is_due);
    if has_work && let Err(error) = announce(&jobs, &others, folder) {
        jobs.retain(|job| !job.is_due);
        report.files = jobs.into_iter().map(|job| job.into_report(batch.is_strict)).collect();
        return Err(vec![error]);
    }
    convert_due(&workers, &context, &mut jobs);

    report.images = finder.into_inputs();
    library.report_to(report);
    let inputs = inputs.with(report.images.files.iter().chain(&report.other_files));
    let mut delivery = Delivery { batch, output: &output, inputs: &inputs, others };
    let has_new_records = delivery.deliver(&mut jobs, report);
    let mut saved = Ok(());
    if has_work || has_pruned {
        saved = delivery.save(&jobs);
    } else if has_new_records || jobs.iter().any(|job| job.is_refreshed) {
        // This only saves the next run time, so a read-only folder may refuse it.
        let _ = delivery.save(&jobs);
    }
    report
        .removed
        .extend(jobs.iter().filter(|job| job.has_removed_blob).map(|job| job.blob.clone()));
    report.files = jobs.into_iter().map(|job| job.into_report(batch.is_strict)).collect();
    saved.map_err(|error| vec![error])
}

/// Records which blobs are about to be written, in case the run does not live to say so.
fn announce(jobs: &[Job<'_>], others: &Manifest, folder: &Path) -> Result<(), Diagnostic> {
    let blobs = jobs.iter().map(Job::announcement).chain(others.blobs.iter().cloned()).collect();
    Manifest { blobs, copies: others.copies.clone() }.write(folder)
}

/// Largest first, so that no thread is left alone with a large file at the end.
fn convert_due(workers: &Workers, context: &JobContext<'_>, jobs: &mut [Job<'_>]) {
    let mut due: Vec<_> = jobs.iter_mut().filter(|job| job.is_due).collect();
    due.sort_by_cached_key(|job| {
        Reverse(fs::metadata(&job.source.path).map_or(0, |file| file.len()))
    });
    let (done, total) = (AtomicUsize::new(0), due.len());
    workers.each(due.into_iter(), |job| {
        if job.record.is_pending {
            let _ = fs::remove_file(draft_of(&job.blob));
        }
        job.convert(context);
        if let Some(progress) = &context.batch.progress {
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
        }
    });
}
