//! The true world matrices that a segment is compared with.
//!
//! A joint's world matrix waits for its parent's, so joints cannot be worked on side by side. Times
//! can. Each row here therefore holds one number of one joint at eight instants. The matrices are
//! computed in 64 bits, so that the comparison also shows the rounding of the runtime's 32.

use std::ops::{Add, Div, Mul, Sub};

use glam::{DAffine3, DVec3};

use super::instants::Instant;
use crate::diagnostic::Finding;
use crate::encode::clip::bound::WorldError;
use crate::encode::clip::budget::{Budget, larger};
use crate::encode::skeleton::OrderedSkeleton;
use crate::math::columns::{MulAdd, rotation_columns, scaled_columns, sheared_columns};
use crate::runtime::Kernel;
use crate::runtime::block::{LANES, ROWS, Row};
use crate::runtime::kernel::lanes::{KernelJob, Lanes};

/// A world matrix whose squared size reaches this does not fit 32-bit numbers.
const MOST_SQUARED_SIZE: f64 = f32::MAX as f64 * f32::MAX as f64;
/// An angle error is relative to the joint's longest axis, or to this share of its length at rest.
const LEAST_AXIS: f64 = 1e-2;

/// The top three numbers of each column of a matrix.
pub(crate) type Matrices<T> = [[T; 3]; 4];

/// One joint at eight instants.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct TrueJoint {
    pub world: Matrices<Row>,
    /// What rounding to 32 bits took from the origin.
    pub origin_remainder: [Row; 3],
    /// One over the length of the longest axis.
    pub per_axis_length: Row,
}

pub(crate) struct Truth<'m> {
    pub skeleton: &'m OrderedSkeleton<'m>,
    /// The least squared axis length of each joint.
    least_axes: Vec<f64>,
    /// For each eight instants: their times, and all joints.
    times: Vec<Row>,
    joints: Vec<TrueJoint>,
    /// The furthest that a joint is from the origin, squared.
    squared_reach: f64,
}

impl<'m> Truth<'m> {
    pub(crate) fn new(skeleton: &'m OrderedSkeleton<'m>) -> Self {
        // A joint that rests collapsed is measured as if it were of its file's own size.
        let least_axis = |world| {
            let Wide([squared, ..]) = longest_axes(&splat_matrix(world));
            LEAST_AXIS * LEAST_AXIS * if squared > 1e-24 { squared } else { 1.0 }
        };
        let least_axes = skeleton.joints.iter().map(|joint| least_axis(&joint.world)).collect();
        Self { skeleton, least_axes, times: Vec::new(), joints: Vec::new(), squared_reach: 0.0 }
    }

    /// Replaces the matrices with those at other instants.
    pub(crate) fn compute(
        &mut self,
        instants: &[Instant<'_>],
        budget: &Budget,
    ) -> Result<(), Finding> {
        self.times.clear();
        self.joints.clear();
        self.joints.reserve(instants.len().div_ceil(LANES) * self.skeleton.joints.len());
        let mut result = Ok(());
        Kernel::Auto.run(TruePosing { truth: self, instants, budget, result: &mut result });
        result
    }

    /// Eight times at once, and each joint at those times.
    pub(crate) fn poses(&self) -> impl Iterator<Item = (&Row, &[TrueJoint])> {
        self.times.iter().zip(self.joints.chunks(self.skeleton.joints.len()))
    }

    /// About the most that posing in 32-bit numbers is off by, whatever the keys.
    pub(crate) fn rounding(&self) -> WorldError {
        let joints = &self.skeleton.joints;
        // Joints are breadth first, so the last is among the deepest.
        let depth =
            std::iter::successors(Some(joints.len() - 1), |&joint| joints[joint].parent).count();
        let relative = 2.0 * f64::from(f32::EPSILON) * (depth as f64).sqrt();
        WorldError { position: relative * self.squared_reach.sqrt(), angle: 4.0 * relative }
    }
}

struct TruePosing<'p, 'm> {
    truth: &'p mut Truth<'m>,
    instants: &'p [Instant<'p>],
    budget: &'p Budget,
    result: &'p mut Result<(), Finding>,
}

impl KernelJob for TruePosing<'_, '_> {
    /// The lanes go unused. As a job, this is compiled for the CPU's widest vectors.
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { truth, instants, budget, result } = self;
        let joints = &truth.skeleton.joints;
        // The identity, and then each joint's.
        let mut worlds = vec![splat_matrix(&DAffine3::IDENTITY); 1 + joints.len()];
        let mut reach = Wide::splat(0.0);
        for chunk in instants.chunks(LANES) {
            let instants: [_; LANES] = std::array::from_fn(|lane| chunk[lane.min(chunk.len() - 1)]);
            truth.times.push(instants.map(|instant| instant.time));
            let mut animated = budget.joints.iter().enumerate().peekable();
            for (index, joint) in joints.iter().enumerate() {
                let (earlier, later) = worlds.split_at_mut(1 + index);
                let parent = &earlier[joint.parent.map_or(0, |parent| 1 + parent)];
                let world = &mut later[0];
                if let Some((position, _)) = animated.next_if(|(_, next)| next.joint == index) {
                    multiply(parent, &local_matrices(&instants, position), world);
                } else {
                    multiply(parent, &splat_matrix(&joint.local), world);
                }
                let (axis, distance) = (longest_axes(world), squared_length(world[3]));
                let Wide(sizes) = axis + distance;
                if !sizes.iter().fold(true, |all, &size| all & (size < MOST_SQUARED_SIZE)) {
                    *result = Err(joint.overflow("animated world matrix"));
                    return;
                }
                reach = reach.max(distance);
                truth.joints.push(narrowed(world, axis.max(Wide::splat(truth.least_axes[index]))));
            }
        }
        truth.squared_reach = reach.0.into_iter().fold(0.0, larger);
    }
}

/// `parent` × `local`, in the order in which the portable kernel adds.
#[inline(always)]
pub(crate) fn multiply<T: Copy + Add<Output = T> + Mul<Output = T>>(
    parent: &Matrices<T>,
    local: &Matrices<T>,
    world: &mut Matrices<T>,
) {
    let [x_axis, y_axis, z_axis, origin] = parent;
    for row in 0..3 {
        for (world, &[x, y, z]) in world.iter_mut().zip(local) {
            world[row] = x_axis[row] * x + y_axis[row] * y + z_axis[row] * z;
        }
        world[3][row] = world[3][row] + origin[row];
    }
}

/// `Decomposed::to_affine` for one animated joint at eight instants.
#[inline(always)]
fn local_matrices(instants: &[Instant<'_>; LANES], position: usize) -> Matrices<Wide> {
    let mut rows = [Wide::splat(0.0); ROWS];
    for (lane, instant) in instants.iter().enumerate() {
        for (row, number) in rows.iter_mut().zip(instant.transform(position).to_numbers()) {
            row.0[lane] = number;
        }
    }
    let [tx, ty, tz, x, y, z, w, sx, sy, sz, x_in_y, x_in_z, y_in_z] = rows;
    let one = Wide::splat(1.0);
    let twice =
        Wide::splat(2.0) / (x * x + y * y + z * z + w * w).max(Wide::splat(f64::MIN_POSITIVE));
    let rotation = rotation_columns([x, y, z, w], [x * twice, y * twice, z * twice], one);
    let scaled = scaled_columns(rotation, [sx, sy, sz]);
    let [x_axis, y_axis, z_axis] = sheared_columns(scaled, [x_in_y, x_in_z, y_in_z]);
    [x_axis, y_axis, z_axis, [tx, ty, tz]]
}

#[inline(always)]
fn narrowed(world: &Matrices<Wide>, squared_axis: Wide) -> TrueJoint {
    let mut joint = TrueJoint::default();
    for (rows, column) in joint.world.iter_mut().zip(world) {
        *rows = [column[0].to_row(), column[1].to_row(), column[2].to_row()];
    }
    for (remainder, &origin) in joint.origin_remainder.iter_mut().zip(&world[3]) {
        *remainder = (origin - origin.each(|number| f64::from(number as f32))).to_row();
    }
    joint.per_axis_length = squared_axis.each(f64::sqrt).to_row();
    joint.per_axis_length.iter_mut().for_each(|length| *length = length.recip());
    joint
}

#[inline(always)]
fn splat_matrix(matrix: &DAffine3) -> Matrices<Wide> {
    let column = |it: DVec3| [Wide::splat(it.x), Wide::splat(it.y), Wide::splat(it.z)];
    let axes = &matrix.matrix3;
    [column(axes.x_axis), column(axes.y_axis), column(axes.z_axis), column(matrix.translation)]
}

#[inline(always)]
pub(crate) fn squared_length<T: Copy + Add<Output = T> + Mul<Output = T>>([x, y, z]: [T; 3]) -> T {
    x * x + y * y + z * z
}

/// Squared.
#[inline(always)]
fn longest_axes(&[x, y, z, _]: &Matrices<Wide>) -> Wide {
    squared_length(x).max(squared_length(y)).max(squared_length(z))
}

/// Eight 64-bit numbers, which the compiler puts into vectors.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Wide([f64; LANES]);

/// Rounds as `f64` does.
impl MulAdd for Wide {
    #[inline(always)]
    fn minus_products(self, [a, b]: [Self; 2], [c, d]: [Self; 2]) -> Self {
        self - (a * b + c * d)
    }
}

impl Wide {
    #[inline(always)]
    fn splat(number: f64) -> Self {
        Self([number; LANES])
    }

    #[inline(always)]
    fn each(self, change: impl Fn(f64) -> f64) -> Self {
        self.pairwise(self, |number, _| change(number))
    }

    #[inline(always)]
    fn pairwise(mut self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        for lane in 0..LANES {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.pairwise(other, larger)
    }

    #[inline(always)]
    fn to_row(self) -> Row {
        let mut row = [0.0; LANES];
        for (narrow, wide) in row.iter_mut().zip(self.0) {
            *narrow = wide as f32;
        }
        row
    }
}

macro_rules! operators {
    ($($name:ident::$method:ident),*) => {$(
        impl $name for Wide {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.pairwise(other, f64::$method)
            }
        }
    )*};
}
operators!(Add::add, Sub::sub, Mul::mul, Div::div);

#[cfg(test)]
mod tests {
    use glam::{DMat3, DQuat, Vec3};

    use super::*;
    use crate::encode::clip::budget::tests::{BOUND, budget, model};
    use crate::encode::clip::packing::tracks::tests::window;
    use crate::math::Decomposed;

    #[test]
    fn world_matrices_are_the_products_of_the_local_ones() {
        let local = |time: f64| Decomposed {
            translation: DVec3::new(time, 2.0, -1.0),
            rotation: DQuat::from_scaled_axis(DVec3::new(0.3, -0.2, 0.1) * time),
            scale: DVec3::new(1.5, -0.5, 1.0),
            shear: DVec3::new(0.1, 0.2, 0.3),
        };
        let mut window = window(11);
        window.samples.iter_mut().for_each(|it| it.transforms = vec![local(it.time.into()); 2]);
        let model = model(&[None, Some(0), Some(1)]);
        let skeleton = OrderedSkeleton::new(&model).unwrap();
        let mut truth = Truth::new(&skeleton);
        truth
            .compute(&Instant::all(&window, 0..11, BOUND), &budget(&skeleton, &[0, 2], 1.5))
            .unwrap();

        assert_eq!(truth.poses().count(), 2);
        let shear = DMat3::from_cols_array(&[1.0, 0.0, 0.0, 0.1, 1.0, 0.0, 0.2, 0.3, 1.0]);
        for (times, joints) in truth.poses() {
            for (lane, &time) in times.iter().enumerate() {
                let Decomposed { translation, rotation, scale, .. } = local(time.into());
                let moved = DAffine3::from_scale_rotation_translation(scale, rotation, translation)
                    * DAffine3::from_mat3(shear);
                let expected = moved * DAffine3::from_translation(DVec3::X) * moved;
                for (rows, column) in joints[2].world.iter().zip(expected.to_cols_array_2d()) {
                    let found = Vec3::from(rows.map(|row| row[lane])).as_dvec3();
                    assert!(found.abs_diff_eq(column.into(), 1e-5), "{found} {column:?}");
                }
            }
        }
    }
}
