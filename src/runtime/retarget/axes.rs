//! Turns that only exchange and reverse axes, as between files with different up axes.

use glam::{DAffine3, DMat3, DVec3, Vec4};

use crate::math::{Component, Decomposed};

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
        let orders = [
            ([0, 1, 2], 1.0),
            ([1, 2, 0], 1.0),
            ([2, 0, 1], 1.0),
            ([0, 2, 1], -1.0),
            ([2, 1, 0], -1.0),
            ([1, 0, 2], -1.0),
        ];
        orders.into_iter().flat_map(|(order, parity): (_, f32)| {
            [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]]
                .map(|[x, y]| Self { order, signs: [x, y, x * y * parity] })
        })
    }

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

    pub(crate) fn of_matrix(self, local: DAffine3) -> DAffine3 {
        let axes = self.axes.matrix();
        DAffine3 {
            matrix3: axes * local.matrix3 * axes.transpose(),
            translation: axes * local.translation * f64::from(self.scale),
        }
    }

    pub(crate) fn of_components(
        self,
        components: [Vec4; Component::ALL.len()],
    ) -> [Vec4; Component::ALL.len()] {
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
        let matrix = self.of_matrix(Decomposed::from_f32(components).to_affine());
        Decomposed::from_affine(&matrix, &Decomposed::from_f32(plain)).to_f32()
    }
}
