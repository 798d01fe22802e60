//! The looks section.

use super::materials::texture_record;
use super::writer::{BlobWriter, TextPool, plain};
use crate::diagnostic::Finding;
use crate::format::looks_v1::{
    BASIC_ROLES, HIDDEN, LookRecord, LooksSection, NO_MIPMAPS, SamplingRecord, UNLIT,
};
use crate::model::{RawMaterial, RawMesh, RawTexture};

/// `meshes` are those that the blob holds.
pub(crate) fn write(
    materials: &[RawMaterial],
    meshes: &[&RawMesh],
    writer: &mut BlobWriter,
) -> Result<(), Finding> {
    if materials.is_empty() && !meshes.iter().any(|mesh| mesh.is_hidden) {
        return Ok(());
    }
    let mut text = TextPool::default();
    let records: Vec<_> = materials.iter().map(|material| look(material, &mut text)).collect();
    let mesh_flags: Vec<_> =
        meshes.iter().map(|mesh| if mesh.is_hidden { HIDDEN } else { 0 }).collect();
    writer.add(&LooksSection {
        text: &text.bytes,
        materials: plain(&records),
        mesh_flags: plain(&mesh_flags),
    })
}

fn look<'m>(material: &'m RawMaterial, text: &mut TextPool<'m>) -> LookRecord {
    let further_textures = &material.textures[BASIC_ROLES..];
    LookRecord {
        emissive: material.emissive,
        metallic: material.metallic,
        roughness: material.roughness,
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
        alpha_cutoff: material.alpha_cutoff,
        alpha_mode: material.alpha_mode as u8,
        opacity_channel: material.opacity_channel as u8,
        flags: if material.is_unlit { UNLIT } else { 0 },
        textures: std::array::from_fn(|role| texture_record(further_textures[role].as_ref(), text)),
        samplings: material.textures.each_ref().map(|texture| sampling(texture.as_ref())),
    }
}

fn sampling(texture: Option<&RawTexture>) -> SamplingRecord {
    let Some(RawTexture { sampler, transform, .. }) = texture else { return SamplingRecord::PLAIN };
    SamplingRecord {
        // Adding zero turns −0 into 0.
        transform: transform.to_cols_array().map(|number| number + 0.0),
        mag_filter: sampler.mag_filter as u8,
        min_filter: sampler.min_filter as u8,
        mip_filter: sampler.mip_filter.map_or(NO_MIPMAPS, |filter| filter as u8),
        reserved: 0,
    }
}
