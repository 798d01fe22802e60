//! What a run did.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use super::files::without_dot;
use crate::diagnostic::text::counted;
use crate::diagnostic::{Code, Diagnostic, Severity};

pub(super) const NO_SKELETON: &str = "the file has no skeleton: no node is a joint, no skin binds one and no channel moves one; \
                                      the all-nodes option keeps plain nodes";

/// What became of one source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It was converted in this run.
    Converted,
    /// Its blob was up to date.
    Unchanged,
    /// It has no skeleton, and so no blob.
    Skipped,
    /// It has an error. An earlier blob stays as it was.
    Failed,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converted => "converted",
            Self::Unchanged => "unchanged",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
        })
    }
}

/// The part of a [`Report`] about one source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileReport {
    /// The source.
    pub source: PathBuf,
    /// Where its blob belongs. [`outcome`](Self::outcome) says whether there is one.
    pub blob: PathBuf,
    /// What became of it.
    pub outcome: Outcome,
    /// Its errors and warnings, also if it was unchanged.
    pub diagnostics: Vec<Diagnostic>,
}

impl FileReport {
    /// Makes an error of a source that was skipped.
    pub(crate) fn require_skeleton(&mut self) {
        if self.outcome == Outcome::Skipped {
            self.diagnostics.push(Diagnostic::error(Code::NoSkeleton, &self.source, NO_SKELETON));
            self.outcome = Outcome::Failed;
        }
    }
}

/// What a run did. It displays as one summary line.
#[derive(Clone, Debug, Default)]
#[must_use]
#[non_exhaustive]
pub struct Report {
    /// Each source, in the order of their blobs' paths.
    pub files: Vec<FileReport>,
    /// The blobs that were removed, because their source is gone or excluded, or lost its skeleton,
    /// and the copied images that no blob needs any more.
    pub removed: Vec<PathBuf>,
    /// Diagnostics about the run, not about one source: a missing folder, a wrong `rigbake.toml`.
    pub general: Vec<Diagnostic>,
    /// The `rigbake.toml` files that were read.
    pub configs: Vec<PathBuf>,
    /// The other files that conversions read, or looked for.
    pub(crate) other_files: BTreeSet<PathBuf>,
    /// The folders in which a new file could match an option's glob.
    pub(crate) glob_folders: BTreeSet<PathBuf>,
    /// The files in input folders whose formats were not asked for.
    pub(crate) passed_over: Vec<PathBuf>,
    /// The images that the run looked at.
    pub(crate) images: ImageInputs,
    /// Whether `max-influences` is set, but only for sources whose meshes are not baked.
    pub(crate) has_unused_max_influences: bool,
}

/// What a build system has to watch besides the sources and the configurations.
#[derive(Clone, Debug, Default)]
pub(crate) struct ImageInputs {
    pub files: BTreeSet<PathBuf>,
    /// The folders in which a new image could change a result.
    pub folders: BTreeSet<PathBuf>,
    /// Whether a material still waits for its own image.
    pub is_any_missing: bool,
}

impl Report {
    /// What a build system has to watch: each file that the run has read or looked for, and each folder
    /// in which a new file could change a result.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.read_files().chain(&self.images.folders).map(PathBuf::as_path)
    }

    /// The same without the folders that were searched for images.
    pub(crate) fn read_files(&self) -> impl Iterator<Item = &PathBuf> {
        let sources = self.files.iter().map(|file| &file.source);
        sources
            .chain(&self.configs)
            .chain(&self.other_files)
            .chain(&self.glob_folders)
            .chain(&self.images.files)
    }

    /// Whether a file was read for another's sake.
    pub(crate) fn is_lent(&self, path: &Path) -> bool {
        self.other_files.contains(without_dot(path))
    }

    /// Tells how many files were left out for their format, and serve no other file either.
    pub(crate) fn passed_over_note(&self) -> Option<String> {
        let count = self.passed_over.iter().filter(|path| !self.is_lent(path)).count();
        (count > 0).then(|| {
            format!("{} passed over, which `formats` can add", counted(count, "other file"))
        })
    }

    /// Every diagnostic, the general ones first.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.general.iter().chain(self.files.iter().flat_map(|file| &file.diagnostics))
    }

    /// Whether there was no error.
    pub fn is_success(&self) -> bool {
        !has_error(self.diagnostics())
    }

    /// How many sources had this outcome.
    pub fn count(&self, outcome: Outcome) -> usize {
        self.files.iter().filter(|file| file.outcome == outcome).count()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for outcome in [Outcome::Converted, Outcome::Unchanged, Outcome::Skipped, Outcome::Failed] {
            write!(f, "{} {outcome}, ", self.count(outcome))?;
        }
        let count = |severity| self.diagnostics().filter(|d| d.severity == severity).count();
        let (errors, warnings) = (
            counted(count(Severity::Error), "error"),
            counted(count(Severity::Warning), "warning"),
        );
        write!(f, "{} removed; {errors}, {warnings}", self.removed.len())?;
        self.passed_over_note().map_or(Ok(()), |note| write!(f, "; {note}"))
    }
}

pub(crate) fn has_error<'d>(diagnostics: impl IntoIterator<Item = &'d Diagnostic>) -> bool {
    diagnostics.into_iter().any(|diagnostic| diagnostic.severity == Severity::Error)
}

/// Turns warnings into errors if the run is strict.
pub(crate) fn promote_warnings(
    mut diagnostics: Vec<Diagnostic>,
    is_strict: bool,
) -> Vec<Diagnostic> {
    if is_strict {
        diagnostics.iter_mut().for_each(|diagnostic| diagnostic.severity = Severity::Error);
    }
    diagnostics
}
