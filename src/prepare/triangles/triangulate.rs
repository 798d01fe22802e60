//! Cuts polygons into triangles that keep their winding.

use earcut::Earcut;
use glam::{DVec2, DVec3, Vec3};

/// Keeps its buffers from one polygon to the next.
#[derive(Default)]
pub(crate) struct Triangulator {
    earcut: Earcut<f64>,
    flat: Vec<[f64; 2]>,
    triangles: Vec<u32>,
}

impl Triangulator {
    /// Three positions in `corners` per triangle. The outline comes first, with at least three
    /// corners, and a hole starts at each of `hole_starts`.
    ///
    /// The polygon is flattened along the largest component of its normal. A convex one becomes a
    /// fan, and any other is cut by ear clipping.
    pub(crate) fn triangulate(&mut self, corners: &[[f32; 3]], hole_starts: &[u32]) -> &[u32] {
        let point = |corner: usize| {
            Vec3::from(corners[corner]).as_dvec3() - Vec3::from(corners[0]).as_dvec3()
        };
        let outline = hole_starts.first().map_or(corners.len(), |&start| start as usize);
        if corners.len() == 4 && hole_starts.is_empty() {
            // The diagonal is inside if the two triangles beside it face the same way.
            let is_inside = point(1).cross(point(2)).dot(point(2).cross(point(3))) >= 0.0;
            return if is_inside { &[0, 1, 2, 0, 2, 3] } else { &[0, 1, 3, 1, 2, 3] };
        }

        let normal: DVec3 = (2..outline).map(|corner| point(corner - 1).cross(point(corner))).sum();
        let axis = normal.abs().max_position();
        // Seen from the side that the normal points to, the outline runs counter-clockwise.
        let flatten =
            |point: DVec3| [point[(axis + 1) % 3], point[(axis + 2) % 3] * normal[axis].signum()];
        self.flat.clear();
        self.flat.extend((0..corners.len()).map(|corner| flatten(point(corner))));
        let turn = |[a, b, c]: [usize; 3]| {
            let [a, b, c] = [a, b, c].map(|corner| DVec2::from(self.flat[corner]));
            (b - a).perp_dot(c - b)
        };

        self.triangles.clear();
        let is_convex = (0..outline)
            .all(|corner| turn([corner, corner + 1, corner + 2].map(|at| at % outline)) > 0.0);
        if !is_convex || !hole_starts.is_empty() {
            self.earcut.earcut(self.flat.iter().copied(), hole_starts, &mut self.triangles);
            for triangle in self.triangles.as_chunks_mut::<3>().0 {
                if turn(triangle.map(|corner| corner as usize)) < 0.0 {
                    triangle.swap(1, 2);
                }
            }
        }
        if self.triangles.is_empty() {
            self.triangles.extend((2..outline as u32).flat_map(|corner| [0, corner - 1, corner]));
        }
        &self.triangles
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The area of each triangle as seen from +Z.
    fn areas(corners: &[[f32; 2]], hole_starts: &[u32]) -> Vec<f32> {
        let corners: Vec<_> = corners.iter().map(|&[x, y]| [x, y, 0.0]).collect();
        let mut triangulator = Triangulator::default();
        let triangles = triangulator.triangulate(&corners, hole_starts).as_chunks::<3>().0.iter();
        let points =
            triangles.map(|triangle| triangle.map(|corner| Vec3::from(corners[corner as usize])));
        points.map(|[a, b, c]| (b - a).cross(c - a).z / 2.0).collect()
    }

    #[test]
    fn triangles_cover_a_polygon_once_and_keep_its_winding() {
        assert_eq!(areas(&[[0.0, 0.0], [2.0, 1.0], [4.0, 0.0], [2.0, 3.0]], &[]), [2.0, 2.0]);
        let frame = [
            [0.0, 0.0],
            [0.0, 3.0],
            [3.0, 3.0],
            [3.0, 0.0],
            [1.0, 1.0],
            [2.0, 1.0],
            [2.0, 2.0],
            [1.0, 2.0],
        ];
        let clockwise = areas(&frame, &[4]);
        assert!(clockwise.iter().all(|&area| area < 0.0) && clockwise.iter().sum::<f32>() == -8.0);
    }
}
