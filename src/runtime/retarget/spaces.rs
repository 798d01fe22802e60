//! Infers how the axes and units of two files relate, from their matched bones.
//!
//! For two exports of one body, target world = G × source world × A. An exporter with another up
//! axis turns only the root, which is G. Baking with `--up` turns each joint's own axes too, which
//! is A. Headers lie, and a blob does not record how it was converted, so both are found by trying
//! the 24 turns that take axes to axes.

use glam::{DMat3, DVec3};

use super::axes::{AxisChange, SignedAxes};
use super::matching::JointMap;
use super::sort::sorted_into;
use crate::math::widen;
use crate::runtime::skeleton::{Joint, Skeleton};

/// Two directions with a higher cosine count as one.
const ALIGNED: f64 = 0.95;
/// Sizes that differ by less are the same.
const SAME_SIZE: f64 = 1e-3;
/// A bone that is shorter than this share of the typical one is rounding noise.
const NOISE: f64 = 1e-3;
/// Bones that fit every turn with a lower cosine have been moved, as by a clip's first frame.
const LEAST_BONE_FIT: f64 = 0.75;
/// Turns whose cosines differ by less fit the bones equally well.
const EQUAL_FIT: f64 = 0.005;
/// Two rotations with a higher [`agreement`] are the same.
const SAME_ROTATION: f64 = 2.999;
/// What a turn's [`agreement`] with the expected one adds to its cosine.
const EXPECTED_BONUS: f64 = 0.01;
/// By how much a cosine must be higher to overrule the declared up axes.
const CLEARLY_BETTER: f64 = 0.2;

/// A source joint and its target joint.
type Pair<'a> = (Joint<'a>, Joint<'a>);

#[derive(Clone, Copy, Debug)]
pub(crate) struct SpaceRelation {
    /// What A does to a local transform.
    pub change: AxisChange,
    /// G × A: what a root's transform needs beyond that.
    pub at_root: DMat3,
    pub bone_length_ratio: Option<f32>,
    pub noise: NoiseFloor,
}

/// For each skeleton, the length up to which a bone is rounding noise, and has no direction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NoiseFloor {
    pub source: f64,
    pub target: f64,
}

impl NoiseFloor {
    fn new(source: Skeleton<'_>, target: Skeleton<'_>) -> Self {
        Self { source: NOISE * typical_length(source), target: NOISE * typical_length(target) }
    }

    fn hides_either(self, from: Joint<'_>, to: Joint<'_>) -> bool {
        offset(from).length() <= self.source || offset(to).length() <= self.target
    }

    pub(crate) fn hides_both(self, from: Joint<'_>, to: Joint<'_>) -> bool {
        offset(from).length() <= self.source && offset(to).length() <= self.target
    }
}

/// The mean length of the bones but the longest, which may be a first frame far from the origin.
#[inline(never)]
fn typical_length(skeleton: Skeleton<'_>) -> f64 {
    let (mut sum, mut longest) = (0.0, 0.0_f64);
    for joint in skeleton.joints().filter(|joint| joint.parent().is_some()) {
        let length = offset(joint).length();
        sum += length;
        longest = longest.max(length);
    }
    (sum - longest) / skeleton.joint_count() as f64
}

pub(crate) fn offset(joint: Joint<'_>) -> DVec3 {
    joint.local_affine().translation
}

pub(crate) fn origin(joint: Joint<'_>) -> DVec3 {
    joint.world_affine().translation
}

/// How much a matrix enlarges, on average.
#[inline(never)]
pub(crate) fn scale_of(axes: DMat3) -> f64 {
    (axes.x_axis.length() + axes.y_axis.length() + axes.z_axis.length()) / 3.0
}

/// The sum of the products of two matrices' numbers. It is 3 for equal rotations.
pub(crate) fn agreement(a: DMat3, b: DMat3) -> f64 {
    a.x_axis.dot(b.x_axis) + a.y_axis.dot(b.y_axis) + a.z_axis.dot(b.z_axis)
}

#[inline(never)]
pub(crate) fn unscaled(matrix: glam::Mat4) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = widen(matrix).matrix3;
    DMat3::from_cols(x.normalize_or_zero(), y.normalize_or_zero(), z.normalize_or_zero())
}

/// The turn between the up axes that two files declare.
#[inline(never)]
pub(crate) fn declared_turn(source: Skeleton<'_>, target: Skeleton<'_>) -> DMat3 {
    target.up_axis().to_y_up().transpose() * source.up_axis().to_y_up()
}

/// Whether two turns that take axes to axes bring the same axis up.
pub(crate) fn same_up(a: DMat3, b: DMat3, up: DVec3) -> bool {
    (a * b.transpose() * up).dot(up) > 0.5
}

impl SpaceRelation {
    pub(crate) fn new<'a>(
        source: Skeleton<'a>,
        target: Skeleton<'a>,
        map: JointMap<'_>,
        scratch: &mut [u16],
    ) -> Self {
        let pair_at = |&joint: &u16| {
            map.source_joint(source, joint.into()).zip(target.joint_at(joint.into()))
        };
        let noise = NoiseFloor::new(source, target);
        let sorted = matched_bones(map, noise, &pair_at, scratch);
        let bones = sorted.iter().filter_map(pair_at);
        let median = sorted.get(sorted.len() / 2).and_then(pair_at);
        let bone_length_ratio = median.map(length_ratio);
        let scale = bone_length_ratio.map_or(1.0, |ratio| rounded_to_one(ratio.into()));

        let declared = declared_turn(source, target);
        let pairs = map.pairs(source, target);
        let inner_pairs = pairs.clone().filter(|&(from, to)| map.parents_match(from, to));
        let axes = best_joint_axes(bones, inner_pairs, declared);
        let first_pair = pairs.clone().next();

        // A clip file's rest pose may be a first frame in which a bone is scaled. So if the bones
        // have one length, only the nodes above them are believed.
        let first_bone = pairs.clone().find(|(_, to)| to.is_typed_joint()).or(first_pair);
        let growth = if scale == 1.0 { first_bone } else { median }.map_or(1.0, growth_above);
        let turn = PointFit::of(&mut pairs.map(|(from, to)| (origin(from), origin(to))))
            .upright_turn(declared, target.up_axis().direction());
        let at_root = turn * axes.matrix().transpose() * growth;
        let change = AxisChange { axes, scale: scale as f32 };
        Self { change, at_root, bone_length_ratio, noise }
    }
}

/// The target joints of the bones that both files have, sorted by [`length_ratio`]. A bone is a
/// joint together with its parent, so both must match.
fn matched_bones<'s, 'a>(
    map: JointMap<'_>,
    noise: NoiseFloor,
    pair_at: &dyn Fn(&u16) -> Option<Pair<'a>>,
    scratch: &'s mut [u16],
) -> &'s [u16] {
    let ratio = |joint: &u16| {
        let (from, to) = pair_at(joint)?;
        let is_bone = map.parents_match(from, to) && !noise.hides_either(from, to);
        let ratio = length_ratio((from, to));
        // Positive numbers are in the order of their bits.
        (is_bone && ratio.is_normal()).then_some(ratio.to_bits())
    };
    let bones = (0..map.sources.len() as u16).filter(|joint| ratio(joint).is_some());
    sorted_into(scratch, bones, &mut |a, b| (ratio(a), a).cmp(&(ratio(b), b)))
}

#[inline(never)]
fn length_ratio((from, to): Pair<'_>) -> f32 {
    (offset(to).length() / offset(from).length()) as f32
}

/// How much more the target joint's ancestors enlarge it than the source joint's do.
#[inline(never)]
fn growth_above((from, to): Pair<'_>) -> f64 {
    let outer_scale = |joint: Joint<'_>| {
        joint.parent().map_or(1.0, |parent| scale_of(parent.world_affine().matrix3))
    };
    let growth = outer_scale(to) / outer_scale(from);
    if growth.is_normal() { rounded_to_one(growth) } else { 1.0 }
}

fn rounded_to_one(ratio: f64) -> f64 {
    if (ratio - 1.0).abs() < SAME_SIZE { 1.0 } else { ratio }
}

/// The turn that takes the source's bones to the target's, each in its parent's axes. Those do not
/// depend on the pose. Rest rotations do, so they only decide between turns that the bones allow.
/// Local rotations count first, since turning the hips changes every world rotation.
fn best_joint_axes<'a>(
    bones: impl Iterator<Item = Pair<'a>> + Clone,
    inner_pairs: impl Iterator<Item = Pair<'a>> + Clone,
    declared: DMat3,
) -> SignedAxes {
    let direction = |joint| offset(joint).normalize_or_zero();
    let fit = PointFit::of(&mut bones.clone().map(|(from, to)| (direction(from), direction(to))));
    let best = SignedAxes::all().map(|axes| fit.cosine(axes.matrix())).fold(0.0, f64::max);
    if best < LEAST_BONE_FIT {
        return SignedAxes::IDENTITY;
    }
    let candidates = SignedAxes::all().filter(|axes| fit.cosine(axes.matrix()) >= best - EQUAL_FIT);
    let chosen = candidates.max_by_key(|axes| {
        let turn = axes.matrix();
        let (mut locals, mut worlds) = (0, 0);
        for (from, to) in inner_pairs.clone() {
            locals += usize::from(explains(turn, turn, from.local_matrix(), to.local_matrix()));
            worlds += usize::from(explains(declared, turn, from.world_matrix(), to.world_matrix()));
        }
        let smallness = agreement(turn, DMat3::IDENTITY) as i32;
        (locals, worlds, smallness)
    });
    chosen.unwrap_or(SignedAxes::IDENTITY)
}

/// Whether a turn of a joint's own axes, and one of those around it, take one rotation to the other.
fn explains(outer: DMat3, turn: DMat3, from: glam::Mat4, to: glam::Mat4) -> bool {
    agreement(outer * unscaled(from) * turn.transpose(), unscaled(to)) > SAME_ROTATION
}

/// Sums over pairs of points, from which it follows how well any turn takes the first to the second.
pub(crate) struct PointFit {
    products: DMat3,
    lengths: f64,
}

impl PointFit {
    #[inline(never)]
    pub(crate) fn of(pairs: &mut dyn Iterator<Item = (DVec3, DVec3)>) -> Self {
        let (mut products, mut from_squares, mut to_squares) = (DMat3::ZERO, 0.0, 0.0);
        for (from, to) in pairs {
            products += DMat3::from_cols(to * from.x, to * from.y, to * from.z);
            from_squares += from.length_squared();
            to_squares += to.length_squared();
        }
        Self { products, lengths: libm::sqrt(from_squares * to_squares).max(f64::MIN_POSITIVE) }
    }

    /// 1 if the turn, with some scale, takes each point to its partner.
    #[inline(never)]
    pub(crate) fn cosine(&self, turn: DMat3) -> f64 {
        agreement(turn, self.products) / self.lengths
    }

    /// The best of the turns that pass a test. `expected` wins unless another is clearly better.
    #[inline(never)]
    pub(crate) fn best_turn(&self, expected: DMat3, is_allowed: &dyn Fn(DMat3) -> bool) -> DMat3 {
        let score = |turn: DMat3| self.cosine(turn) + EXPECTED_BONUS * agreement(turn, expected);
        let turns = SignedAxes::all().map(SignedAxes::matrix).filter(|&turn| is_allowed(turn));
        turns.fold(expected, |best, turn| if score(turn) > score(best) { turn } else { best })
    }

    /// The declared turn, unless it lays the body down while another up axis fits closely. The
    /// points are positions in the scene, so a clip that starts lying on the floor fits neither.
    pub(crate) fn upright_turn(&self, declared: DMat3, up: DVec3) -> DMat3 {
        let best = self.best_turn(declared, &|_| true);
        let fit = self.cosine(best);
        let is_clear = fit > ALIGNED && self.cosine(declared) < fit - CLEARLY_BETTER;
        if is_clear && !same_up(best, declared, up) { best } else { declared }
    }
}

#[cfg(test)]
mod tests {
    use core::f64::consts::FRAC_PI_2;

    use super::*;

    fn fit_of(turn: DMat3) -> PointFit {
        let points = [DVec3::Y * 2.0, DVec3::new(1.0, 1.0, 0.0), DVec3::new(0.0, 0.2, 0.5)];
        PointFit::of(&mut points.into_iter().map(|point| (point, turn * point * 100.0)))
    }

    #[test]
    fn each_turn_of_the_axes_is_found_at_any_scale() {
        for turn in SignedAxes::all().map(SignedAxes::matrix) {
            assert!((fit_of(turn).cosine(turn) - 1.0).abs() < 1e-12);
            assert_eq!(fit_of(turn).best_turn(DMat3::IDENTITY, &|_| true), turn);
        }
    }

    #[test]
    fn only_another_up_axis_overrules_the_declared_turn() {
        let upright = |turn| fit_of(turn).upright_turn(DMat3::IDENTITY, DVec3::Y);
        let lying = DMat3::from_rotation_x(FRAC_PI_2);
        assert!(upright(lying).abs_diff_eq(lying, 1e-12));
        assert_eq!(upright(DMat3::from_rotation_y(2.0 * FRAC_PI_2)), DMat3::IDENTITY);
    }
}
