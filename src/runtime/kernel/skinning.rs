//! What both kernels share of skinning.
//!
//! A kernel takes a few neighbouring vertices at a time, and blends each one's matrices as they lie
//! in memory. It then transposes the results, so that [`deform`] has one vertex in each lane. Real
//! meshes seldom use all four places of a set, so it skips the places that none of them uses.

use crate::format::meshes_v1::FULL_WEIGHT;
use crate::math::Columns;
use crate::math::columns::{MulAdd, plus_times, times};

/// What a stored weight of 1 stands for.
pub(super) const WEIGHT_UNIT: f32 = 1.0 / FULL_WEIGHT as f32;

/// A mesh's vertices and its palette. The slots and weights hold one whole set after another.
/// A slot past the palette counts as its last.
#[derive(Clone, Copy)]
pub(crate) struct SkinningInput<'a> {
    pub palette: &'a [Columns],
    pub positions: &'a [[f32; 3]],
    pub normals: &'a [[f32; 3]],
    pub slots: &'a [[u16; 4]],
    pub weights: &'a [[u16; 4]],
    /// How far a vertex's entry in one set is from that in the next. Never 0.
    pub set_stride: usize,
}

/// One set's slots and weights, for `N` vertices.
pub(super) type Set<'a, const N: usize> = (&'a [[u16; 4]; N], &'a [[u16; 4]; N]);

impl<'a> SkinningInput<'a> {
    #[inline(always)]
    pub(super) fn set_from<const N: usize>(&self, start: usize) -> Option<Set<'a, N>> {
        Some((self.slots.get(start..)?.first_chunk()?, self.weights.get(start..)?.first_chunk()?))
    }
}

/// How many places of a set it takes to reach every weight that is not zero.
#[inline(always)]
pub(super) fn used_places(weights: &[[u16; 4]]) -> u32 {
    let any = weights.iter().fold(0, |any, &four| any | bytemuck::cast::<_, u64>(four));
    4 - any.leading_zeros() / u16::BITS
}

pub(super) struct Deformed<V> {
    pub position: [V; 3],
    /// It has yet to be given unit length, and the sign of the determinant.
    pub normal: [V; 3],
    pub squared_length: V,
    pub determinant: V,
}

/// Takes a vertex through a matrix. The normal goes through the cofactors, which are the inverse
/// transpose but for the determinant as a factor.
#[inline(always)]
pub(super) fn deform<V: MulAdd>(
    [x, y, z, origin]: [[V; 3]; 4],
    position: [V; 3],
    normal: [V; 3],
) -> Deformed<V> {
    let [a, b, c] = combine([x, y, z], position);
    let position = [a + origin[0], b + origin[1], c + origin[2]];
    let across_x = cross(y, z);
    let normal = combine([across_x, cross(z, x), cross(x, y)], normal);
    Deformed {
        position,
        normal,
        squared_length: dot(normal, normal),
        determinant: dot(x, across_x),
    }
}

#[inline(always)]
fn combine<V: MulAdd>([x, y, z]: [[V; 3]; 3], [a, b, c]: [V; 3]) -> [V; 3] {
    plus_times(plus_times(times(x, a), y, b), z, c)
}

#[inline(always)]
fn cross<V: MulAdd>([a, b, c]: [V; 3], [x, y, z]: [V; 3]) -> [V; 3] {
    [(b * z).minus_product(c, y), (c * x).minus_product(a, z), (a * y).minus_product(b, x)]
}

#[inline(always)]
fn dot<V: MulAdd>([a, b, c]: [V; 3], [x, y, z]: [V; 3]) -> V {
    (a * x).plus_product(b, y).plus_product(c, z)
}

#[cfg(test)]
#[expect(clippy::indexing_slicing, reason = "a test may panic")]
mod tests {
    use glam::{Mat4, Quat, Vec3};

    use super::*;
    use crate::runtime::Kernel;

    /// Compares both kernels with glam, a vertex at a time. `is_used` takes a vertex and a place.
    fn check<const SETS: usize>(is_used: impl Fn(usize, usize) -> bool) {
        // Two groups of eight, one of four, and three single vertices.
        const COUNT: usize = 23;
        let palette: [Mat4; 5] = core::array::from_fn(|slot| {
            let turn = Quat::from_scaled_axis(Vec3::new(0.1, 0.2, -0.1) * slot as f32);
            Mat4::from_scale_rotation_translation(
                Vec3::new(-1.0, 2.0, 0.5),
                turn,
                Vec3::X * slot as f32,
            )
        });
        let points: [_; COUNT] = core::array::from_fn(|vertex| [0.1 * vertex as f32, 1.0, -0.5]);
        let (mut slots, mut weights) = ([[[0; 4]; COUNT]; SETS], [[[0; 4]; COUNT]; SETS]);
        let mut blended = [Mat4::ZERO; COUNT];
        for vertex in 0..COUNT {
            for place in (0..4 * SETS).filter(|&place| is_used(vertex, place)) {
                // Slot 5 is past the palette.
                let (slot, weight) = ((vertex + place) % 6, 9000 + 100 * place as u16);
                slots[place / 4][vertex][place % 4] = slot as u16;
                weights[place / 4][vertex][place % 4] = weight;
                blended[vertex] += palette[slot.min(4)] * (f32::from(weight) / 65_535.0);
            }
        }
        let (slots, weights) = (slots.as_flattened(), weights.as_flattened());
        let input = SkinningInput {
            palette: bytemuck::cast_slice(&palette),
            positions: &points,
            normals: &points,
            slots,
            weights,
            set_stride: COUNT,
        };
        for kernel in [Kernel::Auto, Kernel::Portable] {
            let [mut positions, mut normals] = [[[f32::NAN; 3]; COUNT]; 2];
            kernel.skin(input, &mut positions, &mut normals);
            for (vertex, matrix) in blended.iter().enumerate() {
                let point = Vec3::from(points[vertex]);
                let position = (*matrix * point.extend(1.0)).truncate();
                let normal = glam::Mat3::from_mat4(*matrix).inverse().transpose() * point;
                assert!(position.abs_diff_eq(positions[vertex].into(), 1e-5));
                assert!(normal.normalize().abs_diff_eq(normals[vertex].into(), 1e-5));
            }
        }
    }

    #[test]
    fn no_weight_is_skipped_wherever_it_stands() {
        for last in 0..8 {
            check::<2>(|_, place| place <= last);
            for lone in 0..23 {
                check::<2>(|vertex, place| place == 0 || (vertex, place) == (lone, last));
                check::<1>(|vertex, place| place == 0 || (vertex, place) == (lone, last));
            }
        }
    }
}
