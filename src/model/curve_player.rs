//! Follows one curve through time, and writes its values into the element that it drives.

use glam::{DMat4, DQuat, DVec4};

use super::curve::{Curve, CurveSegment, Interpolation, KeyKind, Side};
use super::element::from_rows;
use crate::math::Decomposed;

pub(crate) struct CurvePlayer<'m> {
    pub curve: &'m Curve,
    /// The first of the element's values that the curve drives.
    pub first_value: usize,
    keys_passed: usize,
    /// For a curve of single numbers, the segment that was last entered. Most times stay within it.
    scalar: Option<CurveSegment>,
    /// The whole-matrix segment that was taken apart last: its first key, and both its ends.
    matrices: Option<(usize, Box<[Decomposed; 2]>)>,
}

impl<'m> CurvePlayer<'m> {
    pub(crate) fn new(curve: &'m Curve, first_value: usize) -> Self {
        Self { curve, first_value, keys_passed: 0, scalar: None, matrices: None }
    }

    /// The key that starts the segment after a time, unless the curve holds its value there.
    pub(crate) fn segment_after(&mut self, time: f64) -> Option<usize> {
        self.keys_passed = self.curve.keys_passed(time, Side::After, self.keys_passed);
        (1..self.curve.times.len()).contains(&self.keys_passed).then(|| self.keys_passed - 1)
    }

    #[inline(always)]
    pub(crate) fn drive(&mut self, time: f64, side: Side, values: &mut [f64; 16]) {
        match &self.scalar {
            Some(segment) if segment.contains(time) => values[self.first_value] = segment.at(time),
            _ => self.seek_and_drive(time, side, values),
        }
    }

    fn seek_and_drive(&mut self, time: f64, side: Side, values: &mut [f64; 16]) {
        let curve = self.curve;
        self.keys_passed = curve.keys_passed(time, side, self.keys_passed);
        let (key, progress) = curve.position(time, self.keys_passed);
        let is_between_keys = progress != 0.0 && progress != 1.0;
        let is_eased = curve.interpolations[key] == Interpolation::Bezier;
        match curve.kind {
            KeyKind::Matrix if is_between_keys => *values = self.blend_matrices(key, progress),
            KeyKind::Rotation if is_between_keys && is_eased => {
                curve.evaluate((key, progress), values);
                let blend = DVec4::from_slice(values).try_normalize();
                blend.unwrap_or(DVec4::from_slice(curve.key(key))).write_to_slice(values);
            }
            KeyKind::Rotation if is_between_keys => {
                let [from, to] = [key, key + 1].map(|key| DQuat::from_slice(curve.key(key)));
                slerp(from, to * 1.0_f64.copysign(from.dot(to)), progress).write_to_slice(values);
            }
            _ => curve.evaluate((key, progress), &mut values[self.first_value..]),
        }
        if curve.width == 1 && progress != 0.0 {
            self.scalar = Some(curve.segment(key, 0));
        }
    }

    #[inline(never)]
    fn blend_matrices(&mut self, key: usize, progress: f64) -> [f64; 16] {
        self.matrices.take_if(|(first_key, _)| *first_key != key);
        let (_, ends) =
            self.matrices.get_or_insert_with(|| (key, take_apart(self.curve, key).into()));
        let [from, to] = &**ends;
        DMat4::from(blend(from, to, progress).to_affine()).transpose().to_cols_array()
    }
}

/// Both ends of a whole-matrix segment, mirrored alike and the short way apart. A collapsed end
/// takes its rotation from the other.
fn take_apart(curve: &Curve, key: usize) -> [Decomposed; 2] {
    let (from, to) = (from_rows(curve.key(key)), from_rows(curve.key(key + 1)));
    let to = Decomposed::from_affine(&to, &Decomposed::from_affine(&from, &Decomposed::IDENTITY));
    [Decomposed::from_affine(&from, &to), to]
}

/// What whole-matrix keys mean: the rotation turns at an even pace, and the rest runs straight.
#[inline]
pub(crate) fn blend(from: &Decomposed, to: &Decomposed, progress: f64) -> Decomposed {
    Decomposed { rotation: slerp(from.rotation, to.rotation, progress), ..from.lerp(to, progress) }
}

/// Not glam's, whose trigonometry depends on the platform.
#[inline]
pub(crate) fn slerp(from: DQuat, to: DQuat, progress: f64) -> DQuat {
    // The squared chord is close to the squared angle, and for a small one a series is exact enough.
    let squared = (from - to).length_squared();
    let shares = [1.0 - progress, progress];
    let [from_weight, to_weight] = if squared < 0.01 {
        shares.map(|share| share * (6.0 - share * share * squared))
    } else {
        let angle = libm::acos(from.dot(to).clamp(-1.0, 1.0));
        shares.map(|share| libm::sin(angle * share))
    };
    let blend = from * from_weight + to * to_weight;
    blend * blend.length().max(f64::MIN_POSITIVE).recip()
}
