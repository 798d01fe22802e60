//! The choice between the two kernels.

use super::lanes::KernelJob;
use super::palette::PaletteInput;
use super::portable;
use super::skinning::SkinningInput;
use crate::math::{Columns, Rows3x4};
use crate::runtime::block::PoseBlock;

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
use super::avx2;

/// Which code computes world matrices, palettes and clip samples.
/// Choose with [`Rig::with_kernel`](crate::Rig::with_kernel).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kernel {
    /// The fastest that this CPU runs: AVX2 with FMA where it has them, else the portable one.
    #[default]
    Auto,
    /// No fused multiply-add, so the last bits do not depend on the CPU: for lockstep games.
    Portable,
}

impl Kernel {
    /// The code that this choice runs on this CPU: `"avx2"` or `"portable"`.
    pub fn name(self) -> &'static str {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if self == Self::Auto && avx2::is_supported() {
            return "avx2";
        }
        "portable"
    }
}

/// Defines a method that runs the function of the same name in the chosen kernel.
macro_rules! dispatch {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        impl Kernel {$(
            #[inline]
            pub(crate) fn $name(self, $($argument: $type),*) {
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
    fn run(job: impl KernelJob);
    fn world(blocks: &[PoseBlock], parents: &[u16], root: &Columns, world: &mut [Columns]);
    fn palette(slots: PaletteInput<'_>, palette: &mut [Columns]);
    fn palette_rows(slots: PaletteInput<'_>, palette: &mut [Rows3x4]);
    fn skin(input: SkinningInput<'_>, positions: &mut [[f32; 3]], normals: &mut [[f32; 3]]);
}
