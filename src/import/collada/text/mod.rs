//! From a file's bytes to XML: archives, encodings, and XML that is trimmed and repaired. Also
//! the quick parsers for its lists of numbers.

pub(crate) mod archive;
pub(crate) mod decimals;
mod encoding;
mod groups;
pub(crate) mod indices;
pub(crate) mod sniff;
pub(crate) mod url;
pub(crate) mod xml;

use std::borrow::Cow;

use crate::diagnostic::{Finding, Warnings};

/// A file's document as UTF-8, which may still hold stray bytes. Places are offsets into it.
pub(crate) fn decode<'a>(
    file: &'a [u8],
    warnings: &mut Warnings,
) -> Result<Cow<'a, [u8]>, Finding> {
    let mut bytes = Cow::from(file);
    if archive::is_archive(file) {
        let mut zae = archive::Zae::open(file)?;
        let document = zae.document()?;
        bytes = zae.inflate(document)?.into();
    }
    sniff::refuse_known_impostors(&bytes)?;
    Ok(encoding::to_utf8(bytes, warnings))
}
