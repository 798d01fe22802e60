//! Reads a `<geometry>` into triangles.

use std::ops::Range;

use foldhash::HashMap;

use super::effect::is_double_sided;
use super::inputs::{CornerLayout, MeshSources, has_semantic};
use super::triangulate::Triangulator;
use super::values::{MeshBudget, index_lists, is_readable};
use super::weld::Welder;
use crate::diagnostic::text::counted;
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{Document, XmlNode, attribute, child, children, is};
use crate::import::collada::text::indices::push_indices;
use crate::model::{RawGeometry, RawPrimitive};

#[derive(Clone, Copy, PartialEq)]
enum PrimitiveKind {
    Triangles,
    Polylist,
    Polygons,
    Strips,
    Fans,
}

const KINDS: [(&str, PrimitiveKind); 5] = [
    ("triangles", PrimitiveKind::Triangles),
    ("polylist", PrimitiveKind::Polylist),
    ("polygons", PrimitiveKind::Polygons),
    ("tristrips", PrimitiveKind::Strips),
    ("trifans", PrimitiveKind::Fans),
];

/// How many faces are welded at once. Their attributes should fit in the processor's first cache.
const BATCH: usize = 128;

/// The geometry that is the document's root, unless it has no triangle.
pub(crate) fn read(
    document: &Document<'_>,
    budget: &MeshBudget,
) -> Result<Option<RawGeometry>, Finding> {
    let Some(mesh) = child(document.root, "mesh") else { return Ok(None) };
    let inputs =
        child(mesh, "vertices").into_iter().flat_map(|vertices| children(vertices, "input"));
    let vertex_inputs = inputs.take(limits::CORNER_INDICES.most).collect();
    let mut sources = MeshSources { document, budget, vertex_inputs, parsed: HashMap::default() };
    let mut primitives = Vec::new();
    for element in mesh.children() {
        if let Some(&(_, kind)) = KINDS.iter().find(|(name, _)| is(element, name)) {
            primitives.push((element, kind, sources.layout(element)?));
        }
    }
    if primitives.is_empty() {
        return Ok(None);
    }
    let position = sources.vertex_inputs.iter().find(|&&input| has_semantic(input, "POSITION"));
    let position =
        position.ok_or_else(|| document.error(Code::MeshDropped, mesh, "it has no positions"))?;
    let points = budget.values(document, &sources.source(*position)?, 3)?;

    let layouts = || primitives.iter().map(|(.., layout)| layout);
    let id = attribute(document.root, "id");
    let mut faces = FaceReader {
        document,
        budget,
        is_usable_point: points.as_chunks::<3>().0.iter().map(is_readable).collect(),
        welder: Welder::new(RawGeometry {
            id: document.name(id, document.root)?.to_string(),
            points: points.as_chunks().0.into(),
            uv_set_count: layouts().map(|layout| layout.uv_sets.len()).max().unwrap_or(0),
            has_colors: layouts().any(|layout| layout.color.is_some()),
            is_double_sided: children(document.root, "extra")
                .chain(children(mesh, "extra"))
                .any(is_double_sided),
            ..RawGeometry::default()
        }),
        triangulator: Triangulator::default(),
        points: Vec::new(),
        vertices: Vec::new(),
        bad_faces: 0,
    };
    drop(points);
    for (element, kind, layout) in &primitives {
        faces.primitive(*element, *kind, layout)?;
    }
    let geometry = faces.welder.finish();
    Ok((!geometry.indices.is_empty()).then_some(geometry))
}

struct FaceReader<'r, 'a> {
    document: &'r Document<'a>,
    budget: &'r MeshBudget,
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

impl<'a> FaceReader<'_, 'a> {
    fn primitive(
        &mut self,
        element: XmlNode<'a>,
        kind: PrimitiveKind,
        layout: &CornerLayout,
    ) -> Result<(), Finding> {
        let document = self.document;
        let first_index = self.welder.geometry.indices.len();
        let mut indices = Vec::new();
        let lists = children(element, "p").flat_map(|list| index_lists(document, list));
        let numbers_per_corner = self.welder.geometry.stride();
        let read = |text: &[u8], indices: &mut Vec<u32>| {
            let before = indices.len();
            push_indices(text, indices);
            self.budget.spend(
                (indices.len() - before) / layout.stride * numbers_per_corner,
                document,
                element,
            )
        };
        if matches!(kind, PrimitiveKind::Triangles | PrimitiveKind::Polylist) {
            lists.into_iter().try_for_each(|text| read(text, &mut indices))?;
            self.welder.reserve(indices.len() / layout.stride);
            match child(element, "vcount").filter(|_| kind == PrimitiveKind::Polylist) {
                Some(counts) => self.polylist(layout, &indices, document.content(counts)),
                None => self.triangles(layout, &indices),
            }
        } else {
            for text in lists {
                indices.clear();
                read(text, &mut indices)?;
                if kind == PrimitiveKind::Polygons {
                    self.polygon(layout, &indices, &[]);
                } else {
                    self.strip_or_fan(layout, &indices, kind);
                }
            }
            for polygon in children(element, "ph") {
                let mut hole_starts = Vec::new();
                indices.clear();
                for ring in children(polygon, "p").take(1).chain(children(polygon, "h")) {
                    if is(ring, "h") {
                        hole_starts.push((indices.len() / layout.stride) as u32);
                    }
                    read(document.content(ring), &mut indices)?;
                }
                self.polygon(layout, &indices, &hole_starts);
            }
        }
        self.warn_of_faults(element);

        let geometry = &mut self.welder.geometry;
        if first_index < geometry.indices.len() {
            geometry.primitives.push(RawPrimitive {
                symbol: attribute(element, "material").map(Into::into),
                uv_labels: layout.uv_sets.iter().map(|&(label, _)| label).collect(),
                indices: first_index..geometry.indices.len(),
            });
        }
        Ok(())
    }

    fn warn_of_faults(&mut self, element: XmlNode<'_>) {
        let bad_faces = std::mem::take(&mut self.bad_faces);
        if bad_faces > 0 {
            self.document.warn(Code::BadFace, element, || {
                let most = limits::POLYGON_CORNERS.most;
                format!("left out {} with a position that is missing or not finite, or with over {most} corners", counted(bad_faces, "face"))
            });
        }
        let bad_values = std::mem::take(&mut self.welder.bad_values);
        if bad_values > 0 {
            self.document.warn(Code::BadAttribute, element, || {
                format!("replaced {} that is missing or not finite: normals are computed, coordinates zero and colours white", counted(bad_values, "value"))
            });
        }
    }

    /// A batch with a fault is read face by face.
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

    /// A batch with a fault is read face by face.
    fn polylist(&mut self, layout: &CornerLayout, mut indices: &[u32], counts: &[u8]) {
        let mut corner_counts = Vec::new();
        push_indices(counts, &mut corner_counts);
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

    fn strip_or_fan(&mut self, layout: &CornerLayout, indices: &[u32], kind: PrimitiveKind) {
        let mut face = Vec::new();
        for last in 2..indices.len() / layout.stride {
            let corners = match kind {
                PrimitiveKind::Fans => [0, last - 1, last],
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
