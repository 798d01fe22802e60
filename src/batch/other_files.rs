//! Gives conversions the other files that they ask for, and notes each as an input of the blob.
//!
//! A run has one [`FileLibrary`], and each conversion a [`Borrower`] of it. A file that is loaded as
//! a rig is converted in turn, with a borrower of its own, so its inputs become the blob's too.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use xxhash_rust::xxh3::xxh3_64;

use super::cascade::Cascade;
use super::clashes::InputFiles;
use super::file_glob::{self, GlobMatches};
use super::files::{folder_of, read_failed, real_path, relative_to};
use super::kinds::is_blob;
use super::manifest::records::{InputRecord, RecordedPath};
use super::plan::{InputFolder, Plan};
use super::reader::read_whole;
use super::report::{NO_SKELETON, Report};
use super::revision::settings_hash;
use super::settings::Batch;
use super::side_files::locate_side_file;
use super::source::SourceFile;
use super::stamp::{FileFingerprint, Stamp};
use super::workers::SpareThreads;
use crate::convert::{LentFile, OtherFiles, convert_with};
use crate::diagnostic::text::{printable_path, quoted};
use crate::diagnostic::{Code, Diagnostic, Finding, limits};
use crate::format::container::MAGIC;
use crate::import::is_archive;
use crate::options::{NamedFile, Options};
use crate::runtime::OwnedRig;
use crate::threads::{self, Threads};

/// An input folder's number, and a path from that folder.
type FileKey = (usize, PathBuf);

/// How a file is converted when another one names it.
struct OwnSettings {
    options: Options,
    hash: u64,
    cascade: Cascade,
}

/// What a source is baked with when it is lent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Loan {
    WithoutMeshes,
    WithMeshes,
}

#[derive(Clone)]
struct LentRig {
    file: LentFile,
    inputs: Vec<InputRecord>,
}

pub(crate) struct FileLibrary<'p> {
    batch: &'p Batch,
    plan: &'p Plan,
    /// The blobs of this run. Reading one would make the result depend on the order of the jobs.
    outputs: InputFiles,
    settings: Mutex<HashMap<FileKey, Arc<OwnSettings>>>,
    /// No thread waits for another's rig, since a cycle would then never end.
    rigs: Mutex<HashMap<(FileKey, Loan), LentRig>>,
    /// Every file that was read or looked for, also by conversions that failed.
    files: Mutex<BTreeSet<PathBuf>>,
    configs: Mutex<Vec<PathBuf>>,
    /// The folders that globs were matched in.
    folders: Mutex<BTreeSet<PathBuf>>,
    threads: SpareThreads,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'p> FileLibrary<'p> {
    pub(crate) fn new(batch: &'p Batch, plan: &'p Plan, outputs: InputFiles) -> Self {
        let (settings, rigs, files, configs, folders) = Default::default();
        let threads = SpareThreads { jobs: batch.jobs };
        Self { batch, plan, outputs, settings, rigs, files, configs, folders, threads }
    }

    pub(crate) fn borrower(&self, source: &SourceFile) -> Borrower<'_> {
        Borrower {
            library: self,
            root: source.root,
            cascade: &self.plan.roots[source.root].cascade,
            file: source.relative.clone(),
            asker: None,
            inputs: Mutex::default(),
        }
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

    fn matches(&self, root: usize, glob: &Path) -> Result<GlobMatches, Diagnostic> {
        let input = &self.plan.roots[root];
        let mut matches = file_glob::find(input, glob)?;
        matches.files.retain(|file| !self.outputs.contains(&input.spell(file)));
        locked(&self.folders).extend(matches.folders.iter().cloned());
        Ok(matches)
    }

    /// What `rigbake.toml` says of a file. The flags are meant for the run's sources, and do not count.
    fn settings_of(&self, root: usize, file: &Path) -> Result<Arc<OwnSettings>, Diagnostic> {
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

/// Serves the conversion of one file. Its paths start at the input folder, without links.
pub(crate) struct Borrower<'b> {
    library: &'b FileLibrary<'b>,
    root: usize,
    cascade: &'b Cascade,
    file: PathBuf,
    /// The conversion that needs this one.
    asker: Option<&'b Borrower<'b>>,
    inputs: Mutex<BTreeMap<RecordedPath, InputRecord>>,
}

impl Borrower<'_> {
    /// The files that the conversion has read or missed, sorted.
    pub(crate) fn into_inputs(self) -> Vec<InputRecord> {
        std::mem::take(&mut *locked(&self.inputs)).into_values().collect()
    }

    fn input(&self) -> &InputFolder {
        &self.library.plan.roots[self.root]
    }

    fn note(&self, inputs: impl IntoIterator<Item = InputRecord>) {
        let mut noted = locked(&self.inputs);
        for input in inputs {
            let first = noted.entry(input.path.clone()).or_insert(input.clone());
            first.settings = first.settings.or(input.settings);
        }
    }

    fn read(&self, file: &Path) -> Result<Vec<u8>, Diagnostic> {
        let path = self.input().spell(file);
        locked(&self.library.files).insert(path.clone());
        if self.library.outputs.contains(&path) {
            let message = "this run writes it, so it cannot be an input too: name its source";
            return Err(Diagnostic::error(Code::OutputClash, &path, message));
        }
        // Before the file is read, so that an edit during the run is seen by the next.
        let stamp = Stamp::at(&path);
        stamp.iter().for_each(|stamp| stamp.let_settle());
        let bytes = if stamp.is_some() && !path.is_file() {
            Err(read_failed(&path, "it is no plain file"))
        } else {
            read_whole(&path)
        };
        let content = stamp
            .zip(bytes.as_ref().ok())
            .map(|(stamp, bytes)| FileFingerprint { stamp, hash: xxh3_64(bytes) });
        self.note([InputRecord { path: RecordedPath::of(file), content, settings: None }]);
        bytes
    }

    /// The path of a file that an option names.
    fn resolve(&self, named: &NamedFile) -> Result<PathBuf, Diagnostic> {
        let folder = named.config_folder.as_ref().map(|way| self.cascade.folder_at(way));
        let folder = folder.unwrap_or(".".into());
        let folder = real_path(&folder).map_err(|cause| read_failed(&folder, cause))?;
        Ok(relative_to(&self.input().canonical, &folder.join(&named.path)))
    }

    /// This conversion, the one that asked for it, and so on.
    fn chain(&self) -> impl Iterator<Item = &Borrower<'_>> {
        std::iter::successors(Some(self), |borrower| borrower.asker)
    }

    /// How far up the chain a file is being converted already.
    fn position_in_chain(&self, file: &Path) -> Option<usize> {
        let real = |file| real_path(&self.input().spell(file)).ok();
        let wanted = real(file)?;
        self.chain().position(|borrower| real(&borrower.file).as_ref() == Some(&wanted))
    }

    fn cycle(&self, file: &Path, position: usize) -> Diagnostic {
        let mut files: Vec<_> = self.chain().take(position + 1).map(|one| &*one.file).collect();
        files.reverse();
        files.push(file);
        let names = Vec::from_iter(files.iter().map(|it| printable_path(&self.input().spell(it))));
        let message = format!("the settings form a cycle: {}", names.join(" needs "));
        Diagnostic::error(Code::BadOption, self.input().spell(file), message)
    }

    fn load(&self, file: &Path, loan: Loan) -> Result<LentRig, Diagnostic> {
        let path = self.input().spell(file);
        limits::FILE_CHAIN
            .check(self.chain().count(), None)
            .map_err(|fault| fault.locate(&path, &[]))?;
        let mut inner =
            Borrower { file: file.into(), asker: Some(self), inputs: Mutex::default(), ..*self };
        let mut blob = inner.read(file)?;
        let is_archive = is_archive(&blob);
        let (mut warnings, mut images) = (Vec::new(), Arc::default());
        let settings;
        if !blob.starts_with(&MAGIC) && !is_blob(file) {
            settings = self.library.settings_of(self.root, file)?;
            let recorded = RecordedPath::of(file);
            inner.note([InputRecord {
                path: recorded,
                content: None,
                settings: Some(settings.hash),
            }]);
            inner.cascade = &settings.cascade;
            let options = settings.options.clone().meshes(loan == Loan::WithMeshes);
            let converted = convert_with(&blob, &path, &options, &inner, &mut |_| {})?;
            (warnings, images) = (converted.warnings, converted.images);
            blob = converted
                .blob
                .ok_or_else(|| Diagnostic::error(Code::NoSkeleton, &path, NO_SKELETON))?;
        }
        let rig = OwnedRig::from_bytes(blob)
            .map_err(|cause| Diagnostic::error(Code::BadBlob, &path, cause))?;
        let (rig, folder) = (Arc::new(rig), PathBuf::new());
        let file = LentFile { path, rig, warnings, folder, images, is_archive };
        Ok(LentRig { file, inputs: inner.into_inputs() })
    }

    /// It is `None` for the file that is being converted.
    fn lend(&self, file: &Path, loan: Loan) -> Result<Option<LentFile>, Diagnostic> {
        let key = (self.root, file.to_owned());
        match self.position_in_chain(&key.1) {
            Some(0) => return Ok(None),
            Some(position) => return Err(self.cycle(&key.1, position)),
            None => {}
        }
        // A rig that needs one of the files on the way here is loaded anew, which reports the cycle.
        let is_on_way =
            |input: &InputRecord| self.position_in_chain(input.path.as_path()).is_some();
        let known = locked(&self.library.rigs).get(&(key.clone(), loan)).cloned();
        let known = known.filter(|lent| !lent.inputs.iter().any(is_on_way));
        let lent = known.map_or_else(|| self.load(&key.1, loan), Ok).map_err(|mut error| {
            let asker = self.input().spell(&self.file);
            if self.asker.is_none() && error.path != asker {
                error.message += &format!(" (needed by {})", printable_path(&asker));
            }
            error
        })?;
        self.note(lent.inputs.iter().cloned());
        let file = LentFile { folder: self.way_to_folder_of(file), ..lent.file.clone() };
        locked(&self.library.rigs).insert((key, loan), lent);
        Ok(Some(file))
    }

    /// From the folder of the file that is being converted.
    fn way_to_folder_of(&self, file: &Path) -> PathBuf {
        let [from, to] = [&self.file, file].map(|file| {
            let path = self.input().canonical.join(file);
            real_path(folder_of(&path)).unwrap_or_else(|_| folder_of(&path).into())
        });
        relative_to(&from, &to)
    }

    fn lend_all(&self, named: &NamedFile, loan: Loan) -> Result<Vec<LentFile>, Diagnostic> {
        let path = self.resolve(named)?;
        if !file_glob::is_glob(self.input(), &path) {
            return Ok(Vec::from_iter(self.lend(&path, loan)?));
        }
        let matches = self.library.matches(self.root, &path)?;
        let settings = Some(matches.hash());
        self.note([InputRecord { path: RecordedPath::of(&path), content: None, settings }]);
        if matches.files.is_empty() {
            let message = format!("the glob {} matches no file", printable_path(&named.path));
            return Err(Diagnostic::error(
                Code::BadOption,
                self.input().spell(&self.file),
                message,
            ));
        }
        let lent = threads::map(self.threads(), &matches.files, |file| self.lend(file, loan));
        lent.into_iter().filter_map(Result::transpose).collect()
    }
}

impl OtherFiles for Borrower<'_> {
    fn side_file(&self, written: &str) -> Result<Vec<u8>, Finding> {
        let fault = |code, cause: &str| {
            Finding::new(code, None, format!("it needs the file {}: {cause}", quoted(written)))
        };
        let root = &self.input().canonical;
        let mut source = root.join(&self.file);
        let mut bounds = self.cascade.outer_folders();
        bounds.push(root.clone());
        if self.asker.is_some() {
            // A file that an option names may lie outside the input folder.
            let folder = real_path(folder_of(&source))
                .map_err(|cause| fault(Code::ReadFailed, &cause.to_string()))?;
            source = folder.join(self.file.file_name().unwrap_or_default());
            bounds.push(folder);
        }
        let file = locate_side_file(&source, written, &bounds)
            .map_err(|cause| fault(Code::ReadFailed, cause))?;
        self.read(&relative_to(root, &file)).map_err(|error| fault(error.code, &error.message))
    }

    fn rig(&self, named: &NamedFile) -> Result<Option<Arc<OwnedRig>>, Diagnostic> {
        Ok(self.lend(&self.resolve(named)?, Loan::WithoutMeshes)?.map(|file| file.rig))
    }

    fn rigs(&self, named: &NamedFile) -> Result<Vec<LentFile>, Diagnostic> {
        self.lend_all(named, Loan::WithoutMeshes)
    }

    fn rigs_with_meshes(&self, named: &NamedFile) -> Result<Vec<LentFile>, Diagnostic> {
        self.lend_all(named, Loan::WithMeshes)
    }

    fn threads(&self) -> &dyn Threads {
        &self.library.threads
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::batch::kinds::Wanted;
    use crate::batch::plan::plan;

    #[test]
    fn side_files_stay_in_bounds_and_are_inputs_even_while_missing() {
        let project = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| fs::write(project.path().join(path), text).unwrap();
        fs::create_dir_all(project.path().join("art/hero")).unwrap();
        for path in ["art/hero/a.dae", "art/shared.bin", "outside.bin"] {
            write(path, path);
        }
        let batch = Batch::new().input(project.path().join("art"));
        let mut report = Report::default();
        let plan = plan(&batch, Wanted::Sources, &mut report).unwrap();
        let library = FileLibrary::new(&batch, &plan, InputFiles::new([]));
        let source = &plan.sources[0];

        let borrower = library.borrower(source);
        assert_eq!(borrower.side_file("../shared.bin").unwrap(), b"art/shared.bin");
        assert!(borrower.side_file("late.bin").unwrap_err().message.contains("cannot read"));
        for written in ["../../outside.bin", "Disk:art:shared.bin"] {
            assert!(borrower.side_file(written).unwrap_err().message.contains("outside the input"));
        }
        let inputs = borrower.into_inputs();
        library.report_to(&mut report);
        let expected = ["art/hero/late.bin", "art/shared.bin"].map(|it| project.path().join(it));
        assert_eq!(report.other_files, expected.into());

        assert!(library.find_again(source, &inputs).is_some());
        write("art/shared.bin", "edited");
        assert!(library.find_again(source, &inputs).is_none());
        write("art/shared.bin", "art/shared.bin");
        assert!(library.find_again(source, &inputs).is_some());
        write("art/hero/late.bin", "");
        assert!(library.find_again(source, &inputs).is_none());
    }
}
