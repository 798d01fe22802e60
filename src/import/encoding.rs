//! Turns a file's bytes into text, by its byte order mark or the encoding that its XML declares.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use memchr::memmem;

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings};

/// How far the end of the XML declaration is looked for.
const DECLARATION_BYTES: usize = 256;

/// The document as valid UTF-8. One that already is UTF-8 is not copied.
pub(crate) fn to_utf8<'a>(
    bytes: &'a [u8],
    warnings: &mut Warnings,
) -> Result<Cow<'a, [u8]>, Finding> {
    refuse_wide_text(bytes)?;
    let (text, encoding, is_malformed) = declared(bytes, warnings).decode(bytes);
    if is_malformed {
        warnings.add(Code::RepairedEncoding, text.find(char::REPLACEMENT_CHARACTER), || {
            let name = encoding.name();
            format!("bytes that are not {name} were replaced: declare the file's true encoding")
        });
    }
    Ok(match text {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    })
}

/// These would otherwise be refused as another format, which hides the cure.
fn refuse_wide_text(bytes: &[u8]) -> Result<(), Finding> {
    let encoding = match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => "UTF-32",
        [1..=127, 0, 0, 0, ..] | [0, 0, 0, 1..=127, ..] => "UTF-32",
        [1..=127, 0, ..] | [0, 1..=127, ..] => "UTF-16 without a byte order mark",
        _ => return Ok(()),
    };
    Err(Finding::new(Code::BadEncoding, None, format!("the file is {encoding}: save it as UTF-8")))
}

/// The encoding that the XML declaration names, or else XML's default. A byte order mark hides the
/// declaration, and overrules the answer.
fn declared(bytes: &[u8], warnings: &mut Warnings) -> &'static Encoding {
    let Some(label) = label(bytes) else { return UTF_8 };
    let cause = match Encoding::for_label_no_replacement(label) {
        Some(encoding) if encoding.output_encoding() == encoding => return encoding,
        // That is UTF-16, in which the label could not have been read.
        Some(_) => "is not the file's",
        None => "is unknown",
    };
    warnings.add(Code::RepairedEncoding, None, || {
        let label = quoted(&String::from_utf8_lossy(label));
        format!("the encoding {label} {cause}, so UTF-8 was assumed")
    });
    UTF_8
}

fn label(bytes: &[u8]) -> Option<&[u8]> {
    let head = bytes.trim_ascii_start().strip_prefix(b"<?xml")?;
    let length = head.iter().take(DECLARATION_BYTES).position(|&byte| byte == b'>')?;
    let declaration = &head[..length];
    let attribute = &declaration[memmem::find(declaration, b"encoding")?..];
    attribute.split(|byte| matches!(byte, b'"' | b'\'')).nth(1)
}
