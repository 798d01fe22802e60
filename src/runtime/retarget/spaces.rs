//! Infers how the axes and units of two files relate, from their matched bones.
//!
//! For two exports of one body, target world = G × source world × A. An exporter with another up
//! axis turns only the root, which is G. Baking with `--up` turns each joint's own axes too, which
//! is A. Headers lie, and a blob does not record how it was converted, so both are found by trying
//! the 24 turns that take axes to axes.

use glam::{DMat3, DVec3};

use super::axes::{AxisChange, SignedAxes};
use super::matching::{JointMap, sorted_into};
use crate::math::widen;
use crate::runtime::skeleton::{Joint, Skeleton};

/// Two directions with a higher cosine count as one.
const ALIGNED: f64 = 0.95;
/// Sizes that differ by less are the same.
const SAME_SIZE: f64 = 1e-3;
/// In one body, at least this share of the bones differ by less than this share of their length.
const AGREEING_BONES: f64 = 0.8;
const BONE_TOLERANCE: f64 = 0.1;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SpaceRelation {
    /// What A does to a local transform.
    pub change: AxisChange,
    /// G × A: what a root's transform needs beyond that.
    pub at_root: DMat3,
    pub bone_length_ratio: Option<f32>,
    pub is_same_body: bool,
}

fn offset(joint: Joint<'_>) -> DVec3 {
    widen(joint.local_matrix()).translation
}

pub(crate) fn origin(joint: Joint<'_>) -> DVec3 {
    widen(joint.world_matrix()).translation
}

/// How much a matrix enlarges, on average.
pub(crate) fn scale_of(axes: DMat3) -> f64 {
    (axes.x_axis.length() + axes.y_axis.length() + axes.z_axis.length()) / 3.0
}

/// The sum of the products of two matrices' numbers. It is 3 for equal rotations.
pub(crate) fn agreement(a: DMat3, b: DMat3) -> f64 {
    a.x_axis.dot(b.x_axis) + a.y_axis.dot(b.y_axis) + a.z_axis.dot(b.z_axis)
}

fn unscaled(matrix: glam::Mat4) -> DMat3 {
    let axes = widen(matrix).matrix3;
    DMat3::from_cols(
        axes.x_axis.normalize_or_zero(),
        axes.y_axis.normalize_or_zero(),
        axes.z_axis.normalize_or_zero(),
    )
}

/// The turn between the up axes that two files declare.
pub(crate) fn declared_turn(source: Skeleton<'_>, target: Skeleton<'_>) -> DMat3 {
    target.up_axis().to_y_up().transpose() * source.up_axis().to_y_up()
}

impl SpaceRelation {
    pub(crate) fn new(
        source: Skeleton<'_>,
        target: Skeleton<'_>,
        map: JointMap<'_>,
        scratch: &mut [u16],
    ) -> Self {
        // A bone is a joint together with its parent, so both must match.
        let bone = |joint: u16| {
            let to = target.joint_at(joint.into())?;
            let from = source.joint_at(map.source_of(to.position())?)?;
            let ratio = (offset(to).length() / offset(from).length()) as f32;
            (map.source_of(to.parent()?.position())? == from.parent()?.position()
                && ratio.is_normal())
            .then_some((from, to, ratio))
        };
        let bits = |joint: &u16| bone(*joint).map(|(.., ratio)| ratio.to_bits());
        let sorted = sorted_into(
            scratch,
            (0..target.joint_count() as u16).filter(|joint| bits(joint).is_some()),
            &mut |a, b| (bits(a), a).cmp(&(bits(b), b)),
        );
        let bones = sorted.iter().filter_map(|&joint| bone(joint)).map(|(from, to, _)| (from, to));
        let median = sorted.get(sorted.len() / 2).and_then(|&joint| bone(joint));
        let scale = median.map_or(1.0, |(.., ratio)| rounded_to_one(ratio.into()));

        let declared = declared_turn(source, target);
        let axes = joint_axes(bones.clone(), declared);
        let change = AxisChange { axes, scale: scale as f32 };
        let agrees = |&(from, to): &(Joint<'_>, Joint<'_>)| {
            (axes.matrix() * offset(from) * scale).distance(offset(to))
                <= BONE_TOLERANCE * offset(to).length()
        };
        let pairs = map.pairs(source, target);
        let is_same_body = pairs.clone().next().is_some()
            && bones.clone().filter(agrees).count() as f64 >= AGREEING_BONES * sorted.len() as f64;

        // A clip file's rest pose may be a first frame in which a bone is scaled. So if the bones
        // have one length, only the nodes above them are believed.
        let scaled_pair = if scale == 1.0 {
            pairs.clone().find(|(_, to)| to.is_typed_joint()).or(pairs.clone().next())
        } else {
            median.map(|(from, to, _)| (from, to))
        };
        let outer_scale = |joint: Joint<'_>| {
            joint.parent().map_or(1.0, |parent| scale_of(widen(parent.world_matrix()).matrix3))
        };
        let growth = scaled_pair
            .map(|(from, to)| outer_scale(to) / outer_scale(from))
            .filter(|growth| growth.is_normal());
        let turn = PointFit::of(pairs.map(|(from, to)| (origin(from), origin(to))))
            .upright_turn(declared, target.up_axis().direction());
        let at_root = turn * axes.matrix().transpose() * growth.map_or(1.0, rounded_to_one);
        Self { change, at_root, bone_length_ratio: median.map(|(.., ratio)| ratio), is_same_body }
    }
}

fn rounded_to_one(ratio: f64) -> f64 {
    if (ratio - 1.0).abs() < SAME_SIZE { 1.0 } else { ratio }
}

/// The turn that takes the source's bones to the target's, each in its parent's axes. Those do not
/// depend on the pose. Rest rotations do, so they only decide between turns that the bones allow.
fn joint_axes<'a>(
    bones: impl Iterator<Item = (Joint<'a>, Joint<'a>)> + Clone,
    declared: DMat3,
) -> SignedAxes {
    let fit = PointFit::of(
        bones
            .clone()
            .map(|(from, to)| (offset(from).normalize_or_zero(), offset(to).normalize_or_zero())),
    );
    let best = SignedAxes::all().map(|axes| fit.cosine(axes.matrix())).fold(0.0, f64::max);
    // Bones that the clip's first frame has moved do not agree under any turn.
    if best < 0.75 {
        return SignedAxes::IDENTITY;
    }
    let equal_rotations = |axes: SignedAxes| {
        let turn = axes.matrix();
        let is_equal = |a: DMat3, b| usize::from(agreement(a, unscaled(b)) > 2.999);
        let count = |(from, to): (Joint<'_>, Joint<'_>)| {
            is_equal(turn * unscaled(from.local_matrix()) * turn.transpose(), to.local_matrix())
                + is_equal(
                    declared * unscaled(from.world_matrix()) * turn.transpose(),
                    to.world_matrix(),
                )
        };
        bones.clone().map(count).sum::<usize>()
    };
    let candidates = SignedAxes::all().filter(|axes| fit.cosine(axes.matrix()) >= best - 0.005);
    let is_small_turn = |axes: SignedAxes| agreement(axes.matrix(), DMat3::IDENTITY) as i32;
    candidates
        .max_by_key(|&axes| (equal_rotations(axes), is_small_turn(axes)))
        .unwrap_or(SignedAxes::IDENTITY)
}

/// Sums over pairs of points, from which it follows how well any turn takes the first to the second.
pub(crate) struct PointFit {
    products: DMat3,
    lengths: f64,
}

impl PointFit {
    pub(crate) fn of(pairs: impl Iterator<Item = (DVec3, DVec3)>) -> Self {
        let (mut products, mut from_squares, mut to_squares) = (DMat3::ZERO, 0.0, 0.0);
        for (from, to) in pairs {
            products += DMat3::from_cols(to * from.x, to * from.y, to * from.z);
            from_squares += from.length_squared();
            to_squares += to.length_squared();
        }
        Self { products, lengths: libm::sqrt(from_squares * to_squares).max(f64::MIN_POSITIVE) }
    }

    /// 1 if the turn, with some scale, takes each point to its partner.
    pub(crate) fn cosine(&self, turn: DMat3) -> f64 {
        agreement(turn, self.products) / self.lengths
    }

    /// The best of the turns that pass a test. `expected` wins unless another is clearly better.
    pub(crate) fn best_turn(&self, expected: DMat3, is_allowed: impl Fn(DMat3) -> bool) -> DMat3 {
        let score = |turn: DMat3| self.cosine(turn) + 0.01 * agreement(turn, expected);
        let turns = SignedAxes::all().map(SignedAxes::matrix).filter(|&turn| is_allowed(turn));
        turns.fold(expected, |best, turn| if score(turn) > score(best) { turn } else { best })
    }

    /// The declared turn, unless it lays the body down while another up axis fits closely. The
    /// points are positions in the scene, so a clip that starts lying on the floor fits neither.
    pub(crate) fn upright_turn(&self, declared: DMat3, up: DVec3) -> DMat3 {
        let best = self.best_turn(declared, |_| true);
        let keeps_up = (best * declared.transpose() * up).dot(up) > 0.5;
        if !keeps_up
            && self.cosine(best) > ALIGNED
            && self.cosine(declared) < self.cosine(best) - 0.2
        {
            best
        } else {
            declared
        }
    }
}
