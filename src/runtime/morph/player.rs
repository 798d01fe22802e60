//! A player's frame of morph weights.

use super::tracks::each_driven;
use super::weights::Morphs;
use crate::runtime::clip::time::Playback;
use crate::runtime::error::{PoseError, front_mut};
use crate::runtime::player::clip_set::ClipSet;
use crate::runtime::player::frame::Player;
use crate::runtime::player::layer::{PlayerLayer, PlayingClip};

impl Player {
    /// Writes the frame's morph weights, faded, blended and layered as [`sample`](Self::sample)
    /// does the joints. `scratch` is as long as `weights`, and keeps nothing between calls.
    ///
    /// A mask has factors for joints alone. So a layer with a mask acts on just those weights that
    /// its clips have tracks for, and leaves the others to the layers below.
    ///
    /// # Errors
    ///
    /// [`PoseError::UnknownClip`]; [`PoseError::BufferTooShort`]; [`PoseError::InvalidValue`] if a
    /// layer's weight is infinite. The weights may then be partly written.
    pub fn sample_morphs(
        &self,
        morphs: Morphs<'_>,
        clips: &(impl ClipSet + ?Sized),
        scratch: &mut [f32],
        weights: &mut [f32],
    ) -> Result<(), PoseError> {
        let defaults = morphs.default_weights();
        if defaults.is_empty() {
            return Ok(());
        }
        let below = front_mut(scratch, defaults.len())?;
        let weights = front_mut(weights, defaults.len())?;
        weights.copy_from_slice(defaults);
        pull(&self.base, 1.0, morphs, clips, defaults, weights)?;

        for layer in self.layers.iter().filter(|layer| layer.weight > 0.0) {
            if !layer.weight.is_finite() {
                return Err(PoseError::InvalidValue);
            }
            if layer.is_additive {
                layer.each_clip(
                    clips,
                    None,
                    |&PlayingClip { playable, phase, weight: share, .. }| {
                        let (clip, time) = (playable.clip(), playable.clip().time_at(phase));
                        morphs.add(clip, time, Playback::Clamp, share * layer.weight, weights)
                    },
                )?;
                continue;
            }
            let total: f32 = layer.active().map(|active| active.weight as f32).sum();
            if total <= 0.0 {
                continue;
            }
            let strength = layer.weight.min(1.0 / total);
            if layer.mask.is_some() {
                below.copy_from_slice(weights);
                pull(layer, strength, morphs, clips, below, weights)?;
            } else {
                for (weight, default) in weights.iter_mut().zip(defaults) {
                    *weight += strength * total * (default - *weight);
                }
                pull(layer, strength, morphs, clips, defaults, weights)?;
            }
        }
        Ok(())
    }
}

/// Adds each clip's share of the way from `origin` to its tracks. A clip counts as `origin` where
/// it has no track, so the sum is the weighted average of the layer's clips.
fn pull(
    layer: &PlayerLayer,
    strength: f32,
    morphs: Morphs<'_>,
    clips: &(impl ClipSet + ?Sized),
    origin: &[f32],
    weights: &mut [f32],
) -> Result<(), PoseError> {
    layer.each_clip(clips, None, |&PlayingClip { playable, phase, weight: share, .. }| {
        let (clip, time) = (playable.clip(), playable.clip().time_at(phase));
        each_driven(morphs.section, clip, weights, |position, weight, track| {
            let origin = origin.get(position).copied().unwrap_or_default();
            *weight += strength * share * (track.at(time) - origin);
        });
        Ok(())
    })
}
