//! The images of a GLB, which may only be PNG and JPEG.
//!
//! A file of those formats keeps its compressed pixels, and loses its metadata, where editors leave
//! paths and names. Any other is decoded, and becomes a PNG.

use std::collections::BTreeSet;
use std::io::Cursor;
use std::path::Path;

use foldhash::HashMap;
use image::{DynamicImage, ImageFormat};
use img_parts::Bytes;
use img_parts::jpeg::{Jpeg, markers};
use img_parts::png::Png;
use serde_json::json;

use super::container::GlbWriter;
use super::pixels::{self, Undecodable};
use crate::diagnostic::text::quoted;
use crate::runtime::{OpacityChannel, Texture};

/// The chunks of a PNG that its pixels need.
const PIXEL_CHUNKS: [&[u8; 4]; 5] = [b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"];
const JPEG_END: [u8; 2] = [0xFF, markers::EOI];
/// Within the header of a JPEG's frame.
const COMPONENT_COUNT_AT: usize = 5;
/// The channels of a grey texel lie within this of each other, even in a JPEG.
const GREY: u8 = 8;

type ReadImage<'r> = &'r mut dyn FnMut(Texture<'_>) -> Option<Vec<u8>>;

pub(super) struct ImageWriter<'a, 'r> {
    read: ReadImage<'r>,
    /// By a texture's path.
    files: HashMap<&'a str, Option<Bytes>>,
    plain: HashMap<&'a str, Option<usize>>,
    bump_maps: HashMap<&'a str, bool>,
    /// By the paths of the colour and the opacity, and the number of the channel.
    merged: HashMap<(Option<&'a str>, &'a str, u8), Option<usize>>,
    /// By its buffer view, so that equal images under two names are one.
    numbers: HashMap<usize, usize>,
    pub missing: BTreeSet<String>,
    pub dropped: BTreeSet<String>,
}

impl<'a, 'r> ImageWriter<'a, 'r> {
    pub(super) fn new(read: ReadImage<'r>) -> Self {
        let (files, plain, bump_maps, merged, numbers, missing, dropped) = Default::default();
        Self { read, files, plain, bump_maps, merged, numbers, missing, dropped }
    }

    pub(super) fn drop_image(&mut self, texture: Texture<'_>, cause: &str) {
        self.dropped.insert(format!("the image {}: {cause}", quoted(texture.file_name())));
    }

    fn file(&mut self, texture: Texture<'a>) -> Option<Bytes> {
        let file =
            self.files.entry(texture.path).or_insert_with(|| (self.read)(texture).map(Bytes::from));
        if file.is_none() {
            self.missing
                .insert(format!("the image {}: it was not found", quoted(texture.file_name())));
        }
        file.clone()
    }

    fn decoded(&mut self, texture: Texture<'a>) -> Option<DynamicImage> {
        let file = self.file(texture)?;
        // The decoder would make up the rest.
        if file.starts_with(&[0xFF, markers::SOI])
            && memchr::memmem::find(&file, &JPEG_END).is_none()
        {
            self.drop_image(texture, "it is cut short");
            return None;
        }
        let decoded = pixels::decode(&file);
        decoded.inspect_err(|cause: &Undecodable| self.drop_image(texture, &cause.reason())).ok()
    }

    /// The number of a texture's own image, unless it is missing or unreadable.
    pub(super) fn plain(&mut self, texture: Texture<'a>, glb: &mut GlbWriter) -> Option<usize> {
        if let Some(&known) = self.plain.get(texture.path) {
            return known;
        }
        let file = without_metadata(self.file(texture)?).or_else(|| to_png(self.decoded(texture)?));
        let number = file.map(|(bytes, format)| self.add(texture, &bytes, format, glb));
        self.plain.insert(texture.path, number);
        number
    }

    /// COLLADA does not tell heights from normals, but only heights are grey.
    pub(super) fn is_bump_map(&mut self, texture: Texture<'a>) -> bool {
        if let Some(&known) = self.bump_maps.get(texture.path) {
            return known;
        }
        let is_grey = self.decoded(texture).is_some_and(|image| {
            let is_grey =
                |[red, green, blue]: [u8; 3]| red.abs_diff(green).max(red.abs_diff(blue)) <= GREY;
            !image.color().has_color() || image.into_rgb8().pixels().all(|texel| is_grey(texel.0))
        });
        if is_grey {
            self.drop_image(texture, "it is a map of heights, and glTF takes only normals");
        }
        self.bump_maps.insert(texture.path, is_grey);
        is_grey
    }

    /// The colour's image, with the opacity image in its alpha. The texture says how it is laid on.
    pub(super) fn base_color(
        &mut self,
        color: Option<Texture<'a>>,
        opacity: Option<(Texture<'a>, OpacityChannel)>,
        glb: &mut GlbWriter,
    ) -> Option<(Texture<'a>, usize)> {
        if let Some((opacity, channel)) = opacity {
            let lies_alike = |color: Texture<'_>| {
                (color.uv_set, color.transform()) == (opacity.uv_set, opacity.transform())
            };
            if !color.is_none_or(lies_alike) {
                self.drop_image(
                    opacity,
                    "its opacity lies otherwise than the colour, and glTF has one image for both",
                );
            } else if let Some(number) = self.merged(color, opacity, channel, glb) {
                return Some((color.unwrap_or(opacity), number));
            }
        }
        Some((color?, self.plain(color?, glb)?))
    }

    fn merged(
        &mut self,
        color: Option<Texture<'a>>,
        opacity: Texture<'a>,
        channel: OpacityChannel,
        glb: &mut GlbWriter,
    ) -> Option<usize> {
        let key = (color.map(|it| it.path), opacity.path, channel as u8);
        if let Some(&known) = self.merged.get(&key) {
            return known;
        }
        let file = self.decoded(opacity).and_then(|mask| {
            let colors = color.and_then(|color| self.decoded(color));
            to_png(pixels::with_opacity(colors, &mask, channel).into())
        });
        let number =
            file.map(|(bytes, format)| self.add(color.unwrap_or(opacity), &bytes, format, glb));
        self.merged.insert(key, number);
        number
    }

    fn add(
        &mut self,
        texture: Texture<'_>,
        bytes: &[u8],
        format: ImageFormat,
        glb: &mut GlbWriter,
    ) -> usize {
        let view = glb.view(bytes);
        *self.numbers.entry(view).or_insert_with(|| {
            let name =
                Path::new(texture.file_name()).file_stem().unwrap_or_default().to_string_lossy();
            glb.push(
                "images",
                json!({ "name": name, "mimeType": format.to_mime_type(), "bufferView": view }),
            )
        })
    }
}

/// It is `None` for a file that is no plain and whole PNG or JPEG.
fn without_metadata(file: Bytes) -> Option<(Bytes, ImageFormat)> {
    let format = pixels::check_header(&file).ok()?;
    let bytes = match format {
        ImageFormat::Png => {
            let mut png = Png::from_bytes(file).ok()?;
            png.chunks_mut().retain(|chunk| PIXEL_CHUNKS.contains(&&chunk.kind()));
            png.encoder().bytes()
        }
        ImageFormat::Jpeg => {
            let mut jpeg = Jpeg::from_bytes(file).ok()?;
            // APP0 and APP14 say how the colours are encoded.
            jpeg.segments_mut().retain(|segment| {
                !matches!(
                    segment.marker(),
                    markers::APP1..=markers::APP13 | markers::APP15 | markers::COM
                )
            });
            let is_cmyk = jpeg.segments().iter().any(|segment| {
                matches!(segment.marker(), markers::SOF0..=markers::SOF2)
                    && segment.contents().get(COMPONENT_COUNT_AT) == Some(&4)
            });
            // What follows the first end of an image is a second one, or somebody's notes.
            let bytes = jpeg.encoder().bytes();
            let ends_last =
                memchr::memmem::find(&bytes, &JPEG_END) == bytes.len().checked_sub(JPEG_END.len());
            (ends_last && !is_cmyk).then_some(bytes)?
        }
        _ => return None,
    };
    Some((bytes, format))
}

fn to_png(image: DynamicImage) -> Option<(Bytes, ImageFormat)> {
    let image: DynamicImage =
        if image.has_alpha() { image.into_rgba8().into() } else { image.into_rgb8().into() };
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, ImageFormat::Png).ok()?;
    Some((file.into_inner().into(), ImageFormat::Png))
}
