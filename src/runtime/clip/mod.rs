//! Animation clips, played in place.

mod binding;
mod names;
mod playhead;
mod root_motion;
mod validate;

use core::fmt;

pub use binding::Binding;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(super) use playhead::KeyPair;
pub(super) use playhead::Playhead;
pub use root_motion::{RootMotion, RootPath};
pub(super) use validate::{check, verify};

use super::format::{
    ArchivedClipsSection, ClipRecord, Constant, ExactKey, RotationTrack, Track, VectorKey,
    VectorTrack, table,
};
use super::{JointIndex, Pose, PoseError, Skeleton};

type Section = ArchivedClipsSection<'static>;

/// What a time outside a clip means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Playback {
    /// The first pose holds before the clip, and the last one after it.
    Clamp,
    /// The clip repeats in both directions.
    Loop,
}

/// One animation of a rig's skeleton.
#[derive(Clone, Copy)]
pub struct Clip<'a> {
    skeleton: Skeleton<'a>,
    section: &'a Section,
    record: &'a ClipRecord,
}

impl<'a> Clip<'a> {
    #[inline]
    pub(super) fn new(
        skeleton: Skeleton<'a>,
        section: &'a Section,
        record: &'a ClipRecord,
    ) -> Self {
        Self { skeleton, section, record }
    }

    /// The name that the source or `rigbake.toml` gave, else the source file's stem.
    pub fn name(self) -> &'a str {
        self.record.name.text(&self.section.text).unwrap_or_default()
    }

    /// The skeleton that the clip was baked with.
    pub fn skeleton(self) -> Skeleton<'a> {
        self.skeleton
    }

    /// Where the clip began on the source's timeline, in seconds. Its own time starts at 0.
    pub fn start(self) -> f32 {
        self.record.start
    }

    /// The length in seconds.
    #[inline]
    pub fn duration(self) -> f32 {
        self.record.duration
    }

    /// The furthest that the baker saw compression move a joint in world space, in the rig's units.
    pub fn position_error(self) -> f32 {
        self.record.position_error
    }

    /// The furthest that the baker saw compression turn a joint's axes in world space, in degrees.
    pub fn angle_error_degrees(self) -> f32 {
        self.record.angle_error_degrees
    }

    /// How many bytes of the blob the clip takes.
    pub fn byte_size(self) -> usize {
        fn keys(tracks: impl Iterator<Item = Track>) -> usize {
            tracks
                .map(|track| track.keys.end.saturating_sub(track.keys.start) as usize)
                .fold(0, usize::saturating_add)
        }
        // A clip's frames lie together, whichever tracks share them.
        let frames = self.rotation_tracks().iter().map(RotationTrack::frames);
        let (first, end) =
            (frames.clone().map(|span| span.start).min(), frames.map(|span| span.end).max());
        let frames = end.unwrap_or(0).saturating_sub(first.unwrap_or(0)) as usize;
        [
            size_of::<ClipRecord>() + self.name().len(),
            size_of_val(self.times()) + size_of_val(self.constants()),
            size_of_val(self.rotation_tracks())
                + size_of_val(self.vector_tracks())
                + size_of_val(self.exact_tracks()),
            frames.saturating_mul(size_of::<u16>()),
            keys(self.rotation_tracks().iter().map(|r| r.track))
                .saturating_mul(size_of::<[i16; 4]>()),
            keys(self.vector_tracks().iter().map(|v| v.track))
                .saturating_mul(size_of::<VectorKey>()),
            keys(self.exact_tracks().iter().copied()).saturating_mul(size_of::<ExactKey>()),
        ]
        .into_iter()
        .fold(0, usize::saturating_add)
    }

    /// The joints that the clip moves away from their rest transform. A joint can come up more
    /// than once, and the order means nothing.
    pub fn keyed_joints(self) -> impl Iterator<Item = JointIndex> + Clone {
        let tracks = self
            .rotation_tracks()
            .iter()
            .map(|rotation| &rotation.track)
            .chain(self.exact_tracks());
        let tracks = tracks.chain(self.vector_tracks().iter().map(|vector| &vector.track));
        let targets =
            tracks.map(|track| track.target).chain(self.constants().iter().map(|c| c.target));
        targets.map(move |target| JointIndex::new(target.joint, self.skeleton.fingerprint()))
    }

    /// Writes every joint of `pose` as the clip has it `time` seconds in. Joints without keys get
    /// their rest transform. A time that is NaN, or infinite in a loop, counts as 0.
    ///
    /// There is no state to keep: a seek costs the same as playing forward.
    #[inline]
    pub fn sample(
        self,
        time: f32,
        playback: Playback,
        pose: &mut Pose<'_>,
    ) -> Result<(), PoseError> {
        pose.identity.expect(self.skeleton.identity())?;
        self.skeleton.kernel.sample(&self.playhead(time, playback), pose.blocks_mut());
        Ok(())
    }

    #[inline]
    fn playhead(self, time: f32, playback: Playback) -> Playhead<'a> {
        Playhead::new(self, self.wrap(time, playback).1)
    }

    /// How many whole loops lie before a time, and the time within the clip.
    #[inline]
    fn wrap(self, time: f32, playback: Playback) -> (i64, f32) {
        let duration = self.duration();
        if (0.0..duration).contains(&time) {
            return (0, time);
        }
        if playback == Playback::Clamp {
            return (0, if time >= duration { duration } else { 0.0 });
        }
        let remainder = time % duration;
        if remainder.is_nan() {
            return (0, 0.0);
        }
        let within = if remainder < 0.0 { remainder + duration } else { remainder };
        let loops = (f64::from(time) - f64::from(within)) / f64::from(duration);
        ((loops + if loops < 0.0 { -0.5 } else { 0.5 }) as i64, within)
    }

    #[inline]
    fn times(self) -> &'a [f32] {
        self.record.times.of(table(&self.section.times))
    }

    #[inline]
    fn constants(self) -> &'a [Constant] {
        self.record.constants.of(table(&self.section.constants))
    }

    #[inline]
    fn rotation_tracks(self) -> &'a [RotationTrack] {
        self.record.rotation_tracks.of(table(&self.section.rotation_tracks))
    }

    #[inline]
    fn vector_tracks(self) -> &'a [VectorTrack] {
        self.record.vector_tracks.of(table(&self.section.vector_tracks))
    }

    #[inline]
    fn exact_tracks(self) -> &'a [Track] {
        self.record.exact_tracks.of(table(&self.section.exact_tracks))
    }
}

impl fmt::Debug for Clip<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Clip")
            .field("name", &self.name())
            .field("duration", &self.duration())
            .finish()
    }
}
