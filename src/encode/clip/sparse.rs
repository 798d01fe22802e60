//! Bakes a clip whose joints have few key times in common, such as one key each for thousands.
//!
//! Evaluating every joint at every time would then take quadratic time. Instead each joint is
//! sampled on its own, and gets 32-bit keys. The bound is divided by the number of tracks on the
//! longest chain, so it holds without a measurement. The reported error is that worst case.

use super::budget::{Budget, Extremes, Leverage, LocalError};
use super::packing::tracks::Track;
use super::sampling::at_keys::CurveSampler;
use super::sampling::between_keys::{RESIDUAL_SHARE, refine};
use super::sampling::key_times;
use super::sampling::window::SamplingFault;
use super::sampling::workload::ClipJob;
use super::writer::{BakedClip, SegmentData};
use crate::math::Component;
use crate::model::Motion;

/// What thinning may cost, as a share of a joint's part of the bound, for each of its components.
/// Four of these, and a residual each for position and angle, must stay below 1.
const THINNING_SHARE: f32 = 0.155;

pub(crate) fn bake(
    job: ClipJob<'_>,
    motions: &mut [Motion<'_>],
) -> Result<BakedClip, SamplingFault> {
    let mut keys_by_joint = Vec::new();
    let mut animated = Vec::new();
    for motion in motions.chunks_mut(1) {
        let (times, _) = key_times::of_motions(motion, job.clip);
        let keys = CurveSampler::new(job, motion, times).key_samples(usize::MAX)?;
        let transforms = keys.iter().flat_map(|sample| &sample.transforms);
        animated.push((motion[0].joint, Extremes::of(transforms)));
        keys_by_joint.push(keys);
    }
    let whole = Budget::new(job.skeleton, &animated, |travel| job.bound.in_units(travel));
    let chains = whole.longest_chains(vec![1; animated.len()]);

    let duration = (job.clip.end - job.clip.start) as f32;
    let mut segment = SegmentData { times: vec![0.0, duration], ..SegmentData::default() };
    let mut errors = Vec::new();
    for (position, keys) in keys_by_joint.into_iter().enumerate() {
        let joint = Leverage { parent: None, ..whole.joints[position] };
        let bound = whole.bound.scaled(1.0 / chains[position] as f64);
        let own = Budget { bound, joints: vec![joint] };
        let window = refine(job, &mut motions[position..=position], keys, &own)?;
        let residual_shift = (window.residual.position / joint.outer_scale)
            .min(own.tolerance(0, RESIDUAL_SHARE).translation);
        let mut error = LocalError { translation: residual_shift, angle: window.residual.angle };
        for track in Track::of_joint(job.skeleton, &window, &own, 0) {
            let samples = 0..window.samples.len();
            let keys = track.exact_keys(samples, THINNING_SHARE, job.bound.is_lossless);
            let used = f64::from(track.largest_miss(&keys) / track.tolerance(1.0));
            if track.component == Component::Translation {
                error.translation += used * own.tolerance(0, 1.0).translation;
            } else {
                error.angle += used * own.tolerance(0, 1.0).angle;
            }
            segment.exact.push(track.stored(&keys));
        }
        errors.push(error);
    }
    Ok(BakedClip { segments: vec![segment], error: whole.worst_case(errors), bound: whole.bound })
}
