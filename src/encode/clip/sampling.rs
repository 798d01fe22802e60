//! Evaluates all animated joints at every key time, a window of time at once.

use std::iter::Peekable;

use super::budget::{Budget, ErrorBound, Extremes, WorldError};
use super::key_times::KeyTime;
use super::refine::Refiner;
use super::samples::{Sample, SamplingFault, Window};
use super::workload::KeyAllowance;
use crate::encode::skeleton::OrderedSkeleton;
use crate::model::{MOST_DEGREES, Motion};
use crate::model::{RawClip, Side};

/// How many key times a window has. It has fewer where their samples would take too much memory:
/// for a large skeleton, or a fine bound.
const WINDOW_KEYS: usize = 504;
const LEAST_WINDOW_KEYS: usize = 16;
const WINDOW_TRANSFORMS: usize = 100_000;

pub(crate) struct CurveSampler<'s, 'm> {
    skeleton: &'s OrderedSkeleton<'m>,
    motions: &'s mut [Motion<'m>],
    clip: &'s RawClip,
    times: Peekable<std::vec::IntoIter<KeyTime>>,
    /// The times that split the current interval's fast turns, latest first.
    splits: Vec<f64>,
    is_sharp: bool,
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
            is_sharp: false,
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
        let fitting = (WINDOW_TRANSFORMS / self.skeleton.joints.len()).min(WINDOW_KEYS);
        let count = (fitting as f64 / self.options.density().max(1.0)).round() as usize;
        let keys = self.key_samples(count.max(LEAST_WINDOW_KEYS))?;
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
            self.is_sharp = false;
            for stretch in self.motions.iter_mut().map(|motion| motion.stretch(time, next)) {
                degrees = degrees.max(stretch.degrees);
                self.is_sharp |= stretch.is_sharp;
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
            is_sharp: self.is_sharp,
            transforms: transforms.collect(),
            ..Sample::default()
        };
        samples.push(sample.checked(self.motions)?);
        Ok(())
    }

    pub(crate) fn refine(
        &mut self,
        keys: Vec<Sample>,
        budget: &Budget,
    ) -> Result<Window, SamplingFault> {
        let Self { motions, clip, allowance, .. } = self;
        Refiner { motions, clip, budget, allowance }.refine(keys)
    }
}
