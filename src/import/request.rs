//! What a reader is asked for. It never sees the user's options.

use super::places::NamedPlaces;
use crate::diagnostic::Finding;
use crate::model::{JointChoice, Outline};

/// What is not wanted is not even read, so a fault there costs nothing.
pub(crate) struct ReadRequest<'r> {
    /// Names the clips that have no name of their own.
    pub stem: &'r str,
    pub wants_clips: bool,
    pub wants_meshes: bool,
    pub wants_up_axis: bool,
    pub wants_unit: bool,
    pub choose_joints: &'r dyn Fn(&Outline<'_>) -> Result<JointChoice, Finding>,
    #[cfg_attr(not(feature = "gltf"), expect(dead_code, reason = "only glTF has side files"))]
    pub side_file: SideFiles<'r>,
    /// For a format without lines, where the places of its findings come from.
    #[cfg_attr(
        not(any(feature = "gltf", feature = "fbx")),
        expect(dead_code, reason = "only those name places")
    )]
    pub places: &'r NamedPlaces,
}

/// Gives the bytes of a file that the source names, by a path without URL escapes.
pub(crate) type SideFiles<'s> = &'s (dyn Fn(&str) -> Result<Vec<u8>, Finding> + Sync);
