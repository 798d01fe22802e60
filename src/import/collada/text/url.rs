//! The URLs by which elements refer to each other.

use std::borrow::Cow;

pub(crate) fn decode_url(url: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(url).decode_utf8().unwrap_or(Cow::Borrowed(url))
}

/// Looks up the id that a URL names: as it is written, then percent-decoded. The `#` is optional.
pub(crate) fn by_url<T>(url: &str, find: impl Fn(&str) -> Option<T>) -> Option<T> {
    let id = url_id(url);
    find(id).or_else(|| find(&decode_url(id))).or_else(|| find(url.strip_prefix('#')?))
}

/// Whether something stands before a URL's `#`.
pub(crate) fn has_file_part(url: &str) -> bool {
    url.trim().find('#').is_some_and(|at| at > 0)
}

pub(crate) fn url_id(url: &str) -> &str {
    url.trim().strip_prefix('#').unwrap_or(url.trim())
}
