//! Converts files and folders. Nothing here prints: diagnostics are values.
//!
//! ```
//! use rigbake::batch::{Batch, Options};
//!
//! # let folder = tempfile::tempdir()?;
//! # let out = folder.path();
//! let report = Batch::new().input("samples").options(Options::new().meters(true)).bake_into(out);
//! for diagnostic in report.diagnostics() {
//!     eprintln!("{diagnostic}");
//! }
//! assert!(report.is_success());
//! # Ok::<(), std::io::Error>(())
//! ```

mod cache;
mod cascade;
mod config;
mod convert;
mod files;
mod folder;
mod job;
mod plan;
mod reader;
mod report;
mod single;
mod workers;

use std::path::{Path, PathBuf};

#[cfg(feature = "cli")]
pub(crate) use config::globs;
pub use convert::{Converted, convert};
#[cfg(feature = "cli")]
pub(crate) use files::write_atomically;
pub(crate) use files::write_if_changed;
#[cfg(feature = "cli")]
pub(crate) use plan::{Wanted, is_blob, is_read_by_rigbake};
pub use report::{FileReport, Outcome, Report};

pub use crate::model::diagnostic::{Code, Diagnostic, Location, Severity};
pub use crate::model::options::{Cut, Options};

/// The inputs and settings of a run.
#[derive(Default)]
pub struct Batch {
    inputs: Vec<PathBuf>,
    options: Options,
    include: Vec<String>,
    exclude: Vec<String>,
    config: Option<PathBuf>,
    jobs: usize,
    is_strict: bool,
    is_forced: bool,
    progress: Option<Box<dyn Fn(usize, usize) + Send + Sync>>,
    /// Whether the output is a build script's, where any blob that this run would not write is a leftover.
    pub(crate) owns_output: bool,
}

impl Batch {
    /// A run without inputs, with every setting at its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, or a folder to search for `.dae` and `.zae` files.
    #[must_use]
    pub fn input(mut self, path: impl Into<PathBuf>) -> Self {
        self.inputs.push(path.into());
        self
    }

    /// Sets the conversion options. Those that are set win over `rigbake.toml`.
    #[must_use]
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Takes only the files of a folder that match this or another included glob.
    #[must_use]
    pub fn include(mut self, glob: impl Into<String>) -> Self {
        self.include.push(glob.into());
        self
    }

    /// Leaves out the files of a folder that match this glob.
    #[must_use]
    pub fn exclude(mut self, glob: impl Into<String>) -> Self {
        self.exclude.push(glob.into());
        self
    }

    /// Reads this file instead of the `rigbake.toml` files in and above each source's folder. Its
    /// globs are relative to its folder if that holds the input, else to the input.
    #[must_use]
    pub fn config(self, path: impl Into<PathBuf>) -> Self {
        Self { config: Some(path.into()), ..self }
    }

    /// Sets the number of threads. The default, 0, is one per core.
    #[must_use]
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Treats warnings as errors.
    #[must_use]
    pub fn strict(self, strict: bool) -> Self {
        Self { is_strict: strict, ..self }
    }

    /// Converts every source, changed or not, and takes over blobs of other input folders.
    #[must_use]
    pub fn force(self, force: bool) -> Self {
        Self { is_forced: force, ..self }
    }

    /// Calls back from any thread with how many sources are done, and how many need converting.
    #[must_use]
    pub fn on_progress(self, callback: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Box::new(callback)), ..self }
    }

    /// Brings a folder of blobs up to date: `INPUT/a/b.dae` becomes `folder/a/b.rig`.
    ///
    /// Only changed sources are converted, the blobs of deleted ones are removed, and a source that
    /// fails keeps its last good blob.
    pub fn bake_into(&self, folder: impl AsRef<Path>) -> Report {
        folder::bake(self, folder.as_ref())
    }

    /// Converts the only input, a file, to exactly this blob, with no cache and no other output.
    /// A source without a skeleton is an error.
    pub fn bake_file(&self, blob: impl AsRef<Path>) -> Report {
        single::bake(self, blob.as_ref())
    }

    /// Converts sources and loads blobs in memory. The rigs are in the order of the report's files.
    #[cfg(feature = "cli")]
    pub(crate) fn load(&self, wanted: Wanted) -> (Report, Vec<Option<crate::runtime::OwnedRig>>) {
        single::load(self, wanted)
    }
}

impl std::fmt::Debug for Batch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Batch")
            .field("inputs", &self.inputs)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
