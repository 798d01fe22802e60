//! A window's samples as separate tracks, and the choice of the keys that they need.

use std::ops::Range;

use glam::Vec4;

use super::budget::{Budget, LocalError};
use super::sampling::Window;
use crate::encode::skeleton::OrderedSkeleton;
use crate::format::clips_v1::{ExactKey, TrackTarget};
use crate::format::clips_v2::FIRST_ROWS;
use crate::math::{Component, unit_quaternion};
use crate::runtime::block::{LANES, Row};
use crate::runtime::clip::v2::group::progress;
use crate::runtime::kernel::lanes::{Lanes, PortableLanes, dot, load_four, scaled};

/// A component that stays within this share of the bound of its rest value is left at rest.
const NOISE_SHARE: f64 = 0.02;
/// The three numbers of a vector share its tolerance. They seldom miss by all of it at once.
const AXIS_SHARE: f32 = 0.8;

/// One component of one joint.
pub(crate) struct Track {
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

impl Track {
    /// The components that leave their rest values.
    ///
    /// Errors of different tracks seldom peak together, so a chain's tracks share the bound as
    /// squares. That is a guess, which the measurement then checks.
    pub(crate) fn all(
        skeleton: &OrderedSkeleton<'_>,
        window: &Window,
        budget: &Budget,
    ) -> Vec<Self> {
        let mut tracks = Vec::new();
        let mut moving = vec![0; budget.joints.len()];
        for (position, moving) in moving.iter_mut().enumerate() {
            for component in Component::ALL {
                let track = Self::new(skeleton, window, budget, position, component);
                let all = 0..track.values.len();
                *moving += usize::from(!track.stays_near(
                    track.values[0],
                    all.clone(),
                    NOISE_SHARE as f32,
                ));
                if !track.stays_near(track.rest, all, 0.0) {
                    tracks.push((position, track));
                }
            }
        }
        let chains = budget.longest_chains(&moving);
        let shared = tracks.into_iter().map(|(position, track)| Self {
            tolerance: track.tolerance / (chains[position].max(1) as f32).sqrt(),
            ..track
        });
        shared.collect()
    }

    /// A track with all of the bound as its tolerance.
    pub(crate) fn new(
        skeleton: &OrderedSkeleton<'_>,
        window: &Window,
        budget: &Budget,
        position: usize,
        component: Component,
    ) -> Self {
        let leverage = &budget.joints[position];
        let values: Vec<_> = window
            .samples
            .iter()
            .map(|sample| sample.transforms[position].get(component).as_vec4())
            .collect();
        let size = |error: LocalError| match component {
            Component::Translation => error.translation as f32,
            Component::Rotation | Component::Shear => error.angle as f32,
            Component::Scale => {
                let smallest = values
                    .iter()
                    .map(|scale| scale.truncate().abs().min_element())
                    .fold(f32::MAX, f32::min);
                (error.angle as f32 * smallest.max(leverage.least_scale as f32)).max(1e-15)
            }
        };
        let rest = skeleton.joints[leverage.joint].rest.get(component).as_vec4();
        let (tolerance, finest) =
            (size(budget.tolerance(position, 1.0)), size(budget.tolerance(position, 0.0)));
        Self { joint: leverage.joint, component, rest, tolerance, finest, values }
    }

    pub(crate) fn tolerance(&self, share: f32) -> f32 {
        (self.tolerance * share).max(self.finest)
    }

    pub(crate) fn stays_near(&self, value: Vec4, samples: Range<usize>, share: f32) -> bool {
        let limit = self.tolerance(share) * self.tolerance(share);
        self.values[samples].iter().all(|&truth| self.squared_error(value, truth) <= limit)
    }

    /// A rotation must have unit length.
    #[inline]
    pub(crate) fn squared_error(&self, value: Vec4, truth: Vec4) -> f32 {
        // Added by hand, since glam's order depends on the platform.
        let squared = |vector: Vec4| (vector * vector).to_array().iter().sum::<f32>();
        if self.component == Component::Rotation {
            return 4.0 * squared(value - truth).min(squared(value + truth));
        }
        squared(value - truth)
    }

    /// What can go into a lane: the whole rotation, or each of the three numbers of a vector.
    pub(crate) fn strands(&self) -> impl Iterator<Item = Strand<'_>> {
        let axes = if self.component == Component::Rotation { 1 } else { 3 };
        (0..axes).map(|axis| Strand { track: self, axis })
    }

    /// The track as 32-bit keys, and the most that they miss a sample by. With `keeps_keys`, a key
    /// of the source is dropped only if the line passes through it.
    pub(crate) fn exact_keys(
        &self,
        window: &Window,
        samples: Range<usize>,
        share: f32,
        keeps_keys: bool,
    ) -> (TrackTarget, Vec<ExactKey>, f32) {
        let (values, all) = (&self.values[samples.clone()], &window.samples[samples]);
        let miss = |from: usize, to: usize, between: usize| {
            let progress = progress(all[from].time, all[to].time, all[between].time);
            let line = values[from] * (1.0 - progress) + values[to] * progress;
            self.squared_error(
                if self.component == Component::Rotation { unit_quaternion(line) } else { line },
                values[between],
            )
        };
        let holds = |from: usize, to: usize| {
            let is_near = |between: usize| {
                let limit = 2.0 * self.finest
                    + if keeps_keys && all[between].is_key { 0.0 } else { self.tolerance(share) };
                miss(from, to, between) <= limit * limit
            };
            let is_even = self.component != Component::Rotation
                || hidden_pace_error(to - from, self.squared_error(values[from], values[to]))
                    <= self.tolerance(share);
            is_even && is_near((from + to) / 2) && (from + 1..to).all(is_near)
        };
        let kept = thin(values.len(), holds);
        let worst = kept
            .array_windows()
            .flat_map(|&[from, to]| (from + 1..to).map(move |between| miss(from, to, between)))
            .fold(0.0, f32::max);
        let keys =
            kept.into_iter().map(|key| ExactKey { time: all[key].time, value: values[key].into() });
        (
            TrackTarget { joint: self.joint as u16, component: self.component as u16 },
            keys.collect(),
            worst.sqrt(),
        )
    }
}

/// A normalised blend runs at an uneven pace, but is on time at its middle. A line over very few
/// intervals therefore has no sample that shows this error.
#[inline]
fn hidden_pace_error(intervals: usize, squared_turn: f32) -> f32 {
    if intervals <= 3 { squared_turn * squared_turn.sqrt() / 240.0 } else { 0.0 }
}

/// What fills one lane of a group: a rotation, or one number of a vector.
#[derive(Clone, Copy)]
pub(crate) struct Strand<'t> {
    pub track: &'t Track,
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

    /// The least and the greatest value of a number.
    pub(crate) fn range(self, samples: Range<usize>) -> (f32, f32) {
        let numbers = self.track.values[samples].iter().map(|value| value[self.axis]);
        numbers.fold((f32::MAX, f32::MIN), |(least, most), number| {
            (least.min(number), most.max(number))
        })
    }

    /// A value that can stand for all of these samples, if there is one. The rest value comes first.
    pub(crate) fn constant(self, samples: Range<usize>, share: f32) -> Option<Vec4> {
        let track = self.track;
        if self.is_rotation() {
            let middle = track.values[(samples.start + samples.end) / 2];
            return [track.rest, middle]
                .into_iter()
                .find(|&value| track.stays_near(value, samples.clone(), share));
        }
        let (least, most) = self.range(samples);
        let fits = |number: f32| (most - number).max(number - least) <= self.tolerance(share);
        [track.rest[self.axis], least / 2.0 + most / 2.0]
            .into_iter()
            .find(|&number| fits(number))
            .map(Vec4::splat)
    }
}

/// The values of up to eight strands of one kind. Single numbers use only the first row.
pub(crate) type LaneValues = [Row; 4];

/// Up to eight strands side by side, over a range of samples, for measuring lines quickly.
pub(crate) struct Bundle {
    is_rotation: bool,
    pub truth: Vec<LaneValues>,
    /// One over the square of each lane's tolerance.
    strictness: PortableLanes,
}

impl Bundle {
    pub(crate) fn new(strands: &[Strand<'_>], samples: Range<usize>, share: f32) -> Self {
        let is_rotation = strands[0].is_rotation();
        let mut truth =
            vec![[[0.0; LANES], [0.0; LANES], [0.0; LANES], [1.0; LANES]]; samples.len()];
        let mut strictness = [0.0; LANES];
        for (lane, strand) in strands.iter().enumerate() {
            strictness[lane] = 1.0 / (strand.tolerance(share) * strand.tolerance(share));
            for (rows, value) in truth.iter_mut().zip(&strand.track.values[samples.clone()]) {
                if is_rotation {
                    rows.iter_mut()
                        .zip(value.to_array())
                        .for_each(|(row, number)| row[lane] = number);
                } else {
                    rows[0][lane] = value[strand.axis];
                }
            }
        }
        Self { is_rotation, truth, strictness: PortableLanes::load(strictness) }
    }

    /// The line between two values, which the runtime would take the short way.
    #[inline]
    pub(crate) fn line(&self, from: &LaneValues, to: &LaneValues) -> LaneLine<'_> {
        let (start, end) = (load_four::<PortableLanes>(from), load_four(to));
        let end = if self.is_rotation {
            scaled(end, PortableLanes::splat(1.0).negated_if_negative(dot(start, end)))
        } else {
            end
        };
        LaneLine { bundle: self, start, change: [0, 1, 2, 3].map(|row| end[row] - start[row]) }
    }
}

pub(crate) struct LaneLine<'b> {
    bundle: &'b Bundle,
    start: [PortableLanes; 4],
    change: [PortableLanes; 4],
}

impl LaneLine<'_> {
    /// By how many tolerances, squared, the worst lane misses a sample.
    #[inline]
    pub(crate) fn miss(&self, sample: usize, progress: f32) -> f32 {
        let truth = load_four::<PortableLanes>(&self.bundle.truth[sample]);
        let at = |row: usize| self.start[row] + self.change[row] * PortableLanes::splat(progress);
        let squared = if self.bundle.is_rotation {
            let value = [at(0), at(1), at(2), at(3)];
            let along = dot(value, truth);
            let across = [0, 1, 2, 3].map(|row| value[row] - truth[row] * along);
            dot(across, across) * PortableLanes::splat(4.0) / dot(value, value)
        } else {
            (at(0) - truth[0]) * (at(0) - truth[0])
        };
        largest(squared * self.bundle.strictness)
    }

    /// The same for the error that no sample shows, on a line over this many intervals.
    #[inline]
    pub(crate) fn hidden_miss(&self, intervals: usize) -> f32 {
        if !self.bundle.is_rotation {
            return 0.0;
        }
        let squared_turn = dot(self.change, self.change) * PortableLanes::splat(4.0);
        let per_cube = hidden_pace_error(intervals, 1.0);
        largest(squared_turn * squared_turn * squared_turn * self.bundle.strictness)
            * per_cube
            * per_cube
    }
}

#[inline(always)]
fn largest(lanes: PortableLanes) -> f32 {
    let [low, high]: [Vec4; 2] =
        bytemuck::cast(lanes.at_most(PortableLanes::splat(f32::MAX)).to_row());
    low.max(high).max_element()
}

/// Picks keys greedily, each as far from the last as a straight line holds. The span doubles until
/// it fails, and is then bisected.
pub(crate) fn thin(count: usize, holds: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let mut kept = vec![0];
    let mut from = 0;
    while from + 1 < count {
        let mut good = from + 1;
        let mut bad = None;
        loop {
            let to = bad.map_or((2 * good - from).min(count - 1), |bad| (good + bad) / 2);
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
