//! Assembles sections into a blob.

use bytemuck::{TransparentWrapper, Zeroable};
use foldhash::HashMap;
use glam::DAffine3;
use rkyv::api::high::HighSerializer;
use rkyv::rancor::Failure;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;

use crate::model::{Code, Finding};
use crate::runtime::format::{self, ALIGNMENT, Header, Plain, SectionEntry, Span, StoredMatrix};
use crate::runtime::parts::narrow;

#[derive(Default)]
pub(super) struct Writer {
    sections: Vec<(u32, AlignedVec)>,
}

impl Writer {
    pub(super) fn add(
        &mut self,
        kind: u32,
        section: &impl for<'a> rkyv::Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Failure>>,
    ) -> Result<(), Finding> {
        let too_large =
            |_| Finding::new(Code::Limit, None, "the rig is too large for rkyv's pointer width");
        self.sections.push((kind, rkyv::to_bytes(section).map_err(too_large)?));
        Ok(())
    }

    pub(super) fn finish(self) -> Vec<u8> {
        let table_end = size_of::<Header>() + self.sections.len() * size_of::<SectionEntry>();
        let mut blob = vec![0; table_end];
        let mut entries = Vec::new();
        for (kind, bytes) in &self.sections {
            blob.resize(blob.len().next_multiple_of(ALIGNMENT), 0);
            // The limits keep a blob far below 4 GiB.
            let (offset, length) = (blob.len() as u32, bytes.len() as u32);
            entries.push(SectionEntry {
                kind: *kind,
                version: format::SECTION_VERSION,
                flags: format::REQUIRED,
                offset,
                length,
            });
            blob.extend_from_slice(bytes);
        }
        let mut header = Header {
            magic: format::MAGIC,
            version: format::VERSION,
            rkyv_features: format::rkyv_features(),
            section_count: entries.len() as u32,
            length: blob.len() as u64,
            ..Header::zeroed()
        };
        blob[size_of::<Header>()..table_end].copy_from_slice(bytemuck::cast_slice(&entries));
        blob[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
        header.checksum = format::checksum(&blob);
        blob[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
        blob
    }
}

pub(super) fn plain<T>(items: &[T]) -> &[Plain<T>] {
    Plain::wrap_slice(items)
}

/// Appends to an array, and returns where the new items lie.
pub(super) fn append<T>(array: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Span {
    let start = array.len() as u32;
    array.extend(items);
    Span { start, end: array.len() as u32 }
}

/// The matrix in f32, unless it overflows.
pub(super) fn stored(matrix: &DAffine3) -> Option<StoredMatrix> {
    // Adding zero turns −0 into 0, so that equal matrices have equal bytes.
    Some(narrow(matrix))
        .filter(|m| m.is_finite())
        .map(|m| StoredMatrix(m.to_cols_array().map(|n| n + 0.0)))
}

/// A section's strings, each stored once.
#[derive(Default)]
pub(super) struct TextPool<'a> {
    pub bytes: Vec<u8>,
    known: HashMap<&'a str, Span>,
}

impl<'a> TextPool<'a> {
    pub(super) fn add(&mut self, text: &'a str) -> Span {
        if text.is_empty() {
            return Span::default();
        }
        *self.known.entry(text).or_insert_with(|| append(&mut self.bytes, text.bytes()))
    }
}
