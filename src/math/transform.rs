//! A local transform as translation, rotation and scale.

use glam::{Quat, Vec3, Vec4};

/// Scale first, then rotation, then translation.
///
/// A joint's shear is no part of this: a [`Pose`](crate::Pose) keeps it while these are edited.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// The joint's origin in its parent's space.
    pub translation: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
    /// Scale along the joint's own axes. A mirrored joint has one negative component.
    pub scale: Vec3,
}

impl Transform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self =
        Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// A transform from plain arrays, or from the types of any glam version.
    /// The rotation is x, y, z, w.
    pub fn new(
        translation: impl Into<[f32; 3]>,
        rotation: impl Into<[f32; 4]>,
        scale: impl Into<[f32; 3]>,
    ) -> Self {
        Self {
            translation: Vec3::from_array(translation.into()),
            rotation: Quat::from_array(rotation.into()),
            scale: Vec3::from_array(scale.into()),
        }
    }

    #[inline]
    pub(crate) fn from_components([translation, rotation, scale, _shear]: [Vec4; 4]) -> Self {
        Self::new(translation.truncate(), rotation, scale.truncate())
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}
