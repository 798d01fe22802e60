//! Skins four vertices at a time. Each step works lane by lane, so no bit depends on the platform.

use bytemuck::cast;
use glam::{Mat4, Vec4};

use super::skinning::{SkinningInput, WEIGHT_UNIT, deform, used_places};
use crate::math::columns::times;

pub(crate) fn skin(input: SkinningInput<'_>, positions: &mut [[f32; 3]], normals: &mut [[f32; 3]]) {
    let done = skin_groups::<4>(0, input, positions, normals);
    skin_groups::<1>(done, input, positions, normals);
}

/// Skins whole groups of `N` vertices, at most four, from `first` on. Returns where it stopped.
pub(super) fn skin_groups<const N: usize>(
    mut first: usize,
    input: SkinningInput<'_>,
    positions: &mut [[f32; 3]],
    normals: &mut [[f32; 3]],
) -> usize {
    while let Some(position) = input.positions.get(first..first + N)
        && let Some(normal) = input.normals.get(first..first + N)
        && let Some(position_out) = positions.get_mut(first..first + N)
        && let Some(normal_out) = normals.get_mut(first..first + N)
    {
        let deformed = deform(blended_matrices::<N>(&input, first), split(position), split(normal));
        join(deformed.position, position_out);
        let has_length = deformed.squared_length.cmpgt(Vec4::ZERO);
        let factor = Vec4::select(has_length, deformed.squared_length.sqrt().recip(), Vec4::ZERO);
        join(times(deformed.normal, factor.copysign(deformed.determinant)), normal_out);
        first += N;
    }
    first
}

/// The four columns of the matrices of the `N` vertices from `start` on.
#[inline(always)]
fn blended_matrices<const N: usize>(input: &SkinningInput<'_>, mut start: usize) -> [[Vec4; 3]; 4] {
    let mut blended = [Mat4::ZERO; 4];
    while let Some(last) = input.palette.last()
        && let Some((slots, weights)) = input.set_from::<N>(start)
    {
        for place in 0..used_places(weights) as usize {
            for (sum, (slots, weights)) in blended.iter_mut().zip(slots.iter().zip(weights)) {
                let Some((&slot, &weight)) = slots.get(place).zip(weights.get(place)) else {
                    break;
                };
                let matrix = input.palette.get(usize::from(slot)).unwrap_or(last);
                *sum += Mat4::from_cols_array_2d(matrix) * (f32::from(weight) * WEIGHT_UNIT);
            }
        }
        start += input.set_stride;
    }
    let [a, b, c, d] = blended;
    let rows = |column| {
        let rows =
            Mat4::from_cols(a.col(column), b.col(column), c.col(column), d.col(column)).transpose();
        [rows.x_axis, rows.y_axis, rows.z_axis]
    };
    [rows(0), rows(1), rows(2), rows(3)]
}

/// Up to four points as all x, all y and all z.
#[inline(always)]
fn split(points: &[[f32; 3]]) -> [Vec4; 3] {
    let point = |lane| points.get(lane).copied().unwrap_or([0.0; 3]);
    let (a, b, c, d) = (point(0), point(1), point(2), point(3));
    cast([[a[0], b[0], c[0], d[0]], [a[1], b[1], c[1], d[1]], [a[2], b[2], c[2], d[2]]])
}

/// The reverse of [`split`].
#[inline(always)]
fn join([x, y, z]: [Vec4; 3], points: &mut [[f32; 3]]) {
    let all = [[x.x, y.x, z.x], [x.y, y.y, z.y], [x.z, y.z, z.z], [x.w, y.w, z.w]];
    points.iter_mut().zip(all).for_each(|(to, from)| *to = from);
}
