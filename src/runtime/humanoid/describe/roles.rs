//! Describes a humanoid as a body to be posed, or as the source of clips.

use glam::{DAffine3, DQuat, DVec3};

use super::axes::{AxisSearch, UPRIGHT};
use super::frames::FrameSearch;
use super::names::JointName;
use super::posed::{PosedBody, percentile};
use super::tree::JointTree;
use crate::format::humanoid_v1::{NeutralSource, Role, RoleRecord};
use crate::math::rotate;
use crate::runtime::humanoid::description::{Parts, figure_axes};
use crate::runtime::humanoid::doubt::DoubtKind;
use crate::runtime::humanoid::figure::{angle, middle, nearest_axis};
use crate::runtime::humanoid::part::{BodyPart, BodySide, limb_bones};

/// If the trunk and the legs differ by more degrees in the neutral pose, the body may walk on four.
const MOST_STOOP: f64 = 40.0;
/// A bone whose length varies by this many legs is no bone.
const MOST_STRETCH: f64 = 0.25;
/// A bone that strays by more degrees than this within its joint has to be aimed in each frame.
const STRAIGHT: f64 = 0.5;
/// A clip's floor is where this share of its frames have the lower ankle below.
const LOWEST_FRAMES: f64 = 0.02;
/// In legs: the heights at which an ankle can stand on a floor at zero.
const ANKLE_HEIGHTS: std::ops::Range<f64> = -0.02..0.6;

/// What both roles have in common.
pub(super) struct RoleSearch<'s> {
    pub tree: &'s JointTree<'s>,
    pub names: &'s [JointName],
    pub parts: &'s Parts,
    /// Each joint of the trunk with its height, from the bottom up. It is not empty.
    pub trunk: &'s [(usize, f64)],
    pub rest: &'s [DAffine3],
    pub neutral: &'s [DAffine3],
    pub neutral_source: NeutralSource,
    /// What the user says.
    pub forward: Option<DVec3>,
    pub pelvis: Option<usize>,
    pub chest: Option<usize>,
}

pub(super) struct DescribedRole<'s> {
    pub record: RoleRecord,
    pub frames: Vec<(usize, DQuat)>,
    /// In figure space, at the size that the scene has.
    pub neutral: PosedBody<'s>,
}

impl<'s> RoleSearch<'s> {
    /// `clips` has the world matrices of each clip's frames. A body has one clip of one frame.
    pub(super) fn describe(&self, role: Role, clips: &[Vec<&[DAffine3]>]) -> DescribedRole<'s> {
        let is_body = role == Role::Body;
        let has_neutral = self.neutral_source != NeutralSource::Missing;
        let mut doubts = if is_body && !has_neutral { DoubtKind::NoStandingPose.bit() } else { 0 };
        let posed =
            |frames: &Vec<_>| frames.iter().map(|&it| PosedBody::new(self.parts, it)).collect();
        let clips: Vec<Vec<_>> = clips.iter().map(posed).collect();
        let (rest, neutral) =
            (PosedBody::new(self.parts, self.rest), PosedBody::new(self.parts, self.neutral));
        // A body has to be posed from something, so a guess is its neutral pose.
        let is_trusted = has_neutral || is_body;

        let search = AxisSearch {
            declared_up: self.tree.skeleton.up_axis().direction(),
            rest,
            neutral: is_trusted.then_some(neutral),
            head: self.parts.get(BodyPart::Head),
            clips: &clips,
            is_skinned: self.neutral_source == NeutralSource::BindPose,
            is_body,
        };
        let up = search.up(&mut doubts);
        let given_forward = self.forward.map(nearest_axis).filter(|forward| forward.dot(up) == 0.0);
        let forward = given_forward.unwrap_or_else(|| search.forward(up, &mut doubts));
        let axes = figure_axes(up, forward);
        let scene: Vec<_> = clips.iter().flatten().map(|pose| pose.in_space(axes)).collect();

        let leg =
            scene.iter().map(|pose| pose.points.leg_length()).sum::<f64>() / scene.len() as f64;
        let standing =
            neutral.in_space(neutral.points.own_axes() * (leg / neutral.points.leg_length()));
        if is_trusted
            && angle(neutral.trunk(), neutral.hips() - middle(neutral.points.ankles)) > MOST_STOOP
        {
            doubts |= DoubtKind::TrunkBesideLegs.bit();
        }
        let pelvis = self.pelvis.unwrap_or_else(|| self.holder(BodyPart::Thigh, &scene));
        let chest = self.chest.unwrap_or_else(|| self.holder(BodyPart::UpperArm, &scene));
        let trusted = is_trusted.then_some(standing);
        let frames = FrameSearch { parts: self.parts, neutral: trusted, scene: &scene, is_body }
            .all(self.trunk, chest);
        if stretches(&scene, leg) {
            doubts |= DoubtKind::StretchingBone.bit();
        }

        let lowest = percentile(scene.iter().map(PosedBody::lowest_ankle).collect(), LOWEST_FRAMES);
        let rest = rest.in_space(axes);
        let is_in_place = self.neutral_source == NeutralSource::BindPose
            && (leg / neutral.points.leg_length() - 1.0).abs() < 0.05
            && neutral.points.own_axes().row(1).dot(up) > 0.9;
        let ankle_height = match trusted {
            Some(standing) => {
                let rests_upright =
                    rest.is_neutral() && angle(rest.points.upright(), DVec3::Y) < UPRIGHT;
                let standing = if rests_upright { rest } else { standing }.lowest_ankle();
                if is_standing_height(role, standing / leg, lowest / leg, is_in_place) {
                    standing
                } else {
                    lowest
                }
            }
            None => lowest,
        };
        let record = RoleRecord {
            up: up.as_vec3().into(),
            forward: (forward + 0.0).as_vec3().into(),
            leg_length: leg as f32,
            ankle_height: ankle_height as f32,
            pelvis: pelvis as u16,
            chest: chest as u16,
            doubts,
            bending_bones: self.bending_bones(&scene, &frames),
        };
        DescribedRole { record, frames, neutral: standing }
    }

    /// The joint of the trunk that carries the legs or the arms. Of the two nearest above them, it is
    /// the one in which they move least: a Biped's thighs hang from its spine, but follow its pelvis.
    fn holder(&self, limb: fn(BodySide) -> BodyPart, scene: &[PosedBody<'_>]) -> usize {
        /// A holder is within this many trunks of its limbs, and the chest is below this height.
        const MOST_DISTANCE: f64 = 0.8;
        const BELOW_THE_NECK: f64 = 0.95;

        let are_arms = limb(BodySide::Left) == BodyPart::UpperArm(BodySide::Left);
        let first_joint = |side| {
            let collar = if are_arms { self.parts.get(BodyPart::Collar(side)) } else { None };
            collar.or(self.parts.get(limb(side))).unwrap_or_default()
        };
        let held = BodySide::BOTH.map(first_joint);
        let in_trunk = |joint| self.trunk.iter().copied().find(|&(own, _)| own == joint);
        let mut above = self.tree.ancestors(held[0]).filter_map(in_trunk);
        let is_near = |&(_, height): &(usize, f64)| {
            (height - f64::from(u8::from(are_arms))).abs() <= MOST_DISTANCE || self.trunk.len() <= 3
        };
        let Some((nearest, _)) = above.next().filter(is_near) else {
            let highest =
                self.trunk.iter().rfind(|&&(_, height)| are_arms && height < BELOW_THE_NECK);
            return highest.unwrap_or(&self.trunk[0]).0;
        };
        let wobble = |holder: usize| -> f64 {
            let spread = |joint: usize| {
                let offset = |pose: &PosedBody<'_>| {
                    rotate(pose.turn(holder).conjugate(), pose.at(joint) - pose.at(holder))
                };
                let offsets: Vec<_> = scene.iter().map(offset).collect();
                let mean = offsets.iter().sum::<DVec3>() / offsets.len() as f64;
                (offsets.iter().map(|it| it.distance_squared(mean)).sum::<f64>()
                    / offsets.len() as f64)
                    .sqrt()
            };
            held.into_iter().map(spread).sum()
        };
        let is_pelvis = |joint: usize| !are_arms && self.names[joint].is_pelvis();
        let margin = 1e-3 * scene[0].points.leg_length();
        match above.next() {
            Some((next, _)) if scene.len() > 1 && wobble(next) < wobble(nearest) - margin => next,
            // A single pose shows no motion, so there the name decides.
            Some((next, _)) if scene.len() == 1 && is_pelvis(next) && !is_pelvis(nearest) => next,
            _ => nearest,
        }
    }

    /// A bit for each bone that leaves its frame's Y, as one does that has another joint within it.
    fn bending_bones(&self, scene: &[PosedBody<'_>], frames: &[(usize, DQuat)]) -> u16 {
        let bends = |bone @ [from, _]: [BodyPart; 2]| {
            let framed = frames.iter().find(|&&(joint, _)| Some(joint) == self.parts.get(from));
            framed.is_some_and(|&(joint, frame)| {
                scene.iter().any(|pose| {
                    let along = rotate(pose.turn(joint) * frame, DVec3::Y);
                    pose.bone(bone).is_some_and(|bone| angle(bone, along) > STRAIGHT)
                })
            })
        };
        limb_bones().enumerate().filter(|&(_, bone)| bends(bone)).map(|(bit, _)| 1 << bit).sum()
    }
}

fn stretches(scene: &[PosedBody<'_>], leg: f64) -> bool {
    limb_bones().any(|bone| {
        let lengths = scene.iter().filter_map(|pose| pose.bone(bone)).map(DVec3::length);
        lengths.clone().fold(0.0, f64::max) - lengths.fold(f64::INFINITY, f64::min)
            > MOST_STRETCH * leg
    })
}

/// Whether the ankle's height in the standing pose counts, and not its lowest in the scene. Both are
/// in legs. A body's does if its bind pose stands in the scene. A clip's does if the two agree, or
/// if the clip never lands.
fn is_standing_height(role: Role, standing: f64, lowest: f64, is_in_place: bool) -> bool {
    const BODY_LIFTS: std::ops::Range<f64> = -0.15..0.6;
    const SAME_HEIGHT: f64 = 0.03;
    const AIRBORNE: f64 = 0.3;

    let (is_on_floor, lift) = (ANKLE_HEIGHTS.contains(&standing), lowest - standing);
    match role {
        Role::Body => is_on_floor && is_in_place && BODY_LIFTS.contains(&lift),
        Role::Clips => lift.abs() < SAME_HEIGHT || (is_on_floor && lift > AIRBORNE),
    }
}
