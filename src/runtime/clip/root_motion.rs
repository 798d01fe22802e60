//! Taking a clip's travel out of its poses, so that the game can move the character instead.

use glam::{DAffine3, DQuat, DVec3, Mat4, Quat, Vec3, Vec4};

use super::driver::Driver;
use super::time::Playback;
use super::view::Clip;
use crate::math::{
    Component, Decomposed, UpAxis, affine_of, compose, invert, narrow, rotation_axes,
    unit_quaternion, widen,
};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::error::PoseError;
use crate::runtime::identity::JointIndex;
use crate::runtime::pose::storage::Pose;
use crate::runtime::skeleton::{Joint, Skeleton};

/// A step of a character in its own space: its new matrix is its old one × [`to_matrix`](Self::to_matrix).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RootMotion {
    /// How far the rig's origin moves, along the axes that the rig had before the step.
    pub translation: Vec3,
    /// How the rig turns about its origin.
    pub rotation: Quat,
}

impl RootMotion {
    /// No step.
    pub const IDENTITY: Self = Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY };

    /// The step that is this share, from 0 to 1, of the way to another: for clips that are blended.
    #[must_use]
    pub fn blend(self, other: Self, share: f32) -> Self {
        let (from, to) = (Vec4::from(self.rotation), Vec4::from(other.rotation));
        let to = if from.as_dvec4().dot(to.as_dvec4()) < 0.0 { -to } else { to };
        Self {
            translation: self.translation * (1.0 - share) + other.translation * share,
            rotation: Quat::from_vec4(unit_quaternion(from * (1.0 - share) + to * share)),
        }
    }

    /// This share of the step, from 0 to 1.
    #[must_use]
    pub fn scaled(self, weight: f32) -> Self {
        Self::IDENTITY.blend(self, weight)
    }

    /// The rotation, then the translation.
    pub fn to_matrix(self) -> Mat4 {
        let matrix3 = rotation_axes(self.rotation.as_dquat());
        narrow(&DAffine3 { matrix3, translation: self.translation.as_dvec3() })
    }
}

/// Which part of a joint's motion moves the character. The rest stays in the pose.
///
/// ```
/// use rigbake::{MotionAxes, UpAxis};
///
/// let jump = MotionAxes::ground(UpAxis::Y).with_travel(UpAxis::Y);
/// let on_rails = MotionAxes::ground(UpAxis::Y).without_travel(UpAxis::X).without_turn();
/// # assert_ne!(jump, on_rails);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MotionAxes {
    /// Whether travel along X, Y and Z is taken.
    travel: [bool; 3],
    /// The axis about which turning is taken, if any.
    turn: Option<UpAxis>,
}

impl MotionAxes {
    /// Travel on the ground, and turning about the up axis. Bobbing and leaning stay in the pose.
    pub fn ground(up: UpAxis) -> Self {
        Self { travel: UpAxis::ALL.map(|axis| axis != up), turn: Some(up) }
    }

    /// Also takes the travel along this axis, such as a jump's height.
    #[must_use]
    pub fn with_travel(self, axis: UpAxis) -> Self {
        self.taking_travel(axis, true)
    }

    /// Leaves the travel along this axis in the pose, such as sideways sway.
    #[must_use]
    pub fn without_travel(self, axis: UpAxis) -> Self {
        self.taking_travel(axis, false)
    }

    fn taking_travel(mut self, axis: UpAxis, is_taken: bool) -> Self {
        if let Some(travel) = self.travel.get_mut(axis as usize) {
            *travel = is_taken;
        }
        self
    }

    /// Leaves all turning in the pose, for a game that steers the character itself.
    #[must_use]
    pub fn without_turn(self) -> Self {
        Self { turn: None, ..self }
    }

    /// The movement of the rig's space that takes the chosen part of a joint from one placement to another.
    fn movement(self, start: RigidMove, now: RigidMove) -> RigidMove {
        let change = now.rotation * start.rotation.conjugate();
        let axis = self.turn.map_or(DVec3::ZERO, UpAxis::direction);
        let turn = DQuat::from_vec4(
            (axis * change.xyz().dot(axis)).extend(change.w).normalize_or(glam::DVec4::W),
        );
        let travel = (now.translation - start.translation)
            * DVec3::from(self.travel.map(|is_taken| f64::from(u8::from(is_taken))));
        let translation = start.translation + travel - rotation_axes(turn) * start.translation;
        RigidMove { translation, rotation: turn }
    }
}

/// The way that a clip carries one joint, its ancestors' motion included. It comes from
/// [`Clip::root_path`] or [`Binding::root_path`](crate::Binding::root_path).
///
/// It takes all of the joint's motion, lean and bob included, which suits only a root bone made for
/// the purpose. For any other joint, use [`on_ground`](Self::on_ground).
///
/// Move the character by each frame's [`motion`](Self::motion), and [remove](Self::remove_from) the
/// path from the sampled pose. The joint and all below it are then where the clip puts them.
/// Only an ancestor that the clip stretches unevenly can leave them turned.
#[derive(Clone, Copy, Debug)]
pub struct RootPath<'a> {
    clip: Clip<'a>,
    /// `None` if the skeleton that is posed is the clip's own.
    driver: Option<&'a dyn Driver>,
    /// Of the skeleton that is posed.
    joint: Joint<'a>,
    /// `None` takes all of the joint's motion.
    axes: Option<MotionAxes>,
}

impl<'a> Clip<'a> {
    /// The path of the joint that carries the character, usually its root bone or its hips.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`] if the joint is not of the clip's skeleton.
    pub fn root_path(self, joint: JointIndex) -> Result<RootPath<'a>, PoseError> {
        RootPath::new(self, None, self.skeleton(), joint)
    }
}

impl<'a> RootPath<'a> {
    pub(crate) fn new(
        clip: Clip<'a>,
        driver: Option<&'a dyn Driver>,
        skeleton: Skeleton<'a>,
        joint: JointIndex,
    ) -> Result<Self, PoseError> {
        let joint = skeleton.joint(joint).ok_or(PoseError::OtherSkeleton)?;
        Ok(Self { clip, driver, joint, axes: None })
    }

    /// Takes only travel on the ground and turning about the skeleton's up axis, so that the character
    /// stays upright and on the floor.
    #[must_use]
    pub fn on_ground(self) -> Self {
        self.along(MotionAxes::ground(self.joint.skeleton.up_axis()))
    }

    /// Takes only the motion along and about these axes.
    #[must_use]
    pub fn along(self, axes: MotionAxes) -> Self {
        Self { axes: Some(axes), ..self }
    }

    /// The step from time `from` to time `to`, which may be earlier.
    ///
    /// With [`Playback::Loop`], pass times as they run on, not wrapped: every loop continues from
    /// where the one before it ended, so nothing jumps back at the loop point.
    pub fn motion(self, from: f32, to: f32, playback: Playback) -> RootMotion {
        let [(from_loop, from), (to_loop, to)] = [from, to].map(|t| self.clip.wrap(t, playback));
        let start = self.placement(0.0);
        let since_start = |time| match self.axes {
            Some(axes) => axes.movement(start, self.placement(time)),
            None => start.inverse().then(self.placement(time)),
        };
        let mut later = since_start(to);
        if from_loop != to_loop {
            let cycle = since_start(self.clip.duration());
            later = later.then(cycle.repeated(to_loop.saturating_sub(from_loop)));
        }
        let RigidMove { translation, rotation } = later.then(since_start(from).inverse());
        let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
        RootMotion { translation: translation.as_vec3(), rotation: rotation.as_quat() }
    }

    /// Makes a sampled pose play on the spot: the joint and its ancestors get the translation and
    /// rotation that they have at the clip's start. Their scale goes on playing. With a choice of
    /// axes, only the joint is moved, by the chosen part of its motion.
    ///
    /// # Errors
    ///
    /// [`PoseError::OtherSkeleton`] if the pose is not of the joint's skeleton.
    pub fn remove_from(self, pose: &mut Pose<'_>) -> Result<(), PoseError> {
        pose.identity.expect(self.joint.skeleton.identity())?;
        if let Some(axes) = self.axes {
            self.remove_along(axes, pose.blocks_mut());
            return Ok(());
        }
        let mut is_driven = false;
        let mut is_rescaled = false;
        for joint in self.joint.lineage() {
            if let Some([translation, rotation, scale, _]) = self.driven(joint, 0.0) {
                let (blocks, index) = (pose.blocks_mut(), joint.index().get());
                block::set(blocks, index, Component::Translation, translation);
                block::set(blocks, index, Component::Rotation, rotation);
                let [_, _, posed_scale, _] = block::get(blocks, index);
                if joint.index() == self.joint.index() {
                    is_driven = true;
                } else {
                    is_rescaled |= posed_scale != scale;
                }
            }
        }
        if is_driven && is_rescaled {
            self.hold_in_place(pose.blocks_mut());
        }

        Ok(())
    }

    /// An ancestor's scale carries the joint too, and that travel is part of the motion already.
    fn hold_in_place(self, blocks: &mut [PoseBlock]) {
        let parent = self.joint.ancestors().fold(DAffine3::IDENTITY, |below, joint| {
            let index = joint.index().get();
            let parts = match self.driven(joint, 0.0) {
                Some(_) => block::get(blocks, index),
                None => joint.skeleton.rest_components(index),
            };
            compose(&affine_of(parts), &below)
        });
        if let Some(back) = invert(&parent) {
            let local = back.matrix3 * self.placement(0.0).translation + back.translation;
            let local = local.as_vec3().extend(0.0);
            block::set(blocks, self.joint.index().get(), Component::Translation, local);
        }
    }

    fn remove_along(self, axes: MotionAxes, blocks: &mut [PoseBlock]) {
        let posed = |joint: Joint<'_>| Decomposed::from_f32(block::get(blocks, joint.position()));
        let own = posed(self.joint);
        let parent = self
            .joint
            .ancestors()
            .fold(DAffine3::IDENTITY, |below, joint| posed(joint).to_affine() * below);
        let world = parent * own.to_affine();
        let RigidMove { translation, rotation } =
            axes.movement(self.placement(0.0), self.placement_of(&world)).inverse();
        if let Some(into_parent) = invert(&parent) {
            let local =
                into_parent * DAffine3 { matrix3: rotation_axes(rotation), translation } * world;
            let parts = Decomposed::from_affine(&local, &own).to_f32();
            block::set_all(blocks, self.joint.position(), parts);
        }
    }

    /// A joint's transform by [`Component`], if the clip writes it.
    fn driven(self, joint: Joint<'_>, time: f32) -> Option<[Vec4; Component::ALL.len()]> {
        match self.driver {
            Some(driver) => driver.local(self.clip, time, joint.position()),
            None => Some(self.clip.joint_at(joint.position(), time)),
        }
    }

    fn placement(self, time: f32) -> RigidMove {
        let local = |joint: Joint<'_>| {
            let parts = self.driven(joint, time);
            let parts = parts.unwrap_or_else(|| joint.skeleton.rest_components(joint.position()));
            Decomposed::from_f32(parts).to_affine()
        };
        let mut world = local(self.joint);
        for ancestor in self.joint.ancestors() {
            world = local(ancestor) * world;
        }
        self.placement_of(&world)
    }

    fn placement_of(self, world: &DAffine3) -> RigidMove {
        let rest = widen(self.joint.world_matrix());
        let regular = if rest.matrix3.determinant() > 0.0 {
            Decomposed::from_regular_affine(world)
        } else {
            None
        };
        // Staying near the rest pose mirrors the same axis at every time.
        let parts = regular.unwrap_or_else(|| {
            Decomposed::from_affine(world, &Decomposed::from_affine(&rest, &Decomposed::IDENTITY))
        });
        RigidMove { translation: parts.translation, rotation: parts.rotation }
    }
}

/// A position and an orientation in the rig's space.
#[derive(Clone, Copy, Debug)]
struct RigidMove {
    translation: DVec3,
    rotation: DQuat,
}

impl RigidMove {
    const IDENTITY: Self = Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY };

    fn then(self, outer: Self) -> Self {
        let translation = outer.translation + rotation_axes(outer.rotation) * self.translation;
        Self { translation, rotation: outer.rotation * self.rotation }
    }

    fn inverse(self) -> Self {
        let back = self.rotation.conjugate();
        Self { translation: -(rotation_axes(back) * self.translation), rotation: back }
    }

    /// This movement made `count` times in a row, by squaring.
    fn repeated(self, count: i64) -> Self {
        let mut step = if count < 0 { self.inverse() } else { self };
        let (mut total, mut left) = (Self::IDENTITY, count.unsigned_abs());
        while left != 0 {
            if left & 1 != 0 {
                total = total.then(step);
            }
            step = step.then(step);
            step.rotation /= step.rotation.length();
            left >>= 1;
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeating_a_step_and_a_quarter_turn_walks_round_a_square() {
        let rotation = DQuat::from_rotation_z(core::f64::consts::FRAC_PI_2);
        let step = RigidMove { translation: DVec3::X, rotation };
        let corners = [DVec3::ZERO, DVec3::X, DVec3::new(1.0, 1.0, 0.0), DVec3::Y];
        for (count, corner) in (-8..=1001).zip(corners.into_iter().cycle()) {
            assert!(step.repeated(count).translation.abs_diff_eq(corner, 1e-9), "{count}");
        }
    }
}
