//! From the faces that a reader gives to the vertices and triangles that a GPU takes.

mod faces;
mod triangulate;
mod weld;

use crate::diagnostic::Warnings;
use crate::model::RawMeshes;

/// A mesh that is left without a triangle goes.
pub(super) fn convert(surfaces: &mut RawMeshes, warnings: &mut Warnings) {
    let RawMeshes { meshes, polygon_meshes, geometries, materials, .. } = surfaces;
    geometries.extend(polygon_meshes.drain(..).map(|mesh| faces::to_geometry(mesh, warnings)));
    meshes.retain(|mesh| !geometries[mesh.geometry].indices.is_empty());
    if meshes.is_empty() {
        materials.clear();
    }
}
