//! Turns windows of samples into segments that are within the bound.
//!
//! The frames are chosen for all tracks together, and cut into segments. Each segment is encoded
//! with a share of the bound and measured. The share then grows or shrinks towards the bound. If no
//! attempt passes, its stretch gets frames anew, and in the end 32-bit keys.

use std::ops::Range;

use super::budget::{Budget, WorldError};
use super::groups::{self, StoredStrand, placement_order};
use super::measure::PlayedSkeleton;
use super::sampling::Window;
use super::section::SegmentData;
use super::tracks::{Bundle, Strand, Track};
use crate::diagnostic::Finding;
use crate::format::clips_v2::MOST_FRAMES;
use crate::runtime::block::LANES;
use crate::runtime::clip::v2::group::progress;

/// The share of the bound that is handed out at first. Few tracks use all of theirs.
const FIRST_SHARE: f32 = 1.3;
/// Each further attempt aims for this part of the bound, and a result above the second is kept.
const AIM: f64 = 0.95;
const GOOD_ENOUGH: f64 = 0.82;
/// The other kernel rounds differently, so no error is reported as zero.
const LEAST_REPORTED: f64 = 1e-3;
/// Frames are chosen with this part of the share, which leaves the rest for rounding.
const FRAME_SHARE: f32 = 0.6;
/// For what lies between the compared times, and for the last bits of the other kernel.
const MARGIN: f64 = 1.02;
/// How often a segment is encoded with the same frames.
const ATTEMPTS: usize = 3;
/// After this many choices of frames, keys are exact. After twice as many, the error stays.
const MOST_ROUNDS: usize = 3;

pub(crate) struct Compressor<'c> {
    played: &'c PlayedSkeleton<'c>,
    is_lossless: bool,
    /// What the last segment passed with. The next one starts there.
    share: f32,
    pub segments: Vec<SegmentData>,
    pub error: WorldError,
}

/// One window, as the steps below need it.
struct WindowTracks<'w> {
    window: &'w Window,
    budget: &'w Budget,
    times: Vec<f32>,
    tracks: Vec<Track>,
}

impl<'c> Compressor<'c> {
    pub(crate) fn new(played: &'c PlayedSkeleton<'c>, is_lossless: bool) -> Self {
        Self {
            played,
            is_lossless,
            share: FIRST_SHARE,
            segments: Vec::new(),
            error: WorldError::default(),
        }
    }

    pub(crate) fn add(&mut self, window: &Window, budget: &Budget) -> Result<(), Finding> {
        let times = window.samples.iter().map(|sample| sample.time).collect();
        let input = WindowTracks {
            window,
            budget,
            times,
            tracks: Track::all(self.played.skeleton, window, budget),
        };
        self.add_range(&input, 0..window.samples.len(), FIRST_SHARE, 0)
    }

    fn add_range(
        &mut self,
        input: &WindowTracks<'_>,
        samples: Range<usize>,
        share: f32,
        round: usize,
    ) -> Result<(), Finding> {
        if self.is_lossless || round >= MOST_ROUNDS {
            return self.add_segment(input, &[samples.start, samples.end - 1], share, round);
        }
        let frames = input.choose_frames(samples, share * FRAME_SHARE);
        let intervals = frames.len() - 1;
        let count = intervals.div_ceil(MOST_FRAMES - 1);
        (0..count).try_for_each(|index| {
            self.add_segment(
                input,
                &frames[index * intervals / count..=(index + 1) * intervals / count],
                share,
                round,
            )
        })
    }

    fn add_segment(
        &mut self,
        input: &WindowTracks<'_>,
        frames: &[usize],
        first_share: f32,
        round: usize,
    ) -> Result<(), Finding> {
        let samples = frames[0]..frames[frames.len() - 1] + 1;
        let poses = self.played.true_poses(input.window, samples.clone(), input.budget)?;
        let (bound, residual) = (input.budget.bound, input.window.residual);
        let is_exact = self.is_lossless || round >= MOST_ROUNDS;
        let mut share = if round == 0 { self.share } else { first_share };
        let mut passed: Option<(SegmentData, WorldError, f32)> = None;
        let mut last_excess = f64::INFINITY;
        for _ in 0..ATTEMPTS {
            let segment = input.encode(frames, share, is_exact, self.is_lossless);
            let error = self
                .played
                .error(&segment, &poses)
                .scaled(MARGIN)
                .plus(residual)
                .plus(bound.scaled(LEAST_REPORTED));
            let excess = error.ratio_to(bound);
            // Where 32-bit numbers are too coarse for the bound, tightening stops helping.
            let is_at_floor = excess > 1.0 && excess > 0.9 * last_excess && {
                let rounding = self.played.rounding(&poses);
                rounding.ratio_to(bound) > 0.5 && error.ratio_to(bound.plus(rounding)) <= 1.0
            };
            if excess <= 1.0 || (passed.is_none() && (is_at_floor || round >= 2 * MOST_ROUNDS)) {
                passed = Some((segment, error, share));
                if excess > GOOD_ENOUGH
                    || excess <= residual.ratio_to(bound) + 0.01
                    || is_exact
                    || last_excess > 1.0 && last_excess.is_finite()
                {
                    break;
                }
            }
            let aimed = share
                * ((AIM - residual.ratio_to(bound)) / (excess - residual.ratio_to(bound)))
                    .clamp(0.3, 2.0) as f32;
            share = match passed {
                Some((.., good)) if excess > 1.0 => (good + share) / 2.0,
                _ => aimed,
            };
            last_excess = excess;
        }
        let Some((segment, error, good_share)) = passed else {
            drop(poses);
            return self.add_range(input, samples, share, round + 1);
        };
        if round == 0 {
            self.share = good_share.min(4.0 * FIRST_SHARE);
        }
        self.segments.push(segment);
        self.error = self.error.max(error);
        Ok(())
    }
}

impl WindowTracks<'_> {
    /// Splits the range at the sample that a straight line misses most, until all lines hold. That
    /// finds the corners, where the source has its keys.
    fn choose_frames(&self, samples: Range<usize>, share: f32) -> Vec<usize> {
        let strands = self
            .tracks
            .iter()
            .flat_map(Track::strands)
            .filter(|strand| strand.constant(samples.clone(), share).is_none());
        let (rotations, numbers): (Vec<_>, Vec<_>) =
            strands.partition(|strand| strand.is_rotation());
        let bundles: Vec<_> = rotations
            .chunks(LANES)
            .chain(numbers.chunks(LANES))
            .map(|strands| Bundle::new(strands, samples.clone(), share))
            .collect();
        let times = &self.times[samples.clone()];

        let mut frames = vec![0];
        let mut ends = vec![samples.len() - 1];
        while let (Some(&from), Some(&to)) = (frames.last(), ends.last()) {
            let mut worst = (1.0, None);
            for bundle in bundles.iter().filter(|_| to - from > 1) {
                let line = bundle.line(&bundle.truth[from], &bundle.truth[to]);
                let misses = (from + 1..to).map(|sample| {
                    (line.miss(sample, progress(times[from], times[to], times[sample])), sample)
                });
                for (miss, sample) in misses.chain([(line.hidden_miss(to - from), (from + to) / 2)])
                {
                    if miss > worst.0 {
                        worst = (miss, Some(sample));
                    }
                }
                // A line that is far off will be split whatever the other tracks say.
                if worst.0 > 100.0 {
                    break;
                }
            }
            match worst.1 {
                // Splitting a long range near its ends again and again would take quadratic time.
                Some(sample) => {
                    ends.push(sample.clamp(from + (to - from) / 32, to - (to - from) / 32))
                }
                None => frames.extend(ends.pop()),
            }
        }
        frames.into_iter().map(|frame| samples.start + frame).collect()
    }

    fn encode(
        &self,
        frames: &[usize],
        share: f32,
        is_exact: bool,
        keeps_keys: bool,
    ) -> SegmentData {
        let samples = frames[0]..frames[frames.len() - 1] + 1;
        let mut segment = SegmentData::default();
        let mut constants = Vec::new();
        let mut moving: Vec<StoredStrand<'_>> = Vec::new();
        for track in &self.tracks {
            let (constants_before, moving_before) = (constants.len(), moving.len());
            let mut fits = true;
            for strand in track.strands() {
                match strand.constant(samples.clone(), if keeps_keys { 0.0 } else { share }) {
                    Some(value) => push_constant(strand, value, &mut constants),
                    None if is_exact => fits = false,
                    None => match StoredStrand::new(strand, frames, share) {
                        Some(stored) => moving.push(stored),
                        None => fits = false,
                    },
                }
            }
            if !fits {
                constants.truncate(constants_before);
                moving.truncate(moving_before);
                let (target, keys, _) =
                    track.exact_keys(self.window, samples.clone(), share, keeps_keys);
                segment.exact.push((target, keys));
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
fn push_constant(strand: Strand<'_>, value: glam::Vec4, constants: &mut Vec<(usize, usize, f32)>) {
    let track = strand.track;
    if strand.is_rotation() && value != track.rest {
        constants.extend(
            (strand.row()..).zip(value.to_array()).map(|(row, number)| (track.joint, row, number)),
        );
    } else if !strand.is_rotation() && value.x != track.rest[strand.axis] {
        constants.push((track.joint, strand.row(), value.x));
    }
}
