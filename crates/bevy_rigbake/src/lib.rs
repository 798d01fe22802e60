#![doc = include_str!("../README.md")]

mod animate;
mod asset;
mod body;
mod character;
mod convert;
mod images;
mod joint_name;
mod library;
mod loader;
mod materials;
mod meshes;
mod morphs;
mod motion;
mod plugin;
mod root_step;
mod shear;
mod solve;
#[cfg(feature = "sources")]
mod sources;
mod spawn;
mod steering;

pub use animate::ClipEvent;
pub use asset::RigAsset;
pub use body::Body;
pub use character::Character;
pub use joint_name::JointName;
pub use loader::RigLoadError;
pub use motion::Motion;
pub use plugin::{RigbakePlugin, RigbakeSystems};
pub use rigbake;
pub use rigbake::humanoid::{BodyPart, BodySide};
pub use root_step::RootStep;
pub use steering::{FootPlacement, Ground, LookAt, Reach, Reaching};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
mod manual {}
