//! Asks a rig for a part.

use super::description::{Description, Parts};
use super::part::BodyPart;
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

    pub(crate) fn parts(&self) -> Option<Parts> {
        #[cfg(feature = "std")]
        if self.skeleton().humanoid.is_none() {
            return super::describe::guess(*self).map(|owned| owned.view().parts());
        }
        Description::stored(self.skeleton().humanoid?).map(Description::parts)
    }
}
