//! Checks a blob, views it in place and poses it, without an allocator.
//!
//! The lints below hold the promise that no safe call panics, whatever the bytes.
#![deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod blend;
mod block;
mod clip;
mod embed;
mod error;
pub(crate) mod format;
mod kernel;
mod matrix;
#[cfg(feature = "std")]
mod owned;
pub(crate) mod parts;
mod pose;
mod rig;
mod skeleton;
mod skin;
mod transform;

#[cfg(target_endian = "big")]
compile_error!("rigbake uses little-endian blobs in place, so it needs a little-endian target");

pub use blend::Layer;
pub use block::PoseBlock;
pub use clip::{Binding, Clip, Playback, RootMotion, RootPath};
pub use embed::Aligned;
pub use error::{LoadError, PoseError};
pub use kernel::Kernel;
#[cfg(feature = "std")]
pub(crate) use matrix::to_mat4;
pub use matrix::{Matrix, Rows3x4};
#[cfg(feature = "std")]
pub use owned::{OpenError, OwnedRig};
pub use pose::Pose;
pub use rig::Rig;
pub use skeleton::{Joint, JointIndex, Skeleton, UpAxis};
pub use skin::{Skin, Slot};
pub use transform::Transform;
