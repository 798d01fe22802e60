//! A texture's image, wrap and transform.

use foldhash::HashMap;
use glam::{Affine2, DAffine2};

use crate::diagnostic::limits;
use crate::import::embedded::embedded_image;
use crate::model::{RawImage, RawSampler, RawTexture};
use crate::runtime::Wrap;

/// The image's bytes, which are empty unless the file holds them.
pub(super) fn content(texture: &ufbx::Texture) -> &[u8] {
    match &texture.video {
        Some(video) if texture.content.is_empty() => &video.content,
        _ => &texture.content,
    }
}

/// Remembers embedded images by where their bytes are, so that each is hashed once.
#[derive(Default)]
pub(super) struct FbxImages(HashMap<*const u8, RawImage>);

impl FbxImages {
    /// `None` if the texture leads to no image.
    pub(super) fn texture(&mut self, texture: &ufbx::Texture) -> Option<RawTexture> {
        let wrap = [texture.wrap_u, texture.wrap_v].map(|mode| match mode {
            ufbx::WrapMode::Repeat => Wrap::Repeat,
            ufbx::WrapMode::Clamp => Wrap::Clamp,
        });
        Some(RawTexture {
            image: self.image(texture)?,
            uv_set: 0,
            sampler: RawSampler { wrap, ..RawSampler::default() },
            transform: transform(&texture.texture_to_uv),
        })
    }

    fn image(&mut self, texture: &ufbx::Texture) -> Option<RawImage> {
        let bytes = content(texture);
        if !bytes.is_empty() {
            return Some(
                self.0.entry(bytes.as_ptr()).or_insert_with(|| embedded_image(bytes)).clone(),
            );
        }
        let of_video =
            texture.video.iter().flat_map(|it| [&it.relative_filename, &it.absolute_filename]);
        let mut paths =
            [&texture.relative_filename, &texture.absolute_filename].into_iter().chain(of_video);
        let path = paths.find(|path| (1..=limits::NAME_BYTES.most).contains(&path.len()))?;
        Some(RawImage { path: path.replace('\\', "/").into(), embedded: None })
    }
}

/// Programs apply a texture's scale and translation to the coordinates, so a scale of 2 repeats the
/// image twice. The file's origin is the bottom left corner, and the model's the top left.
fn transform(m: &ufbx::Matrix) -> Affine2 {
    let flip = DAffine2::from_cols_array(&[1.0, 0.0, 0.0, -1.0, 0.0, 1.0]);
    let own = DAffine2::from_cols_array(&[m.m00, m.m10, m.m01, m.m11, m.m03, m.m13]);
    let numbers = (flip * own * flip).to_cols_array().map(|number| number as f32 + 0.0);
    let transform = Affine2::from_cols_array(&numbers);
    if transform.is_finite() { transform } else { Affine2::IDENTITY }
}
