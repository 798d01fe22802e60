//! Outputs that would land on each other, or on an input.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::files::real_path;
use super::kinds::is_config;
use super::source::SourceFile;
use crate::diagnostic::{Code, Diagnostic};
use crate::images::names::is_image;
use crate::options::SourceFormat;

/// The sources that would write one output on a file system that ignores letter case, or whose
/// blob would stand where another's folder must.
pub(crate) fn clashes(sources: &[SourceFile]) -> Vec<Diagnostic> {
    let folded: Vec<Vec<u8>> = sources.iter().map(|source| fold(&source.blob)).collect();
    let mut owners: HashMap<&[u8], &SourceFile> = HashMap::with_capacity(sources.len());
    let clash = |source: &SourceFile, other: &SourceFile| {
        let differ_in_format = SourceFormat::of(&source.path) != SourceFormat::of(&other.path);
        let cure = if differ_in_format { ", or leave its format out of `formats`" } else { "" };
        let (blob, other) = (other.blob.display(), other.path.display());
        Diagnostic::error(
            Code::OutputClash,
            &source.path,
            format!("its output clashes with {blob} from {other}: rename or exclude one{cure}"),
        )
    };
    let mut found: Vec<_> = sources
        .iter()
        .zip(&folded)
        .filter_map(|(s, name)| Some(clash(s, owners.insert(name, s)?)))
        .collect();
    let mut folders = HashSet::new();
    for (source, name) in sources.iter().zip(&folded) {
        let ends = memchr::memrchr_iter(std::path::MAIN_SEPARATOR as u8, name);
        let new_folders = ends.map(|end| &name[..end]).take_while(|&folder| folders.insert(folder));
        found.extend(
            new_folders.filter_map(|folder| owners.get(folder)).map(|other| clash(source, other)),
        );
    }
    found
}

/// A path in one letter case.
pub(crate) fn fold(path: &Path) -> Vec<u8> {
    path.to_str().map_or_else(
        || path.as_os_str().as_encoded_bytes().to_ascii_lowercase(),
        |text| text.to_lowercase().into(),
    )
}

/// The files that a run reads, which no output may replace under any name.
pub(crate) struct InputFiles {
    paths: Vec<PathBuf>,
    /// Resolving every path is slow, and needed only if an output is about to be replaced or removed.
    real_paths: OnceLock<HashSet<PathBuf>>,
}

impl InputFiles {
    pub(crate) fn new<'p>(paths: impl IntoIterator<Item = &'p PathBuf>) -> Self {
        Self { paths: paths.into_iter().cloned().collect(), real_paths: OnceLock::new() }
    }

    pub(crate) fn with<'p>(mut self, more: impl IntoIterator<Item = &'p PathBuf>) -> Self {
        self.paths.extend(more.into_iter().cloned());
        Self { paths: self.paths, real_paths: OnceLock::new() }
    }

    /// Whether a file is, or links to, one of the inputs.
    pub(crate) fn contains(&self, file: &Path) -> bool {
        let resolve = || self.paths.iter().filter_map(|path| real_path(path).ok()).collect();
        real_path(file).is_ok_and(|file| self.real_paths.get_or_init(resolve).contains(&file))
    }

    /// Refuses an output that is, or links to, an input or any other source, configuration or image.
    pub(crate) fn check(&self, output: &Path) -> Result<(), Diagnostic> {
        let Some(target) = real_path(output).ok().filter(|target| target.is_file()) else {
            return Ok(());
        };
        if SourceFormat::of(&target).is_some()
            || is_config(&target)
            || is_image(&target)
            || self.contains(&target)
        {
            let message = format!("this output would replace the input {}", target.display());
            return Err(Diagnostic::error(Code::OutputClash, output, message));
        }
        Ok(())
    }
}
