//! Finds the files that a glob in an option stands for.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3Default;

use super::files::read_failed;
use super::globs::Globs;
use super::kinds::{is_blob, is_source};
use super::plan::InputFolder;
use crate::diagnostic::{Code, Diagnostic};
use crate::images::names::is_hidden;

pub(super) struct GlobMatches {
    /// From the input folder, sorted.
    pub files: Vec<PathBuf>,
    /// The folders in which a new file could match, as the user would spell them.
    pub folders: Vec<PathBuf>,
}

impl GlobMatches {
    pub(super) fn hash(&self) -> u64 {
        let mut hash = Xxh3Default::new();
        for file in &self.files {
            hash.update(file.as_os_str().as_encoded_bytes());
            hash.update(&[0]);
        }
        hash.digest()
    }
}

/// Whether a path from the input folder is to be searched for. A file that exists is itself, even
/// with brackets in its name, and a folder stands for the sources in it.
pub(super) fn is_glob(input: &InputFolder, path: &Path) -> bool {
    let spelled = input.spell(path);
    spelled.is_dir() || (!spelled.exists() && path.to_string_lossy().contains(['*', '?', '[', '{']))
}

/// Searches below the longest start of the path that is a folder. A glob gives blobs only if it
/// ends in `.rig`, since they often lie beside their sources.
pub(super) fn find(input: &InputFolder, glob: &Path) -> Result<GlobMatches, Diagnostic> {
    let base =
        glob.ancestors().find(|it| input.spell(it).join(".").is_dir()).unwrap_or(Path::new(""));
    let steps = glob.components().skip(base.components().count());
    let mut steps: Vec<_> = steps.map(|step| step.as_os_str().to_string_lossy()).collect();
    if steps.is_empty() {
        steps.push("*".into());
    }
    let depth = if steps.contains(&"**".into()) { usize::MAX } else { steps.len() };
    let pattern = Globs::new(&[format!("/{}", steps.join("/"))])
        .map_err(|cause| Diagnostic::error(Code::BadOption, input.spell(glob), cause))?;
    let is_wanted = if is_blob(glob) { is_blob } else { is_source };

    let folder = Some(input.spell(base)).filter(|it| *it != Path::new("")).unwrap_or(".".into());
    let walk = WalkDir::new(&folder).max_depth(depth).follow_links(true).sort_by_file_name();
    let mut matches = GlobMatches { files: Vec::new(), folders: Vec::new() };
    for entry in walk.into_iter().filter_entry(|it| it.depth() == 0 || !is_hidden(it.path())) {
        let (path, is_folder) = match &entry {
            Ok(entry) => (entry.path(), entry.file_type().is_dir()),
            // A link that leads nowhere or in a circle is a fault only if it is read.
            Err(error) => match error.path().filter(|path| path.is_symlink()) {
                Some(link) => (link, false),
                None => return Err(read_failed(error.path().unwrap_or(&folder), error)),
            },
        };
        let within = path.strip_prefix(&folder).unwrap_or(path);
        if is_folder && within.components().count() < depth {
            matches.folders.push(path.into());
        } else if !is_folder && is_wanted(within) && pattern.is_match(within) {
            matches.files.push(base.join(within));
        }
    }
    Ok(matches)
}
