//! The inputs and settings of a run.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::diagnostic::Code;
use crate::options::Options;

/// The inputs and settings of a run.
#[derive(Default)]
pub struct Batch {
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) options: Options,
    pub(crate) include: Vec<String>,
    pub(crate) exclude: Vec<String>,
    pub(crate) allowances: Vec<(Code, String)>,
    pub(crate) config: Option<PathBuf>,
    pub(crate) jobs: usize,
    pub(crate) is_strict: bool,
    pub(crate) is_forced: bool,
    pub(crate) progress: Option<Box<dyn Fn(usize, usize) + Send + Sync>>,
    /// Whether the output is a build script's, where any blob that this run would not write is a leftover.
    pub(crate) owns_output: bool,
    /// The blobs that the build script has baked so far, which are no leftovers.
    pub(crate) fresh_blobs: BTreeSet<PathBuf>,
    /// Whether loading warns of materials whose images are missing.
    #[cfg(feature = "cli")]
    pub(crate) checks_images: bool,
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

    /// Accepts a kind of warning in the files that match a glob. [`Options::allow`] does so for all.
    #[must_use]
    pub fn allow(mut self, code: Code, glob: impl Into<String>) -> Self {
        self.allowances.push((code, glob.into()));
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

    /// Converts every source, changed or not, replaces `.rig` files and images that are not its own, and removes
    /// the blobs of an input folder that is empty.
    #[must_use]
    pub fn force(self, force: bool) -> Self {
        Self { is_forced: force, ..self }
    }

    /// Calls back from any thread with how many sources are done, and how many need converting.
    #[must_use]
    pub fn on_progress(self, callback: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Box::new(callback)), ..self }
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
