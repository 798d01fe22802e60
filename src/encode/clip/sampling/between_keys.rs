//! Adds samples between the keys, until straight lines between the samples follow the curves.
//!
//! A line misses for two reasons. The curves *bend*, which shows in how far each sample lies from
//! the line between its neighbours. And a normalised blend turns at an uneven *pace*, which follows
//! from the size of the turn. Both are added up along each chain, as if they all leaned one way.
//!
//! An interval between keys is first probed at its thirds, because an ease does not bend at its
//! middle. An interval that misses by too much is cut into as many equal pieces as its miss calls
//! for: with n pieces the bend shrinks by n², and the error of pace by n³. The new samples show how
//! far each piece really bends, and each is treated alike.

use super::window::{Sample, SamplingFault, Window};
use super::workload::ClipJob;
use crate::encode::clip::bound::WorldError;
use crate::encode::clip::budget::{Budget, Sweep};
use crate::math::Decomposed;
use crate::model::Motion;

/// The share of the bound that lines between samples may miss the curves by.
pub(crate) const RESIDUAL_SHARE: f64 = 0.15;
/// A curve is taken to miss a line by this much more than a parabola through its samples would.
const SMOOTH_PEAK: f64 = 1.15;
/// The same for a curve that can have a corner between its samples.
const SHARP_PEAK: f64 = 2.5;
/// The pieces that probing cuts an interval into.
const PROBED_PIECES: usize = 3;
/// A miss that calls for more pieces than this is seldom spread evenly. The interval then gets
/// [`COARSE_PIECES`], which show where the samples are needed.
const MOST_PIECES: usize = 12;
const COARSE_PIECES: usize = 4;
/// A piece is not cut once it is this share of the interval between two keys.
const SHORTEST_PIECE: f32 = 2e-7;
/// No curve is followed more closely than 32-bit numbers could play it. In radians.
const FINEST_ANGLE: f64 = 1e-6;

struct Refiner<'r, 'm> {
    motions: &'r mut [Motion<'m>],
    clip_start: f64,
    budget: &'r Budget,
    /// [`SMOOTH_PEAK`] or [`SHARP_PEAK`], for the current interval between keys.
    peak: f64,
}

/// What is known of how far the curves bend away from the line over an interval.
#[derive(Clone, Copy)]
enum Bend {
    /// If probes find a bend in an interval that `is_sharp`, each third is probed in its turn.
    Unknown {
        is_sharp: bool,
    },
    AtMost(WorldError),
}

/// How far a sample lies from the line between its neighbours.
struct Deviation<'s> {
    sample: &'s Sample,
    /// One per animated joint.
    offsets: Vec<Decomposed>,
    bend: WorldError,
}

/// What to do with an interval.
enum IntervalPlan {
    /// Its line is good enough, and misses by this much.
    Keep(WorldError),
    /// It gets these inner samples, and its pieces have these bends.
    Cut(Vec<Sample>, Vec<Bend>),
    /// Its line is not good enough, or is untested, but it cannot be cut any further.
    TooShort,
}

pub(crate) fn refine(
    job: ClipJob<'_>,
    motions: &mut [Motion<'_>],
    keys: Vec<Sample>,
    budget: &Budget,
) -> Result<Window, SamplingFault> {
    let mut samples = Vec::with_capacity(keys.len());
    let mut residual = WorldError::default();
    let mut keys = keys.into_iter();
    let mut from = keys.next().unwrap_or_default();
    // The intervals that are still to do, latest first: the end of each, and its bend.
    let mut pending = Vec::new();
    for key in keys {
        let peak = if from.is_sharp { SHARP_PEAK } else { SMOOTH_PEAK };
        let mut refiner = Refiner { motions, clip_start: job.clip.start, budget, peak };
        let shortest = (key.time - from.time) * SHORTEST_PIECE;
        pending.push((key, Bend::Unknown { is_sharp: from.is_sharp }));
        while let Some((to, bend)) = pending.pop() {
            from.sweep = budget.sweep(from.pairs(&to));
            let can_cut = to.time - from.time > shortest;
            match if can_cut { refiner.plan(&from, &to, bend)? } else { IntervalPlan::TooShort } {
                IntervalPlan::Cut(inner, bends) => {
                    job.allowance.spend(inner.len() * budget.joints.len(), job.clip.place)?;
                    let ends = std::iter::once(to).chain(inner.into_iter().rev());
                    pending.extend(ends.zip(bends.into_iter().rev()));
                    continue;
                }
                IntervalPlan::Keep(miss) => residual = residual.max(miss),
                IntervalPlan::TooShort if refiner.needs_jump(&from, &to) => {
                    from.sweep = Sweep::default();
                    let held = Sample { time: to.time, is_key: false, ..from.clone() };
                    samples.push(std::mem::replace(&mut from, held));
                }
                IntervalPlan::TooShort => {}
            }
            samples.push(std::mem::replace(&mut from, to));
        }
    }
    samples.push(from);
    Ok(Window { times: samples.iter().map(|sample| sample.time).collect(), samples, residual })
}

impl Refiner<'_, '_> {
    fn plan(
        &mut self,
        from: &Sample,
        to: &Sample,
        bend: Bend,
    ) -> Result<IntervalPlan, SamplingFault> {
        let is_blend = (self.motions.iter().zip(from.pairs(to)))
            .all(|(motion, (from, to))| motion.blends_between(from, to));
        let bend = match bend {
            _ if is_blend => WorldError::default(),
            Bend::AtMost(bend) => bend,
            Bend::Unknown { is_sharp } => return self.probe(from, to, is_sharp),
        };
        let miss_in = |pieces: usize| {
            let pieces = pieces as f64;
            bend.plus(from.sweep.pace.scaled(1.0 / pieces)).scaled(1.0 / (pieces * pieces))
        };
        let pieces = (1..=MOST_PIECES).find(|&pieces| self.allows(miss_in(pieces)));
        let pieces = pieces.unwrap_or(COARSE_PIECES);
        if pieces == 1 {
            return Ok(IntervalPlan::Keep(miss_in(1)));
        }
        let Some(times) = inner_times(from, to, pieces).or_else(|| inner_times(from, to, 2)) else {
            return Ok(IntervalPlan::TooShort);
        };
        let inner = self.samples_at(from, to, &times)?;
        let bends = if is_blend {
            vec![Bend::AtMost(WorldError::default()); inner.len() + 1]
        } else if let [middle] = &inner[..] {
            // One sample cannot show an ease, so what was known of the whole interval still counts.
            vec![
                Bend::AtMost(
                    self.bend_of(offsets([from, middle, to]), middle).max(bend.scaled(0.25))
                );
                2
            ]
        } else {
            let all: Vec<_> = [from].into_iter().chain(&inner).chain([to]).collect();
            self.bends_of_pieces(&self.deviations(&all))
        };
        Ok(IntervalPlan::Cut(inner, bends))
    }

    /// Samples an interval at its thirds, to find out how far it bends.
    fn probe(
        &mut self,
        from: &Sample,
        to: &Sample,
        is_sharp: bool,
    ) -> Result<IntervalPlan, SamplingFault> {
        let Some(times) = inner_times(from, to, PROBED_PIECES) else {
            // A lone time within the interval can still be played, so it gets a sample.
            let Some(middle) = inner_times(from, to, 2) else { return Ok(IntervalPlan::TooShort) };
            let bends = vec![Bend::Unknown { is_sharp: false }; 2];
            return Ok(IntervalPlan::Cut(self.samples_at(from, to, &middle)?, bends));
        };
        let inner = self.samples_at(from, to, &times)?;
        let thirds = self.deviations(&[from, &inner[0], &inner[1], to]);
        let whole = thirds[0].bend.max(thirds[1].bend).scaled(PROBED_PIECES.pow(2) as f64);
        let miss = whole.plus(from.sweep.pace);
        if self.allows(miss) {
            return Ok(IntervalPlan::Keep(miss));
        }
        let bends = if is_sharp {
            vec![Bend::Unknown { is_sharp: false }; PROBED_PIECES]
        } else {
            self.bends_of_pieces(&thirds)
        };
        Ok(IntervalPlan::Cut(inner, bends))
    }

    fn allows(&self, miss: WorldError) -> bool {
        let bound = self.budget.bound;
        miss.ratio_to(bound) <= RESIDUAL_SHARE.max(FINEST_ANGLE / bound.angle)
    }

    /// Where a scale passes zero, two nearly equal matrices can come apart in different ways, and
    /// no line between those is right. A jump is.
    fn needs_jump(&self, from: &Sample, to: &Sample) -> bool {
        let changes = (self.budget.joints.iter().zip(from.pairs(to)))
            .map(|(joint, (from, to))| joint.local_error(&to.minus(from), from));
        from.time < to.time
            && (self.budget.worst_case(changes).ratio_to(self.budget.bound) > 1.0
                || from.pairs(to).any(|(from, to)| from.rotation.dot(to.rotation) < 0.0))
    }

    fn samples_at(
        &mut self,
        from: &Sample,
        to: &Sample,
        times: &[f32],
    ) -> Result<Vec<Sample>, SamplingFault> {
        let sample_at = |&time: &f32| {
            let progress = from.progress(to, time);
            let source_time = self.clip_start + f64::from(time);
            let transforms = (self.motions.iter_mut().zip(from.pairs(to)))
                .map(|(motion, (from, to))| motion.between(source_time, [from, to], progress));
            Sample { time, transforms: transforms.collect(), ..Sample::default() }
                .checked(self.motions)
        };
        times.iter().map(sample_at).collect()
    }

    /// Those of each of these evenly spaced samples but the first and the last.
    fn deviations<'s>(&self, all: &[&'s Sample]) -> Vec<Deviation<'s>> {
        let deviation = |&[before, sample, after]: &[&'s Sample; 3]| {
            let offsets: Vec<_> = offsets([before, sample, after]).collect();
            Deviation { sample, bend: self.bend_of(offsets.iter().copied(), sample), offsets }
        };
        all.array_windows().map(deviation).collect()
    }

    /// The bend of each piece around two or more inner samples. An inner piece takes the larger bend
    /// of its ends. An outer piece continues the trend of the two nearest samples to its own middle.
    fn bends_of_pieces(&self, inner: &[Deviation<'_>]) -> Vec<Bend> {
        let outer = |near: &Deviation<'_>, far: &Deviation<'_>| {
            let trend =
                near.offsets.iter().zip(&far.offsets).map(|(near, far)| near.lerp(far, -0.5));
            self.bend_of(trend, near.sample).max(near.bend)
        };
        let first = outer(&inner[0], &inner[1]);
        let last = outer(&inner[inner.len() - 1], &inner[inner.len() - 2]);
        let between = inner.array_windows().map(|[start, end]| start.bend.max(end.bend));
        [first].into_iter().chain(between).chain([last]).map(Bend::AtMost).collect()
    }

    /// How far the curves can miss a line over one piece, given how far they miss a line over two.
    /// For a parabola that is a quarter.
    fn bend_of(&self, offsets: impl Iterator<Item = Decomposed>, near: &Sample) -> WorldError {
        let errors = (self.budget.joints.iter().zip(&near.transforms).zip(offsets))
            .map(|((joint, truth), offset)| joint.local_error(&offset, truth));
        self.budget.worst_case(errors).scaled(self.peak / 4.0)
    }
}

/// The times that cut an interval into equal pieces, if 32-bit numbers can tell them apart.
fn inner_times(from: &Sample, to: &Sample, pieces: usize) -> Option<Vec<f32>> {
    let length = (to.time - from.time) / pieces as f32;
    let times: Vec<_> = (1..pieces).map(|piece| from.time + length * piece as f32).collect();
    let all = [&from.time].into_iter().chain(&times).chain([&to.time]);
    all.is_sorted_by(|earlier, later| earlier < later).then_some(times)
}

/// How far each joint's middle transform lies from the line between its outer two.
fn offsets([from, middle, to]: [&Sample; 3]) -> impl Iterator<Item = Decomposed> {
    let progress = from.progress(to, middle.time);
    (from.pairs(to).zip(&middle.transforms))
        .map(move |((from, to), middle)| middle.minus(&from.lerp(to, progress)))
}
