//! Inverse kinematics for an arm or a leg.
//!
//! The work is done in the space of the root joint's parent, so scaled and mirrored ancestors change
//! nothing. The law of cosines gives the bend at which the end is as far from the root as the target.
//! The root then swings the end onto the target, and twists the middle towards the pole.

use glam::{DMat3, DQuat, DVec3, Mat4, Vec3, Vec4};

use super::storage::Pose;
use super::world_pose::WorldPose;
use crate::math::{Component, arc_or, quaternion_product, rotate, widen};
use crate::runtime::block;
use crate::runtime::error::PoseError;
use crate::runtime::identity::{JointIndex, SkeletonIdentity};
use crate::runtime::skeleton::{Joint, Skeleton};

/// A limb is straight if the sine of its bend is less than this. Its bend then says nothing about
/// which way it folds.
const STRAIGHT: f64 = 0.005;

/// A limb of two bones, which can reach for a point.
///
/// ```
/// use rigbake::glam::Vec3;
/// use rigbake::{Pose, Reach, TwoBoneIk, WorldPose};
///
/// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../../samples/baked/humanoid.rig"))?;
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
        let middle_parent = middle
            .parent()
            .filter(|_| middle.is_below(root) && end.is_below(middle))
            .ok_or(PoseError::NotAChain)?;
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
        if !(reach.target.is_finite()
            && reach.pole.is_none_or(Vec3::is_finite)
            && reach.weight.is_finite()
            && reach.softness.is_finite())
        {
            return Err(PoseError::InvalidValue);
        }
        let [root_turn, middle_turn] = self.turns(world, &reach);
        if root_turn.is_finite() && middle_turn.is_finite() {
            turn_in_parent(pose, self.root, root_turn, reach.weight);
            turn_in_parent(pose, self.middle, middle_turn, reach.weight);
        }
        Ok(())
    }

    /// The turns of the root and the middle joint, each in its parent's space. NaN if there are none.
    #[inline]
    fn turns(&self, world: &WorldPose<'_>, reach: &Reach) -> [DQuat; 2] {
        let into_parent = inverse(world.at(self.root_parent));
        let root = point(world.at(self.root));
        let upper = into_parent * (point(world.at(self.middle)) - root);
        let lower = into_parent * (point(world.at(self.end)) - root) - upper;
        let target = into_parent * (reach.target.as_dvec3() - root);
        let pole = reach.pole.map(|pole| into_parent * (pole.as_dvec3() - root));
        let (upper_length, lower_length) = (upper.length(), lower.length());
        let (along, current) = (upper * upper_length.recip(), lower * lower_length.recip());

        // The axes of the middle joint's parent. In a mirrored space, a turn's axis is reversed.
        let middle_axes = into_parent * widen(world.at(self.middle_parent)).matrix3;
        let handedness = middle_axes.determinant().signum();
        let bend = along.cross(current);
        let hinge = if bend.length_squared() > STRAIGHT * STRAIGHT {
            bend * bend.length_recip()
        } else {
            let choices = [
                middle_axes * self.hinge * handedness,
                pole.unwrap_or_default().cross(along),
                target.cross(along),
                DVec3::X,
                DVec3::Y,
            ];
            let across = |axis: DVec3| {
                Some(axis - along * axis.dot(along))
                    .filter(|across| across.length_squared() > 1e-6 * axis.length_squared())
            };
            choices.into_iter().find_map(across).unwrap_or_default().normalize_or_zero()
        };

        let distance =
            softened(target.length(), upper_length + lower_length, reach.softness.into());
        let cosine = ((distance * distance - upper.length_squared() - lower.length_squared())
            / (2.0 * upper_length * lower_length))
            .clamp(-1.0, 1.0);
        let bent = along * cosine + hinge.cross(along) * libm::sqrt(1.0 - cosine * cosine);
        let middle_turn = arc_or(current, bent, hinge);

        // A target on the root, or a limb that is folded onto it, gives no direction to turn to.
        let end = upper + bent * lower_length;
        let is_long = |vector: DVec3| vector.length_squared() > 1e-10 * upper.length_squared();
        let mut root_turn = DQuat::IDENTITY;
        if is_long(end) && is_long(target) {
            let direction = target * target.length_recip();
            root_turn = arc_or(end * end.length_recip(), direction, hinge);
            if let Some(wanted) =
                pole.map(|pole| pole.cross(direction)).filter(|&wanted| is_long(wanted))
            {
                root_turn =
                    arc_or(rotate(root_turn, hinge), wanted * wanted.length_recip(), direction)
                        * root_turn;
            }
        }
        let axis = middle_axes.transpose()
            * middle_turn.xyz()
            * (handedness * middle_axes.x_axis.length_recip());
        [root_turn, DQuat::from_vec4(axis.extend(middle_turn.w))]
    }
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
    let DMat3 { x_axis, y_axis, z_axis } = widen(matrix).matrix3;
    let rows = DMat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis));
    rows.transpose() * rows.z_axis.dot(z_axis).recip()
}

/// Turns a joint by a share, from 0 to 1, of a rotation in its parent's space.
#[inline]
pub(crate) fn turn_in_parent(pose: &mut Pose<'_>, joint: usize, turn: DQuat, share: f32) {
    let (turn, share) = (Vec4::from(turn.as_quat()), share.clamp(0.0, 1.0));
    let turn = turn * share.copysign(turn.w) + Vec4::W * (1.0 - share);
    let rotation = quaternion_product(turn, block::get(pose.blocks(), joint)[1]);
    block::set(
        pose.blocks_mut(),
        joint,
        Component::Rotation,
        crate::math::unit_quaternion(rotation),
    );
}
