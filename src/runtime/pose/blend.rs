//! Weighted and additive blending. It gives the same bits with either kernel.

use super::layer::Layer;
use super::mixing::{Additive, Average, Toward};
use super::storage::Pose;
use crate::runtime::error::PoseError;
use crate::runtime::kernel::dispatch::Kernel;

impl Pose<'_> {
    /// Sets each joint to the weighted average of the layers, with rotations taken the short way.
    ///
    /// Weights are relative and need not add up to 1. A joint that no layer weighs stays as it is.
    pub fn blend(&mut self, layers: &[Layer<'_>]) -> Result<(), PoseError> {
        layers.iter().try_for_each(|layer| layer.check(self))?;
        Kernel::Auto.run(Average { blocks: self.blocks_mut(), layers });
        Ok(())
    }

    /// Moves each joint towards the layer by the layer's weight, from 0 (not at all) to 1 (all the
    /// way): for fading a masked layer in over this pose.
    pub fn blend_toward(&mut self, layer: Layer<'_>) -> Result<(), PoseError> {
        layer.check(self)?;
        Kernel::Auto.run(Toward { blocks: self.blocks_mut(), layer: &layer });
        Ok(())
    }

    /// Adds what `layer` changes against `reference`, by the layer's weight: a breath or a lean on
    /// top of any pose. The reference is usually the rest pose or the layer's first frame.
    pub fn add(&mut self, layer: Layer<'_>, reference: &Pose<'_>) -> Result<(), PoseError> {
        layer.check(self)?;
        self.identity.expect(reference.identity)?;
        let (blocks, reference) = (self.blocks_mut(), reference.blocks());
        Kernel::Auto.run(Additive { blocks, layer: &layer, reference });
        Ok(())
    }
}
