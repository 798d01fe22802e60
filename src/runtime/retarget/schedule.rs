//! Turns a pairing into the least work that each frame needs.
//!
//! Most driven joints hang from their anchors as their drivers do. Those **copy** their driver's
//! local rotation between two constant factors, eight at a time. Any other joint whose local
//! transform changes is **solved** in world space, which needs some source joints' world transforms.

use glam::{DAffine3, DQuat, DVec3};

use super::plan::{
    JointCounts, JointLink, LocalFactors, PlanBlocks, PlanTablesMut, SceneTravel, joint_or_none,
    mirror_turn, narrowed, widened, world_factors, world_factors_mut,
};
use super::source_pose::MOST_KEPT;
use crate::format::records::NO_JOINT;
use crate::math::{Decomposed, compose, invert, proper_rotation, rotate};
use crate::runtime::block::{self, LANES, PoseBlock};
use crate::runtime::humanoid::figure::Worlds;
use crate::runtime::skeleton::{Joint, Skeleton};

/// Less shear than this in a reference pose is the rounding of its matrices.
const NO_SHEAR: f64 = 1e-4;

/// Writes the reference pose, and the world factors that the pairing has not.
/// `standing` gives the world matrices of the joints that move.
#[inline(never)]
pub(super) fn write_reference(
    target: Skeleton<'_>,
    links: &[JointLink],
    standing: Worlds<'_>,
    blocks: &mut PlanBlocks<&mut [PoseBlock]>,
) {
    let world = |position: usize| match target.joint_at(position).zip(links.get(position)) {
        Some((joint, link)) if link.rests() => joint.world_affine(),
        _ => standing(position),
    };
    for (joint, link) in target.joints().zip(links) {
        let own = world(joint.position());
        let parent = joint.parent().map(Joint::position);
        let rest = target.rest_components(joint.position());
        let is_still =
            link.rests() && parent.and_then(|it| links.get(it)).is_none_or(|it| it.rests());
        let into_parent =
            if is_still { None } else { invert(&parent.map_or(DAffine3::IDENTITY, world)) };
        let local = into_parent.map(|into_parent| {
            let mut local =
                Decomposed::from_affine(&compose(&into_parent, &own), &Decomposed::from_f32(rest));
            if local.shear.abs().max_element() < NO_SHEAR {
                local.shear = DVec3::ZERO;
            }
            local
        });
        block::set_all(
            blocks.reference,
            joint.position(),
            local.filter(Decomposed::fits_f32).map_or(rest, Decomposed::to_f32),
        );

        let Some(factors) = world_factors_mut(blocks.world, joint.position()) else { continue };
        let anchor = link.anchor().map_or(DAffine3::IDENTITY, world);
        let into_anchor = proper_rotation(anchor.matrix3).conjugate();
        if link.driver().is_none() {
            factors.turn = narrowed(into_anchor * proper_rotation(own.matrix3));
        }
        factors.offset = rotate(into_anchor, own.translation - anchor.translation).as_vec3().into();
        let axes = own.matrix3;
        let lengths = DVec3::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length());
        factors.scale = (lengths * axes.determinant().signum()).as_vec3().into();
    }
}

/// Whether a joint keeps its place within its parent.
#[inline]
pub(super) fn is_attached(links: &[JointLink], joint: usize) -> bool {
    let link = |joint: usize| links.get(joint).copied().unwrap_or(JointLink::NONE);
    let (own, parent) = (link(joint), link(joint).parent());
    let above = parent.map_or(JointLink::NONE, link);
    let parents_leader = if above.driver().is_some() { parent } else { above.anchor() };
    own.anchor() == parents_leader && (own.anchor().is_some() || own.rests())
}

/// Writes the pairs, the local factors, the solved joints, and which source joints are kept and where
/// they are decoded. Returns the kept ones.
#[inline(never)]
pub(super) fn write_work(
    [source, target]: [Skeleton<'_>; 2],
    travel: &SceneTravel,
    tables: PlanTablesMut<'_>,
    blocks: &mut PlanBlocks<&mut [PoseBlock]>,
) -> [u16; MOST_KEPT] {
    let PlanTablesMut { pairs_and_sampling: maps, kept, links, solved } = tables;
    let counts = JointCounts { source: source.joint_count(), target: target.joint_count() };
    [&mut *maps, &mut *kept, &mut *solved].into_iter().for_each(|table| table.fill(NO_JOINT));
    blocks.local.iter_mut().for_each(|block| block.0 = bytemuck::Zeroable::zeroed());
    let (pairs, sampling) = maps.split_at_mut(maps.len() / 2);

    let mut free_slots = solved.iter_mut();
    for (joint, link) in target.joints().zip(&*links) {
        let is_first =
            link.driver().is_some_and(|driver| add_pair(pairs, counts, driver, joint.position()));
        let is_attached = is_attached(links, joint.position());
        let is_copied =
            is_attached && is_first && write_copy(source, joint, links, blocks).is_some();
        if is_copied || (is_attached && link.driver().is_none()) {
            continue;
        }
        if let Some(slot) = free_slots.next() {
            *slot = joint.position() as u16;
        }
        for needed in [Some(joint), joint.parent()].into_iter().flatten() {
            mark_sources(needed.position(), !is_attached, links, kept);
        }
    }
    for (from, to) in travel.thighs.iter().flat_map(|[from, to]| from.iter().zip(to)) {
        mark(kept, *from);
        if let Some(anchor) = links.get(*to).and_then(|link| link.anchor()) {
            mark_sources(anchor, true, links, kept);
        }
    }
    sampling.copy_from_slice(pairs);
    number_kept(source, kept, sampling)
}

/// Returns whether this is the driver's first target.
fn add_pair(map: &mut [u16], counts: JointCounts, driver: usize, joint: usize) -> bool {
    let Some(target) = map.get_mut(driver).filter(|it| **it == NO_JOINT && driver < counts.source)
    else {
        return false;
    };
    *target = joint as u16;
    map.get_mut(counts.source + joint).map(|source| *source = driver as u16).is_some()
}

/// Writes an attached joint's local factors, if its driver hangs from its anchor's.
fn write_copy(
    source: Skeleton<'_>,
    joint: Joint<'_>,
    links: &[JointLink],
    blocks: &mut PlanBlocks<&mut [PoseBlock]>,
) -> Option<()> {
    let (position, parent) = (joint.position(), joint.parent()?.position());
    let link = *links.get(position)?;
    let (anchor, driver) = (link.anchor()?, source.joint_at(link.driver()?)?);
    let leading = *links.get(anchor)?;
    if driver.parent().map(Joint::position) != leading.driver()
        || [link.aim, leading.aim] != [NO_JOINT; 2]
    {
        return None;
    }
    let turn = |joint| widened(world_factors(blocks.world, joint).turn);
    let between = if parent == anchor { DQuat::IDENTITY } else { turn(parent) };
    let unmirrored = |[_, _, scale, _]: [_; 4]| widened(mirror_turn(scale).into());
    let before = narrowed((turn(anchor) * between).conjugate());
    let after = narrowed(
        unmirrored(source.rest_components(driver.position()))
            * turn(position)
            * unmirrored(block::get(blocks.reference, position)),
    );
    let factors: &mut LocalFactors =
        bytemuck::cast_mut(&mut blocks.local.get_mut(position / LANES)?.0);
    let rows = factors.before.iter_mut().chain(&mut factors.after).chain([&mut factors.is_copied]);
    for (row, number) in rows.zip(before.into_iter().chain(after).chain([1.0])) {
        *row.get_mut(position % LANES)? = number;
    }
    Some(())
}

/// Marks the source joints that a target joint's rotation depends on, and perhaps its position too.
fn mark_sources(joint: usize, with_position: bool, links: &[JointLink], kept: &mut [u16]) {
    let chain = core::iter::successors(links.get(joint), |link| links.get(link.anchor()?));
    for link in
        chain.filter(|link| link.driver().is_some()).take(if with_position { MOST_KEPT } else { 1 })
    {
        [link.driver, link.aim].into_iter().filter_map(joint_or_none).for_each(|it| mark(kept, it));
    }
}

fn mark(kept: &mut [u16], joint: usize) {
    if let Some(entry) = kept.get_mut(joint) {
        *entry = 0;
    }
}

/// Marks the ancestors of the marked joints, and numbers as many as can be kept. One that drives
/// nothing borrows the place of a target joint that has no pair, so that one pass decodes it too.
fn number_kept(source: Skeleton<'_>, kept: &mut [u16], sampling: &mut [u16]) -> [u16; MOST_KEPT] {
    for joint in source.joints().rev() {
        if let (Some(0), Some(parent)) = (kept.get(joint.position()), joint.parent()) {
            mark(kept, parent.position());
        }
    }
    let (targets, sources) = sampling.split_at_mut_checked(kept.len()).unwrap_or_default();
    let mut free_places = (0..NO_JOINT).zip(sources).filter(|(_, source)| **source == NO_JOINT);
    let mut list = [NO_JOINT; MOST_KEPT];
    let mut slots = (0..NO_JOINT).zip(&mut list);
    let marked = (0..NO_JOINT).zip(kept.iter_mut().zip(targets)).filter(|(_, (it, _))| **it == 0);
    for (joint, (entry, target)) in marked {
        *entry = NO_JOINT;
        let Some((number, slot)) = slots.next() else { continue };
        (*entry, *slot) = (number, joint);
        if *target == NO_JOINT
            && let Some((place, source)) = free_places.next()
        {
            (*target, *source) = (place, joint);
        }
    }
    list
}
