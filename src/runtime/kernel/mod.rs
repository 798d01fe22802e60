//! The inner loops, and the choice between their two forms.
#![cfg_attr(
    all(target_arch = "x86_64", target_feature = "sse2"),
    expect(unsafe_code, reason = "vector kernels")
)]

mod affine;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2;
mod portable;

use super::clip::Playhead;
use super::matrix::Columns;
use super::{PoseBlock, Rows3x4};

/// Which code computes world matrices, palettes and clip samples.
/// Choose with [`Rig::with_kernel`](super::Rig::with_kernel).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kernel {
    /// The fastest that this CPU runs: AVX2 with FMA where it has them, else the portable one.
    #[default]
    Auto,
    /// No fused multiply-add, so the last bits do not depend on the CPU: for lockstep games.
    Portable,
}

/// What a palette is computed from. A joint past the end of `world` marks an unbound slot.
#[derive(Clone, Copy)]
pub(super) struct Slots<'a> {
    pub world: &'a [Columns],
    pub joints: &'a [u16],
    pub mesh_to_joint: &'a [Columns],
}

impl<'a> Slots<'a> {
    /// The two factors of each palette entry.
    #[inline(always)]
    fn factors(self) -> impl Iterator<Item = (&'a Columns, &'a Columns)> {
        const IDENTITY: Columns = glam::Mat4::IDENTITY.to_cols_array_2d();
        let world = move |joint: &u16| self.world.get(usize::from(*joint)).unwrap_or(&IDENTITY);
        self.joints.iter().map(world).zip(self.mesh_to_joint)
    }
}

/// Defines a method that runs the function of the same name in the chosen kernel.
macro_rules! dispatch {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        impl Kernel {$(
            pub(super) fn $name(self, $($argument: $type),*) {
                #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
                if self == Self::Auto && avx2::is_supported() {
                    // SAFETY: the CPU has the features that the function is compiled for.
                    return unsafe { avx2::$name($($argument),*) };
                }
                portable::$name($($argument),*)
            }
        )*}
    };
}

dispatch! {
    fn world(blocks: &[PoseBlock], parents: &[u16], root: &Columns, world: &mut [Columns]);
    fn palette(slots: Slots<'_>, palette: &mut [Columns]);
    fn palette_rows(slots: Slots<'_>, palette: &mut [Rows3x4]);
    fn sample(playhead: &Playhead<'_>, blocks: &mut [PoseBlock]);
}
