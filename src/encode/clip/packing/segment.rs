//! Encodes one segment: each strand becomes a constant, a lane of a group, or part of an exact track.

use glam::Vec4;

use super::frames::span;
use super::groups::{self, StoredStrand, placement_order};
use super::tracks::{Strand, Track};
use crate::encode::clip::sampling::window::Window;
use crate::encode::clip::writer::SegmentData;
use crate::runtime::block::LANES;

/// After this many failed stages, keys are exact.
const PACKED_STAGES: usize = 3;

/// How a segment's moving tracks are stored, and how many stages have failed before this one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stage {
    /// In groups, if their bits suffice. Each such stage chooses its frames anew.
    Packed(usize),
    /// As 32-bit keys.
    Exact(usize),
    /// As 32-bit keys, which include those of the source.
    Lossless(usize),
}

impl Stage {
    pub(crate) fn next(self) -> Self {
        match self {
            Self::Packed(failed) if failed + 1 < PACKED_STAGES => Self::Packed(failed + 1),
            Self::Packed(failed) | Self::Exact(failed) => Self::Exact(failed + 1),
            Self::Lossless(failed) => Self::Lossless(failed + 1),
        }
    }

    pub(crate) fn failed(self) -> usize {
        let (Self::Packed(failed) | Self::Exact(failed) | Self::Lossless(failed)) = self;
        failed
    }
}

/// `frames` are positions among the window's samples. `share` is the part of the bound to hand out.
pub(crate) fn encode(
    window: &Window,
    tracks: &[Track<'_>],
    frames: &[usize],
    share: f32,
    stage: Stage,
) -> SegmentData {
    let keeps_keys = matches!(stage, Stage::Lossless(_));
    let constant_share = if keeps_keys { 0.0 } else { share };
    let mut segment = SegmentData::default();
    let mut constants = Vec::new();
    let mut moving = Vec::new();
    for track in tracks {
        let (constants_before, moving_before) = (constants.len(), moving.len());
        let mut fits = true;
        for (strand, constant) in track.strands(span(frames), constant_share) {
            match constant {
                Some(value) => push_constant(strand, value, &mut constants),
                None if !matches!(stage, Stage::Packed(_)) => fits = false,
                None => match StoredStrand::new(strand, frames, share) {
                    Some(stored) => moving.push(stored),
                    None => fits = false,
                },
            }
        }
        if !fits {
            constants.truncate(constants_before);
            moving.truncate(moving_before);
            segment.exact.push(track.stored(&track.exact_keys(span(frames), share, keeps_keys)));
        }
    }

    constants.sort_by_key(|&(joint, row, _)| placement_order(joint, row));
    segment.constant_placements =
        groups::placements(constants.iter().map(|&(joint, row, _)| (joint, row)));
    segment.constant_values = constants.iter().map(|&(.., number)| number + 0.0).collect();

    moving.sort_by_key(|stored| placement_order(stored.strand.track.joint, stored.strand.row()));
    let (rotations, numbers): (Vec<_>, Vec<_>) =
        moving.into_iter().partition(|stored| stored.strand.is_rotation());
    segment.rotation_groups = rotations.len().div_ceil(LANES);
    segment.scalar_groups = numbers.len().div_ceil(LANES);
    let groups = rotations.chunks(LANES).chain(numbers.chunks(LANES));
    let packed: Vec<_> = groups.map(|strands| groups::pack(strands, frames, share)).collect();

    // A frame at which no group has a key is left out.
    let both_ends = 1 | 1 << (frames.len() - 1);
    let used_frames = packed.iter().fold(both_ends, |mask, group| mask | group.header.key_mask);
    packed.into_iter().for_each(|group| group.write(used_frames, &mut segment.groups));
    let kept = frames.iter().enumerate().filter(|(frame, _)| used_frames >> frame & 1 != 0);
    segment.times = kept.map(|(_, &sample)| window.times[sample]).collect();
    segment
}

/// Pushes the joint, the row and the value of each number, unless the rest pose has them.
fn push_constant(strand: Strand<'_>, value: Vec4, constants: &mut Vec<(usize, usize, f32)>) {
    let track = strand.track;
    if strand.is_rotation() && value != track.rest {
        let rows = (strand.row()..).zip(value.to_array());
        constants.extend(rows.map(|(row, number)| (track.joint, row, number)));
    } else if !strand.is_rotation() && value.x != track.rest[strand.axis] {
        constants.push((track.joint, strand.row(), value.x));
    }
}
