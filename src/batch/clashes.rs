//! Outputs that would land on each other, or on an input.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::files::real_path;
use super::kinds::{is_config, is_source};
use super::source::SourceFile;
use crate::diagnostic::{Code, Diagnostic};

/// The sources that would write one output on a file system that ignores letter case, or whose
/// blob would stand where another's folder must.
pub(crate) fn clashes(sources: &[SourceFile]) -> Vec<Diagnostic> {
    let folded: Vec<Vec<u8>> = sources.iter().map(|source| fold(&source.blob)).collect();
    let mut owners: HashMap<&[u8], &SourceFile> = HashMap::with_capacity(sources.len());
    let clash = |source: &SourceFile, other: &SourceFile| {
        let (blob, other) = (other.blob.display(), other.path.display());
        Diagnostic::error(
            Code::OutputClash,
            &source.path,
            format!("its output clashes with {blob} from {other}: rename or exclude one"),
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
pub(crate) struct InputFiles<'p> {
    paths: Vec<&'p Path>,
    /// Resolving every path is slow, and needed only if an output exists and is no blob.
    real_paths: OnceLock<HashSet<PathBuf>>,
}

impl<'p> InputFiles<'p> {
    pub(crate) fn new(paths: impl IntoIterator<Item = &'p PathBuf>) -> Self {
        Self {
            paths: paths.into_iter().map(PathBuf::as_path).collect(),
            real_paths: OnceLock::new(),
        }
    }

    /// Refuses an output that is, or links to, an input or any other source or configuration.
    pub(crate) fn check(&self, output: &Path) -> Result<(), Diagnostic> {
        let Some(target) = real_path(output).ok().filter(|target| target.is_file()) else {
            return Ok(());
        };
        let resolve = || self.paths.iter().filter_map(|path| real_path(path).ok()).collect();
        if is_source(&target)
            || is_config(&target)
            || self.real_paths.get_or_init(resolve).contains(&target)
        {
            let message = format!("this output would replace the input {}", target.display());
            return Err(Diagnostic::error(Code::OutputClash, output, message));
        }
        Ok(())
    }
}
