//! Assembles sections into a blob.

use bytemuck::{TransparentWrapper, Zeroable};
use foldhash::HashMap;
use glam::DAffine3;
use rkyv::api::high::HighSerializer;
use rkyv::rancor::Failure;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;

use crate::diagnostic::{Code, Finding};
use crate::format::container::{self, ALIGNMENT, Container, Header, Section, SectionEntry};
use crate::format::plain::Plain;
use crate::format::records::{Span, StoredMatrix};
use crate::math::narrow;
use crate::runtime::{Kernel, Rig};

/// Sections are serialized straight into the blob's buffer. The table before them has no known
/// length until the end, so they move up once to make room for it.
#[derive(Default)]
pub(crate) struct BlobWriter {
    bytes: Vec<u8>,
    /// Their offsets are into `bytes`.
    entries: Vec<SectionEntry>,
}

impl BlobWriter {
    /// Makes room for a large section, so that the buffer does not grow in many steps.
    pub(crate) fn reserve(&mut self, bytes: usize) {
        self.bytes.reserve(bytes);
    }

    pub(crate) fn add<S>(&mut self, section: &S) -> Result<(), Finding>
    where
        S: for<'a, 'w> rkyv::Serialize<HighSerializer<&'w mut Vec<u8>, ArenaHandle<'a>, Failure>>,
        S::Archived: Section,
    {
        let too_large =
            |_| Finding::new(Code::Limit, None, "the rig is too large for rkyv's pointer width");
        let start = self.bytes.len().next_multiple_of(ALIGNMENT);
        self.bytes.resize(start, 0);
        rkyv::api::high::to_bytes_in(section, &mut self.bytes).map_err(too_large)?;
        let id = S::Archived::ID;
        // The limits keep a blob far below 4 GiB.
        self.entries.push(SectionEntry {
            kind: id.kind,
            version: id.version,
            flags: if id.is_required { container::REQUIRED } else { 0 },
            offset: start as u32,
            length: (self.bytes.len() - start) as u32,
        });
        Ok(())
    }

    /// Shows the sections so far as a rig, which computes the same bits on every machine.
    pub(crate) fn view<T>(
        &self,
        look: impl FnOnce(Rig<'_>) -> Result<T, Finding>,
    ) -> Result<T, Finding> {
        let mut copy = AlignedVec::<ALIGNMENT>::new();
        let mut bytes = &self.bytes[..];
        if !bytes.as_ptr().addr().is_multiple_of(ALIGNMENT) {
            copy.extend_from_slice(bytes);
            bytes = &copy;
        }
        let container = Container { header: &Header::zeroed(), entries: &self.entries, bytes };
        let rig = Rig::from_container(container).expect("the baker's own sections are sound");
        look(rig.with_kernel(Kernel::Portable))
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        let Self { bytes: mut blob, mut entries } = self;
        let table_end = size_of::<Header>() + entries.len() * size_of::<SectionEntry>();
        let first_section = table_end.next_multiple_of(ALIGNMENT);
        blob.reserve_exact(first_section);
        blob.splice(..0, std::iter::repeat_n(0, first_section));
        blob.shrink_to_fit();
        entries.iter_mut().for_each(|entry| entry.offset += first_section as u32);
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
