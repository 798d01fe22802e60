//! Chooses the reader for a source, and gets a model from it. A reader only fills in data.

mod bvh;
mod collada;
mod encoding;
mod git_lfs;
mod request;

use std::borrow::Cow;
use std::path::Path;

use foldhash::HashMap;

use crate::diagnostic::{Finding, Warnings, limits};
use crate::model::Model;
pub(crate) use collada::text::archive::{Zae, is_archive};
pub(crate) use git_lfs::GIT_LFS_POINTER;
pub(crate) use request::ReadRequest;

pub(crate) fn is_bvh(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bvh"))
}

/// The bytes of the images that a source holds in its own text, by their hashes.
pub(crate) fn embedded_images(file: &[u8]) -> Result<HashMap<u64, Vec<u8>>, Finding> {
    collada::embedded_images(&collada::text::decode(file, &mut Warnings::default())?)
}

type ReadFunction = fn(&[u8], &ReadRequest<'_>, &mut Warnings) -> Result<Model, Finding>;

/// A source whose container has been opened, and whose text has been decoded.
pub(crate) struct Importer<'a> {
    text: Cow<'a, [u8]>,
    read: ReadFunction,
}

impl<'a> Importer<'a> {
    /// A file is BVH if its extension says so, and else COLLADA.
    pub(crate) fn open(
        file: &'a [u8],
        path: &Path,
        warnings: &mut Warnings,
    ) -> Result<Self, Finding> {
        limits::FILE_BYTES.check(file.len(), None)?;
        git_lfs::refuse_pointer(file)?;
        if is_bvh(path) {
            return Ok(Self { text: encoding::to_utf8(file, warnings)?, read: bvh::read });
        }
        Ok(Self { text: collada::text::decode(file, warnings)?, read: collada::read })
    }

    /// The text in which the places of findings are offsets.
    pub(crate) fn text(&self) -> &[u8] {
        &self.text
    }

    /// A model without joints means that the source has no skeleton.
    pub(crate) fn read(
        &self,
        request: &ReadRequest<'_>,
        warnings: &mut Warnings,
    ) -> Result<Model, Finding> {
        (self.read)(&self.text, request, warnings)
    }
}
