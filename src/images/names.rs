//! When two names of a file or folder mean the same.

use std::ffi::OsStr;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

/// A material can name any file, but only these are ever copied or shown.
const IMAGE_EXTENSIONS: [&str; 17] = [
    "png", "jpg", "jpeg", "jpe", "tga", "dds", "bmp", "psd", "tif", "tiff", "gif", "webp", "ktx",
    "ktx2", "exr", "hdr", "pvr",
];

/// The files that hold a character.
const CHARACTER_EXTENSIONS: [&str; 3] = ["dae", "zae", "rig"];

/// Words that say what a folder holds, and not whose it is. Their plurals count too.
const KINDS_OF_FOLDER: &str = "texture tex map image img sourceimage picture pic bitmap material \
    skin model mesh anim animation clip character source src export dae collada scene art asset \
    resource media data file shared common hi high lo low res";

/// Names that Windows keeps for devices, with any extension. So are `COM` and `LPT` with a digit.
const DEVICES: [&str; 4] = ["CON", "PRN", "AUX", "NUL"];

/// A name, reduced to what comparing needs. The name itself cannot be read from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "bake", derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize))]
pub(crate) struct NameKey {
    /// Equal for names with the same bytes.
    pub exact: u64,
    /// Equal for names with the same [loose spelling](loosely).
    pub loose: u64,
}

impl NameKey {
    pub(crate) fn of(name: impl AsRef<OsStr>) -> Self {
        let name = name.as_ref();
        let loose = loosely(&name.to_string_lossy());
        Self { exact: xxh3_64(name.as_encoded_bytes()), loose: xxh3_64(loose.as_bytes()) }
    }
}

/// One spelling for all that a name turns into on its way through exporters, downloads and disks:
/// another letter case, another Unicode normal form, `%20` for a blank, or a form that Windows allows.
pub(crate) fn loosely(name: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(name).decode_utf8();
    let allowed = allowed_on_windows(decoded.as_deref().unwrap_or(name)).to_lowercase();
    if allowed.is_ascii() { allowed } else { allowed.nfc().collect() }
}

/// The name with `_` for what Windows refuses: some characters, a point or a blank at the end, and
/// the names of devices.
pub(crate) fn allowed_on_windows(name: &str) -> String {
    let is_refused = |c: char| c.is_control() || "<>:\"/\\|?*".contains(c);
    let mut allowed = name.replace(is_refused, "_");
    if allowed.is_empty() || allowed.ends_with(['.', ' ']) {
        allowed.pop();
        allowed.push('_');
    }
    let stem = allowed.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_port = matches!(
        stem.as_bytes(),
        [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']
    );
    if is_port || DEVICES.contains(&stem.as_str()) {
        allowed.insert(0, '_');
    }
    allowed
}

/// Whether a folder's loose name says only what kind of file is inside, as `textures_4k` does.
pub(crate) fn is_kind_of_folder(name: &str) -> bool {
    let is_kind = |word: &str| {
        let letters = word.trim_matches(|c: char| c.is_ascii_digit());
        let is_plural_or_same = |kind| matches!(letters.strip_prefix(kind), Some("" | "s" | "es"));
        // Sizes and levels of detail, as in `2k` and `lod1`, but not numbered characters.
        let is_variant = letters != word && ["k", "lod"].contains(&letters);
        is_variant || (letters == word && KINDS_OF_FOLDER.split(' ').any(is_plural_or_same))
    };
    name.split([' ', '_', '-']).all(is_kind)
}

/// The loose key of a file's name without its extension.
pub(crate) fn stem_key(file: impl AsRef<Path>) -> u64 {
    NameKey::of(file.as_ref().file_stem().unwrap_or_default()).loose
}

pub(crate) fn is_image(file: impl AsRef<Path>) -> bool {
    has_extension(file.as_ref(), &IMAGE_EXTENSIONS)
}

pub(crate) fn is_character(file: &Path) -> bool {
    has_extension(file, &CHARACTER_EXTENSIONS) && !is_hidden(file)
}

/// Whether the last name of a path starts with a point, as `.git` and `.Trash` do.
pub(crate) fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|own| extensions.iter().any(|one| own.eq_ignore_ascii_case(one)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_are_loosely_equal() {
        for (one, other) in [
            ("\u{c9}t\u{e9}.PNG", "e\u{301}te\u{301}.png"),
            ("my%20skin.png", "My Skin.png"),
            ("what?.png", "what_.png"),
            ("aux.png", "_aux.png"),
        ] {
            assert_eq!(loosely(one), loosely(other));
        }
        assert_ne!(loosely("skin.png"), loosely("skin2.png"));
    }

    #[test]
    fn names_that_windows_refuses_are_changed() {
        let names = ["a<b>|*.png", "maps.", "Com1.tga", "common.tga", ""];
        let allowed = ["a_b___.png", "maps_", "_Com1.tga", "common.tga", "_"];
        assert_eq!(names.map(allowed_on_windows), allowed);
    }
}
