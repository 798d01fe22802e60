//! Spawns a character's joints and meshes, and renews them when a blob changes.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};

use bevy::camera::visibility::DynamicSkinnedMeshBounds;
use bevy::mesh::morph::MeshMorphWeights;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use rigbake::Skeleton;

use crate::asset::Piece;
use crate::body::JointOf;
use crate::library::{Library, LibraryPlan};
use crate::morphs::MorphsOf;
use crate::{Body, Character, RigAsset, convert};

pub(crate) fn spawn_bodies(
    mut commands: Commands,
    mut characters: Query<(Entity, &mut Character, Option<&Body>)>,
    rigs: Res<Assets<RigAsset>>,
    mut libraries: Local<Vec<Weak<Library>>>,
    mut logged_doubts: Local<HashSet<String>>,
) {
    for (entity, mut character, old) in &mut characters {
        if old.is_some_and(|body| body.library.suits(&character.plan, &rigs)) {
            // A game may have replaced the component with another for the same blobs.
            if let Some(body) = old.filter(|_| !character.is_adopted) {
                character.adopt(None, &body.library);
            }
            continue;
        }
        let Some(rig) = rigs.get(character.rig()) else { continue };
        let Some(library) = shared_library(&mut libraries, &character.plan, &rigs) else {
            continue;
        };
        for doubt in library.doubts.iter().filter(|&doubt| logged_doubts.insert(doubt.clone())) {
            warn!("{doubt}");
        }
        let played = old.filter(|_| character.is_adopted).map(|body| &*body.library);
        character.adopt(played, &library);

        let skeleton = library.skeleton();
        let origin = old.map_or_else(|| commands.spawn(ChildOf(entity)).id(), |body| body.origin);
        commands
            .entity(origin)
            .insert((convert::rig_to_character(skeleton), Visibility::default()));
        let joints = spawn_joints(&mut commands, entity, origin, skeleton, old);
        for &mesh in old.iter().flat_map(|body| &body.meshes) {
            commands.entity(mesh).try_despawn();
        }
        let spawn = |piece| spawn_piece(&mut commands, piece, [entity, origin], &joints);
        let meshes = rig.pieces.iter().map(spawn).collect();
        commands.entity(entity).insert(Body {
            morph_weights: library.rig().morphs().default_weights().to_vec(),
            solver: None,
            steering_fault: None,
            library,
            origin,
            joints,
            meshes,
            locals: Vec::new(),
            sheared: Vec::new(),
            was_sheared: false,
            error: None,
        });
    }
}

/// Finds the library of another character with the same blobs, or makes one.
fn shared_library(
    libraries: &mut Vec<Weak<Library>>,
    plan: &LibraryPlan,
    rigs: &Assets<RigAsset>,
) -> Option<Arc<Library>> {
    libraries.retain(|library| library.strong_count() > 0);
    let mut known = libraries.iter().filter_map(Weak::upgrade);
    if let Some(library) = known.find(|library| library.suits(plan, rigs)) {
        return Some(library);
    }
    let library = Arc::new(Library::new(plan, rigs)?);
    libraries.push(Arc::downgrade(&library));
    Some(library)
}

/// Gives each joint an entity. A joint keeps the entity of its name in the old body, so what a game
/// has attached to it survives a reload.
fn spawn_joints(
    commands: &mut Commands,
    character: Entity,
    origin: Entity,
    skeleton: Skeleton<'_>,
    old: Option<&Body>,
) -> Vec<Entity> {
    let mut unused: HashMap<&str, Vec<Entity>> = HashMap::new();
    if let Some(body) = old {
        for (joint, &entity) in body.skeleton().joints().zip(&body.joints).rev() {
            if commands.get_spawned_entity(entity).is_ok() {
                unused.entry(joint.label()).or_default().push(entity);
            }
        }
    }

    let mut joints: Vec<Entity> = Vec::with_capacity(skeleton.joint_count());
    for (position, joint) in skeleton.joints().enumerate() {
        let parent = joint.parent().map_or(origin, |parent| joints[parent.index().get()]);
        let components = (
            Name::new(joint.label().to_owned()),
            JointOf { character, position },
            convert::transform(joint.rest_transform()),
            ChildOf(parent),
        );
        joints.push(match unused.get_mut(joint.label()).and_then(Vec::pop) {
            Some(entity) => commands.entity(entity).insert(components).id(),
            None => commands.spawn((components, Visibility::default())).id(),
        });
    }

    // What hung on a joint that is gone moves to the origin, instead of vanishing with it.
    for gone in unused.into_values().flatten() {
        commands.queue(move |world: &mut World| {
            let children = world.get::<Children>(gone).map(|children| children.to_vec());
            world.entity_mut(origin).add_children(&children.unwrap_or_default());
            world.despawn(gone);
        });
    }
    joints
}

fn spawn_piece(
    commands: &mut Commands,
    piece: &Piece,
    [character, origin]: [Entity; 2],
    joints: &[Entity],
) -> Entity {
    let skin = SkinnedMesh {
        inverse_bindposes: piece.inverse_binds.clone(),
        joints: piece.joints.iter().map(|joint| joint.map_or(origin, |at| joints[at])).collect(),
    };
    let look = (Mesh3d(piece.mesh.clone()), MeshMaterial3d(piece.material.clone()));
    let place =
        (ChildOf(origin), if piece.is_hidden { Visibility::Hidden } else { Visibility::Inherited });
    let mut entity =
        commands.spawn((piece.name.clone(), look, skin, DynamicSkinnedMeshBounds, place));
    if !piece.targets.is_empty() {
        let weights = MeshMorphWeights::Value { weights: vec![0.0; piece.targets.len()] };
        entity.insert((weights, MorphsOf { character, targets: piece.targets.clone() }));
    }
    entity.id()
}

/// Takes the body away when a game removes the [`Character`].
pub(crate) fn despawn_body(
    removal: On<Remove, Character>,
    bodies: Query<&Body>,
    mut commands: Commands,
) {
    if let Ok(body) = bodies.get(removal.entity) {
        commands.entity(body.origin).try_despawn();
        commands.entity(removal.entity).try_remove::<Body>();
    }
}
