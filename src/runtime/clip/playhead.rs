//! Reads the values of a clip's tracks at one time.

use glam::{Vec3, Vec4};

use super::Clip;
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::format::{Part, Target, Track, VectorKey, VectorTrack, table};
use crate::runtime::pose::write_rest;

pub(in crate::runtime) struct Playhead<'a> {
    clip: Clip<'a>,
    time: f32,
    /// The clip's last frame at or before the time. Tracks search for this small number.
    pub frame: u16,
    times: &'a [f32],
    pub rotation_frames: &'a [u16],
    pub rotation_keys: &'a [[i16; 4]],
}

impl<'a> Playhead<'a> {
    #[inline]
    pub(super) fn new(clip: Clip<'a>, time: f32) -> Self {
        let times = clip.times();
        Self {
            clip,
            time,
            frame: times.partition_point(|&frame| frame <= time).saturating_sub(1) as u16,
            times,
            rotation_frames: table(&clip.section.rotation_frames),
            rotation_keys: table(&clip.section.rotation_keys),
        }
    }

    /// Writes every joint, with the kernel's own reader of rotation tracks.
    #[inline(always)]
    pub(in crate::runtime) fn write_pose(
        &self,
        blocks: &mut [PoseBlock],
        rotation: impl Fn(&Self, &Track) -> Option<Vec4>,
    ) {
        write_rest(self.clip.skeleton, blocks);
        for track in self.clip.rotation_tracks() {
            if let Some(value) = rotation(self, track) {
                block::set(blocks, track.target.joint.into(), Part::Rotation, value);
            }
        }
        self.other_values(|_| true, |joint, part, value| block::set(blocks, joint, part, value));
        blocks.iter_mut().for_each(|block| block::normalize(&mut block.0.rotation));
    }

    /// Visits the value of each track of the wanted joints. Rotations are not of unit length.
    pub(super) fn values(
        &self,
        wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(usize, Part, Vec4),
    ) {
        for track in self.clip.rotation_tracks() {
            let joint = usize::from(track.target.joint);
            if let Some(value) = wanted(joint).then(|| self.rotation(track)).flatten() {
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

    #[inline(always)]
    pub(in crate::runtime) fn rotation(&self, track: &Track) -> Option<Vec4> {
        let frames = track.keys.of(self.rotation_frames);
        let key = track.keys.start as usize + segment(frames, |&frame| frame <= self.frame)?;
        let [from, to] = *self.rotation_keys.get(key..)?.first_chunk()?;
        let widen = |key: [i16; 4]| Vec4::from_array(key.map(f32::from));
        Some(mix(
            widen(from),
            widen(to),
            self.progress(*self.rotation_frames.get(key..)?.first_chunk()?)?,
        ))
    }

    #[inline(always)]
    fn vector(&self, vector: &VectorTrack) -> Option<Vec4> {
        let keys = vector.track.keys.of(table(&self.clip.section.vector_keys));
        let [from, to] =
            keys.get(segment(keys, |key| key.frame <= self.frame)?..)?.first_chunk()?;
        let widen = |key: &VectorKey| Vec3::from(key.quantised.map(f32::from)).extend(0.0);
        let quantised = mix(widen(from), widen(to), self.progress([from.frame, to.frame])?);
        Some(Vec3::from(vector.min).extend(0.0) + Vec3::from(vector.step).extend(0.0) * quantised)
    }

    #[inline(always)]
    fn exact(&self, track: &Track) -> Option<Vec4> {
        let keys = track.keys.of(table(&self.clip.section.exact_keys));
        let [from, to] = keys.get(segment(keys, |key| key.time <= self.time)?..)?.first_chunk()?;
        Some(mix(from.value.into(), to.value.into(), self.between(from.time, to.time)))
    }

    /// How far the time is between two frames, from 0 to 1.
    #[inline(always)]
    pub(in crate::runtime) fn progress(&self, [from, to]: [u16; 2]) -> Option<f32> {
        Some(self.between(*self.times.get(usize::from(from))?, *self.times.get(usize::from(to))?))
    }

    #[inline(always)]
    fn between(&self, from: f32, to: f32) -> f32 {
        // A step at the clip's end divides 0 by 0, and NaN fails the comparison.
        let progress = (self.time - from) / (to - from);
        if progress < 1.0 { progress } else { 1.0 }
    }
}

/// The index of the last key that has been reached, but never of the very last key.
#[inline(always)]
fn segment<K>(keys: &[K], is_reached: impl FnMut(&K) -> bool) -> Option<usize> {
    let [_, inner @ .., _] = keys else { return None };
    Some(inner.partition_point(is_reached))
}

#[inline(always)]
fn mix(from: Vec4, to: Vec4, progress: f32) -> Vec4 {
    from * (1.0 - progress) + to * progress
}
