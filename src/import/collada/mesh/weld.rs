//! Turns the corners of faces into shared vertices.

use glam::{DVec3, Vec3};

use super::inputs::{AttributeInput, CornerLayout};
use crate::format::records::all_finite;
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
            let attributes = &self.geometry.attributes[candidate as usize * stride..][..stride];
            if attributes
                .iter()
                .zip(&self.corner)
                .fold(true, |is_equal, (a, b)| is_equal & (a == b))
            {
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
        let (normal, uv_sets) = values.split_at_mut(3);
        let bad_values = &mut self.bad_values;
        normal.copy_from_slice(
            &value_of(layout.normal.as_ref(), indices, bad_values).unwrap_or([0.0; 3]),
        );
        for (set, uv) in uv_sets.as_chunks_mut().0.iter_mut().enumerate() {
            // COLLADA's origin is at the bottom of an image, and a GPU's at the top.
            *uv = value_of(layout.uv_sets.get(set).map(|(_, input)| input), indices, bad_values)
                .map_or([0.0; 2], |[u, v]| [u, 1.0 - v]);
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

/// A corner's value of an attribute. One that is out of range or not finite is counted.
#[inline(always)]
fn value_of<const N: usize>(
    input: Option<&AttributeInput>,
    corner: &[u32],
    bad_values: &mut usize,
) -> Option<[f32; N]> {
    let input = input?;
    let value = input
        .values
        .as_chunks::<N>()
        .0
        .get(corner[input.offset] as usize)
        .filter(|value| all_finite(*value));
    *bad_values += usize::from(value.is_none());
    value.copied()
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
