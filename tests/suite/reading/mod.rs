//! How COLLADA is read. The expected values are worked out without the code, or come from Blender.

mod archives;
mod bvh;
mod cases;
mod defaults;
mod errors;
#[cfg(feature = "fbx")]
mod fbx;
#[cfg(feature = "fbx")]
mod fbx_files;
#[cfg(feature = "fbx")]
mod fbx_meshes;
#[cfg(feature = "fbx")]
mod four_formats;
mod gltf;
mod gltf_faults;
mod gltf_file;
mod gltf_meshes;
mod growth;
mod large;
mod limits;
mod messy;
mod nodes;
mod random;
mod skins;
mod spaces;
