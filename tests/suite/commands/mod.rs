//! The commands other than `bake`.

mod audit;
mod browser;
mod preview;
mod printing;
