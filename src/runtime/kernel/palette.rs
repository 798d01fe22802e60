//! The inputs of a palette and of skinning, for either kernel.

use crate::format::meshes_v1::FULL_WEIGHT;
use crate::math::Columns;

/// What a palette is computed from. A joint past the end of `world` marks an unbound slot,
/// which follows `root`.
#[derive(Clone, Copy)]
pub(crate) struct PaletteInput<'a> {
    pub root: &'a Columns,
    pub world: &'a [Columns],
    pub joints: &'a [u16],
    pub mesh_to_joint: &'a [Columns],
}

impl<'a> PaletteInput<'a> {
    /// The two factors of each palette entry.
    #[inline(always)]
    pub(crate) fn factors(self) -> impl Iterator<Item = (&'a Columns, &'a Columns)> {
        let world = move |joint: &u16| self.world.get(usize::from(*joint)).unwrap_or(self.root);
        self.joints.iter().map(world).zip(self.mesh_to_joint)
    }
}

/// What a stored weight of 1 stands for.
pub(crate) const WEIGHT_UNIT: f32 = 1.0 / FULL_WEIGHT as f32;

/// A mesh's vertices and its palette. The slots and weights hold one whole set after another.
#[derive(Clone, Copy)]
pub(crate) struct SkinningInput<'a> {
    pub palette: &'a [Columns],
    pub positions: &'a [[f32; 3]],
    pub normals: &'a [[f32; 3]],
    pub slots: &'a [[u16; 4]],
    pub weights: &'a [[u16; 4]],
}
