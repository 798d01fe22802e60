//! Assembles sections into a blob.

use bytemuck::{TransparentWrapper, Zeroable};
use foldhash::HashMap;
use glam::DAffine3;
use rkyv::api::high::HighSerializer;
use rkyv::rancor::Failure;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;

use crate::diagnostic::{Code, Finding};
use crate::format::container::{self, ALIGNMENT, Header, Section, SectionEntry, SectionId};
use crate::format::plain::Plain;
use crate::format::records::{Span, StoredMatrix};
use crate::math::narrow;

#[derive(Default)]
pub(crate) struct BlobWriter {
    sections: Vec<(SectionId, AlignedVec)>,
}

impl BlobWriter {
    pub(crate) fn add<S>(&mut self, section: &S) -> Result<(), Finding>
    where
        S: for<'a> rkyv::Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Failure>>,
        S::Archived: Section,
    {
        let too_large =
            |_| Finding::new(Code::Limit, None, "the rig is too large for rkyv's pointer width");
        self.sections.push((S::Archived::ID, rkyv::to_bytes(section).map_err(too_large)?));
        Ok(())
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        let table_end = size_of::<Header>() + self.sections.len() * size_of::<SectionEntry>();
        let mut blob = vec![0; table_end];
        blob.reserve_exact(self.sections.iter().map(|(_, bytes)| bytes.len() + ALIGNMENT).sum());
        let mut entries = Vec::new();
        for (id, bytes) in &self.sections {
            blob.resize(blob.len().next_multiple_of(ALIGNMENT), 0);
            // The limits keep a blob far below 4 GiB.
            let (offset, length) = (blob.len() as u32, bytes.len() as u32);
            entries.push(SectionEntry {
                kind: id.kind,
                version: id.version,
                flags: if id.is_required { container::REQUIRED } else { 0 },
                offset,
                length,
            });
            blob.extend_from_slice(bytes);
        }
        let mut header = Header {
            magic: container::MAGIC,
            version: container::VERSION,
            rkyv_features: container::rkyv_features(),
            section_count: entries.len() as u32,
            length: blob.len() as u64,
            ..Header::zeroed()
        };
        blob[size_of::<Header>()..table_end].copy_from_slice(bytemuck::cast_slice(&entries));
        blob[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
        header.checksum = container::checksum(&blob);
        blob[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
        blob
    }
}

pub(crate) fn plain<T>(items: &[T]) -> &[Plain<T>] {
    Plain::wrap_slice(items)
}

/// Appends to an array, and returns where the new items lie.
pub(crate) fn append<T>(array: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Span {
    let start = array.len() as u32;
    array.extend(items);
    Span { start, end: array.len() as u32 }
}

/// The matrix in f32, unless it overflows.
pub(crate) fn stored(matrix: &DAffine3) -> Option<StoredMatrix> {
    // Adding zero turns −0 into 0, so that equal matrices have equal bytes.
    Some(narrow(matrix))
        .filter(|m| m.is_finite())
        .map(|m| StoredMatrix(m.to_cols_array().map(|n| n + 0.0)))
}

/// A section's strings, each stored once.
#[derive(Default)]
pub(crate) struct TextPool<'a> {
    pub bytes: Vec<u8>,
    known: HashMap<&'a str, Span>,
}

impl<'a> TextPool<'a> {
    pub(crate) fn add(&mut self, text: &'a str) -> Span {
        if text.is_empty() {
            return Span::default();
        }
        *self.known.entry(text).or_insert_with(|| append(&mut self.bytes, text.bytes()))
    }
}
