//! What the sections share: spans, matrices, and quick checks on whole arrays.

use bytemuck::{Pod, TransparentWrapper, Zeroable};
use glam::Mat4;
use rkyv::boxed::ArchivedBox;

use super::plain::Plain;

/// The parent of a root, and the joint of an unbound slot.
pub(crate) const NO_JOINT: u16 = u16::MAX;

/// The contents of an archived array.
#[inline]
pub(crate) fn table<T>(archived: &ArchivedBox<[Plain<T>]>) -> &[T] {
    Plain::peel_slice(archived.get())
}

/// A half-open range of a section's text or of one of its arrays.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Whether the span is a range within `len` elements. Branch-free, so that checks vectorise.
    #[inline]
    pub(crate) fn fits(self, len: usize) -> bool {
        (self.start <= self.end) & (self.end <= len as u32)
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        self.end.saturating_sub(self.start) as usize
    }

    #[inline]
    pub(crate) fn of<T>(self, items: &[T]) -> &[T] {
        items.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    /// The string, unless it is absent (empty) or, in a damaged blob, not UTF-8.
    #[inline(never)]
    pub(crate) fn text(self, pool: &[u8]) -> Option<&str> {
        str::from_utf8(self.of(pool)).ok().filter(|text| !text.is_empty())
    }
}

/// Sixteen numbers, column by column, aligned for any build of glam.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub(crate) struct StoredMatrix(pub [f32; 16]);

#[inline]
pub(crate) fn matrices(stored: &[StoredMatrix]) -> &[Mat4] {
    bytemuck::cast_slice(stored)
}

/// Whether a test holds for every item. Unlike `Iterator::all` it never branches, so it vectorises.
#[inline]
pub(crate) fn every<T>(items: impl IntoIterator<Item = T>, test: impl Fn(T) -> bool) -> bool {
    items.into_iter().fold(true, |all, item| all & test(item))
}

/// Whether no span starts or ends past `len`. For the many spans of names this is several times
/// faster than [`Span::fits`], and a backwards one reads as an absent name.
#[inline]
pub(crate) fn all_within(spans: &[Span], len: usize) -> bool {
    let offsets: &[u32] = bytemuck::cast_slice(spans);
    let signs =
        offsets.iter().fold(0, |signs, &offset| signs | offset | (len as u32).wrapping_sub(offset));
    signs >> 31 == 0
}

/// Not inlined: each of its many callers would get a vectorised loop of its own.
#[inline(never)]
pub(crate) fn all_finite(numbers: &[f32]) -> bool {
    every(numbers, |number| number.is_finite())
}

/// What every layout of a clip starts with.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClipFacts {
    pub name: Span,
    pub start: f32,
    pub duration: f32,
    pub position_error: f32,
    pub angle_error_degrees: f32,
}

impl ClipFacts {
    #[inline]
    pub(crate) fn is_valid(&self, text_length: usize) -> bool {
        self.name.fits(text_length) & (0.0..=f32::MAX).contains(&self.duration)
    }

    pub(crate) fn is_finite(&self) -> bool {
        all_finite(&[self.start, self.position_error, self.angle_error_degrees])
    }
}
