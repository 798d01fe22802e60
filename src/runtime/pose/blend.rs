//! Weighted and additive blending. It gives the same bits with either kernel.

use glam::Vec4;

use super::storage::Pose;
use crate::format::records::all_finite;
use crate::math::quaternion_product;
use crate::runtime::block::{self, BlockRows, LANES, PoseBlock, Row, combine};
use crate::runtime::error::{PoseError, front};
use crate::runtime::identity::SkeletonIdentity;

/// A pose with the weight that it has in a blend.
#[derive(Clone, Copy, Debug)]
pub struct Layer<'a> {
    blocks: &'a [PoseBlock],
    identity: SkeletonIdentity,
    weight: f32,
    mask: Option<&'a [f32]>,
}

impl<'a> Layer<'a> {
    /// A layer with one weight for all joints. A negative weight counts as zero.
    pub fn new(pose: &'a Pose<'_>, weight: f32) -> Self {
        Self { blocks: pose.blocks(), identity: pose.identity, weight, mask: None }
    }

    /// Multiplies the weight by a factor per joint, such as a
    /// [`subtree_mask`](crate::Skeleton::subtree_mask).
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

    #[inline(always)]
    fn weights(&self, block: usize) -> Row {
        let factors = self.mask.map_or([1.0; LANES], |mask| {
            let mask = mask.get(block * LANES..).unwrap_or_default();
            let padded =
                || core::array::from_fn(|lane| mask.get(lane).copied().unwrap_or_default());
            mask.first_chunk().copied().unwrap_or_else(padded)
        });
        combine(factors, [self.weight.max(0.0); LANES], |factor, weight| {
            (factor.max(Vec4::ZERO) * weight).min(Vec4::MAX)
        })
    }
}

impl Pose<'_> {
    /// Sets each joint to the weighted average of the layers, with rotations taken the short way.
    ///
    /// Weights are relative and need not add up to 1. A joint that no layer weighs stays as it is.
    pub fn blend(&mut self, layers: &[Layer<'_>]) -> Result<(), PoseError> {
        layers.iter().try_for_each(|layer| layer.check(self))?;
        for (index, block) in self.blocks_mut().iter_mut().enumerate() {
            let add = |total, layer: &Layer<'_>| {
                combine(total, layer.weights(index), |a, b| (a + b).min(Vec4::MAX))
            };
            let total = layers.iter().fold([0.0; LANES], add);
            let is_zero = |total: Vec4| total.cmpeq(Vec4::ZERO);
            for row in block.rows_mut() {
                *row = combine(*row, total, |own, total| {
                    Vec4::select(is_zero(total), own, Vec4::ZERO)
                });
            }
            for layer in layers {
                let share =
                    |weight: Vec4, total| Vec4::select(is_zero(total), Vec4::ZERO, weight / total);
                if let Some(source) = layer.blocks.get(index) {
                    accumulate(
                        &mut block.0,
                        &source.0,
                        combine(layer.weights(index), total, share),
                    );
                }
            }
            block::normalize(&mut block.0.rotation);
        }
        Ok(())
    }

    /// Moves each joint towards the layer by the layer's weight, from 0 (not at all) to 1 (all the
    /// way): for fading a masked layer in over this pose.
    pub fn blend_toward(&mut self, layer: Layer<'_>) -> Result<(), PoseError> {
        layer.check(self)?;
        for (index, (block, source)) in self.blocks_mut().iter_mut().zip(layer.blocks).enumerate() {
            let shares = combine(layer.weights(index), [1.0; LANES], Vec4::min);
            for row in block.rows_mut() {
                *row = combine(*row, shares, |own, share| own * (Vec4::ONE - share));
            }
            accumulate(&mut block.0, &source.0, shares);
            block::normalize(&mut block.0.rotation);
        }
        Ok(())
    }

    /// Adds what `layer` changes against `reference`, by the layer's weight: a breath or a lean on
    /// top of any pose. The reference is usually the rest pose or the layer's first frame.
    pub fn add(&mut self, layer: Layer<'_>, reference: &Pose<'_>) -> Result<(), PoseError> {
        layer.check(self)?;
        self.identity.expect(reference.identity)?;
        let weights = (0..self.joint_count()).zip((0..).flat_map(|block| layer.weights(block)));
        for (joint, weight) in weights.filter(|&(_, weight)| weight > 0.0) {
            let [translation, rotation, scale, shear] = block::get(self.blocks(), joint);
            let [to_translation, to_rotation, to_scale, to_shear] = block::get(layer.blocks, joint);
            let [from_translation, from_rotation, from_scale, from_shear] =
                block::get(reference.blocks(), joint);

            let turn =
                quaternion_product(from_rotation * Vec4::new(-1.0, -1.0, -1.0, 1.0), to_rotation);
            let turn = if turn.w < 0.0 { -turn } else { turn };
            let turn = Vec4::W + (turn - Vec4::W) * weight;
            // A reference that is collapsed along an axis gives no ratio there.
            let growth = to_scale / from_scale - Vec4::ONE;
            let growth = Vec4::select(growth.is_finite_mask(), growth, Vec4::ZERO);
            let parts = [
                translation + (to_translation - from_translation) * weight,
                quaternion_product(rotation, turn),
                scale + scale * growth * weight,
                shear + (to_shear - from_shear) * weight,
            ];
            block::set_all(self.blocks_mut(), joint, parts);
        }
        block::normalize_all(self.blocks_mut());
        Ok(())
    }
}

#[inline(always)]
fn accumulate(sum: &mut BlockRows, source: &BlockRows, shares: Row) {
    let alignment = block::dot(&sum.rotation, &source.rotation);
    let signed =
        combine(shares, alignment, |share, dot| Vec4::select(dot.cmplt(Vec4::ZERO), -share, share));
    add_scaled(&mut sum.translation, &source.translation, shares);
    add_scaled(&mut sum.rotation, &source.rotation, signed);
    add_scaled(&mut sum.scale, &source.scale, shares);
    add_scaled(&mut sum.shear, &source.shear, shares);
}

#[inline(always)]
fn add_scaled<const N: usize>(sum: &mut [Row; N], source: &[Row; N], factors: Row) {
    for (sum, source) in sum.iter_mut().zip(source) {
        *sum = combine(*sum, combine(*source, factors, |a, b| a * b), |a, b| a + b);
    }
}
