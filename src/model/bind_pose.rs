//! The pose in which all of a skeleton's skins were bound.
//!
//! A skin says where each of its joints stood: at the inverse of its inverse bind matrix. Skins are
//! taken from the largest down, and the first that binds a joint places it. Some exporters bind each
//! skin in a space of its own, so a later skin is moved to fit a joint that it shares with an
//! earlier one. A joint that no skin binds keeps its local matrix.

use std::cmp::Reverse;

use foldhash::HashMap;
use glam::DAffine3;

use crate::math::{invert, widen};
use crate::runtime::{Joint, Rig, Skin};

/// How far above a joint the next joint of its skin is looked for. It keeps the search linear.
const MOST_JOINTS_BETWEEN: usize = 16;

/// The joints of one skin, each with the inverse bind matrix of its first slot.
pub(crate) struct BoundJoints {
    /// In the skeleton's order, so parents come first.
    pub joints: Vec<BoundJoint>,
}

pub(crate) struct BoundJoint {
    pub joint: usize,
    pub inverse_bind: DAffine3,
    /// The joint's world matrix when the skin was bound.
    pub bind_world: DAffine3,
    /// The position in the same list of the nearest joint above it.
    pub above: Option<usize>,
}

impl BoundJoints {
    /// A slot whose matrix is collapsed says nothing of its joint, and is left out.
    pub(crate) fn new(
        slots: impl Iterator<Item = (usize, DAffine3)>,
        parents: &[Option<usize>],
    ) -> Self {
        let bound = |(joint, inverse_bind)| {
            Some(BoundJoint {
                joint,
                inverse_bind,
                bind_world: invert(&inverse_bind)?,
                above: None,
            })
        };
        let mut joints: Vec<_> = slots.filter_map(bound).collect();
        joints.sort_by_key(|bound| bound.joint);
        joints.dedup_by_key(|bound| bound.joint);
        let positions: HashMap<usize, usize> =
            joints.iter().enumerate().map(|(position, bound)| (bound.joint, position)).collect();
        for bound in &mut joints {
            let ancestors = std::iter::successors(parents[bound.joint], |&joint| parents[joint]);
            bound.above = ancestors
                .take(MOST_JOINTS_BETWEEN)
                .find_map(|joint| positions.get(&joint).copied());
        }
        Self { joints }
    }

    /// Gives a world matrix to each of these joints that has none yet.
    fn place(&self, worlds: &mut [Option<DAffine3>]) {
        let fit = |worlds: &[Option<DAffine3>], bound: &BoundJoint| {
            Some(worlds[bound.joint]? * bound.inverse_bind)
        };
        let first_fit = self.joints.iter().find_map(|bound| fit(worlds, bound));
        for bound in &self.joints {
            if worlds[bound.joint].is_some() {
                continue;
            }
            let Some(first_fit) = first_fit else {
                worlds[bound.joint] = Some(bound.bind_world);
                continue;
            };
            let nearest_fit = bound.above.and_then(|above| fit(worlds, &self.joints[above]));
            worlds[bound.joint] = Some(nearest_fit.unwrap_or(first_fit) * bound.bind_world);
        }
    }
}

/// Each joint's local matrix in the bind pose. Where skins disagree, the one with more joints wins.
pub(crate) fn bind_locals(
    skins: &[BoundJoints],
    parents: &[Option<usize>],
    rest_locals: &[DAffine3],
) -> Vec<DAffine3> {
    let mut bind_worlds = vec![None; parents.len()];
    let mut largest_first: Vec<_> = skins.iter().collect();
    largest_first.sort_by_key(|skin| Reverse(skin.joints.len()));
    for skin in largest_first {
        skin.place(&mut bind_worlds);
    }
    let mut locals = rest_locals.to_vec();
    let mut worlds: Vec<DAffine3> = Vec::with_capacity(parents.len());
    for (joint, local) in locals.iter_mut().enumerate() {
        let parent_world = parents[joint].map_or(DAffine3::IDENTITY, |parent| worlds[parent]);
        if let Some(bind_world) = bind_worlds[joint]
            && let Some(into_parent) = invert(&parent_world)
        {
            *local = into_parent * bind_world;
        }
        worlds.push(parent_world * *local);
    }
    locals
}

/// Like [`bind_locals`], for a rig that is baked already.
pub(crate) fn bind_locals_of(rig: Rig<'_>) -> Vec<DAffine3> {
    let skeleton = rig.skeleton();
    let parent = |joint: Joint<'_>| Some(joint.parent()?.index().get());
    let parents: Vec<_> = skeleton.joints().map(parent).collect();
    let bound_joints = |skin: Skin<'_>| {
        let slots = skin.slots();
        let bound = slots.filter_map(|slot| Some((slot.joint?.get(), widen(slot.inverse_bind))));
        BoundJoints::new(bound, &parents)
    };
    let skins: Vec<_> = rig.skins().map(bound_joints).collect();
    let rest: Vec<_> = skeleton.joints().map(|joint| widen(joint.local_matrix())).collect();
    bind_locals(&skins, &parents, &rest)
}
