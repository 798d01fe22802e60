//! The bytes of a blob, shared by the reader and the writer. `format-spec.md` is the long form.
//!
//! Each version of each section has a file, with its layout and its checks. A released layout is
//! frozen: new data goes into a new kind of section, or a new version of one.
#![deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]
#![cfg_attr(not(feature = "bake"), allow(dead_code, reason = "only the baker builds sections"))]

pub(crate) mod clips_v1;
pub(crate) mod clips_v2;
pub(crate) mod container;
pub(crate) mod error;
pub(crate) mod events_v1;
pub(crate) mod humanoid_v1;
pub(crate) mod looks_v1;
pub(crate) mod materials_v1;
pub(crate) mod meshes_v1;
pub(crate) mod morphs_v1;
pub(crate) mod motion_v1;
pub(crate) mod plain;
pub(crate) mod records;
pub(crate) mod rest_pose_v1;
pub(crate) mod skeleton_v1;
pub(crate) mod skins_v1;
pub(crate) mod tracks;
