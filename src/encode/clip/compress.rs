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
use super::sampling::window::SamplingFault;
use super::sampling::workload::ClipJob;
use super::verdict::{ShareSearch, Verdict};
use super::writer::BakedClip;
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
        let bound = budget.bound;
        baked.bound = bound;
        let tracks = Track::all(job.skeleton, &window, &budget);
        let mut pending = drafts(&tracks, 0..window.samples.len(), first_stage, FIRST_SHARE);
        while let Some(Draft { frames, stage, share }) = pending.pop() {
            truth.compute(&Instant::all(&window, frames::span(&frames), bound), &budget)?;
            let mut share = if stage == first_stage { inherited_share } else { share };
            let mut search = ShareSearch::new(stage, bound, window.residual, truth.rounding());
            let mut best = None;
            for _ in 0..ATTEMPTS {
                let segment = segment::encode(&window, &tracks, &frames, share, stage);
                let error =
                    reported(playback::error(&segment, &truth, bound), window.residual, bound);
                let verdict = search.judge(share, error);
                if let Verdict::Accept | Verdict::Loosen(_) = verdict {
                    best = Some((segment, share, error));
                }
                match verdict {
                    Verdict::Accept => break,
                    Verdict::Loosen(next) | Verdict::Tighten(next) => share = next,
                    Verdict::NextStage(next) => {
                        share = next;
                        break;
                    }
                }
            }
            let Some((segment, share, error)) = best else {
                pending.extend(drafts(&tracks, frames::span(&frames), stage.next(), share));
                continue;
            };
            if stage == first_stage {
                inherited_share = share.min(MOST_INHERITED_SHARE);
            }
            baked.segments.push(segment);
            baked.error = baked.error.max(error);
        }
    }
    Ok(baked)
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

/// The measured error, with all that a measurement cannot see.
fn reported(measured: WorldError, residual: WorldError, bound: WorldError) -> WorldError {
    measured.scaled(MARGIN).plus(residual).plus(bound.scaled(LEAST_REPORTED))
}
