//! Materials, packed for the page. `script/materials.js` describes the fields.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::entry::Entry;
use super::images::{ImageUse, Images};
use super::store::Store;
use crate::cli::json;
use crate::diagnostic::text::quoted;
use crate::model::linear_to_srgb;

/// Adds the materials of the meshes that are in the page, with their images.
pub(super) fn add(entries: &mut [Entry<'_>], store: &mut Store) {
    let shown = entries.iter().filter(|entry| entry.meshes.is_some());
    let wanted = shown.flat_map(|entry| {
        let layers = entry.rig.materials().flat_map(ImageUse::layers_of).flatten();
        layers.filter_map(|(texture, usage)| {
            Some((entry.loaded.images.get(texture.relative_path())?, usage))
        })
    });
    let mut images = Images::new(wanted.collect::<HashSet<_>>().len(), store.available());
    for entry in entries.iter_mut().filter(|entry| entry.meshes.is_some()) {
        for material in entry.rig.materials() {
            let [color, opacity, glow] = ImageUse::layers_of(material).map(|layer| {
                let (texture, usage) = layer?;
                let place = entry.loaded.images.get(texture.relative_path());
                let image = images.embed(store, place, usage).inspect_err(|omission| {
                    let name = quoted(texture.file_name());
                    entry
                        .omitted_images
                        .insert(format!("the image {name} ({})", omission.reason()));
                });
                Some(json!({
                    "image": image.ok()?,
                    "wrap": texture.wrap.map(|wrap| wrap as u8),
                    "uvSet": texture.uv_set,
                    "transform": json::vector(&texture.transform().to_cols_array()),
                }))
            });
            // Without its image, the factor would make the whole surface glow.
            let lacks_glow = material.emissive_texture().is_some() && glow.is_none();
            let emissive = if lacks_glow { [0.0; 3] } else { material.emissive() };
            entry.materials.push(json!({
                "color": srgb(&material.color()[..3]),
                "opacity": json::number(material.opacity()),
                "alphaMode": material.alpha_mode().as_str(),
                "cutoff": json::number(material.alpha_cutoff()),
                "emissive": srgb(&emissive),
                "isUnlit": material.is_unlit(),
                "isDoubleSided": material.is_double_sided(),
                "layers": [color, opacity, glow],
            }));
        }
    }
}

fn srgb(linear: &[f32]) -> Value {
    linear.iter().map(|&value| json::number(linear_to_srgb(value))).collect()
}
