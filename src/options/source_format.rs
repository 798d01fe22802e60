//! The formats that can be read, and their extensions.

use std::path::Path;

/// A format that rigbake reads. A folder gives the files of those that [`formats`](crate::Options::formats) lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SourceFormat {
    /// `.dae` and `.zae`.
    #[serde(alias = "dae")]
    Collada,
    /// `.glb`, `.gltf`, `.vrm` and `.vrma`. It needs the feature `gltf`.
    #[serde(alias = "glb", alias = "vrm")]
    Gltf,
    /// `.fbx`. It needs the feature `fbx`.
    Fbx,
    /// `.bvh`.
    Bvh,
}

impl SourceFormat {
    pub(crate) const ALL: [Self; 4] = [Self::Collada, Self::Gltf, Self::Fbx, Self::Bvh];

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
        let extension = path.extension()?;
        let has_it =
            |format: &Self| format.extensions().iter().any(|it| extension.eq_ignore_ascii_case(it));
        Self::ALL.into_iter().find(has_it)
    }
}
