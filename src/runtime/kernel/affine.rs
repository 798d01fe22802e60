//! Turns the transforms of several joints into matrices at once, for either kernel's vectors.

pub(crate) use crate::math::columns::MulAdd;
use crate::math::columns::{rotation_columns, scaled_columns, sheared_columns};
use crate::runtime::block::{PoseBlock, Row};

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
    let rotation = rotation_columns([x, y, z, w], [x + x, y + y, z + z], one);
    let mut axes = scaled_columns(rotation, three(&rows.scale));
    if is_sheared {
        axes = sheared_columns(axes, three(&rows.shear));
    }
    let [x_axis, y_axis, z_axis] = axes;
    [x_axis, y_axis, z_axis, three(&rows.translation)]
}
