//! Plays tracks that have 32-bit keys and times of their own. Both layouts have them.

use glam::Vec4;

use super::sink::Sink;
use super::v2::group::progress;
use crate::format::tracks::{ExactKey, TrackRecord};
use crate::math::{Component, unit_quaternion};

/// How many tracks are blended before any of them is normalised.
const BATCH: usize = 8;

/// Hands the sink each track's value at a time.
///
/// A track's search, blend and normalisation each wait for the one before. Two short loops let the
/// processor work on more tracks at once than one long loop would.
#[inline(never)]
pub(crate) fn play_exact(
    tracks: &[TrackRecord],
    keys: &[ExactKey],
    time: f32,
    sink: &mut impl Sink,
) {
    for batch in tracks.chunks(BATCH) {
        let mut values = [None; BATCH];
        for (track, value) in batch.iter().zip(&mut values) {
            *value = blend(track.keys.of(keys), time);
        }
        for (track, value) in batch.iter().zip(&values) {
            let &Some(value) = value else { continue };
            let joint = track.target.joint.into();
            match Component::ALL.get(usize::from(track.target.component)) {
                Some(Component::Rotation) => {
                    sink.put_one(joint, Component::Rotation, unit_quaternion(value))
                }
                Some(&component) => sink.put_one(joint, component, value),
                None => {}
            }
        }
    }
}

/// Blends the two keys around a time. Only a damaged track has fewer.
#[inline(always)]
fn blend(keys: &[ExactKey], time: f32) -> Option<Vec4> {
    let [_, inner @ .., _] = keys else { return None };
    let [from, to] = keys.get(inner.partition_point(|key| key.time <= time)..)?.first_chunk()?;
    let progress = progress(from.time, to.time, time);
    Some(Vec4::from(from.value) * (1.0 - progress) + Vec4::from(to.value) * progress)
}
