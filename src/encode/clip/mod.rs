//! Bakes clips.
//!
//! A clip is baked a window of time at once, so that memory does not grow with its length:
//!
//! 1. `sampling` evaluates the curves at their keys.
//! 2. `budget` finds how an error in each joint spreads into the world.
//! 3. `refine` adds samples between the keys, until straight lines follow the curves.
//! 4. `frames` picks the samples at which tracks may have keys.
//! 5. `compress` cuts the frames into segments, which `segment` and `groups` encode.
//! 6. `measure` plays each segment with the runtime's decoder, and compares it with the `truth`. One
//!    that is past the bound is made again.
//!
//! `sparse` handles the rare clip whose joints have too few key times in common for that.

mod budget;
mod bundle;
mod collisions;
mod compress;
mod frames;
mod groups;
mod instants;
mod key_times;
mod measure;
mod refine;
mod samples;
mod sampling;
mod section;
mod segment;
mod sparse;
mod tracks;
mod truth;
mod unfused;
mod workload;

use foldhash::HashMap;

use super::skeleton::OrderedSkeleton;
use super::writer::BlobWriter;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings, limits};
use crate::model::{Channel, Model, Motion, RawClip};
use crate::options::Options;
use budget::{ErrorBound, WorldError};
use compress::Compressor;
use samples::SamplingFault;
use sampling::CurveSampler;
use section::{ClipsWriter, SegmentData};
use workload::KeyAllowance;

/// A clip is sparse if evaluating every joint at every key time would multiply its keys by this.
const SPARSE_FACTOR: usize = 32;
/// So few evaluations are always affordable.
const DENSE_ALLOWANCE: usize = 1_000_000;
/// How often a clip is started again without joints whose motion overflows.
const MOST_RESTARTS: usize = 4;

/// Returns the clips that were baked.
pub(crate) fn write<'m>(
    model: &'m Model,
    skeleton: &OrderedSkeleton<'_>,
    options: &Options,
    warnings: &mut Warnings,
    writer: &mut BlobWriter,
) -> Result<Vec<&'m RawClip>, Finding> {
    let clips = &model.clips;
    if clips.is_empty() {
        return Ok(Vec::new());
    }
    let allowance = workload::check(model, clips)?;
    let baker =
        ClipBaker { model, skeleton, bound: ErrorBound::new(options, model, skeleton), allowance };
    let mut section = ClipsWriter::default();
    let mut baked = Vec::new();
    for clip in clips {
        match baker.bake(clip, warnings) {
            Ok(Some((segments, error))) => {
                section.add(clip, &segments, error)?;
                baked.push(clip);
            }
            Ok(None) => {}
            Err(fault) if fault.code == Code::NotFinite => {
                left_out(&format!("the clip {}", quoted(&clip.name)), fault, warnings)
            }
            Err(fault) => return Err(fault),
        }
    }
    section.write(writer)?;
    Ok(baked)
}

/// Broken motion never costs the skeleton.
fn left_out(what: &str, fault: Finding, warnings: &mut Warnings) {
    warnings.add(Code::BrokenChannel, fault.place, || {
        format!("{what} was left out: {}", fault.message)
    });
}

struct ClipBaker<'m> {
    model: &'m Model,
    skeleton: &'m OrderedSkeleton<'m>,
    bound: ErrorBound,
    allowance: KeyAllowance,
}

impl<'m> ClipBaker<'m> {
    /// The clip's segments and its error, unless it drives no joint.
    fn bake(
        &self,
        clip: &RawClip,
        warnings: &mut Warnings,
    ) -> Result<Option<(Vec<SegmentData>, WorldError)>, Finding> {
        if !((clip.end - clip.start) as f32).is_finite() {
            return Err(Finding::new(
                Code::NotFinite,
                clip.place,
                "its length overflows 32-bit numbers",
            ));
        }
        let joints = &self.skeleton.joints;
        let mut motions = self.motions(clip, warnings)?;
        let mut restarts = 0;
        while !motions.is_empty() {
            let overflowing = match self.compress(clip, &mut motions) {
                Ok((segments, error, bound)) => {
                    if error.ratio_to(bound) > 1.0 {
                        warnings.add(Code::ClipError, clip.place, || past_the_bound(clip, error));
                    }
                    return Ok(Some((segments, error)));
                }
                Err(SamplingFault::Other(fault)) => return Err(fault),
                Err(SamplingFault::Overflow(overflowing)) => overflowing,
            };
            restarts += 1;
            for &joint in &overflowing {
                if restarts > MOST_RESTARTS {
                    return Err(joints[joint].overflow("animation"));
                }
                left_out("a joint's motion", joints[joint].overflow("animation"), warnings);
            }
            motions.retain(|motion| overflowing.binary_search(&motion.joint).is_err());
        }
        Ok(None)
    }

    /// The motion of each joint that the clip drives, in the skeleton's order.
    fn motions(&self, clip: &RawClip, warnings: &mut Warnings) -> Result<Vec<Motion<'m>>, Finding> {
        let mut by_stack: HashMap<usize, Vec<&Channel>> = HashMap::default();
        for channel in clip.channels.iter().map(|&channel| &self.model.channels[channel]) {
            let channels = by_stack.entry(channel.stack).or_default();
            channels.push(channel);
            limits::STACK.check(channels.len(), channel.place)?;
        }
        let mut motions = Vec::new();
        for (index, joint) in self.skeleton.joints.iter().enumerate() {
            if let Some(channels) = by_stack.get(&joint.source.stack) {
                collisions::warn(channels, clip, warnings);
                motions.push(Motion::new(
                    index,
                    &self.model.stacks[joint.source.stack],
                    channels,
                    &self.model.space,
                ));
            }
        }
        Ok(motions)
    }

    /// The segments, their error, and the bound in the rig's units.
    fn compress(
        &self,
        clip: &RawClip,
        motions: &mut [Motion<'m>],
    ) -> Result<(Vec<SegmentData>, WorldError, WorldError), SamplingFault> {
        let skeleton = self.skeleton;
        let (times, own_keys) = key_times::of_motions(motions, clip);
        if times.len().saturating_mul(skeleton.joints.len())
            > SPARSE_FACTOR * own_keys + DENSE_ALLOWANCE
        {
            return sparse::compress(skeleton, motions, clip, &self.bound, &self.allowance);
        }
        let mut sampler =
            CurveSampler::new(skeleton, motions, clip, times, &self.bound, &self.allowance);
        let mut compressor = Compressor::new(skeleton, self.bound.is_lossless);
        while let Some((window, budget)) = sampler.next_window()? {
            compressor.add(&window, &budget)?;
        }
        Ok((compressor.segments, compressor.error, sampler.bound()))
    }
}

fn past_the_bound(clip: &RawClip, error: WorldError) -> String {
    format!(
        "the clip {} is off by {:.3e} units and {:.3}°, which is past the error bound: 32-bit numbers are too coarse for that bound, or this far from the origin",
        quoted(&clip.name),
        error.position,
        error.angle.to_degrees()
    )
}
