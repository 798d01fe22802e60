//! From a rotation, a scale and a shear to a matrix's axes, for one joint or several side by side.

use core::ops::{Add, Mul, Sub};

/// A number, or several side by side. Unless a kernel fuses the two steps, a product is rounded
/// before it is added.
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

    /// `self − a × b − c × d`. The order of the steps decides the last bit of blobs and poses.
    #[inline(always)]
    fn minus_products(self, [a, b]: [Self; 2], [c, d]: [Self; 2]) -> Self {
        self.minus_product(a, b).minus_product(c, d)
    }
}

impl MulAdd for f64 {
    #[inline(always)]
    fn minus_products(self, [a, b]: [Self; 2], [c, d]: [Self; 2]) -> Self {
        self - (a * b + c * d)
    }
}

/// The axes of a quaternion's rotation. `doubled` is its x, y and z, times 2 over its squared length.
#[inline(always)]
pub(crate) fn rotation_columns<V: MulAdd>(
    [x, y, z, w]: [V; 4],
    doubled: [V; 3],
    one: V,
) -> [[V; 3]; 3] {
    let [x2, y2, z2] = doubled;
    let (xy, xz, yz) = (x * y2, x * z2, y * z2);
    [
        [one.minus_products([y, y2], [z, z2]), xy.plus_product(w, z2), xz.minus_product(w, y2)],
        [xy.minus_product(w, z2), one.minus_products([x, x2], [z, z2]), yz.plus_product(w, x2)],
        [xz.plus_product(w, y2), yz.minus_product(w, x2), one.minus_products([x, x2], [y, y2])],
    ]
}

#[inline(always)]
pub(crate) fn scaled_columns<V: MulAdd>(
    [x, y, z]: [[V; 3]; 3],
    [sx, sy, sz]: [V; 3],
) -> [[V; 3]; 3] {
    [times(x, sx), times(y, sy), times(z, sz)]
}

#[inline(always)]
pub(crate) fn sheared_columns<V: MulAdd>([x, y, z]: [[V; 3]; 3], shear: [V; 3]) -> [[V; 3]; 3] {
    let [x_in_y, x_in_z, y_in_z] = shear;
    [x, plus_times(y, x, x_in_y), plus_times(plus_times(z, x, x_in_z), y, y_in_z)]
}

#[inline(always)]
pub(crate) fn times<V: MulAdd>([x, y, z]: [V; 3], factor: V) -> [V; 3] {
    [x * factor, y * factor, z * factor]
}

/// The first vector, plus the second times a factor.
#[inline(always)]
pub(crate) fn plus_times<V: MulAdd>([a, b, c]: [V; 3], [x, y, z]: [V; 3], factor: V) -> [V; 3] {
    [a.plus_product(x, factor), b.plus_product(y, factor), c.plus_product(z, factor)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_third_of_a_turn_about_the_diagonal_takes_each_axis_to_the_next() {
        let columns = rotation_columns([0.5; 4], [1.0; 3], 1.0);
        assert_eq!(columns, [[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]);
        let scaled = scaled_columns(columns, [2.0, 3.0, 4.0]);
        let sheared = sheared_columns(scaled, [0.5, 10.0, 100.0]);
        assert_eq!(sheared, [[0.0, 2.0, 0.0], [0.0, 1.0, 3.0], [4.0, 20.0, 300.0]]);
    }
}
