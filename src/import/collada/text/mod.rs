//! From a file's bytes to XML: archives, and XML that is trimmed and repaired. Also
//! the parsers for its lists of numbers.

pub(crate) mod archive;
pub(crate) mod decimals;
mod groups;
pub(crate) mod indices;
pub(crate) mod sniff;
pub(crate) mod url;
pub(crate) mod xml;

use std::borrow::Cow;

use crate::diagnostic::{Finding, Warnings};
use crate::import::encoding;

/// A file's document as UTF-8. Places are offsets into it.
pub(crate) fn decode<'a>(
    file: &'a [u8],
    warnings: &mut Warnings,
) -> Result<Cow<'a, [u8]>, Finding> {
    if !archive::is_archive(file) {
        sniff::refuse_known_impostors(file)?;
        return encoding::to_utf8(file, warnings);
    }
    let mut zae = archive::Zae::open(file)?;
    let document = zae.document()?;
    let inflated = zae.inflate(document)?;
    sniff::refuse_known_impostors(&inflated)?;
    Ok(encoding::to_utf8(&inflated, warnings)?.into_owned().into())
}
