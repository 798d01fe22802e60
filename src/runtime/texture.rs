//! An image, and how it lies on a mesh.

use glam::Affine2;

use crate::format::looks_v1::{NO_MIPMAPS, SamplingRecord};
use crate::format::materials_v1::TextureRecord;

/// An image file, and how a material lays it on a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Texture<'a> {
    /// The source's path if that stays below the source, else its end, with `/` between folders.
    /// Blobs from 0.1.1 have the whole path. With `std`, `find_image` finds the file.
    pub path: &'a str,
    /// Which of the mesh's [coordinate sets](crate::Mesh::uv_sets) it takes.
    pub uv_set: usize,
    /// What lies outside 0 to 1, along u and along v.
    pub wrap: [Wrap; 2],
    /// The filter where a texel is larger than a pixel.
    pub mag_filter: Filter,
    /// The filter where a texel is smaller than a pixel.
    pub min_filter: Filter,
    /// The filter between mipmaps, unless none are to be used.
    pub mip_filter: Option<Filter>,
    /// As bits, so that textures are `Eq`.
    transform: [u32; 6],
}

/// What a texture shows outside the coordinates 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat = 0,
    /// The image and its mirror image in turn.
    Mirror = 1,
    /// The pixels of the nearest edge.
    Clamp = 2,
}

/// What a texture shows between the centres of its texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// A blend of the neighbours.
    #[default]
    Linear = 0,
    /// The nearest one, as pixel art needs.
    Nearest = 1,
}

impl<'a> Texture<'a> {
    /// There is none if the record has no path.
    pub(super) fn new(
        text: &'a [u8],
        record: &TextureRecord,
        sampling: &SamplingRecord,
    ) -> Option<Self> {
        let wrap = record.wrap.map(|number| match number {
            1 => Wrap::Mirror,
            2 => Wrap::Clamp,
            _ => Wrap::Repeat,
        });
        let filter = |number| match number {
            1 => Filter::Nearest,
            _ => Filter::Linear,
        };
        Some(Self {
            path: record.path.text(text)?,
            uv_set: record.uv_set.into(),
            wrap,
            mag_filter: filter(sampling.mag_filter),
            min_filter: filter(sampling.min_filter),
            mip_filter: (sampling.mip_filter != NO_MIPMAPS).then_some(filter(sampling.mip_filter)),
            transform: sampling.transform.map(f32::to_bits),
        })
    }

    /// Takes a mesh's coordinates to the image's, before they [wrap](Self::wrap).
    pub fn transform(self) -> Affine2 {
        Affine2::from_cols_array(&self.transform.map(f32::from_bits))
    }

    /// The last part of the path.
    pub fn file_name(self) -> &'a str {
        self.path.rsplit(['/', '\\', ':']).next().unwrap_or_default()
    }

    /// Where `--copy-images` puts the image, relative to the blob's folder. That is the path if it
    /// stays within a folder on every platform, else the file name. An engine with a file system of
    /// its own loads this.
    pub fn relative_path(self) -> &'a str {
        let is_plain =
            |part: &str| !part.trim_matches(['.', ' ']).is_empty() && !part.contains(['\\', ':']);
        if self.path.split('/').all(is_plain) { self.path } else { self.file_name() }
    }
}
