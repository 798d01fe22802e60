//! Faces as a source has them: corners that index shared positions and attributes.

use std::sync::Arc;

use super::morph::PointOffsets;
use crate::diagnostic::Place;

pub(crate) struct PolygonMesh {
    pub id: String,
    /// The positions, which is what weights are given for. NaN stands for a broken number.
    pub points: Vec<[f32; 3]>,
    pub lists: Vec<FaceList>,
    pub targets: Vec<PointOffsets>,
}

/// Faces that have one material and one layout of their corners.
pub(crate) struct FaceList {
    pub layout: CornerLayout,
    /// Those of each corner in turn. They may be out of range.
    pub indices: Vec<u32>,
    pub shape: FaceShape,
    /// These follow the other faces.
    pub holed_polygons: Vec<HoledPolygon>,
    pub place: Place,
}

/// How a list's corners make faces. The numbers are the corners of each polygon, strip or fan.
pub(crate) enum FaceShape {
    Triangles,
    Polygons(Vec<u32>),
    Strips(Vec<u32>),
    Fans(Vec<u32>),
}

pub(crate) struct HoledPolygon {
    /// Those of the outline's corners, and then of each hole's.
    pub indices: Vec<u32>,
    /// The first corner of each hole.
    pub hole_starts: Vec<u32>,
}

/// What each index of a corner refers to.
#[derive(Default)]
pub(crate) struct CornerLayout {
    /// How many indices a corner has.
    pub stride: usize,
    pub point_offset: usize,
    pub normal: Option<AttributeInput>,
    /// The origin is an image's top left corner.
    pub uv_sets: Vec<AttributeInput>,
    pub color: Option<AttributeInput>,
}

/// One attribute's values, and which of a corner's indices picks among them.
pub(crate) struct AttributeInput {
    pub offset: usize,
    /// How many numbers a value has.
    pub size: usize,
    /// NaN stands for a broken number.
    pub values: Arc<Vec<f32>>,
}

impl PolygonMesh {
    pub(crate) fn uv_set_count(&self) -> usize {
        self.lists.iter().map(|list| list.layout.uv_sets.len()).max().unwrap_or(0)
    }

    /// How many triangles the faces give, if none is broken.
    pub(crate) fn triangle_count(&self) -> usize {
        self.lists.iter().map(FaceList::triangle_count).sum()
    }

    pub(crate) fn has_colors(&self) -> bool {
        self.lists.iter().any(|list| list.layout.color.is_some())
    }
}

impl FaceList {
    fn triangle_count(&self) -> usize {
        let corners = |indices: &[u32]| indices.len() / self.layout.stride;
        let plain = match &self.shape {
            FaceShape::Triangles => corners(&self.indices) / 3,
            FaceShape::Polygons(counts) | FaceShape::Strips(counts) | FaceShape::Fans(counts) => {
                let triangles = counts.iter().map(|&count| count.saturating_sub(2) as usize);
                triangles.fold(0, usize::saturating_add).min(corners(&self.indices))
            }
        };
        let of_holed = |polygon: &HoledPolygon| {
            (corners(&polygon.indices) + 2 * polygon.hole_starts.len()).saturating_sub(2)
        };
        plain + self.holed_polygons.iter().map(of_holed).sum::<usize>()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.indices.is_empty() && self.holed_polygons.is_empty()
    }
}
