//! Textures, made small and turned into a format that browsers show.
//!
//! Every image is decoded and encoded again, so nothing but its pixels reaches the page.

use std::collections::HashMap;
use std::io::Cursor;

use image::{DynamicImage, GrayImage, ImageFormat, Luma};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

use super::store::{ItemId, Store, base64};
use crate::batch::images::originals::{ImagePlace, OriginalReader};
use crate::export::pixels::{Undecodable, decode};
use crate::runtime::{AlphaMode, Material, OpacityChannel, Texture};

/// In pixels.
const LONGEST_SIDES: [u32; 4] = [1024, 512, 256, 128];
/// An image of up to this many pixels stays lossless, since JPEG would smear a colour palette.
const MOST_LOSSLESS_PIXELS: u32 = 64 * 64;

/// What the page takes from an image. Opacity is a grey image of its own, since JPEG has no alpha,
/// and a browser forgets the colour of a clear texel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ImageUse {
    Color,
    Opacity(OpacityChannel),
}

impl ImageUse {
    /// The images that the page draws of a material: its colour, its opacity and its glow.
    pub(super) fn layers_of(material: Material<'_>) -> [Option<(Texture<'_>, Self)>; 3] {
        let opacity = match (material.alpha_mode(), material.opacity_texture()) {
            (AlphaMode::Opaque, _) => None,
            (_, Some(own)) => Some((own, Self::Opacity(material.opacity_channel()))),
            (_, None) => {
                material.color_texture().map(|it| (it, Self::Opacity(OpacityChannel::Alpha)))
            }
        };
        let [color, glow] = [material.color_texture(), material.emissive_texture()]
            .map(|it| Some((it?, Self::Color)));
        [color, opacity, glow]
    }
}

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
    by_place: HashMap<(ImagePlace, ImageUse), Embedded>,
    by_content: HashMap<(u128, ImageUse), Embedded>,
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

    pub(super) fn embed(
        &mut self,
        store: &mut Store,
        place: Option<&ImagePlace>,
        usage: ImageUse,
    ) -> Embedded {
        let place = place.ok_or(Omission::NotFound)?;
        if let Some(&known) = self.by_place.get(&(place.clone(), usage)) {
            return known;
        }
        let bytes = self.reader.read(place).map_err(|_| Omission::Unreadable)?;
        let embedded = *self.by_content.entry((xxh3_128(&bytes), usage)).or_insert_with(|| {
            let url =
                data_url(decode(&bytes)?, usage, self.longest_side).ok_or(Omission::Unreadable)?;
            store.add(&Value::from(url)).ok_or(Omission::NoRoom)
        });
        self.by_place.insert((place.clone(), usage), embedded);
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

fn data_url(mut image: DynamicImage, usage: ImageUse, longest_side: u32) -> Option<String> {
    if image.width().max(image.height()) > longest_side {
        image = image.thumbnail(longest_side, longest_side);
    }
    let image = match usage {
        ImageUse::Color => DynamicImage::from(image.into_rgb8()),
        ImageUse::Opacity(channel) => {
            let texels = image.into_rgba8();
            let opacity = |x, y| Luma([channel.opacity_of(texels.get_pixel(x, y).0)]);
            GrayImage::from_fn(texels.width(), texels.height(), opacity).into()
        }
    };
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
        let url = data_url(decode(tga.get_ref()).ok().unwrap(), ImageUse::Color, 128).unwrap();
        let jpeg = STANDARD.decode(url.strip_prefix("data:image/jpeg;base64,").unwrap()).unwrap();
        let shown = image::load_from_memory(&jpeg).unwrap().into_rgb8();
        assert_eq!(shown.dimensions(), (128, 64));
        assert!(shown.get_pixel(9, 9)[0].abs_diff(200) < 5);
    }
}
