//! A joint's true transform at enough times that straight lines between them follow its curves.

use std::ops::Deref;

use super::budget::Tolerance;
use super::motion::Motion;
use crate::diagnostic::{Finding, limits};
use crate::math::Decomposed;
use crate::model::{Interpolation, RawClip, Side};

/// No stretch turns further than this, so that a full turn cannot hide between two probes.
pub(crate) const MOST_DEGREES: f64 = 120.0;
/// A probe that misses the line by less than this share of the tolerance is not worth keeping.
const NEGLIGIBLE: f64 = 0.125;
const MOST_SPLITS: usize = 14;

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    /// From the clip's start, as the blob stores it. A repeated time is a jump.
    pub time: f32,
    /// Whether a Bézier segment follows.
    is_eased: bool,
    pub parts: Decomposed,
}

/// The first is at the clip's start, and the last at its end.
pub(crate) struct Samples(Vec<Sample>);

impl Deref for Samples {
    type Target = [Sample];

    fn deref(&self) -> &[Sample] {
        &self.0
    }
}

impl Samples {
    /// `count` is the number of samples in the whole clip.
    pub(crate) fn at_keys(
        motion: &mut Motion<'_>,
        clip: &RawClip,
        rest: &Decomposed,
        count: &mut usize,
    ) -> Result<Self, Finding> {
        let times = key_times(motion, clip);
        limits::CLIP_KEYS.check(*count + times.len(), clip.place)?;
        let mut samples: Vec<Sample> = Vec::with_capacity(times.len());
        let mut push = |motion: &mut Motion<'_>, time: f64, side, is_eased| {
            let parts = motion.at(time, side, samples.last().map_or(rest, |last| &last.parts));
            samples.push(Sample { time: (time - clip.start) as f32, is_eased, parts });
        };
        for (index, &(time, jumps)) in times.iter().enumerate() {
            let next = times.get(index + 1).map_or(time, |&(next, _)| next);
            let stretch = motion.stretch(time, next);
            let pieces = (stretch.degrees / MOST_DEGREES).ceil().clamp(1.0, 1e9) as usize;
            *count += pieces + usize::from(jumps);
            limits::CLIP_KEYS.check(*count, clip.place)?;
            if jumps && index > 0 {
                push(motion, time, Side::Before, false);
            }
            for piece in 0..pieces {
                push(
                    motion,
                    time + (next - time) * piece as f64 / pieces as f64,
                    Side::After,
                    stretch.is_eased,
                );
            }
        }
        Ok(Self(samples))
    }

    /// Adds samples wherever a straight line misses the curves.
    pub(crate) fn refine(
        &mut self,
        motion: &mut Motion<'_>,
        clip: &RawClip,
        tolerance: &Tolerance,
        count: &mut usize,
    ) -> Result<(), Finding> {
        let is_lone_matrix = motion.is_lone_matrix();
        let room = limits::CLIP_KEYS.most.saturating_sub(*count) + self.len();
        let mut refiner = Refiner {
            motion,
            start: clip.start,
            tolerance,
            out: Vec::with_capacity(self.len()),
            room,
        };
        refiner.out.push(self[0]);
        for [from, to] in self.array_windows() {
            if !(is_lone_matrix && is_nearly_straight(&from.parts, &to.parts, tolerance)) {
                refiner.fill(from, to, MOST_SPLITS);
            }
            refiner.out.push(*to);
        }
        *count += refiner.out.len() - self.len();
        self.0 = refiner.out;
        limits::CLIP_KEYS.check(*count, clip.place)
    }

    pub(crate) fn fit_f32(&self) -> bool {
        self.iter().all(|sample| sample.parts.fits_f32())
    }
}

/// The clip's ends and the key times between them, each with whether a curve jumps there.
fn key_times(motion: &Motion<'_>, clip: &RawClip) -> Vec<(f64, bool)> {
    let mut times = vec![(clip.start, false), (clip.end, false)];
    for curve in motion.curves() {
        let first = curve.times.partition_point(|&time| time <= clip.start);
        let keys = (first..curve.times.len()).take_while(|&key| curve.times[key] <= clip.end);
        times.extend(keys.map(|key| {
            let arrives_at_once = |earlier: usize| {
                curve.interpolations[earlier] == Interpolation::Step
                    || curve.times[earlier] == curve.times[key]
            };
            (
                curve.times[key],
                key.checked_sub(1).is_some_and(|earlier| {
                    arrives_at_once(earlier) && curve.key(earlier) != curve.key(key)
                }),
            )
        }));
        // The stable sort merges the two sorted runs in linear time.
        times.sort_by(|a, b| a.0.total_cmp(&b.0));
        times.dedup_by(|later, kept| {
            kept.1 |= later.1 && later.0 == kept.0;
            later.0 == kept.0
        });
    }
    times.dedup();
    times
}

/// Between unsheared whole-matrix keys, only the pace of the rotation can differ from a straight
/// line: by θ³ / 240 at most, for a turn of θ.
fn is_nearly_straight(from: &Decomposed, to: &Decomposed, tolerance: &Tolerance) -> bool {
    let turn = 2.1 * (from.rotation - to.rotation).length();
    let shear = from.shear.abs().max(to.shear.abs()).max_element();
    turn * (turn * turn / 240.0 + shear) < tolerance.angle * NEGLIGIBLE && shear < 0.01
}

struct Refiner<'r, 'm> {
    motion: &'r mut Motion<'m>,
    start: f64,
    tolerance: &'r Tolerance,
    out: Vec<Sample>,
    room: usize,
}

impl Refiner<'_, '_> {
    /// Pushes the samples that belong strictly between two others. It probes at thirds, because
    /// an ease, and the error of a normalised blend, are both zero at the middle.
    fn fill(&mut self, from: &Sample, to: &Sample, splits_left: usize) {
        let third = (to.time - from.time) / 3.0;
        let (early, late) = (from.time + third, to.time - third);
        if self.out.len() > self.room || from.time == to.time {
            return;
        }
        if splits_left == 0 || !(from.time < early && early < late && late < to.time) {
            // Where a scale passes zero, two nearly equal matrices can come apart in different
            // ways, and no line between those is right. A jump is.
            if self.tolerance.miss(&from.parts, &to.parts) > 1.0
                || from.parts.rotation.dot(to.parts.rotation) < 0.0
            {
                self.out.push(Sample { time: to.time, ..*from });
            }
            return;
        }
        let (early, early_miss) = self.probe(from, to, early);
        if early_miss < NEGLIGIBLE && !from.is_eased {
            return;
        }
        let (late, late_miss) = self.probe(from, to, late);
        let miss = early_miss.max(late_miss);
        if miss < NEGLIGIBLE {
            return;
        }
        for (from, to, is_new) in [(from, &early, true), (&early, &late, true), (&late, to, false)]
        {
            if miss > 1.0 {
                self.fill(from, to, splits_left - 1);
            }
            self.out.extend(is_new.then_some(*to));
        }
    }

    /// The true sample at a time, and by how many tolerances the straight line misses it.
    fn probe(&mut self, from: &Sample, to: &Sample, time: f32) -> (Sample, f64) {
        let line = from.parts.lerp(&to.parts, progress(from.time, to.time, time));
        let parts = self.motion.at(self.start + f64::from(time), Side::After, &line);
        (Sample { time, is_eased: from.is_eased, parts }, self.tolerance.miss(&line, &parts))
    }
}

/// How far a time is between two others. At a jump it has arrived.
#[inline]
pub(crate) fn progress(from: f32, to: f32, time: f32) -> f64 {
    if time < to { f64::from(time - from) / f64::from(to - from) } else { 1.0 }
}
