//! Bakes assets from a Cargo build script.
//!
//! ```no_run
//! // build.rs
//! fn main() -> Result<(), rigbake::build::BuildError> {
//!     rigbake::build::bake_dir("assets")
//! }
//! ```
//!
//! `assets/a/hero.dae` becomes `OUT_DIR/a/hero.rig`, for [`include_rig!`](crate::include_rig), and
//! the module `a::hero` in `OUT_DIR/assets.rs`, for [`include_rigs!`](crate::include_rigs).

mod codegen;
mod identifiers;
mod stale_modules;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::{env, fmt, fs};

use crate::batch::files::write_if_changed;
use crate::batch::{Batch, Outcome, Report};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::options::Options;
use crate::runtime::OwnedRig;

/// Bakes a folder with the default options, or with those of its `rigbake.toml`.
///
/// # Errors
///
/// As [`Build::bake`].
pub fn bake_dir(folder: impl Into<PathBuf>) -> Result<(), BuildError> {
    Build::new(folder).bake()
}

/// Why a build script failed. `Debug` prints as `Display` does, so `main` can return it.
pub struct BuildError(Vec<Diagnostic>);

impl BuildError {
    /// The errors of every bad file.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl From<Diagnostic> for BuildError {
    fn from(error: Diagnostic) -> Self {
        Self(vec![error])
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("rigbake could not bake the assets:")?;
        self.0.iter().try_for_each(|error| write!(f, "\n  {error}"))
    }
}

impl fmt::Debug for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for BuildError {}

/// [`bake_dir`] with settings.
///
/// ```no_run
/// use rigbake::{UpAxis, batch::Options, build::Build};
///
/// Build::new("assets")
///     .options(Options::new().up(UpAxis::Y).meters(true))
///     .exclude("drafts")
///     .strict(true)
///     .bake()?;
/// # Ok::<(), rigbake::build::BuildError>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Build {
    folder: PathBuf,
    batch: Batch,
    module: Option<String>,
}

impl Build {
    /// A build of this folder, which is relative to the package.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        let mut batch = Batch::new().input(&folder);
        // OUT_DIR outlives changes to the script, so another folder's blob there is a leftover.
        batch.owns_output = true;
        Self { folder, batch, module: None }
    }

    /// Sets the conversion options. Those that are set win over `rigbake.toml`.
    pub fn options(self, options: Options) -> Self {
        Self { batch: self.batch.options(options), ..self }
    }

    /// Takes only the files that match this or another included glob.
    pub fn include(self, glob: impl Into<String>) -> Self {
        Self { batch: self.batch.include(glob), ..self }
    }

    /// Leaves out the files that match this glob.
    pub fn exclude(self, glob: impl Into<String>) -> Self {
        Self { batch: self.batch.exclude(glob), ..self }
    }

    /// Reads this file instead of any `rigbake.toml`.
    pub fn config(self, path: impl Into<PathBuf>) -> Self {
        Self { batch: self.batch.config(path), ..self }
    }

    /// Treats warnings as errors.
    pub fn strict(self, strict: bool) -> Self {
        Self { batch: self.batch.strict(strict), ..self }
    }

    /// Names the generated module, and puts the blobs in a folder of that name under `OUT_DIR`.
    /// That keeps two builds apart whose folders, or whose files, have the same names.
    pub fn module(self, name: impl Into<String>) -> Self {
        Self { module: Some(name.into()), ..self }
    }

    /// Bakes, generates the module, and tells Cargo about warnings and what to watch.
    ///
    /// # Errors
    ///
    /// If a source or a setting is wrong, an output cannot be written or clashes with another, or
    /// this is not called from a build script.
    pub fn bake(self) -> Result<(), BuildError> {
        let misuse = |message: &str| Diagnostic::error(Code::BadOption, &self.folder, message);
        let out_dir = PathBuf::from(
            env::var_os("OUT_DIR")
                .ok_or_else(|| misuse("OUT_DIR is not set: call this from a build script"))?,
        );
        let is_one_word = |name: &String| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        if !self.module.iter().all(is_one_word) {
            return Err(misuse("a module's name may hold only letters, digits, `_` and `-`").into());
        }
        let blobs = self.module.as_ref().map_or(out_dir.clone(), |name| out_dir.join(name));
        let jobs = env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(1);

        let module = out_dir.join(self.module_file_name());
        static FIRST_BUILD: Once = Once::new();
        FIRST_BUILD.call_once(|| stale_modules::set_all_aside(&out_dir));
        stale_modules::take_back(&module);

        let fresh_blobs = claimed().keys().cloned().collect();
        let report = Batch { fresh_blobs, ..self.batch.jobs(jobs) }.bake_into(&blobs);
        tell_cargo(&self.folder, &out_dir, &report);
        if !report.is_success() {
            return Err(BuildError(
                report.diagnostics().filter(|d| d.severity == Severity::Error).cloned().collect(),
            ));
        }

        let mut rigs = Vec::new();
        for file in report.files.iter().filter(|file| file.outcome != Outcome::Skipped) {
            claim(&file.blob, &file.source)?;
            let bad_blob =
                |cause: &dyn fmt::Display| Diagnostic::error(Code::BadBlob, &file.source, cause);
            let within = |folder: &Path| {
                file.blob
                    .strip_prefix(folder)
                    .ok()?
                    .to_str()
                    .map(|path| path.replace(std::path::MAIN_SEPARATOR, "/"))
            };
            let (name, path) = within(&blobs)
                .zip(within(&out_dir))
                .ok_or_else(|| bad_blob(&"Rust cannot embed a file whose name is not Unicode"))?;
            rigs.push(codegen::Embedded {
                name,
                path,
                rig: OwnedRig::open(&file.blob).map_err(|cause| bad_blob(&cause))?,
            });
        }
        claim(&module, &self.folder)?;
        Ok(write_if_changed(&module, codegen::module(&rigs).as_bytes())?)
    }

    fn module_file_name(&self) -> OsString {
        let folder_name = self
            .folder
            .file_name()
            .map(Into::into)
            .or_else(|| Some(fs::canonicalize(&self.folder).ok()?.file_name()?.to_owned()));
        let mut name =
            self.module.clone().map(Into::into).or(folder_name).unwrap_or_else(|| "assets".into());
        name.push(".rs");
        name
    }
}

/// The outputs that this script has written so far, each with its source.
fn claimed() -> MutexGuard<'static, BTreeMap<PathBuf, PathBuf>> {
    static CLAIMED: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());
    CLAIMED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Refuses an output that another build in this script has already written.
fn claim(output: &Path, source: &Path) -> Result<(), BuildError> {
    let Some(earlier) = claimed().insert(output.into(), source.into()) else {
        return Ok(());
    };
    let message = format!(
        "its output clashes with that of {}: keep the builds apart with `Build::module`",
        earlier.display()
    );
    Err(Diagnostic::error(Code::OutputClash, source, message).into())
}

fn tell_cargo(folder: &Path, out_dir: &Path, report: &Report) {
    // Cargo searches a folder for changes itself, so additions and deletions count too. It would
    // never come to rest if it watched a folder that holds its own outputs.
    let out_dir = fs::canonicalize(out_dir).unwrap_or_else(|_| out_dir.into());
    let needs_watching = |path: &&PathBuf| {
        let is_within = path.strip_prefix(folder).is_ok_and(|way| !way.starts_with(".."));
        !is_within && !fs::canonicalize(path).is_ok_and(|path| out_dir.starts_with(path))
    };
    let images = report.images.files.iter().chain(&report.images.folders);
    let others =
        report.other_files.iter().chain(&report.glob_folders).chain(images).filter(needs_watching);
    for path in
        [folder].into_iter().chain(report.configs.iter().chain(others).map(PathBuf::as_path))
    {
        println!("cargo::rerun-if-changed={}", nearest_printable(path));
    }
    for warning in report.diagnostics().filter(|d| d.severity == Severity::Warning) {
        println!("cargo::warning={warning}");
    }
}

/// Cargo's lines cannot hold every path, so it may have to watch a folder further up.
fn nearest_printable(path: &Path) -> &str {
    let survives =
        |text: &&str| !text.is_empty() && !text.contains(char::is_control) && text.trim() == *text;
    path.ancestors().filter_map(Path::to_str).find(survives).unwrap_or(".")
}
