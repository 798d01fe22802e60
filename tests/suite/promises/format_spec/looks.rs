//! The looks of materials and meshes.

use rigbake::{AlphaMode, Filter, Material, OpacityChannel, OwnedRig};

use super::Seen;
use super::bytes::*;

const MODES: [AlphaMode; 3] = [AlphaMode::Opaque, AlphaMode::Mask, AlphaMode::Blend];
const CHANNELS: [OpacityChannel; 4] = [
    OpacityChannel::Alpha,
    OpacityChannel::Luminance,
    OpacityChannel::InverseAlpha,
    OpacityChannel::InverseLuminance,
];
const FILTERS: [Option<Filter>; 3] = [Some(Filter::Linear), Some(Filter::Nearest), None];

pub(super) fn check(rig: &OwnedRig, seen: &mut Seen) {
    let Some((_, [text, looks, mesh_flags])) = section(rig.as_bytes(), (7, 1), 0, [1, 268, 4])
    else {
        return;
    };
    let hidden = mesh_flags.iter().map(|flags| u32_at(flags, 0) == 1);
    assert!(hidden.eq(rig.meshes().map(|mesh| mesh.is_hidden())));
    assert_eq!(looks.len(), rig.materials().len());
    for (record, material) in looks.iter().zip(rig.materials()) {
        assert_eq!(floats(record, 0), material.emissive());
        assert_eq!(floats(record, 12), [material.metallic(), material.roughness()]);
        assert_eq!(floats(record, 20), [material.normal_scale(), material.occlusion_strength()]);
        assert_eq!(float(record, 28), material.alpha_cutoff());
        assert_eq!(MODES[usize::from(record[32])], material.alpha_mode());
        assert_eq!(CHANNELS[usize::from(record[33])], material.opacity_channel());
        assert_eq!(u16_at(record, 34), usize::from(material.is_unlit()));
        check_textures(record, &text, material, seen);
    }
}

fn check_textures(record: &[u8], text: &[&[u8]], material: Material<'_>, seen: &mut Seen) {
    let textures = [
        material.color_texture(),
        material.normal_texture(),
        material.specular_texture(),
        material.emissive_texture(),
        material.opacity_texture(),
        material.metallic_roughness_texture(),
        material.occlusion_texture(),
    ];
    for (at, texture) in [36, 48, 60].into_iter().zip(&textures[4..]) {
        assert_eq!(string(record, at, text), texture.map_or("", |texture| texture.path));
    }
    seen.note("opacity texture", material.opacity_texture().is_some());
    for (sampling, texture) in record[72..].chunks(28).zip(textures) {
        let Some(texture) = texture else { continue };
        assert_eq!(floats(sampling, 0), texture.transform().to_cols_array());
        assert_eq!(
            [24, 25, 26].map(|at| FILTERS[usize::from(sampling[at])]),
            [Some(texture.mag_filter), Some(texture.min_filter), texture.mip_filter]
        );
        seen.note("texture transform", float(sampling, 16) != 0.0);
    }
}
