//! Finds the image files that a source's materials name.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::files::{folder_of, real_path};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Diagnostic};
use crate::import::archived_image;
use crate::runtime::images::{files_by_depth, is_file_within, lowercase_name};

/// A material can name any file, and only images are copied or shown.
const EXTENSIONS: [&str; 17] = [
    "png", "jpg", "jpeg", "jpe", "tga", "dds", "bmp", "psd", "tif", "tiff", "gif", "webp", "ktx",
    "ktx2", "exr", "hdr", "pvr",
];

pub(crate) enum FoundImage {
    File(PathBuf),
    /// It is in the source, a `.zae`, if anywhere.
    InArchive,
}

/// Searches one input folder, and never leaves it.
pub(crate) struct ImageSearch {
    root: PathBuf,
    /// An output folder within the input holds copies, not originals.
    output: Option<PathBuf>,
    /// Listed when first needed, shallowest first.
    by_name: OnceCell<HashMap<String, Vec<PathBuf>>>,
}

impl ImageSearch {
    pub(crate) fn new(root: &Path, output: Option<&Path>) -> Self {
        let root = real_path(root).unwrap_or_else(|_| root.into());
        let output =
            output.filter(|&output| output != root && output.starts_with(&root)).map(Into::into);
        Self { root, output, by_name: OnceCell::new() }
    }

    /// By its path from the source's folder, else the nearest file with its name in any letter case.
    pub(crate) fn find(&self, source: &Path, path: &str) -> Option<FoundImage> {
        let name = path.rsplit(['/', ':']).next()?.to_lowercase();
        name.rsplit_once('.').filter(|(_, extension)| EXTENSIONS.contains(extension))?;
        if source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zae")) {
            return Some(FoundImage::InArchive);
        }
        let folder = real_path(folder_of(source)).ok()?;
        // A linked folder of sources has its images with it.
        let root = if folder.starts_with(&self.root) { &self.root } else { &folder };
        let by_path = folder.join(path);
        // On Windows, merely looking at a path such as //host/x would reach out to that host.
        let is_relative = !path.starts_with('/') && !path.contains(':');
        if is_relative && is_file_within(&by_path, root) {
            return Some(FoundImage::File(by_path));
        }
        if root != &self.root {
            let mut files = files_by_depth(root).filter(|file| lowercase_name(file) == name);
            return files.find(|file| is_file_within(file, root)).map(FoundImage::File);
        }
        let candidates = self.by_name.get_or_init(|| self.list()).get(&name)?;
        // Nearest to the source, then with the most folders of the written path.
        let written = path.to_lowercase();
        let rank = |file: &&PathBuf| {
            let shared_folders = file.iter().zip(&folder).take_while(|(a, b)| a == b).count();
            let parts = file.iter().rev().zip(written.rsplit('/'));
            (
                shared_folders,
                parts.take_while(|(a, b)| a.to_string_lossy().to_lowercase() == *b).count(),
            )
        };
        let nearest = candidates.iter().rev().max_by_key(rank)?;
        is_file_within(nearest, root).then(|| FoundImage::File(nearest.clone()))
    }

    fn list(&self) -> HashMap<String, Vec<PathBuf>> {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        let is_copy =
            |file: &PathBuf| self.output.as_ref().is_some_and(|output| file.starts_with(output));
        for file in files_by_depth(&self.root).filter(|file| !is_copy(file)) {
            by_name.entry(lowercase_name(&file)).or_default().push(file);
        }
        by_name
    }
}

impl FoundImage {
    pub(crate) fn read(&self, source: &Path, path: &str) -> Option<Vec<u8>> {
        match self {
            Self::File(file) => fs::read(file).ok(),
            Self::InArchive => archived_image(&fs::read(source).ok()?, path),
        }
    }
}

pub(crate) fn missing_images(source: &Path, paths: &[&str]) -> Option<Diagnostic> {
    let names: Vec<_> = paths.iter().map(|path| quoted(path)).collect();
    let message = format!("no image file within the input folder matches {}", names.join(", "));
    (!paths.is_empty()).then(|| Diagnostic::warning(Code::MissingImage, source, message))
}
