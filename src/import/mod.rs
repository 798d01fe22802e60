//! Chooses the reader for a source, and gets a model from it. A reader only fills in data.

mod bvh;
mod collada;
mod embedded;
mod encoding;
#[cfg(feature = "fbx")]
mod fbx;
mod git_lfs;
#[cfg(feature = "gltf")]
mod gltf;
mod places;
mod request;
mod unmissed;

use std::borrow::Cow;
use std::path::Path;

use foldhash::HashMap;

use crate::diagnostic::{Code, Diagnostic, Finding, Warnings, limits};
use crate::model::Model;
use crate::options::SourceFormat;
pub(crate) use collada::text::archive::{Zae, is_archive};
pub(crate) use embedded::embedded_image;
pub(crate) use git_lfs::GIT_LFS_POINTER;
use places::NamedPlaces;
pub(crate) use request::{ReadRequest, SideFiles};

/// What a file's first bytes say, else its extension. Any other file is taken for COLLADA.
fn format_of(file: &[u8], path: &Path) -> SourceFormat {
    if file.starts_with(b"glTF") {
        SourceFormat::Gltf
    } else if file.starts_with(b"Kaydara FBX Binary") {
        SourceFormat::Fbx
    } else {
        SourceFormat::of(path).unwrap_or(SourceFormat::Collada)
    }
}

/// The bytes of the images that a source holds itself, by their hashes.
pub(crate) fn embedded_images(
    file: &[u8],
    path: &Path,
    #[cfg_attr(not(any(feature = "gltf", feature = "fbx")), expect(unused_variables))]
    side_file: SideFiles<'_>,
) -> Result<HashMap<u64, Vec<u8>>, Finding> {
    match format_of(file, path) {
        #[cfg(feature = "gltf")]
        SourceFormat::Gltf => gltf::embedded_images(file, side_file),
        #[cfg(feature = "fbx")]
        SourceFormat::Fbx => fbx::embedded_images(file, side_file),
        _ => collada::embedded_images(&collada::text::decode(file, &mut Warnings::default())?),
    }
}

type ReadFunction = fn(&[u8], &ReadRequest<'_>, &mut Warnings) -> Result<Model, Finding>;

/// A source whose container has been opened, and whose text has been decoded.
pub(crate) struct Importer<'a> {
    bytes: Cow<'a, [u8]>,
    /// Whether the places of findings are offsets in those bytes. If not, they are named.
    has_lines: bool,
    pub places: NamedPlaces,
    read: ReadFunction,
}

impl<'a> Importer<'a> {
    pub(crate) fn open(
        file: &'a [u8],
        path: &Path,
        warnings: &mut Warnings,
    ) -> Result<Self, Finding> {
        limits::FILE_BYTES.check(file.len(), None)?;
        git_lfs::refuse_pointer(file)?;
        let format = format_of(file, path);
        let (bytes, read): (_, ReadFunction) = match format {
            SourceFormat::Collada => (collada::text::decode(file, warnings)?, collada::read),
            SourceFormat::Bvh => (encoding::to_utf8(file, warnings)?, bvh::read),
            _ if file.is_empty() => {
                return Err(Finding::new(Code::EmptyFile, None, "the file is empty"));
            }
            #[cfg(feature = "gltf")]
            SourceFormat::Gltf => (file.into(), gltf::read),
            #[cfg(feature = "fbx")]
            SourceFormat::Fbx => (file.into(), fbx::read),
            #[cfg(not(all(feature = "gltf", feature = "fbx")))]
            _ => {
                let feature = if format == SourceFormat::Fbx { "fbx" } else { "gltf" };
                let message =
                    format!("reading this file needs rigbake's Cargo feature `{feature}`");
                return Err(Finding::new(Code::MissingFeature, None, message));
            }
        };
        let has_lines = matches!(format, SourceFormat::Collada | SourceFormat::Bvh);
        Ok(Self { bytes, has_lines, places: NamedPlaces::default(), read })
    }

    /// The diagnostic, with its line or with the name of its place.
    pub(crate) fn locate(&self, finding: &Finding, path: &Path) -> Diagnostic {
        if self.has_lines {
            return finding.locate(path, &self.bytes);
        }
        let mut unplaced = finding.clone();
        if let Some(name) = self.places.name(unplaced.place.take()) {
            unplaced.message = format!("at {name}: {}", finding.message);
        }
        unplaced.locate(path, &[])
    }

    /// A model without joints means that the source has no skeleton.
    pub(crate) fn read(
        &self,
        request: &ReadRequest<'_>,
        warnings: &mut Warnings,
    ) -> Result<Model, Finding> {
        (self.read)(&self.bytes, request, warnings)
    }
}
