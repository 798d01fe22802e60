//! A rig's morph weights, and playing clips on them.

use core::fmt;

use super::tracks::each_driven;
use crate::format::morphs_v1::{ArchivedMorphsSection, WeightRecord};
use crate::format::records::table;
use crate::runtime::clip::time::Playback;
use crate::runtime::clip::view::Clip;
use crate::runtime::error::{PoseError, front_mut};

/// The weights of a rig's morph targets, which are also called blend shapes or shape keys.
///
/// A character's weights are a plain slice of [`count`](Self::count) numbers, which the game owns.
/// Each method takes a clip of any rig. Another rig's tracks bind by name, without regard to letter
/// case, punctuation or a namespace.
///
/// # Errors
///
/// Each method that writes weights fails with [`PoseError::BufferTooShort`] if they are too few,
/// and with [`PoseError::InvalidValue`] if a value or a share is not finite.
///
/// ```
/// use rigbake::Playback;
///
/// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../../examples/humanoid.rig"))?;
/// let morphs = rig.morphs();
/// let mut weights = morphs.default_weights().to_vec();
/// morphs.sample(rig.clip(0).ok_or("no clip")?, 0.25, Playback::Loop, &mut weights)?;
/// morphs.set("Blink", 1.0, &mut weights)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Morphs<'a> {
    pub(crate) section: Option<&'a ArchivedMorphsSection<'static>>,
}

impl<'a> Morphs<'a> {
    /// How many weights the rig has. There are none unless it was baked with the `meshes` option.
    pub fn count(self) -> usize {
        self.default_weights().len()
    }

    /// The weights that the source was saved with.
    pub fn default_weights(self) -> &'a [f32] {
        self.section.map_or(&[], ArchivedMorphsSection::defaults)
    }

    /// The name of each weight. Targets of several meshes can have one name, such as a blink that
    /// moves both the face and the lashes. Each then has a weight of its own.
    pub fn names(self) -> impl ExactSizeIterator<Item = &'a str> + Clone {
        let (records, text): (&[WeightRecord], &[u8]) =
            self.section.map_or((&[], &[]), |section| (table(&section.weights), &section.text));
        records.iter().take(self.count()).map(|record| record.name.text(text).unwrap_or_default())
    }

    /// The position of the first weight with this name.
    pub fn find(self, name: &str) -> Option<usize> {
        self.names().position(|own| own == name)
    }

    /// Sets every weight with this name, and returns how many those are.
    pub fn set(self, name: &str, value: f32, weights: &mut [f32]) -> Result<usize, PoseError> {
        let named = self.names().zip(self.checked(value, weights)?).filter(|(own, _)| *own == name);
        Ok(named.fold(0, |count, (_, weight)| {
            *weight = value;
            count + 1
        }))
    }

    /// Writes every weight as the clip has it `time` seconds in. A weight without a track gets its
    /// default.
    pub fn sample(
        self,
        clip: Clip<'_>,
        time: f32,
        playback: Playback,
        weights: &mut [f32],
    ) -> Result<(), PoseError> {
        let (_, time) = clip.wrap(time, playback);
        let weights = front_mut(weights, self.count())?;
        weights.copy_from_slice(self.default_weights());
        each_driven(self.section, clip, weights, |_, weight, track| *weight = track.at(time));
        Ok(())
    }

    /// Visits each weight that a clip drives, with the times and values of its keys.
    #[cfg(feature = "bake")]
    pub(crate) fn each_track(self, clip: Clip<'_>, visit: &mut dyn FnMut(usize, &[[f32; 2]])) {
        let mut weights = self.default_weights().to_vec();
        each_driven(self.section, clip, &mut weights, |weight, _, track| visit(weight, track.0));
    }

    /// Moves the weights that the clip has tracks for towards it, by a share from 0 to 1.
    pub fn blend_toward(
        self,
        clip: Clip<'_>,
        time: f32,
        playback: Playback,
        share: f32,
        weights: &mut [f32],
    ) -> Result<(), PoseError> {
        let (_, time) = clip.wrap(time, playback);
        each_driven(self.section, clip, self.checked(share, weights)?, |_, weight, track| {
            *weight += share.clamp(0.0, 1.0) * (track.at(time) - *weight);
        });
        Ok(())
    }

    /// Adds a share of what the clip has changed since its first frame.
    pub fn add(
        self,
        clip: Clip<'_>,
        time: f32,
        playback: Playback,
        share: f32,
        weights: &mut [f32],
    ) -> Result<(), PoseError> {
        let (_, time) = clip.wrap(time, playback);
        each_driven(self.section, clip, self.checked(share, weights)?, |_, weight, track| {
            *weight += share.max(0.0) * (track.at(time) - track.at(0.0));
        });
        Ok(())
    }

    /// This rig's part of a caller's weights, if a number that is to act on them is finite.
    fn checked(self, number: f32, weights: &mut [f32]) -> Result<&mut [f32], PoseError> {
        if !number.is_finite() {
            return Err(PoseError::InvalidValue);
        }
        front_mut(weights, self.count())
    }
}

impl fmt::Debug for Morphs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
