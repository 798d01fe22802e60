//! What a clip's settings do to one joint's motion, beyond its curves.

use glam::{DAffine3, DQuat};

use super::curve_player::blend;
use crate::math::Decomposed;

#[derive(Clone, Default)]
pub(crate) struct Adjustment {
    /// It is multiplied in from the left, last of all.
    pub outer: Option<DAffine3>,
    pub seam: Option<Seam>,
}

/// Makes a loop end in the transform with which its next pass starts.
#[derive(Clone)]
pub(crate) struct Seam {
    /// On the source's timeline.
    pub start: f64,
    pub source_end: f64,
    /// It is later than the source's end if that lacks its last key.
    pub end: f64,
    /// The transforms that the source has at its end, and that the loop must have at its own.
    pub last: Decomposed,
    pub closing: Decomposed,
}

impl Adjustment {
    /// The quaternion gets the sign of `near`.
    pub(crate) fn apply(&self, time: f64, own: Decomposed, near: &Decomposed) -> Decomposed {
        let mut adjusted = self.seam.as_ref().map_or(own, |seam| seam.apply(time, own));
        if let Some(outer) = self.outer {
            adjusted = Decomposed::from_affine(&(outer * adjusted.to_affine()), near);
        }
        let sign = 1.0_f64.copysign(adjusted.rotation.dot(near.rotation));
        Decomposed { rotation: adjusted.rotation * sign, ..adjusted }
    }
}

impl Seam {
    /// A missing key is added after the source's end. Any other gap is spread over the whole clip.
    fn apply(&self, time: f64, own: Decomposed) -> Decomposed {
        let Self { start, source_end, end, last, mut closing } = *self;
        closing.rotation *= 1.0_f64.copysign(closing.rotation.dot(last.rotation));
        if time > source_end && end > source_end {
            return blend(&last, &closing, (time - source_end) / (end - source_end));
        }
        if end > source_end {
            return own;
        }
        let spread = blend(&last, &closing, (time - start) / (end - start));
        let change = spread.minus(&last);
        let turn: DQuat = spread.rotation * last.rotation.conjugate();
        Decomposed {
            translation: own.translation + change.translation,
            rotation: turn * own.rotation,
            scale: own.scale + change.scale,
            shear: own.shear + change.shear,
        }
    }
}
