//! The limits that keep any input within bounded time and memory.

use super::code::Code;
use super::finding::{Finding, Place};

#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub most: usize,
    what: &'static str,
}

const fn limit(most: usize, what: &'static str) -> Limit {
    Limit { most, what }
}

pub(crate) const FILE_BYTES: Limit = limit(1 << 30, "bytes in a file");
pub(crate) const FILE_CHAIN: Limit = limit(16, "files that each need the next");
pub(crate) const INFLATED_BYTES: Limit = limit(1 << 28, "bytes inflated from a .zae");
pub(crate) const ENTITY_BYTES: Limit = limit(1 << 20, "bytes expanded from entities");
pub(crate) const XML_DEPTH: Limit = limit(16_384, "levels of nested elements");
pub(crate) const XML_NODES: Limit = limit(16_000_000, "elements and attributes read");
pub(crate) const ATTRIBUTES: Limit = limit(64, "attributes on one element");
#[cfg(feature = "gltf")]
pub(crate) const JSON_MEMBERS: Limit = limit(1_024, "members of a JSON object that is read");
pub(crate) const VALUES: Limit =
    limit(36_000_000, "numbers and names in one array, or in all beyond one per byte of the file");
pub(crate) const SCENE_NODES: Limit = limit(1_000_000, "nodes and references after instancing");
pub(crate) const JOINTS: Limit = limit(65_535, "joints");
pub(crate) const SKINS: Limit = limit(65_535, "skins");
pub(crate) const SLOTS: Limit = limit(500_000, "slots in all skins");
pub(crate) const SEARCH_STEPS: Limit = limit(20_000_000, "steps in the search for nodes by name");
pub(crate) const NAME_BYTES: Limit = limit(1_024, "bytes in a name");
pub(crate) const STACK: Limit = limit(256, "transform elements or channels on one node");
pub(crate) const CLIPS: Limit = limit(4_096, "clips");
pub(crate) const CURVE_KEYS: Limit = limit(2_000_000, "keys in a curve");
pub(crate) const EXTENDED_VALUES: Limit = limit(8_000_000, "numbers in curves that repeat");
pub(crate) const CLIP_BYTES: Limit = limit(1 << 30, "bytes of clips in a blob");
pub(crate) const FILE_KEYS: Limit =
    limit(8_000_000, "keys in all clips, beyond a hundred per key of the file");
pub(crate) const MORPH_OFFSETS: Limit = limit(32_000_000, "vertices in all morph targets");
pub(crate) const MORPH_SAMPLES: Limit = limit(16_000_000, "samples of all morph weights' curves");

// Past one of these, only a face or a mesh is lost.
pub(crate) const MESHES: Limit = limit(65_535, "rigid meshes");
pub(crate) const MESH_VALUES: Limit = limit(400_000_000, "numbers in all meshes");
#[cfg(feature = "gltf")]
pub(crate) const GLTF_NUMBERS: Limit =
    limit(64_000_000, "numbers in a glTF file's skins, meshes or clips, beyond four per byte");
pub(crate) const MESH_BYTES: Limit = limit(1 << 30, "bytes of meshes in a blob");
pub(crate) const MESH_SLOTS: Limit = limit(65_535, "slots in a mesh's skin");
pub(crate) const MORPH_WEIGHTS: Limit = limit(65_535, "morph weights");
pub(crate) const CORNER_INDICES: Limit = limit(64, "inputs of a primitive");
pub(crate) const POLYGON_CORNERS: Limit = limit(4_096, "corners of a polygon");
pub(crate) const MATERIALS: Limit = limit(65_535, "materials");
pub(crate) const INFLUENCES: Limit = limit(64, "influences on a vertex");

// FBX. Past the last two, only a take is lost.
#[cfg(feature = "fbx")]
pub(crate) const FBX_MEMORY: Limit =
    limit(1 << 28, "bytes of memory to parse an FBX file, beyond 64 per byte of the file");
#[cfg(feature = "fbx")]
pub(crate) const FBX_DEPTH: Limit = limit(4_096, "levels of nested FBX nodes");
#[cfg(feature = "fbx")]
pub(crate) const FBX_LAYERS: Limit = limit(256, "layers in an FBX take");
#[cfg(feature = "fbx")]
pub(crate) const FBX_KEYS: Limit =
    limit(8_000_000, "keys sampled from all FBX takes, beyond 32 per key of the file");

// What the commands show. Placing one mesh many times costs a blob little, and them much.
#[cfg(feature = "cli")]
pub(crate) const POSED_ELEMENTS: Limit = limit(20_000_000, "vertices and triangles to print");

// Export. Past the first, only an image is lost.
#[cfg(feature = "export")]
pub(crate) const IMAGE_PIXELS: Limit = limit(1 << 26, "pixels of an image to export or show");
#[cfg(feature = "export")]
pub(crate) const EXPORTED_POSES: Limit =
    limit(200_000_000, "joints times frames in all clips to export");
#[cfg(feature = "export")]
pub(crate) const EXPORTED_CLIP_POSES: Limit =
    limit(12_000_000, "joints times frames in one clip to export");
#[cfg(feature = "export")]
pub(crate) const GLB_BYTES: Limit = limit(4_000_000_000, "bytes in a GLB");

impl Limit {
    pub(crate) fn check(self, count: usize, place: Place) -> Result<(), Finding> {
        if count <= self.most { Ok(()) } else { Err(self.exceeded(place)) }
    }

    #[cold]
    pub(crate) fn exceeded(self, place: Place) -> Finding {
        Finding::new(Code::Limit, place, format!("past the limit of {} {}", self.most, self.what))
    }
}

#[cfg(test)]
mod tests {

    #[test]
    fn the_manual_lists_every_limit() {
        let page = include_str!("../../docs/diagnostics.md").replace(',', "");
        let code: String = include_str!("limits.rs").split("#[cfg(test)]").take(1).collect();
        let arguments = code
            .split(" limit(")
            .skip(2)
            .map(|rest| rest.split_once("\");").unwrap().0.split_once(", \"").unwrap());
        assert!(arguments.clone().count() > 20);
        for (most, what) in arguments {
            let shifted = most
                .strip_prefix("1 << ")
                .map(|bits| (1_u64 << bits.parse::<u32>().unwrap()).to_string());
            let most = shifted.unwrap_or(most.replace('_', ""));
            assert!(page.contains(&format!("| {most} | {}", what.replace(',', ""))), "{what}");
        }
    }
}
