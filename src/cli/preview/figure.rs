//! A posed skeleton as upright points and lines.

use glam::{DVec3, Mat4};

use crate::math::UpAxis;
use crate::runtime::Skeleton;

/// A rig with so few joints shows little but their orientation, so their axes are drawn too.
const MOST_JOINTS_WITH_AXES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stroke {
    Bone,
    /// To or from a node that the source does not type as a joint.
    Link,
    Axis(usize),
}

pub(crate) struct Figure {
    up_axis: UpAxis,
    /// Between two points: the joints come first, then the tips of any axes.
    pub lines: Vec<(usize, usize, Stroke)>,
    axis_length: Option<f64>,
}

impl Figure {
    pub(crate) fn new(skeleton: Skeleton<'_>) -> Self {
        let count = skeleton.joint_count();
        let has_types = skeleton.joints().any(|joint| joint.is_typed_joint());
        let bones = skeleton.joints().filter_map(|joint| {
            let parent = joint.parent()?;
            let is_bone = parent.is_typed_joint() || !has_types;
            Some((
                parent.index().get(),
                joint.index().get(),
                if is_bone { Stroke::Bone } else { Stroke::Link },
            ))
        });
        let mut figure =
            Self { up_axis: skeleton.up_axis(), lines: bones.collect(), axis_length: None };
        let rest = Extent::of(&figure.points(skeleton.world_matrices()));
        if count <= MOST_JOINTS_WITH_AXES || rest.longest_side() == 0.0 {
            let length = rest.longest_side() / 5.0;
            figure.axis_length = Some(if length > 0.0 { length } else { 1.0 });
            figure
                .lines
                .extend((0..count * 3).map(|tip| (tip / 3, count + tip, Stroke::Axis(tip % 3))));
        }
        figure
    }

    /// With Y up, whatever the rig's up axis.
    pub(crate) fn points(&self, world: &[Mat4]) -> Vec<DVec3> {
        let column = |matrix: &Mat4, index| matrix.col(index).truncate().as_dvec3();
        let tips = self.axis_length.into_iter().flat_map(|length| {
            world.iter().flat_map(move |matrix| {
                (0..3).map(move |axis| {
                    column(matrix, 3) + column(matrix, axis).normalize_or_zero() * length
                })
            })
        });
        let upright = |point| {
            Some(self.up_axis.to_y_up() * point)
                .filter(|point: &DVec3| point.is_finite())
                .unwrap_or_default()
        };
        world.iter().map(|matrix| column(matrix, 3)).chain(tips).map(upright).collect()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub center: DVec3,
    pub size: DVec3,
}

impl Extent {
    pub(crate) fn of(points: &[DVec3]) -> Self {
        let corner = |pick| points.iter().copied().reduce(pick).unwrap_or_default();
        let (min, max) = (corner(DVec3::min as fn(_, _) -> _), corner(DVec3::max));
        Self { center: (min + max) / 2.0, size: max - min }
    }

    pub(crate) fn longest_side(self) -> f64 {
        self.size.max_element()
    }
}
