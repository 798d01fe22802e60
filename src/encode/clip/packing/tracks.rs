//! A window's samples as separate tracks, and the choice of the keys that they need.

use std::ops::Range;

use glam::{Vec4, Vec4Swizzles};

use crate::encode::clip::budget::{Budget, Leverage, PACE_PER_CUBED_TURN};
use crate::encode::clip::sampling::window::Window;
use crate::encode::skeleton::OrderedSkeleton;
use crate::format::clips_v2::FIRST_ROWS;
use crate::format::tracks::{ExactKey, TrackTarget};
use crate::math::{Component, unit_quaternion};
use crate::runtime::clip::v2::group::progress;

/// A component that moves by less than this share of the bound does not count as moving.
const NOISE_SHARE: f32 = 0.02;
/// The three numbers of a vector share its tolerance. They seldom miss by all of it at once.
const AXIS_SHARE: f32 = 0.8;
const FEW_INTERVALS: usize = 3;

/// One component of one joint.
pub(crate) struct Track<'w> {
    pub window: &'w Window,
    pub joint: usize,
    pub component: Component,
    pub rest: Vec4,
    /// One per sample.
    pub values: Vec<Vec4>,
    /// How far it may be off if the whole bound is handed out.
    tolerance: f32,
    /// The rounding of 32-bit numbers.
    finest: f32,
}

impl<'w> Track<'w> {
    /// The components that leave their rest values.
    ///
    /// Errors of different tracks seldom peak together, so a chain's tracks share the bound as
    /// squares. That is a guess, which the measurement then checks.
    pub(crate) fn all(
        skeleton: &OrderedSkeleton<'_>,
        window: &'w Window,
        budget: &Budget,
    ) -> Vec<Self> {
        let of_joint = |position| Self::of_joint(skeleton, window, budget, position);
        let mut by_joint: Vec<_> = (0..budget.joints.len()).map(of_joint).collect();
        let moves = |track: &&Self| !track.stays_near(track.values[0], &track.values, NOISE_SHARE);
        let moving = by_joint.iter().map(|tracks| tracks.iter().filter(moves).count());
        let chains = budget.longest_chains(moving.collect());
        for (tracks, chain) in by_joint.iter_mut().zip(chains) {
            tracks.iter_mut().for_each(|track| track.tolerance /= (chain.max(1) as f32).sqrt());
        }
        by_joint.into_iter().flatten().collect()
    }

    /// The components of one animated joint that leave their rest values, each with all of the
    /// bound as its tolerance.
    pub(crate) fn of_joint(
        skeleton: &OrderedSkeleton<'_>,
        window: &'w Window,
        budget: &Budget,
        position: usize,
    ) -> Vec<Self> {
        let Leverage { joint, least_scale, .. } = budget.joints[position];
        let errors = [1.0, 0.0].map(|share| budget.tolerance(position, share));
        let mut tracks = Vec::new();
        for component in Component::ALL {
            let rest = skeleton.joints[joint].rest.get(component).as_vec4();
            let transforms = window.samples.iter().map(|sample| &sample.transforms[position]);
            let values = transforms.map(|transform| transform.get(component).as_vec4());
            if values.clone().all(|value| value == rest) {
                continue;
            }
            let values: Vec<_> = values.collect();
            let [tolerance, finest] = match component {
                Component::Translation => errors.map(|error| error.translation as f32),
                Component::Rotation | Component::Shear => errors.map(|error| error.angle as f32),
                Component::Scale => {
                    let least = values.iter().fold(Vec4::MAX, |least, it| least.min(it.abs()));
                    let smallest = least.truncate().min_element().max(least_scale as f32);
                    errors.map(|error| (error.angle as f32 * smallest).max(1e-15))
                }
            };
            tracks.push(Self { window, joint, component, rest, values, tolerance, finest });
        }
        tracks.retain(|track| !track.stays_near(track.rest, &track.values, 0.0));
        tracks
    }

    pub(crate) fn tolerance(&self, share: f32) -> f32 {
        (self.tolerance * share).max(self.finest)
    }

    fn stays_near(&self, value: Vec4, truths: &[Vec4], share: f32) -> bool {
        let limit = self.tolerance(share) * self.tolerance(share);
        truths.iter().all(|&truth| self.squared_error(value, truth) <= limit)
    }

    /// A rotation must have unit length.
    #[inline]
    fn squared_error(&self, value: Vec4, truth: Vec4) -> f32 {
        // Added by hand, since glam's order depends on the platform.
        let squared = |vector: Vec4| {
            let squares = vector * vector;
            let pairs = squares + squares.zwxy();
            pairs.x + pairs.y
        };
        if self.component == Component::Rotation {
            return 4.0 * squared(value - truth).min(squared(value + truth));
        }
        squared(value - truth)
    }

    /// What can go into a lane: the whole rotation, or each of the three numbers of a vector. Each
    /// comes with a value that can stand for all of these samples, if there is one. The rest value
    /// is tried first.
    pub(crate) fn strands(
        &self,
        samples: Range<usize>,
        share: f32,
    ) -> impl Iterator<Item = (Strand<'_>, Option<Vec4>)> {
        let strand = |axis| Strand { track: self, axis };
        let values = &self.values[samples];
        let mut constants = [None; 3];
        let is_rotation = self.component == Component::Rotation;
        if is_rotation {
            constants[0] = [self.rest, values[values.len() / 2]]
                .into_iter()
                .find(|&value| self.stays_near(value, values, share));
        } else {
            let (least, most) = range(values.iter().copied());
            let tolerance = strand(0).tolerance(share);
            for (axis, constant) in constants.iter_mut().enumerate() {
                let (least, most) = (least[axis], most[axis]);
                *constant = [self.rest[axis], least / 2.0 + most / 2.0]
                    .into_iter()
                    .find(|&number| (most - number).max(number - least) <= tolerance)
                    .map(Vec4::splat);
            }
        }
        (0..if is_rotation { 1 } else { 3 }).map(strand).zip(constants)
    }

    /// The samples that the track needs as 32-bit keys. With `keeps_keys`, a key of the source is
    /// dropped only if the line passes through it.
    pub(crate) fn exact_keys(
        &self,
        samples: Range<usize>,
        share: f32,
        keeps_keys: bool,
    ) -> Vec<usize> {
        let tolerance = self.tolerance(share);
        let holds = |from: usize, to: usize| {
            let is_near = |between: usize| {
                let is_kept = keeps_keys && self.window.samples[between].is_key;
                let limit = if is_kept { 2.0 * self.finest } else { tolerance };
                self.squared_miss([from, to], between) <= limit * limit
            };
            let is_even = || {
                let squared_turn = self.squared_error(self.values[from], self.values[to]);
                self.component != Component::Rotation
                    || hidden_pace_error(to - from, squared_turn) <= tolerance
            };
            is_near((from + to) / 2) && is_even() && (from + 1..to).all(is_near)
        };
        thin(samples, holds)
    }

    /// The track with 32-bit keys at these samples.
    pub(crate) fn stored(&self, keys: &[usize]) -> (TrackTarget, Vec<ExactKey>) {
        let target = TrackTarget { joint: self.joint as u16, component: self.component as u16 };
        let key =
            |&at: &usize| ExactKey { time: self.window.times[at], value: self.values[at].into() };
        (target, keys.iter().map(key).collect())
    }

    /// The most that the lines between these keys miss a sample by.
    pub(crate) fn largest_miss(&self, keys: &[usize]) -> f32 {
        let misses = keys.array_windows().flat_map(|&[from, to]| {
            (from + 1..to).map(move |between| self.squared_miss([from, to], between))
        });
        misses.fold(0.0, f32::max).sqrt()
    }

    #[inline(always)]
    fn squared_miss(&self, [from, to]: [usize; 2], between: usize) -> f32 {
        let times = &self.window.times;
        let progress = progress(times[from], times[to], times[between]);
        let line = self.values[from] * (1.0 - progress) + self.values[to] * progress;
        let played =
            if self.component == Component::Rotation { unit_quaternion(line) } else { line };
        self.squared_error(played, self.values[between])
    }
}

/// The least and the greatest of each number. Adding zero turns −0 into 0, since platforms differ on
/// which of the two is less.
#[inline]
pub(crate) fn range(values: impl Iterator<Item = Vec4>) -> (Vec4, Vec4) {
    let grow = |(least, most): (Vec4, Vec4), value| (least.min(value), most.max(value));
    let (least, most) = values.fold((Vec4::MAX, Vec4::MIN), grow);
    (least + 0.0, most + 0.0)
}

/// A normalised blend runs at an uneven pace, but is on time at its middle. A line over
/// [`FEW_INTERVALS`] therefore has no sample that shows this error.
#[inline]
pub(crate) fn hidden_pace_error(intervals: usize, squared_turn: f32) -> f32 {
    let per_cubed_turn = PACE_PER_CUBED_TURN as f32;
    if intervals <= FEW_INTERVALS {
        squared_turn * squared_turn.sqrt() * per_cubed_turn
    } else {
        0.0
    }
}

/// What fills one lane of a group: a rotation, or one number of a vector.
#[derive(Clone, Copy)]
pub(crate) struct Strand<'t> {
    pub track: &'t Track<'t>,
    pub axis: usize,
}

impl Strand<'_> {
    pub(crate) fn is_rotation(self) -> bool {
        self.track.component == Component::Rotation
    }

    /// Its first row in a pose.
    pub(crate) fn row(self) -> usize {
        FIRST_ROWS[self.track.component as usize] + self.axis
    }

    pub(crate) fn tolerance(self, share: f32) -> f32 {
        self.track.tolerance(share * if self.is_rotation() { 1.0 } else { AXIS_SHARE })
    }
}

/// Picks keys greedily, each as far from the last as a straight line holds. The span doubles until
/// it fails, and is then bisected.
#[inline(always)]
pub(crate) fn thin(candidates: Range<usize>, holds: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let mut from = candidates.start;
    let last = candidates.end - 1;
    let mut kept = vec![from];
    while from < last {
        let mut good = from + 1;
        let mut bad = None;
        loop {
            let to = bad.map_or((2 * good - from).min(last), |bad| (good + bad) / 2);
            if to == good {
                break;
            }
            if holds(from, to) {
                good = to;
            } else {
                bad = Some(to);
            }
        }
        kept.push(good);
        from = good;
    }
    kept
}

#[cfg(test)]
pub(crate) mod tests {
    use glam::Quat;

    use super::*;
    use crate::encode::clip::sampling::window::Sample;

    pub(crate) const TOLERANCE: f32 = 0.01;

    /// One sample each second.
    pub(crate) fn window(length: usize) -> Window {
        let times: Vec<_> = (0..length).map(|time| time as f32).collect();
        let samples = times.iter().map(|&time| Sample { time, ..Sample::default() }).collect();
        Window { samples, times, residual: Default::default() }
    }

    fn track(
        window: &Window,
        component: Component,
        rest: Vec4,
        value: impl Fn(f32) -> Vec4,
    ) -> Track<'_> {
        let values = window.times.iter().map(|&time| value(time)).collect();
        Track { window, joint: 0, component, rest, values, tolerance: TOLERANCE, finest: 1e-7 }
    }

    /// A translation along X.
    pub(crate) fn slide(window: &Window, x: impl Fn(f32) -> f32) -> Track<'_> {
        track(window, Component::Translation, Vec4::ZERO, |time| Vec4::X * x(time))
    }

    /// A rotation about Z.
    pub(crate) fn turn(window: &Window, radians: impl Fn(f32) -> f32) -> Track<'_> {
        track(window, Component::Rotation, Vec4::W, |time| {
            Quat::from_rotation_z(radians(time)).into()
        })
    }

    #[test]
    fn thinning_goes_as_far_as_each_line_holds() {
        for reach in 1..20 {
            let expected: Vec<_> = (3..40).step_by(reach).chain([40]).collect();
            assert_eq!(thin(3..41, |from, to| to - from <= reach), expected);
        }
    }

    #[test]
    fn a_parabola_gets_keys_as_far_apart_as_its_sag_allows() {
        // A chord over n seconds sags by n² / 4000: 0.009 for six, and 0.012 for seven.
        let window = window(19);
        let track = slide(&window, |time| time * time / 1000.0);
        let keys = track.exact_keys(0..19, 1.0, false);
        assert_eq!(keys, [0, 6, 12, 18]);
        assert!((track.largest_miss(&keys) - 0.009).abs() < 1e-6);
    }

    #[test]
    fn a_number_that_barely_moves_is_its_rest_value_or_its_middle() {
        let window = window(2);
        let constant = |from: f32, to: f32| {
            let track = slide(&window, |time| if time == 0.0 { from } else { to });
            let (_, constant) = track.strands(0..2, 1.0).next().unwrap();
            constant.map(|value| value.x)
        };
        assert_eq!(constant(0.001, 0.005), Some(0.0));
        assert_eq!(constant(1.0, 1.0 + 1.0 / 128.0), Some(1.0 + 1.0 / 256.0));
        assert_eq!(constant(1.0, 1.1), None);
    }
}
