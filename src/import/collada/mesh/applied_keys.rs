//! Undoes the shape keys that Blender's "Apply Modifiers" has mixed into a mesh.
//!
//! With that option the exporter writes the mixed shape as the base, and the weights as well. The
//! true base follows from the mix, since the targets are written whole. Nothing in the file names
//! the option. But a key moves only a part of a mesh, so the true base is the one from which the
//! targets differ in fewer points. A lone target differs from both alike, and stays as it is.

use glam::{DVec3, Vec3};

use crate::model::{PolygonMesh, RawMorphWeight};

/// The exporter's digits leave an error of about this share of a mesh's reach.
const ROUNDING: f64 = 1e-5;
/// Weights that add up to about 1 leave nothing of the base in the mix, which is then right as it is.
const LEAST_BASE_SHARE: f64 = 0.01;

pub(super) fn undo(mesh: &mut PolygonMesh, weights: &[RawMorphWeight]) {
    let wide = |vector: [f32; 3]| Vec3::from(vector).as_dvec3();
    let defaults: Vec<f64> =
        mesh.targets.iter().map(|target| weights[target.weight].default.into()).collect();
    let base_share = 1.0 - defaults.iter().sum::<f64>();
    if defaults.iter().all(|&default| default == 0.0) || base_share.abs() < LEAST_BASE_SHARE {
        return;
    }
    let mut to_base = vec![DVec3::ZERO; mesh.points.len()];
    for (target, default) in mesh.targets.iter().zip(&defaults) {
        for (shift, &offset) in to_base.iter_mut().zip(&target.offsets) {
            *shift -= wide(offset) * default / base_share;
        }
    }
    let reach = mesh.points.iter().map(|&point| wide(point).length()).fold(0.0, f64::max);
    let noise = ROUNDING * reach / base_share.abs().min(1.0);
    let moves = |offset: DVec3| offset.length() > noise;
    let pairs = || mesh.targets.iter().flat_map(|target| target.offsets.iter().zip(&to_base));
    let moved_from_mix = pairs().filter(|&(&offset, _)| moves(wide(offset))).count();
    let moved_from_base = pairs().filter(|&(&offset, &shift)| moves(wide(offset) - shift)).count();
    let overflows = to_base.iter().any(|shift| !(*shift * 4.0).as_vec3().is_finite());
    if moved_from_base >= moved_from_mix || overflows {
        return;
    }
    for (point, &shift) in mesh.points.iter_mut().zip(&to_base) {
        *point = (wide(*point) + shift).as_vec3().to_array();
    }
    for target in &mut mesh.targets {
        for (offset, &shift) in target.offsets.iter_mut().zip(&to_base) {
            let own = wide(*offset) - shift;
            *offset = if moves(own) { own.as_vec3().to_array() } else { [0.0; 3] };
        }
    }
}
