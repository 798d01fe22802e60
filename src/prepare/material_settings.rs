//! Applies the user's settings to materials: what a file cannot tell.

use foldhash::HashMap;

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Warnings};
use crate::model::{RawMaterial, RawMeshes};
use crate::options::MaterialSettings;
use crate::runtime::AlphaMode;

/// Later settings win. This step comes before the vertices are welded, since it can remove colours.
pub(super) fn apply(surfaces: &mut RawMeshes, all: &[MaterialSettings], warnings: &mut Warnings) {
    // A rule for a folder also meets its clip files.
    if surfaces.materials.is_empty() {
        return;
    }
    let mut takes_colors = vec![true; surfaces.materials.len()];
    for settings in all {
        let mut is_used = false;
        for (material, takes_colors) in surfaces.materials.iter_mut().zip(&mut takes_colors) {
            let is_called = |name: &str| *material.name == *name || *material.id == *name;
            if settings.material.as_deref().is_none_or(is_called) {
                is_used = true;
                change(material, settings);
                *takes_colors = settings.vertex_colors.unwrap_or(*takes_colors);
            }
        }
        if !is_used {
            let name = quoted(settings.material.as_deref().unwrap_or_default());
            warnings.add(Code::UnusedConfig, None, || {
                format!("the material settings name {name}, but no mesh has such a material")
            });
        }
    }
    if takes_colors.contains(&false) {
        remove_vertex_colors(surfaces, &takes_colors);
    }
}

fn change(material: &mut RawMaterial, settings: &MaterialSettings) {
    if let Some(opacity) = settings.opacity {
        material.opacity = opacity;
        if opacity < 1.0 {
            material.alpha_mode = AlphaMode::Blend;
        }
    }
    if let Some(cutoff) = settings.alpha_cutoff {
        material.alpha_cutoff = cutoff;
        material.alpha_mode = AlphaMode::Mask;
    }
    material.alpha_mode = settings.alpha_mode.unwrap_or(material.alpha_mode);
    if material.alpha_mode == AlphaMode::Opaque {
        // A renderer that asks only for the opacity then draws the same.
        material.opacity = 1.0;
    }
    material.opacity_channel = settings.opacity_channel.unwrap_or(material.opacity_channel);
    material.metallic = settings.metallic.unwrap_or(material.metallic);
    material.roughness = settings.roughness.unwrap_or(material.roughness);
    material.is_unlit = settings.unlit.unwrap_or(material.is_unlit);
    material.is_double_sided = settings.double_sided.unwrap_or(material.is_double_sided);
}

/// Placements of one geometry share its vertices, so faces keep their colours if any of their
/// materials takes them.
fn remove_vertex_colors(surfaces: &mut RawMeshes, takes_colors: &[bool]) {
    let mut is_needed: HashMap<(usize, usize), bool> = HashMap::default();
    for mesh in &surfaces.meshes {
        for (list, material) in mesh.materials.iter().enumerate() {
            *is_needed.entry((mesh.geometry, list)).or_default() |=
                material.is_none_or(|material| takes_colors[material]);
        }
    }
    for ((geometry, list), is_needed) in is_needed {
        if !is_needed {
            surfaces.polygon_meshes[geometry].lists[list].layout.color = None;
        }
    }
}
