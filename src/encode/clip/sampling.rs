//! Evaluates the true transforms at enough times that straight lines between them follow the curves.
//!
//! All animated joints are evaluated at every key time. Each interval is then probed at its thirds,
//! because an ease, and the error of a normalised blend, are both zero at the middle. The misses of
//! the straight line are added up along each chain, as if they all leaned one way. An interval that
//! misses by too much keeps its probes, and each third is treated alike.

use std::iter::Peekable;

use super::budget::{Budget, ErrorBound, Extremes, LocalError, WorldError};
use super::key_times::KeyTime;
use super::motion::{MOST_DEGREES, Motion, slerp};
use super::workload::KeyAllowance;
use crate::diagnostic::Finding;
use crate::encode::skeleton::OrderedSkeleton;
use crate::math::Decomposed;
use crate::model::{RawClip, Side};

/// The share of the bound that lines between samples may miss the curves by.
pub(crate) const RESIDUAL_SHARE: f64 = 0.1;
/// A smooth curve misses by at most this much more than at its probes, and an ease with sharp
/// corners by the second.
const PEAK_FACTORS: [f64; 2] = [1.2, 1.5];
const MOST_SPLITS: usize = 14;
/// How many key times a window has, unless the skeleton is so large that they would not fit.
const WINDOW_KEYS: usize = 504;
const WINDOW_TRANSFORMS: usize = 100_000;
/// No bound is followed more closely than 32-bit numbers could play it.
const FINEST_ANGLE: f64 = 1e-5;

pub(crate) enum SamplingFault {
    /// The transforms of these joints, in order, do not fit 32-bit numbers.
    Overflow(Vec<usize>),
    Other(Finding),
}

impl From<Finding> for SamplingFault {
    fn from(fault: Finding) -> Self {
        Self::Other(fault)
    }
}

/// The transform of each animated joint at one time.
#[derive(Clone)]
pub(crate) struct Sample {
    /// From the clip's start, as the blob stores it. A repeated time is a jump.
    pub time: f32,
    /// Whether the source has a key here.
    pub is_key: bool,
    /// Whether a Bézier segment follows.
    is_eased: bool,
    pub transforms: Vec<Decomposed>,
}

/// A stretch of a clip, with at least two samples. It starts with the last sample of the one before.
pub(crate) struct Window {
    pub samples: Vec<Sample>,
    /// How far the curves can be from the lines between the samples.
    pub residual: WorldError,
}

pub(crate) struct CurveSampler<'s, 'm> {
    skeleton: &'s OrderedSkeleton<'m>,
    motions: &'s mut [Motion<'m>],
    clip: &'s RawClip,
    times: Peekable<std::vec::IntoIter<KeyTime>>,
    /// The times that split the current interval's fast turns, latest first.
    splits: Vec<f64>,
    is_eased: bool,
    last: Option<Sample>,
    options: &'s ErrorBound,
    /// Set by the first window.
    bound: Option<WorldError>,
    allowance: &'s KeyAllowance,
}

impl<'s, 'm> CurveSampler<'s, 'm> {
    pub(crate) fn new(
        skeleton: &'s OrderedSkeleton<'m>,
        motions: &'s mut [Motion<'m>],
        clip: &'s RawClip,
        times: Vec<KeyTime>,
        options: &'s ErrorBound,
        allowance: &'s KeyAllowance,
    ) -> Self {
        Self {
            skeleton,
            motions,
            clip,
            times: times.into_iter().peekable(),
            splits: Vec::new(),
            is_eased: false,
            last: None,
            options,
            bound: None,
            allowance,
        }
    }

    pub(crate) fn bound(&self) -> WorldError {
        self.bound.unwrap_or_default()
    }

    pub(crate) fn next_window(&mut self) -> Result<Option<(Window, Budget)>, SamplingFault> {
        let keys = self
            .key_samples((WINDOW_TRANSFORMS / self.skeleton.joints.len()).clamp(16, WINDOW_KEYS))?;
        if keys.is_empty() {
            return Ok(None);
        }
        let extremes =
            |position: usize| Extremes::of(keys.iter().map(|sample| &sample.transforms[position]));
        let animated: Vec<_> = self
            .motions
            .iter()
            .enumerate()
            .map(|(position, motion)| (motion.joint, extremes(position)))
            .collect();
        let budget = Budget::new(self.skeleton, &animated, |travel| {
            *self.bound.get_or_insert(self.options.in_units(travel))
        });
        Ok(Some((self.refine(keys, &budget)?, budget)))
    }

    /// Evaluates about `count` more key times. Gives nothing once there are no more.
    pub(crate) fn key_samples(&mut self, count: usize) -> Result<Vec<Sample>, SamplingFault> {
        if self.splits.is_empty() && self.times.peek().is_none() {
            return Ok(Vec::new());
        }
        let mut samples = Vec::from_iter(self.last.take());
        while samples.len() <= count {
            if let Some(time) = self.splits.pop() {
                self.push_key(&mut samples, time, Side::After, false)?;
                continue;
            }
            let Some(KeyTime { time, jumps }) = self.times.next() else { break };
            let next = self.times.peek().map_or(time, |next| next.time);
            let mut degrees = 0.0_f64;
            self.is_eased = false;
            for stretch in self.motions.iter_mut().map(|motion| motion.stretch(time, next)) {
                degrees = degrees.max(stretch.degrees);
                self.is_eased |= stretch.is_eased;
            }
            let pieces = (degrees / MOST_DEGREES).ceil().clamp(1.0, 1e9) as usize;
            self.allowance.spend(
                (pieces + usize::from(jumps)).saturating_mul(self.motions.len()),
                self.clip.place,
            )?;
            self.splits.extend(
                (1..pieces).rev().map(|piece| time + (next - time) * piece as f64 / pieces as f64),
            );
            if jumps && !samples.is_empty() {
                self.push_key(&mut samples, time, Side::Before, true)?;
            }
            let is_exact = jumps || samples.is_empty();
            self.push_key(&mut samples, time, Side::After, is_exact)?;
        }
        if let [only] = &samples[..] {
            samples.push(only.clone());
        }
        self.last = samples.last().cloned();
        Ok(samples)
    }

    /// Late in a long take, 32-bit times are coarse. Unless the time must be exact, the curves are
    /// then evaluated at the time that will be stored.
    fn push_key(
        &mut self,
        samples: &mut Vec<Sample>,
        time: f64,
        side: Side,
        is_exact: bool,
    ) -> Result<(), SamplingFault> {
        /// No joint is expected to turn faster, in radians per second, for a tenth of the bound.
        const FASTEST_TURN: f64 = 300.0;

        let stored = (time - self.clip.start) as f32;
        let rounded = self.clip.start + f64::from(stored);
        let is_far = (rounded - time).abs() * FASTEST_TURN > self.options.angle * 0.1;
        // Rounding must not carry the time across a jump.
        let meets_neighbor = samples.last().is_some_and(|last| last.time == stored)
            || self.times.peek().is_some_and(|next| (next.time - self.clip.start) as f32 == stored);
        let time = if is_far && !is_exact && !meets_neighbor { rounded } else { time };
        let transforms = self.motions.iter_mut().enumerate().map(|(position, motion)| {
            let near = samples.last().map_or(&self.skeleton.joints[motion.joint].rest, |last| {
                &last.transforms[position]
            });
            motion.at(time, side, near)
        });
        let sample = Sample {
            time: stored,
            is_key: true,
            is_eased: self.is_eased,
            transforms: transforms.collect(),
        };
        self.check_finite(&sample)?;
        samples.push(sample);
        Ok(())
    }

    fn check_finite(&self, sample: &Sample) -> Result<(), SamplingFault> {
        let overflowing = self
            .motions
            .iter()
            .zip(&sample.transforms)
            .filter(|(_, transform)| !transform.fits_f32());
        let joints: Vec<_> = overflowing.map(|(motion, _)| motion.joint).collect();
        if joints.is_empty() { Ok(()) } else { Err(SamplingFault::Overflow(joints)) }
    }

    pub(crate) fn refine(
        &mut self,
        keys: Vec<Sample>,
        budget: &Budget,
    ) -> Result<Window, SamplingFault> {
        let mut window =
            Window { samples: Vec::with_capacity(keys.len()), residual: WorldError::default() };
        let mut keys = keys.into_iter().peekable();
        while let Some(from) = keys.next() {
            let mut between = Vec::new();
            if let Some(to) = keys.peek() {
                let residual = self.fill(&from, to, budget, MOST_SPLITS, &mut between)?;
                window.residual = window.residual.max(residual);
            }
            window.samples.push(from);
            window.samples.append(&mut between);
        }
        Ok(window)
    }

    /// Pushes the samples that belong strictly between two others. Returns the miss that remains.
    fn fill(
        &mut self,
        from: &Sample,
        to: &Sample,
        budget: &Budget,
        splits_left: usize,
        out: &mut Vec<Sample>,
    ) -> Result<WorldError, SamplingFault> {
        let allowed = budget
            .bound
            .scaled(RESIDUAL_SHARE * FINEST_ANGLE.max(budget.bound.angle) / budget.bound.angle);
        let pairs = || from.transforms.iter().zip(&to.transforms);
        let third = (to.time - from.time) / 3.0;
        let times = [from.time + third, to.time - third];
        if from.time == to.time {
            return Ok(WorldError::default());
        }
        if splits_left == 0 || !(from.time < times[0] && times[0] < times[1] && times[1] < to.time)
        {
            // Where a scale passes zero, two nearly equal matrices can come apart in different
            // ways, and no line between those is right. A jump is.
            let change = budget.worst_case(
                budget
                    .joints
                    .iter()
                    .zip(pairs())
                    .map(|(joint, (from, to))| joint.local_error(&to.minus(from), from)),
            );
            if change.ratio_to(budget.bound) > 1.0
                || pairs().any(|(from, to)| from.rotation.dot(to.rotation) < 0.0)
            {
                out.push(Sample { time: to.time, is_key: false, ..from.clone() });
            }
            return Ok(WorldError::default());
        }
        if self
            .motions
            .iter()
            .zip(pairs())
            .all(|(motion, (from, to))| motion.blends_between(from, to))
        {
            let miss =
                budget.worst_case(pairs().map(|(from, to)| LocalError {
                    translation: 0.0,
                    angle: pace_error(from, to),
                }));
            if miss.ratio_to(allowed) <= 1.0 {
                return Ok(miss);
            }
        }

        let (early, early_misses) = self.probe(from, to, times[0])?;
        let (late, late_misses) = self.probe(from, to, times[1])?;
        let worst = |size: &dyn Fn(&Decomposed, &Decomposed) -> Decomposed| {
            let errors = budget
                .joints
                .iter()
                .zip(&early.transforms)
                .zip(early_misses.iter().zip(&late_misses));
            budget.worst_case(errors.map(|((joint, truth), (early, late))| {
                let [a, b] = [size(early, late), size(late, early)]
                    .map(|miss| joint.local_error(&miss, truth));
                LocalError {
                    translation: a.translation.max(b.translation),
                    angle: a.angle.max(b.angle),
                }
            }))
        };
        let peak = PEAK_FACTORS[usize::from(from.is_eased)];
        let miss = worst(&|own, _| *own).scaled(peak);
        if miss.ratio_to(allowed) <= 1.0 {
            return Ok(miss);
        }

        self.allowance.spend(2 * self.motions.len(), self.clip.place)?;
        // A cubic through the four samples tells how far the outer thirds still bend. That saves
        // probing them, but an ease can have corners that no cubic shows.
        let remaining = worst(&|own, other| own.lerp(other, -2.5)).scaled(peak / 8.0);
        if remaining.ratio_to(allowed) <= 1.0 && !(from.is_eased && splits_left == MOST_SPLITS) {
            out.extend([early, late]);
            return Ok(remaining);
        }
        let mut residual = self.fill(from, &early, budget, splits_left - 1, out)?;
        out.push(early.clone());
        residual = residual.max(self.fill(&early, &late, budget, splits_left - 1, out)?);
        out.push(late.clone());
        Ok(residual.max(self.fill(&late, to, budget, splits_left - 1, out)?))
    }

    /// The true sample at a time, and how each of its transforms differs from the straight line.
    fn probe(
        &mut self,
        from: &Sample,
        to: &Sample,
        time: f32,
    ) -> Result<(Sample, Vec<Decomposed>), SamplingFault> {
        let progress = f64::from(time - from.time) / f64::from(to.time - from.time);
        let mut transforms = Vec::with_capacity(self.motions.len());
        let mut misses = Vec::with_capacity(self.motions.len());
        for (motion, (from, to)) in
            self.motions.iter_mut().zip(from.transforms.iter().zip(&to.transforms))
        {
            let mut line = from.lerp(to, progress);
            line.rotation /= line.rotation.length().max(f64::MIN_POSITIVE);
            let truth = if motion.blends_between(from, to) {
                Decomposed { rotation: slerp(from.rotation, to.rotation, progress), ..line }
            } else {
                motion.at(self.clip.start + f64::from(time), Side::After, &line)
            };
            misses.push(truth.minus(&line));
            transforms.push(truth);
        }
        let sample = Sample { time, is_key: false, is_eased: from.is_eased, transforms };
        self.check_finite(&sample)?;
        Ok((sample, misses))
    }
}

/// About the angle between two rotations, and a little more.
#[inline]
pub(crate) fn turn(from: &Decomposed, to: &Decomposed) -> f64 {
    2.1 * (from.rotation - to.rotation).length()
}

/// A normalised blend differs from a turn at an even pace by θ³ / 240 at most, for a turn of θ.
#[inline]
pub(crate) fn pace_error(from: &Decomposed, to: &Decomposed) -> f64 {
    let turn = turn(from, to);
    turn * turn * turn / 240.0
}
