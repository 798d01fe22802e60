//! The clips section, version 2.
//!
//! A clip is a list of segments, each of which holds all that is needed to play its stretch of
//! time. A segment has up to 64 frames. Its moving tracks are packed in groups of up to eight,
//! and a group has keys at the frames that its mask names.

use bytemuck::{Pod, Zeroable};
use rkyv::with::InlineAsBox;
use rkyv::{Archive, Serialize};

use super::container::{Section, SectionId};
use super::error::{LoadError, ensure};
use super::plain::Plain;
use super::records::{ClipFacts, Span, all_finite, every, table};
use super::tracks::{ExactKey, TrackRecord};
use crate::math::Component;

pub(crate) const MOST_FRAMES: usize = 64;
/// With this many bits per number, a row of eight fits one 16-byte load.
pub(crate) const MOST_BITS: u32 = 15;
/// A reader may load this many bytes from the start of any part of `data`.
pub(crate) const READ_AHEAD: usize = 96;
/// What 1 stands for in the least value of a rotation's range.
pub(crate) const RANGE_UNIT: f32 = 1.0 / 16_384.0;
/// The first of a transform's thirteen numbers that each [`Component`] has, and their end.
pub(crate) const FIRST_ROWS: [usize; 5] = [0, 3, 7, 10, 13];

#[derive(Archive, Serialize)]
pub(crate) struct ClipsSectionV2<'a> {
    #[rkyv(with = InlineAsBox)]
    pub text: &'a [u8],
    #[rkyv(with = InlineAsBox)]
    pub clips: &'a [Plain<ClipRecordV2>],
    #[rkyv(with = InlineAsBox)]
    pub segments: &'a [Plain<SegmentRecord>],
    #[rkyv(with = InlineAsBox)]
    pub times: &'a [Plain<f32>],
    #[rkyv(with = InlineAsBox)]
    pub data: &'a [u8],
    #[rkyv(with = InlineAsBox)]
    pub exact_tracks: &'a [Plain<TrackRecord>],
    #[rkyv(with = InlineAsBox)]
    pub exact_keys: &'a [Plain<ExactKey>],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClipRecordV2 {
    pub facts: ClipFacts,
    pub segments: Span,
    /// How many bytes of all arrays belong to the clip.
    pub bytes: u32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SegmentRecord {
    /// The time of its first frame.
    pub start: f32,
    /// A hint for finding a frame without a search.
    pub frames_per_second: f32,
    pub times: Span,
    /// Where the constants' placements start in `data`. Their values follow them.
    pub constants: u32,
    pub constant_placements: u32,
    /// Where the groups start in `data`: first those of rotations, then those of single numbers.
    pub groups: u32,
    pub rotation_groups: u32,
    pub scalar_groups: u32,
    pub exact_tracks: Span,
}

/// The start of a group. Its ranges follow, then its placements, then its keys.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct GroupHeader {
    /// Bit n says that the group has a key at the segment's frame n.
    pub key_mask: u64,
    /// Of the whole group.
    pub bytes: u16,
    pub rows: [RowLayout; 3],
    /// How many tracks the group has.
    pub lanes: u8,
    /// Where the placements and the keys start, from the start of the group.
    pub placements: u8,
    pub keys: u8,
}

/// How one row of a key is packed: the bits of a number in the low four bits, and the bytes of the
/// whole row in the high four.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct RowLayout(u8);

impl RowLayout {
    pub(crate) fn new(bits_per_number: u32, bytes: usize) -> Self {
        Self((bytes << 4) as u8 | bits_per_number as u8)
    }

    #[inline(always)]
    pub(crate) fn bits_per_number(self) -> usize {
        usize::from(self.0) & 0xF
    }

    #[inline(always)]
    pub(crate) fn bytes(self) -> usize {
        usize::from(self.0) >> 4
    }
}

/// Hands the next few tracks or constants to some of eight neighbouring joints.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Placement {
    /// The first joint, divided by eight, in little-endian bytes.
    pub block: [u8; 2],
    /// Which of a transform's thirteen numbers. A rotation fills four from there.
    pub row: u8,
    /// Bit n stands for the block's joint n.
    pub lanes: u8,
}

impl Placement {
    #[inline(always)]
    pub(crate) fn block(self) -> usize {
        u16::from_le_bytes(self.block).into()
    }
}

impl Section for ArchivedClipsSectionV2<'_> {
    const ID: SectionId = SectionId { kind: 3, version: 2, is_required: true };
}

impl ArchivedClipsSectionV2<'_> {
    /// Checks only the clips' records. Playing checks each further offset as it follows it.
    #[inline]
    pub(crate) fn check(&self) -> Result<(), LoadError> {
        let fits = |clip: &ClipRecordV2| {
            clip.facts.is_valid(self.text.len()) & clip.segments.fits(self.segments.len())
        };
        ensure(every(table(&self.clips), fits), "clip ranges")
    }

    /// Checks the records and the exact tracks. The runtime checks the groups by walking them.
    pub(crate) fn verify(&self, joint_count: usize) -> Result<(), LoadError> {
        let is_finite = every(table(&self.clips), |clip| clip.facts.is_finite())
            && all_finite(table(&self.times))
            && all_finite(bytemuck::cast_slice(table(&self.exact_keys)));
        ensure(is_finite, "a clip's numbers")?;
        let segment_fits = |segment: &SegmentRecord| {
            let times = segment.times.of(table(&self.times));
            (2..=MOST_FRAMES).contains(&times.len())
                && times.is_sorted()
                && times.first() == Some(&segment.start)
                && segment.exact_tracks.fits(self.exact_tracks.len())
        };
        ensure(every(table(&self.segments), segment_fits), "clip segments")?;
        let track_fits = |track: &TrackRecord| {
            usize::from(track.target.joint) < joint_count
                && usize::from(track.target.component) < Component::ALL.len()
                && track.keys.of(table(&self.exact_keys)).len() >= 2
        };
        ensure(every(table(&self.exact_tracks), track_fits), "clip tracks")?;
        ensure(str::from_utf8(&self.text).is_ok(), "clip names")
    }
}
