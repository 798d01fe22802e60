//! The true transforms of a clip's animated joints, at a list of times.

use crate::diagnostic::Finding;
use crate::encode::clip::bound::WorldError;
use crate::encode::clip::budget::Sweep;
use crate::math::Decomposed;
use crate::model::Motion;

#[derive(Debug)]
pub(crate) enum SamplingFault {
    /// The transforms of these joints, in order, do not fit 32-bit numbers.
    Overflow(Vec<usize>),
    Other(Finding),
}

impl From<Finding> for SamplingFault {
    fn from(fault: Finding) -> Self {
        Self::Other(fault)
    }
}

/// The transform of each animated joint at one time.
#[derive(Clone, Default)]
pub(crate) struct Sample {
    /// From the clip's start, as the blob stores it. A repeated time is a jump.
    pub time: f32,
    /// Whether the source has a key here.
    pub is_key: bool,
    /// Whether a curve can have sharp corners between this key and the next.
    pub is_sharp: bool,
    /// How far the joints turn until the next sample of the window.
    pub sweep: Sweep,
    pub transforms: Vec<Decomposed>,
}

impl Sample {
    /// `motions` are those that the transforms came from.
    pub(crate) fn checked(self, motions: &[Motion<'_>]) -> Result<Self, SamplingFault> {
        if self.transforms.iter().all(Decomposed::fits_f32) {
            return Ok(self);
        }
        let overflowing =
            motions.iter().zip(&self.transforms).filter(|(_, transform)| !transform.fits_f32());
        Err(SamplingFault::Overflow(overflowing.map(|(motion, _)| motion.joint).collect()))
    }

    /// Each joint's transform here and in another sample.
    pub(crate) fn pairs<'s>(
        &'s self,
        other: &'s Self,
    ) -> impl Iterator<Item = (&'s Decomposed, &'s Decomposed)> {
        self.transforms.iter().zip(&other.transforms)
    }

    /// How far a time is from this sample towards a later one.
    pub(crate) fn progress(&self, later: &Self, time: f32) -> f64 {
        (f64::from(time) - f64::from(self.time)) / (f64::from(later.time) - f64::from(self.time))
    }
}

/// A stretch of a clip, with at least two samples. It starts with the last sample of the one before.
pub(crate) struct Window {
    pub samples: Vec<Sample>,
    /// Those of the samples, side by side.
    pub times: Vec<f32>,
    /// How far the curves can be from the lines between the samples.
    pub residual: WorldError,
}
