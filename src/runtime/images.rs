//! Finds a texture's image file.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use super::material::Texture;

impl Texture<'_> {
    /// Finds the image under a folder: by its path, else by its file name in any letter case, in the
    /// folder and then in its subfolders. The result is never outside the folder, not even through a
    /// symbolic link.
    pub fn find_image(self, folder: impl AsRef<Path>) -> Option<PathBuf> {
        let folder = folder.as_ref();
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let by_path = folder.join(self.relative_path());
        if is_file_within(&by_path, folder) {
            return Some(by_path);
        }
        let wanted = self.file_name().to_lowercase();
        files_by_depth(folder)
            .find(|file| lowercase_name(file) == wanted && is_file_within(file, folder))
    }
}

pub(crate) fn lowercase_name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(crate) fn is_file_within(file: &Path, folder: &Path) -> bool {
    match (fs::canonicalize(file), fs::canonicalize(folder)) {
        (Ok(file), Ok(folder)) => file.starts_with(folder) && file.is_file(),
        // Some drives cannot resolve paths. There, no link may be on the way.
        _ => {
            let mut steps = file.ancestors().take_while(|&step| step != folder);
            file.is_file()
                && file.starts_with(folder)
                && !steps.any(|step| step.is_symlink() || step.ends_with(".."))
        }
    }
}

/// The files below a folder, shallowest first and sorted. Links to folders are not followed.
pub(crate) fn files_by_depth(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut pending = VecDeque::from([(folder.to_owned(), true)]);
    std::iter::from_fn(move || {
        loop {
            let (path, is_folder) = pending.pop_front()?;
            if !is_folder {
                return Some(path);
            }
            let entries = fs::read_dir(path).into_iter().flatten().flatten();
            let mut entries: Vec<_> = entries
                .map(|entry| (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir())))
                .collect();
            entries.sort();
            pending.extend(entries);
        }
    })
}
