//! What a user can say about a material.

use serde::de::{Deserialize, Deserializer, Error};

use crate::runtime::{AlphaMode, OpacityChannel};

/// What a file cannot tell about a material, or tells wrongly. What is not set stays as it was read.
///
/// ```
/// use rigbake::AlphaMode;
/// use rigbake::batch::{MaterialSettings, Options};
///
/// let hair = MaterialSettings::new().material("Hair").alpha_mode(AlphaMode::Mask);
/// let options = Options::new().meshes(true).material_settings([hair]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct MaterialSettings {
    pub(crate) material: Option<String>,
    pub(crate) alpha_mode: Option<AlphaMode>,
    pub(crate) alpha_cutoff: Option<f32>,
    pub(crate) opacity: Option<f32>,
    pub(crate) opacity_channel: Option<OpacityChannel>,
    pub(crate) metallic: Option<f32>,
    pub(crate) roughness: Option<f32>,
    pub(crate) unlit: Option<bool>,
    pub(crate) double_sided: Option<bool>,
    pub(crate) vertex_colors: Option<bool>,
}

impl MaterialSettings {
    /// Settings for every material of a file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Narrows them to the material with this name or id.
    #[must_use]
    pub fn material(self, name: impl Into<String>) -> Self {
        Self { material: Some(name.into()), ..self }
    }

    /// Says what the material's alpha does.
    #[must_use]
    pub fn alpha_mode(self, mode: AlphaMode) -> Self {
        Self { alpha_mode: Some(mode), ..self }
    }

    /// Cuts holes where alpha is below this. It implies [`AlphaMode::Mask`].
    #[must_use]
    pub fn alpha_cutoff(self, cutoff: f32) -> Self {
        Self { alpha_cutoff: Some(cutoff), ..self }
    }

    /// From 0, invisible, to 1. Less than 1 implies [`AlphaMode::Blend`].
    #[must_use]
    pub fn opacity(self, opacity: f32) -> Self {
        Self { opacity: Some(opacity), ..self }
    }

    /// Says how the separate opacity image is read.
    #[must_use]
    pub fn opacity_channel(self, channel: OpacityChannel) -> Self {
        Self { opacity_channel: Some(channel), ..self }
    }

    /// From 0, no metal, to 1.
    #[must_use]
    pub fn metallic(self, metallic: f32) -> Self {
        Self { metallic: Some(metallic), ..self }
    }

    /// From 0, a mirror, to 1, matt.
    #[must_use]
    pub fn roughness(self, roughness: f32) -> Self {
        Self { roughness: Some(roughness), ..self }
    }

    /// Whether the colour is shown as it is, without lighting.
    #[must_use]
    pub fn unlit(self, is_unlit: bool) -> Self {
        Self { unlit: Some(is_unlit), ..self }
    }

    /// Whether the backs of triangles are drawn too.
    #[must_use]
    pub fn double_sided(self, is_double_sided: bool) -> Self {
        Self { double_sided: Some(is_double_sided), ..self }
    }

    /// With `false`, the material's faces lose their vertex colours, which were only a mask.
    #[must_use]
    pub fn vertex_colors(self, keep: bool) -> Self {
        Self { vertex_colors: Some(keep), ..self }
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let shares = [
            ("alpha cut-off", self.alpha_cutoff),
            ("opacity", self.opacity),
            ("metallic value", self.metallic),
            ("roughness", self.roughness),
        ];
        for (what, value) in shares {
            if let Some(value) = value.filter(|value| !(0.0..=1.0).contains(value)) {
                return Err(format!("a material's {what} must be from 0 to 1, not {value}"));
            }
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for AlphaMode {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        one_of(&Self::ALL, Self::as_str, deserializer)
    }
}

impl<'de> Deserialize<'de> for OpacityChannel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        one_of(&Self::ALL, Self::as_str, deserializer)
    }
}

fn one_of<'de, T: Copy, D: Deserializer<'de>>(
    choices: &[T],
    spell: fn(T) -> &'static str,
    deserializer: D,
) -> Result<T, D::Error> {
    let written = String::deserialize(deserializer)?;
    choices.iter().copied().find(|&choice| spell(choice) == written).ok_or_else(|| {
        let spellings: Vec<_> = choices.iter().map(|&choice| spell(choice)).collect();
        Error::custom(format!("expected one of {spellings:?}"))
    })
}
