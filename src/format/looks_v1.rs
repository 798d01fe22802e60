//! The looks section, version 1: what materials and meshes have beyond their own sections.

use bytemuck::{Pod, Zeroable};
use rkyv::with::InlineAsBox;
use rkyv::{Archive, Serialize};

use super::container::{Section, SectionId};
use super::error::{LoadError, ensure};
use super::materials_v1::TextureRecord;
use super::plain::Plain;
use super::records::{all_finite, every, table};

/// A material's flag.
pub(crate) const UNLIT: u16 = 1;
/// A mesh's flag.
pub(crate) const HIDDEN: u32 = 1;
/// As in glTF.
pub(crate) const DEFAULT_ALPHA_CUTOFF: f32 = 0.5;

/// What a texture is for. The first four are in the materials section, and the others here.
#[derive(Clone, Copy)]
pub(crate) enum TextureRole {
    Color,
    Normal,
    Specular,
    Emissive,
    Opacity,
    MetallicRoughness,
    Occlusion,
}

pub(crate) const TEXTURE_ROLES: usize = 7;
/// How many roles have their texture in the materials section.
pub(crate) const BASIC_ROLES: usize = 4;

#[derive(Archive, Serialize)]
pub(crate) struct LooksSection<'a> {
    #[rkyv(with = InlineAsBox)]
    pub text: &'a [u8],
    /// One per material.
    #[rkyv(with = InlineAsBox)]
    pub materials: &'a [Plain<LookRecord>],
    /// One per mesh.
    #[rkyv(with = InlineAsBox)]
    pub mesh_flags: &'a [Plain<u32>],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LookRecord {
    pub emissive: [f32; 3],
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub alpha_cutoff: f32,
    /// 0 opaque, 1 mask, 2 blend.
    pub alpha_mode: u8,
    /// 0 alpha, 1 luminance, 2 and 3 their inverses.
    pub opacity_channel: u8,
    pub flags: u16,
    pub textures: [TextureRecord; TEXTURE_ROLES - BASIC_ROLES],
    pub samplings: [SamplingRecord; TEXTURE_ROLES],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SamplingRecord {
    /// Three columns: where u goes, where v goes, and the offset.
    pub transform: [f32; 6],
    /// 0 linear, 1 nearest.
    pub mag_filter: u8,
    pub min_filter: u8,
    /// Also [`NO_MIPMAPS`].
    pub mip_filter: u8,
    pub reserved: u8,
}

pub(crate) const NO_MIPMAPS: u8 = 2;

impl SamplingRecord {
    /// No transform, and linear filters.
    pub(crate) const PLAIN: Self = Self {
        transform: [1.0, 0.0, 0.0, 1.0, 0.0, 0.0],
        mag_filter: 0,
        min_filter: 0,
        mip_filter: 0,
        reserved: 0,
    };
}

impl Section for ArchivedLooksSection<'_> {
    const ID: SectionId = SectionId { kind: 7, version: 1, is_required: false };
}

impl ArchivedLooksSection<'_> {
    /// A record or a string that is out of range reads as absent, so loading checks only that the
    /// arrays lie within the section.
    pub(crate) fn verify(&self, material_count: usize, mesh_count: usize) -> Result<(), LoadError> {
        let counts = (self.materials.len(), self.mesh_flags.len());
        ensure(counts == (material_count, mesh_count), "the number of looks")?;
        let is_sound = |look: &LookRecord| {
            all_finite(&look.emissive)
                && all_finite(&[look.metallic, look.roughness, look.alpha_cutoff])
                && all_finite(&[look.normal_scale, look.occlusion_strength])
                && every(&look.samplings, |sampling| all_finite(&sampling.transform))
                && every(&look.textures, |texture| texture.path.fits(self.text.len()))
        };
        let has_text = str::from_utf8(&self.text).is_ok();
        ensure(every(table(&self.materials), is_sound) && has_text, "a material's look")
    }
}
