//! Reads a `<geometry>` into lists of faces.

use foldhash::HashMap;

use super::inputs::{MeshSources, has_semantic};
use super::material::effect::is_double_sided;
use super::values::{MeshBudget, index_lists};
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{Document, XmlNode, attribute, child, children, is};
use crate::import::collada::text::indices::push_indices;
use crate::model::{FaceList, FaceShape, HoledPolygon, PolygonMesh};

const PRIMITIVES: [&str; 5] = ["triangles", "polylist", "polygons", "tristrips", "trifans"];

/// What a placement needs of a geometry to find its materials.
pub(crate) struct MaterialSlots {
    pub is_double_sided: bool,
    /// For each list of faces that is not empty.
    pub lists: Vec<Option<MaterialSlot>>,
}

pub(crate) struct MaterialSlot {
    pub symbol: Option<String>,
    /// What the file calls each set of coordinates.
    pub uv_labels: Vec<u32>,
}

/// The geometry that is the document's root, unless it has no face.
pub(crate) fn read(
    document: &Document<'_>,
    budget: &MeshBudget,
) -> Result<Option<(PolygonMesh, MaterialSlots)>, Finding> {
    let Some(element) = child(document.root, "mesh") else { return Ok(None) };
    let mut sources = sources_of(document, element, budget);
    let is_primitive = |&child: &XmlNode<'_>| PRIMITIVES.iter().any(|name| is(child, name));
    let primitives: Vec<_> = element.children().filter(is_primitive).collect();
    if primitives.is_empty() {
        return Ok(None);
    }
    let (mut lists, mut labels) = (Vec::new(), Vec::new());
    for &primitive in &primitives {
        let (layout, uv_labels) = sources.layout(primitive)?;
        let (indices, holed_polygons) = Default::default();
        let place = document.place(primitive);
        lists.push(FaceList {
            layout,
            indices,
            shape: FaceShape::Triangles,
            holed_polygons,
            place,
        });
        labels.push(uv_labels);
    }
    let points = points(&sources, element)?;
    let id = document.name(attribute(document.root, "id"), document.root)?.to_string();
    let mut mesh = PolygonMesh { id, points, lists, targets: Vec::new() };

    let numbers_per_corner = 3 + 2 * mesh.uv_set_count() + 4 * usize::from(mesh.has_colors());
    let mut extras = children(document.root, "extra").chain(children(element, "extra"));
    let mut slots =
        MaterialSlots { is_double_sided: extras.any(is_double_sided), lists: Vec::new() };
    for ((list, &primitive), uv_labels) in mesh.lists.iter_mut().zip(&primitives).zip(labels) {
        let spend =
            |corners: usize| budget.spend(corners * numbers_per_corner, document, primitive);
        read_faces(document, primitive, list, &spend)?;
        let symbol = attribute(primitive, "material").map(Into::into);
        slots.lists.push((!list.is_empty()).then_some(MaterialSlot { symbol, uv_labels }));
    }
    Ok(slots.lists.iter().any(Option::is_some).then_some((mesh, slots)))
}

/// Only the positions of the geometry that is the document's root.
pub(crate) fn read_points(
    document: &Document<'_>,
    budget: &MeshBudget,
) -> Result<Vec<[f32; 3]>, Finding> {
    let element = child(document.root, "mesh").unwrap_or(document.root);
    budget.spend(document.root.range().len() / 8, document, element)?;
    points(&sources_of(document, element, budget), element)
}

fn sources_of<'s, 'a>(
    document: &'s Document<'a>,
    mesh: XmlNode<'a>,
    budget: &'s MeshBudget,
) -> MeshSources<'s, 'a> {
    let inputs =
        child(mesh, "vertices").into_iter().flat_map(|vertices| children(vertices, "input"));
    let vertex_inputs = inputs.take(limits::CORNER_INDICES.most).collect();
    MeshSources { document, budget, vertex_inputs, parsed: HashMap::default() }
}

fn points<'a>(sources: &MeshSources<'_, 'a>, mesh: XmlNode<'a>) -> Result<Vec<[f32; 3]>, Finding> {
    let MeshSources { document, budget, vertex_inputs, .. } = sources;
    let position = vertex_inputs.iter().find(|&&input| has_semantic(input, "POSITION"));
    let position =
        position.ok_or_else(|| document.error(Code::MeshDropped, mesh, "it has no positions"))?;
    Ok(budget.values(document, &sources.source(*position)?, 3)?.as_chunks().0.into())
}

/// Whether the corners seem to have more or fewer indices than the inputs say. Every face after the
/// first corner would then be made up.
fn is_out_of_step(list: &FaceList) -> bool {
    let (count, stride) = (list.indices.len(), list.layout.stride);
    let FaceShape::Polygons(corner_counts) = &list.shape else { return count % (3 * stride) != 0 };
    let corners: u64 = corner_counts.iter().copied().map(u64::from).sum();
    let fits_another_stride = count > 0
        && (count as u64).is_multiple_of(corners)
        && count as u64 != corners * stride as u64;
    count % stride != 0 || fits_another_stride
}

/// Fills in a list's indices and shape. `spend` is told how many corners were read.
fn read_faces<'a>(
    document: &Document<'a>,
    primitive: XmlNode<'a>,
    list: &mut FaceList,
    spend: &dyn Fn(usize) -> Result<(), Finding>,
) -> Result<(), Finding> {
    let stride = list.layout.stride;
    let read_corners = |text: &[u8], indices: &mut Vec<u32>| {
        let before = indices.len();
        push_indices(text, indices);
        let corners = (indices.len() - before) / stride;
        spend(corners).map(|()| corners)
    };
    let texts = children(primitive, "p").flat_map(|element| index_lists(document, element));
    let mut counts = Vec::new();
    if is(primitive, "triangles") || is(primitive, "polylist") {
        for text in texts {
            read_corners(text, &mut list.indices)?;
        }
        if is(primitive, "polylist")
            && let Some(element) = child(primitive, "vcount")
        {
            push_indices(document.content(element), &mut counts);
            list.shape = FaceShape::Polygons(counts);
        }
        if is_out_of_step(list) {
            let count = std::mem::take(&mut list.indices).len();
            list.shape = FaceShape::Triangles;
            document.warn(Code::BadFace, primitive, || {
                format!("a primitive was left out: its {count} indices are no whole number of faces, at {stride} per corner")
            });
        }
        return Ok(());
    }

    // Here each `<p>` is a polygon, a strip or a fan of its own.
    for text in texts {
        let before = list.indices.len();
        let corners = read_corners(text, &mut list.indices)?;
        list.indices.truncate(before + corners * stride);
        counts.push(corners as u32);
    }
    list.shape = if is(primitive, "polygons") {
        FaceShape::Polygons(counts)
    } else if is(primitive, "tristrips") {
        FaceShape::Strips(counts)
    } else {
        FaceShape::Fans(counts)
    };
    for element in children(primitive, "ph") {
        let (mut indices, mut hole_starts) = (Vec::new(), Vec::new());
        for ring in children(element, "p").take(1).chain(children(element, "h")) {
            if is(ring, "h") {
                hole_starts.push((indices.len() / stride) as u32);
            }
            read_corners(document.content(ring), &mut indices)?;
        }
        list.holed_polygons.push(HoledPolygon { indices, hole_starts });
    }
    Ok(())
}
