//! Stands a humanoid on uneven ground.
//!
//! Clips are made on a level floor through the rig's origin. Each ankle is shifted up or down by as
//! much as the ground under it differs from that floor. The body takes the lower of the two shifts,
//! so one leg keeps its animated shape and the other, if its foot is below the hip, bends further.
//!
//! That gives a rigid movement for the body and for each thigh, shin and foot, worked out in the
//! rig's space. Every joint then makes the movement of the part that carries it in the humanoid's
//! description. So the tree need not be the anatomy: a foot may hang from a control at the root.

use glam::{DAffine3, DQuat, DVec3, Vec3};

use super::storage::Pose;
use super::two_bone::{inverse, knee_turns, point};
use super::world_pose::WorldPose;
use crate::format::humanoid_v1::Role;
use crate::math::{arc, compose, invert, narrow, rotation_axes, widen};
use crate::runtime::error::PoseError;
use crate::runtime::humanoid::description::Description;
use crate::runtime::humanoid::figure::level;
use crate::runtime::humanoid::part::{BodySide, LimbKind};
use crate::runtime::identity::SkeletonIdentity;
use crate::runtime::skeleton::Skeleton;

/// In legs: how far a foot follows the ground up or down. A cliff must not pull the body over it.
const MOST_SHIFT: f64 = 0.5;
/// The cosine, and the sine, of the steepest slope that a sole turns to: 45°.
const STEEPEST: f64 = core::f64::consts::FRAC_1_SQRT_2;
/// In legs: the most that an ankle is taken to be above its sole.
const HIGHEST_ANKLE: f64 = 0.3;

/// The ground under one foot, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ground {
    height: f32,
    normal: Vec3,
}

impl Ground {
    /// `height` is the ground's world coordinate along the character's up axis, such as its Y.
    /// `normal` points out of the ground, and can have any length.
    pub fn new(height: f32, normal: impl Into<[f32; 3]>) -> Self {
        Self { height, normal: normal.into().into() }
    }
}

/// A humanoid's legs, which can stand on uneven ground.
///
/// ```
/// use rigbake::glam::Vec3;
/// use rigbake::{FootPlacement, Ground, Pose, WorldPose};
///
/// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../../examples/humanoid.rig"))?;
/// let skeleton = rig.skeleton();
/// let feet = FootPlacement::new(skeleton)?;
/// let (mut pose, mut world) = (Pose::rest(skeleton), WorldPose::rest(skeleton));
/// let foot = skeleton.find("LeftFoot").ok_or("no foot")?;
/// let before = world.position(foot)?;
///
/// // This rig has Z up. There is a kerb on its left.
/// let kerb = |ankle: Vec3| Some(Ground::new(if ankle.x > 0.0 { 0.15 } else { 0.0 }, Vec3::Z));
/// feet.solve(skeleton, &mut pose, &mut world, kerb)?;
/// assert!(world.position(foot)?.distance(before + Vec3::Z * 0.15) < 1e-4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct FootPlacement {
    identity: SkeletonIdentity,
    /// The joint that carries the whole body.
    body: usize,
    legs: [Leg; 2],
    leg_length: f64,
    /// Above the sole.
    ankle_height: f64,
    weight: f32,
}

#[derive(Clone, Copy, Debug)]
struct Leg {
    /// The thigh, the shin and the foot.
    joints: [usize; 3],
    /// The way that the knee points, in the thigh's own space.
    knee_forward: DVec3,
}

/// What the ground asks of one foot, in the rig's space.
#[derive(Clone, Copy)]
struct Footing {
    /// Along the up axis.
    shift: f64,
    sole_turn: DQuat,
}

impl FootPlacement {
    /// Finds the legs in the description that the baker stored.
    ///
    /// # Errors
    ///
    /// [`PoseError::NoLegs`] if the rig is no humanoid, has no feet, or was baked before 0.2.0.
    pub fn new(skeleton: Skeleton<'_>) -> Result<Self, PoseError> {
        let description = description_of(skeleton)?;
        let leg = |side| {
            let [thigh, shin, foot] = LimbKind::Leg.parts(side).map(|part| {
                description.parts().get(part).filter(|&joint| joint < skeleton.joint_count())
            });
            // The neutral pose faces along Z.
            let knee_forward = inverse(narrow(&description.neutral(thigh?))).z_axis;
            Some(Leg { joints: [thigh?, shin?, foot?], knee_forward })
        };
        let [Some(left), Some(right)] = BodySide::BOTH.map(leg) else {
            return Err(PoseError::NoLegs);
        };
        let role = description.role(Role::Body);
        let leg_length = f64::from(role.leg_length).max(0.0);
        Ok(Self {
            identity: skeleton.identity(),
            body: carriers(description, role.pelvis.into()).last().ok_or(PoseError::NoLegs)?,
            legs: [left, right],
            leg_length,
            ankle_height: f64::from(role.ankle_height).max(0.0).min(HIGHEST_ANKLE * leg_length),
            weight: 1.0,
        })
    }

    /// Applies only this much of the change, from 0 to 1. Fade it out for a jump.
    #[must_use]
    pub fn with_weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// Lowers or raises the body, reaches with both legs, and turns the soles to the ground. Each
    /// foot keeps the lift and the rotation that it has over a level floor through the rig's origin.
    ///
    /// `ground` is given each ankle's world position, the left one first. For `None` that leg keeps
    /// its shape. A foot follows the ground for half a leg's length up or down from the character's
    /// origin, and a sole turns by up to 45°. `world` must be up to date with `pose`, and stays so.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`]; [`PoseError::InvalidValue`] if the weight or a ground is not
    /// finite, or a normal has no length; [`PoseError::Singular`] if the root matrix is.
    pub fn solve(
        &self,
        skeleton: Skeleton<'_>,
        pose: &mut Pose<'_>,
        world: &mut WorldPose<'_>,
        mut ground: impl FnMut(Vec3) -> Option<Ground>,
    ) -> Result<(), PoseError> {
        self.identity.expect(skeleton.identity())?;
        world.check(skeleton, pose)?;
        let grounds = self
            .legs
            .map(|Leg { joints: [.., foot], .. }| ground(world.at(foot).w_axis.truncate()));
        self.stand(skeleton, pose, world, grounds)
    }

    fn stand(
        &self,
        skeleton: Skeleton<'_>,
        pose: &mut Pose<'_>,
        world: &mut WorldPose<'_>,
        grounds: [Option<Ground>; 2],
    ) -> Result<(), PoseError> {
        if !self.weight.is_finite() {
            return Err(PoseError::InvalidValue);
        }
        let description = description_of(skeleton)?;
        let (root, up) = (widen(world.root()), skeleton.up_axis().direction());
        let into_rig = invert(&root).ok_or(PoseError::Singular)?;
        let [left, right] = grounds.map(|it| it.map(|it| self.footing(it, &root, up)).transpose());
        let footings = [left?, right?];
        let lowest = footings.iter().flatten().map(|footing| footing.shift).reduce(f64::min);
        let Some(body_shift) = lowest.filter(|_| self.weight > 0.0) else { return Ok(()) };

        let body_move = DAffine3::from_translation(up * body_shift);
        let mut leg_moves = [[body_move; 3]; 2];
        for ((leg, footing), moves) in self.legs.iter().zip(footings).zip(&mut leg_moves) {
            let Some(Footing { shift, sole_turn }) = footing else { continue };
            let bent = leg.moves(world, &into_rig, up * (shift - body_shift), sole_turn);
            if let Some(bent) = bent {
                *moves = bent.map(|bone| compose(&body_move, &bone));
            }
        }

        let move_of_part = |joint: usize| {
            let bones = self.legs.iter().flat_map(|leg| leg.joints).zip(leg_moves.as_flattened());
            let mut parts = bones.chain([(self.body, &body_move)]);
            parts.find(|&(part, _)| part == joint).map(|(_, movement)| movement)
        };
        world.move_joints(skeleton, pose, &|joint| {
            let position = joint.position();
            let parent = joint.parent().map(|parent| parent.position());
            if description.carrier(position) == parent && move_of_part(position).is_none() {
                return None;
            }
            let movement = carriers(description, position).find_map(move_of_part);
            Some(movement.map_or(DAffine3::IDENTITY, |it| compose(&root, &compose(it, &into_rig))))
        });
        Ok(())
    }

    /// On a slope the ankle stands a little higher, since its height counts along the normal.
    fn footing(&self, ground: Ground, root: &DAffine3, up: DVec3) -> Result<Footing, PoseError> {
        let normal = (root.matrix3.transpose() * ground.normal.as_dvec3()).try_normalize();
        let Some(mut normal) = normal.filter(|_| ground.height.is_finite()) else {
            return Err(PoseError::InvalidValue);
        };
        if normal.dot(up) < STEEPEST {
            normal = (level(normal, up).normalize_or_zero() + up).normalize_or(up);
        }
        let weight = f64::from(self.weight).clamp(0.0, 1.0);
        let normal = up.lerp(normal, weight).normalize_or(up);

        let world_up = root.matrix3 * up;
        let scale = world_up.length();
        let floor = root.translation.dot(world_up) / scale;
        let most = MOST_SHIFT * self.leg_length;
        let above_floor = ((f64::from(ground.height) - floor) / scale).max(-most).min(most);
        let for_slope = self.ankle_height * (normal.dot(up).recip() - 1.0);
        Ok(Footing { shift: above_floor * weight + for_slope, sole_turn: arc(up, normal) })
    }
}

impl Leg {
    /// The movements of the thigh, the shin and the foot that shift the ankle while the hip stays.
    /// A collapsed leg has none.
    fn moves(
        &self,
        world: &WorldPose<'_>,
        into_rig: &DAffine3,
        shift: DVec3,
        sole_turn: DQuat,
    ) -> Option<[DAffine3; 3]> {
        let [thigh, shin, foot] = self.joints.map(|joint| world.at(joint));
        let [hip, knee, ankle] = [thigh, shin, foot].map(|it| moved(into_rig, point(it)));
        let forward = into_rig.matrix3 * (widen(thigh).matrix3 * self.knee_forward);
        let [hip_turn, knee_turn] =
            knee_turns([knee - hip, ankle - knee], ankle + shift - hip, forward)?;

        let thigh_move = turn_and_carry(hip_turn, hip, hip);
        let shin_move = compose(&thigh_move, &turn_and_carry(knee_turn, knee, knee));
        Some([thigh_move, shin_move, turn_and_carry(sole_turn, ankle, moved(&shin_move, ankle))])
    }
}

fn description_of(skeleton: Skeleton<'_>) -> Result<Description<'_>, PoseError> {
    skeleton.humanoid.and_then(Description::stored).ok_or(PoseError::NoLegs)
}

/// A joint, its carrier, and so on. It ends even if a damaged blob has a cycle.
fn carriers(description: Description<'_>, joint: usize) -> impl Iterator<Item = usize> {
    core::iter::successors(Some(joint), move |&joint| description.carrier(joint))
        .take(description.joints.len())
}

/// The movement that turns about a point, and takes that point to another.
fn turn_and_carry(turn: DQuat, from: DVec3, to: DVec3) -> DAffine3 {
    let matrix3 = rotation_axes(turn);
    DAffine3 { matrix3, translation: to - matrix3 * from }
}

fn moved(movement: &DAffine3, position: DVec3) -> DVec3 {
    movement.matrix3 * position + movement.translation
}
