//! From the faces that a reader gives to the vertices and triangles that a GPU takes.

mod faces;
mod morph;
mod triangulate;
mod weld;

use crate::diagnostic::Warnings;
use crate::model::RawMeshes;

/// A mesh that is left without a triangle goes, and so does a material.
pub(super) fn convert(surfaces: &mut RawMeshes, warnings: &mut Warnings) {
    let RawMeshes { meshes, polygon_meshes, geometries, materials, morph_weights, .. } = surfaces;
    for mut mesh in polygon_meshes.drain(..) {
        let targets = std::mem::take(&mut mesh.targets);
        let mut geometry = faces::to_geometry(mesh, warnings);
        morph::attach(&mut geometry, &targets, morph_weights);
        geometries.push(geometry);
    }
    meshes.retain(|mesh| !geometries[mesh.geometry].indices.is_empty());

    let mut used = Vec::new();
    let mut new_numbers = vec![None; materials.len()];
    for mesh in meshes {
        let mut renumbered = vec![None; mesh.materials.len()];
        for primitive in &geometries[mesh.geometry].primitives {
            let Some(old) = mesh.materials[primitive.list] else { continue };
            if new_numbers[old].is_none() {
                new_numbers[old] = Some(used.len());
                used.push(materials[old].clone());
            }
            renumbered[primitive.list] = new_numbers[old];
        }
        if *mesh.materials != renumbered {
            mesh.materials = renumbered.into();
        }
    }
    *materials = used;
}
