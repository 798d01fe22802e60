//! The quick way through the commonest root motion: a rig's own clip that does not turn.
//!
//! It gives what a [`Route`](super::route::Route) gives. But without a turn, steps only add up, and
//! taking one out of a pose only changes translations.

use glam::{DVec2, Vec2};

use super::removal;
use super::stance::{Stance, anchor_of, from_ground};
use super::track::{RootTrack, SETTINGS};
use crate::format::motion_v1::{MotionKey, MotionRecord, RESTS_ABOVE, TURNS};
use crate::format::records::table;
use crate::math::{inverse_axes, widen};
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::clip::view::Clip;
use crate::runtime::skeleton::Skeleton;

#[derive(Clone, Copy)]
pub(crate) struct StraightRoute<'a> {
    record: &'a MotionRecord,
    keys: &'a [MotionKey],
    riders: &'a [u16],
}

impl<'a> StraightRoute<'a> {
    /// It is `None` unless the clip's track is such a one.
    #[inline(always)]
    pub(crate) fn of(clip: &Clip<'a>, track: &RootTrack) -> Option<Self> {
        let (section, record) = clip.motion.zip(clip.motion_record())?;
        if !track.is_stored || record.course.has(TURNS | SETTINGS) {
            return None;
        }
        let keys = record.keys.of(table(&section.keys));
        Some(Self { record, keys, riders: record.riders.of(table(&section.riders)) })
    }

    /// The step between two times, which are counted in lengths of the clip.
    #[inline(always)]
    pub(crate) fn step(&self, [from, to]: [f64; 2]) -> Stance {
        let travel = if self.keys.is_empty() {
            self.end() * (to - from)
        } else {
            self.reached(to) - self.reached(from)
        };
        Stance { position: travel.extend(0.0), heading: 0.0 }
    }

    /// Takes the route out of a pose that was sampled at this share of the clip's length.
    #[inline(always)]
    pub(crate) fn remove(&self, skeleton: Skeleton<'_>, phase: f64, blocks: &mut [PoseBlock]) {
        let (course, up) = (&self.record.course, skeleton.up_axis());
        let anchor = anchor_of(skeleton.joint_at(course.joint.into()), up, course.size.into());
        let reached = Vec2::from(course.start).as_dvec2() + self.within_pass(phase);
        let shift = from_ground(up, anchor - reached.extend(0.0));
        let mut carry = |joint: u16| {
            let Some(joint) = skeleton.joint_at(joint.into()) else { return };
            match joint.parent() {
                None => block::translate(blocks, joint.position(), shift),
                Some(parent) if course.has(RESTS_ABOVE) => {
                    let into_parent = inverse_axes(widen(parent.world_matrix()).matrix3);
                    block::translate(blocks, joint.position(), into_parent * shift);
                }
                Some(_) => removal::shift(shift, joint, blocks),
            }
        };
        carry(course.joint);
        self.riders.iter().copied().for_each(carry);
    }

    #[inline(always)]
    fn end(&self) -> DVec2 {
        Vec2::from(self.record.course.travel).as_dvec2()
    }

    #[inline(always)]
    fn reached(&self, phase: f64) -> DVec2 {
        let passes = if (0.0..=1.0).contains(&phase) { 0.0 } else { libm::floor(phase) };
        self.end() * passes + self.within_pass(phase - passes)
    }

    #[inline(always)]
    fn within_pass(&self, phase: f64) -> DVec2 {
        let along = phase * f64::from(self.keys.len() as u32 + 1);
        let index = along as u32;
        let key = |inner: u32| {
            let key = self.keys.get(inner as usize);
            key.map_or(self.end(), |key| Vec2::from(key.position).as_dvec2())
        };
        let from = index.checked_sub(1).map_or(DVec2::ZERO, key);
        from + (key(index) - from) * (along - f64::from(index))
    }
}
