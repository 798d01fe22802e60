//! The entities that make up a loaded character.

use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::prelude::*;
use rigbake::humanoid::BodyPart;
use rigbake::{Pose, PoseError, Skeleton, WorldPose};

use crate::JointName;
use crate::library::Library;
use crate::solve::SteeringFault;

/// The joints, meshes and clips of a [`Character`](crate::Character). The plugin inserts it when
/// the blobs have loaded, and again after each reload.
#[derive(Component)]
pub struct Body {
    pub(crate) library: Arc<Library>,
    /// The character's child that converts the blob's axes and unit. All else is below it.
    pub(crate) origin: Entity,
    pub(crate) joints: Vec<Entity>,
    pub(crate) meshes: Vec<Entity>,
    /// This frame's transform of each joint.
    pub(crate) locals: Vec<Transform>,
    pub(crate) morph_weights: Vec<f32>,
    /// Only a character with a steering component has these.
    pub(crate) solver: Option<Box<SolverPoses>>,
    pub(crate) steering_fault: Option<SteeringFault>,
    /// For each joint with shear, parents first, the matrix that follows its transform.
    pub(crate) sheared: Vec<(Entity, Affine3A)>,
    /// Whether the frame before had shear, which Bevy clears only from joints that are written.
    pub(crate) was_sheared: bool,
    pub(crate) error: Option<PoseError>,
}

pub(crate) struct SolverPoses {
    pub pose: Pose<'static>,
    pub world: WorldPose<'static>,
}

impl Body {
    /// The entity of the joint that `Skeleton::find` gives for this name. Its children follow it.
    pub fn joint(&self, name: &str) -> Option<Entity> {
        self.joints.get(self.skeleton().find(name)?.get()).copied()
    }

    /// The entity of a humanoid's part, whatever the rig calls it.
    pub fn part(&self, part: BodyPart) -> Option<Entity> {
        self.joints.get(self.library.part(part)?.get()).copied()
    }

    /// A joint's sampled transform, to edit in [`RigbakeSystems::EditPose`](crate::RigbakeSystems).
    /// It is relative to the joint's parent, in the blob's unit.
    pub fn local_mut(&mut self, joint: impl Into<JointName>) -> Option<&mut Transform> {
        self.locals.get_mut(self.library.find(&joint.into())?.get())
    }

    /// Likewise for all joints, in the skeleton's order.
    pub fn pose_mut(&mut self) -> &mut [Transform] {
        &mut self.locals
    }

    /// The entities of all joints, in the skeleton's order.
    pub fn joints(&self) -> &[Entity] {
        &self.joints
    }

    /// The entities that are drawn. Each has a `Mesh3d` and its mesh's `Name`. One that the artist hid
    /// starts as `Visibility::Hidden`.
    pub fn meshes(&self) -> &[Entity] {
        &self.meshes
    }

    /// The number by which the player knows the first clip of this name.
    pub fn clip(&self, name: &str) -> Option<usize> {
        self.library.find_clip(name)
    }

    /// The names of all clips, in the order of their numbers.
    pub fn clip_names(&self) -> impl Iterator<Item = &str> {
        self.library.clip_names()
    }

    /// The character's skeleton.
    pub fn skeleton(&self) -> Skeleton<'_> {
        self.library.skeleton()
    }

    /// Why the player could not pose the character in the last frame, if it could not.
    pub fn error(&self) -> Option<PoseError> {
        self.error
    }
}

/// Says which of a body's transforms an entity takes.
#[derive(Component)]
pub(crate) struct JointOf {
    pub character: Entity,
    pub position: usize,
}
