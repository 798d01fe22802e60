//! How COLLADA is read. The expected values are worked out without the code, or come from Blender.

mod archives;
mod bvh;
mod cases;
mod defaults;
mod errors;
mod growth;
mod large;
mod limits;
mod messy;
mod nodes;
mod random;
mod skins;
mod spaces;
