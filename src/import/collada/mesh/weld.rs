//! Turns the corners of faces into shared vertices.

use glam::{DVec3, Vec3};

use super::inputs::CornerLayout;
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
    corner: Vec<f32>,
    /// How many normals, coordinates and colours were out of range or not finite.
    pub bad_values: usize,
}

impl Welder {
    pub(crate) fn new(geometry: RawGeometry) -> Self {
        Self {
            newest_of_point: vec![NO_VERTEX; geometry.points.len()],
            older_of_vertex: Vec::new(),
            corner: vec![0.0; geometry.stride()],
            bad_values: 0,
            geometry,
        }
    }

    /// The vertex of a corner whose point is in range.
    pub(crate) fn vertex(&mut self, layout: &CornerLayout, indices: &[u32]) -> u32 {
        self.read_corner(layout, indices);
        let point = indices[layout.point_offset];
        let stride = self.corner.len();
        let mut candidate = self.newest_of_point[point as usize];
        for _ in 0..MOST_COMPARISONS {
            if candidate == NO_VERTEX {
                break;
            }
            if self.geometry.attributes[candidate as usize * stride..][..stride] == self.corner {
                return candidate;
            }
            candidate = self.older_of_vertex[candidate as usize];
        }
        let vertex = self.older_of_vertex.len() as u32;
        self.older_of_vertex
            .push(std::mem::replace(&mut self.newest_of_point[point as usize], vertex));
        self.geometry.vertex_points.push(point);
        self.geometry.attributes.extend(&self.corner);
        vertex
    }

    /// A missing normal or coordinate is zero, and a missing colour white.
    fn read_corner(&mut self, layout: &CornerLayout, indices: &[u32]) {
        let (values, color) = self.corner.split_at_mut(self.geometry.color_offset());
        values.fill(0.0);
        color.fill(1.0);
        if let Some(input) = &layout.normal {
            match input.get(indices) {
                Some(normal) => values[..3].copy_from_slice(normal),
                None => self.bad_values += 1,
            }
        }
        for (set, (_, input)) in layout.uv_sets.iter().enumerate() {
            match input.get(indices) {
                // COLLADA's origin is at the bottom of an image, and a GPU's at the top.
                Some(uv) => values[RawGeometry::uv_offset(set)..][..2]
                    .copy_from_slice(&[uv[0], 1.0 - uv[1]]),
                None => self.bad_values += 1,
            }
        }
        if let Some(input) = &layout.color {
            match input.get(indices) {
                Some(value) => color[..value.len()].copy_from_slice(value),
                None => self.bad_values += 1,
            }
        }
    }

    /// Gives the normals unit length. A zero normal becomes the average of the faces around its point.
    pub(crate) fn finish(self) -> RawGeometry {
        let mut geometry = self.geometry;
        let stride = geometry.stride();
        let mut computed = None;
        for vertex in 0..geometry.vertex_points.len() {
            let written = Vec3::from_slice(&geometry.attributes[vertex * stride..]).as_dvec3();
            let normal = written.try_normalize().unwrap_or_else(|| {
                let point = geometry.vertex_points[vertex] as usize;
                computed.get_or_insert_with(|| face_sums(&geometry))[point].normalize_or(DVec3::Y)
            });
            normal.as_vec3().write_to_slice(&mut geometry.attributes[vertex * stride..]);
        }
        geometry
    }
}

/// For each point, the sum of its triangles' normals, weighted by their areas.
fn face_sums(geometry: &RawGeometry) -> Vec<DVec3> {
    let mut sums = vec![DVec3::ZERO; geometry.points.len()];
    for triangle in geometry.indices.as_chunks::<3>().0 {
        let points = triangle.map(|vertex| geometry.vertex_points[vertex as usize] as usize);
        let [a, b, c] = points.map(|point| Vec3::from(geometry.points[point]).as_dvec3());
        points.iter().for_each(|&point| sums[point] += (b - a).cross(c - a));
    }
    sums
}
