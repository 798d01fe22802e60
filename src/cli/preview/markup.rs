//! Keeps users' text from becoming markup.

use crate::diagnostic::text::printable;

/// Text that stays text in XML and HTML, in an element or a quoted attribute.
pub(crate) fn escaped(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
