//! Weighted and additive blending. It gives the same bits with either kernel.

use bytemuck::Zeroable;
use glam::{Quat, Vec4};

use super::block::{self, LANES, PoseBlock, Row, Rows};
use super::error::{PoseError, front};
use super::format::all_finite;
use super::{Pose, skeleton::Identity};

/// A pose with the weight that it has in a blend.
#[derive(Clone, Copy, Debug)]
pub struct Layer<'a> {
    blocks: &'a [PoseBlock],
    identity: Identity,
    weight: f32,
    mask: Option<&'a [f32]>,
}

impl<'a> Layer<'a> {
    /// A layer with one weight for all joints. A negative weight counts as zero.
    pub fn new(pose: &'a Pose<'_>, weight: f32) -> Self {
        Self { blocks: pose.blocks(), identity: pose.identity, weight, mask: None }
    }

    /// Multiplies the weight by a factor per joint, such as a
    /// [`subtree_mask`](super::Skeleton::subtree_mask).
    #[must_use]
    pub fn with_mask(self, mask: &'a [f32]) -> Self {
        Self { mask: Some(mask), ..self }
    }

    fn check(&self, pose: &Pose<'_>) -> Result<(), PoseError> {
        pose.identity.expect(self.identity)?;
        let mask = self.mask.map_or(Ok(&[][..]), |mask| front(mask, pose.joint_count()))?;
        if self.weight.is_finite() && all_finite(mask) {
            Ok(())
        } else {
            Err(PoseError::InvalidValue)
        }
    }

    fn weight_of(&self, joint: usize) -> f32 {
        let factor = self.mask.map_or(1.0, |mask| mask.get(joint).copied().unwrap_or(0.0));
        (self.weight.max(0.0) * factor.max(0.0)).min(f32::MAX)
    }
}

impl Pose<'_> {
    /// Sets each joint to the weighted average of the layers, with rotations taken the short way.
    ///
    /// Weights are relative and need not add up to 1. A joint that no layer weighs stays as it is.
    pub fn blend(&mut self, layers: &[Layer<'_>]) -> Result<(), PoseError> {
        layers.iter().try_for_each(|layer| layer.check(self))?;
        for (index, block) in self.blocks_mut().iter_mut().enumerate() {
            let weights_of = |layer: &Layer<'_>| -> Row {
                core::array::from_fn(|lane| layer.weight_of(index * LANES + lane))
            };
            let total = layers.iter().fold([0.0; LANES], |total, layer| {
                combine(total, weights_of(layer), |a, b| (a + b).min(f32::MAX))
            });
            let mut sum = PoseBlock(Rows::zeroed());
            accumulate(&mut sum, block, total.map(|total| f32::from(total == 0.0)));
            for layer in layers {
                let shares = combine(weights_of(layer), total, |weight, total| {
                    if total == 0.0 { 0.0 } else { weight / total }
                });
                if let Some(source) = layer.blocks.get(index) {
                    accumulate(&mut sum, source, shares);
                }
            }
            block::normalize(&mut sum.0.rotation);
            *block = sum;
        }
        Ok(())
    }

    /// Adds what `layer` changes against `reference`, by the layer's weight: a breath or a lean on
    /// top of any pose. The reference is usually the rest pose or the layer's first frame.
    pub fn add(&mut self, layer: Layer<'_>, reference: &Pose<'_>) -> Result<(), PoseError> {
        layer.check(self)?;
        self.identity.expect(reference.identity)?;
        for joint in (0..self.joint_count()).filter(|&joint| layer.weight_of(joint) > 0.0) {
            let weight = layer.weight_of(joint);
            let [translation, rotation, scale, shear] = block::get(self.blocks(), joint);
            let [to_translation, to_rotation, to_scale, to_shear] = block::get(layer.blocks, joint);
            let [from_translation, from_rotation, from_scale, from_shear] =
                block::get(reference.blocks(), joint);

            let turn = Quat::from_vec4(from_rotation).conjugate() * Quat::from_vec4(to_rotation);
            let turn = Vec4::from(if turn.w < 0.0 { -turn } else { turn });
            let turn = Quat::from_vec4(Vec4::W + (turn - Vec4::W) * weight);
            // A reference that is collapsed along an axis gives no ratio there.
            let growth = to_scale / from_scale - Vec4::ONE;
            let growth = Vec4::select(growth.is_finite_mask(), growth, Vec4::ZERO);
            let parts = [
                translation + (to_translation - from_translation) * weight,
                (Quat::from_vec4(rotation) * turn).into(),
                scale + scale * growth * weight,
                shear + (to_shear - from_shear) * weight,
            ];
            block::set_all(self.blocks_mut(), joint, parts);
        }
        self.blocks_mut().iter_mut().for_each(|block| block::normalize(&mut block.0.rotation));
        Ok(())
    }
}

#[inline(always)]
fn combine(mut a: Row, b: Row, operation: impl Fn(f32, f32) -> f32) -> Row {
    a.iter_mut().zip(b).for_each(|(a, b)| *a = operation(*a, b));
    a
}

#[inline(always)]
fn accumulate(sum: &mut PoseBlock, source: &PoseBlock, shares: Row) {
    let alignment = block::dot(&sum.0.rotation, &source.0.rotation);
    let signed = combine(shares, alignment, |share, dot| if dot < 0.0 { -share } else { share });
    let (s, r) = (shares, signed);
    let factors = [s, s, s, r, r, r, r, s, s, s, s, s, s];
    for ((sum, source), factor) in sum.rows_mut().iter_mut().zip(source.rows()).zip(factors) {
        *sum = combine(*sum, combine(*source, factor, |a, b| a * b), |a, b| a + b);
    }
}
