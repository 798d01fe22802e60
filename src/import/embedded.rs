//! Files whose bytes stand in a source.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{HeldImage, RawImage};

/// How each kind of image file starts.
const SIGNATURES: [(&[u8], &str); 11] = [
    (b"\x89PNG", "png"),
    (b"\xFF\xD8\xFF", "jpg"),
    (b"DDS ", "dds"),
    (b"BM", "bmp"),
    (b"GIF8", "gif"),
    (b"II*\0", "tif"),
    (b"MM\0*", "tif"),
    (b"RIFF", "webp"),
    (b"8BPS", "psd"),
    (b"\xABKTX 20", "ktx2"),
    (b"\xABKTX", "ktx"),
];
/// TGA is the one format that has no signature.
const UNSIGNED_EXTENSION: &str = "tga";

/// An embedded image is named after its content, so that blobs can share a folder without a clash.
pub(crate) fn embedded_image(bytes: &[u8]) -> RawImage {
    let known = SIGNATURES.iter().find(|(signature, _)| bytes.starts_with(signature));
    let extension = known.map_or(UNSIGNED_EXTENSION, |(_, extension)| extension);
    let hash = xxh3_64(bytes);
    let embedded = Some(HeldImage { hash, outfit: None, entry: None });
    RawImage { path: format!("embedded-{hash:016x}.{extension}").into(), embedded }
}

pub(super) fn from_data_uri(url: &str) -> Option<Vec<u8>> {
    let (media_type, payload) = after(url, "data:")?.split_once(',')?;
    let is_base64 = media_type.to_ascii_lowercase().ends_with(";base64");
    // Nearly every URI is plain, and this is much faster.
    if is_base64 && let Ok(bytes) = STANDARD_NO_PAD.decode(payload.trim_end_matches('=')) {
        return Some(bytes);
    }
    let mut bytes: Vec<u8> = percent_encoding::percent_decode_str(payload).collect();
    if !is_base64 {
        return Some(bytes);
    }
    bytes.retain(|&byte| !byte.is_ascii_whitespace() && byte != b'=');
    STANDARD_NO_PAD.decode(bytes).ok()
}

/// The rest of a text that has this start, in any letter case.
pub(super) fn after<'t>(text: &'t str, start: &str) -> Option<&'t str> {
    let (own_start, rest) = text.split_at_checked(start.len())?;
    own_start.eq_ignore_ascii_case(start).then_some(rest)
}
