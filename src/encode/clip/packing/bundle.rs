//! Up to eight strands side by side, for finding out quickly how far a straight line misses them.
//!
//! A miss is given in tolerances, squared, so a line holds where its miss is at most 1.

use std::ops::Range;

use glam::Vec4;

use super::tracks::{Strand, hidden_pace_error};
use crate::runtime::block::{LANES, Row};
use crate::runtime::clip::v2::group::progress;
use crate::runtime::kernel::lanes::{Lanes, dot, load_four, scaled};

/// The values of up to eight strands of one kind. Single numbers use only the first row.
pub(crate) type LaneValues = [Row; 4];

pub(crate) struct Bundle<'t> {
    pub is_rotation: bool,
    /// One per sample, from the first of the bundle's range on.
    pub truth: Vec<LaneValues>,
    times: &'t [f32],
    /// One over the square of each lane's tolerance.
    strictness: Row,
}

impl<'t> Bundle<'t> {
    pub(crate) fn new(strands: &[Strand<'t>], samples: Range<usize>, share: f32) -> Self {
        let is_rotation = strands[0].is_rotation();
        let mut truth =
            vec![[[0.0; LANES], [0.0; LANES], [0.0; LANES], [1.0; LANES]]; samples.len()];
        let mut strictness = [0.0; LANES];
        for (lane, strand) in (0..LANES).zip(strands) {
            strictness[lane] = 1.0 / (strand.tolerance(share) * strand.tolerance(share));
            let pairs = truth.iter_mut().zip(&strand.track.values[samples.clone()]);
            if is_rotation {
                for ([x, y, z, w], value) in pairs {
                    [x[lane], y[lane], z[lane], w[lane]] = value.to_array();
                }
            } else {
                for (rows, value) in pairs {
                    rows[0][lane] = value.as_ref()[strand.axis];
                }
            }
        }
        Self { is_rotation, truth, times: &strands[0].track.window.times[samples], strictness }
    }

    /// The line between values at two samples, which the runtime would take the short way.
    #[inline(always)]
    pub(crate) fn line<L: Lanes>(
        &self,
        [from, to]: [usize; 2],
        [start, end]: [&LaneValues; 2],
    ) -> LaneLine<'_, L> {
        let start = load_four::<L>(start);
        let mut end = load_four(end);
        if self.is_rotation {
            end = scaled(end, L::splat(1.0).negated_if_negative(dot(start, end)));
        }
        let change = [end[0] - start[0], end[1] - start[1], end[2] - start[2], end[3] - start[3]];
        LaneLine { bundle: self, from, to, start, change }
    }
}

pub(crate) struct LaneLine<'b, L> {
    bundle: &'b Bundle<'b>,
    from: usize,
    to: usize,
    start: [L; 4],
    change: [L; 4],
}

impl<L: Lanes> LaneLine<'_, L> {
    /// Whether the line holds at every sample between its ends, and where there is none.
    #[inline(always)]
    pub(crate) fn holds(&self) -> bool {
        // A line that is too long usually fails in the middle, so that is tried first.
        if largest(self.misses(self.middle()).at_least(self.hidden_misses())) > 1.0 {
            return false;
        }
        let mut worst = L::splat(0.0);
        for sample in self.from + 1..self.to {
            worst = self.misses(sample).at_least(worst);
        }
        largest(worst) <= 1.0
    }

    /// The largest miss, and the sample that has it.
    #[inline(always)]
    pub(crate) fn worst(&self) -> (f32, usize) {
        let (mut worst_miss, mut worst_sample) = (largest(self.hidden_misses()), self.middle());
        for sample in self.from + 1..self.to {
            let miss = largest(self.misses(sample));
            if miss > worst_miss {
                (worst_miss, worst_sample) = (miss, sample);
            }
        }
        (worst_miss, worst_sample)
    }

    fn middle(&self) -> usize {
        (self.from + self.to) / 2
    }

    /// A miss that overflows counts as the largest number.
    #[inline(always)]
    fn misses(&self, sample: usize) -> L {
        let (times, [a, b, c, d], change) = (self.bundle.times, self.start, self.change);
        let progress = L::splat(progress(times[self.from], times[self.to], times[sample]));
        let truth = load_four::<L>(&self.bundle.truth[sample]);
        let x = a + change[0] * progress;
        let squared = if self.bundle.is_rotation {
            let line =
                [x, b + change[1] * progress, c + change[2] * progress, d + change[3] * progress];
            let along = scaled(truth, dot(line, truth));
            let across =
                [line[0] - along[0], line[1] - along[1], line[2] - along[2], line[3] - along[3]];
            dot(across, across) * L::splat(4.0) / dot(line, line)
        } else {
            (x - truth[0]) * (x - truth[0])
        };
        (squared * L::load(self.bundle.strictness)).at_most(L::splat(f32::MAX))
    }

    /// The misses that no sample shows.
    #[inline(always)]
    fn hidden_misses(&self) -> L {
        let per_cube = hidden_pace_error(self.to - self.from, 1.0);
        if !self.bundle.is_rotation || per_cube == 0.0 {
            return L::splat(0.0);
        }
        let squared_turn = dot(self.change, self.change) * L::splat(4.0);
        let squared = squared_turn * squared_turn * squared_turn * L::splat(per_cube * per_cube);
        squared * L::load(self.bundle.strictness)
    }
}

#[inline(always)]
fn largest(lanes: impl Lanes) -> f32 {
    let [low, high]: [Vec4; 2] = bytemuck::cast(lanes.to_row());
    low.max(high).max_element()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::encode::clip::packing::tracks::tests::{TOLERANCE, turn, window};
    use crate::runtime::kernel::lanes::PortableLanes;

    #[test]
    fn a_miss_is_the_angle_from_the_line_in_tolerances_squared() {
        let window = window(6);
        for (bump, holds) in [(0.5, true), (3.0, false)] {
            let track = turn(&window, |time| if time == 4.0 { bump * TOLERANCE } else { 0.0 });
            let bundle = Bundle::new(&[Strand { track: &track, axis: 0 }], 0..6, 1.0);
            // The same rotation, with the other sign.
            let end = bundle.truth[5].map(|row| row.map(|number| -number));
            let line = bundle.line::<PortableLanes>([0, 5], [&bundle.truth[0], &end]);
            let (miss, sample) = line.worst();
            assert!((miss - bump * bump).abs() < 1e-2, "{miss}");
            assert_eq!((sample, line.holds()), (4, holds));
        }
    }
}
