//! Brings a document into UTF-8. One that already is UTF-8 is neither copied nor scanned.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use memchr::memmem;

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Warnings};

pub(crate) fn to_utf8<'a>(bytes: Cow<'a, [u8]>, warnings: &mut Warnings) -> Cow<'a, [u8]> {
    let mut warn = |message: String| warnings.add(Code::RepairedEncoding, None, || message);
    if let Some(text) = from_utf32(&bytes) {
        return text.into_bytes().into();
    }
    let (encoding, start) = match (Encoding::for_bom(&bytes), &*bytes) {
        (Some(marked), _) => marked,
        (None, [1..=127, 0, ..]) => (UTF_16LE, 0),
        (None, [0, 1..=127, ..]) => (UTF_16BE, 0),
        (None, _) => (declared(&bytes, &mut warn), 0),
    };
    if encoding != UTF_8 {
        let (text, is_malformed) = encoding.decode_without_bom_handling(&bytes[start..]);
        if let Cow::Owned(text) = text {
            // An editor that saves as UTF-8 leaves the declaration as it was. Text in a legacy
            // encoding is almost never valid UTF-8 by chance.
            let is_doubtful = encoding.is_single_byte() || is_malformed;
            if !(is_doubtful && encoding.is_ascii_compatible() && str::from_utf8(&bytes).is_ok()) {
                if is_malformed {
                    warn(format!("bytes that are not {} were replaced", encoding.name()));
                }
                return text.into_bytes().into();
            }
            warn(format!(
                "the file declares {}, but was read as the UTF-8 that it is",
                encoding.name()
            ));
        }
    }
    match bytes {
        Cow::Borrowed(bytes) => bytes[start..].into(),
        Cow::Owned(mut bytes) => {
            bytes.drain(..start);
            bytes.into()
        }
    }
}

/// The encoding of a file whose declaration can be read as ASCII.
fn declared(bytes: &[u8], warn: &mut impl FnMut(String)) -> &'static Encoding {
    let Some(label) = label(bytes) else { return UTF_8 };
    let label = String::from_utf8_lossy(label).trim().to_ascii_lowercase();
    let code_page = ["cp", "windows-", "ms"].iter().find_map(|prefix| label.strip_prefix(prefix));
    let standard = match code_page {
        Some("932") => "shift_jis",
        Some("936") => "gbk",
        Some("949") => "euc-kr",
        Some("950") => "big5",
        Some("874") => "windows-874",
        _ if label == "latin-1" => "latin1",
        _ => &label,
    };
    match Encoding::for_label_no_replacement(standard.as_bytes()) {
        Some(encoding) if encoding != UTF_16LE && encoding != UTF_16BE => return encoding,
        Some(_) => warn("the file declares UTF-16, but was read as the UTF-8 that it is".into()),
        None => warn(format!("the encoding {} is unknown, so UTF-8 was assumed", quoted(&label))),
    }
    UTF_8
}

fn label(bytes: &[u8]) -> Option<&[u8]> {
    let head = bytes.trim_ascii_start();
    let head = &head[..head.len().min(256)];
    let declaration = &head[..memchr::memchr(b'>', head)?];
    declaration.get(..5).filter(|opening| opening.eq_ignore_ascii_case(b"<?xml"))?;
    let attribute = &declaration[memmem::find(declaration, b"encoding")?..];
    attribute.split(|byte| matches!(byte, b'"' | b'\'')).nth(1)
}

/// encoding_rs leaves UTF-32 out, since the web does.
fn from_utf32(bytes: &[u8]) -> Option<String> {
    let (units, _) = bytes.as_chunks::<4>();
    let read = match units.first()? {
        [0xFF, 0xFE, 0, 0] | [b'<', 0, 0, 0] => u32::from_le_bytes,
        [0, 0, 0xFE, 0xFF] | [0, 0, 0, b'<'] => u32::from_be_bytes,
        _ => return None,
    };
    let chars = units.iter().map(|&unit| char::from_u32(read(unit)).unwrap_or('\u{fffd}'));
    Some(chars.skip_while(|&c| c == '\u{feff}').collect())
}
