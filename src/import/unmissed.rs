//! Knows by their names the nodes that nobody misses in a character, so that leaving one out is no warning.

/// The words by which engines and their artists mark a box for culling or a shape for collisions.
const INVISIBLE_SHAPES: [&str; 14] = [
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
    "ubx",
    "ucp",
    "ucx",
    "usp",
];

fn has_word(name: &str, words: &[&str]) -> bool {
    let mut own = name.split(|c: char| !c.is_alphabetic());
    own.any(|word| words.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
}

/// Whether a node's mesh is never drawn.
pub(super) fn is_invisible_shape(name: &str) -> bool {
    has_word(name, &INVISIBLE_SHAPES) || name.eq_ignore_ascii_case("bounding_box")
}

/// Whether the motion of an empty node without children shows nowhere. The FBX plug-ins export a
/// camera or a light as such a node, and 3ds Max puts one on the floor below each Biped.
pub(super) fn is_marker(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["camera", "light", "footsteps"].iter().any(|word| name.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_word_marks_a_shape() {
        assert!(
            ["Bounds", "colMesh_1", "UCX_Body_00", "wall-colonly"].map(is_invisible_shape)
                == [true; 4]
        );
        assert!(
            ["Suspenders", "Collar", "Rebounds", "Box02"].map(is_invisible_shape) == [false; 4]
        );
    }
}
