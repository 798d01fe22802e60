//! Clips at positions along one or two parameters, and their shares at any point between them.

use glam::{DVec2, Vec2};

/// How many clips a blend can have: an idle, and a walk and a run in eight directions.
pub(super) const MOST_CLIPS: usize = 17;
/// How many of them play at once.
pub(super) const MOST_VOICES: usize = 3;
/// A point this close to an edge, as a share of the edge's length, lies on it.
const ON_EDGE: f64 = 1e-4;

/// The positions in a blend of the clips that play, with shares that add up to 1. Some may be 0.
pub(super) type Shares = [(usize, f32); MOST_VOICES];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct BlendSpace {
    count: u8,
    is_plane: bool,
    /// Each clip's number in its set.
    numbers: [u32; MOST_CLIPS],
    /// Along one parameter, they are sorted.
    points: [[f32; 2]; MOST_CLIPS],
    /// In a plane, a bit for each later point that an edge leads to.
    edges: [u16; MOST_CLIPS],
}

impl BlendSpace {
    pub(super) fn line(clips: &mut [(usize, f32)]) -> Self {
        clips.sort_unstable_by(|(_, a), (_, b)| a.total_cmp(b));
        Self::of(clips.iter().map(|&(number, position)| (number, [position, 0.0])))
    }

    /// Joins the points into triangles, greedily: the shortest edge comes first, and an edge is
    /// left out if it crosses an earlier one or passes through a point. Unlike Delaunay's rule, this
    /// needs no tie-break for points on a grid or a circle, which is where blends have them.
    pub(super) fn plane(clips: &[(usize, [f32; 2])]) -> Self {
        let mut space = Self { is_plane: true, ..Self::of(clips.iter().copied()) };
        let count = usize::from(space.count);
        let pairs = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
        // Positive numbers are in the order of their bits.
        let rank = |space: &Self, (a, b)| {
            (space.point(a).distance_squared(space.point(b)).to_bits(), a, b)
        };
        let mut last = None;
        while let Some(next @ (_, a, b)) =
            pairs.clone().map(|pair| rank(&space, pair)).filter(|&it| Some(it) > last).min()
        {
            last = Some(next);
            if space.can_join(a, b)
                && let Some(edges) = space.edges.get_mut(a)
            {
                *edges |= 1 << (b - 1);
            }
        }
        space
    }

    fn of(clips: impl Iterator<Item = (usize, [f32; 2])>) -> Self {
        let mut space = Self {
            count: 0,
            is_plane: false,
            numbers: [0; MOST_CLIPS],
            points: [[0.0; 2]; MOST_CLIPS],
            edges: [0; MOST_CLIPS],
        };
        let slots = space.numbers.iter_mut().zip(&mut space.points);
        for ((number, point), (given_number, given_point)) in slots.zip(clips) {
            (*number, *point) = (u32::try_from(given_number).unwrap_or(u32::MAX), given_point);
            space.count += 1;
        }
        space
    }

    #[inline]
    pub(super) fn number(&self, slot: usize) -> usize {
        self.numbers.get(slot).map_or(0, |&number| number as usize)
    }

    /// Beyond the outermost clips, the shares are those at the nearest point on the rim.
    pub(super) fn shares(&self, parameters: [f32; 2]) -> Shares {
        if !self.is_plane {
            let [parameter, _] = parameters;
            return self.on_line(parameter);
        }
        let at = Vec2::from(parameters).as_dvec2();
        self.in_triangle(at).unwrap_or_else(|| self.on_nearest_edge(at))
    }

    fn on_line(&self, parameter: f32) -> Shares {
        let points = self.points.get(..self.count.into()).unwrap_or_default();
        let passed = points.iter().filter(|&&[position, _]| position <= parameter).count();
        let (lower, upper) = (passed.saturating_sub(1), passed.min(points.len().saturating_sub(1)));
        let [from, to] = [lower, upper].map(|slot| self.point(slot).x);
        let share = ((f64::from(parameter) - from) / (to - from)) as f32;
        let share = if (0.0..=1.0).contains(&share) { share } else { 0.0 };
        [(lower, 1.0 - share), (upper, share), (0, 0.0)]
    }

    /// Three edges can also enclose other points, so the smallest triangle is the one that counts.
    fn in_triangle(&self, at: DVec2) -> Option<Shares> {
        let mut best: Option<(f64, Shares)> = None;
        for (a, b) in self.all_edges() {
            for c in self.later_neighbors(b).filter(|&c| self.are_joined(a, c)) {
                let [pa, pb, pc] = [a, b, c].map(|slot| self.point(slot) - at);
                let parts = [pb.perp_dot(pc), pc.perp_dot(pa), pa.perp_dot(pb)];
                let area: f64 = parts.iter().sum();
                let [share_a, share_b, share_c] = parts.map(|part| (part / area) as f32);
                let is_inside = share_a >= 0.0 && share_b >= 0.0 && share_c >= 0.0;
                if is_inside && best.is_none_or(|(least, _)| area.abs() < least) {
                    best = Some((area.abs(), [(a, share_a), (b, share_b), (c, share_c)]));
                }
            }
        }
        best.map(|(_, shares)| shares)
    }

    fn on_nearest_edge(&self, at: DVec2) -> Shares {
        let mut best = (f64::INFINITY, [(0, 1.0), (0, 0.0), (0, 0.0)]);
        for (a, b) in self.all_edges() {
            let (share, distance) = self.nearest_on(a, b, at);
            if distance < best.0 {
                best = (distance, [(a, 1.0 - share as f32), (b, share as f32), (0, 0.0)]);
            }
        }
        best.1
    }

    /// How far along an edge its nearest point is, and how far away.
    fn nearest_on(&self, a: usize, b: usize, at: DVec2) -> (f64, f64) {
        let (from, along) = (self.point(a), self.point(b) - self.point(a));
        let share = ((at - from).dot(along) / along.length_squared()).clamp(0.0, 1.0);
        (share, at.distance(from + along * share))
    }

    /// Of clips at one position, only the first is ever joined.
    fn can_join(&self, a: usize, b: usize) -> bool {
        let (from, to) = (self.point(a), self.point(b));
        let is_repeat = |slot| (0..slot).any(|earlier| self.point(earlier) == self.point(slot));
        let lies_between = |slot| {
            let (share, distance) = self.nearest_on(a, b, self.point(slot));
            0.0 < share && share < 1.0 && distance <= ON_EDGE * from.distance(to)
        };
        let parts = |[p, q]: [DVec2; 2], [r, s]: [DVec2; 2]| {
            (q - p).perp_dot(r - p) * (q - p).perp_dot(s - p) < 0.0
        };
        let crosses = |(c, d)| {
            let other = [self.point(c), self.point(d)];
            parts([from, to], other) && parts(other, [from, to])
        };
        (from - to).is_finite()
            && !is_repeat(a)
            && !is_repeat(b)
            && !(0..self.count.into()).any(lies_between)
            && !self.all_edges().any(crosses)
    }

    fn all_edges(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.count.into()).flat_map(|a| self.later_neighbors(a).map(move |b| (a, b)))
    }

    fn later_neighbors(&self, a: usize) -> impl Iterator<Item = usize> {
        (a + 1..self.count.into()).filter(move |&b| self.are_joined(a, b))
    }

    /// `b` must be the later one.
    fn are_joined(&self, a: usize, b: usize) -> bool {
        self.edges.get(a).is_some_and(|edges| edges >> (b - 1) & 1 != 0)
    }

    #[inline]
    fn point(&self, slot: usize) -> DVec2 {
        self.points.get(slot).map_or(DVec2::ZERO, |&point| Vec2::from(point).as_dvec2())
    }
}

#[cfg(test)]
#[allow(clippy::indexing_slicing)]
mod tests {
    use super::*;

    fn weights(space: &BlendSpace, at: Vec2) -> [f32; MOST_CLIPS] {
        let mut weights = [0.0; MOST_CLIPS];
        space.shares(at.into()).into_iter().for_each(|(slot, share)| weights[slot] += share);
        weights
    }

    #[test]
    fn shares_are_continuous_everywhere_and_lead_back_to_the_parameters() {
        let grid: [_; 9] = core::array::from_fn(|i| [(i % 3) as f32 - 1.0, (i / 3) as f32 - 1.0]);
        let rings: [_; 17] = core::array::from_fn(|i| {
            let direction = Vec2::from_angle(i as f32 * core::f32::consts::FRAC_PI_4);
            (direction * i.div_ceil(8) as f32 * 0.7).to_array()
        });
        let scattered =
            [[0.1, 0.0], [1.3, 0.4], [-1.0, 1.1], [-0.8, -1.2], [0.9, -1.0], [0.1, 0.0]];
        let in_a_row = [[-1.0, -1.0], [1.0, 1.0], [0.0, 0.0]];
        for points in [&grid[..], &rings, &scattered, &in_a_row] {
            let clips: [_; MOST_CLIPS] = core::array::from_fn(|i| (i, points[i % points.len()]));
            let space = BlendSpace::plane(&clips[..points.len()]);
            for cell in 0..100 * 100 {
                let at = Vec2::new((cell % 100) as f32, (cell / 100) as f32) * 0.04 - 2.0;
                let here = weights(&space, at);
                assert!((here.iter().sum::<f32>() - 1.0).abs() < 1e-5);
                for step in [Vec2::X, Vec2::Y] {
                    let there = weights(&space, at + step * 0.04);
                    assert!(here.iter().zip(there).all(|(a, b)| (a - b).abs() < 0.15), "{at}");
                }
                if at.length() < 0.5 && points.len() > 3 {
                    let mean: Vec2 = points.iter().zip(here).map(|(&p, w)| Vec2::from(p) * w).sum();
                    assert!(mean.abs_diff_eq(at, 1e-5), "{at}");
                }
            }
            assert_eq!(weights(&space, Vec2::NAN)[0], 1.0);
        }
    }
}
