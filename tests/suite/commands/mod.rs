//! The commands other than `bake`.

mod browser;
mod preview;
mod printing;
