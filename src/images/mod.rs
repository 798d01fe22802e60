//! From the path that a material gives to an image's file.
//!
//! The one search here serves folders, `.zae` archives and [`Texture::find_image`](crate::Texture).
#![cfg_attr(not(feature = "bake"), allow(dead_code, reason = "only the baker explains a miss"))]

pub(crate) mod index;
pub(crate) mod names;
pub(crate) mod search;
#[cfg(feature = "bake")]
pub(crate) mod stored_paths;
mod texture;
pub(crate) mod tree;
pub(crate) mod written_path;
