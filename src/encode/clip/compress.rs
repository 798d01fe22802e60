//! Turns windows of samples into segments that are within the bound.
//!
//! The frames are chosen for all tracks together, and cut into segments. Each segment is encoded
//! with a share of the bound and measured. The share then grows or shrinks towards the bound. If no
//! attempt passes, the segment's samples go on to the next [`Stage`].

use std::ops::Range;

use super::bound::WorldError;
use super::measuring::instants::Instant;
use super::measuring::playback;
use super::measuring::truth::Truth;
use super::packing::frames;
use super::packing::segment::{self, Stage};
use super::packing::tracks::Track;
use super::sampling::at_keys::CurveSampler;
use super::sampling::key_times::KeyTime;
use super::sampling::window::{SamplingFault, Window};
use super::sampling::workload::ClipJob;
use super::verdict::{ShareSearch, ShareVerdict};
use super::writer::{BakedClip, SegmentData};
use crate::format::clips_v2::MOST_FRAMES;
use crate::model::Motion;

/// The share of the bound that is handed out at first. Few tracks use all of theirs.
const FIRST_SHARE: f32 = 1.3;
/// A segment starts with the share that the one before passed with, but with no more than this.
const MOST_INHERITED_SHARE: f32 = 4.0 * FIRST_SHARE;
/// Frames are chosen with this part of the share, which leaves the rest for rounding.
const FRAME_SHARE: f32 = 0.5;
/// How often a segment is encoded with the same frames.
const ATTEMPTS: usize = 3;
/// For what lies between the compared times, and for the last bits of the other kernel.
const MARGIN: f64 = 1.02;
/// The other kernel rounds differently, so no error is reported as zero.
const LEAST_REPORTED: f64 = 1e-3;

/// A segment that is still to be encoded.
struct Draft {
    frames: Vec<usize>,
    stage: Stage,
    share: f32,
}

enum SearchOutcome {
    Passed { segment: SegmentData, share: f32, error: WorldError },
    Failed { next_share: f32 },
}

pub(crate) fn bake(
    job: ClipJob<'_>,
    motions: &mut [Motion<'_>],
    times: Vec<KeyTime>,
) -> Result<BakedClip, SamplingFault> {
    let mut sampler = CurveSampler::new(job, motions, times);
    let mut truth = Truth::new(job.skeleton);
    let mut baked = BakedClip::default();
    let mut inherited_share = FIRST_SHARE;
    let first_stage = if job.bound.is_lossless { Stage::Lossless(0) } else { Stage::Packed(0) };
    while let Some((window, budget)) = sampler.next_window()? {
        baked.bound = budget.bound;
        let tracks = Track::all(job.skeleton, &window, &budget);
        let mut pending = drafts(&tracks, 0..window.samples.len(), first_stage, FIRST_SHARE);
        while let Some(mut draft) = pending.pop() {
            let samples = frames::span(&draft.frames);
            if draft.stage == first_stage {
                draft.share = inherited_share;
            }
            truth.compute(&Instant::all(&window, samples.clone(), budget.bound), &budget)?;
            match search(&draft, &window, &tracks, &truth, budget.bound) {
                SearchOutcome::Passed { segment, share, error } => {
                    if draft.stage == first_stage {
                        inherited_share = share.min(MOST_INHERITED_SHARE);
                    }
                    baked.segments.push(segment);
                    baked.error = baked.error.max(error);
                }
                SearchOutcome::Failed { next_share } => {
                    pending.extend(drafts(&tracks, samples, draft.stage.next(), next_share));
                }
            }
        }
    }
    Ok(baked)
}

/// Encodes and measures a draft with one share after another, and keeps the last that passes.
fn search(
    draft: &Draft,
    window: &Window,
    tracks: &[Track<'_>],
    truth: &Truth<'_>,
    bound: WorldError,
) -> SearchOutcome {
    let mut search = ShareSearch::new(draft.stage, bound, window.residual, truth.rounding());
    let mut share = draft.share;
    let mut passed = None;
    for _ in 0..ATTEMPTS {
        let segment = segment::encode(window, tracks, &draft.frames, share, draft.stage);
        let measured = playback::error(&segment, truth, bound).scaled(MARGIN);
        let error = measured.plus(window.residual).plus(bound.scaled(LEAST_REPORTED));
        match search.judge(share, error) {
            ShareVerdict::Accept => return SearchOutcome::Passed { segment, share, error },
            ShareVerdict::NextStage(next_share) => return SearchOutcome::Failed { next_share },
            ShareVerdict::Tighten(smaller) => share = smaller,
            ShareVerdict::Loosen(larger) => {
                passed = Some(SearchOutcome::Passed { segment, share, error });
                share = larger;
            }
        }
    }
    passed.unwrap_or(SearchOutcome::Failed { next_share: share })
}

/// Chooses frames for some samples, and cuts them into equal segments, latest first. 32-bit keys
/// have times of their own, so they need only one segment, with a frame at each end.
fn drafts(tracks: &[Track<'_>], samples: Range<usize>, stage: Stage, share: f32) -> Vec<Draft> {
    let frames = match stage {
        Stage::Packed(_) => frames::choose(tracks, samples, share * FRAME_SHARE),
        _ => vec![samples.start, samples.end - 1],
    };
    let intervals = frames.len() - 1;
    let count = intervals.div_ceil(MOST_FRAMES - 1);
    let part = |index: usize| &frames[index * intervals / count..=(index + 1) * intervals / count];
    (0..count).rev().map(|index| Draft { frames: part(index).to_vec(), stage, share }).collect()
}
