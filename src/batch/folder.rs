//! One incremental run into an output folder.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::cache::{Cache, CacheEntry, relative_to, to_bytes, to_path};
use super::clashes::{InputFiles, clashes, fold};
use super::files::{Stamp, draft_of, read_failed, real_path};
use super::job::{Job, remove_own_blob, settings_hash};
use super::kinds::Wanted;
use super::plan::{NO_SOURCE_AT_ALL, Plan, plan};
use super::report::{Outcome, Report};
use super::settings::Batch;
use super::source::SourceFile;
use super::workers::Workers;
use crate::batch::image_copies;
use crate::diagnostic::{Code, Diagnostic};

pub(crate) fn bake(batch: &Batch, folder: &Path) -> Report {
    let mut report = Report::default();
    if let Err(errors) = run(batch, folder, &mut report) {
        report.general.extend(errors);
    }
    report
}

fn run(batch: &Batch, folder: &Path, report: &mut Report) -> Result<(), Vec<Diagnostic>> {
    let plan = plan(batch, Wanted::Sources, report).map_err(|error| vec![error])?;
    refuse(clashes(&plan.sources))?;
    if plan.roots.is_empty() {
        return Ok(());
    }
    let cache = Cache::lock(folder).map_err(|error| vec![error])?;
    let canonical = real_path(folder).map_err(|cause| vec![read_failed(folder, cause)])?;
    let roots = plan.roots.iter().map(|root| relative_to(&canonical, &root.canonical)).collect();
    let output = OutputFolder {
        folder,
        canonical,
        roots,
        plan: &plan,
        is_owned: batch.owns_output,
        is_forced: batch.is_forced,
        folded_blobs: OnceCell::new(),
    };

    let (mut jobs, mut others) = output.match_entries(cache.read())?;
    let workers = Workers::new(batch.jobs, jobs.len());
    workers.each(jobs.chunks_mut(256), |jobs, _| {
        jobs.iter_mut().for_each(|job| job.decide(batch.is_forced))
    });

    // Before anything is written: a renamed source may differ from the old one by letter case alone.
    let known = others.len();
    others.retain(|entry| !(output.is_obsolete(entry) && output.prune(entry, report)));
    if !plan.sources.is_empty() {
        report.general.extend(plan.filtered(output.empty_inputs(&others), batch));
    }
    let has_work = jobs.iter().any(|job| job.is_due);
    let saved = if has_work { announce(&cache, &jobs, &others) } else { Ok(()) };
    if saved.is_ok() {
        let inputs =
            InputFiles::new(plan.sources.iter().map(|source| &source.path).chain(&report.configs));
        convert_due(batch, &workers, &inputs, &mut jobs);
    } else {
        jobs.retain(|job| !job.is_due);
    }
    let saved = saved.and_then(|()| {
        if !has_work && others.len() == known {
            return Ok(());
        }
        cache.write(&jobs.iter().map(|job| &job.entry).chain(&others).collect::<Vec<_>>())
    });
    report
        .removed
        .extend(jobs.iter().filter(|job| job.has_removed_blob).map(|job| job.blob.clone()));
    report.files = jobs.into_iter().map(|job| job.into_report(batch.is_strict)).collect();
    saved.map_err(|error| vec![error])?;
    image_copies::update(batch, &plan, folder, &cache, report);
    Ok(())
}

/// A source behind a link that leads nowhere is only out of reach.
fn is_gone(source: &Path) -> bool {
    let is_absent = fs::metadata(source).map_or_else(
        |cause| matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
        |metadata| metadata.is_dir(),
    );
    is_absent && !source.ancestors().take_while(|path| !path.exists()).any(Path::is_symlink)
}

fn refuse(errors: Vec<Diagnostic>) -> Result<(), Vec<Diagnostic>> {
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// Records which blobs are about to be written, in case the run does not live to say so.
fn announce(cache: &Cache, jobs: &[Job<'_>], others: &[CacheEntry]) -> Result<(), Diagnostic> {
    let pending: Vec<_> = jobs
        .iter()
        .filter(|job| job.is_due)
        .map(|job| CacheEntry { is_pending: true, ..job.entry.clone() })
        .collect();
    let settled = jobs.iter().filter(|job| !job.is_due).map(|job| &job.entry);
    cache.write(&settled.chain(&pending).chain(others).collect::<Vec<_>>())
}

fn convert_due(batch: &Batch, workers: &Workers, inputs: &InputFiles<'_>, jobs: &mut [Job<'_>]) {
    let mut due: Vec<_> = jobs.iter_mut().filter(|job| job.is_due).collect();
    due.sort_by_key(|job| Reverse(job.stamp.size));
    let (done, total) = (AtomicUsize::new(0), due.len());
    workers.each(due.into_iter(), |job, reader| {
        if job.entry.is_pending {
            let _ = fs::remove_file(draft_of(&job.blob));
        }
        job.run(batch, inputs, reader);
        if let Some(progress) = &batch.progress {
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
        }
    });
}

struct OutputFolder<'p> {
    folder: &'p Path,
    canonical: PathBuf,
    /// The plan's roots as the cache spells them.
    roots: Vec<PathBuf>,
    plan: &'p Plan,
    is_owned: bool,
    is_forced: bool,
    /// Each source's input folder and blob, in one letter case.
    folded_blobs: OnceCell<HashSet<(usize, Vec<u8>)>>,
}

impl<'p> OutputFolder<'p> {
    /// Gives each source the entry of its blob. Returns the jobs, and the entries that are left.
    fn match_entries(
        &self,
        entries: Vec<CacheEntry>,
    ) -> Result<(Vec<Job<'p>>, Vec<CacheEntry>), Vec<Diagnostic>> {
        let mut by_blob: HashMap<_, _> =
            entries.into_iter().map(|entry| (entry.blob().into_os_string(), entry)).collect();
        let mut jobs = Vec::<Job<'p>>::with_capacity(self.plan.sources.len());
        let mut clashes = Vec::new();
        for source in &self.plan.sources {
            let (root, relative) = (to_bytes(&self.roots[source.root]), to_bytes(&source.relative));
            let blob = self.folder.join(&source.blob);
            let mut entry = by_blob.remove(source.blob.as_os_str()).unwrap_or_default();
            if (&entry.root[..], &entry.source[..]) != (root, relative) {
                if entry.root != root && !self.is_owned {
                    if !self.is_forced {
                        clashes.extend(self.clash(&entry, source, &blob));
                    }
                    // Another folder's blob may be replaced here, but never removed.
                    entry = CacheEntry::default();
                }
                // The old blob's record stays, but says nothing about the new source.
                entry.state.iter_mut().for_each(|state| state.settings = 0);
                (entry.root, entry.source) = (root.into(), relative.into());
            }
            let shared =
                jobs.last().filter(|last| Arc::ptr_eq(&last.source.options, &source.options));
            jobs.push(Job {
                source,
                blob,
                settings: shared
                    .map_or_else(|| settings_hash(&source.options), |last| last.settings),
                stamp: Stamp::default(),
                entry,
                is_due: false,
                outcome: Outcome::Unchanged,
                errors: Vec::new(),
                has_removed_blob: false,
            });
        }
        refuse(clashes)?;
        let mut others: Vec<_> = by_blob.into_values().collect();
        others.sort_by(|a, b| a.source.cmp(&b.source));
        Ok((jobs, others))
    }

    /// The error for a blob that another folder's source, which still exists, was baked into.
    fn clash(&self, entry: &CacheEntry, source: &SourceFile, blob: &Path) -> Option<Diagnostic> {
        entry.state.as_ref()?.blob.filter(|_| blob.exists())?;
        let owner = real_path(&self.source_of(entry)).ok()?;
        (real_path(&source.path).ok()? != owner).then(|| {
            let message = format!(
                "{} was baked from {}: choose another output folder, or force the run",
                blob.display(),
                owner.display()
            );
            Diagnostic::error(Code::OutputClash, &source.path, message)
        })
    }

    fn source_of(&self, entry: &CacheEntry) -> PathBuf {
        self.canonical.join(to_path(&entry.root)).join(to_path(&entry.source))
    }

    /// Whether an entry that no source of this run matches has lost its source for good.
    fn is_obsolete(&self, entry: &CacheEntry) -> bool {
        let is_gone = || is_gone(&self.source_of(entry));
        match self.searched_root(entry) {
            Some(index) => {
                let root = &self.plan.roots[index];
                self.is_owned
                    || root.excluded.contains(to_path(&entry.source))
                    || ((root.has_sources || self.is_forced) && is_gone())
                    || self.differs_by_case(index, entry)
            }
            // Another folder may only be unmounted, but a build script's leftovers would get embedded.
            None => {
                self.is_owned && self.plan.roots.iter().all(|root| root.is_complete) && is_gone()
            }
        }
    }

    /// The entry's input folder, if this run searched all of it.
    fn searched_root(&self, entry: &CacheEntry) -> Option<usize> {
        let mut roots = self.roots.iter().zip(&self.plan.roots);
        roots.position(|(path, root)| root.is_complete && to_bytes(path) == entry.root)
    }

    /// Where a file system ignores letter case, a source that was renamed by case alone seems to be
    /// there still under its old name.
    fn differs_by_case(&self, root: usize, entry: &CacheEntry) -> bool {
        let sources = self.plan.sources.iter().map(|source| (source.root, fold(&source.blob)));
        self.folded_blobs.get_or_init(|| sources.collect()).contains(&(root, fold(&entry.blob())))
    }

    /// A warning for each input folder without a source whose blobs were kept.
    fn empty_inputs(&self, kept: &[CacheEntry]) -> Vec<Diagnostic> {
        let owners: BTreeSet<_> =
            kept.iter().filter_map(|entry| self.searched_root(entry)).collect();
        let empty =
            owners.into_iter().map(|root| &self.plan.roots[root]).filter(|root| !root.has_sources);
        empty
            .map(|root| Diagnostic::warning(Code::NoSources, &root.given, NO_SOURCE_AT_ALL))
            .collect()
    }

    /// Removes an entry's blob. Returns whether the entry can be forgotten.
    fn prune(&self, entry: &CacheEntry, report: &mut Report) -> bool {
        let relative = entry.blob();
        let blob = self.folder.join(&relative);
        let _ = fs::remove_file(draft_of(&blob));
        match remove_own_blob(entry, &blob) {
            Ok(false) => {}
            Ok(true) => {
                // Only empty folders can be removed this way.
                let folders =
                    relative.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
                let _ = folders.map(|folder| self.folder.join(folder)).try_for_each(fs::remove_dir);
                report.removed.push(blob);
            }
            Err(error) => {
                report.general.push(error);
                return false;
            }
        }
        true
    }
}
