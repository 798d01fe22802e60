//! What a surface looks like, in glTF's terms. Every colour is linear.

use std::path::PathBuf;
use std::sync::Arc;

use glam::Affine2;

use crate::format::looks_v1::{DEFAULT_ALPHA_CUTOFF, TEXTURE_ROLES, TextureRole};
use crate::runtime::{AlphaMode, Filter, OpacityChannel, Wrap};

#[derive(Clone)]
pub(crate) struct RawMaterial {
    pub id: Arc<str>,
    pub name: Arc<str>,
    /// Its alpha is only passed on. The base colour's alpha is `opacity`.
    pub color: [f32; 4],
    pub opacity: f32,
    pub alpha_mode: AlphaMode,
    pub alpha_cutoff: f32,
    pub opacity_channel: OpacityChannel,
    pub emissive: [f32; 3],
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub is_unlit: bool,
    pub is_double_sided: bool,
    /// In the order of [`TextureRole`].
    pub textures: [Option<RawTexture>; TEXTURE_ROLES],
}

/// Plain matt white.
impl Default for RawMaterial {
    fn default() -> Self {
        Self {
            id: Arc::default(),
            name: Arc::default(),
            color: [1.0; 4],
            opacity: 1.0,
            alpha_mode: AlphaMode::Opaque,
            alpha_cutoff: DEFAULT_ALPHA_CUTOFF,
            opacity_channel: OpacityChannel::Alpha,
            emissive: [0.0; 3],
            metallic: 0.0,
            roughness: 1.0,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            is_unlit: false,
            is_double_sided: false,
            textures: Default::default(),
        }
    }
}

impl RawMaterial {
    pub(crate) fn texture(&self, role: TextureRole) -> Option<&RawTexture> {
        self.textures[role as usize].as_ref()
    }
}

#[derive(Clone)]
pub(crate) struct RawTexture {
    pub image: RawImage,
    pub uv_set: usize,
    pub sampler: RawSampler,
    /// From a mesh's coordinates to the image's. Both have their origin at the top left.
    pub transform: Affine2,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RawImage {
    pub path: Arc<str>,
    /// If a source holds the image's bytes itself, the path is made up.
    pub embedded: Option<HeldImage>,
}

/// An image whose bytes stand in a source.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct HeldImage {
    pub hash: u64,
    /// The source that holds it, from the input folder, if that is an outfit.
    pub outfit: Option<PathBuf>,
    /// Its number among the entries of that outfit, if that is an archive.
    pub entry: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct RawSampler {
    pub wrap: [Wrap; 2],
    pub mag_filter: Filter,
    pub min_filter: Filter,
    pub mip_filter: Option<Filter>,
}

impl Default for RawSampler {
    fn default() -> Self {
        Self {
            wrap: [Wrap::Repeat; 2],
            mag_filter: Filter::Linear,
            min_filter: Filter::Linear,
            mip_filter: Some(Filter::Linear),
        }
    }
}
