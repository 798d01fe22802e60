//! Registers the asset, its loaders and the systems.

use bevy::app::AnimationSystems;
use bevy::image::CompressedImageFormatSupport;
use bevy::prelude::*;
use bevy::transform::systems::{propagate_parent_transforms, sync_simple_transforms};

use crate::images::ImageStore;
use crate::loader::RigLoader;
use crate::{ClipEvent, RigAsset, animate, morphs, shear, solve, spawn};

/// Loads `.rig` files, and builds and animates each [`Character`](crate::Character). Add it after
/// Bevy's `DefaultPlugins`.
#[derive(Clone, Copy, Debug, Default)]
pub struct RigbakePlugin;

/// The plugin's steps. They run in `PostUpdate`, before transforms are propagated.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RigbakeSystems {
    /// Spawns the joints and meshes of characters whose blobs have loaded or changed.
    Spawn,
    /// Then advances the players, moves the characters and writes each joint's `Transform`.
    Animate,
    /// The game's own step within `Animate`. The clips have been sampled. Feet, hands and head have
    /// not been placed, and nothing has been written.
    EditPose,
}

impl Plugin for RigbakePlugin {
    fn build(&self, app: &mut App) {
        let steps = (RigbakeSystems::Spawn, RigbakeSystems::Animate).chain();
        let sampling = (animate::advance_players, solve::find_ankles).chain();
        let writing = (solve::solve_poses, (animate::write_joints, morphs::write_weights)).chain();
        let images = ImageStore::new(app);
        app.init_asset::<RigAsset>()
            .insert_resource(images.clone())
            .register_asset_loader(RigLoader { images: images.clone() })
            .add_message::<ClipEvent>()
            .add_observer(spawn::despawn_body)
            .configure_sets(
                PostUpdate,
                (
                    steps.in_set(AnimationSystems).before(TransformSystems::Propagate),
                    RigbakeSystems::EditPose.in_set(RigbakeSystems::Animate),
                ),
            )
            .add_systems(
                PostUpdate,
                (
                    spawn::spawn_bodies.in_set(RigbakeSystems::Spawn),
                    sampling.before(RigbakeSystems::EditPose).in_set(RigbakeSystems::Animate),
                    writing.after(RigbakeSystems::EditPose).in_set(RigbakeSystems::Animate),
                    shear::restore_shear
                        .in_set(TransformSystems::Propagate)
                        .after(propagate_parent_transforms)
                        .after(sync_simple_transforms),
                ),
            );
        #[cfg(feature = "sources")]
        crate::sources::register(app, images);
    }

    /// Only now is it known which compressed images the GPU takes.
    fn finish(&self, app: &mut App) {
        if let Some(support) = app.world().get_resource::<CompressedImageFormatSupport>() {
            app.world().resource::<ImageStore>().allow(support.0);
        }
    }
}
