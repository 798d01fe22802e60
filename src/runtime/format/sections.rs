//! The three sections and their records.
//!
//! Released layouts are frozen: new data goes into a new section kind or version.
#![cfg_attr(not(feature = "bake"), allow(dead_code, reason = "only the baker builds sections"))]

use bytemuck::{Pod, TransparentWrapper, Zeroable};
use glam::Mat4;
use rkyv::boxed::ArchivedBox;
use rkyv::with::InlineAsBox;
use rkyv::{Archive, Serialize};

use super::Plain;

/// The parent of a root, and the joint of an unbound slot.
pub(crate) const NO_JOINT: u16 = u16::MAX;
/// How many numbers of a rest transform are stored for every joint: translation, rotation, scale.
pub(crate) const REST_PLANES: usize = 10;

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
    pub(crate) fn of<T>(self, items: &[T]) -> &[T] {
        items.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    /// The string, unless it is absent (empty) or, in a damaged blob, not UTF-8.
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

#[derive(Archive, Serialize)]
pub(crate) struct SkeletonSection<'a> {
    pub facts: Plain<SkeletonFacts>,
    #[rkyv(with = InlineAsBox)]
    pub text: &'a [u8],
    /// SID, id and name of each joint.
    #[rkyv(with = InlineAsBox)]
    pub names: &'a [Plain<[Span; 3]>],
    #[rkyv(with = InlineAsBox)]
    pub parents: &'a [Plain<u16>],
    /// Bit 0: the source typed the node as a joint.
    #[rkyv(with = InlineAsBox)]
    pub flags: &'a [u8],
    #[rkyv(with = InlineAsBox)]
    pub local: &'a [Plain<StoredMatrix>],
    #[rkyv(with = InlineAsBox)]
    pub world: &'a [Plain<StoredMatrix>],
    /// One plane per number, so that a pose of any lane width is filled by copying runs.
    #[rkyv(with = InlineAsBox)]
    pub rest: &'a [Plain<f32>],
    #[rkyv(with = InlineAsBox)]
    pub shears: &'a [Plain<ShearRecord>],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SkeletonFacts {
    pub fingerprint: u64,
    pub meters_per_unit: f32,
    pub up_axis: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ShearRecord {
    pub joint: u32,
    pub shear: [f32; 3],
}

#[derive(Archive, Serialize)]
pub(crate) struct SkinsSection<'a> {
    #[rkyv(with = InlineAsBox)]
    pub text: &'a [u8],
    #[rkyv(with = InlineAsBox)]
    pub skins: &'a [Plain<SkinRecord>],
    #[rkyv(with = InlineAsBox)]
    pub slot_names: &'a [Plain<Span>],
    #[rkyv(with = InlineAsBox)]
    pub joints: &'a [Plain<u16>],
    #[rkyv(with = InlineAsBox)]
    pub inverse_bind: &'a [Plain<StoredMatrix>],
    /// Inverse bind × bind shape, so that a palette costs one multiply per slot.
    #[rkyv(with = InlineAsBox)]
    pub mesh_to_joint: &'a [Plain<StoredMatrix>],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SkinRecord {
    pub bind_shape: StoredMatrix,
    pub node_world: StoredMatrix,
    pub id: Span,
    pub geometry_id: Span,
    pub node_name: Span,
    pub slots: Span,
}

#[derive(Archive, Serialize)]
pub(crate) struct ClipsSection<'a> {
    #[rkyv(with = InlineAsBox)]
    pub text: &'a [u8],
    #[rkyv(with = InlineAsBox)]
    pub clips: &'a [Plain<ClipRecord>],
    #[rkyv(with = InlineAsBox)]
    pub times: &'a [Plain<f32>],
    #[rkyv(with = InlineAsBox)]
    pub constants: &'a [Plain<Constant>],
    #[rkyv(with = InlineAsBox)]
    pub rotation_tracks: &'a [Plain<RotationTrack>],
    /// Apart from the values, so that tracks can share them and a search reads many at once.
    #[rkyv(with = InlineAsBox)]
    pub rotation_frames: &'a [Plain<u16>],
    #[rkyv(with = InlineAsBox)]
    pub rotation_keys: &'a [Plain<[i16; 4]>],
    #[rkyv(with = InlineAsBox)]
    pub vector_tracks: &'a [Plain<VectorTrack>],
    #[rkyv(with = InlineAsBox)]
    pub vector_keys: &'a [Plain<VectorKey>],
    #[rkyv(with = InlineAsBox)]
    pub exact_tracks: &'a [Plain<Track>],
    #[rkyv(with = InlineAsBox)]
    pub exact_keys: &'a [Plain<ExactKey>],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClipRecord {
    pub name: Span,
    pub start: f32,
    pub duration: f32,
    pub position_error: f32,
    pub angle_error_degrees: f32,
    /// The clip's frames: the times that its 16-bit keys refer to.
    pub times: Span,
    /// The rotation frames that the most tracks share. They are searched only once.
    pub common_frames: Span,
    pub constants: Span,
    pub rotation_tracks: Span,
    pub vector_tracks: Span,
    pub exact_tracks: Span,
}

/// A part of a local transform. Its number is what a [`Target`] stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Translation = 0,
    Rotation = 1,
    Scale = 2,
    Shear = 3,
}

impl Part {
    pub(crate) const ALL: [Self; 4] = [Self::Translation, Self::Rotation, Self::Scale, Self::Shear];
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Target {
    pub joint: u16,
    pub part: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Constant {
    pub target: Target,
    pub value: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Track {
    pub target: Target,
    pub keys: Span,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RotationTrack {
    pub track: Track,
    /// Where the frames of its keys start.
    pub first_frame: u32,
}

impl RotationTrack {
    #[inline]
    pub(crate) fn frames(&self) -> Span {
        let count = self.track.keys.end.wrapping_sub(self.track.keys.start);
        Span { start: self.first_frame, end: self.first_frame.wrapping_add(count) }
    }
}

/// A key's value is `min + step × quantised`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct VectorTrack {
    pub track: Track,
    pub min: [f32; 3],
    pub step: [f32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct VectorKey {
    pub frame: u16,
    pub quantised: [u16; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ExactKey {
    pub time: f32,
    pub value: [f32; 4],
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

pub(crate) fn all_finite(numbers: &[f32]) -> bool {
    every(numbers, |number| number.is_finite())
}
