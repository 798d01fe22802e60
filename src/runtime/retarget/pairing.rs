//! What both ways of pairing two rigs write: each target joint's link, and each driven one's turn.
//!
//! At any time, a driven joint's world rotation = the scene's turn × its driver's × its own turn.

use glam::DQuat;

use super::plan::{JointLink, narrowed, widened, world_factors, world_factors_mut};
use crate::math::{arc, rotate};
use crate::runtime::block::PoseBlock;
use crate::runtime::humanoid::figure::{Worlds, turn_of};

pub(super) struct Pairing<'p> {
    pub links: &'p mut [JointLink],
    /// The run of world factors.
    pub factors: &'p mut [PoseBlock],
}

/// The poses in which two rigs are compared.
#[derive(Clone, Copy)]
pub(super) struct ComparedPoses<'p> {
    pub source: Worlds<'p>,
    pub target: Worlds<'p>,
    /// From the space of the source's pose to that of the target's.
    pub facing: DQuat,
}

impl Pairing<'_> {
    pub(super) fn link(&self, joint: usize) -> JointLink {
        self.links.get(joint).copied().unwrap_or(JointLink::NONE)
    }

    #[inline(never)]
    pub(super) fn edit(&mut self, joint: usize, edit: &dyn Fn(&mut JointLink)) {
        if let Some(link) = self.links.get_mut(joint) {
            edit(link);
        }
    }

    pub(super) fn drive(&mut self, joint: usize, driver: usize) {
        self.edit(joint, &|link| link.driver = driver as u16);
    }

    pub(super) fn turn(&self, joint: usize) -> DQuat {
        widened(world_factors(self.factors, joint).turn)
    }

    #[inline(never)]
    pub(super) fn set_turn(&mut self, joint: usize, turn: DQuat) {
        if let Some(factors) = world_factors_mut(self.factors, joint) {
            factors.turn = narrowed(turn);
        }
    }

    /// Makes a driven joint stand to its anchor as in its own pose, whenever its driver does so to
    /// the anchor's driver. The anchor must have its turn.
    #[inline(never)]
    pub(super) fn turn_with_anchor(&mut self, joint: usize, poses: ComparedPoses<'_>) {
        let link = self.link(joint);
        let Some(driver) = link.driver() else { return };
        let leading = link.anchor().and_then(|anchor| Some((anchor, self.link(anchor).driver()?)));
        let back = leading.map_or(poses.facing.conjugate(), |(anchor, its_driver)| {
            turn_of(poses.source, its_driver)
                * self.turn(anchor)
                * turn_of(poses.target, anchor).conjugate()
        });
        self.set_turn(
            joint,
            turn_of(poses.source, driver).conjugate() * back * turn_of(poses.target, joint),
        );
    }

    /// Swings a driven joint until its bone, which leads to `end`, points as its driver's does. That
    /// takes an A pose to a T pose, and adds no twist.
    #[inline(never)]
    pub(super) fn align(
        &mut self,
        joint: usize,
        [source_end, end]: [usize; 2],
        poses: ComparedPoses<'_>,
    ) {
        let Some(driver) = self.link(joint).driver() else { return };
        let bone = |worlds: Worlds<'_>, from: usize, to: usize| {
            let bone = worlds(to).translation - worlds(from).translation;
            rotate(turn_of(worlds, from).conjugate(), bone).try_normalize()
        };
        if let Some((own, wanted)) =
            bone(poses.target, joint, end).zip(bone(poses.source, driver, source_end))
        {
            let turn = self.turn(joint);
            self.set_turn(joint, arc(rotate(turn, own), wanted) * turn);
        }
    }
}
