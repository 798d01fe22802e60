//! Bakes clips.
//!
//! A clip is baked a window of time at once, so that memory does not grow with its length:
//!
//! 1. `sampling` evaluates the curves. `budget` says how much an error in each joint matters.
//! 2. `packing` encodes the samples as segments.
//! 3. `measuring` plays each segment with the runtime's decoder, and compares it with the samples.
//!
//! `compress` repeats the last two until the `verdict` is that a segment is within the `bound`.
//! `writer` then lays the segments out in the blob.
//!
//! `sparse` stands in for `compress` where the joints have too few key times in common.
//! `adjusting` changes the motion of a clip that is to be closed or turned, for a second bake.

mod adjusting;
pub(crate) mod bound;
mod budget;
mod compress;
mod measuring;
mod packing;
mod sampling;
mod sparse;
mod verdict;
mod writer;

use foldhash::HashMap;

use super::skeleton::OrderedSkeleton;
use super::writer::BlobWriter;
use super::{humanoid, skins};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings, limits};
use crate::model::{Channel, Model, Motion, RawClip, SpaceChange};
use crate::options::Options;
use crate::threads::{self, Threads};
use adjusting::Adjuster;
use bound::{ErrorBound, WorldError};
use sampling::window::SamplingFault;
use sampling::workload::{self, ClipJob};
use sampling::{collisions, key_times};
use writer::{BakedClip, ClipsWriter};

/// A clip is sparse if evaluating every joint at every key time would multiply its keys by this.
const SPARSE_FACTOR: usize = 32;
/// So few evaluations are always affordable.
const DENSE_ALLOWANCE: usize = 1_000_000;
/// How often a clip is started again without joints whose motion overflows.
const MOST_RESTARTS: usize = 4;

/// Returns the clips as they were baked.
pub(crate) fn write(
    model: &Model,
    skeleton: &OrderedSkeleton<'_>,
    options: &Options,
    threads: &dyn Threads,
    warnings: &mut Warnings,
    writer: &mut BlobWriter,
) -> Result<Vec<RawClip>, Finding> {
    if model.clips.is_empty() {
        return Ok(Vec::new());
    }
    let allowance = &workload::check(model)?;
    let bound = &ErrorBound::new(options, model, skeleton);
    let mut section = ClipsWriter::default();
    let mut written = Vec::new();
    let (own, added) =
        model.clips.split_at(model.clips.partition_point(|clip| clip.origin.is_none()));
    let added_bound = &bound.for_added_clips();
    let added = threads::map(threads, added, |clip| {
        let (job, mut found) =
            (ClipJob { skeleton, clip, bound: added_bound, allowance }, Warnings::default());
        (bake(model, job, options, &mut found), found)
    });
    let own = own.iter().map(|clip| {
        let (job, mut found) = (ClipJob { skeleton, clip, bound, allowance }, Warnings::default());
        (bake(model, job, options, &mut found), found)
    });
    for (clip, (result, found)) in model.clips.iter().zip(own.chain(added)) {
        warnings.merge(found);
        match result {
            Ok(Some((clip, baked))) => {
                if baked.error.ratio_to(baked.bound) > 1.0 {
                    warnings
                        .add(Code::ClipError, clip.place, || past_the_bound(&clip, baked.error));
                }
                section.add(&clip, &baked)?;
                written.push(clip);
            }
            Ok(None) => {}
            Err(fault) if fault.code == Code::NotFinite => {
                left_out(&format!("the clip {}", quoted(&clip.name)), fault, warnings)
            }
            Err(fault) => return Err(fault),
        }
    }
    section.write(writer)?;
    Ok(written)
}

/// Writes one clip, which holds the rest pose.
pub(super) fn write_still(writer: &mut BlobWriter) -> Result<(), Finding> {
    let mut section = ClipsWriter::default();
    section.add(&RawClip::default(), &BakedClip::at_rest(0.0))?;
    section.write(writer)
}

/// Gives `None` for a clip that drives no joint and no morph weight.
fn bake(
    model: &Model,
    job: ClipJob<'_>,
    options: &Options,
    warnings: &mut Warnings,
) -> Result<Option<(RawClip, BakedClip)>, Finding> {
    let ClipJob { skeleton, clip, .. } = job;
    if !((clip.end - clip.start) as f32).is_finite() {
        let message = "its length overflows 32-bit numbers";
        return Err(Finding::new(Code::NotFinite, clip.place, message));
    }
    let mut motions = motions(model, job, warnings)?;
    let Some(baked) = bake_motions(model, job, &mut motions, warnings)? else { return Ok(None) };
    let mut clip = clip.clone();
    if !clip.is_looping && clip.turn_degrees == 0.0 {
        return Ok(Some((clip, baked)));
    }

    let (mut trial, mut section) = (BlobWriter::default(), ClipsWriter::default());
    skeleton.write(model, &mut trial)?;
    section.add(&clip, &baked)?;
    section.write(&mut trial)?;
    if !model.skins.is_empty() {
        skins::write(model, skeleton, &mut trial)?;
    }
    humanoid::write_for_trial(model, options, &mut trial)?;
    let is_changed = trial.view(|rig| {
        let (bound, motions) = (baked.bound, &mut motions);
        let baked = rig.clip(0).expect("a clip was just written");
        Adjuster { model, skeleton, baked, bound, motions }.run(&mut clip, warnings)
    })?;
    if !is_changed {
        return Ok(Some((clip, baked)));
    }
    let baked = bake_motions(model, ClipJob { clip: &clip, ..job }, &mut motions, warnings)?;
    Ok(baked.map(|baked| (clip, baked)))
}

/// Motions that overflow are taken out of the list.
fn bake_motions(
    model: &Model,
    job: ClipJob<'_>,
    motions: &mut Vec<Motion<'_>>,
    warnings: &mut Warnings,
) -> Result<Option<BakedClip>, Finding> {
    let ClipJob { skeleton, clip, .. } = job;
    let mut restarts = 0;
    while !motions.is_empty() {
        let (times, own_keys) = key_times::of_motions(motions, clip);
        let dense_keys = times.len().saturating_mul(skeleton.joints.len());
        let result = if dense_keys > SPARSE_FACTOR * own_keys + DENSE_ALLOWANCE {
            sparse::bake(job, motions)
        } else {
            compress::bake(job, motions, times)
        };
        let overflowing = match result {
            Ok(baked) => return Ok(Some(baked)),
            Err(SamplingFault::Other(fault)) => return Err(fault),
            Err(SamplingFault::Overflow(overflowing)) => overflowing,
        };
        restarts += 1;
        for &joint in &overflowing {
            let fault = skeleton.joints[joint].overflow("animation");
            if restarts > MOST_RESTARTS {
                return Err(fault);
            }
            left_out("a joint's motion", fault, warnings);
        }
        motions.retain(|motion| overflowing.binary_search(&motion.joint).is_err());
    }
    let has_morphs = clip.channels.iter().any(|&it| model.drives_morph(&model.channels[it]));
    Ok((has_morphs || clip.is_kept_if_still)
        .then(|| BakedClip::at_rest((clip.end - clip.start) as f32)))
}

/// The motion of each joint that the clip drives, in the skeleton's order.
fn motions<'m>(
    model: &'m Model,
    job: ClipJob<'_>,
    warnings: &mut Warnings,
) -> Result<Vec<Motion<'m>>, Finding> {
    let mut by_stack: HashMap<usize, Vec<&Channel>> = HashMap::default();
    for channel in job.clip.channels.iter().map(|&channel| &model.channels[channel]) {
        let channels = by_stack.entry(channel.stack).or_default();
        channels.push(channel);
        limits::STACK.check(channels.len(), channel.place)?;
    }
    let mut motions = Vec::new();
    let added_stacks = model.added_stacks.filter(|_| job.clip.origin.is_some());
    let space = if added_stacks.is_some() { &SpaceChange::NONE } else { &model.space };
    for (number, (joint, &position)) in model.joints.iter().zip(&job.skeleton.positions).enumerate()
    {
        let stack = added_stacks.map_or(joint.stack, |first| first + number);
        if let Some(channels) = by_stack.get(&stack) {
            collisions::warn(channels, job.clip, warnings);
            motions.push(Motion::new(position, &model.stacks[stack], channels, space));
        }
    }
    motions.sort_unstable_by_key(|motion| motion.joint);
    Ok(motions)
}

/// Broken motion never costs the skeleton.
fn left_out(what: &str, fault: Finding, warnings: &mut Warnings) {
    let message = || format!("{what} was left out: {}", fault.message);
    warnings.add(Code::BrokenChannel, fault.place, message);
}

fn past_the_bound(clip: &RawClip, error: WorldError) -> String {
    format!(
        "the clip {} is off by {:.3e} units and {:.3}°, which is past the error bound: 32-bit numbers are too coarse for that bound, or this far from the origin",
        quoted(&clip.name),
        error.position,
        error.angle.to_degrees()
    )
}
