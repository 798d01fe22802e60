//! Chooses the reader for a source, and gets a model from it.
//!
//! COLLADA is the only format today. A second reader would stand beside it, and be chosen here.

mod collada;

use std::borrow::Cow;

use crate::diagnostic::{Finding, Warnings, limits};
use crate::model::Model;
use crate::options::Options;
pub(crate) use collada::text::archive::{Zae, is_archive};
pub(crate) use collada::text::sniff::GIT_LFS_POINTER;

/// A source whose container has been opened, and whose text has been decoded.
pub(crate) struct Importer<'a> {
    text: Cow<'a, [u8]>,
}

impl<'a> Importer<'a> {
    pub(crate) fn open(file: &'a [u8], warnings: &mut Warnings) -> Result<Self, Finding> {
        limits::FILE_BYTES.check(file.len(), None)?;
        Ok(Self { text: collada::text::decode(file, warnings)? })
    }

    /// The text in which the places of findings are offsets.
    pub(crate) fn text(&self) -> &[u8] {
        &self.text
    }

    /// A model without joints means that the source has no skeleton. `stem` names clips that
    /// have no name of their own.
    pub(crate) fn read(
        &self,
        stem: &str,
        options: &Options,
        warnings: &mut Warnings,
    ) -> Result<Model, Finding> {
        collada::read(&self.text, stem, options, warnings)
    }
}
