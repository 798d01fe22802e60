//! Morph targets and their weights.

use std::sync::Arc;

/// How strongly some targets apply.
pub(crate) struct RawMorphWeight {
    /// Never empty.
    pub name: Arc<str>,
    pub default: f32,
    /// A stack of one `Weight` element, which channels drive. No joint has it.
    pub stack: usize,
}

/// A target as a reader gives it.
pub(crate) struct PointOffsets {
    pub weight: usize,
    /// One for each point of the mesh. All are finite.
    pub offsets: Vec<[f32; 3]>,
    /// What is added to each point's normal, if the source says so. A point past the list keeps its
    /// normal. Without a list, normals turn with the surface.
    pub normals: Option<Vec<[f32; 3]>>,
}

/// A target of welded vertices. It lists only those that it changes, in ascending order.
#[derive(Default)]
pub(crate) struct VertexOffsets {
    pub weight: usize,
    pub vertices: Vec<u32>,
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
}
