//! A mesh's positions, normals, coordinates, colours and morph targets, moved by one matrix.

use glam::{DAffine3, DMat3, DVec3, Vec3};
use serde_json::{Map, Value, json};

use super::container::{AccessorUse, FLOAT, GlbWriter, UNSIGNED_INT, set_bounds};
use crate::runtime::Mesh;

pub(super) struct WrittenVertices {
    pub attributes: Map<String, Value>,
    pub targets: Vec<Value>,
}

fn widened(vector: &[f32; 3]) -> DVec3 {
    Vec3::from(*vector).as_dvec3()
}

fn narrowed(vector: DVec3) -> [f32; 3] {
    vector.as_vec3().to_array()
}

/// The inverse transpose but for a positive factor, which a collapsed matrix has too.
fn normal_matrix(DMat3 { x_axis, y_axis, z_axis }: DMat3) -> DMat3 {
    let cofactors =
        DMat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis));
    if cofactors.z_axis.dot(z_axis) < 0.0 { -cofactors } else { cofactors }
}

pub(super) fn write(mesh: Mesh<'_>, fold: DAffine3, glb: &mut GlbWriter) -> WrittenVertices {
    let [mut positions, mut normals] =
        [mesh.positions(), mesh.normals()].map(|all| Vec::from_iter(all.iter().map(widened)));
    // A blob's vertices have the default weights applied, and glTF's have not.
    for target in mesh.morph_targets() {
        let offsets = target.positions.iter().zip(target.normals);
        for (&vertex, (position, normal)) in target.vertices.iter().zip(offsets) {
            positions[vertex as usize] -= widened(position) * f64::from(target.default_weight);
            normals[vertex as usize] -= widened(normal) * f64::from(target.default_weight);
        }
    }
    let turn = normal_matrix(fold.matrix3);
    let moved: Vec<_> =
        positions.iter().map(|&it| narrowed(fold.matrix3 * it + fold.translation)).collect();
    let turned: Vec<_> =
        normals.iter().map(|&it| narrowed((turn * it).normalize_or(DVec3::Y))).collect();

    let mut attributes = Map::new();
    attributes.insert("POSITION".into(), glb.floats(&moved, AccessorUse::Positions).into());
    attributes.insert("NORMAL".into(), glb.floats(&turned, AccessorUse::Attribute).into());
    for (set, coordinates) in mesh.uv_sets().enumerate() {
        let accessor = glb.floats(coordinates, AccessorUse::Attribute);
        attributes.insert(format!("TEXCOORD_{set}"), accessor.into());
    }
    if let Some(colors) = mesh.colors() {
        let clamped: Vec<_> =
            colors.iter().map(|color| color.map(|it| it.clamp(0.0, 1.0))).collect();
        attributes.insert("COLOR_0".into(), glb.floats(&clamped, AccessorUse::Attribute).into());
    }

    let mut targets = Vec::new();
    for target in mesh.morph_targets() {
        let moves = target.positions.iter().map(|it| narrowed(fold.matrix3 * widened(it)));
        // An offset shrinks by as much as its normal did to get unit length.
        let turns = target.vertices.iter().zip(target.normals).map(|(&vertex, offset)| {
            let length = (turn * normals[vertex as usize]).length();
            narrowed(if length > 0.0 { turn * widened(offset) / length } else { DVec3::ZERO })
        });
        let [position, normal] = [moves.collect::<Vec<_>>(), turns.collect()]
            .map(|offsets| sparse(mesh.vertex_count(), target.vertices, &offsets, glb));
        targets.push(json!({ "POSITION": position, "NORMAL": normal }));
    }
    WrittenVertices { attributes, targets }
}

/// An accessor that is zero but for some vertices.
fn sparse(count: usize, vertices: &[u32], offsets: &[[f32; 3]], glb: &mut GlbWriter) -> usize {
    // Some readers take an accessor without any data for a missing one.
    let (vertices, offsets) =
        if vertices.is_empty() { (&[0][..], &[[0.0; 3]][..]) } else { (vertices, offsets) };
    glb.check_finite(offsets.as_flattened());
    let mut accessor = json!({
        "componentType": FLOAT,
        "type": "VEC3",
        "count": count,
        "sparse": {
            "count": vertices.len(),
            "indices": { "bufferView": glb.view(bytemuck::cast_slice(vertices)), "componentType": UNSIGNED_INT },
            "values": { "bufferView": glb.view(bytemuck::cast_slice(offsets)) },
        },
    });
    let of_others = (vertices.len() < count).then_some([0.0; 3]);
    set_bounds(&mut accessor, offsets.iter().copied().chain(of_others));
    glb.share("accessors", accessor)
}
