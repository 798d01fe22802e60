//! Root motion as data.

use bevy::prelude::*;
use rigbake::{RootMotion, Skeleton};

use crate::convert;

/// Collects a character's root motion, which then leaves its `Transform` alone.
///
/// Add it for a physics controller, and [`take`](Self::take) the step at whatever rate that runs.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct RootStep {
    /// In metres, along the character's own axes as they were before the step.
    pub translation: Vec3,
    /// About those axes.
    pub rotation: Quat,
}

impl RootStep {
    /// The step since the last call.
    pub fn take(&mut self) -> Self {
        std::mem::take(self)
    }

    /// Moves a character by this step.
    pub fn apply_to(self, character: &mut Transform) {
        character.translation = character.transform_point(self.translation);
        character.rotation = (character.rotation * self.rotation).normalize();
    }

    /// A step that is in a skeleton's axes and unit.
    pub(crate) fn of(step: RootMotion, skeleton: Skeleton<'_>) -> Self {
        let origin = convert::rig_to_character(skeleton);
        Self {
            translation: origin.transform_point(convert::vector(step.translation)),
            rotation: origin.rotation
                * convert::rotation(step.rotation)
                * origin.rotation.inverse(),
        }
    }

    pub(crate) fn append(&mut self, next: Self) {
        self.translation += self.rotation * next.translation;
        self.rotation = (self.rotation * next.rotation).normalize();
    }
}
