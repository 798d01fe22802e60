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

/// A rotation key and the next, and their times.
type RotationKeys = ([[i16; 4]; 2], [f32; 2]);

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
        Self { common: (common.start, playhead.segment(common, Self::search)), ..playhead }
    }

    /// Writes every joint, with the kernel's own writer of rotation tracks.
    #[inline(always)]
    pub(in crate::runtime) fn write_pose(
        &self,
        blocks: &mut [PoseBlock],
        write_rotations: impl Fn(&[RotationTrack], &mut [PoseBlock]),
    ) {
        write_rest(self.clip.skeleton, blocks);
        write_rotations(self.clip.rotation_tracks(), blocks);
        self.other_values(|_| true, |joint, part, value| block::set(blocks, joint, part, value));
        blocks.iter_mut().for_each(|block| block::normalize(&mut block.0.rotation));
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

    /// The keys around the playhead, found with the kernel's own [`search`](Self::search).
    #[inline(always)]
    pub(in crate::runtime) fn rotation_keys(
        &self,
        rotation: &RotationTrack,
        search: impl Fn(&Self, Span) -> Option<usize>,
    ) -> Option<RotationKeys> {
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
    fn mix(&self, from: Vec4, to: Vec4, [from_time, to_time]: [f32; 2]) -> Vec4 {
        // A step at the clip's end divides 0 by 0, and NaN fails the comparison.
        let progress = (self.time - from_time) / (to_time - from_time);
        let progress = if progress < 1.0 { progress } else { 1.0 };
        from * (1.0 - progress) + to * progress
    }
}

/// The index of the last key that has been reached, but never of the very last key.
#[inline(always)]
fn last_reached<K>(keys: &[K], is_reached: impl FnMut(&K) -> bool) -> Option<usize> {
    let [_, inner @ .., _] = keys else { return None };
    Some(inner.partition_point(is_reached))
}
