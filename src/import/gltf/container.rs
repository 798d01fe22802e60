//! Finds the JSON and the binary chunk of a file.

use std::borrow::Cow;

use crate::diagnostic::{Code, Finding, Warnings};

const MAGIC: &[u8] = b"glTF";
const VERSION: usize = 2;
const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

pub(super) struct GltfChunks<'f> {
    pub json: Cow<'f, str>,
    pub binary: Option<&'f [u8]>,
}

pub(super) fn open<'f>(file: &'f [u8], warnings: &mut Warnings) -> Result<GltfChunks<'f>, Finding> {
    let (json, binary) = if file.starts_with(MAGIC) { split_glb(file)? } else { (file, None) };
    let json = json.strip_prefix(BYTE_ORDER_MARK).unwrap_or(json);
    let json = str::from_utf8(json).map(Cow::Borrowed).unwrap_or_else(|_| {
        warnings.add(Code::RepairedEncoding, None, || {
            "the JSON is not UTF-8, and its broken letters were replaced".into()
        });
        String::from_utf8_lossy(json)
    });
    Ok(GltfChunks { json, binary })
}

fn split_glb(file: &[u8]) -> Result<(&[u8], Option<&[u8]>), Finding> {
    let truncated = || {
        let message = format!("the file is cut short: it ends after {} bytes", file.len());
        Finding::new(Code::Truncated, None, message)
    };
    let word = |at: usize| {
        let bytes = file.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(truncated)?;
        Ok::<_, Finding>(u32::from_le_bytes(*bytes) as usize)
    };
    let (version, length) = (word(4)?, word(8)?);
    if version != VERSION {
        let message = format!("this is a GLB of version {version}, and only glTF 2.0 is read");
        return Err(Finding::new(Code::BadGltf, None, message));
    }
    let (mut json, mut binary) = (None, None);
    let mut at = HEADER_BYTES;
    // Some exporters get the whole length wrong, so what follows the two chunks is not looked at.
    while at < length && (json.is_none() || binary.is_none()) {
        let size = word(at)?;
        let rest = file.get(at + CHUNK_HEADER_BYTES..).ok_or_else(truncated)?;
        let chunk = rest.get(..size).ok_or_else(truncated)?;
        match &file[at + 4..at + CHUNK_HEADER_BYTES] {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
        at += CHUNK_HEADER_BYTES + size;
    }
    let json =
        json.ok_or_else(|| Finding::new(Code::BadGltf, None, "the GLB has no JSON chunk"))?;
    Ok((json, binary))
}
