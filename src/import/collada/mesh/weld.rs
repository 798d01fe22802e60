//! Turns the corners of faces into shared vertices.

use glam::{DVec3, Vec3};

use super::inputs::{AttributeInput, CornerLayout};
use super::values::is_readable;
use crate::model::RawGeometry;

const NO_VERTEX: u32 = u32::MAX;
/// A corner is compared with this many of its point's vertices, newest first. That keeps the work
/// linear at the tip of a cone, and at worst leaves a vertex twice.
const MOST_COMPARISONS: usize = 64;

/// Corners become one vertex if they have the same point and equal attribute values.
pub(crate) struct Welder {
    pub geometry: RawGeometry,
    /// The vertices of each point form a linked list.
    newest_of_point: Vec<u32>,
    older_of_vertex: Vec<u32>,
    /// The current corner's share of [`RawGeometry::extras`].
    extras: Vec<f32>,
    /// How many normals, coordinates and colours were out of range or not finite.
    pub bad_values: usize,
}

impl Welder {
    pub(crate) fn new(geometry: RawGeometry) -> Self {
        Self {
            newest_of_point: vec![NO_VERTEX; geometry.points.len()],
            older_of_vertex: Vec::new(),
            extras: vec![0.0; geometry.extras_per_vertex()],
            bad_values: 0,
            geometry,
        }
    }

    /// Makes room for the vertices and indices of this many more corners.
    pub(crate) fn reserve(&mut self, corners: usize) {
        // Most points have one vertex, and those on a seam a few.
        let vertices = corners.min(2 * self.geometry.points.len());
        self.older_of_vertex.reserve(vertices);
        self.geometry.vertices.reserve(vertices);
        self.geometry.indices.reserve(corners);
    }

    /// The vertex of a corner whose point is in range. A missing normal is zero.
    #[inline(always)]
    pub(crate) fn vertex(&mut self, layout: &CornerLayout, indices: &[u32]) -> u32 {
        let point = indices[layout.point_offset];
        let normal =
            value_of(layout.normal.as_ref(), indices, &mut self.bad_values).unwrap_or([0.0; 3]);
        let uv = uv_of(layout, 0, indices, &mut self.bad_values);
        let has_extras = !self.extras.is_empty();
        if has_extras {
            self.read_extras(layout, indices);
        }

        let mut candidate = self.newest_of_point[point as usize];
        for _ in 0..MOST_COMPARISONS {
            // `NO_VERTEX` is out of range.
            let Some(known) = self.geometry.vertices.get(candidate as usize) else { break };
            if (known.normal == normal) & (known.uv == uv)
                && (!has_extras || self.has_same_extras(candidate))
            {
                return candidate;
            }
            candidate = self.older_of_vertex[candidate as usize];
        }
        let vertex = self.older_of_vertex.len() as u32;
        self.older_of_vertex
            .push(std::mem::replace(&mut self.newest_of_point[point as usize], vertex));
        self.geometry.push_vertex(point, normal, uv);
        if has_extras {
            self.geometry.extras.extend(&self.extras);
        }
        vertex
    }

    fn has_same_extras(&self, vertex: u32) -> bool {
        let count = self.extras.len();
        self.geometry.extras[vertex as usize * count..][..count] == self.extras[..]
    }

    /// A missing colour is white.
    fn read_extras(&mut self, layout: &CornerLayout, indices: &[u32]) {
        let (uv_sets, color) = self.extras.split_at_mut(self.geometry.color_offset());
        let bad_values = &mut self.bad_values;
        for (set, uv) in (1..).zip(uv_sets.as_chunks_mut().0) {
            *uv = uv_of(layout, set, indices, bad_values);
        }
        if let Some(color) = color.first_chunk_mut() {
            *color = match layout.color.as_ref() {
                Some(opaque) if opaque.size == 3 => value_of(Some(opaque), indices, bad_values)
                    .map(|[red, green, blue]| [red, green, blue, 1.0]),
                input => value_of(input, indices, bad_values),
            }
            .unwrap_or([1.0; 4]);
        }
    }

    /// Gives the normals unit length. A zero normal becomes the average of the faces around its point.
    pub(crate) fn finish(self) -> RawGeometry {
        let mut geometry = self.geometry;
        let mut computed = None;
        for vertex in 0..geometry.vertices.len() {
            let written = Vec3::from(geometry.vertices[vertex].normal).as_dvec3();
            let normal = written.try_normalize().unwrap_or_else(|| {
                let point = geometry.vertices[vertex].point as usize;
                computed.get_or_insert_with(|| face_sums(&geometry))[point].normalize_or(DVec3::Y)
            });
            geometry.vertices[vertex].normal = normal.as_vec3().into();
        }
        geometry
    }
}

/// A corner's coordinates in one set, or zero.
#[inline(always)]
fn uv_of(layout: &CornerLayout, set: usize, corner: &[u32], bad_values: &mut usize) -> [f32; 2] {
    let input = layout.uv_sets.get(set).map(|(_, input)| input);
    // COLLADA's origin is at the bottom of an image, and a GPU's at the top.
    value_of(input, corner, bad_values).map_or([0.0; 2], |[u, v]| [u, 1.0 - v])
}

/// A corner's value of an attribute. One that is out of range or not finite is counted.
#[inline(always)]
fn value_of<const N: usize>(
    input: Option<&AttributeInput>,
    corner: &[u32],
    bad_values: &mut usize,
) -> Option<[f32; N]> {
    let input = input?;
    let value = input.values.as_chunks::<N>().0.get(corner[input.offset] as usize);
    match value {
        Some(value) if is_readable(value) => Some(*value),
        _ => {
            *bad_values += 1;
            None
        }
    }
}

/// For each point, the sum of its triangles' normals, weighted by their areas.
fn face_sums(geometry: &RawGeometry) -> Vec<DVec3> {
    let mut sums = vec![DVec3::ZERO; geometry.points.len()];
    for triangle in geometry.indices.as_chunks::<3>().0 {
        let points = triangle.map(|vertex| geometry.vertices[vertex as usize].point as usize);
        let [a, b, c] = points.map(|point| Vec3::from(geometry.points[point]).as_dvec3());
        points.iter().for_each(|&point| sums[point] += (b - a).cross(c - a));
    }
    sums
}
