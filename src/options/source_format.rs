//! The formats that can be read, and their extensions.

use std::ffi::OsStr;
use std::ops::BitOr;
use std::path::Path;

use serde::de::{Deserialize, Deserializer, Error};

use super::one_or_more::OneOrMore;
use crate::diagnostic::text::quoted;

/// A set of the formats that rigbake reads, for [`Options::formats`](crate::Options::formats).
///
/// ```
/// use rigbake::batch::{Formats, Options};
///
/// let options = Options::new().formats(Formats::COLLADA | Formats::BVH);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Formats(u8);

impl Formats {
    /// `.dae` and `.zae`.
    pub const COLLADA: Self = Self::only(SourceFormat::Collada);
    /// `.glb`, `.gltf`, `.vrm` and `.vrma`. Reading them needs the feature `gltf`.
    pub const GLTF: Self = Self::only(SourceFormat::Gltf);
    /// `.fbx`. Reading it needs the feature `fbx`.
    pub const FBX: Self = Self::only(SourceFormat::Fbx);
    /// `.bvh`.
    pub const BVH: Self = Self::only(SourceFormat::Bvh);
    /// All of them.
    pub const ALL: Self = Self(Self::COLLADA.0 | Self::GLTF.0 | Self::FBX.0 | Self::BVH.0);

    const fn only(format: SourceFormat) -> Self {
        Self(1 << format as u8)
    }

    pub(crate) fn has(self, format: SourceFormat) -> bool {
        self.0 & Self::only(format).0 != 0
    }

    /// The formats in a list with commas. Each is `all`, `collada` or an extension.
    pub(crate) fn named(list: &str) -> Result<Self, String> {
        let one =
            |name: &str| match name.trim().trim_start_matches('.').to_ascii_lowercase().as_str() {
                "all" => Ok(Self::ALL),
                "collada" => Ok(Self::COLLADA),
                extension => SourceFormat::with_extension(extension.as_ref())
                    .map(Self::only)
                    .ok_or_else(|| {
                        format!(
                            "{} is no format: expected all, collada, gltf, fbx or bvh",
                            quoted(name)
                        )
                    }),
            };
        list.split(',').try_fold(Self(0), |formats, name| Ok(formats | one(name)?))
    }
}

impl BitOr for Formats {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl<'de> Deserialize<'de> for Formats {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::named(&OneOrMore::deserialize(deserializer)?.as_slice().join(","))
            .map_err(Error::custom)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SourceFormat {
    Collada,
    Gltf,
    Fbx,
    Bvh,
}

impl SourceFormat {
    const ALL: [Self; 4] = [Self::Collada, Self::Gltf, Self::Fbx, Self::Bvh];

    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Collada => &["dae", "zae"],
            Self::Gltf => &["glb", "gltf", "vrm", "vrma"],
            Self::Fbx => &["fbx"],
            Self::Bvh => &["bvh"],
        }
    }

    /// By the path's extension, in any letter case.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        Self::with_extension(path.extension()?)
    }

    fn with_extension(extension: &OsStr) -> Option<Self> {
        let has_it =
            |format: &Self| format.extensions().iter().any(|it| extension.eq_ignore_ascii_case(it));
        Self::ALL.into_iter().find(has_it)
    }
}
