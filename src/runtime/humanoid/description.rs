//! Reads a humanoid's description, whether a blob holds it or it was just made.

use glam::{DAffine3, DMat3, DQuat, DVec3, Vec3, Vec4};

use super::part::BodyPart;
use crate::format::humanoid_v1::{
    ArchivedHumanoidSection, FramedJoint, HumanoidFacts, IN_TRUNK, NOT_HUMANOID, NeutralJoint,
    NeutralSource, PART_COUNT, Role, RoleRecord,
};
use crate::format::records::{NO_JOINT, table};

/// The joint of each part.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parts(pub [u16; PART_COUNT]);

impl Parts {
    #[inline(never)]
    pub(crate) fn get(&self, part: BodyPart) -> Option<usize> {
        self.0.get(part.slot()?).filter(|&&joint| joint != NO_JOINT).map(|&joint| joint.into())
    }

    #[cfg(feature = "std")]
    pub(crate) fn set(&mut self, part: BodyPart, joint: Option<usize>) {
        if let Some(slot) = part.slot().and_then(|slot| self.0.get_mut(slot)) {
            *slot = joint.map_or(NO_JOINT, |joint| joint as u16);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Description<'a> {
    pub facts: &'a HumanoidFacts,
    pub framed: &'a [FramedJoint],
    pub joints: &'a [NeutralJoint],
}

impl<'a> Description<'a> {
    /// It is `None` if the section says that the rig is no humanoid.
    pub(crate) fn stored(section: &'a ArchivedHumanoidSection<'static>) -> Option<Self> {
        let facts = &section.facts.0;
        let (framed, joints) = (table(&section.framed), table(&section.joints));
        (facts.flags & NOT_HUMANOID == 0).then_some(Self { facts, framed, joints })
    }

    pub(crate) fn parts(self) -> Parts {
        Parts(self.facts.parts)
    }

    pub(crate) fn role(self, role: Role) -> &'a RoleRecord {
        let [body, clips] = &self.facts.roles;
        if role == Role::Body { body } else { clips }
    }

    pub(crate) fn has_neutral_pose(self) -> bool {
        self.facts.neutral != NeutralSource::Missing as u16
    }

    /// From the rig's space into figure space.
    pub(crate) fn axes(self, role: Role) -> DMat3 {
        let RoleRecord { up, forward, .. } = *self.role(role);
        figure_axes(Vec3::from(up).as_dvec3(), Vec3::from(forward).as_dvec3())
    }

    /// From the bottom up.
    pub(crate) fn trunk(self) -> impl DoubleEndedIterator<Item = &'a FramedJoint> + Clone {
        self.framed.iter().filter(|framed| framed.flags & IN_TRUNK != 0)
    }

    #[inline(never)]
    pub(crate) fn framed(self, joint: usize) -> Option<&'a FramedJoint> {
        self.framed.iter().find(|framed| usize::from(framed.joint) == joint)
    }

    pub(crate) fn frame(self, joint: usize, role: Role) -> Option<DQuat> {
        let frame = self.framed(joint)?.frames.get(role as usize)?;
        Some(DQuat::from_vec4(Vec4::from(*frame).as_dvec4()))
    }

    /// A joint's world matrix in the neutral pose, in figure space.
    #[inline(never)]
    pub(crate) fn neutral(self, joint: usize) -> DAffine3 {
        let widened = |joint: &NeutralJoint| DAffine3::from_cols_array(&joint.world.map(f64::from));
        self.joints.get(joint).map_or(DAffine3::IDENTITY, widened)
    }

    pub(crate) fn carrier(self, joint: usize) -> Option<usize> {
        let carrier = usize::from(self.joints.get(joint)?.carrier);
        (carrier < self.joints.len()).then_some(carrier)
    }
}

/// From a space with these up and forward directions into figure space.
pub(crate) fn figure_axes(up: DVec3, forward: DVec3) -> DMat3 {
    DMat3::from_cols(up.cross(forward), up, forward).transpose()
}
