//! Reads original images, from files, from archives and from the text of sources.

use std::path::{Path, PathBuf, absolute};

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::batch::cascade::CONFIG_NAME;
use crate::batch::files::{folder_of, read_failed};
use crate::batch::manifest::records::Original;
use crate::batch::reader::read_whole;
use crate::batch::side_files::locate_side_file;
use crate::diagnostic::{Code, Diagnostic, Finding};
use crate::import::{GIT_LFS_POINTER, Zae, embedded_images};

/// Where the bytes of an image are.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ImagePlace {
    pub file: PathBuf,
    pub part: FilePart,
    /// For an embedded image, which may lie in a side file of its source.
    input_folder: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum FilePart {
    Whole,
    /// The file is an archive.
    Entry(u32),
    /// The file is a source, and this is the hash of an image in its text.
    Embedded(u64),
}

impl ImagePlace {
    /// Reads a side file of the source. A folder with settings widens the bounds, as in baking.
    fn side_file(&self, written: &str) -> Result<Vec<u8>, Finding> {
        let fault = |cause: &str| Finding::new(Code::ReadFailed, None, cause);
        let absolute = |path: &Path| absolute(path).map_err(|cause| fault(&cause.to_string()));
        let root = absolute(self.input_folder.as_deref().unwrap_or(folder_of(&self.file)))?;
        let is_bound = |folder: &&Path| *folder == root || folder.join(CONFIG_NAME).is_file();
        let bounds: Vec<_> = root.ancestors().filter(is_bound).map(PathBuf::from).collect();
        let file = locate_side_file(&absolute(&self.file)?, written, &bounds).map_err(fault)?;
        read_whole(&file).map_err(|error| fault(&error.message))
    }

    /// `source` is relative to the input folder `root`.
    pub(crate) fn of(original: &Original, root: &Path, source: &Path) -> Option<Self> {
        match original {
            Original::File { path, .. } => Some(Self {
                file: root.join(path.as_path()),
                part: FilePart::Whole,
                input_folder: None,
            }),
            Original::Packed { entry, .. } => Some(Self {
                file: root.join(source),
                part: FilePart::Entry(*entry),
                input_folder: None,
            }),
            Original::Embedded { hash } => Some(Self {
                file: root.join(source),
                part: FilePart::Embedded(*hash),
                input_folder: Some(root.into()),
            }),
            Original::InOutfit { outfit, entry, hash } => Some(Self {
                file: root.join(outfit.as_path()),
                part: entry.map_or(FilePart::Embedded(*hash), FilePart::Entry),
                input_folder: entry.is_none().then(|| root.into()),
            }),
            Original::Missing | Original::Unusable => None,
        }
    }
}

/// Keeps the last source open, so that its images cost one reading of it.
#[derive(Default)]
pub(crate) struct OriginalReader {
    archive: Option<(PathBuf, Zae<'static>)>,
    embedded: Option<(PathBuf, HashMap<u64, Vec<u8>>)>,
}

impl OriginalReader {
    pub(crate) fn read(&mut self, place: &ImagePlace) -> Result<Vec<u8>, Diagnostic> {
        match place.part {
            FilePart::Whole => read_whole(&place.file),
            FilePart::Entry(entry) => self.read_entry(place, entry),
            FilePart::Embedded(hash) => self.read_embedded(place, hash),
        }
    }

    fn read_embedded(&mut self, place: &ImagePlace, hash: u64) -> Result<Vec<u8>, Diagnostic> {
        let source = &place.file;
        let images = match self.embedded.take().filter(|(file, _)| file == source) {
            Some((_, images)) => images,
            None => {
                embedded_images(&read_whole(source)?, source, &|written| place.side_file(written))
                    .map_err(|fault| read_failed(source, fault.message))?
            }
        };
        let (_, images) = self.embedded.insert((source.into(), images));
        images.get(&hash).cloned().ok_or_else(|| read_failed(source, "it no longer holds an image"))
    }

    fn read_entry(&mut self, place: &ImagePlace, entry: u32) -> Result<Vec<u8>, Diagnostic> {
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
