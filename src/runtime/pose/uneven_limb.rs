//! Bends a limb whose upper bone is scaled unevenly.
//!
//! The middle joint turns inside that scale, so the lower bone's end runs along an ellipse, and the
//! law of cosines does not hold. The bend is searched for instead. A few bends are tried to find
//! those that reach nearest and furthest, and the range between the two is halved until it is tiny.

use glam::{DMat3, DQuat, DVec3};

use crate::math::{arc_or, inverse_axes};

/// Axes are even if their squares and products are within this share of those of even axes.
const EVEN: f64 = 1e-4;
/// The first search tries this many bends beyond the straight one.
const TRIED_BENDS: u8 = 32;
/// Near a straight limb, an angle has only half the digits of its cosine.
const HALVINGS: usize = 44;

/// Whether axes have one length, and stand at right angles.
#[inline]
pub(super) fn are_even(DMat3 { x_axis: x, y_axis: y, z_axis: z }: DMat3) -> bool {
    let square = x.length_squared();
    let stretch = (y.length_squared() - square).abs() + (z.length_squared() - square).abs();
    let shear = x.dot(y).abs() + y.dot(z).abs() + z.dot(x).abs();
    stretch + shear <= EVEN * square
}

/// The lower bone with which the end is at a distance from the root, and the middle joint's turn.
///
/// `distance_for` gives that distance, when told how far the limb can reach.
/// `axes` are those of the middle joint's parent. The turn is in their space, and all else is in
/// that of the root's parent.
#[cold]
pub(super) fn bend(
    axes: DMat3,
    [upper, lower]: [DVec3; 2],
    hinge: DVec3,
    distance_for: impl Fn(f64) -> f64,
) -> (DVec3, DQuat) {
    let into_axes = inverse_axes(axes);
    let local_lower = into_axes * lower;
    let straight = (into_axes * upper).normalize_or_zero();
    let inwards = into_axes * hinge.cross(upper);
    let inwards = (inwards - straight * inwards.dot(straight)).normalize_or_zero();
    let direction = |cosine: f64| straight * cosine + inwards * libm::sqrt(1.0 - cosine * cosine);
    let bent_lower = |cosine: f64| axes * direction(cosine) * local_lower.length();
    let reach = |cosine: f64| (upper + bent_lower(cosine)).length();

    let (mut nearest, mut furthest) = (1.0, 1.0);
    for step in 1..=TRIED_BENDS {
        let cosine = 1.0 - 2.0 * f64::from(step) / f64::from(TRIED_BENDS);
        if reach(cosine) < reach(nearest) {
            nearest = cosine;
        } else if reach(cosine) > reach(furthest) {
            furthest = cosine;
        }
    }
    let distance = distance_for(reach(furthest));
    for _ in 0..HALVINGS {
        let between = (nearest + furthest) / 2.0;
        if reach(between) < distance {
            nearest = between;
        } else {
            furthest = between;
        }
    }
    let turn =
        arc_or(local_lower.normalize_or_zero(), direction(furthest), straight.cross(inwards));
    (bent_lower(furthest), turn)
}
