//! What a run knows of the files that its sources name: their settings, their rigs, and which it has read.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::cascade::Cascade;
use super::clashes::InputFiles;
use super::file_glob::{self, GlobMatches};
use super::files::{folder_of, real_path};
use super::manifest::records::InputRecord;
use super::plan::Plan;
use super::report::Report;
use super::revision::settings_hash;
use super::settings::Batch;
use super::source::SourceFile;
use super::workers::SpareThreads;
use crate::convert::LentFile;
use crate::diagnostic::Diagnostic;
use crate::options::Options;

/// An input folder's number, and a path from that folder.
type FileKey = (usize, PathBuf);

/// How a file is converted when another one names it.
pub(super) struct OwnSettings {
    pub(super) options: Options,
    pub(super) hash: u64,
    pub(super) cascade: Cascade,
}

/// What a source is baked with when it is lent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Loan {
    WithoutMeshes,
    WithMeshes,
}

#[derive(Clone)]
pub(super) struct LentRig {
    pub(super) file: LentFile,
    pub(super) inputs: Vec<InputRecord>,
}

pub(crate) struct FileLibrary<'p> {
    batch: &'p Batch,
    pub(super) plan: &'p Plan,
    /// The blobs of this run. Reading one would make the result depend on the order of the jobs.
    pub(super) outputs: InputFiles,
    settings: Mutex<HashMap<FileKey, Arc<OwnSettings>>>,
    pub(super) rigs: Mutex<HashMap<(FileKey, Loan), LentRig>>,
    /// Held while a file is loaded, so that a second thread waits for the rig and does not load it too.
    pub(super) turns: Mutex<HashMap<FileKey, Arc<Mutex<()>>>>,
    /// Every file that was read or looked for, also by conversions that failed.
    pub(super) files: Mutex<BTreeSet<PathBuf>>,
    configs: Mutex<Vec<PathBuf>>,
    /// The folders that globs were matched in.
    folders: Mutex<BTreeSet<PathBuf>>,
    pub(super) threads: SpareThreads,
}

pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'p> FileLibrary<'p> {
    pub(crate) fn new(batch: &'p Batch, plan: &'p Plan, outputs: InputFiles) -> Self {
        let (settings, rigs, turns, files, configs, folders) = Default::default();
        let threads = SpareThreads { jobs: batch.jobs };
        Self { batch, plan, outputs, settings, rigs, turns, files, configs, folders, threads }
    }

    /// A blob's inputs with today's stamps, unless one has changed, come or gone.
    pub(crate) fn find_again(
        &self,
        source: &SourceFile,
        inputs: &[InputRecord],
    ) -> Option<Vec<InputRecord>> {
        let folder = &self.plan.roots[source.root];
        let again = |input: &InputRecord| {
            if let (None, Some(hash)) = (input.content, input.settings) {
                let matches = self.matches(source.root, input.path.as_path()).ok()?;
                return (matches.hash() == hash).then(|| input.clone());
            }
            let path = folder.spell(input.path.as_path());
            let content = match input.content {
                Some(content) => Some(content.find_at(&path)?),
                None if path.exists() => return None,
                None => None,
            };
            if let Some(hash) = input.settings
                && self.settings_of(source.root, input.path.as_path()).ok()?.hash != hash
            {
                return None;
            }
            if self.outputs.contains(&path) {
                return None;
            }
            locked(&self.files).insert(path);
            Some(InputRecord { content, ..input.clone() })
        };
        inputs.iter().map(again).collect()
    }

    pub(super) fn matches(&self, root: usize, glob: &Path) -> Result<GlobMatches, Diagnostic> {
        let input = &self.plan.roots[root];
        let mut matches = file_glob::find(input, glob)?;
        matches.files.retain(|file| !self.outputs.contains(&input.spell(file)));
        locked(&self.folders).extend(matches.folders.iter().cloned());
        Ok(matches)
    }

    /// What `rigbake.toml` says of a file. The flags are meant for the run's sources, and do not count.
    pub(super) fn settings_of(
        &self,
        root: usize,
        file: &Path,
    ) -> Result<Arc<OwnSettings>, Diagnostic> {
        let key = (root, file.to_owned());
        if let Some(known) = locked(&self.settings).get(&key) {
            return Ok(known.clone());
        }
        let input = &self.plan.roots[root];
        let path = input.spell(file);
        let (mut folder, mut within) =
            (folder_of(&path), Path::new(file.file_name().unwrap_or_default()));
        let mut read = Vec::new();
        let cascade = match &self.batch.config {
            Some(config) => {
                // Its globs may be relative to the input folder.
                if !file.starts_with("..") {
                    (folder, within) = (&input.spelled, file);
                }
                Cascade::named(config, folder, &mut read)
            }
            None => Cascade::found(folder, &[], &mut read),
        };
        locked(&self.configs).append(&mut read);
        let mut cascade = cascade?;
        let options = cascade.options_for(within).0.lossless(true).meshes(false);
        let settings = Arc::new(OwnSettings { hash: settings_hash(&options), options, cascade });
        locked(&self.settings).insert(key, settings.clone());
        Ok(settings)
    }

    /// Adds what the run has read so far to its report.
    pub(crate) fn report_to(&self, report: &mut Report) {
        report.other_files.append(&mut locked(&self.files));
        report.glob_folders.append(&mut locked(&self.folders));
        // A configuration can be reached by many ways, and the report names it once.
        let mut known: BTreeSet<_> = report.configs.iter().flat_map(|it| real_path(it)).collect();
        let mut configs = locked(&self.configs);
        configs.sort();
        configs.retain(|config| real_path(config).map_or(true, |real| known.insert(real)));
        report.configs.append(&mut configs);
        report.configs.sort();
    }
}
