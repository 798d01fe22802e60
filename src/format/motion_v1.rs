//! The section of clips' root motion, version 1.
//!
//! Positions on the ground have two numbers: those along the two axes that follow the up axis.

use bytemuck::{Pod, Zeroable};
use rkyv::with::InlineAsBox;
use rkyv::{Archive, Serialize};

use super::container::{Section, SectionId};
use super::error::{LoadError, ensure};
use super::plain::Plain;
use super::records::{Span, all_finite, every, table};

/// A flag: the joint's motion stands for that of the joints below it too.
pub(crate) const LEADS_BELOW: u16 = 1;
/// A flag: the user named the joint, so its motion stands for that of every other.
pub(crate) const IS_NAMED: u16 = 2;
/// A flag: the heading changes on the way.
pub(crate) const TURNS: u16 = 4;
/// A flag: the speed and the rate of turning are constant, so there are no keys.
pub(crate) const IS_STEADY: u16 = 8;
/// Flags for what the user's settings take, or leave in the pose.
pub(crate) const LEAVES_TRAVEL: u16 = 16;
pub(crate) const LEAVES_TURN: u16 = 32;
pub(crate) const TAKES_HEIGHT: u16 = 64;
/// A flag: the clip leaves every ancestor of the joint and of its riders at rest.
pub(crate) const RESTS_ABOVE: u16 = 128;

#[derive(Archive, Serialize)]
pub(crate) struct MotionSection<'a> {
    /// One per clip.
    #[rkyv(with = InlineAsBox)]
    pub clips: &'a [Plain<MotionRecord>],
    #[rkyv(with = InlineAsBox)]
    pub keys: &'a [Plain<MotionKey>],
    #[rkyv(with = InlineAsBox)]
    pub riders: &'a [Plain<u16>],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MotionRecord {
    pub course: Course,
    pub gap: Gap,
    /// They divide the clip into equal intervals. Its two ends have none.
    pub keys: Span,
    /// The joints beside the course's joint that travel along.
    pub riders: Span,
}

/// What follows from a clip as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Course {
    /// The joint that carries the character.
    pub joint: u16,
    pub flags: u16,
    /// The skeleton's size, which the tolerances are shares of.
    pub size: f32,
    /// Where the joint is at the clip's start.
    pub start: [f32; 2],
    /// From there to where the character is at the end.
    pub travel: [f32; 2],
    /// The heading at the end, in radians.
    pub turn: f32,
    /// The mean velocity, along the character's own axes as they turn.
    pub velocity: [f32; 2],
}

/// How far the last pose is from the first, once root motion is taken out.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Gap {
    pub distance: f32,
    pub degrees: f32,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MotionKey {
    /// From the start.
    pub position: [f32; 2],
    pub heading: f32,
}

impl Course {
    #[inline]
    pub(crate) fn has(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }
}

impl Section for ArchivedMotionSection<'_> {
    const ID: SectionId = SectionId { kind: 8, version: 1, is_required: false };
}

impl ArchivedMotionSection<'_> {
    /// What is out of range reads as absent, so loading has nothing to check.
    pub(crate) fn verify(&self, clip_count: usize, joint_count: usize) -> Result<(), LoadError> {
        let is_sound = |MotionRecord { course, gap, keys, riders }: &MotionRecord| {
            usize::from(course.joint) < joint_count
                && all_finite(&[course.size, course.turn, gap.distance, gap.degrees])
                && all_finite([course.start, course.travel, course.velocity].as_flattened())
                && keys.fits(self.keys.len())
                && riders.fits(self.riders.len())
        };
        let is_whole = self.clips.len() == clip_count
            && every(table(&self.clips), is_sound)
            && all_finite(bytemuck::cast_slice(table(&self.keys)))
            && every(table(&self.riders), |&joint| usize::from(joint) < joint_count);
        ensure(is_whole, "root motion")
    }
}
