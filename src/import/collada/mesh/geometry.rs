//! Reads a `<geometry>` into triangles.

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
    welder: Welder,
    triangulator: Triangulator,
    /// The current face's positions and vertices.
    points: Vec<[f32; 3]>,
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
        let numbers_per_corner = self.welder.geometry.attribute_numbers();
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
                None => {
                    indices.chunks(3 * layout.stride).for_each(|face| self.triangle(layout, face))
                }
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

    fn polylist(&mut self, layout: &CornerLayout, mut indices: &[u32], counts: &[u8]) {
        let mut corner_counts = Vec::new();
        push_indices(counts, &mut corner_counts);
        for count in corner_counts {
            let Some((face, rest)) =
                indices.split_at_checked((count as usize).saturating_mul(layout.stride))
            else {
                self.bad_faces += 1;
                return;
            };
            if count == 3 {
                self.triangle(layout, face);
            } else {
                self.polygon(layout, face, &[]);
            }
            indices = rest;
        }
        self.bad_faces += usize::from(!indices.is_empty());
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

    /// The position of a corner, unless it is missing or not finite.
    #[inline(always)]
    fn position(&self, layout: &CornerLayout, corner: &[u32]) -> Option<[f32; 3]> {
        let point = corner[layout.point_offset];
        self.welder.geometry.points.get(point as usize).copied().filter(is_readable)
    }

    fn triangle(&mut self, layout: &CornerLayout, indices: &[u32]) {
        let corner = |corner: usize| &indices[corner * layout.stride..];
        if indices.len() < 3 * layout.stride
            || (0..3).any(|index| self.position(layout, corner(index)).is_none())
        {
            self.bad_faces += 1;
            return;
        }
        for index in 0..3 {
            let vertex = self.welder.vertex(layout, corner(index));
            self.welder.geometry.indices.push(vertex);
        }
    }

    fn polygon(&mut self, layout: &CornerLayout, indices: &[u32], hole_starts: &[u32]) {
        let corners = indices.chunks_exact(layout.stride);
        if hole_starts.first().map_or(corners.len(), |&start| start as usize) < 3 {
            return;
        }
        self.points.clear();
        for corner in corners.clone() {
            let Some(position) = self.position(layout, corner) else { break };
            self.points.push(position);
        }
        if self.points.len() < corners.len() || corners.len() > limits::POLYGON_CORNERS.most {
            self.bad_faces += 1;
            return;
        }
        self.vertices.clear();
        for corner in corners {
            self.vertices.push(self.welder.vertex(layout, corner));
        }
        let out = &mut self.welder.geometry.indices;
        if self.vertices.len() == 3 {
            out.extend(&self.vertices);
        } else {
            let triangles = self.triangulator.triangulate(&self.points, hole_starts);
            out.extend(triangles.iter().map(|&corner| self.vertices[corner as usize]));
        }
    }
}
