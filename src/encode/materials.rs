//! The materials section.

use super::writer::{BlobWriter, TextPool, plain};
use crate::diagnostic::Finding;
use crate::format::materials_v1::{DOUBLE_SIDED, MaterialRecord, MaterialsSection, TextureRecord};
use crate::model::{RawMaterial, RawTexture};

pub(crate) fn write(materials: &[RawMaterial], writer: &mut BlobWriter) -> Result<(), Finding> {
    let mut text = TextPool::default();
    let mut records = Vec::new();
    for material in materials {
        let textures =
            std::array::from_fn(|role| texture_record(material.textures[role].as_ref(), &mut text));
        records.push(MaterialRecord {
            id: text.add(&material.id),
            name: text.add(&material.name),
            color: material.color,
            opacity: material.opacity,
            flags: if material.is_double_sided { DOUBLE_SIDED } else { 0 },
            textures,
        });
    }
    writer.add(&MaterialsSection { text: &text.bytes, materials: plain(&records) })
}

pub(super) fn texture_record<'m>(
    texture: Option<&'m RawTexture>,
    text: &mut TextPool<'m>,
) -> TextureRecord {
    let Some(texture) = texture else { return TextureRecord::default() };
    TextureRecord {
        path: text.add(&texture.image.path),
        uv_set: texture.uv_set as u16,
        wrap: texture.sampler.wrap.map(|wrap| wrap as u8),
    }
}
