//! Chooses between the file's own rest pose and the bind pose.

mod held_joints;
mod wreck;

use glam::DAffine3;

use crate::diagnostic::Finding;
use crate::model::{BoundJoints, Model, RawSkin, bind_locals};
use crate::options::RestPose;

/// The bind pose is taken if the user asks for it, or if it wrecks fewer skins than the file's pose.
pub(super) fn choose(model: &mut Model, choice: RestPose) -> Result<(), Finding> {
    if choice == RestPose::File || model.skins.is_empty() {
        return Ok(());
    }
    let parents: Vec<_> = model.joints.iter().map(|joint| joint.parent).collect();
    let skins: Vec<_> = model.skins.iter().map(|skin| bound_joints(skin, &parents)).collect();
    let wrecked_skins = |locals: &[DAffine3]| {
        let worlds = model.to_world(locals);
        skins.iter().filter(|skin| wreck::is_wrecked(skin, &worlds)).count()
    };

    let file_pose = model.rest_pose();
    let wrecked_by_file = wrecked_skins(&file_pose);
    if choice == RestPose::Auto && wrecked_by_file == 0 {
        return Ok(());
    }
    let bind_pose = bind_locals(&skins, &parents, &file_pose);
    let is_cure = wrecked_skins(&bind_pose) < wrecked_by_file;
    if !is_cure {
        if choice == RestPose::Auto {
            return Ok(());
        }
        held_joints::keep_in_clips(model, &file_pose, &bind_pose)?;
    }
    model.replaced_rest_pose = Some(bind_pose);
    Ok(())
}

fn bound_joints(skin: &RawSkin, parents: &[Option<usize>]) -> BoundJoints {
    let slots = skin.slots.iter().filter_map(|slot| Some((slot.joint?, slot.inverse_bind)));
    BoundJoints::new(slots, parents)
}
