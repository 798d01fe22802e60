//! The section that describes a humanoid, version 1.
//!
//! **Figure space** has X to the figure's left, Y up and Z forward. A part's **frame** is the
//! rotation from the part's own anatomical axes into its joint's.

use bytemuck::{Pod, Zeroable};
use rkyv::with::InlineAsBox;
use rkyv::{Archive, Serialize};

use super::container::{Section, SectionId};
use super::error::{LoadError, ensure};
use super::plain::Plain;
use super::records::{NO_JOINT, all_finite, every, table};

/// Hips, chest, neck and head; then for each side eight parts of the limbs, and five fingers of three.
pub(crate) const PART_COUNT: usize = 4 + 2 * (8 + 5 * 3);

/// A flag: the user says that this is no humanoid. Nothing else in the section counts.
pub(crate) const NOT_HUMANOID: u16 = 1;
/// A flag of a framed joint: it is part of the trunk.
pub(crate) const IN_TRUNK: u16 = 1;

#[derive(Archive, Serialize)]
pub(crate) struct HumanoidSection<'a> {
    pub facts: Plain<HumanoidFacts>,
    /// The trunk comes first, from the bottom up.
    #[rkyv(with = InlineAsBox)]
    pub framed: &'a [Plain<FramedJoint>],
    /// One per joint.
    #[rkyv(with = InlineAsBox)]
    pub joints: &'a [Plain<NeutralJoint>],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct HumanoidFacts {
    pub flags: u16,
    /// A [`NeutralSource`].
    pub neutral: u16,
    /// The joint of each part, or none.
    pub parts: [u16; PART_COUNT],
    /// By [`Role`].
    pub roles: [RoleRecord; 2],
}

/// A rig's clips can face, stand and bend otherwise than its rest pose does. So it is described
/// once as a body to be posed, and once as the source of clips.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Body = 0,
    Clips = 1,
}

/// Where the neutral pose comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NeutralSource {
    /// There is none. The bind pose or the rest pose stands in for it.
    Missing = 0,
    BindPose = 1,
    RestPose = 2,
    FirstFrame = 3,
    Given = 4,
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RoleRecord {
    /// Unit vectors along axes of the rig's space.
    pub up: [f32; 3],
    pub forward: [f32; 3],
    /// Thigh plus shin.
    pub leg_length: f32,
    /// Of an ankle whose foot stands on the floor.
    pub ankle_height: f32,
    /// The joints of the trunk that hold the legs and the arms.
    pub pelvis: u16,
    pub chest: u16,
    /// A bit for each thing that is in doubt.
    pub doubts: u16,
    /// A bit for each limb bone that does not keep its direction within its joint.
    pub bending_bones: u16,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FramedJoint {
    pub joint: u16,
    pub flags: u16,
    /// Along the trunk: 0 between the thighs, and 1 between the shoulders.
    pub height: f32,
    /// A quaternion for each [`Role`].
    pub frames: [[f32; 4]; 2],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct NeutralJoint {
    /// The world matrix in the neutral pose, in figure space: four columns of three.
    pub world: [f32; 12],
    /// The joint that it moves with, or none. That is its parent wherever the tree is the anatomy.
    pub carrier: u16,
    pub padding: u16,
}

impl Section for ArchivedHumanoidSection<'_> {
    const ID: SectionId = SectionId { kind: 11, version: 1, is_required: false };
}

impl ArchivedHumanoidSection<'_> {
    /// What is out of range reads as absent, so loading has nothing to check.
    pub(crate) fn verify(&self, joint_count: usize) -> Result<(), LoadError> {
        let facts = &self.facts.0;
        if facts.flags & NOT_HUMANOID != 0 {
            return Ok(());
        }
        let exists = |joint: u16| usize::from(joint) < joint_count;
        let is_role_sound = |role: &RoleRecord| {
            exists(role.pelvis)
                && exists(role.chest)
                && all_finite([role.up, role.forward].as_flattened())
                && all_finite(&[role.leg_length, role.ankle_height])
        };
        let is_framed_sound = |framed: &FramedJoint| {
            exists(framed.joint)
                && framed.height.is_finite()
                && all_finite(framed.frames.as_flattened())
        };
        let is_neutral_sound = |joint: &NeutralJoint| {
            (joint.carrier == NO_JOINT || exists(joint.carrier)) && all_finite(&joint.world)
        };
        let is_sound = self.joints.len() == joint_count
            && every(facts.parts, |joint| joint == NO_JOINT || exists(joint))
            && every(&facts.roles, is_role_sound)
            && every(table(&self.framed), is_framed_sound)
            && every(table(&self.joints), is_neutral_sound);
        ensure(is_sound, "humanoid")
    }
}
