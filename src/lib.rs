//! Bakes the skeletons, skins, clips and meshes of COLLADA, glTF, FBX and BVH files into blobs, and poses those in place.
//!
//! ```
//! use rigbake::glam::{Mat4, Quat};
//! use rigbake::{Playback, Pose, Rig};
//!
//! let rig = Rig::from_bytes(rigbake::include_rig!(file = "../examples/humanoid.rig"))?;
//! let skeleton = rig.skeleton();
//! let elbow = skeleton.find("LeftForeArm").ok_or("no elbow")?;
//!
//! let mut pose = Pose::rest(skeleton);
//! rig.clip(0).ok_or("no clip")?.sample(0.25, Playback::Loop, &mut pose)?;
//! pose.rotate(elbow, Quat::from_rotation_z(0.5))?;
//!
//! let skin = rig.skin(0).ok_or("no skin")?;
//! let mut world = vec![Mat4::IDENTITY; skeleton.joint_count()];
//! let mut palette = vec![Mat4::IDENTITY; skin.slot_count()];
//! pose.to_world(skeleton, &mut world)?;
//! skin.palette(&world, &mut palette)?;
//! let for_the_shader: &[u8] = rigbake::bytemuck::cast_slice(&palette);
//! # assert_eq!(for_the_shader.len(), 64 * skin.slot_count());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # By task
//!
//! | To | Start at |
//! |---|---|
//! | Bake files | `build::bake_dir` in a build script, `convert` for bytes, `batch` for folders |
//! | Put other files' clips on a body when baking | `Options::clips_from` |
//! | Write a GLB for another engine | `batch::Batch::export_file`, or `export::to_glb` |
//! | Load a blob | [`Rig::from_bytes`] with [`include_rig!`], or `OwnedRig::open` |
//! | Play a character, with one call per frame | `Character` |
//! | Play, fade and layer clips, with root motion and events | [`Player`] |
//! | Sample and blend by hand | [`Clip`], [`Pose`] |
//! | Play another file's clips | `Transfer`, which chooses a [`Binding`] or a [`Retargeter`] |
//! | Place joints in the world, reach, aim and place feet | [`WorldPose`], [`TwoBoneIk`], [`FootPlacement`] |
//! | Draw a character | [`Mesh`], [`Material`], [`Skin`] |
//! | Blink, smile and speak | [`Morphs`], [`MorphTarget`] |
//!
//! # Features
//!
//! `std` is part of `bake`, and `bake` of each that follows it.
//!
//! | Feature | Adds |
//! |---|---|
//! | none | [`Rig`], [`Pose`] and the rest of the runtime: `no_std`, no allocator |
//! | `std` | `OwnedRig`, `Character`, `Transfer`, poses that own their storage, `scene` |
//! | `bake` | `build` for build scripts, `batch` for folders and single files |
//! | `gltf` | the reader of glTF |
//! | `fbx` (default) | the reader of FBX, which needs a C compiler |
//! | `export` | `export`, which writes a GLB |
//! | `cli` (default) | the `rigbake` command, with `gltf` and `export` |
//!
//! # Conventions
//!
//! Vectors are columns, and a matrix is stored column by column. A joint's **local** matrix is
//! relative to its parent, and **world** = parent's world × local. The matrices of the source's
//! nodes are the **rest pose**; a skin's inverse bind matrices describe its own **bind pose**.
//! Quaternions are x, y, z, w, and times are in seconds.
#![cfg_attr(not(feature = "std"), no_std)]

#[cfg(feature = "bake")]
mod assemble;
#[cfg(feature = "bake")]
pub mod batch;
#[cfg(feature = "bake")]
pub mod build;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "bake")]
mod convert;
#[cfg(feature = "bake")]
mod diagnostic;
#[cfg(feature = "bake")]
mod encode;
#[cfg(feature = "export")]
pub mod export;
mod format;
#[cfg(feature = "std")]
mod images;
#[cfg(feature = "bake")]
mod import;
mod math;
#[cfg(feature = "bake")]
mod model;
#[cfg(feature = "bake")]
mod options;
#[cfg(feature = "bake")]
mod prepare;
mod runtime;
#[cfg(feature = "std")]
pub mod scene;
#[cfg(feature = "bake")]
mod threads;

#[cfg(feature = "bake")]
pub use convert::{Converted, convert};
#[cfg(feature = "bake")]
pub use diagnostic::Diagnostic;
pub use format::error::LoadError;
pub use math::{Matrix, Rows3x4, Transform, UpAxis};
#[cfg(feature = "bake")]
pub use options::Options;
pub use runtime::*;
pub use {bytemuck, glam};

#[cfg(all(doctest, feature = "bake"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/runtime.md")]
mod manual {}
