//! Encodes one segment: each strand becomes a constant, a lane of a group, or part of an exact track.

use glam::Vec4;

use super::groups::{self, StoredStrand, placement_order};
use super::samples::Window;
use super::section::SegmentData;
use super::tracks::{Strand, Track};
use crate::runtime::block::LANES;

/// How the moving tracks of a segment are stored.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Precision {
    /// In groups, if their bits suffice.
    Packed,
    /// As 32-bit keys.
    Exact,
    /// As 32-bit keys, which include those of the source.
    Lossless,
}

/// A window's samples as tracks.
pub(crate) struct WindowTracks<'w> {
    pub window: &'w Window,
    pub times: Vec<f32>,
    pub tracks: Vec<Track>,
}

impl WindowTracks<'_> {
    /// `frames` are positions among the samples. `share` is the part of the bound to hand out.
    pub(crate) fn encode(&self, frames: &[usize], share: f32, precision: Precision) -> SegmentData {
        let samples = frames[0]..frames[frames.len() - 1] + 1;
        let keeps_keys = precision == Precision::Lossless;
        let mut segment = SegmentData::default();
        let mut constants = Vec::new();
        let mut moving: Vec<StoredStrand<'_>> = Vec::new();
        for track in &self.tracks {
            let (constants_before, moving_before) = (constants.len(), moving.len());
            let mut fits = true;
            for (strand, constant) in
                track.strands(samples.clone(), if keeps_keys { 0.0 } else { share })
            {
                match constant {
                    Some(value) => push_constant(strand, value, &mut constants),
                    None if precision != Precision::Packed => fits = false,
                    None => match StoredStrand::new(strand, frames, share) {
                        Some(stored) => moving.push(stored),
                        None => fits = false,
                    },
                }
            }
            if !fits {
                constants.truncate(constants_before);
                moving.truncate(moving_before);
                let keys = track.exact_keys(self.window, samples.clone(), share, keeps_keys);
                segment.exact.push((track.target(), track.stored_keys(self.window, &keys)));
            }
        }

        constants.sort_by_key(|&(joint, row, _)| placement_order(joint, row));
        segment.constant_placements =
            groups::placements(constants.iter().map(|&(joint, row, _)| (joint, row)));
        segment.constant_values = constants.iter().map(|&(.., number)| number + 0.0).collect();
        moving
            .sort_by_key(|stored| placement_order(stored.strand.track.joint, stored.strand.row()));
        let (rotations, numbers): (Vec<_>, Vec<_>) =
            moving.into_iter().partition(|stored| stored.strand.is_rotation());
        let packed: Vec<_> = rotations
            .chunks(LANES)
            .chain(numbers.chunks(LANES))
            .map(|strands| groups::pack(strands, frames, &self.times, share))
            .collect();
        let used_frames = packed
            .iter()
            .fold(1 | 1 << (frames.len() - 1), |mask, group| mask | group.header.key_mask);
        packed.into_iter().for_each(|group| group.write(used_frames, &mut segment.groups));
        segment.rotation_groups = rotations.len().div_ceil(LANES);
        segment.scalar_groups = numbers.len().div_ceil(LANES);
        let kept = frames.iter().enumerate().filter(|(frame, _)| used_frames >> frame & 1 != 0);
        segment.times = kept.map(|(_, &sample)| self.times[sample]).collect();
        segment
    }
}

/// Pushes the joint, the row and the value of each number, unless the rest pose has them.
fn push_constant(strand: Strand<'_>, value: Vec4, constants: &mut Vec<(usize, usize, f32)>) {
    let track = strand.track;
    if strand.is_rotation() && value != track.rest {
        constants.extend(
            (strand.row()..).zip(value.to_array()).map(|(row, number)| (track.joint, row, number)),
        );
    } else if !strand.is_rotation() && value.x != track.rest[strand.axis] {
        constants.push((track.joint, strand.row(), value.x));
    }
}
