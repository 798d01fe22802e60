//! Taking a clip's travel out of its poses, so that the game can move the character instead.

use glam::{DAffine3, DMat3, DQuat, DVec3, Mat4, Quat, Vec3, Vec4};

use super::time::Playback;
use super::view::Clip;
use crate::format::records::NO_JOINT;
use crate::math::{Component, Decomposed, invert, narrow, rotation_axes};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::error::PoseError;
use crate::runtime::identity::JointIndex;
use crate::runtime::pose::storage::Pose;
use crate::runtime::skeleton::Joint;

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
    /// The rotation, then the translation.
    pub fn to_matrix(self) -> Mat4 {
        let matrix3 = rotation_axes(self.rotation.as_dquat());
        narrow(&DAffine3 { matrix3, translation: self.translation.as_dvec3() })
    }
}

/// The way that a clip carries one joint, its ancestors' motion included. It comes from
/// [`Clip::root_path`] or [`Binding::root_path`](crate::Binding::root_path).
///
/// Move the character by each frame's [`motion`](Self::motion), and [remove](Self::remove_from) the
/// path from the sampled pose. The joint and all below it are then where the clip puts them.
/// Only an ancestor that the clip stretches unevenly can leave them turned.
#[derive(Clone, Copy, Debug)]
pub struct RootPath<'a> {
    pub(crate) clip: Clip<'a>,
    /// Of the skeleton that is posed.
    pub(crate) joint: Joint<'a>,
    /// The clip's joint for each of that skeleton's, unless the skeleton is the clip's own.
    pub(crate) sources: Option<&'a [u16]>,
    pub(crate) translation_scale: f32,
}

impl<'a> Clip<'a> {
    /// The path of the joint that carries the character, usually its root bone or its hips.
    pub fn root_path(self, joint: JointIndex) -> Result<RootPath<'a>, PoseError> {
        let joint = self.skeleton().joint(joint).ok_or(PoseError::OtherSkeleton)?;
        Ok(RootPath { clip: self, joint, sources: None, translation_scale: 1.0 })
    }
}

impl<'a> RootPath<'a> {
    /// The step from time `from` to time `to`, which may be earlier.
    ///
    /// With [`Playback::Loop`], pass times as they run on, not wrapped: every loop continues from
    /// where the one before it ended, so nothing jumps back at the loop point.
    pub fn motion(self, from: f32, to: f32, playback: Playback) -> RootMotion {
        let [(from_loop, from), (to_loop, to)] = [from, to].map(|t| self.clip.wrap(t, playback));
        let back_to_start = self.placement(0.0).inverse();
        let since_start = |time| back_to_start.then(self.placement(time));
        let mut later = since_start(to);
        if from_loop != to_loop {
            let cycle = since_start(self.clip.duration());
            later = later.then(cycle.repeated(to_loop.saturating_sub(from_loop)));
        }
        let Placement(translation, rotation) = later.then(since_start(from).inverse());
        let rotation = if rotation.w < 0.0 { -rotation } else { rotation };
        RootMotion { translation: translation.as_vec3(), rotation: rotation.as_quat() }
    }

    /// Makes a sampled pose play on the spot: the joint and its ancestors get the translation and
    /// rotation that they have at the clip's start. Their scale goes on playing.
    pub fn remove_from(self, pose: &mut Pose<'_>) -> Result<(), PoseError> {
        pose.identity.expect(self.joint.skeleton.identity())?;
        let mut is_rescaled = false;
        for joint in self.lineage() {
            if let Some([translation, rotation, scale, _]) = self.driven(joint, 0.0) {
                let (blocks, index) = (pose.blocks_mut(), joint.index().get());
                block::set(blocks, index, Component::Translation, translation);
                block::set(blocks, index, Component::Rotation, rotation);
                let [_, _, posed_scale, _] = block::get(blocks, index);
                is_rescaled |= joint.index() != self.joint.index() && posed_scale != scale;
            }
        }
        if is_rescaled && self.source(self.joint).is_some() {
            self.hold_in_place(pose.blocks_mut());
        }

        Ok(())
    }

    /// An ancestor's scale carries the joint too, and that travel is part of the motion already.
    fn hold_in_place(self, blocks: &mut [PoseBlock]) {
        let parent = self.lineage().skip(1).fold(DAffine3::IDENTITY, |below, joint| {
            let index = joint.index().get();
            let parts = match self.source(joint) {
                Some(_) => block::get(blocks, index),
                None => joint.skeleton.rest_components(index),
            };
            Decomposed::from_f32(parts).to_affine() * below
        });
        if let Some(back) = invert(&parent) {
            let local = back.matrix3 * self.placement(0.0).0 + back.translation;
            let local = local.as_vec3().extend(0.0);
            block::set(blocks, self.joint.index().get(), Component::Translation, local);
        }
    }

    fn lineage(self) -> impl Iterator<Item = Joint<'a>> {
        core::iter::successors(Some(self.joint), |joint| joint.parent())
    }

    /// The clip's joint that writes this one, if any does.
    fn source(self, joint: Joint<'_>) -> Option<usize> {
        let index = joint.index().get();
        match self.sources {
            Some(sources) => sources.get(index).filter(|&&s| s != NO_JOINT).map(|&s| s.into()),
            None => Some(index),
        }
    }

    /// A joint's transform by [`Component`], if the clip writes it.
    fn driven(self, joint: Joint<'_>, time: f32) -> Option<[Vec4; Component::ALL.len()]> {
        let source = self.source(joint)?;
        let mut parts = self.clip.joint_at(source, time);
        let [translation, ..] = &mut parts;
        *translation *= self.translation_scale;
        Some(parts)
    }

    fn placement(self, time: f32) -> Placement {
        let (mut world, mut rest) = (DAffine3::IDENTITY, DMat3::IDENTITY);
        for joint in self.lineage() {
            let at_rest = joint.skeleton.rest_components(joint.index().get());
            rest = Decomposed::from_f32(at_rest).to_affine().matrix3 * rest;
            world = Decomposed::from_f32(self.driven(joint, time).unwrap_or(at_rest)).to_affine()
                * world;
        }
        // Staying near the rest pose mirrors the same axis at every time.
        let rest = Decomposed::from_affine(&DAffine3::from_mat3(rest), &Decomposed::IDENTITY);
        let parts = Decomposed::from_affine(&world, &rest);
        Placement(parts.translation, parts.rotation)
    }
}

/// A position and an orientation in the rig's space.
#[derive(Clone, Copy)]
struct Placement(DVec3, DQuat);

impl Placement {
    const IDENTITY: Self = Self(DVec3::ZERO, DQuat::IDENTITY);

    fn then(self, outer: Self) -> Self {
        Self(outer.0 + rotation_axes(outer.1) * self.0, outer.1 * self.1)
    }

    fn inverse(self) -> Self {
        let back = self.1.conjugate();
        Self(-(rotation_axes(back) * self.0), back)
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
            step.1 /= step.1.length();
            left >>= 1;
        }
        total
    }
}
