//! Judges a joint's whole trail: where it ends, whether it turns, and whether it is steady.

use glam::DVec3;

use super::stance::{Stance, nearest_angle, turned};
use super::trail::Trail;
use crate::format::motion_v1::{Course, IS_STEADY, TURNS};
use crate::math::rotation_angle;

/// A trail is judged at this many equal intervals.
const INTERVALS: usize = 24;

/// If a clip ends in the pose that it began with, a turn of more degrees than this is real.
const LEAST_TURN: f64 = 7.0;
/// If it ends in another pose, the hips may have been caught anywhere in their sway.
const LEAST_TURN_BETWEEN_POSES: f64 = 25.0;
/// Two poses are the same if this many joints, the nearest to the carrier, are within these degrees.
const COMPARED_JOINTS: usize = 12;
const SAME_POSE: f64 = 10.0;
/// A clip that travels and heads this many degrees away turns, even if it then turns back.
const WIDE_TURN: f64 = 60.0;
/// That counts only while the joint tilts by less than 45°. This is cos²(45° / 2).
const UPRIGHT: f64 = 0.85;

/// Hips sway by up to this share of the skeleton's size to each side, and by these degrees.
pub(crate) const SWAY: f64 = 0.07;
pub(crate) const SWAY_DEGREES: f64 = 25.0;
/// In a steady gait, they run ahead or lag behind by up to this share of the size.
const SURGE: f64 = 0.03;
/// A steady clip that ends nearer to its start than this share of the size plays on the spot.
const ON_THE_SPOT: f64 = 0.015;
/// The ends of a wider arc lie too close together to tell its radius.
const MOST_STEADY_DEGREES: f64 = 300.0;

type Samples = [Stance; INTERVALS + 1];

pub(crate) fn survey(trail: &Trail<'_>, size: f64) -> Course {
    let (mut samples, widest) = sample(trail);
    let [.., Stance { heading: net_turn, .. }] = samples;
    let length: f64 = samples.array_windows().map(|[a, b]| a.position.distance(b.position)).sum();
    let turns = is_real(net_turn, trail) || (widest > WIDE_TURN.to_radians() && length > size);
    if !turns {
        samples.iter_mut().for_each(|sample| sample.heading = 0.0);
    }
    let [.., mut end] = samples;
    let is_steady = is_steady(&samples, end, size);
    if is_steady && end.position.length() < ON_THE_SPOT * size {
        end.position = DVec3::ZERO;
    }

    let own_step = |step: Stance| turned(step.position, -step.heading / 2.0);
    let own_travel = if is_steady {
        own_step(end.repeated(1e-3)) * 1e3
    } else {
        samples.array_windows().map(|[from, to]| own_step(from.until(*to))).sum()
    };
    let duration = f64::from(trail.driven.clip.duration());
    let velocity = if duration > 0.0 { own_travel / duration } else { DVec3::ZERO };
    Course {
        joint: trail.joint.position() as u16,
        flags: if turns { TURNS } else { 0 } | if is_steady { IS_STEADY } else { 0 },
        size: finite(size),
        start: stored(trail.start),
        travel: stored(end.position),
        turn: finite(end.heading),
        velocity: stored(velocity),
    }
}

/// A number as a blob stores it. A world matrix can overflow where no local one does.
pub(crate) fn finite(number: f64) -> f32 {
    let number = number as f32;
    if number.is_finite() { number + 0.0 } else { 0.0 }
}

pub(crate) fn stored(position: DVec3) -> [f32; 2] {
    [position.x, position.y].map(finite)
}

/// The trail on the ground, and the furthest that it heads away while upright. Each heading goes on
/// from the one before, which also stands in while the joint has none.
fn sample(trail: &Trail<'_>) -> (Samples, f64) {
    let mut samples = [Stance::default(); INTERVALS + 1];
    let (mut heading, mut widest) = (0.0, 0.0_f64);
    for (index, sample) in samples.iter_mut().enumerate().skip(1) {
        let point = trail.at(index as f64 / INTERVALS as f64);
        heading = point.heading.map_or(heading, |own| nearest_angle(own, heading));
        if point.uprightness > UPRIGHT {
            widest = widest.max(heading.abs());
        }
        *sample = Stance { position: point.position.with_z(0.0), heading };
    }
    (samples, widest)
}

/// Whether the difference between the headings at a clip's ends is a turn, and not sway.
fn is_real(turn: f64, trail: &Trail<'_>) -> bool {
    let clip = trail.driven.clip;
    let ends_as_it_began = || {
        trail.joint.subtree().skip(1).take(COMPARED_JOINTS).all(|joint| {
            let ends = [0.0, clip.duration()].map(|time| trail.driven.local(joint, time));
            let [[_, first, ..], [_, last, ..]] = ends;
            rotation_angle(first.as_dvec4(), last.as_dvec4()) < SAME_POSE.to_radians()
        })
    };
    let degrees = turn.abs().to_degrees();
    degrees > LEAST_TURN_BETWEEN_POSES || (degrees > LEAST_TURN && ends_as_it_began())
}

/// Whether the trail only sways about the line or arc that leads to its end at an even pace.
fn is_steady(samples: &Samples, end: Stance, size: f64) -> bool {
    let travels = end.position.length() >= ON_THE_SPOT * size;
    let forward = turned(end.position, -end.heading / 2.0).normalize_or_zero();
    let is_near = |(index, sample): (usize, &Stance)| {
        let off = end.repeated(index as f64 / INTERVALS as f64).until(*sample);
        let surges = travels && off.position.dot(forward).abs() > SURGE * size;
        !surges
            && off.position.length() <= SWAY * size
            && off.heading.abs() <= SWAY_DEGREES.to_radians()
    };
    end.heading.abs() < MOST_STEADY_DEGREES.to_radians()
        && samples.iter().enumerate().all(is_near)
        && turns_evenly(samples, end.heading)
}

/// A turn that waits, and then comes at once, lags behind an even one and runs ahead of it, but never
/// swings back. Sway does, so the heading may stray only as far as it swings back.
fn turns_evenly(samples: &Samples, turn: f64) -> bool {
    const SLACK_DEGREES: f64 = 5.0;

    let swings: f64 = samples.array_windows().map(|[a, b]| (b.heading - a.heading).abs()).sum();
    let allowed = (swings - turn.abs()) + SLACK_DEGREES.to_radians() + 0.1 * turn.abs();
    let even = |index: usize| turn * index as f64 / INTERVALS as f64;
    samples
        .iter()
        .enumerate()
        .all(|(index, sample)| (sample.heading - even(index)).abs() <= allowed)
}
