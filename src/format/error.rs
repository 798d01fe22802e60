//! Why bytes were refused as a blob.

use thiserror::Error;

/// Why bytes are not a usable blob. Each message says what to do.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadError {
    /// The bytes do not start as a blob does.
    #[error("not a rigbake blob: convert the source with `rigbake bake` and load the .rig file")]
    Foreign,
    /// The bytes do not start at a multiple of 16.
    #[error(
        "the blob starts {excess} bytes past a multiple of 16: \
         embed it with `include_rig!` or load it with `OwnedRig`"
    )]
    Misaligned {
        /// The address modulo 16.
        excess: usize,
    },
    /// The bytes end before the blob does.
    #[error("the blob is cut short at {actual} of {needed} bytes: copy or bake it again")]
    Truncated {
        /// How many bytes are needed, as far as can be told.
        needed: usize,
        /// How many were given.
        actual: usize,
    },
    /// More bytes follow the blob.
    #[error("the blob ends after {length} of {actual} bytes: pass exactly the file's bytes")]
    TrailingBytes {
        /// The blob's length.
        length: usize,
        /// How many bytes were given.
        actual: usize,
    },
    /// The blob has a later format version.
    #[error("the blob has format version {version}, newer than this rigbake: update rigbake")]
    TooNew {
        /// The blob's format version.
        version: u16,
    },
    /// The blob requires a section that this release does not know.
    #[error("the blob requires version {version} of section kind {kind}: update rigbake")]
    UnknownSection {
        /// The section's kind.
        kind: u32,
        /// The section's version.
        version: u16,
    },
    /// The baker and this program were built with different rkyv format features.
    #[error(
        "rkyv's `{feature}` feature differs between this program and the baker: find who sets it \
         with `cargo tree -e features -i rkyv`, then turn it off, or bake in a build script \
         whose build-dependencies set the same rkyv features"
    )]
    FeatureMismatch {
        /// The feature that only one side has.
        feature: &'static str,
    },
    /// The blob contradicts itself.
    #[error("the blob is corrupt ({what}): copy or bake it again")]
    Corrupt {
        /// The part that is wrong.
        what: &'static str,
    },
}

/// `Ok` if the condition holds, else the blob is corrupt in the part named.
pub(crate) fn ensure(holds: bool, what: &'static str) -> Result<(), LoadError> {
    if holds { Ok(()) } else { Err(LoadError::Corrupt { what }) }
}
