//! An output folder, and how it lies to the inputs.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::files::{read_failed, real_path, write_failed};
use super::plan::Plan;
use crate::diagnostic::Diagnostic;

const LOCK_NAME: &str = ".rigbake-lock";

pub(crate) struct OutputFolder<'p> {
    /// As the user spelled it.
    pub path: &'p Path,
    pub canonical: PathBuf,
    plan: &'p Plan,
}

impl<'p> OutputFolder<'p> {
    pub(crate) fn create(path: &'p Path, plan: &'p Plan) -> Result<Self, Diagnostic> {
        fs::create_dir_all(path).map_err(|cause| write_failed(path, &cause))?;
        let canonical = real_path(path).map_err(|cause| read_failed(path, cause))?;
        Ok(Self { path, canonical, plan })
    }

    /// Makes other runs wait for as long as the returned file is open.
    pub(crate) fn lock(&self) -> Result<File, Diagnostic> {
        let path = self.path.join(LOCK_NAME);
        // Windows cannot lock a file that is open only for appending. A read-only folder that is up to
        // date is no error.
        let opened = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .or_else(|cause| File::open(&path).map_err(|_| cause));
        let lock = opened.map_err(|cause| write_failed(self.path, &cause))?;
        // Network and virtual file systems refuse locks in many ways. Blobs are still written whole there.
        while lock.lock().is_err_and(|cause| cause.kind() == io::ErrorKind::Interrupted) {}
        Ok(lock)
    }

    /// Whether the disk takes names that differ in letter case for one. The folder must be locked.
    pub(crate) fn ignores_case(&self) -> bool {
        self.path.join(LOCK_NAME.to_uppercase()).exists()
    }

    /// Whether a file lies in an input folder, and not merely in an output folder within one.
    pub(crate) fn is_among_inputs(&self, file: &Path) -> bool {
        // The file, or the innermost folder on its way that exists.
        let Some(file) = file.ancestors().find_map(|path| real_path(path).ok()) else {
            return false;
        };
        let is_set_apart = |root: &Path| {
            self.canonical != root
                && self.canonical.starts_with(root)
                && file.starts_with(&self.canonical)
        };
        let mut roots = self.plan.roots.iter().map(|root| &root.canonical);
        roots.any(|root| file.starts_with(root) && !is_set_apart(root))
    }
}
