//! A mesh's primitives, joined into one list of points with faces, weights and morph targets.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use glam::Vec3;

use super::accessor::GltfAccessor;
use super::document::GltfDocument;
use super::json::{JsonObject, Parsed};
use crate::diagnostic::{Code, limits};
use crate::model::{
    AttributeInput, CornerLayout, FaceList, FaceShape, PointOffsets, PolygonMesh, RawWeights,
};

pub(super) const DRACO: &str = "KHR_draco_mesh_compression";
const DRACO_CURE: &str = "it is compressed with Draco, which rigbake does not read; decompress the \
                          file with `npx @gltf-transform/cli copy IN.glb OUT.glb`, or export it without compression";

const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;
const MOST_UV_SETS: usize = 8;
const INFLUENCES_PER_SET: usize = 4;

// A corner has its point in the mesh, its vertex in the primitive and, if shaded flat, its triangle.
const VERTEX_OFFSET: usize = 1;
const TRIANGLE_OFFSET: usize = 2;

/// Vertices that primitives share. UniVRM gives every primitive of a mesh all of them.
struct VertexBlock<'d> {
    primitive: JsonObject<'d>,
    points: Range<usize>,
    layout: CornerLayout,
}

pub(super) struct GltfGeometry<'r, 'd> {
    document: &'r GltfDocument<'d>,
    pub mesh: PolygonMesh,
    /// The file's material of each list of faces.
    pub materials: Vec<Option<usize>>,
    blocks: Vec<VertexBlock<'d>>,
    /// By the JSON of a primitive's attributes and targets.
    known_blocks: HashMap<[Option<&'d str>; 2], usize>,
}

impl<'r, 'd> GltfGeometry<'r, 'd> {
    /// A broken primitive is left out, with a warning.
    pub(super) fn read(document: &'r GltfDocument<'d>, json: &JsonObject<'d>) -> Parsed<Self> {
        let id = json.name()?.into();
        let mut geometry = Self {
            document,
            mesh: PolygonMesh { id, points: Vec::new(), lists: Vec::new(), targets: Vec::new() },
            materials: Vec::new(),
            blocks: Vec::new(),
            known_blocks: HashMap::default(),
        };
        for primitive in json.list("primitives")?.iter() {
            let added = primitive.and_then(|primitive| geometry.add_primitive(primitive));
            document.or_warn(Code::MeshDropped, "a mesh's primitive", added);
        }
        // Every vertex gets all the attributes that any primitive has.
        let attribute_count = 2 * geometry.mesh.uv_set_count();
        document.spend(geometry.mesh.points.len() * attribute_count, &json.pointer)?;
        Ok(geometry)
    }

    fn add_primitive(&mut self, primitive: JsonObject<'d>) -> Parsed<()> {
        let document = self.document;
        let mode = primitive.whole("mode")?.unwrap_or(TRIANGLES);
        if mode < TRIANGLES || !primitive.object("attributes")?.has("POSITION") {
            return Ok(());
        }
        if mode > FAN {
            return Err(primitive.fault(format!("{mode} is no mode")));
        }
        let (indices, material) = (primitive.whole("indices")?, primitive.whole("material"));
        let material = document.or_warn(Code::BadMaterial, "a material", material).flatten();
        let (pointer, place) = (primitive.pointer.clone(), document.place(&primitive));
        let block = self.block(primitive)?;
        let VertexBlock { points, layout, .. } = &self.blocks[block];
        let indices = indices.map(|index| GltfAccessor::new(document, index, &[1])).transpose()?;
        let count = indices.as_ref().map_or(points.len(), |indices| indices.count);
        let corner_count = if mode == TRIANGLES { count } else { count.saturating_mul(3) };
        let stride = if layout.normal.is_some() { VERTEX_OFFSET + 1 } else { TRIANGLE_OFFSET + 1 };
        document.spend(corner_count.saturating_mul(stride), &pointer)?;
        let vertices = indices.map_or_else(|| Ok((0..count as u32).collect()), |it| it.wholes())?;

        let own_points = &self.mesh.points[points.clone()];
        let (mut corners, mut flat_normals) =
            (Vec::with_capacity(corner_count * stride), Vec::new());
        for (number, triangle) in (0..).zip(triangles(&vertices, mode)) {
            for vertex in triangle {
                let is_known = (vertex as usize) < points.len();
                let point = if is_known { points.start as u32 + vertex } else { u32::MAX };
                corners.extend(&[point, vertex, number][..stride]);
            }
            if layout.normal.is_none() {
                flat_normals.extend(flat_normal(own_points, triangle).to_array());
            }
        }
        let flat =
            AttributeInput { offset: TRIANGLE_OFFSET, size: 3, values: Arc::new(flat_normals) };
        let shared =
            |input: &AttributeInput| AttributeInput { values: input.values.clone(), ..*input };
        let layout = CornerLayout {
            stride,
            point_offset: 0,
            normal: Some(layout.normal.as_ref().map_or(flat, shared)),
            uv_sets: layout.uv_sets.iter().map(shared).collect(),
            color: layout.color.as_ref().map(shared),
        };
        let (shape, holed_polygons) = (FaceShape::Triangles, Vec::new());
        self.mesh.lists.push(FaceList { layout, indices: corners, shape, holed_polygons, place });
        self.materials.push(material);
        Ok(())
    }

    fn block(&mut self, primitive: JsonObject<'d>) -> Parsed<usize> {
        let key = ["attributes", "targets"].map(|key| primitive.raw(key));
        if let Some(&known) = self.known_blocks.get(&key) {
            return Ok(known);
        }
        let document = self.document;
        let attributes = primitive.object("attributes")?;
        let positions = GltfAccessor::new(document, attributes.required("POSITION")?, &[3])?;
        if !positions.has_data() {
            let is_draco = primitive.extension(DRACO).is_some();
            return Err(primitive.fault(if is_draco {
                DRACO_CURE
            } else {
                "its positions hold no data"
            }));
        }
        let first = self.mesh.points.len();
        self.mesh.points.extend(positions.floats()?.as_chunks::<3>().0);

        let input = |name: &str, widths: &[usize]| {
            let read = || {
                let accessor = GltfAccessor::new(document, attributes.required(name)?, widths)?;
                let values = Arc::new(accessor.floats()?);
                Ok(AttributeInput { offset: VERTEX_OFFSET, size: accessor.width, values })
            };
            document.or_warn(Code::BadAttribute, name, attributes.has(name).then(read)?)
        };
        let uv_sets = (0..MOST_UV_SETS).map_while(|set| input(&format!("TEXCOORD_{set}"), &[2]));
        let layout = CornerLayout {
            normal: input("NORMAL", &[3]),
            uv_sets: uv_sets.collect(),
            color: input("COLOR_0", &[3, 4]),
            ..CornerLayout::default()
        };
        self.known_blocks.insert(key, self.blocks.len());
        self.blocks.push(VertexBlock { primitive, points: first..self.mesh.points.len(), layout });
        Ok(self.blocks.len() - 1)
    }

    /// The influences of every set, unless the mesh has none.
    pub(super) fn weights(&self, slot_count: usize) -> Parsed<Option<RawWeights>> {
        let mut all = RawWeights::default();
        for block in &self.blocks {
            let sets = self.influence_sets(block)?;
            for vertex in 0..block.points.len() {
                let start = all.influences.len();
                for (slots, weights) in &sets {
                    let own = vertex * INFLUENCES_PER_SET..(vertex + 1) * INFLUENCES_PER_SET;
                    let pairs = own.map(|at| (slots[at], weights[at]));
                    all.influences.extend(pairs.filter(|&(_, weight)| weight > 0.0));
                }
                // Viewers give a vertex without weight to its first joint.
                if let Some((slots, _)) = sets.first().filter(|_| all.influences.len() == start) {
                    all.influences.push((slots[vertex * INFLUENCES_PER_SET], 1.0));
                }
                all.ends.push(all.influences.len() as u32);
            }
        }
        if let Some((slot, _)) = all.influences.iter().find(|it| it.0 as usize >= slot_count) {
            let message = format!("a vertex follows joint {slot} of a skin with only {slot_count}");
            self.document.warn(Code::BadWeights, &self.blocks[0].primitive.pointer, message);
        }
        Ok((!all.influences.is_empty()).then_some(all))
    }

    fn influence_sets(&self, block: &VertexBlock<'_>) -> Parsed<Vec<(Vec<u32>, Vec<f32>)>> {
        let attributes = block.primitive.object("attributes")?;
        let mut sets = Vec::new();
        loop {
            let index = |name| attributes.whole(&format!("{name}_{}", sets.len()));
            let Some((slots, weights)) = index("JOINTS")?.zip(index("WEIGHTS")?) else {
                return Ok(sets);
            };
            attributes.check(limits::INFLUENCES, (sets.len() + 1) * INFLUENCES_PER_SET)?;
            let slots = self.per_vertex(block, slots, INFLUENCES_PER_SET)?.wholes()?;
            sets.push((slots, self.per_vertex(block, weights, INFLUENCES_PER_SET)?.floats()?));
        }
    }

    fn per_vertex(
        &self,
        block: &VertexBlock<'_>,
        index: usize,
        width: usize,
    ) -> Parsed<GltfAccessor<'r, 'd>> {
        let accessor = GltfAccessor::new(self.document, index, &[width])?;
        if accessor.count < block.points.len() {
            let message =
                format!("it has {} elements for {} vertices", accessor.count, block.points.len());
            return Err(accessor.json.fault(message));
        }
        Ok(accessor)
    }

    /// Adds the morph targets, whose weights start at `first_weight`, and gives their number.
    pub(super) fn add_targets(&mut self, first_weight: usize) -> Parsed<usize> {
        let lists = self.blocks.iter().map(|block| block.primitive.list("targets"));
        let lists: Vec<_> = lists.collect::<Parsed<_>>()?;
        let Some(longest) = lists.iter().max_by_key(|list| list.len()) else { return Ok(0) };
        let count = longest.len();
        self.blocks[0].primitive.check(limits::MORPH_WEIGHTS, first_weight + count)?;
        // Flat shading follows the morphed surface, which takes a pass over the faces.
        let is_flat = self.blocks.iter().any(|block| block.layout.normal.is_none());
        let point_count = self.mesh.points.len();
        let work = point_count + self.blocks.len();
        let faces = if is_flat { self.mesh.triangle_count() } else { 0 };
        self.document
            .spend_on_targets(count.saturating_mul(work.max(faces / 2)), longest.pointer())?;

        for number in 0..count {
            let read = |name: &str| {
                let mut offsets = Vec::new();
                for (block, list) in
                    self.blocks.iter().zip(&lists).filter(|(_, it)| number < it.len())
                {
                    let Some(index) = list.get(number)?.whole(name)? else { continue };
                    let accessor = self.per_vertex(block, index, 3)?;
                    let mut own = if name == "NORMAL" {
                        accessor.floats()?
                    } else {
                        accessor.finite_floats()?
                    };
                    own.iter_mut()
                        .filter(|number| number.is_nan())
                        .for_each(|number| *number = 0.0);
                    self.document.refund(3 * block.points.len());
                    offsets.resize(block.points.start, [0.0; 3]);
                    offsets.extend(&own.as_chunks::<3>().0[..block.points.len()]);
                }
                Ok(offsets)
            };
            let target = read("POSITION").and_then(|mut offsets| {
                offsets.resize(point_count, [0.0; 3]);
                let normals = if is_flat { None } else { Some(read("NORMAL")?) };
                Ok(PointOffsets { weight: first_weight + number, offsets, normals })
            });
            self.mesh.targets.extend(self.document.or_warn(
                Code::BadMorph,
                "a morph target",
                target,
            ));
        }
        Ok(count)
    }

    /// Where UniVRM names the targets.
    pub(super) fn first_primitive(&self) -> Option<&JsonObject<'d>> {
        self.blocks.first().map(|block| &block.primitive)
    }
}

/// Strips and fans join their pieces with triangles that repeat a vertex, which are left out.
fn triangles(vertices: &[u32], mode: usize) -> impl Iterator<Item = [u32; 3]> {
    let count =
        if mode == TRIANGLES { vertices.len() / 3 } else { vertices.len().saturating_sub(2) };
    let corners = move |at: usize| match mode {
        STRIP => [at, at + 1 + at % 2, at + 2 - at % 2],
        FAN => [at + 1, at + 2, 0],
        _ => [3 * at, 3 * at + 1, 3 * at + 2],
    };
    let all = (0..count).map(move |at| corners(at).map(|corner| vertices[corner]));
    all.filter(move |[a, b, c]| mode == TRIANGLES || (a != b && b != c && a != c))
}

fn flat_normal(points: &[[f32; 3]], triangle: [u32; 3]) -> Vec3 {
    let position = |vertex: u32| points.get(vertex as usize).map_or(Vec3::ZERO, |&it| it.into());
    let [a, b, c] = triangle.map(|vertex| position(vertex).as_dvec3());
    (b - a).cross(c - a).normalize_or_zero().as_vec3()
}
