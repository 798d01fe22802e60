//! Smooths the sway out of a trail that is not steady.

use glam::DVec3;

use super::course::{SWAY, SWAY_DEGREES, finite, stored};
use super::stance::{Stance, nearest_angle};
use super::trail::Trail;
use crate::format::motion_v1::{Course, MotionKey, TURNS};
use crate::runtime::clip::view::Clip;

const KEYS_PER_SECOND: f32 = 10.0;
const LEAST_INTERVALS: usize = 8;
/// Past this many intervals, a clip gets only one for each so many of its own bytes. Else two keys
/// that lie days apart would ask for millions.
const FREE_INTERVALS: usize = 128;
const BYTES_PER_INTERVAL: usize = 24;
/// A key is a mean over this many intervals to each side: a second in all, which is about one stride.
const RADIUS: usize = 5;

/// Into how many equal intervals the keys divide a clip.
pub(crate) fn interval_count(clip: Clip<'_>) -> usize {
    let most = FREE_INTERVALS.max(clip.codec.byte_size() / BYTES_PER_INTERVAL);
    (libm::ceilf(clip.duration() * KEYS_PER_SECOND) as usize).clamp(LEAST_INTERVALS, most)
}

/// The trail at the start of an interval. While the joint has no heading, it keeps its last one.
pub(crate) fn unsmoothed(trail: &Trail<'_>, index: usize, intervals: usize) -> Stance {
    let at = |index: usize| trail.at(index as f64 / intervals as f64);
    at(index).on_ground(|| (0..index).rev().find_map(|index| at(index).heading).unwrap_or_default())
}

/// The key at the start of an interval, given the [unsmoothed] trail.
///
/// The mean over a stride has no sway, but it would also blur a sudden start or turn. So the trail
/// moves towards that mean only sideways, and its heading only as far as it swings to and fro.
pub(crate) fn key(
    course: &Course,
    index: usize,
    intervals: usize,
    unsmoothed: &dyn Fn(usize) -> Stance,
) -> MotionKey {
    let window = window_around(index, intervals, unsmoothed);
    let ([first, .., last], Some(own)) = (&window, window.get(RADIUS)) else {
        return MotionKey::default();
    };
    let pairs = window.array_windows();
    let sum = pairs.clone().fold(Stance::default(), |sum, [a, b]| sum.plus(a.plus(*b)));
    let mean = sum.scaled(0.25 / RADIUS as f64);

    let most_sway = SWAY * f64::from(course.size);
    let chord = last.position - first.position;
    let forward = chord / chord.length().max(most_sway).max(f64::MIN_POSITIVE);
    let sway = mean.position - own.position;
    let sway: DVec3 = sway - forward * sway.dot(forward);
    let position = own.position + sway * (most_sway / sway.length()).min(1.0);

    let swings: f64 = pairs.map(|[a, b]| (b.heading - a.heading).abs()).sum();
    let most_swing = (swings - (last.heading - first.heading).abs()).min(SWAY_DEGREES.to_radians());
    let heading = own.heading + (mean.heading - own.heading).min(most_swing).max(-most_swing);
    MotionKey {
        position: stored(position),
        heading: if course.has(TURNS) { finite(heading) } else { 0.0 },
    }
}

/// The trail on both sides of a key, with headings that go on from each other. Past an end of the
/// clip, the trail is mirrored through that end, so a mean there is the end itself.
fn window_around(
    index: usize,
    intervals: usize,
    unsmoothed: &dyn Fn(usize) -> Stance,
) -> [Stance; 2 * RADIUS + 1] {
    let mut window = [Stance::default(); 2 * RADIUS + 1];
    let mut heading = 0.0;
    for (offset, sample) in window.iter_mut().enumerate() {
        let wanted = (index + offset) as isize - RADIUS as isize;
        let end = wanted.clamp(0, intervals as isize);
        *sample = unsmoothed((2 * end - wanted).unsigned_abs());
        if wanted != end {
            *sample = unsmoothed(end.unsigned_abs()).scaled(2.0).plus(sample.scaled(-1.0));
        }
        heading = nearest_angle(sample.heading, heading);
        sample.heading = heading;
    }
    window
}
