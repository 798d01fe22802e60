//! The files whose meshes are added to a body.

use std::path::PathBuf;

use serde::Deserialize;

use super::named_file::NamedFile;
use super::one_or_more::OneOrMore;

/// The value of `meshes-from`: files, folders or globs.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "OneOrMore")]
pub(crate) struct MeshFileList(pub Vec<NamedFile>);

impl<T: IntoIterator<Item: Into<PathBuf>>> From<T> for MeshFileList {
    fn from(files: T) -> Self {
        Self(files.into_iter().map(|file| file.into().into()).collect())
    }
}

impl From<OneOrMore> for MeshFileList {
    fn from(written: OneOrMore) -> Self {
        written.as_slice().into()
    }
}
