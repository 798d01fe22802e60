//! Decodes an image file, within the limit on its size, and gives an image another's opacity.

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, ImageReader, Rgba, RgbaImage};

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
            Self::Unreadable => "it is damaged, or of a kind that rigbake cannot decode".into(),
            Self::TooLarge => limits::IMAGE_PIXELS.exceeded(None).message,
        }
    }
}

/// The format of a file whose header is in order.
pub(super) fn check_header(bytes: &[u8]) -> Result<ImageFormat, Undecodable> {
    // TGA is the one format that has no signature.
    let format = image::guess_format(bytes).unwrap_or(ImageFormat::Tga);
    let reader = ImageReader::with_format(Cursor::new(bytes), format);
    check_size(reader.into_dimensions().map_err(|_| Undecodable::Unreadable)?)?;
    Ok(format)
}

fn check_size((width, height): (u32, u32)) -> Result<(), Undecodable> {
    if u64::from(width) * u64::from(height) > limits::IMAGE_PIXELS.most as u64 {
        return Err(Undecodable::TooLarge);
    }
    Ok(())
}

pub(crate) fn decode(bytes: &[u8]) -> Result<DynamicImage, Undecodable> {
    if bytes.starts_with(b"DDS ") {
        return decode_dds(bytes).map(Into::into);
    }
    let reader = ImageReader::with_format(Cursor::new(bytes), check_header(bytes)?);
    reader.decode().map_err(|_| Undecodable::Unreadable)
}

/// The `image` crate reads few kinds of DDS, and none with its holes.
fn decode_dds(bytes: &[u8]) -> Result<RgbaImage, Undecodable> {
    let file = image_dds::ddsfile::Dds::read(bytes).map_err(|_| Undecodable::Unreadable)?;
    check_size((file.get_width(), file.get_height()))?;
    let mut image = image_dds::image_from_dds(&file, 0).map_err(|_| Undecodable::Unreadable)?;
    if image_dds::dds_image_format(&file).is_ok_and(|it| it == image_dds::ImageFormat::BC5RgUnorm) {
        // This kind holds normals, of which it stores only X and Y.
        for Rgba([red, green, blue, _]) in image.pixels_mut() {
            let [x, y] = [*red, *green].map(|it| f32::from(it) / 127.5 - 1.0);
            *blue = (((1.0 - x * x - y * y).max(0.0).sqrt() + 1.0) * 127.5) as u8;
        }
    }
    Ok(image)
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
        Rgba([red, green, blue, channel.opacity_of(mask.0)])
    })
}
