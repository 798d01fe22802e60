//! Pairs two humanoids by their descriptions.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::matching::JointMap;
use super::pairing::{ComparedPoses, Pairing};
use super::plan::{SceneTravel, world_factors_mut};
use super::reference_pose::ReferencePose;
use crate::format::humanoid_v1::{FramedJoint, Role, RoleRecord};
use crate::format::records::NO_JOINT;
use crate::math::{compose, rotate};
use crate::runtime::humanoid::description::{Description, Parts};
use crate::runtime::humanoid::figure::{BodyPoints, turn_of};
use crate::runtime::humanoid::part::{BodyPart, BodySide, limb_bones};

/// Heights along the trunk that differ by less are the same.
const SAME_HEIGHT: f32 = 0.01;
/// The joint that holds the legs follows the source's only if its bone's middle is below this height.
const HIGHEST_PELVIS: f32 = 0.3;
/// A joint above the chest and this height is part of the neck.
const LOWEST_NECK: f32 = 0.9;
/// An anchor is looked for through this many carriers that come later in the skeleton.
const MOST_CARRIERS: usize = 64;

/// One of the two humanoids, in its role.
pub(super) struct DescribedBody<'d> {
    pose: &'d ReferencePose<'d>,
    description: Description<'d>,
    parts: Parts,
    role: Role,
    /// If the caller gave a neutral pose, the way from that into figure space.
    given_space: Option<DMat3>,
}

impl<'d> DescribedBody<'d> {
    #[inline(never)]
    pub(super) fn new(
        pose: &'d ReferencePose<'d>,
        description: Description<'d>,
        role: Role,
    ) -> Self {
        let parts = description.parts();
        let given_space = pose.is_given().then(|| {
            let points = BodyPoints::of(&parts, &|joint| pose.world_at(joint));
            points.own_axes() * (f64::from(description.role(role).leg_length) / points.leg_length())
        });
        Self { pose, description, parts, role, given_space }
    }

    pub(super) fn record(&self) -> &'d RoleRecord {
        self.description.role(self.role)
    }

    /// A joint's world matrix in the neutral pose, in figure space.
    #[inline(never)]
    fn neutral(&self, joint: usize) -> DAffine3 {
        match self.given_space {
            Some(space) => compose(&DAffine3::from_mat3(space), &self.pose.world_at(joint)),
            None => self.description.neutral(joint),
        }
    }

    /// A joint's world matrix in the neutral pose, along the rig's own axes.
    pub(super) fn standing(&self, joint: usize) -> DAffine3 {
        compose(
            &DAffine3::from_mat3(self.description.axes(self.role).transpose()),
            &self.neutral(joint),
        )
    }

    /// A given pose changes every frame but those of the limbs' bones, which no pose can.
    #[inline(never)]
    fn frame(&self, joint: usize) -> Option<DQuat> {
        let stored = self.description.frame(joint, self.role)?;
        let is = |part| self.parts.get(part) == Some(joint);
        if self.given_space.is_none() || limb_bones().any(|[from, _]| is(from)) {
            return Some(stored);
        }
        let turn = |joint| turn_of(&|joint| self.neutral(joint), joint);
        let hand = BodySide::BOTH.into_iter().find(|&side| is(BodyPart::Hand(side)));
        match hand.and_then(|side| self.parts.get(BodyPart::Forearm(side))) {
            Some(arm) => {
                Some(turn(joint).conjugate() * turn(arm) * self.description.frame(arm, self.role)?)
            }
            None => Some(turn(joint).conjugate()),
        }
    }

    fn height(&self, joint: u16) -> f32 {
        self.description.framed(joint.into()).map_or(0.0, |framed| framed.height)
    }
}

/// Pairs the parts, then the joints in `named`, and then what has equal names below paired joints.
#[inline(never)]
pub(super) fn pair(
    [source, target]: [&DescribedBody<'_>; 2],
    named: &mut dyn Iterator<Item = [usize; 2]>,
    equal_names: JointMap<'_>,
    pairing: &mut Pairing<'_>,
) -> SceneTravel {
    pair_trunks(source, target, pairing);
    let is_in_trunk = |part| matches!(part, BodyPart::Hips | BodyPart::Chest | BodyPart::Neck);
    for part in BodyPart::all().filter(|&part| !is_in_trunk(part)) {
        if let Some((from, to)) = source.parts.get(part).zip(target.parts.get(part)) {
            pairing.drive(to, from);
        }
    }
    aim_bending_bones(source, target, pairing);
    for [from, to] in named {
        pairing.edit(to, &|link| (link.driver, link.aim) = (from as u16, NO_JOINT));
    }

    let framed_turn = |pairing: &Pairing<'_>, joint: usize| {
        Some(source.frame(pairing.link(joint).driver()?)? * target.frame(joint)?.conjugate())
    };
    for joint in target.description.framed.iter().map(|framed| usize::from(framed.joint)) {
        if let Some(turn) = framed_turn(pairing, joint) {
            pairing.set_turn(joint, turn);
        }
    }
    let poses = ComparedPoses {
        source: &|joint| source.neutral(joint),
        target: &|joint| target.neutral(joint),
        facing: DQuat::IDENTITY,
    };
    for joint in 0..pairing.links.len() {
        let anchor = anchor_of(joint, target.description, pairing);
        pairing.edit(joint, &|link| link.anchor = anchor.map_or(NO_JOINT, |it| it as u16));
        if pairing.link(joint).driver().is_none()
            && let Some(namesake) = namesake_of(joint, source, equal_names, pairing)
        {
            pairing.drive(joint, namesake);
        }
        if framed_turn(pairing, joint).is_none() {
            pairing.turn_with_anchor(joint, poses);
            // A first frame has its fingers curled in any way, so only their bones can be compared.
            if !source.description.has_neutral_pose()
                && source.given_space.is_none()
                && let Some(ends) = finger_ends(joint, source, target, pairing)
            {
                pairing.align(joint, ends, poses);
            }
        }
    }
    travel(source, target)
}

/// The holders of the legs and of the arms follow the source's. Each other joint follows the one
/// that is at the height of its bone's middle.
fn pair_trunks(source: &DescribedBody<'_>, target: &DescribedBody<'_>, pairing: &mut Pairing<'_>) {
    let (from, to) = (source.record(), target.record());
    let heights =
        source.height(from.pelvis) - SAME_HEIGHT..=source.height(from.chest) + SAME_HEIGHT;
    let spine = source.description.trunk().filter(|framed| heights.contains(&framed.height));
    let neck = source.description.trunk().find(|framed| framed.height > *heights.end());
    let joint_or_chest = |framed: Option<&FramedJoint>| framed.map_or(from.chest, |it| it.joint);

    let next_heights = target.description.trunk().skip(1).map(|next| next.height.min(1.0));
    for (own, next_height) in target.description.trunk().zip(next_heights.chain([1.0])) {
        let middle = (own.height + next_height) / 2.0;
        let covering = spine.clone().rfind(|framed| framed.height <= middle);
        let covering = joint_or_chest(covering.or(spine.clone().next()));
        let driver = match (own.joint == to.pelvis, own.joint == to.chest) {
            (true, true) => covering,
            (true, false) if middle < HIGHEST_PELVIS => from.pelvis,
            (_, true) => from.chest,
            _ if own.height > target.height(to.chest).max(LOWEST_NECK) => joint_or_chest(neck),
            _ => covering,
        };
        pairing.drive(own.joint.into(), driver.into());
    }
}

/// A source's bone that bends within itself, as at a double knee, has no constant direction.
fn aim_bending_bones(
    source: &DescribedBody<'_>,
    target: &DescribedBody<'_>,
    pairing: &mut Pairing<'_>,
) {
    for (bit, [from, to]) in limb_bones().enumerate() {
        if source.record().bending_bones >> bit & 1 != 0
            && let Some((joint, end)) = target.parts.get(from).zip(source.parts.get(to))
            && let Some((frame, factors)) =
                target.frame(joint).zip(world_factors_mut(pairing.factors, joint))
        {
            factors.bone = rotate(frame, DVec3::Y).as_vec3().into();
            pairing.edit(joint, &|link| link.aim = end as u16);
        }
    }
}

/// Joints come in order, so an earlier carrier knows its anchor already.
fn anchor_of(joint: usize, target: Description<'_>, pairing: &Pairing<'_>) -> Option<usize> {
    let carriers =
        core::iter::successors(target.carrier(joint), |&carrier| target.carrier(carrier));
    for carrier in carriers.take(MOST_CARRIERS) {
        let link = pairing.link(carrier);
        if link.driver().is_some() {
            return Some(carrier);
        } else if carrier < joint {
            return link.anchor();
        }
    }
    None
}

/// The source joint with the same name, such as a jaw or a tail, if it is no part of the humanoid
/// and hangs from what drives this joint's anchor.
fn namesake_of(
    joint: usize,
    source: &DescribedBody<'_>,
    equal_names: JointMap<'_>,
    pairing: &Pairing<'_>,
) -> Option<usize> {
    let namesake = equal_names.source_joint(source.pose.skeleton, joint)?;
    let leader = pairing.link(pairing.link(joint).anchor()?).driver()?;
    let is_part = source.description.framed(namesake.position()).is_some()
        || source.parts.0.contains(&(namesake.position() as u16));
    let mut above = namesake.ancestors().take(MOST_CARRIERS);
    (!is_part && above.any(|it| it.position() == leader)).then_some(namesake.position())
}

/// If a joint is a finger's, the joints that its driver's bone and its own lead to.
fn finger_ends(
    joint: usize,
    source: &DescribedBody<'_>,
    target: &DescribedBody<'_>,
    pairing: &Pairing<'_>,
) -> Option<[usize; 2]> {
    BodyPart::all().find(|&part| {
        matches!(part, BodyPart::Finger(..)) && target.parts.get(part) == Some(joint)
    })?;
    let end = |body: &DescribedBody<'_>, joint| {
        Some(body.pose.skeleton.joint_at(joint)?.children().next()?.position())
    };
    Some([end(source, pairing.link(joint).driver()?)?, end(target, joint)?])
}

/// The point between the thighs keeps its height above the standing ankles, in legs.
fn travel(source: &DescribedBody<'_>, target: &DescribedBody<'_>) -> SceneTravel {
    let (from, to) = (source.record(), target.record());
    let ratio = f64::from(to.leg_length) / f64::from(from.leg_length);
    let out_of_figure = target.description.axes(Role::Body).transpose();
    let lift = f64::from(to.ankle_height) - ratio * f64::from(from.ankle_height);
    let thighs = |body: &DescribedBody<'_>| {
        BodySide::BOTH.map(|side| body.parts.get(BodyPart::Thigh(side)).unwrap_or_default())
    };
    SceneTravel {
        turn: out_of_figure * source.description.axes(Role::Clips),
        ratio,
        shift: out_of_figure * DVec3::Y * lift,
        thighs: Some([thighs(source), thighs(target)]),
    }
}
