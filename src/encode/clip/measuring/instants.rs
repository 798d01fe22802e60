//! The times at which a segment is compared with the truth.

use std::ops::Range;

use crate::encode::clip::bound::WorldError;
use crate::encode::clip::sampling::window::{Sample, Window};
use crate::math::Decomposed;

/// Where a chain turns by more radians than this between two samples, its joints' errors can line
/// up in between, so times in between are compared too.
const MOST_TURN: f64 = 0.6;
const MOST_STEPS: f64 = 8.0;
/// The same holds where a line over two intervals would be off pace by this share of the bound.
const PACE_SHARE: f64 = 0.05;
/// The error of pace grows with the cube of the turn, so by this for twice the turn.
const DOUBLED_PACE: f64 = 8.0;

/// A time at a sample, or between it and the next.
#[derive(Clone, Copy)]
pub(crate) struct Instant<'w> {
    pub time: f32,
    from: &'w Sample,
    to: &'w Sample,
    progress: f64,
}

impl<'w> Instant<'w> {
    /// The instants within a range of samples. The moment before a jump cannot be played, so it is
    /// compared at the time just before.
    pub(crate) fn all(window: &'w Window, samples: Range<usize>, bound: WorldError) -> Vec<Self> {
        let at = |from: &'w Sample| Self { time: from.time, from, to: from, progress: 0.0 };
        let mut instants = Vec::with_capacity(samples.len());
        for index in samples.start..samples.end - 1 {
            let (from, to) = (&window.samples[index], &window.samples[index + 1]);
            if from.time == to.time {
                continue;
            }
            instants.push(at(from));
            let is_uneven = DOUBLED_PACE * from.sweep.pace.ratio_to(bound) > PACE_SHARE;
            let least_steps = if is_uneven { 2.0 } else { 1.0 };
            let steps =
                (from.sweep.turn / MOST_TURN).ceil().clamp(least_steps, MOST_STEPS) as usize;
            let between = (1..steps)
                .map(|step| from.time + (to.time - from.time) * step as f32 / steps as f32);
            let jumps = window.samples.get(index + 2).is_some_and(|next| next.time == to.time);
            let times = between.chain(jumps.then_some(to.time.next_down()));
            for time in times.filter(|&time| time < to.time) {
                instants.push(Self { time, from, to, progress: from.progress(to, time) });
            }
        }
        instants.push(at(&window.samples[samples.end - 1]));
        instants
    }

    /// The transform of an animated joint, by its position among those. Between two samples it lies
    /// on their straight line, which the curves leave by no more than the window's residual.
    #[inline(always)]
    pub(crate) fn transform(&self, position: usize) -> Decomposed {
        let from = &self.from.transforms[position];
        if self.progress == 0.0 {
            return *from;
        }
        from.lerp(&self.to.transforms[position], self.progress)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::encode::clip::budget::tests::BOUND;
    use crate::encode::clip::packing::tracks::tests::window;

    #[test]
    fn fast_turns_get_instants_between_samples_and_jumps_one_just_before() {
        let mut window = window(4);
        window.samples[0].sweep.turn = 3.5 * MOST_TURN;
        window.samples[3].time = 2.0;
        let times: Vec<_> = Instant::all(&window, 0..4, BOUND).iter().map(|it| it.time).collect();
        assert_eq!(times, [0.0, 0.25, 0.5, 0.75, 1.0, 2.0_f32.next_down(), 2.0]);
    }
}
