//! Turns a blob's materials into Bevy's, and loads their images.

use bevy::asset::{AssetLoadFailedEvent, AssetPath, LoadContext};
use bevy::image::{ImageAddressMode, ImageLoaderSettings, ImageSampler, ImageSamplerDescriptor};
use bevy::mesh::UvChannel;
use bevy::prelude::*;
use rigbake::{Rig, Texture, Wrap};

use crate::RigAsset;

/// Few COLLADA files state a roughness, and most characters are cloth and skin.
const ROUGHNESS: f32 = 0.8;

/// Adds each material as a labelled asset, and then a plain one if some triangles have none.
pub(crate) fn add_materials(
    rig: Rig<'_>,
    context: &mut LoadContext<'_>,
) -> Vec<Handle<StandardMaterial>> {
    let mut materials: Vec<_> = rig.materials().map(|source| material(source, context)).collect();
    if rig.meshes().flat_map(|mesh| mesh.parts()).any(|part| part.material.is_none()) {
        materials.push(StandardMaterial { perceptual_roughness: ROUGHNESS, ..default() });
    }
    let add = |(number, material)| context.add_labeled_asset(format!("Material{number}"), material);
    materials.into_iter().enumerate().map(add).collect()
}

fn material(source: rigbake::Material<'_>, context: &mut LoadContext<'_>) -> StandardMaterial {
    let [red, green, blue, _] = source.color();
    let mut material = StandardMaterial {
        base_color: Color::linear_rgba(red, green, blue, source.opacity()),
        alpha_mode: if source.opacity() < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque },
        unlit: source.is_unlit(),
        perceptual_roughness: ROUGHNESS,
        ..default()
    };
    if source.is_double_sided() {
        material.double_sided = true;
        material.cull_mode = None;
    }
    if let Some(texture) = source.color_texture() {
        material.base_color_texture = Some(load_image(texture, context));
        material.base_color_channel = channel(texture);
    }
    if let Some(texture) = source.emissive_texture() {
        material.emissive = LinearRgba::WHITE;
        material.emissive_texture = Some(load_image(texture, context));
        material.emissive_channel = channel(texture);
    }
    material
}

fn channel(texture: Texture<'_>) -> UvChannel {
    if texture.uv_set == 1 { UvChannel::Uv1 } else { UvChannel::Uv0 }
}

fn load_image(texture: Texture<'_>, context: &mut LoadContext<'_>) -> Handle<Image> {
    // The path is not parsed as an asset path, because a file's name may contain `#`.
    let file = context.path().path().with_file_name(texture.relative_path());
    let path = AssetPath::from_path_buf(file).with_source(context.path().source().clone_owned());
    let [address_mode_u, address_mode_v] = texture.wrap.map(|wrap| match wrap {
        Wrap::Mirror => ImageAddressMode::MirrorRepeat,
        Wrap::Clamp => ImageAddressMode::ClampToEdge,
        _ => ImageAddressMode::Repeat,
    });
    let set_sampler = move |settings: &mut ImageLoaderSettings| {
        settings.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
            address_mode_u,
            address_mode_v,
            ..ImageSamplerDescriptor::linear()
        });
    };
    context.load_builder().with_settings(set_sampler).load(path)
}

/// Takes images that failed to load out of their materials. Bevy draws nothing with a material that
/// waits for an image, so the character would otherwise be invisible.
pub(crate) fn drop_failed_images(
    mut failures: MessageReader<AssetLoadFailedEvent<Image>>,
    mut changes: MessageReader<AssetEvent<RigAsset>>,
    server: Res<AssetServer>,
    rigs: Res<Assets<RigAsset>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    // An image can fail before its blob has arrived, or after.
    if failures.read().count() + changes.read().count() == 0 {
        return;
    }
    let has_failed = |image: &Option<Handle<Image>>| {
        image.as_ref().is_some_and(|image| server.load_state(image).is_failed())
    };
    for handle in rigs.iter().flat_map(|(_, rig)| &rig.materials) {
        let Some(mut material) = materials.get_mut(handle) else { continue };
        if has_failed(&material.base_color_texture) {
            material.base_color_texture = None;
        }
        if has_failed(&material.emissive_texture) {
            material.emissive_texture = None;
            material.emissive = LinearRgba::BLACK;
        }
    }
}
