//! Turns the corners of faces into shared vertices.

use std::slice::ChunksExact;

use glam::{DVec3, Vec3};

use crate::model::{AttributeInput, CornerLayout, RawGeometry};

const NO_VERTEX: u32 = u32::MAX;
/// A corner is compared with this many of its point's vertices, newest first. That keeps the work
/// linear at the tip of a cone, and at worst leaves a vertex twice.
const MOST_COMPARISONS: usize = 64;

/// Corners become one vertex if they have the same point and equal attribute values.
///
/// Corners come in batches. One pass per attribute looks up their values, and a last pass searches
/// for their vertices. Each pass is a short loop that decides nothing about the layout.
pub(crate) struct Welder {
    pub geometry: RawGeometry,
    /// The vertices of each point form a linked list.
    newest_of_point: Vec<u32>,
    older_of_vertex: Vec<u32>,
    /// The attributes of the batch's corners, laid out like those of vertices.
    corner_attributes: Vec<f32>,
    /// How many normals, coordinates and colours were out of range or not finite.
    pub bad_values: usize,
}

impl Welder {
    pub(crate) fn new(geometry: RawGeometry) -> Self {
        Self {
            newest_of_point: vec![NO_VERTEX; geometry.points.len()],
            older_of_vertex: Vec::new(),
            corner_attributes: Vec::new(),
            bad_values: 0,
            geometry,
        }
    }

    /// Makes room for the vertices and indices of this many more corners.
    pub(crate) fn reserve(&mut self, corners: usize) {
        // Most points have one vertex, and those on a seam a few.
        let vertices = corners.min(2 * self.geometry.points.len());
        self.older_of_vertex.reserve(vertices);
        self.geometry.vertex_points.reserve(vertices);
        self.geometry.attributes.reserve(vertices * self.geometry.stride());
        self.geometry.indices.reserve(corners);
    }

    /// Sets `vertices` to the vertex of each corner in `indices`. Their points must be in range.
    pub(crate) fn weld(&mut self, layout: &CornerLayout, indices: &[u32], vertices: &mut Vec<u32>) {
        /// A normal and one set of coordinates.
        const USUAL_STRIDE: usize = 5;

        let corners = indices.chunks_exact(layout.stride);
        vertices.clear();
        vertices.extend(corners.clone().map(|corner| corner[layout.point_offset]));
        self.read_attributes(layout, &corners);
        // With a constant, the compiler unrolls the comparisons and copies.
        match self.geometry.stride() {
            USUAL_STRIDE => self.replace_points(vertices, USUAL_STRIDE),
            stride => self.replace_points(vertices, stride),
        }
    }

    /// A missing normal or coordinate is zero, and a missing colour white.
    fn read_attributes(&mut self, layout: &CornerLayout, corners: &ChunksExact<'_, u32>) {
        const WHITE: [f32; 4] = [1.0; 4];

        self.corner_attributes.resize(corners.len() * self.geometry.stride(), 0.0);
        self.read_column(corners, layout.normal.as_ref(), 0, [0.0; 3], |normal| normal);
        for set in 0..self.geometry.uv_set_count {
            let input = layout.uv_sets.get(set);
            self.read_column(corners, input, RawGeometry::uv_offset(set), [0.0; 2], |uv| uv);
        }
        if self.geometry.has_colors {
            let input = layout.color.as_ref();
            let offset = self.geometry.color_offset();
            if input.is_some_and(|input| input.size == 3) {
                let opaque = |[red, green, blue]: [f32; 3]| [red, green, blue, 1.0];
                self.read_column(corners, input, offset, WHITE, opaque);
            } else {
                self.read_column(corners, input, offset, WHITE, |color| color);
            }
        }
    }

    /// Stores one attribute of each corner at an offset among its attributes. A value that is out
    /// of range or not finite is counted, and taken as missing.
    fn read_column<const READ: usize, const STORED: usize>(
        &mut self,
        corners: &ChunksExact<'_, u32>,
        input: Option<&AttributeInput>,
        offset: usize,
        missing: [f32; STORED],
        convert: impl Fn([f32; READ]) -> [f32; STORED],
    ) {
        let rows = self.corner_attributes.chunks_exact_mut(self.geometry.stride());
        let cells = rows.map(|row| &mut row[offset..offset + STORED]);
        let Some(input) = input else {
            return cells.for_each(|cell| cell.copy_from_slice(&missing));
        };
        let (values, _) = input.values.as_chunks::<READ>();
        for (cell, corner) in cells.zip(corners.clone()) {
            match values.get(corner[input.offset] as usize) {
                Some(value) if is_readable(value) => cell.copy_from_slice(&convert(*value)),
                _ => {
                    cell.copy_from_slice(&missing);
                    self.bad_values += 1;
                }
            }
        }
    }

    /// Replaces each corner's point with its vertex, which is added if it is new.
    #[inline(always)]
    fn replace_points(&mut self, corners: &mut [u32], stride: usize) {
        let RawGeometry { attributes, vertex_points, .. } = &mut self.geometry;
        'corners: for (corner, own) in
            corners.iter_mut().zip(self.corner_attributes.chunks_exact(stride))
        {
            let point = *corner;
            let newest = &mut self.newest_of_point[point as usize];
            let mut candidate = *newest;
            for _ in 0..MOST_COMPARISONS {
                if candidate == NO_VERTEX {
                    break;
                }
                let known = &attributes[candidate as usize * stride..][..stride];
                if known.iter().zip(own).fold(true, |is_equal, (a, b)| is_equal & (a == b)) {
                    *corner = candidate;
                    continue 'corners;
                }
                candidate = self.older_of_vertex[candidate as usize];
            }
            *corner = self.older_of_vertex.len() as u32;
            self.older_of_vertex.push(std::mem::replace(newest, *corner));
            vertex_points.push(point);
            attributes.extend_from_slice(own);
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
                computed.get_or_insert_with(|| point_normals(&geometry))[point]
                    .normalize_or(DVec3::Y)
            });
            normal.as_vec3().write_to_slice(&mut geometry.attributes[vertex * stride..]);
        }
        geometry
    }
}

/// Whether a value's numbers could all be read.
#[inline(always)]
pub(super) fn is_readable<const N: usize>(value: &[f32; N]) -> bool {
    !value.iter().any(|number| number.is_nan())
}

/// For each point, the sum of its triangles' normals, weighted by their areas.
fn point_normals(geometry: &RawGeometry) -> Vec<DVec3> {
    let point_of = |vertex: usize| geometry.vertex_points[vertex] as usize;
    let position = |point: usize| Vec3::from(geometry.points[point]).as_dvec3();
    geometry.face_sums(geometry.points.len(), point_of, position)
}
