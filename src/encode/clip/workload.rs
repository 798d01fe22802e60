//! Refuses a file whose clips hold too many keys, before any time goes into baking them.

use super::samples::MOST_DEGREES;
use crate::diagnostic::{Finding, limits};
use crate::model::{Channel, Model, RawClip};

/// Clips can share channels, and joints can share a stack, so the file's size is no bound.
pub(crate) fn check(model: &Model, clips: &[RawClip]) -> Result<(), Finding> {
    let mut copies = vec![0_usize; model.stacks.len()];
    model.joints.iter().for_each(|joint| copies[joint.stack] += 1);
    let mut total = 0_usize;
    for clip in clips {
        // Every joint costs time in every clip, keyed or not.
        total += model.joints.len();
        for channel in clip.channels.iter().map(|&channel| &model.channels[channel]) {
            let keys = source_keys(model, channel, clip).saturating_mul(copies[channel.stack]);
            limits::CLIP_KEYS.check(keys, clip.place)?;
            total += keys;
            limits::FILE_KEYS.check(total, clip.place)?;
        }
    }
    Ok(())
}

/// A channel's keys within a clip, with those that its turns will be split by.
fn source_keys(model: &Model, channel: &Channel, clip: &RawClip) -> usize {
    let curve = &channel.curve;
    let first = curve.times.partition_point(|&time| time < clip.start);
    let end = curve.times.partition_point(|&time| time <= clip.end);
    let kind = model.stacks[channel.stack][channel.element].kind;
    let degrees: f64 = kind
        .angle_among(channel.first_value, curve.width)
        .map_or(0.0, |angle| (first + 1..end).map(|key| curve.travel(key - 1, angle)).sum());
    (end - first).saturating_add((degrees / MOST_DEGREES) as usize)
}
