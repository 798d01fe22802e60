//! The images of a run: finding the originals, and keeping a copy of each beside its blob.

pub(crate) mod copier;
pub(crate) mod embedded;
pub(crate) mod finder;
pub(crate) mod originals;
pub(crate) mod ownership;
mod trees;
mod troubles;
