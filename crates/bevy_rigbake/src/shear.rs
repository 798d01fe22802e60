//! Puts back the shear that a `Transform` cannot hold.
//!
//! A `GlobalTransform` is a full matrix, and it is what Bevy skins with. So after Bevy has propagated
//! the transforms, each sheared joint gets its true matrix, and what is below it is computed again.
//! Parents come first, so a sheared joint below another is corrected last.

use bevy::math::Affine3A;
use bevy::prelude::*;

use crate::Body;

pub(crate) fn restore_shear(
    bodies: Query<&Body>,
    nodes: Query<(&Transform, &ChildOf, Option<&Children>)>,
    mut globals: Query<&mut GlobalTransform>,
    mut pending: Local<Vec<(Entity, Affine3A)>>,
) {
    for &(joint, shear) in bodies.iter().flat_map(|body| &body.sheared) {
        pending.push((joint, shear));
        while let Some((entity, shear)) = pending.pop() {
            let Ok((transform, child_of, children)) = nodes.get(entity) else { continue };
            let Ok(parent) = globals.get(child_of.parent()) else { continue };
            let world = parent.affine() * transform.compute_affine() * shear;
            if let Ok(mut global) = globals.get_mut(entity) {
                *global = world.into();
            }
            pending
                .extend(children.into_iter().flatten().map(|&child| (child, Affine3A::IDENTITY)));
        }
    }
}
