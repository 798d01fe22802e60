//! The change of up axis and unit.

use glam::{DAffine3, DMat3, DVec3};

use crate::math::UpAxis;
use crate::model::Model;
use crate::options::Options;

pub(crate) struct SpaceChange {
    pub up_axis: UpAxis,
    pub meters_per_unit: f64,
    /// Only permutes and negates, so it adds no rounding. `None` where the axes stay.
    axes: Option<DMat3>,
    scale: f64,
}

impl SpaceChange {
    pub(crate) fn new(model: &Model, options: &Options) -> Self {
        let up_axis = options.up.unwrap_or(model.up_axis);
        let scale = if options.meters == Some(true) { model.meters_per_unit } else { 1.0 };
        let axes = (up_axis != model.up_axis)
            .then(|| up_axis.to_y_up().transpose() * model.up_axis.to_y_up());
        Self { up_axis, meters_per_unit: model.meters_per_unit / scale, axes, scale }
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
