//! Converts from rigbake's version of glam to Bevy's, and from a blob's axes and unit to Bevy's.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use rigbake::{Skeleton, UpAxis, glam};

pub(crate) fn vector(vector: glam::Vec3) -> Vec3 {
    Vec3::from_array(vector.to_array())
}

pub(crate) fn rotation(rotation: glam::Quat) -> Quat {
    Quat::from_array(rotation.to_array())
}

pub(crate) fn matrix(matrix: glam::Mat4) -> Mat4 {
    Mat4::from_cols_array(&matrix.to_cols_array())
}

pub(crate) fn transform(transform: rigbake::Transform) -> Transform {
    Transform {
        translation: vector(transform.translation),
        rotation: rotation(transform.rotation),
        scale: vector(transform.scale),
    }
}

/// Takes the skeleton's space to Bevy's, which has Y up and is in metres.
pub(crate) fn rig_to_character(skeleton: Skeleton<'_>) -> Transform {
    let rotation = match skeleton.up_axis() {
        UpAxis::X => Quat::from_rotation_z(FRAC_PI_2),
        UpAxis::Y => Quat::IDENTITY,
        UpAxis::Z => Quat::from_rotation_x(-FRAC_PI_2),
    };
    Transform::from_rotation(rotation).with_scale(Vec3::splat(skeleton.meters_per_unit()))
}
