//! Reads the values of a clip's tracks at one time.

use glam::{Vec3, Vec4};

use super::tables::ClipV1;
use crate::format::clips_v1::{RotationTrack, VectorKey, VectorTrack};
use crate::format::records::{Span, table};
use crate::format::tracks::TrackTarget;
use crate::math::{Component, unit_quaternion};
use crate::runtime::clip::exact::play_exact;
use crate::runtime::clip::sink::Sink;
use crate::runtime::clip::v2::group::progress;

pub(crate) struct Playhead<'a> {
    clip: ClipV1<'a>,
    time: f32,
    /// The clip's last frame at or before the time. Tracks search for this small number.
    frame: u16,
    times: &'a [f32],
    rotation_frames: &'a [u16],
    rotation_keys: &'a [[i16; 4]],
    /// The first of the clip's common frames, and the segment among them.
    common: (u32, Option<KeyInterval>),
}

/// The key that a track has last reached, counted from its first, with its time and the next's.
type KeyInterval = (usize, [f32; 2]);

impl<'a> Playhead<'a> {
    #[inline]
    pub(crate) fn new(clip: ClipV1<'a>, time: f32) -> Self {
        let (times, common) = (clip.times(), clip.record.common_frames);
        let playhead = Self {
            clip,
            time,
            frame: times.partition_point(|&frame| frame <= time).saturating_sub(1) as u16,
            times,
            rotation_frames: table(&clip.section.rotation_frames),
            rotation_keys: table(&clip.section.rotation_keys),
            common: (0, None),
        };
        // Common frames that are all the frames need no search of their own.
        let search = |playhead: &Self, frames: Span| match frames.of(playhead.rotation_frames).len()
        {
            count if count == times.len() => Some(count.checked_sub(2)?.min(playhead.frame.into())),
            _ => playhead.search(frames),
        };
        Self { common: (common.start, playhead.interval(common, search)), ..playhead }
    }

    /// Hands the sink the value of each track.
    pub(crate) fn play(&self, sink: &mut impl Sink) {
        let mut put = |target: TrackTarget, value: Option<Vec4>| {
            if let (Some(&component), Some(value)) =
                (Component::ALL.get(usize::from(target.component)), value)
            {
                sink.put_one(
                    target.joint.into(),
                    component,
                    if component == Component::Rotation { unit_quaternion(value) } else { value },
                );
            }
        };
        for rotation in self.clip.rotation_tracks() {
            put(rotation.track.target, self.rotation(rotation));
        }
        for constant in self.clip.constants() {
            put(constant.target, Some(Vec4::from_array(constant.value)));
        }
        for vector in self.clip.vector_tracks() {
            put(vector.track.target, self.vector(vector));
        }
        play_exact(self.clip.exact_tracks(), table(&self.clip.section.exact_keys), self.time, sink);
    }

    /// The key that has last been reached, given the keys' frames.
    #[inline(always)]
    fn search(&self, frames: Span) -> Option<usize> {
        last_reached(frames.of(self.rotation_frames), |&frame| frame <= self.frame)
    }

    #[inline(always)]
    fn interval(
        &self,
        frames: Span,
        search: impl Fn(&Self, Span) -> Option<usize>,
    ) -> Option<KeyInterval> {
        let key = search(self, frames)?;
        let pair =
            self.rotation_frames.get((frames.start as usize).wrapping_add(key)..)?.first_chunk()?;
        Some((key, self.times_of(*pair)?))
    }

    /// The keys around the playhead and their times.
    #[inline(always)]
    fn rotation_keys(&self, rotation: &RotationTrack) -> Option<([[i16; 4]; 2], [f32; 2])> {
        let (key, times) = match self.common {
            (first_frame, Some(interval)) if first_frame == rotation.first_frame => interval,
            _ => self.interval(rotation.frames(), Self::search)?,
        };
        Some((
            *self
                .rotation_keys
                .get((rotation.track.keys.start as usize).wrapping_add(key)..)?
                .first_chunk()?,
            times,
        ))
    }

    #[inline(always)]
    fn rotation(&self, rotation: &RotationTrack) -> Option<Vec4> {
        let ([from, to], times) = self.rotation_keys(rotation)?;
        let widen = |key: [i16; 4]| Vec4::from_array(key.map(f32::from));
        Some(self.mix(widen(from), widen(to), times))
    }

    #[inline(always)]
    fn vector(&self, vector: &VectorTrack) -> Option<Vec4> {
        let keys = vector.track.keys.of(table(&self.clip.section.vector_keys));
        let [from, to] =
            keys.get(last_reached(keys, |key| key.frame <= self.frame)?..)?.first_chunk()?;
        let widen = |key: &VectorKey| Vec3::from(key.quantised.map(f32::from)).extend(0.0);
        let quantised = self.mix(widen(from), widen(to), self.times_of([from.frame, to.frame])?);
        Some(Vec3::from(vector.min).extend(0.0) + Vec3::from(vector.step).extend(0.0) * quantised)
    }

    #[inline(always)]
    fn times_of(&self, [from, to]: [u16; 2]) -> Option<[f32; 2]> {
        Some([*self.times.get(usize::from(from))?, *self.times.get(usize::from(to))?])
    }

    #[inline(always)]
    fn mix(&self, from: Vec4, to: Vec4, times: [f32; 2]) -> Vec4 {
        let progress = progress(times[0], times[1], self.time);
        from * (1.0 - progress) + to * progress
    }
}

/// The index of the last key that has been reached, but never of the very last key.
#[inline(always)]
fn last_reached<K>(keys: &[K], is_reached: impl FnMut(&K) -> bool) -> Option<usize> {
    let [_, inner @ .., _] = keys else { return None };
    Some(inner.partition_point(is_reached))
}
