//! Turns an effect, with a material's parameters, into glTF's terms.

use std::sync::Arc;

use super::effect::{Effect, Shading, TextureUse};
use super::parameters::{Numbers, Parameter, Parameters};
use super::transparency::{NEGLIGIBLE, Sense};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Place, limits};
use crate::format::looks_v1::{TEXTURE_ROLES, TextureRole};
use crate::import::collada::asset::{authoring_tool, blender_version};
use crate::import::collada::document::Document;
use crate::import::collada::text::url::decode_url;
use crate::model::{RawImage, RawMaterial, RawSampler, RawTexture, srgb_to_linear};
use crate::runtime::{AlphaMode, OpacityChannel};

/// Blender's own default. Its exporter does not write the roughness.
const BLENDER_ROUGHNESS: f32 = 0.5;
/// The first Blender whose material colours are linear.
const LINEAR_BLENDER: (u32, u32) = (2, 50);
/// The slots whose textures a blob has no place for.
const UNHELD_SLOTS: [&str; 6] =
    ["shininess", "reflective", "reflectivity", "specularLevel", "displacement", "filterColor"];

/// What a file's exporter does in its own way.
#[derive(Clone, Copy)]
pub(super) struct ExporterHabits {
    /// Blender's own exporter from 2.50 on, and Godot's, write its linear colours and its alpha
    /// unchanged. They state no transparency for an opaque material.
    writes_blenders_values: bool,
    /// Maya's Blinn has no exponent, but the width of the highlight.
    has_eccentricity: bool,
    /// In 3ds Max the white of an opacity map is opaque, whatever mode its exporters write.
    has_white_opaque_maps: bool,
}

impl ExporterHabits {
    pub(super) fn of(document: &Document<'_>) -> Self {
        let tool = authoring_tool(document).unwrap_or_default();
        let lower_case = tool.to_ascii_lowercase();
        Self {
            writes_blenders_values: blender_version(&tool).is_some_and(|own| own >= LINEAR_BLENDER)
                || lower_case.contains("collada exporter for blender"),
            has_eccentricity: lower_case.contains("maya"),
            has_white_opaque_maps: ["3ds max", "3dsmax", "colladamax"]
                .iter()
                .any(|name| lower_case.contains(name)),
        }
    }
}

/// A material before a placement has said which coordinates its textures take.
#[derive(Clone, Default)]
pub(super) struct UnboundMaterial {
    pub material: RawMaterial,
    /// What each texture calls its coordinates.
    pub uv_symbols: [Arc<str>; TEXTURE_ROLES],
}

pub(super) struct MaterialReader<'r, 'a> {
    /// The whole file's.
    pub document: &'r Document<'a>,
    pub effect: &'r Effect,
    pub overrides: &'r Parameters,
    pub habits: ExporterHabits,
    /// Gives the image in `<library_images>` with an id.
    pub library_image: &'r dyn Fn(&str) -> Option<RawImage>,
    /// It reads every effect of the file, so it is asked only where the answer matters.
    pub sense: &'r dyn Fn() -> Sense,
}

/// The specified opacity of an effect that has a say in the [`Sense`] of its file.
pub(super) fn vote(effect: &Effect) -> Option<f32> {
    if effect.texture("transparent").is_some() {
        return None;
    }
    let no_overrides = Parameters::default();
    let values = |slot| finite(effect.numbers(slot, &no_overrides)?);
    let transparency = *values("transparency")?.first()?;
    Some(effect.opaque_mode.opacity(values("transparent").and_then(as_color), Some(transparency)))
}

fn finite(numbers: &Numbers) -> Option<&[f32]> {
    numbers.values.iter().all(|value| value.is_finite()).then_some(&numbers.values)
}

fn as_color(values: &[f32]) -> Option<[f32; 4]> {
    match *values {
        [red, green, blue] => Some([red, green, blue, 1.0]),
        [red, green, blue, alpha] => Some([red, green, blue, alpha]),
        _ => None,
    }
}

impl MaterialReader<'_, '_> {
    pub(super) fn read(&self) -> Result<UnboundMaterial, Finding> {
        let mut out = UnboundMaterial::default();
        let is_unlit = self.effect.shading == Shading::Constant;
        let color_slot = if is_unlit { "emission" } else { "diffuse" };
        self.add_texture(&mut out, TextureRole::Color, color_slot)?;
        self.add_texture(&mut out, TextureRole::Opacity, "transparent")?;
        if !is_unlit {
            self.add_texture(&mut out, TextureRole::Normal, "bump")?;
            self.add_texture(&mut out, TextureRole::Specular, "specular")?;
            self.add_texture(&mut out, TextureRole::Emissive, "emission")?;
            self.add_texture(&mut out, TextureRole::Occlusion, "ambient")?;
            self.set_lighting(&mut out.material);
        }
        let material = &mut out.material;
        material.is_unlit = is_unlit;
        material.color = self.linear_color(color_slot).unwrap_or(material.color);
        // Blender draws both sides by default, and its exporter never says so.
        material.is_double_sided = self.effect.is_double_sided || self.document.is_from_new_blender;
        self.set_alpha(material);
        self.warn_of_losses();
        Ok(out)
    }

    fn set_lighting(&self, material: &mut RawMaterial) {
        if material.texture(TextureRole::Emissive).is_some() {
            material.emissive = [1.0; 3];
        } else if let Some([red, green, blue, _]) = self.linear_color("emission") {
            material.emissive = [red, green, blue];
        }
        // 3ds Max locks the ambient map to the diffuse one. Only another image is an occlusion map.
        let image = |role| material.texture(role).map(|texture| &texture.image);
        if image(TextureRole::Occlusion) == image(TextureRole::Color) {
            material.textures[TextureRole::Occlusion as usize] = None;
        }
        if self.document.is_from_new_blender {
            // Only a Principled BSDF has an index of refraction. Any other writes its specularity here.
            let metallic = self.number("index_of_refraction").and(self.number("reflectivity"));
            material.metallic = metallic.unwrap_or(0.0).clamp(0.0, 1.0);
            material.roughness = BLENDER_ROUGHNESS;
        } else if let Some(roughness) = self.roughness() {
            material.roughness = roughness;
        }
    }

    /// There is none if the surface has no highlight.
    fn roughness(&self) -> Option<f32> {
        let is_lit = |[red, green, blue, _]: [f32; 4]| red.max(green).max(blue) > NEGLIGIBLE;
        let has_highlight =
            self.effect.texture("specular").is_some() || self.color("specular").is_some_and(is_lit);
        let shininess = self.number("shininess")?;
        if !has_highlight || shininess <= 0.0 {
            return None;
        }
        if self.habits.has_eccentricity && self.effect.shading == Shading::Blinn && shininess < 1.0
        {
            return Some(shininess);
        }
        // An exponent n matches microfacets with slopes of √(2 / (n + 2)), which is roughness squared.
        Some((2.0 / (shininess + 2.0)).sqrt().sqrt())
    }

    fn set_alpha(&self, material: &mut RawMaterial) {
        material.opacity = self.opacity();
        if let Some(texture) = material.texture(TextureRole::Opacity) {
            let is_color_image = material
                .texture(TextureRole::Color)
                .is_some_and(|color| color.image == texture.image);
            let channel = self.opacity_channel(&texture.image);
            // Exporters name the colour image here to say that its alpha counts, in any mode.
            if is_color_image {
                material.textures[TextureRole::Opacity as usize] = None;
            } else {
                material.opacity_channel = channel;
            }
            material.alpha_mode = AlphaMode::Mask;
        }
        if material.opacity < 1.0 {
            material.alpha_mode = AlphaMode::Blend;
        }
    }

    fn opacity_channel(&self, image: &RawImage) -> OpacityChannel {
        let path = image.path.to_ascii_lowercase();
        let lacks_alpha = path.ends_with(".jpg") || path.ends_with(".jpeg");
        let mode = self.effect.opaque_mode;
        match (mode.takes_luminance || lacks_alpha, mode.zero_is_opaque) {
            (true, true) if !self.habits.has_white_opaque_maps => OpacityChannel::InverseLuminance,
            (true, _) => OpacityChannel::Luminance,
            (false, true) => OpacityChannel::InverseAlpha,
            (false, false) => OpacityChannel::Alpha,
        }
    }

    fn opacity(&self) -> f32 {
        let transparency = self.number("transparency");
        let specified = self.effect.opaque_mode.opacity(self.color("transparent"), transparency);
        if specified > 1.0 - NEGLIGIBLE {
            return 1.0;
        }
        if self.document.is_from_new_blender {
            return specified;
        }
        let sense = match transparency.map(|_| (self.sense)()) {
            Some(Sense::Inverted) if self.habits.writes_blenders_values => Sense::Doubtful,
            sense => sense.unwrap_or(Sense::Specified),
        };
        if specified >= NEGLIGIBLE {
            return if sense == Sense::Inverted { 1.0 - specified } else { specified };
        }
        // Beside a texture, a factor of 0 says that the texture alone counts.
        if sense == Sense::Doubtful && self.effect.texture("transparent").is_none() {
            self.document.warn_at(Code::InvisibleMaterial, self.effect.place, || {
                "a material would be invisible, and was taken as opaque: the file's materials disagree on the sense of transparency".into()
            });
        }
        1.0
    }

    fn warn_of_losses(&self) {
        if self.effect.shading == Shading::Program {
            self.warn_of_loss(self.effect.place, "shader program");
        }
        for slot in UNHELD_SLOTS {
            if let Some(texture) = self.effect.texture(slot) {
                self.warn_of_loss(texture.place, &format!("<{slot}> texture"));
            }
        }
    }

    fn warn_of_loss(&self, place: Place, what: &str) {
        self.document.warn_at(Code::SimplifiedMaterial, place, || {
            format!("a material's {what} was left out, since a blob cannot hold it")
        });
    }

    fn values(&self, slot: &str) -> Option<&[f32]> {
        let numbers = self.effect.numbers(slot, self.overrides)?;
        let values = finite(numbers);
        if values.is_none() {
            self.document.warn_at(Code::BadMaterial, numbers.place, || {
                "a material's value is no finite number, and was ignored".into()
            });
        }
        values
    }

    fn number(&self, slot: &str) -> Option<f32> {
        self.values(slot)?.first().copied()
    }

    fn color(&self, slot: &str) -> Option<[f32; 4]> {
        as_color(self.values(slot)?)
    }

    fn linear_color(&self, slot: &str) -> Option<[f32; 4]> {
        let mut color = self.color(slot)?;
        if !self.habits.writes_blenders_values {
            color[..3].iter_mut().for_each(|channel| *channel = srgb_to_linear(*channel));
        }
        Some(color)
    }

    fn add_texture(
        &self,
        out: &mut UnboundMaterial,
        role: TextureRole,
        slot: &str,
    ) -> Result<(), Finding> {
        let Some(texture) = self.effect.texture(slot) else { return Ok(()) };
        let TextureUse { placement, place, .. } = *texture;
        limits::NAME_BYTES.check(texture.name.len().max(texture.uv_symbol.len()), place)?;
        let (name, mut sampler) = self.follow(&texture.name);
        limits::NAME_BYTES.check(name.len(), place)?;
        let image = (self.effect.images.get(name).cloned())
            .or_else(|| (self.library_image)(name))
            .or_else(|| (self.library_image)(&decode_url(name)));
        let Some(image) = image else {
            self.document.warn_at(Code::BadMaterial, place, || {
                format!("the texture {} leads to no image file, and was left out", quoted(name))
            });
            return Ok(());
        };
        limits::NAME_BYTES.check(image.path.len(), place)?;
        for (wrap, placed) in sampler.wrap.iter_mut().zip(placement.wrap) {
            *wrap = placed.unwrap_or(*wrap);
        }
        if let Some(setting) = placement.unheld {
            self.warn_of_loss(place, &format!("texture setting <{setting}>"));
        }
        if texture.has_layers {
            self.warn_of_loss(place, &format!("second <{slot}> texture"));
        }
        out.uv_symbols[role as usize] = texture.uv_symbol.clone();
        out.material.textures[role as usize] =
            Some(RawTexture { image, uv_set: 0, sampler, transform: placement.transform });
        Ok(())
    }

    /// A `<texture>` names a sampler, which names a surface or an image. Or it names an image itself.
    /// This gives the image's id, and the sampler's settings.
    fn follow<'n>(&'n self, texture_name: &'n str) -> (&'n str, RawSampler) {
        let layers = [&self.effect.parameters, self.overrides];
        let (mut name, mut sampler) = (texture_name, RawSampler::default());
        for parameters in layers {
            if let Some(Parameter::Sampler { source, settings }) = parameters.get(texture_name) {
                name = source.as_deref().unwrap_or(name);
                sampler = settings.unwrap_or(sampler);
            }
        }
        let surface_name = name;
        for parameters in layers {
            if let Some(Parameter::Surface { image }) = parameters.get(surface_name) {
                name = image;
            }
        }
        (name, sampler)
    }
}
