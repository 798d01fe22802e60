//! Decodes a blob's images for its materials.
//!
//! Bevy's own loader goes by a file's extension, keeps one sampler per path, and gives 16-bit and
//! grey images a format that a material cannot use. So images are decoded here, by their content,
//! to four bytes a texel. Blobs that use an equal image alike still share it.

use std::hash::BuildHasher;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use bevy::asset::{RenderAssetUsages, StrongHandle};
use bevy::image::{
    CompressedImageFormats, ImageAddressMode, ImageFilterMode, ImageSampler,
    ImageSamplerDescriptor, ImageType,
};
use bevy::platform::collections::HashMap;
use bevy::platform::hash::FixedHasher;
use bevy::prelude::*;
use image::{DynamicImage, ImageFormat, Rgba, RgbaImage, imageops};
use rigbake::{Filter, OpacityChannel, Texture, Wrap};

/// The channels of a grey texel lie within this of each other, even in a JPEG.
const GREY: u8 = 8;

/// The bytes of each image file that could be read, by its texture's relative path.
pub(crate) type ImageFiles<'a> = HashMap<&'a str, Vec<u8>>;

/// What an image's texels mean.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ImageRole<'a> {
    Color,
    /// A colour whose alpha comes from another image.
    ColorWithOpacity(Texture<'a>, OpacityChannel),
    /// White, with this image as its alpha.
    Opacity(OpacityChannel),
    Normal,
    Data,
}

#[derive(Resource, Clone)]
pub(crate) struct ImageStore {
    server: AssetServer,
    default_sampler: ImageSamplerDescriptor,
    compressed_formats: Arc<OnceLock<CompressedImageFormats>>,
    /// By a hash of all that an image was made from.
    known: Arc<Mutex<HashMap<u64, Weak<StrongHandle>>>>,
}

impl ImageStore {
    pub(crate) fn new(app: &App) -> Self {
        let plugin = app.get_added_plugins::<ImagePlugin>().into_iter().next();
        Self {
            server: app.world().resource::<AssetServer>().clone(),
            default_sampler: plugin
                .map_or_else(ImageSamplerDescriptor::linear, |it| it.default_sampler.clone()),
            compressed_formats: Arc::default(),
            known: Arc::default(),
        }
    }

    /// Says which compressed images the GPU takes.
    pub(crate) fn allow(&self, formats: CompressedImageFormats) {
        self.compressed_formats.get_or_init(|| formats);
    }

    /// It is `None` for an image that is missing or unreadable, and for a normal map that is grey.
    pub(crate) fn handle(
        &self,
        texture: Texture<'_>,
        role: ImageRole<'_>,
        files: &ImageFiles<'_>,
    ) -> Option<Handle<Image>> {
        let file = files.get(texture.relative_path())?;
        let mask = match role {
            ImageRole::ColorWithOpacity(opacity, _) => files.get(opacity.relative_path()),
            _ => None,
        };
        let sampler = self.sampler(texture);
        let key = FixedHasher.hash_one((file, mask, format!("{role:?}{sampler:?}")));
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(handle) = known().get(&key).and_then(Weak::upgrade) {
            return Some(Handle::Strong(handle));
        }
        let mut image = self.image(texture, role, file, mask)?;
        image.sampler = ImageSampler::Descriptor(sampler);
        let handle = self.server.add(image);
        if let Handle::Strong(strong) = &handle {
            let mut known = known();
            known.retain(|_, other| other.strong_count() > 0);
            known.insert(key, Arc::downgrade(strong));
        }
        Some(handle)
    }

    fn image(
        &self,
        texture: Texture<'_>,
        role: ImageRole<'_>,
        file: &[u8],
        mask: Option<&Vec<u8>>,
    ) -> Option<Image> {
        let is_srgb = !matches!(role, ImageRole::Normal | ImageRole::Data);
        let usage = RenderAssetUsages::default();
        let texels = match (decode(file), role) {
            (Ok(texels), ImageRole::Normal) if is_grey(&texels) => return None,
            (Ok(texels), ImageRole::Opacity(channel)) => {
                with_opacity(&RgbaImage::from_pixel(1, 1, Rgba([u8::MAX; 4])), &texels, channel)
            }
            (Ok(texels), ImageRole::ColorWithOpacity(_, channel)) => {
                match mask.map(|it| decode(it)) {
                    Some(Ok(mask)) => with_opacity(&texels, &mask, channel),
                    _ => texels,
                }
            }
            (Ok(texels), _) => texels,
            // The game may have switched on a format for the GPU, such as KTX2.
            (Err(error), _) => {
                let kind = ImageType::Extension(
                    Path::new(texture.path)
                        .extension()
                        .and_then(|it| it.to_str())
                        .unwrap_or_default(),
                );
                let image = Image::from_buffer(
                    file,
                    kind,
                    self.compressed_formats.get().copied().unwrap_or(CompressedImageFormats::NONE),
                    is_srgb,
                    ImageSampler::Default,
                    usage,
                );
                return image
                    .inspect_err(|_| error!("the image {:?} is left out: {error}", texture.path))
                    .ok();
            }
        };
        Some(Image::from_dynamic(texels.into(), is_srgb, usage))
    }

    /// A linear filter is what a blob says if its source said nothing, so the game's default wins then.
    fn sampler(&self, texture: Texture<'_>) -> ImageSamplerDescriptor {
        let [address_mode_u, address_mode_v] = texture.wrap.map(|wrap| match wrap {
            Wrap::Mirror => ImageAddressMode::MirrorRepeat,
            Wrap::Clamp => ImageAddressMode::ClampToEdge,
            _ => ImageAddressMode::Repeat,
        });
        let mut sampler = ImageSamplerDescriptor {
            address_mode_u,
            address_mode_v,
            ..self.default_sampler.clone()
        };
        for (wanted, filter) in [
            (texture.mag_filter, &mut sampler.mag_filter),
            (texture.min_filter, &mut sampler.min_filter),
        ] {
            if wanted == Filter::Nearest {
                // wgpu allows anisotropy only with linear filters.
                (*filter, sampler.anisotropy_clamp) = (ImageFilterMode::Nearest, 1);
            }
        }
        sampler
    }
}

fn decode(file: &[u8]) -> image::ImageResult<RgbaImage> {
    // TGA is the one format that has no signature.
    let format = image::guess_format(file).unwrap_or(ImageFormat::Tga);
    image::load_from_memory_with_format(file, format).map(DynamicImage::into_rgba8)
}

/// COLLADA does not tell heights from normals, but only heights are grey.
fn is_grey(image: &RgbaImage) -> bool {
    image
        .pixels()
        .all(|&Rgba([red, green, blue, _])| red.abs_diff(green).max(red.abs_diff(blue)) <= GREY)
}

/// The result is as large as the larger of the two.
fn with_opacity(colors: &RgbaImage, mask: &RgbaImage, channel: OpacityChannel) -> RgbaImage {
    let (width, height) = (if colors.len() > mask.len() { colors } else { mask }).dimensions();
    let [mut colors, mask] =
        [colors, mask].map(|it| imageops::resize(it, width, height, imageops::Nearest));
    colors
        .pixels_mut()
        .zip(mask.pixels())
        .for_each(|(texel, mask)| texel[3] = channel.opacity_of(mask.0));
    colors
}
