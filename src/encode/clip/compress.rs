//! Turns windows of samples into segments that are within the bound.
//!
//! The frames are chosen for all tracks together, and cut into segments. Each segment is encoded
//! with a share of the bound and measured. The share then grows or shrinks towards the bound. If no
//! attempt passes, its stretch gets frames anew, and in the end 32-bit keys.

use std::ops::Range;

use super::budget::{Budget, WorldError};
use super::frames;
use super::instants::Instant;
use super::measure;
use super::samples::Window;
use super::section::SegmentData;
use super::segment::{Precision, WindowTracks};
use super::tracks::Track;
use super::truth::Truth;
use crate::diagnostic::Finding;
use crate::encode::skeleton::OrderedSkeleton;
use crate::format::clips_v2::MOST_FRAMES;

/// The share of the bound that is handed out at first. Few tracks use all of theirs.
const FIRST_SHARE: f32 = 1.3;
/// Each further attempt aims for this part of the bound.
const AIM: f64 = 0.92;
/// An attempt that passes with more than this part of the bound is kept.
const GOOD_ENOUGH: f64 = 0.75;
/// The least and the most that the share is multiplied by between two attempts.
const SHARE_CHANGES: (f64, f64) = (0.1, 2.0);
/// An attempt that keeps more than this part of the last one's error shows that a smaller share does
/// not help.
const STALLED: f64 = 0.9;
/// New frames are then chosen with at most this part of the share.
const STALLED_SHARE: f32 = 0.8;
/// The other kernel rounds differently, so no error is reported as zero.
const LEAST_REPORTED: f64 = 1e-3;
/// Frames are chosen with this part of the share, which leaves the rest for rounding.
const FRAME_SHARE: f32 = 0.5;
/// For what lies between the compared times, and for the last bits of the other kernel.
const MARGIN: f64 = 1.02;
/// Finer frames do not mend an error of this many bounds, if rounding can explain it.
const HOPELESS: f64 = 2.0;
/// How often a segment is encoded with the same frames.
const ATTEMPTS: usize = 3;
/// After this many choices of frames, keys are exact. After twice as many, the error stays.
const MOST_ROUNDS: usize = 3;

pub(crate) struct Compressor<'c> {
    skeleton: &'c OrderedSkeleton<'c>,
    truth: Truth<'c>,
    is_lossless: bool,
    /// What the last segment passed with. The next one starts there.
    share: f32,
    pub segments: Vec<SegmentData>,
    pub error: WorldError,
}

/// One encoding of a segment.
struct Attempt {
    segment: SegmentData,
    share: f32,
    error: WorldError,
}

impl<'c> Compressor<'c> {
    pub(crate) fn new(skeleton: &'c OrderedSkeleton<'c>, is_lossless: bool) -> Self {
        Self {
            skeleton,
            truth: Truth::new(skeleton),
            is_lossless,
            share: FIRST_SHARE,
            segments: Vec::new(),
            error: WorldError::default(),
        }
    }

    pub(crate) fn add(&mut self, window: &Window, budget: &Budget) -> Result<(), Finding> {
        let input = WindowTracks {
            window,
            times: window.samples.iter().map(|sample| sample.time).collect(),
            tracks: Track::all(self.skeleton, window, budget),
        };
        self.add_range(&input, budget, 0..window.samples.len(), FIRST_SHARE, 0)
    }

    fn add_range(
        &mut self,
        input: &WindowTracks<'_>,
        budget: &Budget,
        samples: Range<usize>,
        share: f32,
        round: usize,
    ) -> Result<(), Finding> {
        if self.is_lossless || round >= MOST_ROUNDS {
            return self.add_segment(
                input,
                budget,
                &[samples.start, samples.end - 1],
                share,
                round,
            );
        }
        let frames = frames::choose(&input.tracks, &input.times, samples, share * FRAME_SHARE);
        let intervals = frames.len() - 1;
        let count = intervals.div_ceil(MOST_FRAMES - 1);
        (0..count).try_for_each(|index| {
            let own = &frames[index * intervals / count..=(index + 1) * intervals / count];
            self.add_segment(input, budget, own, share, round)
        })
    }

    fn add_segment(
        &mut self,
        input: &WindowTracks<'_>,
        budget: &Budget,
        frames: &[usize],
        range_share: f32,
        round: usize,
    ) -> Result<(), Finding> {
        let samples = frames[0]..frames[frames.len() - 1] + 1;
        self.truth.compute(&Instant::all(input.window, samples.clone(), budget.bound), budget)?;
        let first_share = if round == 0 { self.share } else { range_share };
        match self.search(input, budget.bound, frames, first_share, round) {
            Ok(passed) => {
                if round == 0 {
                    self.share = passed.share.min(4.0 * FIRST_SHARE);
                }
                self.segments.push(passed.segment);
                self.error = self.error.max(passed.error);
                Ok(())
            }
            Err(next_share) => self.add_range(input, budget, samples, next_share, round + 1),
        }
    }

    /// Looks for the largest share with which these frames are within the bound. If no attempt
    /// passes, gives the share to choose new frames with.
    fn search(
        &self,
        input: &WindowTracks<'_>,
        bound: WorldError,
        frames: &[usize],
        mut share: f32,
        round: usize,
    ) -> Result<Attempt, f32> {
        let precision = match round {
            _ if self.is_lossless => Precision::Lossless,
            MOST_ROUNDS.. => Precision::Exact,
            _ => Precision::Packed,
        };
        // Errors are counted in bounds here. The residual is the part that no share can remove.
        let residual = input.window.residual.ratio_to(bound);
        let mut passed: Option<Attempt> = None;
        let mut last_excess: Option<f64> = None;
        for _ in 0..ATTEMPTS {
            let segment = input.encode(frames, share, precision);
            let measured = measure::error(self.skeleton, &segment, &self.truth, bound);
            let error = (measured.scaled(MARGIN).plus(input.window.residual))
                .plus(bound.scaled(LEAST_REPORTED));
            let attempt = Attempt { segment, share, error };
            let excess = error.ratio_to(bound);
            let change = (AIM - residual) / (excess - residual);
            let aimed = share * change.clamp(SHARE_CHANGES.0, SHARE_CHANGES.1) as f32;
            if excess <= 1.0 {
                let has_no_room =
                    excess > GOOD_ENOUGH || last_excess.is_some_and(|last| last > 1.0);
                let cannot_shrink = precision != Precision::Packed || excess <= residual + 0.01;
                if has_no_room || cannot_shrink {
                    return Ok(attempt);
                }
                passed = Some(attempt);
                share = aimed;
            } else if let Some(passed) = &passed {
                share = (passed.share + share) / 2.0;
            } else {
                let is_stalled = last_excess.is_some_and(|last| excess > STALLED * last);
                if round >= 2 * MOST_ROUNDS || (is_stalled && self.is_rounding(error, bound, round))
                {
                    return Ok(attempt);
                }
                if is_stalled {
                    return Err(aimed.min(share * STALLED_SHARE));
                }
                share = aimed;
            }
            last_excess = Some(excess);
        }
        passed.ok_or(share)
    }

    /// Whether to blame an error on 32-bit numbers, and stop tightening. One that is not far past
    /// the bound first gets finer frames, which often mend it.
    fn is_rounding(&self, error: WorldError, bound: WorldError, round: usize) -> bool {
        let rounding = self.truth.rounding();
        let could_be_rounding =
            rounding.ratio_to(bound) > 0.5 && error.ratio_to(bound.plus(rounding)) <= 1.0;
        could_be_rounding && (round >= MOST_ROUNDS || error.ratio_to(bound) > HOPELESS)
    }
}
