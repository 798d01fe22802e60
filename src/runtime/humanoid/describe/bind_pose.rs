//! Puts all of a rig's skins into one pose, which need not stand where the scene does.

use std::cmp::Reverse;

use glam::{DAffine3, DVec3};

use super::tree::JointTree;
use crate::math::{invert, widen};
use crate::runtime::rig::Rig;
use crate::runtime::skin::Skin;

/// Each joint's world matrix, unless no skin binds any.
///
/// The largest skin gives the space, unmirrored if it is mirrored against the rest pose. Each other
/// skin is moved to fit a joint that it shares with an earlier one, or else to keep its offset at
/// rest. An unbound joint keeps its offset from its parent, or from a bound child if it is above all.
pub(super) fn of(rig: Rig<'_>, tree: &JointTree<'_>, rest: &[DAffine3]) -> Option<Vec<DAffine3>> {
    let mut skins: Vec<_> = rig.skins().collect();
    skins.sort_by_key(|skin| Reverse(skin.slot_count()));
    let mut placed: Vec<Option<DAffine3>> = vec![None; rest.len()];
    let beside = |placed: &[Option<DAffine3>], joint: usize, other: usize| {
        Some(placed[other]? * invert(&rest[other])? * rest[joint])
    };
    let mut first_bound = None;
    for skin in skins {
        let slots = || bound_slots(skin);
        let shared = slots().filter(|&(joint, _)| placed[joint].is_some());
        let Some((joint, inverse_bind)) = shared
            .min_by_key(|&(joint, _)| joint)
            .or_else(|| slots().min_by_key(|&(joint, _)| joint))
        else {
            continue;
        };
        let space = match (placed[joint], first_bound) {
            (Some(world), _) => world * inverse_bind,
            (None, Some(first)) => {
                let relative = tree.ancestors(joint).find(|&above| placed[above].is_some());
                beside(&placed, joint, relative.unwrap_or(first)).unwrap_or(rest[joint])
                    * inverse_bind
            }
            (None, None) => unmirroring(skin, rest),
        };
        for (joint, inverse_bind) in slots() {
            if placed[joint].is_none() {
                placed[joint] = invert(&inverse_bind).map(|world| space * world);
            }
        }
        first_bound = first_bound.or(placed[joint].map(|_| joint));
    }

    let first_bound = first_bound?;
    let mut bound_below: Vec<_> =
        placed.iter().enumerate().map(|(joint, it)| it.map(|_| joint)).collect();
    for joint in (0..rest.len()).rev() {
        if let Some((parent, bound)) = tree.parent(joint).zip(bound_below[joint]) {
            bound_below[parent] = Some(bound_below[parent].map_or(bound, |other| other.min(bound)));
        }
    }
    let mut is_bound_or_below = vec![false; rest.len()];
    for joint in 0..rest.len() {
        let is_below_bound = tree.parent(joint).is_some_and(|parent| is_bound_or_below[parent]);
        is_bound_or_below[joint] = is_below_bound || placed[joint].is_some();
        if placed[joint].is_none() {
            let child = if is_below_bound { None } else { bound_below[joint] };
            let relative = child.or(tree.parent(joint)).unwrap_or(first_bound);
            placed[joint] = beside(&placed, joint, relative).or(Some(rest[joint]));
        }
    }
    placed.into_iter().collect()
}

/// A slot whose matrix is collapsed says nothing of its joint.
fn bound_slots(skin: Skin<'_>) -> impl Iterator<Item = (usize, DAffine3)> {
    let slots = skin.slots().filter_map(|slot| Some((slot.joint?.get(), widen(slot.inverse_bind))));
    slots.filter(|(_, inverse_bind)| inverse_bind.matrix3.determinant().is_normal())
}

fn unmirroring(skin: Skin<'_>, rest: &[DAffine3]) -> DAffine3 {
    let agreement = |(joint, inverse_bind): (usize, DAffine3)| {
        (inverse_bind.matrix3.determinant() * rest[joint].matrix3.determinant()).signum()
    };
    let is_mirrored = bound_slots(skin).map(agreement).sum::<f64>() < 0.0;
    DAffine3::from_scale(DVec3::new(1.0, 1.0, if is_mirrored { -1.0 } else { 1.0 }))
}
