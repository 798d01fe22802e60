//! The header and the table of sections.

use bytemuck::{Pod, Zeroable};
use rkyv::primitive::{ArchivedU16, ArchivedU32, FixedUsize};

use super::error::{LoadError, ensure};

pub(crate) const MAGIC: [u8; 8] = *b"RIGBAKE\0";
pub(crate) const VERSION: u16 = 1;
pub(crate) const ALIGNMENT: usize = 16;

/// A section flag: a reader that does not know the section must refuse the blob.
pub(crate) const REQUIRED: u16 = 1;

/// What the table of sections says about one layout.
#[derive(Clone, Copy)]
pub(crate) struct SectionId {
    pub kind: u32,
    pub version: u16,
    /// False only if the rest of the blob is right without the section.
    pub is_required: bool,
}

/// The archived root of one version of one kind of section.
pub(crate) trait Section {
    const ID: SectionId;
}

/// The rkyv features that change an archive, in the order of their bits in the header.
const RKYV_FEATURES: [&str; 4] =
    ["big_endian", "unaligned", "pointer_width_16", "pointer_width_64"];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub magic: [u8; 8],
    pub checksum: u64,
    pub version: u16,
    pub rkyv_features: u16,
    pub section_count: u32,
    pub length: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SectionEntry {
    pub kind: u32,
    pub version: u16,
    pub flags: u16,
    pub offset: u32,
    pub length: u32,
}

/// The format features that rkyv was compiled with, told from the types that they select.
pub(crate) fn rkyv_features() -> u16 {
    // Only the little-endian archived types are named `_le` or `_ule`.
    let big_endian = core::any::type_name::<ArchivedU16>().ends_with("be");
    u16::from(big_endian)
        | u16::from(align_of::<ArchivedU32>() == 1) << 1
        | u16::from(size_of::<FixedUsize>() == 2) << 2
        | u16::from(size_of::<FixedUsize>() == 8) << 3
}

/// The hash of everything after the checksum field.
pub(crate) fn checksum(blob: &[u8]) -> u64 {
    let covered = blob.get(core::mem::offset_of!(Header, version)..);
    xxhash_rust::xxh3::xxh3_64(covered.unwrap_or_default())
}

/// A blob whose header has been checked.
#[derive(Clone, Copy)]
pub(crate) struct Container<'a> {
    pub header: &'a Header,
    pub entries: &'a [SectionEntry],
    pub bytes: &'a [u8],
}

impl<'a> Container<'a> {
    /// Checks the header, in the order that gives the most useful error first.
    #[inline]
    pub(crate) fn open(bytes: &'a [u8]) -> Result<Self, LoadError> {
        let is_ours = bytes.first_chunk().map_or_else(|| MAGIC.starts_with(bytes), |m| *m == MAGIC);
        if !is_ours {
            return Err(LoadError::Foreign);
        }
        let truncated = |needed| LoadError::Truncated { needed, actual: bytes.len() };
        let (header, rest) =
            bytes.split_at_checked(size_of::<Header>()).ok_or(truncated(size_of::<Header>()))?;
        let excess = bytes.as_ptr().addr() % ALIGNMENT;
        let (0, Ok(header)) = (excess, bytemuck::try_from_bytes::<Header>(header)) else {
            return Err(LoadError::Misaligned { excess });
        };
        if header.version > VERSION {
            return Err(LoadError::TooNew { version: header.version });
        }
        ensure(header.version != 0, "format version")?;
        check_rkyv_features(header.rkyv_features)?;
        let length = usize::try_from(header.length).unwrap_or(usize::MAX);
        if bytes.len() < length {
            return Err(truncated(length));
        }
        if bytes.len() > length {
            return Err(LoadError::TrailingBytes { length, actual: bytes.len() });
        }
        let entries = (header.section_count as usize)
            .checked_mul(size_of::<SectionEntry>())
            .and_then(|size| bytemuck::try_cast_slice(rest.get(..size)?).ok())
            .ok_or(LoadError::Corrupt { what: "section count" })?;
        Ok(Self { header, entries, bytes })
    }

    #[inline]
    pub(crate) fn section(&self, entry: &SectionEntry) -> Result<&'a [u8], LoadError> {
        (self.bytes.get(entry.offset as usize..))
            .and_then(|rest| rest.get(..entry.length as usize))
            .ok_or(LoadError::Corrupt { what: "section bounds" })
    }
}

#[inline]
fn check_rkyv_features(written: u16) -> Result<(), LoadError> {
    let differing = written ^ rkyv_features();
    match RKYV_FEATURES.get(differing.trailing_zeros() as usize) {
        Some(feature) => Err(LoadError::FeatureMismatch { feature }),
        None => ensure(differing == 0, "rkyv feature bits"),
    }
}
