//! Relates the joints of an outfit and a body by their bind poses.
//!
//! Exporters re-aim and roll bones, but leave each where it was bound. If one turn, scale and shift
//! takes every joint of the outfit's bind pose to the body's, the two were bound alike. What then
//! remains between two joints' matrices is only the choice of their axes.

use foldhash::HashMap;
use glam::{DAffine3, DMat3, DVec3};

use crate::math::{invert, widen};
use crate::runtime::retarget::spaces::PointFit;
use crate::runtime::{Joint, Rig};

/// Two joints are in one place if they are within this share of the skeleton's radius.
const SAME_PLACE: f64 = 0.005;
/// Joints that lie within this share of the radius from one line cannot show a turn about it.
const ON_A_LINE: f64 = 0.1;
/// Fewer joints could agree by chance.
const LEAST_JOINTS: usize = 4;

/// By the position of an outfit's joint, the matrix from its space to its partner's. It is `None`
/// if the two were not bound alike.
pub(super) fn joint_changes(
    [outfit, body]: [Rig<'_>; 2],
    pairs: &[(Joint<'_>, Joint<'_>)],
) -> Option<HashMap<usize, DAffine3>> {
    let [in_outfit, in_body] = [outfit, body].map(bind_pose);
    let whole_body = with_unbound_joints(body, &in_body);
    let both = |&(from, to): &(Joint<'_>, Joint<'_>)| {
        let matrices = [*in_outfit.get(&from.position())?, whole_body[to.position()]?];
        Some((from.position(), matrices, in_body.contains_key(&to.position())))
    };
    let paired: Vec<_> = pairs.iter().filter_map(both).collect();
    let fit = |takes_unbound: bool| {
        let chosen = paired.iter().filter(|(.., is_bound)| *is_bound || takes_unbound);
        similarity(&Vec::from_iter(
            chosen.map(|(_, [from, to], _)| (from.translation, to.translation)),
        ))
    };
    let (scene, radius) = fit(false).or_else(|| fit(true))?;
    let agrees = |(_, [from, to], _): &&(_, [DAffine3; 2], _)| {
        (scene * *from).translation.distance(to.translation) <= SAME_PLACE * radius
    };
    let agreeing = paired.iter().filter(agrees);
    agreeing.map(|(joint, [from, to], _)| Some((*joint, invert(to)? * scene * *from))).collect()
}

/// A joint that the skin does not bind lies below its parent as it does at rest.
fn with_unbound_joints(rig: Rig<'_>, bound: &HashMap<usize, DAffine3>) -> Vec<Option<DAffine3>> {
    let mut worlds: Vec<Option<DAffine3>> = Vec::new();
    for joint in rig.skeleton().joints() {
        let following = || Some(worlds[joint.parent()?.position()]? * joint.local_affine());
        worlds.push(bound.get(&joint.position()).copied().or_else(following));
    }
    worlds
}

/// The world matrices in which the largest skin was bound. Other skins may have other spaces.
fn bind_pose(rig: Rig<'_>) -> HashMap<usize, DAffine3> {
    let slots =
        rig.skins().max_by_key(|skin| skin.slot_count()).into_iter().flat_map(|it| it.slots());
    slots.filter_map(|slot| Some((slot.joint?.get(), invert(&widen(slot.inverse_bind))?))).collect()
}

/// The turn, scale and shift that takes each first point to its second, if there is just one.
/// It comes with the radius of the second points.
fn similarity(points: &[(DVec3, DVec3)]) -> Option<(DAffine3, f64)> {
    if points.len() < LEAST_JOINTS {
        return None;
    }
    let from_centre = points.iter().map(|it| it.0).sum::<DVec3>() / points.len() as f64;
    let to_centre = points.iter().map(|it| it.1).sum::<DVec3>() / points.len() as f64;
    let centred = || points.iter().map(|&(from, to)| (from - from_centre, to - to_centre));
    let (from_far, to_far) = centred().max_by(|a, b| a.1.length().total_cmp(&b.1.length()))?;
    let (radius, line) = (to_far.length(), to_far.try_normalize()?);
    let turn = PointFit::of(&mut centred()).best_turn(DMat3::IDENTITY, &|_| true);
    let linear = turn * (radius / from_far.length());

    let is_spread = centred().any(|(_, to)| to.cross(line).length() > ON_A_LINE * radius);
    let fits = centred().all(|(from, to)| (linear * from).distance(to) <= SAME_PLACE * radius);
    (is_spread && fits).then(|| {
        (DAffine3::from_mat3_translation(linear, to_centre - linear * from_centre), radius)
    })
}
