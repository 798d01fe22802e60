//! Turns the transforms of several joints into matrices at once, for either kernel's vectors.

use core::ops::{Add, Mul, Sub};

use crate::runtime::block::{PoseBlock, Row};

/// One number of each of several joints. Unless a kernel fuses the two steps, the product is
/// rounded before it is added.
pub(crate) trait MulAdd:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// `self + a × b`
    #[inline(always)]
    fn plus_product(self, a: Self, b: Self) -> Self {
        self + a * b
    }

    /// `self − a × b`
    #[inline(always)]
    fn minus_product(self, a: Self, b: Self) -> Self {
        self - a * b
    }
}

/// The top three numbers of each column of the joints' local matrices.
#[inline(always)]
pub(crate) fn terms<V: MulAdd>(
    block: &PoseBlock,
    is_sheared: bool,
    one: V,
    load: impl Fn(&Row) -> V,
) -> [[V; 3]; 4] {
    let [x, y, z, w] = &block.0.rotation;
    terms_with_rotations(block, [load(x), load(y), load(z), load(w)], is_sheared, one, load)
}

/// Like [`terms`], with these rotations in place of the block's.
#[inline(always)]
pub(super) fn terms_with_rotations<V: MulAdd>(
    PoseBlock(rows): &PoseBlock,
    [x, y, z, w]: [V; 4],
    is_sheared: bool,
    one: V,
    load: impl Fn(&Row) -> V,
) -> [[V; 3]; 4] {
    let three = |[x, y, z]: &[Row; 3]| [load(x), load(y), load(z)];
    let (x2, y2, z2) = (x + x, y + y, z + z);
    let (xy, xz, yz) = (x * y2, x * z2, y * z2);
    let without_x = one.minus_product(x, x2);
    let [sx, sy, sz] = three(&rows.scale);

    let x_axis = [
        one.minus_product(y, y2).minus_product(z, z2) * sx,
        xy.plus_product(w, z2) * sx,
        xz.minus_product(w, y2) * sx,
    ];
    let mut y_axis = [
        xy.minus_product(w, z2) * sy,
        without_x.minus_product(z, z2) * sy,
        yz.plus_product(w, x2) * sy,
    ];
    let mut z_axis = [
        xz.plus_product(w, y2) * sz,
        yz.minus_product(w, x2) * sz,
        without_x.minus_product(y, y2) * sz,
    ];
    if is_sheared {
        let lean = |[a, b, c]: [V; 3], [d, e, f]: [V; 3], by: V| {
            [a.plus_product(d, by), b.plus_product(e, by), c.plus_product(f, by)]
        };
        let [x_in_y, x_in_z, y_in_z] = three(&rows.shear);
        z_axis = lean(lean(z_axis, x_axis, x_in_z), y_axis, y_in_z);
        y_axis = lean(y_axis, x_axis, x_in_y);
    }
    [x_axis, y_axis, z_axis, three(&rows.translation)]
}
