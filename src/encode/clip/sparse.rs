//! Bakes a clip whose joints have few key times in common, such as one key each for thousands.
//!
//! Evaluating every joint at every time would then take quadratic time. Instead each joint is
//! sampled on its own, and gets 32-bit keys. The bound is divided by the number of tracks on the
//! longest chain, so it holds without a measurement. The reported error is that worst case.

use super::budget::{Budget, ErrorBound, Extremes, Leverage, LocalError, WorldError};
use super::key_times;
use super::refine::RESIDUAL_SHARE;
use super::samples::SamplingFault;
use super::sampling::CurveSampler;
use super::section::SegmentData;
use super::tracks::Track;
use super::workload::KeyAllowance;
use crate::encode::skeleton::OrderedSkeleton;
use crate::math::Component;
use crate::model::Motion;
use crate::model::RawClip;

/// What thinning may cost, as a share of a joint's part of the bound, for each of its components.
const THINNING_SHARE: f32 = 0.18;

pub(crate) fn compress<'m>(
    skeleton: &OrderedSkeleton<'m>,
    motions: &mut [Motion<'m>],
    clip: &RawClip,
    options: &ErrorBound,
    allowance: &KeyAllowance,
) -> Result<(Vec<SegmentData>, WorldError, WorldError), SamplingFault> {
    let mut samplers = Vec::new();
    let mut animated = Vec::new();
    for motion in motions.chunks_mut(1) {
        let joint = motion[0].joint;
        let (times, _) = key_times::of_motions(motion, clip);
        let mut sampler = CurveSampler::new(skeleton, motion, clip, times, options, allowance);
        let keys = sampler.key_samples(usize::MAX)?;
        animated.push((joint, Extremes::of(keys.iter().flat_map(|sample| &sample.transforms))));
        samplers.push((sampler, keys));
    }
    let whole = Budget::new(skeleton, &animated, |travel| options.in_units(travel));
    let chains = whole.longest_chains(&vec![1; animated.len()]);

    let mut segment =
        SegmentData { times: vec![0.0, (clip.end - clip.start) as f32], ..SegmentData::default() };
    let mut errors = Vec::new();
    for ((mut sampler, keys), (&joint, chain)) in
        samplers.into_iter().zip(whole.joints.iter().zip(chains))
    {
        let own = Budget {
            bound: whole.bound.scaled(1.0 / chain as f64),
            joints: vec![Leverage { parent: None, ..joint }],
        };
        let window = sampler.refine(keys, &own)?;
        let residual_shift = (window.residual.position / joint.outer_scale)
            .min(own.tolerance(0, RESIDUAL_SHARE).translation);
        let mut error = LocalError { translation: residual_shift, angle: window.residual.angle };
        for track in Track::of_joint(skeleton, &window, &own, 0) {
            let samples = 0..window.samples.len();
            let keys = track.exact_keys(&window, samples, THINNING_SHARE, options.is_lossless);
            let used = f64::from(track.largest_miss(&window, &keys) / track.tolerance(1.0));
            if track.component == Component::Translation {
                error.translation += used * own.tolerance(0, 1.0).translation;
            } else {
                error.angle += used * own.tolerance(0, 1.0).angle;
            }
            segment.exact.push((track.target(), track.stored_keys(&window, &keys)));
        }
        errors.push(error);
    }
    Ok((vec![segment], whole.worst_case(errors), whole.bound))
}
