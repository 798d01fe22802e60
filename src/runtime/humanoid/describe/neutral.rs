//! Finds a pose in which a humanoid simply stands.

use glam::DAffine3;

use super::posed::PosedBody;
use crate::format::humanoid_v1::NeutralSource;
use crate::runtime::humanoid::description::Parts;
use crate::runtime::humanoid::part::limb_bones;

/// If one bone has grown this many times as much as another since the bind pose, a pose is torn.
const TORN: f64 = 1.5;

/// The world matrices of each pose that a rig has.
#[derive(Clone, Copy)]
pub(super) struct KnownPoses<'p> {
    pub given: Option<&'p [DAffine3]>,
    pub bind: Option<&'p [DAffine3]>,
    pub rest: &'p [DAffine3],
    pub first_frame: Option<&'p [DAffine3]>,
}

impl<'p> KnownPoses<'p> {
    /// The pose in which to look for limbs. A clip file's rest pose may have no proper bones.
    pub(super) fn shape(self) -> &'p [DAffine3] {
        self.given.or(self.bind).or(self.first_frame).unwrap_or(self.rest)
    }

    /// A bind pose only has to stand. A rest pose is often some frame, so it must be symmetric too.
    pub(super) fn neutral(self, parts: &Parts) -> (NeutralSource, &'p [DAffine3]) {
        let is_neutral = |worlds| PosedBody::new(parts, worlds).is_neutral();
        if let Some(given) = self.given {
            (NeutralSource::Given, given)
        } else if let Some(bind) = self.bind.filter(|bind| PosedBody::new(parts, bind).stands()) {
            (NeutralSource::BindPose, bind)
        } else if is_neutral(self.rest) {
            (NeutralSource::RestPose, self.rest)
        } else if let Some(frame) = self.first_frame.filter(|&frame| is_neutral(frame)) {
            (NeutralSource::FirstFrame, frame)
        } else {
            (NeutralSource::Missing, self.bind.unwrap_or(self.rest))
        }
    }

    /// Whether the rest pose stands, with the proportions of the bind pose.
    pub(super) fn is_rest_sound(self, parts: &Parts) -> bool {
        let rest = PosedBody::new(parts, self.rest);
        let is_torn = |bind| {
            let bind = PosedBody::new(parts, bind);
            let growth = |bone| Some(rest.bone(bone)?.length() / bind.bone(bone)?.length());
            let growths = limb_bones().filter_map(growth);
            growths.clone().fold(0.0, f64::max) > TORN * growths.fold(f64::INFINITY, f64::min)
        };
        rest.stands() && rest.points.leg_length() > 0.0 && !self.bind.is_some_and(is_torn)
    }
}
