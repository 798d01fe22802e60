//! The commands other than `bake`.

mod audit;
mod browser;
mod humanoid;
mod preview;
mod printing;
mod suggestions;
