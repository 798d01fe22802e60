//! The input of a palette, for either kernel.

use crate::math::Columns;

/// What a palette is computed from. A joint past the end of `world` marks an unbound slot.
#[derive(Clone, Copy)]
pub(crate) struct PaletteInput<'a> {
    pub world: &'a [Columns],
    pub joints: &'a [u16],
    pub mesh_to_joint: &'a [Columns],
}

impl<'a> PaletteInput<'a> {
    /// The two factors of each palette entry.
    #[inline(always)]
    pub(crate) fn factors(self) -> impl Iterator<Item = (&'a Columns, &'a Columns)> {
        const IDENTITY: Columns = glam::Mat4::IDENTITY.to_cols_array_2d();
        let world = move |joint: &u16| self.world.get(usize::from(*joint)).unwrap_or(&IDENTITY);
        self.joints.iter().map(world).zip(self.mesh_to_joint)
    }
}
