//! Turns a mesh's faces into triangles of welded vertices, and leaves out those that are broken.

use std::ops::Range;

use super::triangulate::Triangulator;
use super::weld::{Welder, is_readable};
use crate::diagnostic::text::counted;
use crate::diagnostic::{Code, Place, Warnings, limits};
use crate::model::{CornerLayout, FaceList, FaceShape, PolygonMesh, RawGeometry, RawPrimitive};

/// How many faces are welded at once. Their attributes should fit in the processor's first cache.
const BATCH: usize = 128;

pub(super) fn to_geometry(mesh: PolygonMesh, warnings: &mut Warnings) -> RawGeometry {
    let (uv_set_count, has_colors) = (mesh.uv_set_count(), mesh.has_colors());
    let PolygonMesh { id, points, lists, .. } = mesh;
    let mut cutter = FaceCutter {
        is_usable_point: points.iter().map(is_readable).collect(),
        welder: Welder::new(RawGeometry {
            id,
            points,
            uv_set_count,
            has_colors,
            ..RawGeometry::default()
        }),
        triangulator: Triangulator::default(),
        points: Vec::new(),
        vertices: Vec::new(),
        bad_faces: 0,
    };
    for (number, list) in lists.into_iter().enumerate() {
        let first_index = cutter.welder.geometry.indices.len();
        cutter.add_list(&list);
        cutter.warn_of_faults(list.place, warnings);
        let geometry = &mut cutter.welder.geometry;
        let indices = first_index..geometry.indices.len();
        if !indices.is_empty() {
            geometry.primitives.push(RawPrimitive { list: number, indices });
        }
    }
    cutter.welder.finish()
}

struct FaceCutter {
    /// Whether each point is finite.
    is_usable_point: Vec<bool>,
    welder: Welder,
    triangulator: Triangulator,
    /// The current face's positions.
    points: Vec<[f32; 3]>,
    /// The vertices of the corners that were welded last.
    vertices: Vec<u32>,
    bad_faces: usize,
}

impl FaceCutter {
    fn add_list(&mut self, list: &FaceList) {
        let FaceList { layout, indices, shape, .. } = list;
        self.welder.reserve(indices.len() / layout.stride);
        match shape {
            FaceShape::Triangles => self.triangles(layout, indices),
            FaceShape::Polygons(counts) => self.polygons(layout, indices, counts),
            FaceShape::Strips(counts) | FaceShape::Fans(counts) => {
                let mut rest = &indices[..];
                for &count in counts {
                    let own = rest.split_off(..count as usize * layout.stride).unwrap_or_default();
                    self.strip_or_fan(layout, own, shape);
                }
            }
        }
        for polygon in &list.holed_polygons {
            self.polygon(layout, &polygon.indices, &polygon.hole_starts);
        }
    }

    fn warn_of_faults(&mut self, place: Place, warnings: &mut Warnings) {
        let bad_faces = std::mem::take(&mut self.bad_faces);
        if bad_faces > 0 {
            warnings.add(Code::BadFace, place, || {
                let most = limits::POLYGON_CORNERS.most;
                format!("left out {} with a position that is missing or not finite, or with over {most} corners", counted(bad_faces, "face"))
            });
        }
        let bad_values = std::mem::take(&mut self.welder.bad_values);
        if bad_values > 0 {
            warnings.add(Code::BadAttribute, place, || {
                format!("replaced {} that is missing or not finite: normals are computed, coordinates zero and colours white", counted(bad_values, "value"))
            });
        }
    }

    /// A batch with a fault is cut face by face.
    fn triangles(&mut self, layout: &CornerLayout, indices: &[u32]) {
        let face_length = 3 * layout.stride;
        for batch in indices.chunks(BATCH * face_length) {
            if batch.len() % face_length == 0 && self.has_usable_points(layout, batch) {
                self.welder.weld(layout, batch, &mut self.vertices);
                self.welder.geometry.indices.extend(&self.vertices);
            } else {
                batch.chunks(face_length).for_each(|face| self.triangle(layout, face));
            }
        }
    }

    /// A batch with a fault is cut face by face.
    fn polygons(&mut self, layout: &CornerLayout, mut indices: &[u32], corner_counts: &[u32]) {
        for counts in corner_counts.chunks(BATCH) {
            if let Some(batch) = self.faultless_faces(layout, indices, counts) {
                self.welder.weld(layout, batch, &mut self.vertices);
                let mut start = 0;
                for &count in counts {
                    let end = start + count as usize;
                    self.add_triangles(start..end, &[]);
                    start = end;
                }
                indices = &indices[batch.len()..];
                continue;
            }
            for &count in counts {
                let Some(face) =
                    indices.split_off(..(count as usize).saturating_mul(layout.stride))
                else {
                    self.bad_faces += 1;
                    return;
                };
                self.polygon(layout, face, &[]);
            }
        }
        self.bad_faces += usize::from(!indices.is_empty());
    }

    /// The leading indices that belong to faces with these counts of corners, if all can be kept.
    fn faultless_faces<'i>(
        &self,
        layout: &CornerLayout,
        indices: &'i [u32],
        counts: &[u32],
    ) -> Option<&'i [u32]> {
        let allowed = 3..=limits::POLYGON_CORNERS.most;
        if !counts.iter().all(|&count| allowed.contains(&(count as usize))) {
            return None;
        }
        let faces = indices.get(..counts.iter().sum::<u32>() as usize * layout.stride)?;
        self.has_usable_points(layout, faces).then_some(faces)
    }

    fn strip_or_fan(&mut self, layout: &CornerLayout, indices: &[u32], shape: &FaceShape) {
        let mut face = Vec::new();
        for last in 2..indices.len() / layout.stride {
            let corners = match shape {
                FaceShape::Fans(_) => [0, last - 1, last],
                // Every other triangle of a strip is turned over, to keep the winding.
                _ if last % 2 == 1 => [last - 1, last - 2, last],
                _ => [last - 2, last - 1, last],
            };
            face.clear();
            face.extend(
                corners
                    .iter()
                    .flat_map(|corner| &indices[corner * layout.stride..][..layout.stride]),
            );
            self.triangle(layout, &face);
        }
    }

    fn triangle(&mut self, layout: &CornerLayout, indices: &[u32]) {
        self.bad_faces += usize::from(indices.len() < 3 * layout.stride);
        self.polygon(layout, indices, &[]);
    }

    fn polygon(&mut self, layout: &CornerLayout, indices: &[u32], hole_starts: &[u32]) {
        let corners = indices.len() / layout.stride;
        if hole_starts.first().map_or(corners, |&start| start as usize) < 3 {
            return;
        }
        if corners > limits::POLYGON_CORNERS.most || !self.has_usable_points(layout, indices) {
            self.bad_faces += 1;
            return;
        }
        self.welder.weld(layout, indices, &mut self.vertices);
        self.add_triangles(0..corners, hole_starts);
    }

    fn has_usable_points(&self, layout: &CornerLayout, indices: &[u32]) -> bool {
        let mut points =
            indices.chunks_exact(layout.stride).map(|corner| corner[layout.point_offset]);
        points.all(|point| self.is_usable_point.get(point as usize) == Some(&true))
    }

    /// Adds the triangles of the face with these corners, among those that were welded last.
    #[inline]
    fn add_triangles(&mut self, corners: Range<usize>, hole_starts: &[u32]) {
        let vertices = &self.vertices[corners];
        let RawGeometry { points, vertex_points, indices, .. } = &mut self.welder.geometry;
        if let &[a, b, c] = vertices {
            return indices.extend([a, b, c]);
        }
        self.points.clear();
        self.points
            .extend(vertices.iter().map(|&vertex| points[vertex_points[vertex as usize] as usize]));
        let triangles = self.triangulator.triangulate(&self.points, hole_starts);
        indices.extend(triangles.iter().map(|&corner| vertices[corner as usize]));
    }
}
