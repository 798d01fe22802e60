//! Turns the vertices and morph targets of a rig's mesh back into those of a model.

use std::collections::HashMap;

use glam::{DAffine3, Vec3};

use crate::format::meshes_v1::FULL_WEIGHT;
use crate::math::inverse_axes;
use crate::model::{
    Element, ElementKind, Model, RawGeometry, RawMorphWeight, RawPrimitive, RawWeights,
    VertexOffsets,
};
use crate::runtime::retarget::names::{folded, has_letters};
use crate::runtime::{Mesh, Morphs};

/// The model's weight for each of an outfit's. Names count as they do for a clip's tracks, and
/// namesakes pair up in their order. A name that the model lacks is added.
pub(crate) fn join_morph_weights(model: &mut Model, morphs: Morphs<'_>) -> Vec<usize> {
    let key = |name: &str| if has_letters(name) { folded(name).collect() } else { name.to_owned() };
    let weights = &mut model.surfaces.morph_weights;
    // The next to be taken is the last of its list.
    let mut known: HashMap<String, Vec<usize>> = HashMap::new();
    for (number, weight) in weights.iter().enumerate().rev() {
        known.entry(key(&weight.name)).or_default().push(number);
    }
    let mut joined = Vec::new();
    for (name, &default) in morphs.names().zip(morphs.default_weights()) {
        let namesake = known.get_mut(&key(name)).and_then(|namesakes| match namesakes[..] {
            [only] => Some(only),
            _ => namesakes.pop(),
        });
        joined.push(namesake.unwrap_or(weights.len()));
        if namesake.is_none() {
            weights.push(RawMorphWeight { name: name.into(), default, stack: model.stacks.len() });
            model.stacks.push(vec![Element::new(ElementKind::Weight, &[default.into()])]);
        }
    }
    joined
}

/// Each vertex becomes a point, and each part a list of faces. `joined` has the position among
/// `weights` for each morph weight of the mesh's rig.
pub(super) fn geometry(
    mesh: Mesh<'_>,
    joined: &[usize],
    weights: &[RawMorphWeight],
) -> RawGeometry {
    let mut points = mesh.positions().to_vec();
    let mut normals = mesh.normals().to_vec();
    let mut targets = Vec::new();
    for target in mesh.morph_targets() {
        let weight = joined[target.weight];
        // Vertices have the default weights applied, and the body's default wins.
        let gain = weights[weight].default - target.default_weight;
        if gain != 0.0 {
            let add = |value: [f32; 3], offset| Vec3::from(value) + gain * Vec3::from_array(offset);
            for (place, &vertex) in target.vertices.iter().enumerate() {
                let vertex = vertex as usize;
                points[vertex] = add(points[vertex], target.positions[place]).into();
                let normal = add(normals[vertex], target.normals[place]);
                normals[vertex] = normal.normalize_or(normals[vertex].into()).into();
            }
        }
        targets.push(VertexOffsets {
            weight,
            vertices: target.vertices.to_vec(),
            positions: target.positions.to_vec(),
            normals: target.normals.to_vec(),
        });
    }
    let mut attributes = Vec::new();
    for (vertex, normal) in normals.into_iter().enumerate() {
        attributes.extend(normal);
        attributes.extend(mesh.uv_sets().flat_map(|set| set[vertex]));
        attributes.extend(mesh.colors().into_iter().flat_map(|colors| colors[vertex]));
    }
    let parts = mesh.parts().enumerate();
    RawGeometry {
        id: mesh.geometry_id().unwrap_or_default().into(),
        vertex_points: (0..points.len() as u32).collect(),
        points,
        attributes,
        uv_set_count: mesh.uv_sets().len(),
        has_colors: mesh.colors().is_some(),
        indices: mesh.indices().iter().collect(),
        primitives: parts
            .map(|(list, part)| RawPrimitive { list, indices: part.indices })
            .collect(),
        targets,
    }
}

pub(super) fn skin_weights(mesh: Mesh<'_>) -> RawWeights {
    let mut all = RawWeights::default();
    for vertex in 0..mesh.vertex_count() {
        for set in mesh.influence_sets() {
            for (slot, weight) in set.slots[vertex].into_iter().zip(set.weights[vertex]) {
                if weight > 0 {
                    all.influences.push((slot.into(), f32::from(weight) / f32::from(FULL_WEIGHT)));
                }
            }
        }
        all.ends.push(all.influences.len() as u32);
    }
    all
}

/// Moves a geometry into another space. Its front faces stay in front.
pub(super) fn transform(geometry: &mut RawGeometry, matrix: DAffine3) {
    let wide = |value: [f32; 3]| Vec3::from(value).as_dvec3();
    for point in &mut geometry.points {
        *point = matrix.transform_point3(wide(*point)).as_vec3().into();
    }
    let of_normals = inverse_axes(matrix.matrix3).transpose();
    let stride = geometry.stride();
    // What brings each normal back to unit length applies to its offsets too.
    let mut factors = Vec::new();
    for vertex in geometry.attributes.chunks_exact_mut(stride) {
        let normal = of_normals * Vec3::from_slice(vertex).as_dvec3();
        let factor = normal.length_recip();
        factors.push(factor);
        if factor.is_normal() {
            (normal * factor).as_vec3().write_to_slice(vertex);
        }
    }
    for target in &mut geometry.targets {
        for offset in &mut target.positions {
            *offset = matrix.transform_vector3(wide(*offset)).as_vec3().into();
        }
        for (offset, &vertex) in target.normals.iter_mut().zip(&target.vertices) {
            let factor = factors[vertex as usize];
            if factor.is_normal() {
                *offset = (of_normals * wide(*offset) * factor).as_vec3().into();
            }
        }
    }
    if matrix.matrix3.determinant() < 0.0 {
        geometry.indices.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
}
