//! The materials section.

use super::writer::{BlobWriter, TextPool, plain};
use crate::diagnostic::Finding;
use crate::format::materials_v1::{DOUBLE_SIDED, MaterialRecord, MaterialsSection, TextureRecord};
use crate::model::RawMaterial;

pub(crate) fn write(materials: &[RawMaterial], writer: &mut BlobWriter) -> Result<(), Finding> {
    let mut text = TextPool::default();
    let mut records = Vec::new();
    for material in materials {
        let textures = material.textures.each_ref().map(|texture| match texture {
            Some(texture) => TextureRecord {
                path: text.add(&texture.path),
                uv_set: texture.uv_set as u16,
                wrap: texture.wrap.map(|wrap| wrap as u8),
            },
            None => TextureRecord::default(),
        });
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
