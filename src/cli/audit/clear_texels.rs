//! Finds opaque materials whose colour image has holes.
//!
//! Blender's exporter does not say that an image's alpha is linked, and other games keep masks in
//! that channel, so only the user can decide. An atlas is often clear between its islands. So the
//! image is probed only at points on the material's triangles.

use std::collections::HashMap;

use glam::Vec2;
use image::RgbaImage;

use crate::batch::images::originals::{ImagePlace, OriginalReader};
use crate::batch::load::LoadedRig;
use crate::export::pixels::decode;
use crate::runtime::{AlphaMode, Material, Mesh, MeshPart, Texture, Wrap};

/// About how many points of a part are probed.
const PROBES: usize = 1024;
/// Fewer clear probes than this share are taken for the seams of an atlas.
const LEAST_CLEAR_SHARE: f32 = 0.02;
/// Multiples of this step spread evenly over a unit square: Roberts's R2 sequence.
const PROBE_STEP: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);
const HALF_ALPHA: u8 = 128;

/// The names of those materials, sorted.
pub(super) fn materials_with_holes(loaded: &LoadedRig) -> Vec<&str> {
    let rig = loaded.owned.rig();
    let mut by_image: HashMap<&ImagePlace, Vec<(Mesh<'_>, MeshPart, Material<'_>)>> =
        HashMap::new();
    for mesh in rig.meshes() {
        for part in mesh.parts() {
            if let Some(material) = part.material.and_then(|index| rig.material(index))
                && material.alpha_mode() == AlphaMode::Opaque
                && let Some(texture) = material.color_texture()
                && let Some(place) = loaded.images.get(texture.relative_path())
            {
                by_image.entry(place).or_default().push((mesh, part, material));
            }
        }
    }
    let mut reader = OriginalReader::default();
    let mut names = Vec::new();
    for (place, parts) in by_image {
        let Some(image) = image_with_alpha(&mut reader, place) else { continue };
        for (mesh, part, material) in parts {
            let share =
                material.color_texture().and_then(|one| clear_share(mesh, part, one, &image));
            if share >= Some(LEAST_CLEAR_SHARE) {
                names.push(material.name());
            }
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}

fn image_with_alpha(reader: &mut OriginalReader, place: &ImagePlace) -> Option<RgbaImage> {
    let bytes = reader.read(place).ok()?;
    if image::guess_format(&bytes).ok() == Some(image::ImageFormat::Jpeg) {
        return None;
    }
    let image = decode(&bytes).ok()?;
    image.has_alpha().then(|| image.into_rgba8())
}

fn clear_share(
    mesh: Mesh<'_>,
    part: MeshPart,
    texture: Texture<'_>,
    image: &RgbaImage,
) -> Option<f32> {
    let uvs = mesh.uv_sets().nth(texture.uv_set)?;
    let triangles = part.indices.len() / 3;
    let mut clear = 0;
    for probe in 0..PROBES {
        let first = part.indices.start + 3 * (probe * triangles / PROBES);
        let mut indices = mesh.indices().slice(first..first + 3).iter();
        let mut corner = || Some(Vec2::from(*uvs.get(indices.next()? as usize)?));
        let [a, b, c] = [corner()?, corner()?, corner()?];
        let in_square = (PROBE_STEP * (probe + 1) as f32).fract();
        let weights = if in_square.element_sum() > 1.0 { 1.0 - in_square } else { in_square };
        let uv =
            texture.transform().transform_point2(a + weights.x * (b - a) + weights.y * (c - a));
        let x = texel(uv.x, texture.wrap[0], image.width());
        let y = texel(uv.y, texture.wrap[1], image.height());
        let [.., alpha] = image.get_pixel_checked(x, y)?.0;
        clear += usize::from(alpha < HALF_ALPHA);
    }
    Some(clear as f32 / PROBES as f32)
}

fn texel(coordinate: f32, wrap: Wrap, size: u32) -> u32 {
    let wrapped = match wrap {
        Wrap::Repeat => coordinate.rem_euclid(1.0),
        Wrap::Mirror => 1.0 - (coordinate.rem_euclid(2.0) - 1.0).abs(),
        Wrap::Clamp => coordinate,
    };
    ((wrapped * size as f32) as u32).min(size.saturating_sub(1))
}
