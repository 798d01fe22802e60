//! Decodes an image file, within the limit on its size, and gives an image another's opacity.

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, ImageReader, Pixel, Rgba, RgbaImage};

use crate::diagnostic::limits;
use crate::runtime::OpacityChannel;

#[derive(Clone, Copy)]
pub(crate) enum Undecodable {
    Unreadable,
    TooLarge,
}

impl Undecodable {
    pub(crate) fn reason(self) -> String {
        match self {
            Self::Unreadable => "not a readable PNG, JPEG, TGA, BMP, DDS, GIF, TIFF or WebP".into(),
            Self::TooLarge => limits::IMAGE_PIXELS.exceeded(None).message,
        }
    }
}

/// The format of a file whose header is in order.
pub(super) fn check_header(bytes: &[u8]) -> Result<ImageFormat, Undecodable> {
    // TGA is the one format that has no signature.
    let format = image::guess_format(bytes).unwrap_or(ImageFormat::Tga);
    let reader = ImageReader::with_format(Cursor::new(bytes), format);
    let (width, height) = reader.into_dimensions().map_err(|_| Undecodable::Unreadable)?;
    if u64::from(width) * u64::from(height) > limits::IMAGE_PIXELS.most as u64 {
        return Err(Undecodable::TooLarge);
    }
    Ok(format)
}

pub(crate) fn decode(bytes: &[u8]) -> Result<DynamicImage, Undecodable> {
    let reader = ImageReader::with_format(Cursor::new(bytes), check_header(bytes)?);
    reader.decode().map_err(|_| Undecodable::Unreadable)
}

/// The colours, or else white, with a channel of the mask as their alpha. The result is as large as
/// the larger of the two.
pub(crate) fn with_opacity(
    colors: Option<DynamicImage>,
    mask: &DynamicImage,
    channel: OpacityChannel,
) -> RgbaImage {
    let white = || RgbaImage::from_pixel(1, 1, Rgba([u8::MAX; 4]));
    let (colors, mask) = (colors.map_or_else(white, DynamicImage::into_rgba8), mask.to_rgba8());
    let (width, height) = (if colors.len() > mask.len() { &colors } else { &mask }).dimensions();
    RgbaImage::from_fn(width, height, |x, y| {
        let texel = |image: &RgbaImage| {
            let scaled = |at: u32, own: u32, whole: u32| {
                (u64::from(at) * u64::from(own) / u64::from(whole)) as u32
            };
            let at = (scaled(x, image.width(), width), scaled(y, image.height(), height));
            image.get_pixel_checked(at.0, at.1).copied().unwrap_or(Rgba([u8::MAX; 4]))
        };
        let (Rgba([red, green, blue, _]), mask) = (texel(&colors), texel(&mask));
        let alpha = match channel {
            OpacityChannel::Alpha => mask[3],
            OpacityChannel::Luminance => mask.to_luma()[0],
            OpacityChannel::InverseAlpha => u8::MAX - mask[3],
            OpacityChannel::InverseLuminance => u8::MAX - mask.to_luma()[0],
        };
        Rgba([red, green, blue, alpha])
    })
}
