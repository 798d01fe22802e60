//! Plays every character for one frame.
//!
//! The first system poses the characters in parallel, each into its own body. The second copies the
//! results to the joints' entities, also in parallel and in the order of Bevy's storage.

use bevy::math::Affine3A;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::utils::Parallel;
use rigbake::{Pose, PoseError, RootMotion, Skeleton, UpAxis};

use crate::body::JointOf;
use crate::{Body, Character, convert};

/// How far a joint's matrix must be from its `Transform`, relative to its size, to count as sheared.
const SHEAR_TOLERANCE: f32 = 1e-5;

/// A character's clip has passed one of its events.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClipEvent {
    /// The entity that has the [`Character`].
    pub character: Entity,
    /// The name that `clip-settings` gave the event.
    pub name: String,
    /// The event's time, in seconds from the clip's start.
    pub time: f32,
}

/// What one thread keeps for all the characters that it poses.
#[derive(Default)]
pub(crate) struct Scratch {
    /// Three poses for each skeleton, by its fingerprint, up axis and unit.
    poses: HashMap<(u64, UpAxis, u32), [Pose<'static>; 3]>,
    events: Vec<ClipEvent>,
}

pub(crate) fn advance_players(
    time: Res<Time>,
    mut characters: Query<(Entity, &mut Character, &mut Body, &mut Transform)>,
    mut events: MessageWriter<ClipEvent>,
    mut scratch: Local<Parallel<Scratch>>,
) {
    let seconds = time.delta_secs();
    characters.par_iter_mut().for_each_init(
        || scratch.borrow_local_mut(),
        |scratch, (entity, mut character, mut body, mut transform)| {
            let result = advance(entity, &mut character, &mut body, seconds, scratch);
            match result {
                Ok(step) if step == RootMotion::IDENTITY => {}
                Ok(step) => take_step(&mut transform, step, body.skeleton()),
                Err(error) if body.error == Some(error) => {}
                Err(error) => error!("the character {entity} keeps its last pose: {error}"),
            }
            body.error = result.err();
        },
    );
    for scratch in scratch.iter_mut() {
        events.write_batch(scratch.events.drain(..));
    }
}

fn advance(
    entity: Entity,
    character: &mut Character,
    body: &mut Body,
    seconds: f32,
    scratch: &mut Scratch,
) -> Result<RootMotion, PoseError> {
    let library = &*body.library;
    let skeleton = library.skeleton();
    let key = (skeleton.fingerprint(), skeleton.up_axis(), skeleton.meters_per_unit().to_bits());
    let new_poses = || std::array::from_fn(|_| Pose::rest(skeleton));
    let [pose, spare @ ..] = scratch.poses.entry(key).or_insert_with(new_poses);

    character.start_request(library);
    let step = character.player.advance(skeleton, library, seconds)?;
    character.player.sample(skeleton, library, &library.masks(), spare, pose)?;
    scratch.events.extend(character.player.events(library).map(|event| ClipEvent {
        character: entity,
        name: event.name.to_owned(),
        time: event.time,
    }));

    body.locals.resize(pose.joint_count(), Transform::IDENTITY);
    for (local, transform) in body.locals.iter_mut().zip(pose.transforms()) {
        *local = convert::transform(transform);
    }
    body.was_sheared = !body.sheared.is_empty();
    body.sheared.clear();
    if pose.has_shear() {
        for ((joint, local), &entity) in skeleton.joints().zip(&body.locals).zip(&body.joints) {
            let matrix = Affine3A::from_mat4(convert::matrix(pose.local_matrix(joint.index())?));
            let tolerance = SHEAR_TOLERANCE * local.scale.abs().max_element();
            if !matrix.matrix3.abs_diff_eq(local.compute_affine().matrix3, tolerance) {
                body.sheared.push((entity, matrix));
            }
        }
    }
    Ok(step)
}

/// Moves a character by a step that is in its skeleton's axes and unit.
fn take_step(character: &mut Transform, step: RootMotion, skeleton: Skeleton<'_>) {
    let origin = convert::rig_to_character(skeleton);
    let travel = origin.transform_point(convert::vector(step.translation));
    let turn = origin.rotation * convert::rotation(step.rotation) * origin.rotation.inverse();
    character.translation = character.transform_point(travel);
    character.rotation = (character.rotation * turn).normalize();
}

/// Writes only the joints that have moved, so that Bevy has fewer changes to trace.
pub(crate) fn write_joints(bodies: Query<&Body>, mut joints: Query<(&JointOf, &mut Transform)>) {
    // A character's joints lie together in storage, so the last body is nearly always the next one.
    joints.par_iter_mut().for_each_init(
        || (Entity::PLACEHOLDER, None),
        |(character, body), (joint, mut transform)| {
            if *character != joint.character {
                *character = joint.character;
                *body = bodies.get(joint.character).ok();
            }
            let Some(body) = body else { return };
            let Some(local) = body.locals.get(joint.position) else { return };
            if body.was_sheared || *transform != *local {
                *transform = *local;
            }
        },
    );
}
