//! Evaluates all animated joints at every key time, a window of time at once.

use std::iter::Peekable;

use super::between_keys;
use super::key_times::KeyTime;
use super::window::{Sample, SamplingFault, Window};
use super::workload::ClipJob;
use crate::encode::clip::bound::WorldError;
use crate::encode::clip::budget::{Budget, Extremes};
use crate::model::{MOST_DEGREES, Motion, Side};

/// How many key times a window has. It has fewer where their samples would take too much memory:
/// for a large skeleton, or a fine bound.
const WINDOW_KEYS: usize = 504;
const LEAST_WINDOW_KEYS: usize = 16;
const WINDOW_TRANSFORMS: usize = 100_000;

pub(crate) struct CurveSampler<'s, 'm> {
    job: ClipJob<'s>,
    motions: &'s mut [Motion<'m>],
    times: Peekable<std::vec::IntoIter<KeyTime>>,
    /// The times that split the current interval's fast turns, latest first.
    splits: Vec<f64>,
    is_sharp: bool,
    last: Option<Sample>,
    /// In the rig's units. Set by the first window.
    bound: Option<WorldError>,
}

impl<'s, 'm> CurveSampler<'s, 'm> {
    pub(crate) fn new(
        job: ClipJob<'s>,
        motions: &'s mut [Motion<'m>],
        times: Vec<KeyTime>,
    ) -> Self {
        let times = times.into_iter().peekable();
        Self { job, motions, times, splits: Vec::new(), is_sharp: false, last: None, bound: None }
    }

    pub(crate) fn next_window(&mut self) -> Result<Option<(Window, Budget)>, SamplingFault> {
        let fitting = (WINDOW_TRANSFORMS / self.job.skeleton.joints.len()).min(WINDOW_KEYS);
        let count = (fitting as f64 / self.job.bound.density().max(1.0)).round() as usize;
        let keys = self.key_samples(count.max(LEAST_WINDOW_KEYS))?;
        if keys.is_empty() {
            return Ok(None);
        }
        let mut animated = Vec::new();
        for (position, motion) in self.motions.iter().enumerate() {
            let transforms = keys.iter().map(|sample| &sample.transforms[position]);
            animated.push((motion.joint, Extremes::of(transforms)));
        }
        let budget = Budget::new(self.job.skeleton, &animated, |travel| {
            *self.bound.get_or_insert(self.job.bound.in_units(travel))
        });
        Ok(Some((between_keys::refine(self.job, self.motions, keys, &budget)?, budget)))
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
            let keys = (pieces + usize::from(jumps)).saturating_mul(self.motions.len());
            self.job.allowance.spend(keys, self.job.clip.place)?;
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

        let ClipJob { skeleton, clip, bound, .. } = self.job;
        let stored = (time - clip.start) as f32;
        let rounded = clip.start + f64::from(stored);
        let is_far = (rounded - time).abs() * FASTEST_TURN > bound.angle * 0.1;
        // Rounding must not carry the time across a jump.
        let meets_neighbor = samples.last().is_some_and(|last| last.time == stored)
            || self.times.peek().is_some_and(|next| (next.time - clip.start) as f32 == stored);
        let time = if is_far && !is_exact && !meets_neighbor { rounded } else { time };
        let mut sample =
            Sample { time: stored, is_key: true, is_sharp: self.is_sharp, ..Sample::default() };
        sample.transforms.reserve_exact(self.motions.len());
        for (position, motion) in self.motions.iter_mut().enumerate() {
            let rest = &skeleton.joints[motion.joint].rest;
            let near = samples.last().map_or(rest, |last| &last.transforms[position]);
            sample.transforms.push(motion.at(time, side, near));
        }
        samples.push(sample.checked(self.motions)?);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use glam::DQuat;

    use super::*;
    use crate::encode::clip::bound::ErrorBound;
    use crate::encode::clip::budget::tests::model;
    use crate::encode::clip::sampling::{key_times, workload};
    use crate::encode::skeleton::OrderedSkeleton;
    use crate::model::tests::channel;
    use crate::model::{Element, ElementKind, Handles, Interpolation, RawClip};

    /// Both keys are the same rotation, and the ease does not bend at its middle.
    #[test]
    fn lines_between_samples_follow_two_eased_turns_within_the_residual() {
        let mut spin = channel(0, 3, &[0.0, 1.0], &[0.0, 720.0]);
        spin.curve.interpolations.fill(Interpolation::Bezier);
        spin.curve.handles =
            vec![Handles { times: [1.0 / 3.0, 2.0 / 3.0], values: [0.0, 720.0] }; 2];
        let smoothstep = |time: f64| (720.0 * time * time * (3.0 - 2.0 * time)).to_radians();

        let model = model(&[None, Some(0)]);
        let skeleton = &OrderedSkeleton::new(&model).unwrap();
        let clip = &RawClip { end: 1.0, ..RawClip::default() };
        let bound = &ErrorBound::new(&Default::default(), &model, skeleton);
        let job = ClipJob { skeleton, clip, bound, allowance: &workload::check(&model).unwrap() };
        let stack = [Element::new(ElementKind::Rotate, &[0.0, 0.0, 1.0])];
        let mut motions = [Motion::new(0, &stack, &[&spin], &model.space)];
        let (times, _) = key_times::of_motions(&motions, clip);
        let (window, budget) =
            CurveSampler::new(job, &mut motions, times).next_window().unwrap().unwrap();

        let mut largest = 0.0_f64;
        for [from, to] in window.samples.array_windows() {
            for progress in [0.0, 0.2, 0.5, 0.8] {
                let time = f64::from(from.time) + f64::from(to.time - from.time) * progress;
                let line =
                    from.transforms[0].lerp(&to.transforms[0], progress).rotation.normalize();
                let miss = line * DQuat::from_rotation_z(-smoothstep(time));
                largest = largest.max(2.0 * miss.z.abs());
            }
        }
        assert!(
            (0.5 * window.residual.angle..=window.residual.angle).contains(&largest),
            "{largest}"
        );
        assert!(window.residual.ratio_to(budget.bound) <= between_keys::RESIDUAL_SHARE);
    }
}
