//! Triangles and weights.

use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::material::RawMaterial;
use super::morph::{RawMorphWeight, VertexOffsets};
use super::polygons::PolygonMesh;
use crate::diagnostic::Place;

/// Meshes refer to the other lists by position, since they can share entries.
#[derive(Default)]
pub(crate) struct RawMeshes {
    pub meshes: Vec<RawMesh>,
    /// What a reader fills in. Preparing the model turns each into the geometry of the same number.
    pub polygon_meshes: Vec<PolygonMesh>,
    pub geometries: Vec<RawGeometry>,
    pub weights: Vec<RawWeights>,
    pub morph_weights: Vec<RawMorphWeight>,
    pub materials: Vec<RawMaterial>,
}

/// One placement of a geometry.
pub(crate) struct RawMesh {
    pub name: Arc<str>,
    pub geometry: usize,
    pub attachment: Attachment,
    /// For each of the geometry's lists of faces.
    pub materials: Arc<[Option<usize>]>,
    pub is_hidden: bool,
    pub place: Place,
}

#[derive(Clone, Copy)]
pub(crate) enum Attachment {
    Skinned {
        skin: usize,
        weights: usize,
    },
    Rigid {
        joint: usize,
    },
    /// On no joint, so only the root matrix moves it. `world` is its node's, in the source's space.
    Loose {
        world: DAffine3,
    },
}

/// Welded vertices and their triangles.
#[derive(Default)]
pub(crate) struct RawGeometry {
    pub id: String,
    /// The source's positions, which is what weights are given for.
    pub points: Vec<[f32; 3]>,
    /// The point of each vertex.
    pub vertex_points: Vec<u32>,
    /// For each vertex in turn: its normal, each set of coordinates, and perhaps a colour.
    pub attributes: Vec<f32>,
    pub uv_set_count: usize,
    pub has_colors: bool,
    pub indices: Vec<u32>,
    pub primitives: Vec<RawPrimitive>,
    /// The points and normals have the default weights applied already.
    pub targets: Vec<VertexOffsets>,
}

impl RawGeometry {
    /// Where a set of coordinates starts among a vertex's attributes.
    pub(crate) fn uv_offset(set: usize) -> usize {
        3 + 2 * set
    }

    pub(crate) fn color_offset(&self) -> usize {
        Self::uv_offset(self.uv_set_count)
    }

    /// For each group of vertices, the sum of its triangles' normals, weighted by their areas.
    /// `group_of` takes a vertex, and `position` a point.
    pub(crate) fn face_sums(
        &self,
        group_count: usize,
        group_of: impl Fn(usize) -> usize,
        position: impl Fn(usize) -> DVec3,
    ) -> Vec<DVec3> {
        let mut sums = vec![DVec3::ZERO; group_count];
        for triangle in self.indices.as_chunks::<3>().0 {
            let [a, b, c] =
                triangle.map(|vertex| position(self.vertex_points[vertex as usize] as usize));
            let normal = (b - a).cross(c - a);
            triangle.iter().for_each(|&vertex| sums[group_of(vertex as usize)] += normal);
        }
        sums
    }

    /// How many attribute numbers a vertex has.
    pub(crate) fn stride(&self) -> usize {
        self.color_offset() + if self.has_colors { 4 } else { 0 }
    }
}

/// The triangles that one list of faces gave.
pub(crate) struct RawPrimitive {
    pub list: usize,
    pub indices: Range<usize>,
}

/// The slots and weights of each point of a geometry, as the source has them.
#[derive(Default)]
pub(crate) struct RawWeights {
    /// Where each point's influences end. A point past the list has none.
    pub ends: Vec<u32>,
    pub influences: Vec<(u32, f32)>,
}

impl RawWeights {
    pub(crate) fn of(&self, point: usize) -> &[(u32, f32)] {
        let Some(&end) = self.ends.get(point) else { return &[] };
        let start = point.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.influences[start as usize..end as usize]
    }
}
