//! Decodes an image file, within the limit on its size.

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, ImageReader};

use crate::diagnostic::limits;

#[derive(Clone, Copy)]
pub(crate) enum Undecodable {
    Unreadable,
    TooLarge,
}

pub(crate) fn decode(bytes: &[u8]) -> Result<DynamicImage, Undecodable> {
    // TGA is the one format that has no signature.
    let format = image::guess_format(bytes).unwrap_or(ImageFormat::Tga);
    let reader = || ImageReader::with_format(Cursor::new(bytes), format);
    let (width, height) = reader().into_dimensions().map_err(|_| Undecodable::Unreadable)?;
    if u64::from(width) * u64::from(height) > limits::IMAGE_PIXELS.most as u64 {
        return Err(Undecodable::TooLarge);
    }
    reader().decode().map_err(|_| Undecodable::Unreadable)
}
