#![doc = include_str!("../README.md")]

mod animate;
mod asset;
mod body;
mod character;
mod convert;
mod library;
mod loader;
mod materials;
mod meshes;
mod plugin;
mod shear;
mod spawn;

pub use animate::ClipEvent;
pub use asset::RigAsset;
pub use body::Body;
pub use character::Character;
pub use loader::RigLoadError;
pub use plugin::{RigbakePlugin, RigbakeSystems};
pub use rigbake;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
mod manual {}
