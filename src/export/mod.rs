//! Writes a rig as a GLB, the binary form of glTF 2.0. It needs the feature `export`.
//!
//! This is the step in memory. [`Batch::export_into`](crate::batch::Batch::export_into) and
//! [`Batch::export_file`](crate::batch::Batch::export_file) also convert sources and find images.

mod clips;
pub(crate) mod container;
mod images;
mod materials;
mod meshes;
pub(crate) mod pixels;
mod shear;
mod skins;
mod tree;
mod vertices;

use std::path::Path;

use crate::diagnostic::{Code, Diagnostic, Finding};
use crate::options::Options;
use crate::runtime::{Kernel, Rig, Texture};
use container::GlbWriter;
use images::ImageWriter;
use materials::MaterialWriter;
use tree::GlbTree;

/// A GLB, and what it lacks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exported {
    /// The file's bytes.
    pub glb: Vec<u8>,
    /// A sentence for each thing that the rig has and the GLB has not.
    pub dropped: Vec<String>,
}

/// Writes a rig's skeleton, meshes, materials and clips, in Y up and metres.
///
/// Of the options, only `clips`, `max_influences` and the error bound count. `read_image`
/// gives the bytes of a texture's image file, if there is one.
///
/// ```
/// let rig = rigbake::OwnedRig::open("examples/humanoid.rig")?;
/// let exported = rigbake::export::to_glb(rig.rig(), &rigbake::Options::new(), |texture| {
///     std::fs::read(texture.find_image("samples/characters")?).ok()
/// })?;
/// assert!(exported.glb.starts_with(b"glTF") && exported.dropped.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If an option is wrong, the rig fails [`Rig::verify`], or the GLB would be past a limit.
pub fn to_glb(
    rig: Rig<'_>,
    options: &Options,
    mut read_image: impl FnMut(Texture<'_>) -> Option<Vec<u8>>,
) -> Result<Exported, Diagnostic> {
    let label = Path::new("rig");
    options.validate().map_err(|cause| Diagnostic::error(Code::BadOption, label, cause))?;
    rig.verify().map_err(|cause| Diagnostic::error(Code::BadBlob, label, cause))?;
    let written = write(rig, options, &mut read_image).map_err(|fault| fault.locate(label, &[]))?;
    let (exported, missing) = written;
    Ok(Exported { dropped: [missing, exported.dropped].concat(), ..exported })
}

/// Writes a rig that is known to be whole. The sentences about missing images come apart from the
/// others, since a caller that has searched for those can say more.
pub(crate) fn write(
    rig: Rig<'_>,
    options: &Options,
    read_image: &mut dyn FnMut(Texture<'_>) -> Option<Vec<u8>>,
) -> Result<(Exported, Vec<String>), Finding> {
    let rig = rig.with_kernel(Kernel::Portable);
    let mut glb = GlbWriter::default();
    let key_times = if options.clips == Some(false) { Vec::new() } else { clips::key_times(rig)? };
    let mut tree = GlbTree::new(rig, &shear::sheared_joints(rig, &key_times));
    let mut materials = MaterialWriter::new(rig, ImageWriter::new(read_image));
    let morphed = meshes::write(rig, options, &mut tree, &mut materials, &mut glb)?;
    skins::write_armature(&tree, &mut glb);
    clips::write(rig, &key_times, &tree, &morphed, options, &mut glb);
    tree.write(&mut glb);
    let ImageWriter { missing, dropped, .. } = materials.images;
    let exported = Exported { glb: glb.finish()?, dropped: dropped.into_iter().collect() };
    Ok((exported, missing.into_iter().collect()))
}
