//! Tells a pose that wrecks a skin from one that only bends it.
//!
//! Bending turns joints. It keeps the length of each bone, and the size of the flesh around it. A
//! pose wrecks a skin if it does one of these instead:
//!
//! - It **swells** a joint's flesh to many times that of its neighbour. Avastar binds its collision
//!   volumes with a scale, and writes their nodes without it.
//! - It **heaps** the joints up. Avastar can write all joints under one plain node, each with the
//!   offset from the parent that it no longer has.
//!
//! Only matrices are looked at, so the answer is the same whether or not meshes are read. A pose
//! that pulls joints apart is no wreck: it is how a mesh of parts is put together, when each part
//! was bound at the origin.

use std::ops::Range;

use glam::{DAffine3, DVec3};

use crate::model::BoundJoints;

/// The factors by which flesh swells. Past these, it is the neighbour that was shrunk to hide it.
const SWOLLEN: Range<f64> = 4.0..100.0;
/// Flesh that grows by such a factor has the size that it was modelled at.
const UNSCALED: Range<f64> = 0.9..1.1;
/// Bones with less than this share of their length are a heap.
const HEAP: f64 = 0.25;
/// Joints without a hierarchy are a heap with less than this share, if they are torn apart too.
const LOOSE_HEAP: f64 = 0.75;
/// Fewer joints than this may well be separate things, such as two hands and a gun.
const FEWEST_LOOSE_JOINTS: usize = 5;
/// A joint is carried by another if it is off by less than this share of their distance.
const CARRIED: f64 = 0.2;
/// Joints are torn apart if no other carries this share of them.
const TORN: f64 = 0.6;
/// About this many joints are tried against all the others, which keeps the time linear.
const TRIED_JOINTS: usize = 16;
/// Bones shorter than this share of their distance from the origin are only rounding.
const ROUNDING: f64 = 1e-4;

/// What a pose does to one joint of a skin.
struct PosedJoint {
    bound_at: DVec3,
    posed_at: DVec3,
    /// Takes the flesh around the joint from the bind pose to this pose.
    deformation: DAffine3,
    /// The factor by which that flesh grows, as a mean over all directions.
    growth: f64,
    above: Option<usize>,
}

pub(super) fn is_wrecked(skin: &BoundJoints, worlds: &[DAffine3]) -> bool {
    let posed = skin.joints.iter().map(|bound| {
        let deformation = worlds[bound.joint] * bound.inverse_bind;
        PosedJoint {
            bound_at: bound.bind_world.translation,
            posed_at: worlds[bound.joint].translation,
            deformation,
            growth: libm::cbrt(deformation.matrix3.determinant().abs()),
            above: bound.above,
        }
    });
    let joints: Vec<_> = posed.collect();
    if joints.len() < 2 {
        return false;
    }
    // A whole character may stand in the scene at any size.
    let usual_growth = median(joints.iter().map(|joint| joint.growth).collect());
    is_swollen(&joints, usual_growth) || is_heap(&joints, usual_growth)
}

fn median(mut numbers: Vec<f64>) -> f64 {
    let middle = (numbers.len() - 1) / 2;
    *numbers.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// A joint that only undoes the shrinking of its parent is not swollen. Nor is one that keeps its
/// size beside shrunken ones.
fn is_swollen(joints: &[PosedJoint], usual_growth: f64) -> bool {
    let top_growth = joints[0].growth.min(usual_growth);
    joints.iter().filter(|joint| !UNSCALED.contains(&joint.growth)).any(|joint| {
        let neighbour = joint.above.map_or(usual_growth, |above| joints[above].growth);
        SWOLLEN.contains(&(joint.growth / neighbour.max(top_growth)))
    })
}

fn is_heap(joints: &[PosedJoint], usual_growth: f64) -> bool {
    let bound_length = total_length(joints, |joint| joint.bound_at);
    let bound_reach: f64 = joints.iter().map(|joint| joint.bound_at.length()).sum();
    if bound_length <= ROUNDING * bound_reach {
        return false;
    }
    let share = total_length(joints, |joint| joint.posed_at) / (usual_growth * bound_length);
    let tops = joints.iter().filter(|joint| joint.above.is_none()).count();
    let has_no_hierarchy = tops >= FEWEST_LOOSE_JOINTS && 2 * tops > joints.len();
    share < HEAP || (has_no_hierarchy && share < LOOSE_HEAP && are_torn_apart(joints))
}

/// The sum of the bones' lengths. A joint with none above it is measured from the middle of all such.
fn total_length(joints: &[PosedJoint], position: fn(&PosedJoint) -> DVec3) -> f64 {
    let tops = joints.iter().filter(|joint| joint.above.is_none());
    let middle = tops.clone().map(position).sum::<DVec3>() / tops.count() as f64;
    let length = |joint: &PosedJoint| {
        position(joint).distance(joint.above.map_or(middle, |above| position(&joints[above])))
    };
    joints.iter().map(length).sum()
}

/// A crouch also brings joints together. But there each stays where the flesh of another takes it.
fn are_torn_apart(joints: &[PosedJoint]) -> bool {
    let is_carried = |joint: &PosedJoint| {
        joints.iter().any(|carrier| {
            let carried_to = carrier.deformation.transform_point3(joint.bound_at);
            carried_to.distance(joint.posed_at) < CARRIED * carried_to.distance(carrier.posed_at)
        })
    };
    let tried = joints.iter().step_by(joints.len().div_ceil(TRIED_JOINTS));
    let torn = tried.clone().filter(|joint| !is_carried(joint)).count();
    torn as f64 > TORN * tried.count() as f64
}
