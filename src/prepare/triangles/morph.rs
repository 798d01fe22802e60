//! Turns offsets of points into sparse offsets of welded vertices, with their normals.
//!
//! Unless the source gives them, a target's normals follow its surface.
//! Vertices of one point that have the same normal form a
//! smooth patch, also across a seam of the texture. The artist's normal turns as the summed normal
//! of its patch's triangles does. So hard edges stay hard, and edited normals stay edited.

use foldhash::HashMap;
use glam::{DVec3, Vec3};

use crate::model::{PointOffsets, RawGeometry, RawMorphWeight, VertexOffsets};

/// A normal that changes by less than this, about 0.06°, keeps no vertex in a target.
const LEAST_NORMAL_CHANGE: f64 = 1e-3;

/// Gives a geometry its targets, and then the shape that it has with their default weights.
pub(super) fn attach(
    geometry: &mut RawGeometry,
    targets: &[PointOffsets],
    weights: &[RawMorphWeight],
) {
    if targets.is_empty() {
        return;
    }
    let patches = patches(geometry);
    let at_rest = patch_normals(geometry, &patches, |_| DVec3::ZERO);
    let sparse = |target: &PointOffsets| {
        let morphed = match target.normals {
            Some(_) => Vec::new(),
            None => patch_normals(geometry, &patches, |point| wide(target.offsets[point])),
        };
        let mut sparse = VertexOffsets { weight: target.weight, ..VertexOffsets::default() };
        for (vertex, (&point, &patch)) in geometry.vertex_points.iter().zip(&patches).enumerate() {
            let (offset, normal) = (target.offsets[point as usize], normal_of(geometry, vertex));
            let change = match &target.normals {
                Some(given) => given.get(point as usize).copied().map_or(DVec3::ZERO, wide),
                None => turned(normal, at_rest[patch], morphed[patch]) - normal,
            };
            if offset != [0.0; 3] || change.length() > LEAST_NORMAL_CHANGE {
                sparse.vertices.push(vertex as u32);
                sparse.positions.push(offset);
                sparse.normals.push((change.as_vec3() + 0.0).to_array());
            }
        }
        sparse
    };
    geometry.targets = targets.iter().map(sparse).collect();
    apply_defaults(geometry, targets, weights);
}

/// The patch of each vertex, which is known by its first vertex.
fn patches(geometry: &RawGeometry) -> Vec<usize> {
    let mut firsts = HashMap::default();
    let patch = |(vertex, &point): (usize, &u32)| {
        let normal = (normal_of(geometry, vertex) + 0.0).to_array().map(f64::to_bits);
        *firsts.entry((point, normal)).or_insert(vertex)
    };
    geometry.vertex_points.iter().enumerate().map(patch).collect()
}

/// For each patch, the sum of its triangles' normals once the points have moved.
fn patch_normals(
    geometry: &RawGeometry,
    patches: &[usize],
    offset: impl Fn(usize) -> DVec3,
) -> Vec<DVec3> {
    let position = |point: usize| wide(geometry.points[point]) + offset(point);
    geometry.face_sums(patches.len(), |vertex| patches[vertex], position)
}

/// Turns a vector by the shortest rotation from one direction to another (Rodrigues' formula).
fn turned(vector: DVec3, from: DVec3, to: DVec3) -> DVec3 {
    if from == to {
        return vector;
    }
    let Some((from, to)) = from.try_normalize().zip(to.try_normalize()) else { return vector };
    let (axis, cosine) = (from.cross(to), from.dot(to));
    if cosine < -0.9999 {
        return -vector;
    }
    vector * cosine + axis.cross(vector) + axis * (axis.dot(vector) / (1.0 + cosine))
}

/// A program that knows nothing of morphs then draws the mesh as the artist saved it.
fn apply_defaults(
    geometry: &mut RawGeometry,
    targets: &[PointOffsets],
    weights: &[RawMorphWeight],
) {
    let mut changes = vec![DVec3::ZERO; geometry.vertex_points.len()];
    for (dense, sparse) in targets.iter().zip(&geometry.targets) {
        let weight = f64::from(weights[dense.weight].default);
        if weight == 0.0 {
            continue;
        }
        for (point, &offset) in geometry.points.iter_mut().zip(&dense.offsets) {
            let moved = (wide(*point) + weight * wide(offset)).as_vec3();
            *point = if moved.is_finite() { moved.to_array() } else { *point };
        }
        for (&vertex, &change) in sparse.vertices.iter().zip(&sparse.normals) {
            changes[vertex as usize] += weight * wide(change);
        }
    }
    // A normal gets unit length again. Its offsets shrink with it, so that sums keep their direction.
    let stride = geometry.stride();
    let mut factors = vec![1.0; changes.len()];
    for (vertex, &change) in changes.iter().enumerate() {
        let changed = normal_of(geometry, vertex) + change;
        if change != DVec3::ZERO && changed.length() > LEAST_NORMAL_CHANGE {
            factors[vertex] = changed.length_recip() as f32;
            changed
                .normalize()
                .as_vec3()
                .write_to_slice(&mut geometry.attributes[vertex * stride..]);
        }
    }
    for target in &mut geometry.targets {
        for (&vertex, change) in target.vertices.iter().zip(&mut target.normals) {
            *change = change.map(|number| number * factors[vertex as usize]);
        }
    }
}

fn normal_of(geometry: &RawGeometry, vertex: usize) -> DVec3 {
    Vec3::from_slice(&geometry.attributes[vertex * geometry.stride()..]).as_dvec3()
}

fn wide(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}
