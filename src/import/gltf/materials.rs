//! Materials, with their textures, samplers and images.

use std::borrow::Cow;

use foldhash::HashMap;
use glam::{Affine2, Vec2};

use super::document::{GltfDocument, GltfList, Linked};
use super::json::{JsonObject, Parsed};
use crate::diagnostic::{Code, limits};
use crate::format::looks_v1::{DEFAULT_ALPHA_CUTOFF, TextureRole};
use crate::import::embedded::embedded_image;
use crate::model::{RawImage, RawMaterial, RawSampler, RawTexture};
use crate::runtime::{AlphaMode, Filter, Wrap};

/// These name a texture's image if it has no PNG or JPEG.
const IMAGE_EXTENSIONS: [&str; 4] =
    ["EXT_texture_webp", "KHR_texture_basisu", "EXT_texture_avif", "MSFT_texture_dds"];
/// What stands in for the glossiness in an image's alpha.
const MIDDLE_GLOSSINESS: f32 = 0.5;

// The numbers of OpenGL.
const NEAREST: usize = 9728;
const LINEAR: usize = 9729;
const NEAREST_MIPMAP_NEAREST: usize = 9984;
const LINEAR_MIPMAP_NEAREST: usize = 9985;
const NEAREST_MIPMAP_LINEAR: usize = 9986;
const CLAMP_TO_EDGE: usize = 33071;
const MIRRORED_REPEAT: usize = 33648;

/// The maps remember what has been read, and what has failed.
pub(super) struct GltfMaterials<'r, 'd> {
    document: &'r GltfDocument<'d>,
    pub used: Vec<RawMaterial>,
    positions: HashMap<usize, Option<usize>>,
    images: HashMap<usize, Parsed<RawImage>>,
}

impl<'r, 'd> GltfMaterials<'r, 'd> {
    pub(super) fn new(document: &'r GltfDocument<'d>) -> Self {
        Self {
            document,
            used: Vec::new(),
            positions: HashMap::default(),
            images: HashMap::default(),
        }
    }

    /// Where a material of the file is among the used ones, unless it is broken.
    pub(super) fn resolve(&mut self, index: usize) -> Option<usize> {
        if let Some(&known) = self.positions.get(&index) {
            return known;
        }
        let material = self.document.or_warn(Code::BadMaterial, "a material", self.material(index));
        let position = material.is_some().then_some(self.used.len());
        self.used.extend(material);
        self.positions.insert(index, position);
        position
    }

    fn material(&mut self, index: usize) -> Parsed<RawMaterial> {
        let json = self.document.entry(GltfList::Materials, index)?;
        json.check(limits::MATERIALS, self.used.len() + 1)?;
        let name = json.name()?;
        let glow = json.extension("KHR_materials_emissive_strength").unwrap_or_default();
        let glow = glow.number_or("emissiveStrength", 1.0)?;
        let emissive = json.array_or("emissiveFactor", [0.0; 3])?;
        let mut material = RawMaterial {
            name: if name.is_empty() { format!("material{index}").into() } else { name.into() },
            alpha_mode: match json.text("alphaMode").as_deref() {
                Some("MASK") => AlphaMode::Mask,
                Some("BLEND") => AlphaMode::Blend,
                _ => AlphaMode::Opaque,
            },
            alpha_cutoff: share(&json, "alphaCutoff", DEFAULT_ALPHA_CUTOFF)?,
            emissive: emissive.map(|part| (part as f32 * glow).clamp(0.0, f32::MAX)),
            normal_scale: json.object("normalTexture")?.number_or("scale", 1.0)?,
            occlusion_strength: share(&json.object("occlusionTexture")?, "strength", 1.0)?,
            is_unlit: json.extension("KHR_materials_unlit").is_some(),
            is_double_sided: json.is_true("doubleSided"),
            ..RawMaterial::default()
        };
        let specular = json.extension("KHR_materials_specular").unwrap_or_default();
        let mut textures = vec![
            (TextureRole::Normal, &json, "normalTexture"),
            (TextureRole::Occlusion, &json, "occlusionTexture"),
            (TextureRole::Emissive, &json, "emissiveTexture"),
            (TextureRole::Specular, &specular, "specularColorTexture"),
        ];
        let metal = json.object("pbrMetallicRoughness")?;
        let glossy = json.extension("KHR_materials_pbrSpecularGlossiness");
        let color = if let Some(glossy) = &glossy {
            let mut glossiness = share(glossy, "glossinessFactor", 1.0)?;
            if glossy.has("specularGlossinessTexture") {
                glossiness *= MIDDLE_GLOSSINESS;
                let message = "its image of glossiness was replaced by one roughness";
                self.document.warn(Code::SimplifiedMaterial, &json.pointer, message);
            }
            material.roughness = 1.0 - glossiness;
            textures.push((TextureRole::Color, glossy, "diffuseTexture"));
            textures.push((TextureRole::Specular, glossy, "specularGlossinessTexture"));
            glossy.array_or("diffuseFactor", [1.0; 4])?
        } else {
            material.metallic = share(&metal, "metallicFactor", 1.0)?;
            material.roughness = share(&metal, "roughnessFactor", 1.0)?;
            textures.push((TextureRole::Color, &metal, "baseColorTexture"));
            textures.push((TextureRole::MetallicRoughness, &metal, "metallicRoughnessTexture"));
            metal.array_or("baseColorFactor", [1.0; 4])?
        };
        material.color = color.map(|part| (part as f32).clamp(0.0, 1.0));
        material.opacity = material.color[3];
        for (role, owner, key) in textures.into_iter().filter(|(_, owner, key)| owner.has(key)) {
            let texture = owner.object(key).and_then(|usage| self.texture(&usage));
            material.textures[role as usize] =
                self.document.or_warn(Code::BadMaterial, "a texture", texture);
        }
        Ok(material)
    }

    fn texture(&mut self, usage: &JsonObject<'_>) -> Parsed<RawTexture> {
        let document = self.document;
        let texture = document.entry(GltfList::Textures, usage.required("index")?)?;
        let other = IMAGE_EXTENSIONS.iter().find_map(|name| texture.extension(name));
        let source = match other {
            Some(other) if !texture.has("source") => other.required("source")?,
            _ => texture.required("source")?,
        };
        let sampler = texture.whole("sampler")?.map(|it| document.entry(GltfList::Samplers, it));
        let placement = usage.extension("KHR_texture_transform").unwrap_or_default();
        Ok(RawTexture {
            image: self.images.entry(source).or_insert_with(|| image(document, source)).clone()?,
            uv_set: placement.whole("texCoord")?.or(usage.whole("texCoord")?).unwrap_or(0),
            sampler: sampler_of(&sampler.transpose()?.unwrap_or_default())?,
            transform: transform(&placement)?,
        })
    }
}

/// A number from 0 to 1.
fn share(owner: &JsonObject<'_>, key: &str, default: f32) -> Parsed<f32> {
    Ok(owner.number_or(key, default)?.clamp(0.0, 1.0))
}

/// Scales, turns and then shifts. The turn is anticlockwise on an image whose v runs down.
fn transform(placement: &JsonObject<'_>) -> Parsed<Affine2> {
    let [width, height] = placement.array_or("scale", [1.0; 2])?.map(|part| part as f32);
    let offset = placement.array_or("offset", [0.0; 2])?.map(|part| part as f32);
    let (sin, cos) = libm::sincosf(placement.number_or("rotation", 0.0)?);
    Ok(Affine2::from_cols(
        Vec2::new(cos, -sin) * width,
        Vec2::new(sin, cos) * height,
        offset.into(),
    ))
}

fn sampler_of(json: &JsonObject<'_>) -> Parsed<RawSampler> {
    let wrap = |number| match number {
        Some(CLAMP_TO_EDGE) => Wrap::Clamp,
        Some(MIRRORED_REPEAT) => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    let filter = |number| match number {
        Some(NEAREST | NEAREST_MIPMAP_NEAREST | NEAREST_MIPMAP_LINEAR) => Filter::Nearest,
        _ => Filter::Linear,
    };
    let minifying = json.whole("minFilter")?;
    Ok(RawSampler {
        wrap: [json.whole("wrapS")?, json.whole("wrapT")?].map(wrap),
        mag_filter: filter(json.whole("magFilter")?),
        min_filter: filter(minifying),
        mip_filter: match minifying {
            Some(NEAREST | LINEAR) => None,
            Some(NEAREST_MIPMAP_NEAREST | LINEAR_MIPMAP_NEAREST) => Some(Filter::Nearest),
            _ => Some(Filter::Linear),
        },
    })
}

/// Where an image's bytes are.
pub(super) enum ImageData<'b> {
    Embedded(Cow<'b, [u8]>),
    File(String),
}

pub(super) fn image_data<'b>(
    document: &'b GltfDocument<'_>,
    index: usize,
) -> Parsed<ImageData<'b>> {
    let json = document.entry(GltfList::Images, index)?;
    let bytes: Cow<'_, [u8]> = match json.whole("bufferView")? {
        Some(view) => document.view(view)?.0.into(),
        None => match Linked::of(&json, &json.text("uri").unwrap_or_default())? {
            Linked::Bytes(bytes) => bytes.into(),
            Linked::Path(path) if path.is_empty() => Cow::default(),
            Linked::Path(path) => {
                json.check(limits::NAME_BYTES, path.len())?;
                return Ok(ImageData::File(path));
            }
        },
    };
    if bytes.is_empty() {
        return Err(json.fault("the image is empty"));
    }
    document.spend(bytes.len(), &json.pointer)?;
    Ok(ImageData::Embedded(bytes))
}

fn image(document: &GltfDocument<'_>, index: usize) -> Parsed<RawImage> {
    Ok(match image_data(document, index)? {
        ImageData::Embedded(bytes) => embedded_image(&bytes),
        ImageData::File(path) => RawImage { path: path.into(), embedded: None },
    })
}
