//! The inner loops, in two forms: one for every CPU, and one for x86-64 with AVX2.
#![cfg_attr(
    all(target_arch = "x86_64", target_feature = "sse2"),
    expect(unsafe_code, reason = "vector kernels")
)]

pub(crate) mod affine;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2_lanes;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2_skinning;
pub(crate) mod dispatch;
pub(crate) mod lanes;
pub(crate) mod palette;
mod portable;
mod portable_skinning;
pub(crate) mod skinning;
