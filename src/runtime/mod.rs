//! Checks a blob, views it in place and poses it, without an allocator.
//!
//! The lints below hold the promise that no safe call panics, whatever the bytes.
#![deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod alpha;
pub(crate) mod block;
#[cfg(feature = "std")]
mod character;
pub(crate) mod clip;
mod embed;
mod error;
pub mod humanoid;
mod identity;
pub(crate) mod kernel;
mod material;
mod mesh;
mod mesh_looks;
pub(crate) mod morph;
#[cfg(feature = "std")]
mod owned;
mod player;
mod pose;
pub(crate) mod retarget;
mod rig;
pub(crate) mod root_motion;
mod size;
mod skeleton;
mod skin;
mod storage;
mod texture;
#[cfg(feature = "std")]
pub(crate) mod transfer;
mod views;

#[cfg(target_endian = "big")]
compile_error!("rigbake uses little-endian blobs in place, so it needs a little-endian target");

pub use alpha::{AlphaMode, OpacityChannel};
pub use block::PoseBlock;
#[cfg(feature = "std")]
pub use character::Character;
pub use clip::events::Event;
pub use clip::time::Playback;
pub use clip::view::Clip;
pub use embed::Aligned;
pub use error::PoseError;
pub use identity::JointIndex;
pub use kernel::dispatch::Kernel;
pub use material::Material;
pub use mesh::{Indices, Influences, Mesh, MeshPart};
pub use morph::targets::MorphTarget;
pub use morph::weights::Morphs;
#[cfg(feature = "std")]
pub use owned::{OpenError, OwnedRig};
pub use player::clip_set::{ClipSet, Playable};
pub use player::frame::Player;
pub use player::layer::PlayerLayer;
pub use player::play::Play;
pub use pose::aim::AimJoint;
pub use pose::feet::{FootPlacement, Ground};
pub use pose::layer::Layer;
pub use pose::storage::Pose;
pub use pose::two_bone::{Reach, TwoBoneIk};
pub use pose::world_pose::WorldPose;
pub use retarget::binding::Binding;
pub use retarget::reference_pose::ReferencePose;
pub use retarget::retargeter::Retargeter;
pub use rig::Rig;
pub use root_motion::axes::MotionAxes;
pub use root_motion::path::RootPath;
pub use root_motion::step::RootMotion;
pub use root_motion::summary::ClipMotion;
pub use skeleton::{Joint, Skeleton};
pub use skin::{Skin, Slot};
pub use texture::{Filter, Texture, Wrap};
#[cfg(feature = "std")]
pub use transfer::Transfer;
