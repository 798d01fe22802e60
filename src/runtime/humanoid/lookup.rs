//! Asks a rig for a part.

use glam::Vec3;

use super::description::{Description, Parts};
use super::part::BodyPart;
use crate::math::inverse_axes;
use crate::runtime::identity::JointIndex;
use crate::runtime::rig::Rig;
use crate::runtime::skeleton::Joint;

impl Rig<'_> {
    /// The joint of a humanoid's part, whatever the rig calls it. A rig that is no humanoid has none.
    ///
    /// A blob from before 0.2.0 has no description. With `std` each call then makes one, which
    /// allocates. Without `std` such a blob has no parts.
    pub fn find_part(&self, part: BodyPart) -> Option<JointIndex> {
        self.skeleton().joint_at(self.parts()?.get(part)?).map(Joint::index)
    }

    /// The way that a humanoid faces in its neutral pose, as a unit vector in a joint's own space.
    /// For the head, that is the `forward` of an [aim](crate::WorldPose::aim).
    pub fn forward_of(&self, joint: JointIndex) -> Option<Vec3> {
        let position = self.skeleton().joint(joint)?.position();
        // The neutral pose faces along Z.
        let forward = |description: Description<'_>| {
            Some(
                inverse_axes(description.neutral(position).matrix3)
                    .z_axis
                    .try_normalize()?
                    .as_vec3(),
            )
        };
        #[cfg(feature = "std")]
        if self.skeleton().humanoid.is_none() {
            return forward(super::describe::guess(*self)?.view());
        }
        forward(Description::stored(self.skeleton().humanoid?)?)
    }

    pub(crate) fn parts(&self) -> Option<Parts> {
        #[cfg(feature = "std")]
        if self.skeleton().humanoid.is_none() {
            return super::describe::guess(*self).map(|owned| owned.view().parts());
        }
        Description::stored(self.skeleton().humanoid?).map(Description::parts)
    }
}
