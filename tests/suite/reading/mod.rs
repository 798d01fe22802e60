//! How COLLADA is read. The expected values are worked out by hand, or come from Blender.

mod archives;
mod errors;
mod limits;
mod messy;
mod nodes;
mod random;
mod skins;
mod spaces;
