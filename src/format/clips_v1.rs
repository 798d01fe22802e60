//! The clips section, version 1.

use bytemuck::{Pod, Zeroable};
use rkyv::Archive;
use rkyv::with::InlineAsBox;

use super::container::{Section, SectionId};
use super::error::{LoadError, ensure};
use super::plain::Plain;
use super::records::{ClipFacts, Span, all_finite, every, table};
use super::tracks::{ExactKey, TrackRecord, TrackTarget};
use crate::math::Component;

#[derive(Archive)]
#[cfg_attr(
    feature = "bake",
    expect(dead_code, reason = "this version is read, and no longer written")
)]
pub(crate) struct ClipsSectionV1<'a> {
    #[rkyv(with = InlineAsBox)]
    pub text: &'a [u8],
    #[rkyv(with = InlineAsBox)]
    pub clips: &'a [Plain<ClipRecordV1>],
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
    pub exact_tracks: &'a [Plain<TrackRecord>],
    #[rkyv(with = InlineAsBox)]
    pub exact_keys: &'a [Plain<ExactKey>],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ClipRecordV1 {
    pub facts: ClipFacts,
    /// The clip's frames: the times that its 16-bit keys refer to.
    pub times: Span,
    /// The rotation frames that the most tracks share. They are searched only once.
    pub common_frames: Span,
    pub constants: Span,
    pub rotation_tracks: Span,
    pub vector_tracks: Span,
    pub exact_tracks: Span,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Constant {
    pub target: TrackTarget,
    pub value: [f32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RotationTrack {
    pub track: TrackRecord,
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
    pub track: TrackRecord,
    pub min: [f32; 3],
    pub step: [f32; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct VectorKey {
    pub frame: u16,
    pub quantised: [u16; 3],
}

impl Section for ArchivedClipsSectionV1<'_> {
    const ID: SectionId = SectionId { kind: 3, version: 1, is_required: true };
}

impl ArchivedClipsSectionV1<'_> {
    #[inline]
    pub(crate) fn check(&self, joint_count: usize) -> Result<(), LoadError> {
        let clip_fits = |clip: &ClipRecordV1| {
            clip.facts.is_valid(self.text.len())
                & clip.times.fits(self.times.len())
                & clip.common_frames.fits(self.rotation_frames.len())
                & clip.constants.fits(self.constants.len())
                & clip.rotation_tracks.fits(self.rotation_tracks.len())
                & clip.vector_tracks.fits(self.vector_tracks.len())
                & clip.exact_tracks.fits(self.exact_tracks.len())
        };
        ensure(every(table(&self.clips), clip_fits), "clip ranges")?;

        let limits = |keys: usize| Limits { joints: joint_count as u32, keys: keys as u32 };
        let constants = table(&self.constants)
            .iter()
            .map(|&Constant { target, .. }| TrackRecord { target, keys: Span::default() });
        let vector_tracks = table(&self.vector_tracks).iter().map(|vector| vector.track);
        let rotation_tracks = table(&self.rotation_tracks).iter();
        let tracks_fit = every(rotation_tracks.clone(), |rotation| {
            rotation.frames().fits(self.rotation_frames.len())
        }) && limits(0).hold(constants)
            && limits(self.rotation_keys.len())
                .hold(rotation_tracks.map(|rotation| rotation.track))
            && limits(self.vector_keys.len()).hold(vector_tracks)
            && limits(self.exact_keys.len()).hold(table(&self.exact_tracks).iter().copied());
        ensure(tracks_fit, "clip tracks")
    }

    pub(crate) fn verify(&self) -> Result<(), LoadError> {
        let clip = |c: &ClipRecordV1| c.facts.is_finite();
        let finite = every(table(&self.clips), clip)
            && all_finite(table(&self.times))
            && every(table(&self.constants), |constant| all_finite(&constant.value))
            && every(table(&self.vector_tracks), |v| all_finite(&v.min) & all_finite(&v.step))
            && all_finite(bytemuck::cast_slice(table(&self.exact_keys)));
        ensure(finite, "a clip's numbers")?;
        ensure(str::from_utf8(&self.text).is_ok(), "clip names")
    }
}

struct Limits {
    joints: u32,
    keys: u32,
}

impl Limits {
    /// Whether every track's joint, part and keys exist. A difference that goes below zero sets
    /// the top bit, which is cheaper to collect than comparisons.
    #[inline]
    fn hold(&self, tracks: impl Iterator<Item = TrackRecord>) -> bool {
        let (last_joint, last_part) =
            (u64::from(self.joints).wrapping_sub(1), Component::ALL.len() as u64 - 1);
        let signs = |TrackRecord { target, keys }: TrackRecord| {
            last_joint.wrapping_sub(target.joint.into())
                | last_part.wrapping_sub(target.component.into())
                | u64::from(self.keys).wrapping_sub(keys.end.into())
                | u64::from(keys.end).wrapping_sub(keys.start.into())
        };
        tracks.map(signs).fold(0, |a, b| a | b) >> 63 == 0
    }
}
