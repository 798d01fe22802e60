//! A mesh's points, polygons and attributes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::numbers::{short_name, single_or_nan, xyz};
use crate::diagnostic::Place;
use crate::model::{AttributeInput, CornerLayout, FaceList, FaceShape, PolygonMesh};

/// An attribute's values, and which of them each corner of the mesh has.
struct CornerValues<'s> {
    indices: &'s [u32],
    offset: usize,
    size: usize,
    values: Arc<Vec<f32>>,
}

impl CornerValues<'_> {
    fn input(&self) -> AttributeInput {
        AttributeInput { offset: self.offset, size: self.size, values: self.values.clone() }
    }
}

/// About how many numbers a mesh takes once it is read.
pub(super) fn value_count(mesh: &ufbx::Mesh) -> usize {
    /// A position, a normal and a colour, and their indices.
    const WITHOUT_COORDINATES: usize = 13;
    const PER_SET: usize = 3;

    mesh.num_indices.saturating_mul(WITHOUT_COORDINATES + PER_SET * mesh.uv_sets.len())
}

/// The mesh, and for each of its lists of faces the number of the material among a node's.
pub(super) fn read(mesh: &ufbx::Mesh, place: Place) -> (PolygonMesh, Vec<usize>) {
    // The point's index comes first in a corner.
    let mut stride = 1;
    let mut attribute = |indices, size, values: &mut dyn Iterator<Item = f64>| {
        stride += 1;
        let values = Arc::new(values.map(single_or_nan).collect());
        CornerValues { indices, offset: stride - 1, size, values }
    };
    let (normals, colors) = (&mesh.vertex_normal, &mesh.vertex_color);
    let normal = normals.exists.then(|| {
        attribute(&*normals.indices, 3, &mut normals.values.iter().flat_map(|&it| xyz(it)))
    });
    let mut uv_sets = Vec::new();
    for uvs in mesh.uv_sets.iter().map(|set| &set.vertex_uv).filter(|uvs| uvs.exists) {
        let mut from_top = uvs.values.iter().flat_map(|uv| [uv.x, 1.0 - uv.y]);
        uv_sets.push(attribute(&*uvs.indices, 2, &mut from_top));
    }
    let color = colors.exists.then(|| {
        let mut channels = colors.values.iter().flat_map(|it| [it.x, it.y, it.z, it.w]);
        attribute(&*colors.indices, 4, &mut channels)
    });
    let mut columns: Vec<&[u32]> = vec![&mesh.vertex_indices];
    columns.extend(normal.iter().chain(&uv_sets).chain(&color).map(|values| values.indices));

    let mut by_material: BTreeMap<usize, (Vec<u32>, Vec<u32>)> = BTreeMap::new();
    // Points and lines are no surface.
    for (number, face) in mesh.faces.iter().enumerate().filter(|(_, face)| face.num_indices > 2) {
        let material = mesh.face_material.get(number).map_or(0, |&material| material as usize);
        let (counts, indices) = by_material.entry(material).or_default();
        counts.push(face.num_indices);
        for corner in (face.index_begin as usize..).take(face.num_indices as usize) {
            indices.extend(columns.iter().map(|it| it.get(corner).copied().unwrap_or(u32::MAX)));
        }
    }
    let materials = by_material.keys().copied().collect();
    let list = |(counts, indices)| FaceList {
        layout: CornerLayout {
            stride,
            point_offset: 0,
            normal: normal.as_ref().map(CornerValues::input),
            uv_sets: uv_sets.iter().map(CornerValues::input).collect(),
            color: color.as_ref().map(CornerValues::input),
        },
        indices,
        shape: FaceShape::Polygons(counts),
        holed_polygons: Vec::new(),
        place,
    };
    let polygons = PolygonMesh {
        id: short_name(&mesh.element.name).to_string(),
        points: mesh.vertices.iter().map(|&point| xyz(point).map(single_or_nan)).collect(),
        lists: by_material.into_values().map(list).collect(),
        targets: Vec::new(),
    };
    (polygons, materials)
}

/// The position among the sets that `read` keeps. A name that matches none means the first.
pub(super) fn uv_set_named(mesh: &ufbx::Mesh, name: &str) -> usize {
    let mut sets = mesh.uv_sets.iter().filter(|set| set.vertex_uv.exists);
    sets.position(|set| !name.is_empty() && *set.name == *name).unwrap_or(0)
}
