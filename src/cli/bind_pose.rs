//! The bind pose of all of a rig's skins together.

use crate::math::{narrow, widen};
use crate::model::{BoundJoints, bind_locals};
use crate::runtime::{Joint, Pose, PoseError, Rig, Skin};

/// Where skins disagree, the one with more joints wins, as it does with `--rest-pose bind`.
pub(crate) fn of_every_skin(rig: Rig<'_>, pose: &mut Pose<'_>) -> Result<(), PoseError> {
    let skeleton = rig.skeleton();
    let parent = |joint: Joint<'_>| Some(joint.parent()?.index().get());
    let parents: Vec<_> = skeleton.joints().map(parent).collect();
    let bound_joints = |skin: Skin<'_>| {
        let slots = skin.slots();
        let bound = slots.filter_map(|slot| Some((slot.joint?.get(), widen(slot.inverse_bind))));
        BoundJoints::new(bound, &parents)
    };
    let skins: Vec<_> = rig.skins().map(bound_joints).collect();
    let rest: Vec<_> = skeleton.joints().map(|joint| widen(joint.local_matrix())).collect();
    for (joint, local) in skeleton.joints().zip(bind_locals(&skins, &parents, &rest)) {
        pose.set_local_matrix(joint.index(), narrow(&local))?;
    }
    Ok(())
}
