//! Bakes clips: evaluate the curves, thin and quantise the keys, then measure what that cost.

mod budget;
mod collisions;
mod cuts;
mod measure;
mod motion;
mod samples;
mod section;
mod track;
mod workload;

use foldhash::HashMap;

use super::skeleton::OrderedSkeleton;
use super::space::SpaceChange;
use super::writer::BlobWriter;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings, limits};
use crate::math::Component;
use crate::model::{Channel, Model, RawClip};
use crate::options::Options;
use budget::{Budget, Reach, Tolerance};
use motion::Motion;
use samples::Samples;
use section::ClipsWriter;
use track::Track;

/// Errors are measured against samples, which themselves miss the curves by a little.
const MEASURED_SHARE: f64 = 0.9;
const ATTEMPTS: usize = 6;

/// A joint that has channels in the clip being baked.
pub(crate) struct Animated<'m> {
    motion: Motion<'m>,
    samples: Samples,
    tracks: [Track; Component::ALL.len()],
}

pub(crate) fn write(
    model: &Model,
    skeleton: &OrderedSkeleton<'_>,
    space: &SpaceChange,
    options: &Options,
    warnings: &mut Warnings,
    writer: &mut BlobWriter,
) -> Result<(), Finding> {
    let clips = cuts::apply(&model.clips, options.cuts.as_deref().unwrap_or_default(), warnings)?;
    workload::check(model, &clips)?;
    let (mut section, mut keys) = (ClipsWriter::default(), 0);
    for clip in &clips {
        let baked = evaluate(model, skeleton, space, clip, warnings).and_then(|mut joints| {
            Ok((compress(skeleton, &mut joints, options, clip, warnings)?, joints))
        });
        let (error, joints) = match baked {
            Err(fault) if fault.code == Code::NotFinite => {
                left_out(&format!("the clip {}", quoted(&clip.name)), fault, warnings);
                continue;
            }
            baked => baked?,
        };
        // Following the curves can take more keys than the source has.
        keys += joints.iter().flatten().map(|joint| joint.samples.len()).sum::<usize>();
        limits::FILE_KEYS.check(keys, clip.place)?;
        if joints.iter().any(Option::is_some) {
            section.add(clip, &joints, error);
        }
    }
    section.write(writer)
}

/// Broken motion never costs the skeleton.
fn left_out(what: &str, fault: Finding, warnings: &mut Warnings) {
    let message = || format!("{what} was left out: {}", fault.message);
    warnings.add(Code::BrokenChannel, fault.place, message);
}

/// Samples each joint that the clip drives at the source's key times.
fn evaluate<'m>(
    model: &'m Model,
    skeleton: &OrderedSkeleton<'_>,
    space: &'m SpaceChange,
    clip: &RawClip,
    warnings: &mut Warnings,
) -> Result<Vec<Option<Box<Animated<'m>>>>, Finding> {
    if !((clip.end - clip.start) as f32).is_finite() {
        return Err(Finding::new(
            Code::NotFinite,
            clip.place,
            "its length overflows 32-bit numbers",
        ));
    }
    let mut by_stack: HashMap<usize, Vec<&Channel>> = HashMap::default();
    for channel in clip.channels.iter().map(|&channel| &model.channels[channel]) {
        let channels = by_stack.entry(channel.stack).or_default();
        channels.push(channel);
        limits::STACK.check(channels.len(), channel.place)?;
    }
    let mut keys = 0;
    let mut joints = Vec::with_capacity(skeleton.joints.len());
    for joint in &skeleton.joints {
        let Some(channels) = by_stack.get(&joint.source.stack) else {
            joints.push(None);
            continue;
        };
        collisions::warn(channels, clip, warnings);
        let mut motion = Motion::new(&model.stacks[joint.source.stack], channels, space);
        let samples = Samples::at_keys(&mut motion, clip, &joint.rest, &mut keys)?;
        let fits = samples.fit_f32();
        if !fits {
            left_out("a joint's motion", joint.overflow("animation"), warnings);
        }
        joints
            .push(fits.then(|| Box::new(Animated { motion, samples, tracks: Default::default() })));
    }
    Ok(joints)
}

/// Makes the joints' tracks, with tighter tolerances until the measured error is within the bound.
fn compress(
    skeleton: &OrderedSkeleton<'_>,
    joints: &mut [Option<Box<Animated<'_>>>],
    options: &Options,
    clip: &RawClip,
    warnings: &mut Warnings,
) -> Result<Budget, Finding> {
    let is_lossless = options.lossless == Some(true);
    let reach = Reach::new(skeleton, joints);
    let bound = Budget::of_options(options, reach.rig_size);
    let mut keys = joints.iter().flatten().map(|joint| joint.samples.len()).sum();
    // Lossless keys are the samples, whose own misses no measurement sees. Those can all lean one
    // way down a chain, so they are added plainly, not as squares.
    let caution = if is_lossless { (reach.most_tracks() as f64).sqrt() } else { 1.0 };
    let (mut share, mut refined_for) = (budget::FIRST_SHARE / caution, f64::INFINITY);
    let mut error = bound;
    for _ in 0..ATTEMPTS {
        let must_refine = share < refined_for / 2.0;
        refined_for = if must_refine { share } else { refined_for };
        let mut left = Vec::with_capacity(joints.len());
        for (index, (joint, animated)) in skeleton.joints.iter().zip(joints.iter_mut()).enumerate()
        {
            let mut budget = joint.parent.map_or(bound.scaled(share), |parent| left[parent]);
            if let Some(Animated { motion, samples, tracks }) = animated.as_deref_mut() {
                let tolerance = reach.tolerance(index, budget, samples);
                if must_refine {
                    samples.refine(motion, clip, &tolerance, &mut keys)?;
                }
                if !samples.fit_f32() {
                    return Err(joint.overflow("animation"));
                }
                let tolerance = if is_lossless {
                    Tolerance::rounding_only(tolerance, samples)
                } else {
                    tolerance
                };
                *tracks = Component::ALL.map(|component| {
                    Track::new(component, samples, &joint.rest, &tolerance, !is_lossless)
                });
                budget = reach.spend(index, budget, tracks.each_ref().map(|track| track.error));
            }
            left.push(budget);
        }
        error = measure::world_error(skeleton, joints)?;
        let excess = error.ratio_to(bound) / MEASURED_SHARE;
        if excess <= 1.0 {
            return Ok(error);
        }
        share *= (0.8 / excess).max(0.1);
    }
    warnings.add(Code::ClipError, clip.place, || {
        let (name, degrees) = (quoted(&clip.name), error.angle.to_degrees());
        format!(
            "the clip {name} is past the error bound: it is off by {:.3e} units and {degrees:.3}°",
            error.position
        )
    });
    Ok(error)
}
