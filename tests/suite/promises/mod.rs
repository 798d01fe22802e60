//! What stays true from release to release: the format, the layers and the manual.

mod blender;
mod format_spec;
mod frozen;
mod layers;
mod manual;
mod released;
