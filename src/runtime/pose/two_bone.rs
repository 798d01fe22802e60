//! Inverse kinematics for an arm or a leg.
//!
//! The work is done in the space of the root joint's parent, so scaled and mirrored ancestors change
//! nothing. [`TwoBoneIk::turns`] lists the steps.

use glam::{DMat3, DQuat, DVec3, Mat4, Vec3, Vec4};

use super::storage::Pose;
use super::uneven_limb;
use super::world_pose::WorldPose;
use crate::math::{
    Component, arc_or, inverse_axes, quaternion_product, rotate, unit_quaternion, widen,
};
use crate::runtime::block;
use crate::runtime::error::PoseError;
use crate::runtime::identity::{JointIndex, SkeletonIdentity};
use crate::runtime::skeleton::{Joint, Skeleton};

/// A limb is straight if the sine of its bend is less than this. Its bend then says nothing about
/// which way it folds.
const STRAIGHT: f64 = 0.005;
/// A knee whose bend has a smaller sine than this may be bowed or overstretched, and not bent.
const NEARLY_STRAIGHT: f64 = 0.25;
/// An axis runs along a bone if the square of the sine between them is less than this.
const PARALLEL: f64 = 1e-6;
/// A vector has no direction if its square is less than this share of the upper bone's.
const POINTLIKE: f64 = 1e-10;

/// A limb of two bones, which can reach for a point.
///
/// ```
/// use rigbake::glam::Vec3;
/// use rigbake::{Pose, Reach, TwoBoneIk, WorldPose};
///
/// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../../examples/humanoid.rig"))?;
/// let skeleton = rig.skeleton();
/// let [hip, knee, foot] = ["LeftUpLeg", "LeftLeg", "LeftFoot"].map(|name| skeleton.find(name).unwrap());
/// let leg = TwoBoneIk::new(skeleton, hip, knee, foot)?;
/// let (mut pose, mut world) = (Pose::rest(skeleton), WorldPose::rest(skeleton));
///
/// let step = Vec3::new(0.1, -0.3, 0.3);
/// leg.solve(&mut pose, &world, Reach::to(step))?;
/// world.update_below(skeleton, &pose, hip)?;
/// assert!(world.position(foot)?.distance(step) < 1e-4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct TwoBoneIk {
    identity: SkeletonIdentity,
    root_parent: usize,
    root: usize,
    middle_parent: usize,
    middle: usize,
    end: usize,
    /// The axis that the middle joint bends about at rest, in its parent's space. Zero if it is straight.
    hinge: DVec3,
}

/// Where a [`TwoBoneIk`] reaches, and how.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach {
    target: Vec3,
    pole: Option<Vec3>,
    weight: f32,
    softness: f32,
}

impl Reach {
    /// Puts the limb's end at a world position, or as near as it gets.
    pub fn to(target: impl Into<[f32; 3]>) -> Self {
        Self { target: target.into().into(), pole: None, weight: 1.0, softness: 0.0 }
    }

    /// Points the knee or elbow towards a world position. Without one, it turns as little as it can.
    #[must_use]
    pub fn with_pole(self, pole: impl Into<[f32; 3]>) -> Self {
        Self { pole: Some(pole.into().into()), ..self }
    }

    /// Applies only this much of the change, from 0 to 1.
    #[must_use]
    pub fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// Eases the limb into this last share of its length, such as 0.05, so that it never snaps straight.
    #[must_use]
    pub fn with_softness(self, softness: f32) -> Self {
        Self { softness, ..self }
    }
}

impl TwoBoneIk {
    /// A limb of three joints, each below the one before. Twist bones may stand between them.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`], or [`PoseError::NotAChain`] if a joint is not below the one before.
    pub fn new(
        skeleton: Skeleton<'_>,
        root: JointIndex,
        middle: JointIndex,
        end: JointIndex,
    ) -> Result<Self, PoseError> {
        let joint = |index| skeleton.joint(index).ok_or(PoseError::OtherSkeleton);
        let (root, middle, end) = (joint(root)?, joint(middle)?, joint(end)?);
        if !(middle.is_below(root) && end.is_below(middle)) {
            return Err(PoseError::NotAChain);
        }
        let middle_parent = middle.parent().ok_or(PoseError::NotAChain)?;
        let into_parent = inverse(middle_parent.world_matrix());
        let bone = |from: Joint<'_>, to: Joint<'_>| {
            (into_parent * (point(to.world_matrix()) - point(from.world_matrix())))
                .normalize_or_zero()
        };
        let hinge = bone(root, middle).cross(bone(middle, end));
        Ok(Self {
            identity: skeleton.identity(),
            root_parent: root.parent().map_or(usize::MAX, Joint::position),
            root: root.position(),
            middle_parent: middle_parent.position(),
            middle: middle.position(),
            end: end.position(),
            hinge: if hinge.length() > STRAIGHT { hinge } else { DVec3::ZERO },
        })
    }

    /// Turns the root and the middle joint in `pose`. `world` must be up to date with it, and needs
    /// [updating](WorldPose::update_below) afterwards. A limb with a collapsed bone stays as it is.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`], or [`PoseError::InvalidValue`] if a number of `reach` is not finite.
    #[inline]
    pub fn solve(
        &self,
        pose: &mut Pose<'_>,
        world: &WorldPose<'_>,
        reach: Reach,
    ) -> Result<(), PoseError> {
        self.identity.expect(pose.identity)?;
        self.identity.expect(world.identity)?;
        let has_points = reach.target.is_finite() && reach.pole.is_none_or(Vec3::is_finite);
        if !(has_points && reach.weight.is_finite() && reach.softness.is_finite()) {
            return Err(PoseError::InvalidValue);
        }
        if let Some([root_turn, middle_turn]) = self.turns(world, &reach) {
            turn_in_parent(pose, self.root, root_turn, reach.weight);
            turn_in_parent(pose, self.middle, middle_turn, reach.weight);
        }
        Ok(())
    }

    /// The turns of the root and the middle joint, each in its parent's space.
    ///
    /// The middle joint bends about its hinge until the end is as far from the root as the target.
    /// The root then swings the end onto the target, and twists the middle towards the pole.
    /// A collapsed bone or ancestor has no directions, and gives `None`.
    #[inline]
    fn turns(&self, world: &WorldPose<'_>, reach: &Reach) -> Option<[DQuat; 2]> {
        let into_parent = inverse(world.at(self.root_parent));
        let root = point(world.at(self.root));
        let from_root = |position: DVec3| into_parent * (position - root);
        let upper = from_root(point(world.at(self.middle)));
        let limb = Limb::new(upper, from_root(point(world.at(self.end))) - upper);
        let target = from_root(reach.target.as_dvec3());
        let pole = reach.pole.map(|pole| from_root(pole.as_dvec3()));
        // The axes of the middle joint's parent. In a mirrored space, a turn's axis is reversed.
        let middle_axes = into_parent * widen(world.at(self.middle_parent)).matrix3;
        let handedness = middle_axes.determinant().signum();

        let hinge = limb.hinge().unwrap_or_else(|| {
            limb.straight_hinge(middle_axes * self.hinge * handedness, pole, target)
        });
        let (root_turn, middle_turn) = if uneven_limb::are_even(middle_axes) {
            let length = limb.upper.length + limb.lower.length;
            let bent = limb.bend(hinge, softened(target.length(), length, reach.softness.into()));
            let turn = arc_or(limb.lower.direction, bent, hinge);
            let per_scale = handedness * middle_axes.x_axis.length_recip();
            let axis = middle_axes.transpose() * turn.xyz() * per_scale;
            (limb.swing_and_twist(bent, hinge, target, pole), DQuat::from_vec4(axis.extend(turn.w)))
        } else {
            let soften = |longest| softened(target.length(), longest, reach.softness.into());
            let bones = [limb.upper.vector, limb.lower.vector];
            let (lower, turn) = uneven_limb::bend(middle_axes, bones, hinge, soften);
            let bent = Limb::new(upper, lower);
            (bent.swing_and_twist(bent.lower.direction, hinge, target, pole), turn)
        };
        (root_turn.is_finite() && middle_turn.is_finite()).then_some([root_turn, middle_turn])
    }
}

/// The turns of the hip and the knee that put a leg's end on a target, with the hip at the origin.
/// The knee's turn comes first in time. A collapsed bone gives `None`.
///
/// A knee folds as it is bent. But the straighter it is and the more it has to fold, the more it
/// folds so as to point `forward`. So a leg that need not move stays exactly as it is.
pub(super) fn knee_turns(
    [upper, lower]: [DVec3; 2],
    target: DVec3,
    forward: DVec3,
) -> Option<[DQuat; 2]> {
    let limb = Limb::new(upper, lower);
    let along = limb.upper.direction;
    let natural_hinge = limb.straight_hinge(DVec3::ZERO, Some(forward), target);
    let bend = along.cross(limb.lower.direction);
    let folded = limb.bend(natural_hinge, target.length());
    let further = (along.dot(limb.lower.direction) - along.dot(folded)).max(0.0);
    let straightness = (1.0 - bend.length() / NEARLY_STRAIGHT).max(0.0);
    let hinge = bend + natural_hinge * straightness * libm::sqrt(further);
    let hinge = if hinge.length_squared() > POINTLIKE { unit(hinge) } else { natural_hinge };

    let bent = limb.bend(hinge, target.length());
    if !(bent.is_finite() && limb.lower.direction.is_finite()) {
        return None;
    }
    Some([
        limb.swing_and_twist(bent, hinge, target, None),
        arc_or(limb.lower.direction, bent, hinge),
    ])
}

/// The way from one joint to the next.
struct Bone {
    vector: DVec3,
    length: f64,
    direction: DVec3,
}

/// The two bones as they are posed, with the root joint at the origin.
struct Limb {
    upper: Bone,
    lower: Bone,
}

impl Limb {
    #[inline]
    fn new(upper: DVec3, lower: DVec3) -> Self {
        let bone = |vector: DVec3| {
            let length = vector.length();
            Bone { vector, length, direction: vector * length.recip() }
        };
        Self { upper: bone(upper), lower: bone(lower) }
    }

    /// The axis that the limb is bent about, unless it is straight.
    #[inline]
    fn hinge(&self) -> Option<DVec3> {
        let bend = self.upper.direction.cross(self.lower.direction);
        (bend.length_squared() > STRAIGHT * STRAIGHT).then(|| unit(bend))
    }

    /// A straight limb folds as it does at rest, else towards the pole, else towards the target.
    #[inline]
    fn straight_hinge(&self, at_rest: DVec3, pole: Option<DVec3>, target: DVec3) -> DVec3 {
        let along = self.upper.direction;
        let by_pole = pole.unwrap_or_default().cross(along);
        for axis in [at_rest, by_pole, target.cross(along), DVec3::X, DVec3::Y] {
            let across = axis - along * axis.dot(along);
            if across.length_squared() > PARALLEL * axis.length_squared() {
                return across.normalize_or_zero();
            }
        }
        DVec3::ZERO
    }

    /// The lower bone's direction at which the end is this far from the root: the law of cosines.
    #[inline]
    fn bend(&self, hinge: DVec3, distance: f64) -> DVec3 {
        let Self { upper, lower } = self;
        let excess =
            distance * distance - upper.vector.length_squared() - lower.vector.length_squared();
        let cosine = (excess / (2.0 * upper.length * lower.length)).clamp(-1.0, 1.0);
        upper.direction * cosine + hinge.cross(upper.direction) * libm::sqrt(1.0 - cosine * cosine)
    }

    /// The root's turn, once the lower bone points along `bent`.
    #[inline]
    fn swing_and_twist(
        &self,
        bent: DVec3,
        hinge: DVec3,
        target: DVec3,
        pole: Option<DVec3>,
    ) -> DQuat {
        let least = POINTLIKE * self.upper.vector.length_squared();
        let has_direction = |vector: DVec3| vector.length_squared() > least;
        let end = self.upper.vector + bent * self.lower.length;
        if !(has_direction(end) && has_direction(target)) {
            return DQuat::IDENTITY;
        }
        let direction = unit(target);
        let swing = arc_or(unit(end), direction, hinge);
        let wanted_hinge = pole.unwrap_or_default().cross(direction);
        if !has_direction(wanted_hinge) {
            return swing;
        }
        arc_or(rotate(swing, hinge), unit(wanted_hinge), direction) * swing
    }
}

/// Unlike glam's `normalize`, this does not panic under `glam-assert` for a zero vector.
#[inline]
fn unit(vector: DVec3) -> DVec3 {
    vector * vector.length_recip()
}

/// A distance that approaches the limb's length without reaching it, from where the soft part starts.
#[inline]
fn softened(distance: f64, length: f64, softness: f64) -> f64 {
    let soft_part = length * softness.clamp(0.0, 1.0);
    let excess = distance - (length - soft_part);
    if excess > 0.0 { length - soft_part * soft_part / (soft_part + excess) } else { distance }
}

#[inline]
pub(crate) fn point(matrix: Mat4) -> DVec3 {
    matrix.w_axis.truncate().as_dvec3()
}

/// The inverse of a matrix's axes. It is not finite if they are collapsed.
#[inline]
pub(crate) fn inverse(matrix: Mat4) -> DMat3 {
    inverse_axes(widen(matrix).matrix3)
}

/// Turns a joint by a share, from 0 to 1, of a rotation in its parent's space.
#[inline]
pub(crate) fn turn_in_parent(pose: &mut Pose<'_>, joint: usize, turn: DQuat, share: f32) {
    let (turn, share) = (Vec4::from(turn.as_quat()), share.clamp(0.0, 1.0));
    let turn = turn * share.copysign(turn.w) + Vec4::W * (1.0 - share);
    let [_, rotation, ..] = block::get(pose.blocks(), joint);
    let rotation = unit_quaternion(quaternion_product(turn, rotation));
    block::set(pose.blocks_mut(), joint, Component::Rotation, rotation);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Bones of 3 and 4, which span 5 at a right angle.
    fn straight_limb() -> Limb {
        Limb::new(DVec3::X * 3.0, DVec3::X * 4.0)
    }

    #[test]
    fn the_bend_gives_the_triangle_and_stops_at_straight_and_folded() {
        for (distance, expected) in [(5.0, DVec3::Y), (9.0, DVec3::X), (0.5, DVec3::NEG_X)] {
            assert_eq!(straight_limb().bend(DVec3::Z, distance), expected);
        }
    }

    #[test]
    fn the_hinge_comes_from_the_bend_then_the_rest_pose_then_the_pole_then_the_target() {
        assert_eq!(Limb::new(DVec3::X, DVec3::Y * 2.0).hinge(), Some(DVec3::Z));
        let limb = straight_limb();
        assert_eq!(limb.hinge(), None);
        assert_eq!(limb.straight_hinge(DVec3::Z, Some(DVec3::Y), DVec3::Z), DVec3::Z);
        assert_eq!(limb.straight_hinge(DVec3::ZERO, Some(DVec3::Y), DVec3::Z), DVec3::NEG_Z);
        assert_eq!(limb.straight_hinge(DVec3::ZERO, None, DVec3::Z), DVec3::Y);
    }

    #[test]
    fn the_root_puts_the_end_on_the_target_and_the_middle_towards_the_pole() {
        let turn =
            straight_limb().swing_and_twist(DVec3::Y, DVec3::Z, DVec3::Z * 5.0, Some(DVec3::Y));
        assert!((turn * DVec3::new(3.0, 4.0, 0.0)).abs_diff_eq(DVec3::Z * 5.0, 1e-12));
        // The triangle's height is 3 × 4 / 5, and its foot is 3 × 3 / 5 from the root.
        assert!((turn * DVec3::X * 3.0).abs_diff_eq(DVec3::new(0.0, 2.4, 1.8), 1e-12));
    }

    #[test]
    fn softness_changes_only_the_last_share_of_the_length() {
        assert_eq!([7.0, 8.0, 10.0].map(|distance| softened(distance, 10.0, 0.2)), [7.0, 8.0, 9.0]);
    }
}
