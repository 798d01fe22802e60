//! What a mesh's surface looks like.

use core::fmt;

use super::alpha::{AlphaMode, OpacityChannel};
use super::texture::Texture;
use crate::format::looks_v1::{
    BASIC_ROLES, DEFAULT_ALPHA_CUTOFF, LookRecord, SamplingRecord, TEXTURE_ROLES, TextureRole,
    UNLIT,
};
use crate::format::materials_v1::{DOUBLE_SIDED, MaterialRecord};

/// The colours and images of a [`MeshPart`](crate::MeshPart), in glTF's terms.
///
/// Colours are linear, except that a blob from 0.1.1 has them as its source did. A texture's values
/// are multiplied by the colour or number that goes with it.
///
/// ```
/// # let rig = rigbake::OwnedRig::open("examples/humanoid.rig")?;
/// let texture = rig.material(0).and_then(|material| material.color_texture()).ok_or("no texture")?;
/// let image = texture.find_image("samples/characters").ok_or("no image")?;
/// assert!(image.ends_with("humanoid.png"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Material<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) record: &'a MaterialRecord,
    /// A blob from 0.1.1 has none.
    pub(crate) look: Option<&'a LookRecord>,
    pub(crate) look_text: &'a [u8],
}

impl<'a> Material<'a> {
    /// The material's identifier in its source file. Two materials share it if meshes use it with
    /// different coordinate sets.
    pub fn id(self) -> Option<&'a str> {
        self.record.id.text(self.text)
    }

    /// The name that the artist saw, else the id.
    pub fn name(self) -> &'a str {
        self.record.name.text(self.text).or(self.id()).unwrap_or_default()
    }

    /// Red, green, blue and the [opacity](Self::opacity): glTF's base colour factor.
    pub fn base_color(self) -> [f32; 4] {
        let [red, green, blue, _] = self.color();
        [red, green, blue, self.opacity()]
    }

    /// Red, green and blue, and the alpha that the source gave the colour, which has no effect.
    /// It is white where a texture gives the colour.
    pub fn color(self) -> [f32; 4] {
        self.record.color
    }

    /// From 0, invisible, to 1, opaque.
    pub fn opacity(self) -> f32 {
        self.record.opacity
    }

    /// Whether the surface is opaque, has holes, or is blended.
    pub fn alpha_mode(self) -> AlphaMode {
        match self.look {
            Some(look) => {
                AlphaMode::ALL.get(usize::from(look.alpha_mode)).copied().unwrap_or_default()
            }
            None if self.opacity() < 1.0 => AlphaMode::Blend,
            None => AlphaMode::Opaque,
        }
    }

    /// With [`AlphaMode::Mask`], the least alpha that is drawn.
    pub fn alpha_cutoff(self) -> f32 {
        self.look.map_or(DEFAULT_ALPHA_CUTOFF, |look| look.alpha_cutoff)
    }

    /// How the [opacity image](Self::opacity_texture) is read.
    pub fn opacity_channel(self) -> OpacityChannel {
        let number = self.look.map_or(0, |look| look.opacity_channel);
        OpacityChannel::ALL.get(usize::from(number)).copied().unwrap_or_default()
    }

    /// The red, green and blue light that the surface gives off.
    pub fn emissive(self) -> [f32; 3] {
        match self.look {
            Some(look) => look.emissive,
            None if self.emissive_texture().is_some() => [1.0; 3],
            None => [0.0; 3],
        }
    }

    /// From 0, no metal, to 1.
    pub fn metallic(self) -> f32 {
        self.look.map_or(0.0, |look| look.metallic)
    }

    /// From 0, a mirror, to 1, matt.
    pub fn roughness(self) -> f32 {
        self.look.map_or(1.0, |look| look.roughness)
    }

    /// What the x and y of the [normal map](Self::normal_texture) are multiplied by.
    pub fn normal_scale(self) -> f32 {
        self.look.map_or(1.0, |look| look.normal_scale)
    }

    /// How much the [occlusion image](Self::occlusion_texture) darkens, from 0 to 1.
    pub fn occlusion_strength(self) -> f32 {
        self.look.map_or(1.0, |look| look.occlusion_strength)
    }

    /// Whether the base colour is shown as it is, without lighting.
    pub fn is_unlit(self) -> bool {
        self.look.is_some_and(|look| look.flags & UNLIT != 0)
    }

    /// Whether the backs of triangles are drawn too.
    pub fn is_double_sided(self) -> bool {
        self.record.flags & DOUBLE_SIDED != 0
    }

    /// The image of the surface's colour.
    pub fn color_texture(self) -> Option<Texture<'a>> {
        self.texture(TextureRole::Color as usize)
    }

    /// The normal map, or the bump map: COLLADA does not tell them apart.
    pub fn normal_texture(self) -> Option<Texture<'a>> {
        self.texture(TextureRole::Normal as usize)
    }

    /// The image of the highlights' colour.
    pub fn specular_texture(self) -> Option<Texture<'a>> {
        self.texture(TextureRole::Specular as usize)
    }

    /// The image of the light that the surface gives off.
    pub fn emissive_texture(self) -> Option<Texture<'a>> {
        self.texture(TextureRole::Emissive as usize)
    }

    /// A separate image, whose [channel](Self::opacity_channel) takes the place of the colour
    /// image's alpha.
    pub fn opacity_texture(self) -> Option<Texture<'a>> {
        self.texture(TextureRole::Opacity as usize)
    }

    /// The image whose green is the roughness, and whose blue is the metallic value.
    pub fn metallic_roughness_texture(self) -> Option<Texture<'a>> {
        self.texture(TextureRole::MetallicRoughness as usize)
    }

    /// The image whose red says how much ambient light reaches the surface.
    pub fn occlusion_texture(self) -> Option<Texture<'a>> {
        self.texture(TextureRole::Occlusion as usize)
    }

    /// Each of the textures that the material has.
    pub fn textures(self) -> impl Iterator<Item = Texture<'a>> + Clone {
        (0..TEXTURE_ROLES).filter_map(move |role| self.texture(role))
    }

    fn texture(self, role: usize) -> Option<Texture<'a>> {
        let sampling = self.look.and_then(|look| look.samplings.get(role));
        let sampling = sampling.unwrap_or(&SamplingRecord::PLAIN);
        match role.checked_sub(BASIC_ROLES) {
            None => Texture::new(self.text, self.record.textures.get(role)?, sampling),
            Some(further) => {
                Texture::new(self.look_text, self.look?.textures.get(further)?, sampling)
            }
        }
    }
}

impl fmt::Debug for Material<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Material").field("name", &self.name()).finish()
    }
}
