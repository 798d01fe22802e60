//! Turns a blob's materials into Bevy's, as Bevy's glTF loader would.

use bevy::asset::LoadContext;
use bevy::math::Affine2;
use bevy::mesh::UvChannel;
use bevy::prelude::*;
use rigbake::{Rig, Texture};

use crate::images::{ImageFiles, ImageRole, ImageStore};

/// A material, and whether its meshes need tangents.
pub(crate) struct AddedMaterial {
    pub handle: Handle<StandardMaterial>,
    pub has_normal_map: bool,
}

/// Adds each material as a labelled asset, and then a plain one if some triangles have none.
pub(crate) fn add_materials(
    rig: Rig<'_>,
    store: &ImageStore,
    files: &ImageFiles<'_>,
    context: &mut LoadContext<'_>,
) -> Vec<AddedMaterial> {
    let mut materials: Vec<_> = rig.materials().map(|it| material(it, store, files)).collect();
    if rig.meshes().flat_map(|mesh| mesh.parts()).any(|part| part.material.is_none()) {
        materials.push(StandardMaterial { perceptual_roughness: 1.0, ..default() });
    }
    let add = |(number, material): (usize, StandardMaterial)| AddedMaterial {
        has_normal_map: material.normal_map_texture.is_some(),
        handle: context.add_labeled_asset(format!("Material{number}"), material),
    };
    materials.into_iter().enumerate().map(add).collect()
}

fn material(
    source: rigbake::Material<'_>,
    store: &ImageStore,
    files: &ImageFiles<'_>,
) -> StandardMaterial {
    // Bevy has one transform for all the images of a material. The first that is drawn gives it.
    let mut transform = None;
    let mut image = |texture: Option<Texture<'_>>, role| {
        let channel =
            if texture.is_some_and(|it| it.uv_set == 1) { UvChannel::Uv1 } else { UvChannel::Uv0 };
        let handle = texture.and_then(|texture| store.handle(texture, role, files));
        if handle.is_some() && transform.is_none() {
            transform = texture.map(|texture| texture.transform().to_cols_array());
        }
        (handle, channel)
    };
    let is_there = |texture: &Texture<'_>| files.contains_key(texture.relative_path());
    let opacity = source
        .opacity_texture()
        .filter(|it| is_there(it) && source.alpha_mode() != rigbake::AlphaMode::Opaque);
    let (base_color_texture, base_color_channel) =
        match (source.color_texture().filter(is_there), opacity) {
            (Some(color), Some(opacity))
                if (color.uv_set, color.transform()) == (opacity.uv_set, opacity.transform()) =>
            {
                image(Some(color), ImageRole::ColorWithOpacity(opacity, source.opacity_channel()))
            }
            (None, opacity) => image(opacity, ImageRole::Opacity(source.opacity_channel())),
            (color, _) => image(color, ImageRole::Color),
        };
    let (emissive_texture, emissive_channel) = image(source.emissive_texture(), ImageRole::Color);
    let (normal_map_texture, normal_map_channel) =
        image(source.normal_texture(), ImageRole::Normal);
    let (occlusion_texture, occlusion_channel) = image(source.occlusion_texture(), ImageRole::Data);
    let (metallic_roughness_texture, metallic_roughness_channel) =
        image(source.metallic_roughness_texture(), ImageRole::Data);
    // Without its image, the factor would make the whole surface glow.
    let lacks_glow = source.emissive_texture().is_some() && emissive_texture.is_none();
    StandardMaterial {
        base_color: LinearRgba::from_f32_array(source.base_color().map(|it| it.clamp(0.0, 1.0)))
            .into(),
        alpha_mode: match source.alpha_mode() {
            rigbake::AlphaMode::Mask => AlphaMode::Mask(source.alpha_cutoff()),
            rigbake::AlphaMode::Blend => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        emissive: if lacks_glow {
            LinearRgba::BLACK
        } else {
            LinearRgba::from_f32_array_no_alpha(source.emissive())
        },
        metallic: source.metallic(),
        perceptual_roughness: source.roughness(),
        unlit: source.is_unlit(),
        double_sided: source.is_double_sided(),
        cull_mode: StandardMaterial::default().cull_mode.filter(|_| !source.is_double_sided()),
        uv_transform: transform.map_or(Affine2::IDENTITY, |it| Affine2::from_cols_array(&it)),
        base_color_texture,
        base_color_channel,
        emissive_texture,
        emissive_channel,
        normal_map_texture,
        normal_map_channel,
        occlusion_texture,
        occlusion_channel,
        metallic_roughness_texture,
        metallic_roughness_channel,
        ..default()
    }
}
