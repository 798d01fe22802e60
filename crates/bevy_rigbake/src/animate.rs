//! Plays every character for one frame.
//!
//! The first system poses the characters in parallel, each into its own body. The second copies the
//! results to the joints' entities, also in parallel and in the order of Bevy's storage.

use bevy::math::Affine3A;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::utils::Parallel;
use rigbake::{ClipSet, Pose, PoseError, RootMotion, UpAxis, WorldPose};

use crate::body::{JointOf, SolverPoses};
use crate::{Body, Character, FootPlacement, LookAt, Reaching, RootStep, convert};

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
    /// The name of that clip.
    pub clip: String,
    /// The position of its layer among those above the base, or `None` for the base.
    pub layer: Option<usize>,
}

/// What one thread keeps for all the characters that it poses.
#[derive(Default)]
pub(crate) struct Scratch {
    /// Three poses for each skeleton, by its fingerprint, up axis and unit.
    poses: HashMap<(u64, UpAxis, u32), [Pose<'static>; 3]>,
    weights: Vec<f32>,
    events: Vec<ClipEvent>,
}

/// Where a character's root motion goes, and which solvers will need its pose.
type Takers<'a> =
    (&'a mut Transform, Option<&'a mut RootStep>, Has<FootPlacement>, Has<Reaching>, Has<LookAt>);

pub(crate) fn advance_players(
    time: Res<Time>,
    mut characters: Query<(Entity, &mut Character, &mut Body, Takers<'_>)>,
    mut events: MessageWriter<ClipEvent>,
    mut scratch: Local<Parallel<Scratch>>,
) {
    let seconds = time.delta_secs();
    characters.par_iter_mut().for_each_init(
        || scratch.borrow_local_mut(),
        |scratch, (entity, mut character, mut body, (mut transform, collected, stands, reaches, looks))| {
            let skeleton = body.skeleton();
            match (stands || reaches || looks, body.solver.is_some()) {
                (true, false) => {
                    let poses = SolverPoses { pose: Pose::rest(skeleton), world: WorldPose::rest(skeleton) };
                    body.solver = Some(Box::new(poses));
                }
                (false, true) => body.solver = None,
                _ => {}
            }
            let result = advance(entity, &mut character, &mut body, seconds, scratch);
            match result {
                Ok(step) if step == RootMotion::IDENTITY => {}
                Ok(step) => match (RootStep::of(step, body.skeleton()), collected) {
                    (step, Some(mut collected)) => collected.append(step),
                    (step, None) => step.apply_to(&mut transform),
                },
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
    let [shared, spare @ ..] = scratch.poses.entry(key).or_insert_with(new_poses);
    let pose = body.solver.as_mut().map_or(shared, |solver| &mut solver.pose);

    character.start_requests(library);
    let step = character.player.advance(skeleton, library, seconds)?;
    character.player.sample(skeleton, library, &library.masks(), spare, pose)?;
    scratch.events.extend(character.player.events(library).map(|event| ClipEvent {
        character: entity,
        name: event.name.to_owned(),
        time: event.time,
        clip:
            library.playable(event.clip).map(|it| it.clip().name()).unwrap_or_default().to_owned(),
        layer: event.layer,
    }));
    if !body.morph_weights.is_empty() {
        let morphs = library.rig().morphs();
        scratch.weights.resize(morphs.count(), 0.0);
        character.player.sample_morphs(
            morphs,
            library,
            &mut scratch.weights,
            &mut body.morph_weights,
        )?;
    }
    for (name, weight) in &character.morphs {
        if library.rig().morphs().set(name, *weight, &mut body.morph_weights)? == 0 {
            error_once!("the character {entity} has no morph target {name:?}");
        }
    }

    body.locals.resize(pose.joint_count(), Transform::IDENTITY);
    for (local, transform) in body.locals.iter_mut().zip(pose.transforms()) {
        *local = convert::transform(transform);
    }
    body.was_sheared = !body.sheared.is_empty();
    body.sheared.clear();
    if pose.has_shear() {
        for ((joint, local), &entity) in skeleton.joints().zip(&body.locals).zip(&body.joints) {
            let matrix = Affine3A::from_mat4(convert::matrix(pose.local_matrix(joint.index())?));
            let shear = Affine3A::from_mat3(
                (local.compute_affine().matrix3.inverse() * matrix.matrix3).into(),
            );
            // A collapsed joint has no inverse, and shows no shear.
            if shear.is_finite() && !shear.abs_diff_eq(Affine3A::IDENTITY, SHEAR_TOLERANCE) {
                body.sheared.push((entity, shear));
            }
        }
    }
    Ok(step)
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
