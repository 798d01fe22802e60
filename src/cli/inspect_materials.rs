//! What `rigbake inspect` says about a material.

use glam::Affine2;
use serde_json::{Map, Value, json};

use super::json;
use crate::runtime::{AlphaMode, Filter, Material, Texture, Wrap};

/// Its images or else its colour, and then what sets it apart from a plain opaque surface.
pub(super) fn material_line((index, material): (usize, Material<'_>)) -> String {
    let images: Vec<_> = material.textures().map(|texture| texture.path).collect();
    let mut facts = vec![if images.is_empty() {
        format!("colour {:.3?}", material.color())
    } else {
        images.join(", ")
    }];
    match material.alpha_mode() {
        AlphaMode::Opaque => {}
        AlphaMode::Mask => facts.push(format!("holes below alpha {}", material.alpha_cutoff())),
        AlphaMode::Blend => facts.push(format!("blended, opacity {:.3}", material.opacity())),
    }
    if material.emissive() != [0.0; 3] {
        facts.push(format!("emissive {:.3?}", material.emissive()));
    }
    if material.metallic() > 0.0 {
        facts.push(format!("metallic {:.2}", material.metallic()));
    }
    if material.roughness() < 1.0 {
        facts.push(format!("roughness {:.2}", material.roughness()));
    }
    let has_transform = material.textures().any(|one| one.transform() != Affine2::IDENTITY);
    let traits = [
        (has_transform, "transformed coordinates"),
        (material.is_unlit(), "unlit"),
        (material.is_double_sided(), "double-sided"),
    ];
    facts.extend(traits.into_iter().filter(|&(applies, _)| applies).map(|(_, text)| text.into()));
    format!("material #{index} {}: {}", material.name(), facts.join("; "))
}

pub(super) fn material_json(material: Material<'_>) -> Value {
    let mut object = json!({
        "id": material.id(),
        "name": material.name(),
        "color": json::vector(&material.color()),
        "opacity": json::number(material.opacity()),
        "alpha_mode": material.alpha_mode().as_str(),
        "alpha_cutoff": json::number(material.alpha_cutoff()),
        "opacity_channel": material.opacity_channel().as_str(),
        "emissive": json::vector(&material.emissive()),
        "metallic": json::number(material.metallic()),
        "roughness": json::number(material.roughness()),
        "normal_scale": json::number(material.normal_scale()),
        "occlusion_strength": json::number(material.occlusion_strength()),
        "is_unlit": material.is_unlit(),
        "is_double_sided": material.is_double_sided(),
    });
    let textures = [
        ("color", material.color_texture()),
        ("normal", material.normal_texture()),
        ("specular", material.specular_texture()),
        ("emissive", material.emissive_texture()),
        ("opacity", material.opacity_texture()),
        ("metallic_roughness", material.metallic_roughness_texture()),
        ("occlusion", material.occlusion_texture()),
    ];
    let mut samplers = Map::new();
    for (role, texture) in textures {
        object[format!("{role}_texture")] = json!(texture.map(|texture| texture.path));
        samplers.extend(texture.map(|texture| (role.into(), sampler_json(texture))));
    }
    object["samplers"] = samplers.into();
    object
}

fn sampler_json(texture: Texture<'_>) -> Value {
    let wrap = texture.wrap.map(|wrap| match wrap {
        Wrap::Repeat => "repeat",
        Wrap::Mirror => "mirror",
        Wrap::Clamp => "clamp",
    });
    let filter = |filter| match filter {
        Filter::Linear => "linear",
        Filter::Nearest => "nearest",
    };
    json!({
        "uv_set": texture.uv_set,
        "transform": json::vector(&texture.transform().to_cols_array()),
        "wrap": wrap,
        "mag_filter": filter(texture.mag_filter),
        "min_filter": filter(texture.min_filter),
        "mip_filter": texture.mip_filter.map(filter),
    })
}
