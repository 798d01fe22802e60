//! One step of a character.

use glam::{DAffine3, Mat4, Quat, Vec3, Vec4};

use crate::math::{narrow, rotation_axes, unit_quaternion};

/// A step of a character in its own space: its new matrix is its old one × [`to_matrix`](Self::to_matrix).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RootMotion {
    /// How far the rig's origin moves, along the axes that the rig had before the step.
    pub translation: Vec3,
    /// How the rig turns about its origin.
    pub rotation: Quat,
}

impl RootMotion {
    /// No step.
    pub const IDENTITY: Self = Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY };

    /// The step that is this share, from 0 to 1, of the way to another: for clips that are blended.
    #[must_use]
    pub fn blend(self, other: Self, share: f32) -> Self {
        let (from, to) = (Vec4::from(self.rotation), Vec4::from(other.rotation));
        let to = if from.as_dvec4().dot(to.as_dvec4()) < 0.0 { -to } else { to };
        Self {
            translation: self.translation * (1.0 - share) + other.translation * share,
            rotation: Quat::from_vec4(unit_quaternion(from * (1.0 - share) + to * share)),
        }
    }

    /// This share of the step, from 0 to 1.
    #[must_use]
    pub fn scaled(self, weight: f32) -> Self {
        Self::IDENTITY.blend(self, weight)
    }

    /// The rotation, then the translation.
    pub fn to_matrix(self) -> Mat4 {
        let matrix3 = rotation_axes(self.rotation.as_dquat());
        narrow(&DAffine3 { matrix3, translation: self.translation.as_dvec3() })
    }
}
