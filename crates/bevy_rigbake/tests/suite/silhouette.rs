//! The outline of a character as rigbake skins it on the CPU.

use bevy::prelude::*;
use rigbake::OwnedRig;
use rigbake::glam::Mat4;

use crate::game::{world_matrices, z_up_to_y_up};
use crate::studio::PIXELS;

/// The picture's side.
pub(crate) const METERS: f32 = 2.4;

/// Which pixels have their centre in a triangle, row by row from the top.
pub(crate) fn silhouette(rig: &OwnedRig, time: f32, camera: Transform) -> Vec<bool> {
    let world = world_matrices(rig, time);
    let world_to_view = camera.compute_affine().inverse();
    let to_pixels = |position: [f32; 3]| {
        let view = world_to_view.transform_point3(z_up_to_y_up(position));
        (Vec2::new(view.x, -view.y) / METERS + 0.5) * PIXELS as f32
    };
    let mut covered = vec![false; (PIXELS * PIXELS) as usize];
    for mesh in rig.meshes() {
        let mut palette = vec![Mat4::IDENTITY; mesh.slot_count()];
        mesh.palette(Mat4::IDENTITY, &world, &mut palette).unwrap();
        let mut positions = vec![[0.0; 3]; mesh.vertex_count()];
        let mut normals = positions.clone();
        mesh.skin_vertices(&palette, &mut positions, &mut normals).unwrap();
        let corners: Vec<_> =
            mesh.indices().iter().map(|index| to_pixels(positions[index as usize])).collect();
        for triangle in corners.chunks_exact(3) {
            fill(&mut covered, triangle[0], triangle[1], triangle[2]);
        }
    }
    covered
}

/// Fills a triangle if it faces the camera.
fn fill(covered: &mut [bool], a: Vec2, b: Vec2, c: Vec2) {
    let low = a.min(b).min(c).as_uvec2();
    let high = a.max(b).max(c).ceil().as_uvec2().min(UVec2::splat(PIXELS));
    for y in low.y..high.y {
        for x in low.x..high.x {
            let centre = UVec2::new(x, y).as_vec2() + 0.5;
            let is_inside = |(from, to): (Vec2, Vec2)| (to - from).perp_dot(centre - from) <= 0.0;
            covered[(y * PIXELS + x) as usize] |=
                [(a, b), (b, c), (c, a)].into_iter().all(is_inside);
        }
    }
}

/// The pixels that only one silhouette has, as a share of those that either has.
pub(crate) fn difference(first: &[bool], second: &[bool]) -> f32 {
    let pairs = || first.iter().zip(second);
    pairs().filter(|(a, b)| a != b).count() as f32
        / pairs().filter(|(a, b)| **a || **b).count() as f32
}
