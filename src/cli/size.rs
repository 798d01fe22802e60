//! The one size of a rig, which `check`, `inspect` and the page all give.

use glam::{Mat4, Vec3};

use crate::runtime::Skeleton;

/// The size of the rest pose, in metres.
pub(super) fn at_rest(skeleton: Skeleton<'_>) -> f32 {
    in_pose(skeleton, skeleton.world_matrices())
}

/// The longest side of the box around the typed joints, or around all if none is typed, in metres.
/// Meshes play no part, so the size does not depend on whether they are baked.
pub(super) fn in_pose(skeleton: Skeleton<'_>, world: &[Mat4]) -> f32 {
    let has_types = skeleton.joints().any(|joint| joint.is_typed_joint());
    let bones = skeleton.joints().filter(|joint| joint.is_typed_joint() || !has_types);
    let points = bones.map(|joint| world[joint.position()].w_axis.truncate());
    let (low, high) =
        points.fold((Vec3::MAX, Vec3::MIN), |(low, high), point| (low.min(point), high.max(point)));
    (high - low).max_element().max(0.0) * skeleton.meters_per_unit()
}

pub(super) fn in_words(meters: f32) -> String {
    if meters > 0.0 {
        format!("measures {meters:.3} m")
    } else {
        "its joints lie in one point".into()
    }
}
