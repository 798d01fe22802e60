//! Refuses a file whose clips would take far more work than its size suggests.
//!
//! Clips can share channels, joints can share a stack, and one key can turn a million times.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::diagnostic::{Finding, Place, limits};
use crate::encode::clip::bound::ErrorBound;
use crate::encode::skeleton::OrderedSkeleton;
use crate::model::{Channel, MOST_DEGREES, Model, RawClip};

/// Each key that the file stores allows this many more.
const KEYS_PER_SOURCE_KEY: usize = 100;

/// One clip to bake, with the bounds on its error and on its work.
#[derive(Clone, Copy)]
pub(crate) struct ClipJob<'j> {
    pub skeleton: &'j OrderedSkeleton<'j>,
    pub clip: &'j RawClip,
    pub bound: &'j ErrorBound,
    pub allowance: &'j KeyAllowance,
}

/// How many more transforms may be evaluated.
pub(crate) struct KeyAllowance {
    left: AtomicUsize,
}

impl KeyAllowance {
    pub(crate) fn spend(&self, keys: usize, place: Place) -> Result<(), Finding> {
        let left = self.left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(keys));
        left.map(drop).map_err(|_| limits::FILE_KEYS.exceeded(place))
    }
}

/// Counts what can be known in advance, so that a refusal is quick.
pub(crate) fn check(model: &Model) -> Result<KeyAllowance, Finding> {
    let source_keys: usize = model.channels.iter().map(|channel| channel.curve.times.len()).sum();
    let allowed =
        source_keys.saturating_mul(KEYS_PER_SOURCE_KEY).saturating_add(limits::FILE_KEYS.most);
    let estimate = KeyAllowance { left: AtomicUsize::new(allowed) };
    let mut copies = vec![0_usize; model.stacks.len()];
    model.joints.iter().for_each(|joint| copies[joint.stack] += 1);
    model.surfaces.morph_weights.iter().for_each(|weight| copies[weight.stack] += 1);
    for clip in &model.clips {
        // Every joint costs time in every clip, keyed or not.
        estimate.spend(model.joints.len(), clip.place)?;
        for channel in clip.channels.iter().map(|&channel| &model.channels[channel]) {
            let keys = keys_within(model, channel, clip);
            limits::CURVE_KEYS.check(keys, clip.place)?;
            estimate.spend(keys.saturating_mul(copies[channel.stack]), clip.place)?;
        }
    }
    Ok(KeyAllowance { left: AtomicUsize::new(allowed) })
}

/// A channel's keys within a clip, with those that its turns will be split by.
fn keys_within(model: &Model, channel: &Channel, clip: &RawClip) -> usize {
    let curve = &channel.curve;
    let first = curve.times.partition_point(|&time| time < clip.start);
    let end = curve.times.partition_point(|&time| time <= clip.end);
    let kind = model.stacks[channel.stack][channel.element].kind;
    let angle = kind.angle_among(channel.first_value, curve.width);
    let degrees: f64 =
        angle.map_or(0.0, |angle| (first + 1..end).map(|key| curve.travel(key - 1, angle)).sum());
    (end - first).saturating_add((degrees / MOST_DEGREES) as usize)
}
