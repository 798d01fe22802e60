//! The change of up axis and unit.

use glam::{DAffine3, DMat3, DVec3};

use crate::math::UpAxis;

#[derive(Clone, Copy)]
pub(crate) struct SpaceChange {
    /// Only permutes and negates, so it adds no rounding. `None` where the axes stay.
    axes: Option<DMat3>,
    scale: f64,
}

impl Default for SpaceChange {
    fn default() -> Self {
        Self::NONE
    }
}

impl SpaceChange {
    pub(crate) const NONE: Self = Self { axes: None, scale: 1.0 };

    /// This change, and then a turn that only permutes and negates the axes.
    pub(crate) fn turned(self, turn: DMat3) -> Self {
        Self { axes: Some(turn * self.axes.unwrap_or(DMat3::IDENTITY)), ..self }
    }

    /// Undoes [`convert`](Self::convert).
    pub(crate) fn revert(&self, matrix: DAffine3) -> DAffine3 {
        Self { axes: self.axes.map(|axes| axes.transpose()), scale: self.scale.recip() }
            .convert(matrix)
    }

    pub(crate) fn new(from: UpAxis, to: UpAxis, scale: f64) -> Self {
        let axes = (to != from).then(|| to.to_y_up().transpose() * from.to_y_up());
        Self { axes, scale }
    }

    /// C M C⁻¹: for a matrix between two spaces that are both converted.
    #[inline(always)]
    pub(crate) fn convert(&self, matrix: DAffine3) -> DAffine3 {
        let translation = matrix.translation * self.scale;
        match self.axes {
            Some(axes) => DAffine3 {
                matrix3: axes * matrix.matrix3 * axes.transpose(),
                translation: axes * translation,
            },
            None => DAffine3 { translation, ..matrix },
        }
    }

    #[inline]
    pub(crate) fn direction(&self, direction: DVec3) -> DVec3 {
        self.axes.as_ref().map_or(direction, |axes| *axes * direction)
    }

    #[inline]
    pub(crate) fn point(&self, point: DVec3) -> DVec3 {
        self.direction(point * self.scale)
    }

    /// Factors along the three axes, which change places but keep their signs.
    #[inline]
    pub(crate) fn scales(&self, scales: DVec3) -> DVec3 {
        self.axes.as_ref().map_or(scales, |axes| axes.abs() * scales)
    }

    /// C M: for a matrix that takes vertices as the source stores them.
    pub(crate) fn convert_output(&self, matrix: DAffine3) -> DAffine3 {
        DAffine3::from_mat3(self.axes.unwrap_or(DMat3::IDENTITY) * self.scale) * matrix
    }
}
