//! How a run follows earlier ones: which records its sources take over, and which blobs are obsolete.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::clashes::fold;
use super::files::{draft_of, real_path, relative_to, remove_output};
use super::guards::owns_blob;
use super::job::Job;
use super::manifest::records::{BlobRecord, RecordedPath};
use super::output_folder::OutputFolder;
use super::plan::{NO_SOURCE_AT_ALL, Plan};
use super::report::Report;
use super::revision::settings_hash;
use super::settings::Batch;
use super::source::SourceFile;
use crate::diagnostic::{Code, Diagnostic};

pub(crate) struct Succession<'p> {
    batch: &'p Batch,
    plan: &'p Plan,
    output: &'p OutputFolder<'p>,
    /// The plan's roots as the manifest spells them.
    roots: Vec<RecordedPath>,
    /// Each source's input folder and blob, in one letter case.
    folded_blobs: OnceCell<HashSet<(usize, Vec<u8>)>>,
}

impl<'p> Succession<'p> {
    pub(crate) fn new(batch: &'p Batch, plan: &'p Plan, output: &'p OutputFolder<'p>) -> Self {
        let ways = plan.roots.iter().map(|root| relative_to(&output.canonical, &root.canonical));
        let roots = ways.map(|way| RecordedPath::of(&way)).collect();
        Self { batch, plan, output, roots, folded_blobs: OnceCell::new() }
    }

    /// Gives each source a job with the record of its blob, which is taken from `records`.
    pub(crate) fn take_jobs(
        &self,
        records: &mut Vec<BlobRecord>,
    ) -> Result<Vec<Job<'p>>, Vec<Diagnostic>> {
        let mut by_blob: HashMap<_, _> =
            records.drain(..).map(|record| (record.path.clone(), record)).collect();
        let mut jobs = Vec::with_capacity(self.plan.sources.len());
        let mut clashes = Vec::new();
        let mut last_settings = None;
        for source in &self.plan.sources {
            let path = RecordedPath::of(&source.blob);
            let blob = self.output.path.join(&source.blob);
            let mut record = by_blob.remove(&path).unwrap_or_default();
            if record.root != self.roots[source.root] && !self.batch.owns_output {
                if !self.batch.is_forced && !record.is_named {
                    clashes.extend(self.clash(&record, source, &blob));
                }
                // Another folder's blob may be replaced here, but never removed.
                record = BlobRecord { images: record.images, ..BlobRecord::default() };
            }
            record.path = path;
            let has_changed = self.describe(&mut record, source);
            let settings = match last_settings {
                Some((options, hash)) if Arc::ptr_eq(options, &source.options) => hash,
                _ => settings_hash(&source.options),
            };
            last_settings = Some((&source.options, settings));
            let mut job = Job::new(source, blob, settings, record);
            job.is_refreshed = has_changed;
            jobs.push(job);
        }
        records.extend(by_blob.into_values());
        records.sort_by(|a, b| a.path.cmp(&b.path));
        if clashes.is_empty() { Ok(jobs) } else { Err(clashes) }
    }

    /// Enters a source and its configurations into a record. Returns whether that changed it.
    pub(crate) fn describe(&self, record: &mut BlobRecord, source: &SourceFile) -> bool {
        let (root, relative) = (&self.roots[source.root], RecordedPath::of(&source.relative));
        let is_new = record.root != *root || record.source != relative || record.is_named;
        if is_new {
            // The old blob's fingerprint stays, but says nothing about the new source.
            record.baked.iter_mut().for_each(|baked| baked.settings = 0);
            (record.root, record.source, record.is_named) = (root.clone(), relative, false);
        }
        let input = &self.plan.roots[source.root];
        let configs = input.cascade.configs_for(&source.relative).map(RecordedPath::of).collect();
        std::mem::replace(&mut record.configs, configs) != record.configs || is_new
    }

    /// The error for a blob that another folder's source, which still exists, was baked into.
    fn clash(&self, record: &BlobRecord, source: &SourceFile, blob: &Path) -> Option<Diagnostic> {
        if record.baked.as_ref()?.blob.is_none() || !blob.exists() {
            return None;
        }
        let owner = real_path(&self.source_of(record)).ok()?;
        (real_path(&source.path).ok()? != owner).then(|| {
            let message = format!(
                "{} was baked from {}: choose another output folder, or force the run",
                blob.display(),
                owner.display()
            );
            Diagnostic::error(Code::OutputClash, &source.path, message)
        })
    }

    fn source_of(&self, record: &BlobRecord) -> PathBuf {
        self.output.canonical.join(record.root.as_path()).join(record.source.as_path())
    }

    /// Removes the obsolete ones of the blobs that no source of this run has. Returns whether any
    /// record went.
    pub(crate) fn prune(&self, records: &mut Vec<BlobRecord>, report: &mut Report) -> bool {
        let count = records.len();
        records.retain(|record| !(self.is_obsolete(record) && self.remove(record, report)));
        if !self.plan.sources.is_empty() {
            report.general.extend(self.plan.filtered(self.empty_inputs(records), self.batch));
        }
        records.len() < count
    }

    /// Whether a record has lost its source for good.
    fn is_obsolete(&self, record: &BlobRecord) -> bool {
        if record.is_named {
            return !self.output.path.join(record.path.as_path()).exists();
        }
        let is_gone = || is_gone(&self.source_of(record));
        match self.searched_root(record) {
            Some(index) => {
                let root = &self.plan.roots[index];
                self.batch.owns_output
                    || root.excluded.contains(record.source.as_path())
                    || ((root.has_sources || self.batch.is_forced) && is_gone())
                    || self.differs_by_case(index, record)
            }
            // Another folder may only be unmounted, but a build script's leftovers would get embedded.
            None => {
                self.batch.owns_output
                    && self.plan.roots.iter().all(|root| root.is_complete)
                    && is_gone()
            }
        }
    }

    /// The record's input folder, if this run searched all of it.
    fn searched_root(&self, record: &BlobRecord) -> Option<usize> {
        let mut roots = self.roots.iter().zip(&self.plan.roots);
        roots.position(|(path, root)| root.is_complete && *path == record.root && !record.is_named)
    }

    /// Where a file system ignores letter case, a source that was renamed by case alone seems to be
    /// there still under its old name.
    fn differs_by_case(&self, root: usize, record: &BlobRecord) -> bool {
        let sources = self.plan.sources.iter().map(|source| (source.root, fold(&source.blob)));
        let blobs = self.folded_blobs.get_or_init(|| sources.collect());
        blobs.contains(&(root, fold(record.path.as_path())))
    }

    /// A warning for each input folder without a source whose blobs were kept.
    fn empty_inputs(&self, kept: &[BlobRecord]) -> Vec<Diagnostic> {
        let owners: BTreeSet<_> =
            kept.iter().filter_map(|record| self.searched_root(record)).collect();
        let empty =
            owners.into_iter().map(|root| &self.plan.roots[root]).filter(|root| !root.has_sources);
        empty
            .map(|root| Diagnostic::warning(Code::NoSources, &root.given, NO_SOURCE_AT_ALL))
            .collect()
    }

    /// Removes a record's blob, if it is as rigbake wrote it. Returns whether the record can go.
    fn remove(&self, record: &BlobRecord, report: &mut Report) -> bool {
        let blob = self.output.path.join(record.path.as_path());
        let _ = fs::remove_file(draft_of(&blob));
        if owns_blob(record, &blob) {
            if let Err(error) = remove_output(self.output.path, record.path.as_path()) {
                report.general.push(error);
                return false;
            }
            report.removed.push(blob);
        }
        true
    }
}

/// A source behind a link that leads nowhere is only out of reach.
fn is_gone(source: &Path) -> bool {
    let is_absent = fs::metadata(source).map_or_else(
        |cause| matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
        |metadata| metadata.is_dir(),
    );
    is_absent && !source.ancestors().take_while(|path| !path.exists()).any(Path::is_symlink)
}
