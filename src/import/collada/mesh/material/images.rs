//! An `<image>`: the path of a file, or the file's bytes in the document itself.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::import::collada::document::{Document, XmlNode, child, is};
use crate::import::collada::mesh::library::{self, Library};
use crate::import::collada::text::url::decode_url;
use crate::import::embedded::{after, embedded_image, from_data_uri};
use crate::model::RawImage;

pub(super) fn read(image: XmlNode<'_>) -> Option<RawImage> {
    if let Some(bytes) = embedded_bytes(image) {
        return Some(embedded_image(&bytes));
    }
    let url = url_of(image).filter(|url| after(url, "data:").is_none())?;
    let path = decode_url(url).replace('\\', "/");
    let path = without_file_scheme(&path);
    (!path.is_empty()).then(|| RawImage { path: path.into(), embedded: None })
}

/// The bytes of every image that a document holds, by their hash.
pub(crate) fn all_embedded(document: &Document<'_>) -> HashMap<u64, Vec<u8>> {
    let mut found = HashMap::default();
    for name in ["library_images", "library_effects"] {
        for place in Library::new(document, name).places() {
            // A broken entry gave no texture, so nobody asks for its images.
            let _ = library::parse(document, place, |part| {
                let images = part.root.descendants().filter(|&node| is(node, "image"));
                found.extend(
                    images.filter_map(embedded_bytes).map(|bytes| (xxh3_64(&bytes), bytes)),
                );
                Ok(())
            });
        }
    }
    found
}

fn url_of(image: XmlNode<'_>) -> Option<&str> {
    let source = child(image, "init_from")?;
    Some(child(source, "ref").unwrap_or(source).text()?.trim())
}

/// COLLADA 1.4 has `<data>`, 1.5 has `<hex>`, and web exporters write a `data:` URI.
fn embedded_bytes(image: XmlNode<'_>) -> Option<Vec<u8>> {
    let hex = child(image, "data").or_else(|| child(child(image, "init_from")?, "hex"));
    let bytes = match hex.and_then(|element| element.text()) {
        Some(digits) => from_hex(digits)?,
        None => from_data_uri(url_of(image)?)?,
    };
    (!bytes.is_empty()).then_some(bytes)
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let mut digits = text.chars().filter(|c| !c.is_ascii_whitespace()).map(|c| c.to_digit(16));
    let mut bytes = Vec::with_capacity(text.len() / 2);
    while let Some(high) = digits.next() {
        let low = digits.next()?;
        bytes.push((16 * high? + low?) as u8);
    }
    Some(bytes)
}

/// A `file:` URL as a path. One that names a host keeps its two slashes.
fn without_file_scheme(url: &str) -> &str {
    let mut path = after(url, "file://localhost").or(after(url, "file:")).unwrap_or(url);
    // Exporters also write `file://` before a bare name, a drive or `./`.
    if path != url
        && let Some(rest) = path.strip_prefix("//")
    {
        let is_host = |first: &str| !(first.is_empty() || first.ends_with([':', '.']));
        if !rest.split_once('/').is_some_and(|(first, _)| is_host(first)) {
            path = rest;
        }
    }
    match path.as_bytes() {
        [b'/', b'a'..=b'z' | b'A'..=b'Z', b':', ..] => &path[1..],
        _ => path,
    }
}
