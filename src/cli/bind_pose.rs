//! The bind pose of all of a rig's skins together.

use crate::math::narrow;
use crate::model::bind_locals_of;
use crate::runtime::{Pose, PoseError, Rig};

/// Where skins disagree, the one with more joints wins, as it does with `--rest-pose bind`.
pub(crate) fn of_every_skin(rig: Rig<'_>, pose: &mut Pose<'_>) -> Result<(), PoseError> {
    for (joint, local) in rig.skeleton().joints().zip(bind_locals_of(rig)) {
        pose.set_local_matrix(joint.index(), narrow(&local))?;
    }
    Ok(())
}
