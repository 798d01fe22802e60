//! Reads the values of a clip's tracks at one time.

use glam::{Vec3, Vec4};

use super::Clip;
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::format::{
    Part, RotationTrack, Span, Target, Track, VectorKey, VectorTrack, table,
};
use crate::runtime::pose::write_rest;

pub(in crate::runtime) struct Playhead<'a> {
    clip: Clip<'a>,
    pub time: f32,
    /// The clip's last frame at or before the time. Tracks search for this small number.
    pub frame: u16,
    times: &'a [f32],
    pub rotation_frames: &'a [u16],
    rotation_keys: &'a [[i16; 4]],
    /// The first of the clip's common frames, and the segment among them.
    common: (u32, Option<Segment>),
}

/// The key that a track has last reached, counted from its first, with its time and the next's.
type Segment = (usize, [f32; 2]);

/// A rotation key and the next.
pub(in crate::runtime) type KeyPair = [[i16; 4]; 2];

impl<'a> Playhead<'a> {
    #[inline]
    pub(super) fn new(clip: Clip<'a>, time: f32) -> Self {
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
        Self { common: (common.start, playhead.segment(common, search)), ..playhead }
    }

    /// Writes every joint, with the kernel's own writer of rotation tracks, which also normalises.
    #[inline(always)]
    pub(in crate::runtime) fn write_pose(
        &self,
        blocks: &mut [PoseBlock],
        write_rotations: impl Fn(&[RotationTrack], &mut [PoseBlock]),
    ) {
        write_rest(self.clip.skeleton, blocks);
        write_rotations(self.clip.rotation_tracks(), blocks);
        self.other_values(|_| true, |joint, part, value| block::set(blocks, joint, part, value));
        if !self.clip.exact_tracks().is_empty() {
            block::normalize_all(blocks);
        }
    }

    /// Visits the value of each track of the wanted joints. Rotations are not of unit length.
    pub(super) fn values(
        &self,
        wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(usize, Part, Vec4),
    ) {
        for rotation in self.clip.rotation_tracks() {
            let joint = usize::from(rotation.track.target.joint);
            if let Some(value) = wanted(joint).then(|| self.rotation(rotation)).flatten() {
                visit(joint, Part::Rotation, value);
            }
        }
        self.other_values(wanted, visit);
    }

    #[inline(always)]
    fn other_values(
        &self,
        wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(usize, Part, Vec4),
    ) {
        let wanted = |target: Target| wanted(target.joint.into());
        let mut visit = |target: Target, value: Option<Vec4>| {
            if let (Some(&part), Some(value)) = (Part::ALL.get(usize::from(target.part)), value) {
                visit(target.joint.into(), part, value);
            }
        };
        for constant in self.clip.constants().iter().filter(|c| wanted(c.target)) {
            visit(constant.target, Some(Vec4::from_array(constant.value)));
        }
        for vector in self.clip.vector_tracks().iter().filter(|v| wanted(v.track.target)) {
            visit(vector.track.target, self.vector(vector));
        }
        for track in self.clip.exact_tracks().iter().filter(|track| wanted(track.target)) {
            visit(track.target, self.exact(track));
        }
    }

    /// The key that has last been reached, given the keys' frames.
    #[inline(always)]
    pub(in crate::runtime) fn search(&self, frames: Span) -> Option<usize> {
        last_reached(frames.of(self.rotation_frames), |&frame| frame <= self.frame)
    }

    #[inline(always)]
    fn segment(
        &self,
        frames: Span,
        search: impl Fn(&Self, Span) -> Option<usize>,
    ) -> Option<Segment> {
        let key = search(self, frames)?;
        let pair =
            self.rotation_frames.get((frames.start as usize).wrapping_add(key)..)?.first_chunk()?;
        Some((key, self.times_of(*pair)?))
    }

    /// The keys around the playhead and the progress between them, if these tracks are those of
    /// the joints from `first_joint` on, and all have the clip's common frames.
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    #[inline(always)]
    pub(in crate::runtime) fn common_keys(
        &self,
        tracks: &[RotationTrack; block::LANES],
        first_joint: usize,
    ) -> Option<([KeyPair; block::LANES], f32)> {
        let (first_frame, (key, times)) = (self.common.0, self.common.1?);
        let [.., last] = tracks;
        let others = tracks.iter().fold(0, |bits, track| bits | track.first_frame ^ first_frame);
        if others != 0 || usize::from(last.track.target.joint) != first_joint + block::LANES - 1 {
            return None;
        }
        let (later, mut pairs) = (self.rotation_keys.get(key..)?, [[[0; 4]; 2]; block::LANES]);
        for (pair, rotation) in pairs.iter_mut().zip(tracks) {
            let start = rotation.track.keys.start as usize;
            *pair = *later.get(start..start.wrapping_add(2))?.first_chunk()?;
        }
        Some((pairs, self.progress(times)))
    }

    /// The keys around the playhead and their times, found with the kernel's own [`search`](Self::search).
    #[inline(always)]
    pub(in crate::runtime) fn rotation_keys(
        &self,
        rotation: &RotationTrack,
        search: impl Fn(&Self, Span) -> Option<usize>,
    ) -> Option<(KeyPair, [f32; 2])> {
        let (key, times) = match self.common {
            (first_frame, Some(segment)) if first_frame == rotation.first_frame => segment,
            _ => self.segment(rotation.frames(), search)?,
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
    pub(in crate::runtime) fn rotation(&self, rotation: &RotationTrack) -> Option<Vec4> {
        let ([from, to], times) = self.rotation_keys(rotation, Self::search)?;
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
    fn exact(&self, track: &Track) -> Option<Vec4> {
        let keys = track.keys.of(table(&self.clip.section.exact_keys));
        let [from, to] =
            keys.get(last_reached(keys, |key| key.time <= self.time)?..)?.first_chunk()?;
        Some(self.mix(from.value.into(), to.value.into(), [from.time, to.time]))
    }

    #[inline(always)]
    fn times_of(&self, [from, to]: [u16; 2]) -> Option<[f32; 2]> {
        Some([*self.times.get(usize::from(from))?, *self.times.get(usize::from(to))?])
    }

    #[inline(always)]
    fn mix(&self, from: Vec4, to: Vec4, times: [f32; 2]) -> Vec4 {
        let progress = self.progress(times);
        from * (1.0 - progress) + to * progress
    }

    #[inline(always)]
    fn progress(&self, [from, to]: [f32; 2]) -> f32 {
        // A step at the clip's end divides 0 by 0, and NaN fails the comparison.
        let progress = (self.time - from) / (to - from);
        if progress < 1.0 { progress } else { 1.0 }
    }
}

/// The index of the last key that has been reached, but never of the very last key.
#[inline(always)]
fn last_reached<K>(keys: &[K], is_reached: impl FnMut(&K) -> bool) -> Option<usize> {
    let [_, inner @ .., _] = keys else { return None };
    Some(inner.partition_point(is_reached))
}
