//! What a file is, by its name.

use std::path::Path;

use crate::options::SourceFormat;

/// Which files of a folder to take.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only commands read blobs"))]
pub(crate) enum Wanted {
    Sources,
    Blobs,
    Both,
    /// Both, to be written as GLBs.
    Exports,
}

impl Wanted {
    pub(crate) fn takes(self, path: &Path) -> bool {
        (self != Self::Blobs && is_source(path)) || (self != Self::Sources && is_blob(path))
    }
}

pub(crate) fn is_blob(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rig"))
}

/// Whether a file has any of the formats that can be read.
pub(crate) fn is_source(path: &Path) -> bool {
    // macOS leaves a `._name` beside each file that it copies to another file system, and Emacs
    // a `.#name` beside each file that is being edited.
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let is_litter = name.starts_with(b"._") || name.starts_with(b".#");
    SourceFormat::of(path).is_some() && !is_litter
}

pub(crate) fn is_config(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// Whether a file is one that rigbake keeps in an output folder for itself.
#[cfg(feature = "cli")]
pub(crate) fn is_bookkeeping(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".rigbake-"))
}
