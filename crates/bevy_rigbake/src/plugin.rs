//! Registers the asset, its loader and the systems.

use bevy::app::AnimationSystems;
use bevy::prelude::*;
use bevy::transform::systems::{propagate_parent_transforms, sync_simple_transforms};

use crate::loader::RigLoader;
use crate::{ClipEvent, RigAsset, animate, materials, shear, spawn};

/// Loads `.rig` files, and builds and animates each [`Character`](crate::Character). Add it after
/// Bevy's `DefaultPlugins`.
#[derive(Clone, Copy, Debug, Default)]
pub struct RigbakePlugin;

/// The plugin's steps. They run in `PostUpdate`, in this order, before transforms are propagated.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RigbakeSystems {
    /// Spawns the joints and meshes of characters whose blobs have loaded or changed.
    Spawn,
    /// Advances the players, moves the characters and writes each joint's `Transform`.
    Animate,
}

impl Plugin for RigbakePlugin {
    fn build(&self, app: &mut App) {
        let steps = (RigbakeSystems::Spawn, RigbakeSystems::Animate).chain();
        app.init_asset::<RigAsset>()
            .register_asset_loader(RigLoader)
            .add_message::<ClipEvent>()
            .add_observer(spawn::despawn_body)
            .configure_sets(
                PostUpdate,
                steps.in_set(AnimationSystems).before(TransformSystems::Propagate),
            )
            .add_systems(
                PostUpdate,
                (
                    spawn::spawn_bodies.in_set(RigbakeSystems::Spawn),
                    materials::drop_failed_images
                        .run_if(resource_exists::<Assets<StandardMaterial>>)
                        .in_set(RigbakeSystems::Spawn),
                    (animate::advance_players, animate::write_joints)
                        .chain()
                        .in_set(RigbakeSystems::Animate),
                    shear::restore_shear
                        .in_set(TransformSystems::Propagate)
                        .after(propagate_parent_transforms)
                        .after(sync_simple_transforms),
                ),
            );
    }
}
