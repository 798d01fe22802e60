//! Reads and sets the local transform of one joint.

use glam::{Mat4, Vec3, Vec4};

use super::storage::Pose;
use crate::math::quaternion_product;
use crate::math::{Component, Decomposed, Matrix, Transform, affine_of, narrow, to_mat4, widen};
use crate::runtime::block;
use crate::runtime::error::PoseError;
use crate::runtime::identity::JointIndex;

impl Pose<'_> {
    /// A joint's translation, rotation and scale.
    pub fn transform(&self, joint: JointIndex) -> Result<Transform, PoseError> {
        self.components(joint).map(Transform::from_components)
    }

    /// The translation, rotation and scale of every joint, in order.
    pub fn transforms(&self) -> impl ExactSizeIterator<Item = Transform> + Clone {
        let blocks = self.blocks();
        (0..self.joint_count())
            .map(move |joint| Transform::from_components(block::get(blocks, joint)))
    }

    /// Whether any joint has shear, which [`transforms`](Self::transforms) leaves out and
    /// [`local_matrix`](Self::local_matrix) includes.
    pub fn has_shear(&self) -> bool {
        self.blocks().iter().any(block::is_sheared)
    }

    /// Sets a joint's translation, rotation and scale. Its shear stays.
    pub fn set_transform(&mut self, joint: JointIndex, to: Transform) -> Result<(), PoseError> {
        let [.., shear] = self.components(joint)?;
        let rotation = unit(to.rotation.into())?;
        let parts = [to.translation.extend(0.0), rotation, to.scale.extend(0.0), shear];
        self.set_components(joint, parts)
    }

    /// Sets a joint's origin in its parent's space.
    pub fn set_translation(
        &mut self,
        joint: JointIndex,
        translation: impl Into<[f32; 3]>,
    ) -> Result<(), PoseError> {
        let translation = Vec3::from(translation.into()).extend(0.0);
        self.set_component(joint, Component::Translation, translation)
    }

    /// Sets a joint's rotation from a quaternion (x, y, z, w), which is normalised.
    pub fn set_rotation(
        &mut self,
        joint: JointIndex,
        rotation: impl Into<[f32; 4]>,
    ) -> Result<(), PoseError> {
        self.set_component(joint, Component::Rotation, unit(rotation.into())?)
    }

    /// Sets a joint's scale along its own axes.
    pub fn set_scale(
        &mut self,
        joint: JointIndex,
        scale: impl Into<[f32; 3]>,
    ) -> Result<(), PoseError> {
        self.set_component(joint, Component::Scale, Vec3::from(scale.into()).extend(0.0))
    }

    /// Turns a joint in its own frame: its rotation is post-multiplied by `turn` (x, y, z, w).
    pub fn rotate(
        &mut self,
        joint: JointIndex,
        turn: impl Into<[f32; 4]>,
    ) -> Result<(), PoseError> {
        let [_, rotation, ..] = self.components(joint)?;
        self.set_rotation(joint, quaternion_product(rotation, unit(turn.into())?))
    }

    /// A joint's matrix relative to its parent, shear included.
    pub fn local_matrix(&self, joint: JointIndex) -> Result<Mat4, PoseError> {
        Ok(narrow(&affine_of(self.components(joint)?)))
    }

    /// Sets a joint's matrix relative to its parent. It may mirror, shear or collapse the joint;
    /// its last row is taken as 0 0 0 1.
    #[inline(never)]
    pub fn set_local_matrix(
        &mut self,
        joint: JointIndex,
        matrix: impl Matrix,
    ) -> Result<(), PoseError> {
        let near = Decomposed::from_f32(self.components(joint)?);
        let parts = Decomposed::from_affine(&widen(to_mat4(matrix)), &near);
        self.set_components(joint, parts.to_f32())
    }

    fn components(&self, joint: JointIndex) -> Result<[Vec4; Component::ALL.len()], PoseError> {
        Ok(block::get(self.blocks(), self.identity.position(joint)?))
    }

    fn set_component(
        &mut self,
        joint: JointIndex,
        component: Component,
        value: Vec4,
    ) -> Result<(), PoseError> {
        let position = self.identity.position(joint)?;
        block::set(self.blocks_mut(), position, component, finite(value)?);
        Ok(())
    }

    fn set_components(&mut self, joint: JointIndex, parts: [Vec4; 4]) -> Result<(), PoseError> {
        let position = self.identity.position(joint)?;
        parts.iter().try_for_each(|&component| finite(component).map(drop))?;
        block::set_all(self.blocks_mut(), position, parts);
        Ok(())
    }
}

fn finite(value: Vec4) -> Result<Vec4, PoseError> {
    if value.is_finite() { Ok(value) } else { Err(PoseError::InvalidValue) }
}

fn unit(rotation: [f32; 4]) -> Result<Vec4, PoseError> {
    // In f64, whose sums glam orders alike on every CPU.
    let unit = Vec4::from_array(rotation).as_dvec4().try_normalize();
    unit.map(|unit| unit.as_vec4()).ok_or(PoseError::InvalidValue)
}
