//! Reads original images, from files and from archives.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use crate::batch::files::read_failed;
use crate::batch::manifest::records::Original;
use crate::batch::reader::read_whole;
use crate::diagnostic::{Diagnostic, Finding};
use crate::import::{GIT_LFS_POINTER, Zae};

/// Where the bytes of an image are.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ImagePlace {
    pub file: PathBuf,
    /// The entry, if the file is an archive.
    pub entry: Option<u32>,
}

impl ImagePlace {
    /// `source` is relative to the input folder `root`.
    pub(crate) fn of(original: &Original, root: &Path, source: &Path) -> Option<Self> {
        match original {
            Original::File { path, .. } => {
                Some(Self { file: root.join(path.as_path()), entry: None })
            }
            Original::Packed { entry, .. } => {
                Some(Self { file: root.join(source), entry: Some(*entry) })
            }
            Original::Missing | Original::Unusable => None,
        }
    }
}

/// Keeps the last archive open, so that a source's images cost one reading of it.
#[derive(Default)]
pub(crate) struct OriginalReader {
    archive: Option<(PathBuf, Zae<'static>)>,
}

impl OriginalReader {
    pub(crate) fn read(&mut self, place: &ImagePlace) -> Result<Vec<u8>, Diagnostic> {
        let Some(entry) = place.entry else { return read_whole(&place.file) };
        let damaged = |fault: Finding| read_failed(&place.file, fault.message);
        let archive = match self.archive.take().filter(|(file, _)| *file == place.file) {
            Some((_, open)) => open,
            None => Zae::open(read_whole(&place.file)?).map_err(damaged)?,
        };
        let (_, archive) = self.archive.insert((place.file.clone(), archive));
        archive.inflate(entry as usize).map_err(damaged)
    }
}

/// The hash of an image, or the rest of a sentence that says why it is none.
pub(super) fn examine(bytes: &[u8]) -> Result<u64, String> {
    if bytes.is_empty() {
        Err("is empty".into())
    } else if bytes.starts_with(GIT_LFS_POINTER) {
        Err("is a Git LFS pointer: run `git lfs pull`".into())
    } else {
        Ok(xxh3_64(bytes))
    }
}
