//! Textures, made small and turned into a format that browsers show.
//!
//! Every image is decoded and encoded again, so nothing but its pixels reaches the page.

use std::collections::HashMap;
use std::io::Cursor;

use image::{DynamicImage, ImageFormat};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

use super::store::{ItemId, Store, base64};
use crate::batch::images::originals::{ImagePlace, OriginalReader};
use crate::export::pixels::{Undecodable, decode};

/// In pixels.
const LONGEST_SIDES: [u32; 4] = [1024, 512, 256, 128];
/// An image of up to this many pixels stays lossless, since JPEG would smear a colour palette.
const MOST_LOSSLESS_PIXELS: u32 = 64 * 64;

/// Why an image is not in the page.
#[derive(Clone, Copy)]
pub(super) enum Omission {
    NotFound,
    Unreadable,
    TooLarge,
    NoRoom,
}

impl Omission {
    pub(super) fn reason(self) -> String {
        match self {
            Self::NotFound => "no usable file was found".into(),
            Self::Unreadable => Undecodable::Unreadable.reason(),
            Self::TooLarge => Undecodable::TooLarge.reason(),
            Self::NoRoom => "no room".into(),
        }
    }
}

type Embedded = Result<ItemId, Omission>;

pub(super) struct Images {
    reader: OriginalReader,
    by_place: HashMap<ImagePlace, Embedded>,
    by_content: HashMap<u128, Embedded>,
    longest_side: u32,
}

impl Images {
    /// Chooses a size at which `count` images fit into `room` bytes.
    pub(super) fn new(count: usize, room: usize) -> Self {
        // A JPEG in base64 takes about a byte for every three pixels.
        let fits = |side: &u32| (side * side / 3) as usize <= room / count.max(1);
        let [.., smallest] = LONGEST_SIDES;
        Self {
            reader: OriginalReader::default(),
            by_place: HashMap::new(),
            by_content: HashMap::new(),
            longest_side: LONGEST_SIDES.into_iter().find(fits).unwrap_or(smallest),
        }
    }

    pub(super) fn embed(&mut self, store: &mut Store, place: Option<&ImagePlace>) -> Embedded {
        let place = place.ok_or(Omission::NotFound)?;
        if let Some(&known) = self.by_place.get(place) {
            return known;
        }
        let bytes = self.reader.read(place).map_err(|_| Omission::Unreadable)?;
        let embedded = *self.by_content.entry(xxh3_128(&bytes)).or_insert_with(|| {
            let url = data_url(decode(&bytes)?, self.longest_side).ok_or(Omission::Unreadable)?;
            store.add(&Value::from(url)).ok_or(Omission::NoRoom)
        });
        self.by_place.insert(place.clone(), embedded);
        embedded
    }
}

impl From<Undecodable> for Omission {
    fn from(cause: Undecodable) -> Self {
        match cause {
            Undecodable::Unreadable => Self::Unreadable,
            Undecodable::TooLarge => Self::TooLarge,
        }
    }
}

fn data_url(mut image: DynamicImage, longest_side: u32) -> Option<String> {
    if image.width().max(image.height()) > longest_side {
        image = image.thumbnail(longest_side, longest_side);
    }
    // Games keep all sorts of masks in the alpha channel, so the page draws every surface opaque.
    let image = DynamicImage::from(image.into_rgb8());
    let is_small = image.width() * image.height() <= MOST_LOSSLESS_PIXELS;
    let format = if is_small { ImageFormat::Png } else { ImageFormat::Jpeg };
    let mut encoded = Cursor::new(Vec::new());
    image.write_to(&mut encoded, format).ok()?;
    Some(format!("data:{};base64,{}", format.to_mime_type(), base64(encoded.get_ref())))
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;
    use image::{Rgba, RgbaImage};

    use super::*;

    #[test]
    fn a_large_tga_becomes_a_small_opaque_jpeg() {
        let mut tga = Cursor::new(Vec::new());
        let clear_red = RgbaImage::from_pixel(512, 256, Rgba([200, 0, 0, 0]));
        clear_red.write_to(&mut tga, ImageFormat::Tga).unwrap();
        let url = data_url(decode(tga.get_ref()).ok().unwrap(), 128).unwrap();
        let jpeg = STANDARD.decode(url.strip_prefix("data:image/jpeg;base64,").unwrap()).unwrap();
        let shown = image::load_from_memory(&jpeg).unwrap().into_rgb8();
        assert_eq!(shown.dimensions(), (128, 64));
        assert!(shown.get_pixel(9, 9)[0].abs_diff(200) < 5);
    }
}
