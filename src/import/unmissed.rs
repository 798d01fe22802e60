//! Knows by their names the nodes that nobody misses in a character, so that leaving one out is no warning.

/// The words by which engines and their artists mark a box for culling or a shape for collisions.
const INVISIBLE_SHAPES: [&str; 10] = [
    "bbox",
    "boundingbox",
    "bounds",
    "colbox",
    "colcapsule",
    "collider",
    "collision",
    "colmesh",
    "colonly",
    "colsphere",
];
/// Unreal marks such shapes by how their names start.
const COLLISION_PREFIXES: [&str; 4] = ["UBX_", "UCP_", "UCX_", "USP_"];

fn words(name: &str) -> impl Iterator<Item = String> {
    name.split(|c: char| !c.is_alphabetic()).map(str::to_ascii_lowercase)
}

/// Whether a node's mesh is never drawn.
pub(super) fn is_invisible_shape(name: &str) -> bool {
    words(name).any(|word| INVISIBLE_SHAPES.contains(&word.as_str()))
        || COLLISION_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || name.eq_ignore_ascii_case("bounding_box")
}

/// Whether the motion of an empty node without children shows nowhere. The FBX plug-ins export a
/// camera or a light as such a node, and 3ds Max puts one on the floor below each Biped.
pub(super) fn is_marker(name: &str) -> bool {
    words(name)
        .any(|word| word.ends_with("light") || word.contains("camera") || word == "footsteps")
}

/// Whether a channel's target is the weight by which Maya blends a constraint or IK with a joint's
/// own keys. The keys that it exports already hold the result.
pub(super) fn is_blend_weight(target: &str) -> bool {
    let attribute = target.rsplit('/').next().unwrap_or_default();
    words(attribute).any(|word| word.starts_with("blend") || word.ends_with("blend"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_word_or_a_prefix_marks_a_shape() {
        assert_eq!(
            ["Bounds", "colMesh_1", "UCX_Body_00", "wall-colonly"].map(is_invisible_shape),
            [true; 4]
        );
        assert_eq!(
            ["Pistol_USP", "Collar", "Rebounds", "Box02"].map(is_invisible_shape),
            [false; 4]
        );
    }

    #[test]
    fn a_socket_is_no_marker_and_a_rotation_no_weight() {
        assert_eq!(
            ["pointLight1", "Camera02", "Lightsaber_socket"].map(is_marker),
            [true, true, false]
        );
        assert_eq!(
            ["a/blendParent1", "a/ikBlend", "blender/rx"].map(is_blend_weight),
            [true, true, false]
        );
    }
}
