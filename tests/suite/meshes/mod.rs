//! Meshes, weights, materials and images.

mod faces;
mod looks;
mod materials;
mod morphs;
mod shader;
mod skinning;

use rigbake::batch::{Code, Options};
use rigbake::glam::Vec3;
use rigbake::{Mesh, OwnedRig};

use crate::support::dae::{file, joint};
use crate::support::*;

/// The corners of a unit square in the plane Z = 0, counter-clockwise.
const SQUARE: &str = "0 0 0  1 0 0  1 1 0  0 1 0";
const VERTEX: &str = "<input semantic='VERTEX' source='#v' offset='0'/>";

fn source(id: &str, numbers: &str) -> String {
    format!("<source id='{id}'><float_array>{numbers}</float_array></source>")
}

/// The geometry `mesh`, with these positions and further sources and primitives.
fn geometry(points: &str, rest: &str) -> String {
    let vertices = "<vertices id='v'><input semantic='POSITION' source='#p'/></vertices>";
    format!(
        "<library_geometries><geometry id='mesh'><mesh>{}{vertices}{rest}</mesh></geometry></library_geometries>",
        source("p", points)
    )
}

fn rigid(libraries: &str) -> String {
    file(libraries, &joint("a", "<instance_geometry url='#mesh'/>"))
}

#[track_caller]
fn with_meshes(source: impl AsRef<[u8]>, expected: &[Code]) -> OwnedRig {
    let (rig, warnings) = bake_with(source, &Options::new().meshes(true));
    assert_eq!(warnings, expected);
    rig
}

/// The area of each triangle as seen from +Z, which is negative if it runs clockwise.
fn areas(mesh: Mesh<'_>) -> Vec<f32> {
    let corners: Vec<_> =
        mesh.indices().iter().map(|index| Vec3::from(mesh.positions()[index as usize])).collect();
    corners.as_chunks().0.iter().map(|[a, b, c]| (b - a).cross(c - a).z / 2.0).collect()
}
