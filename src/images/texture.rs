//! The search, as a game calls it.

use std::path::{Path, PathBuf};

use super::search::{ImageSearch, SearchResult};
use super::tree::Disk;
use super::written_path::WrittenPath;
use crate::runtime::Texture;

impl Texture<'_> {
    /// Finds the image under a folder, as the baker does: by its path, else by the longest end of
    /// its path, else with another extension. Letter case may differ, and links are followed.
    ///
    /// The result is a path below the folder. There is none if two different files fit equally well.
    pub fn find_image(self, folder: impl AsRef<Path>) -> Option<PathBuf> {
        let folder = folder.as_ref();
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let search = ImageSearch::for_one_character(Disk, folder);
        // The blob's own name is not known here, and this one is too short to match any image's.
        let blob = folder.join("_.rig");
        match search.find_all(&blob, &[&WrittenPath::of_texture(self)]).pop()? {
            SearchResult::Found(file) | SearchResult::Substitute(file) => Some(file),
            _ => None,
        }
    }
}
