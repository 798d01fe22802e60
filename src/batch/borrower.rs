//! Gives one conversion the other files that it asks for, and notes each as an input of the blob.
//!
//! A file that is loaded as a rig is converted in turn, with a borrower of its own, so its inputs
//! become the blob's too.

use super::file_library::{FileLibrary, LentRig, Loan, locked};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use xxhash_rust::xxh3::xxh3_64;

use super::cascade::Cascade;
use super::file_glob::{self};
use super::files::{folder_of, read_failed, real_path, relative_to};
use super::images::embedded::lend_images;
use super::kinds::is_blob;
use super::manifest::records::{InputRecord, RecordedPath};
use super::plan::InputFolder;
use super::reader::read_whole;
use super::report::NO_SKELETON;
use super::side_files::locate_side_file;
use super::source::SourceFile;
use super::stamp::{FileFingerprint, Stamp};
use crate::convert::{LentFile, OtherFiles, convert_with};
use crate::diagnostic::text::{printable_path, quoted};
use crate::diagnostic::{Code, Diagnostic, Finding, limits};
use crate::format::container::MAGIC;
use crate::import::is_archive;
use crate::options::NamedFile;
use crate::runtime::OwnedRig;
use crate::threads::{self, OneThread, Threads};

/// Serves the conversion of one file. Its paths start at the input folder, without links.
pub(crate) struct Borrower<'b> {
    library: &'b FileLibrary<'b>,
    root: usize,
    cascade: &'b Cascade,
    file: PathBuf,
    /// The conversion that needs this one.
    asker: Option<&'b Borrower<'b>>,
    threads: &'b dyn Threads,
    inputs: Mutex<BTreeMap<RecordedPath, InputRecord>>,
}

impl FileLibrary<'_> {
    pub(crate) fn borrower(&self, source: &SourceFile) -> Borrower<'_> {
        Borrower {
            library: self,
            root: source.root,
            cascade: &self.plan.roots[source.root].cascade,
            file: source.relative.clone(),
            asker: None,
            threads: &self.threads,
            inputs: Mutex::default(),
        }
    }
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
            if !options.names_files() {
                // This thread has the file's turn. If it shared work out, it might take up a job
                // that waits for that turn.
                inner.threads = &OneThread;
            }
            let converted = convert_with(&blob, &path, &options, &inner, &mut |_| {})?;
            (warnings, images) = (converted.warnings, converted.images);
            lend_images(file, &blob, Arc::make_mut(&mut images));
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
        // Nobody waits for a file that names others, since a cycle would then never end.
        let names_files = !is_blob(file)
            && self.library.settings_of(self.root, file).is_ok_and(|it| it.options.names_files());
        let turn = locked(&self.library.turns).entry(key.clone()).or_default().clone();
        let _turn = (!names_files).then(|| locked(&turn));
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
        self.threads
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::batch::clashes::InputFiles;
    use crate::batch::kinds::Wanted;
    use crate::batch::plan::plan;
    use crate::batch::{Batch, Report};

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
