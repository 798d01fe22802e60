//! Materials, with their textures and samplers.

use foldhash::HashMap;
use glam::Affine2;
use serde_json::{Value, json};

use super::container::GlbWriter;
use super::images::ImageWriter;
use crate::diagnostic::text::quoted;
use crate::runtime::{AlphaMode, Filter, Material, Rig, Texture, Wrap};

/// A texture transform's axes count as square if their cosine is below this.
const RIGHT_ANGLE: f32 = 1e-4;

pub(super) struct MaterialWriter<'a, 'r> {
    rig: Rig<'a>,
    pub images: ImageWriter<'a, 'r>,
    /// By a material's position in the rig, and how many sets of coordinates its mesh has.
    numbers: HashMap<(Option<usize>, usize), usize>,
}

impl<'a, 'r> MaterialWriter<'a, 'r> {
    pub(super) fn new(rig: Rig<'a>, images: ImageWriter<'a, 'r>) -> Self {
        Self { rig, images, numbers: HashMap::default() }
    }

    /// The GLB's material for a part. glTF forbids a texture whose coordinates the mesh lacks.
    pub(super) fn number(
        &mut self,
        material: Option<usize>,
        uv_sets: usize,
        glb: &mut GlbWriter,
    ) -> usize {
        if let Some(&known) = self.numbers.get(&(material, uv_sets)) {
            return known;
        }
        let json = match material.and_then(|position| self.rig.material(position)) {
            Some(material) => self.json(material, uv_sets, glb),
            // glTF's own default is a metal.
            None => json!({ "name": "Default", "pbrMetallicRoughness": { "metallicFactor": 0 } }),
        };
        let number = glb.share("materials", json);
        self.numbers.insert((material, uv_sets), number);
        number
    }

    fn json(&mut self, material: Material<'a>, uv_sets: usize, glb: &mut GlbWriter) -> Value {
        let share = |number: f32| number.clamp(0.0, 1.0);
        let mut json = json!({
            "name": material.name(),
            "doubleSided": material.is_double_sided(),
            "pbrMetallicRoughness": {
                "baseColorFactor": material.base_color().map(share),
                "metallicFactor": share(material.metallic()),
                "roughnessFactor": share(material.roughness()),
            },
        });
        match material.alpha_mode() {
            AlphaMode::Opaque => {}
            AlphaMode::Blend => json["alphaMode"] = "BLEND".into(),
            AlphaMode::Mask => {
                json["alphaMode"] = "MASK".into();
                json["alphaCutoff"] = share(material.alpha_cutoff()).into();
            }
        }
        if material.is_unlit() {
            glb.extend(&mut json, "KHR_materials_unlit", json!({}));
        }
        self.add_textures(material, uv_sets, &mut json, glb);
        // Without its image, the factor would make the whole surface glow.
        if material.emissive_texture().is_some() == json.get("emissiveTexture").is_some() {
            let strength = material.emissive().into_iter().fold(1.0, f32::max);
            json["emissiveFactor"] =
                material.emissive().map(|part| share(part / strength))[..].into();
            if strength > 1.0 {
                let content = json!({ "emissiveStrength": strength });
                glb.extend(&mut json, "KHR_materials_emissive_strength", content);
            }
        }
        json
    }

    fn add_textures(
        &mut self,
        material: Material<'a>,
        uv_sets: usize,
        json: &mut Value,
        glb: &mut GlbWriter,
    ) {
        let usable = |texture: Option<Texture<'a>>| texture.filter(|it| it.uv_set < uv_sets);
        for texture in material.textures().filter(|it| it.uv_set >= uv_sets) {
            self.images.drop_image(texture, "a mesh that uses it has no coordinates for it");
        }
        let opacity = usable(material.opacity_texture())
            .filter(|_| material.alpha_mode() != AlphaMode::Opaque);
        let opacity = opacity.map(|texture| (texture, material.opacity_channel()));
        if let Some((texture, image)) =
            self.images.base_color(usable(material.color_texture()), opacity, glb)
        {
            json["pbrMetallicRoughness"]["baseColorTexture"] = self.usage(texture, image, glb);
        }
        let normal = usable(material.normal_texture()).filter(|&it| !self.images.is_bump_map(it));
        let mut plain = |texture: Option<Texture<'a>>, glb: &mut GlbWriter| {
            let texture = usable(texture)?;
            let image = self.images.plain(texture, glb)?;
            Some(self.usage(texture, image, glb))
        };
        if let Some(usage) = plain(material.metallic_roughness_texture(), glb) {
            json["pbrMetallicRoughness"]["metallicRoughnessTexture"] = usage;
        }
        if let Some(usage) = plain(normal, glb) {
            json["normalTexture"] = usage;
            json["normalTexture"]["scale"] = material.normal_scale().into();
        }
        if let Some(usage) = plain(material.occlusion_texture(), glb) {
            json["occlusionTexture"] = usage;
            json["occlusionTexture"]["strength"] =
                material.occlusion_strength().clamp(0.0, 1.0).into();
        }
        if let Some(usage) = plain(material.emissive_texture(), glb) {
            json["emissiveTexture"] = usage;
        }
        // glTF forbids highlights on an unlit material.
        if let Some(usage) =
            plain(material.specular_texture().filter(|_| !material.is_unlit()), glb)
        {
            glb.extend(json, "KHR_materials_specular", json!({ "specularColorTexture": usage }));
        }
    }

    fn usage(&mut self, texture: Texture<'_>, image: usize, glb: &mut GlbWriter) -> Value {
        let sampler = glb.share("samplers", sampler_json(texture));
        let index = glb.share("textures", json!({ "sampler": sampler, "source": image }));
        let mut usage = json!({ "index": index, "texCoord": texture.uv_set });
        let transform = texture.transform();
        if transform != Affine2::IDENTITY {
            let (across, down) = (transform.matrix2.x_axis, transform.matrix2.y_axis);
            if across.dot(down).abs() > RIGHT_ANGLE * across.length() * down.length() {
                let image = quoted(texture.file_name());
                self.images.dropped.insert(format!(
                    "the slant of the image {image}: glTF can only shift, turn and scale it"
                ));
            }
            // The turn is anticlockwise on an image whose v runs down.
            let rotation = libm::atan2f(-across.y, across.x);
            let (sine, cosine) = libm::sincosf(rotation);
            let content = json!({
                "offset": transform.translation.to_array(),
                "rotation": rotation,
                "scale": [across.length(), down.x * sine + down.y * cosine],
            });
            glb.extend(&mut usage, "KHR_texture_transform", content);
        }
        usage
    }
}

/// In the numbers of OpenGL.
fn sampler_json(texture: Texture<'_>) -> Value {
    let filter = |filter, mipmaps| match (filter, mipmaps) {
        (Filter::Nearest, None) => 9728,
        (Filter::Linear, None) => 9729,
        (Filter::Nearest, Some(Filter::Nearest)) => 9984,
        (Filter::Linear, Some(Filter::Nearest)) => 9985,
        (Filter::Nearest, Some(Filter::Linear)) => 9986,
        (Filter::Linear, Some(Filter::Linear)) => 9987,
    };
    let [across, down] = texture.wrap.map(|wrap| match wrap {
        Wrap::Repeat => 10497,
        Wrap::Mirror => 33648,
        Wrap::Clamp => 33071,
    });
    json!({
        "magFilter": filter(texture.mag_filter, None),
        "minFilter": filter(texture.min_filter, texture.mip_filter),
        "wrapS": across,
        "wrapT": down,
    })
}
