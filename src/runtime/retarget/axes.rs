//! Turns that only exchange and reverse axes, as between files with different up axes.

use glam::{DAffine3, DMat3, DVec3, Vec4};

use crate::math::{Decomposed, affine_of};

/// One of the 24 rotations that take axes to axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SignedAxes {
    /// Which number of a vector each number of the result is.
    pub order: [u8; 3],
    pub signs: [f32; 3],
}

impl SignedAxes {
    pub(crate) const IDENTITY: Self = Self { order: [0, 1, 2], signs: [1.0; 3] };

    /// The identity comes first.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..24).map(Self::numbered)
    }

    /// Each order of the axes has four choices of the first two signs. The third sign keeps the
    /// turn from mirroring, which the last three orders would do by themselves.
    fn numbered(number: usize) -> Self {
        const ORDERS: [[u8; 3]; 6] =
            [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 2, 1], [2, 1, 0], [1, 0, 2]];
        let sign = |is_negative| if is_negative { -1.0 } else { 1.0 };
        let (x, y) = (sign(number & 2 != 0), sign(number & 1 != 0));
        let order = ORDERS.get(number / 4).copied().unwrap_or_default();
        Self { order, signs: [x, y, x * y * sign(number / 4 >= 3)] }
    }

    #[inline(never)]
    pub(crate) fn matrix(self) -> DMat3 {
        let row = |axis: u8, sign: f32| {
            DVec3::AXES.get(usize::from(axis)).copied().unwrap_or_default() * f64::from(sign)
        };
        let ([x, y, z], [x_sign, y_sign, z_sign]) = (self.order, self.signs);
        DMat3::from_cols(row(x, x_sign), row(y, y_sign), row(z, z_sign)).transpose()
    }
}

/// Takes a local transform from one file's joint axes and unit to another's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct AxisChange {
    pub axes: SignedAxes,
    pub scale: f32,
}

impl AxisChange {
    pub(crate) const NONE: Self = Self { axes: SignedAxes::IDENTITY, scale: 1.0 };

    #[inline(never)]
    pub(crate) fn of_matrix(self, local: DAffine3) -> DAffine3 {
        let axes = self.axes.matrix();
        DAffine3 {
            matrix3: axes * local.matrix3 * axes.transpose(),
            translation: axes * local.translation * f64::from(self.scale),
        }
    }

    pub(crate) fn of_components(self, components: [Vec4; 4]) -> [Vec4; 4] {
        let [translation, rotation, scale, shear] = components;
        let reordered = |vector: Vec4| {
            let [x, y, z] = self
                .axes
                .order
                .map(|axis| vector.to_array().get(usize::from(axis)).copied().unwrap_or_default());
            Vec4::new(x, y, z, vector.w)
        };
        let signs = glam::Vec3::from(self.axes.signs).extend(1.0);
        let plain = [
            reordered(translation) * signs * self.scale,
            reordered(rotation) * signs,
            reordered(scale),
            shear,
        ];
        if shear == Vec4::ZERO || self.axes == SignedAxes::IDENTITY {
            return plain;
        }
        // Shear is defined for one order of the axes, so the matrix must be taken apart anew.
        let matrix = self.of_matrix(affine_of(components));
        Decomposed::from_affine(&matrix, &Decomposed::from_f32(plain)).to_f32()
    }
}

#[cfg(test)]
mod tests {
    use glam::DQuat;

    use super::*;

    #[test]
    fn the_turns_are_24_different_rotations() {
        assert_eq!(SignedAxes::all().count(), 24);
        assert_eq!(SignedAxes::all().next(), Some(SignedAxes::IDENTITY));
        for axes in SignedAxes::all() {
            assert_eq!(axes.matrix().determinant(), 1.0);
            assert_eq!(
                SignedAxes::all().filter(|other| other.matrix() == axes.matrix()).count(),
                1
            );
        }
    }

    #[test]
    fn changing_the_components_changes_the_matrix_as_a_product_does() {
        for shear in [DVec3::ZERO, DVec3::new(0.1, 0.2, 0.3)] {
            let (translation, scale) = (DVec3::new(1.0, 2.0, 3.0), DVec3::new(0.5, 1.0, 2.0));
            let rotation = DQuat::from_scaled_axis(DVec3::new(0.3, -0.5, 0.7));
            let local = Decomposed { translation, rotation, scale, shear };
            for axes in SignedAxes::all() {
                let outer = DAffine3::from_mat3(axes.matrix() * 2.0);
                let expected = outer * local.to_affine() * outer.inverse();
                let changed = AxisChange { axes, scale: 2.0 }.of_components(local.to_f32());
                assert!(Decomposed::from_f32(changed).to_affine().abs_diff_eq(expected, 1e-5));
            }
        }
    }
}
