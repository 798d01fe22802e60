//! Where a file that a source names may lie. A source can come from anywhere, so it reaches only
//! the folders in which its images may be found.

use std::path::{Path, PathBuf};

use super::files::{folder_of, real_path};
use crate::images::written_path::{PathAnchor, split};

const OUTSIDE: &str =
    "it lies outside the input folder: move it there, or put a rigbake.toml in a folder above both";

/// The absolute path of a side file, which need not exist. `source` and `bounds` are absolute.
pub(super) fn locate_side_file(
    source: &Path,
    written: &str,
    bounds: &[PathBuf],
) -> Result<PathBuf, &'static str> {
    let written = written.replace('\\', "/");
    let (anchor, names) = split(&written);
    let mut file: PathBuf = match anchor {
        PathAnchor::Above(0) => folder_of(source).into(),
        // In a linked folder, `..` is the folder above the link's target.
        PathAnchor::Above(count) => {
            let folder = real_path(folder_of(source)).map_err(|_| OUTSIDE)?;
            folder.ancestors().nth(count as usize).ok_or(OUTSIDE)?.into()
        }
        PathAnchor::Root => "/".into(),
        PathAnchor::Drive(letter) if cfg!(windows) => format!("{}:\\", letter as char).into(),
        PathAnchor::Drive(_) | PathAnchor::Elsewhere => return Err(OUTSIDE),
    };
    if matches!(names.last(), Some(&("" | "." | ".."))) {
        return Err("that is a folder");
    }
    file.extend(names);
    let is_in_bounds = |path: &PathBuf| bounds.iter().any(|bound| path.starts_with(bound));
    if is_in_bounds(&file) {
        return Ok(file);
    }
    // A link can lead into the bounds from outside.
    real_path(&file).ok().filter(is_in_bounds).ok_or(OUTSIDE)
}
