//! The inputs of a palette, for either kernel.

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
