//! A clip's root motion on its own skeleton: stored in the blob, or else worked out on demand.

use super::carrier::{self, Activity, Bones};
use super::stance::{Stance, nearest_angle, on_ground, to_ground};
use super::trail::Trail;
use super::{course, keys};
use crate::format::motion_v1::{
    Course, IS_NAMED, IS_STEADY, LEADS_BELOW, LEAVES_TRAVEL, LEAVES_TURN, MotionKey, MotionRecord,
    TAKES_HEIGHT,
};
use crate::format::records::table;
use crate::math::UpAxis;
use crate::runtime::clip::driver::Driven;
use crate::runtime::clip::view::Clip;
use crate::runtime::skeleton::Joint;

/// The flags that the user's settings give a clip, whichever joint is followed.
pub(super) const SETTINGS: u16 = LEAVES_TRAVEL | LEAVES_TURN | TAKES_HEIGHT;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RootTrack {
    pub course: Course,
    pub up: UpAxis,
    /// Whether the clip's record has this course, with its keys and riders.
    pub is_stored: bool,
}

impl RootTrack {
    /// The clip's own track, unless that says nothing about the joint that the game `asked` for.
    #[inline]
    pub(crate) fn new(clip: Clip<'_>, asked: Option<Joint<'_>>, up: UpAxis) -> Self {
        if let Some(&MotionRecord { course, .. }) = clip.motion_record()
            && up == clip.skeleton().up_axis()
            && asked.is_none_or(|joint| stands_for(&course, joint))
        {
            return Self { course, up, is_stored: true };
        }
        Self::surveyed(clip, asked, up)
    }

    #[cold]
    #[inline(never)]
    fn surveyed(clip: Clip<'_>, asked: Option<Joint<'_>>, up: UpAxis) -> Self {
        let bones = Bones::of(clip.skeleton());
        let mut chosen = clip.motion_record().map(|record| record.course).unwrap_or_default();
        if !chosen.has(IS_NAMED)
            && let Some((joint, activity)) = carrier::choose(clip, up, &bones)
        {
            chosen.joint = joint.position() as u16;
            chosen.flags &= SETTINGS;
            chosen.flags |= if activity == Activity::Still { 0 } else { LEADS_BELOW };
        }
        let own = asked.filter(|&joint| !stands_for(&chosen, joint));
        let Some(joint) = own.or(clip.skeleton().joint_at(chosen.joint.into())) else {
            return Self { course: Course::default(), up, is_stored: false };
        };
        Self::following(clip, joint, up, chosen.flags & (SETTINGS | LEADS_BELOW | IS_NAMED))
    }

    /// The track of this very joint, with more flags.
    pub(crate) fn following(clip: Clip<'_>, joint: Joint<'_>, up: UpAxis, flags: u16) -> Self {
        let trail = Trail::new(Driven::own(clip), joint, up);
        let mut course = course::survey(&trail, Bones::of(clip.skeleton()).size());
        course.flags |= flags;
        Self { course, up, is_stored: false }
    }

    #[inline]
    pub(crate) fn carrier<'a>(&self, clip: Clip<'a>) -> Option<Joint<'a>> {
        clip.skeleton().joint_at(self.course.joint.into())
    }

    /// Visits the carrier, then its riders.
    #[inline]
    pub(crate) fn each_carried<'a>(&self, clip: Clip<'a>, visit: &mut impl FnMut(Joint<'a>)) {
        let Some(carrier) = self.carrier(clip) else { return };
        visit(carrier);
        match clip.motion.zip(clip.motion_record()) {
            Some((section, record)) if self.is_stored => {
                let riders = record.riders.of(table(&section.riders)).iter();
                riders.filter_map(|&rider| clip.skeleton().joint_at(rider.into())).for_each(visit);
            }
            _ => carrier::each_rider(clip, carrier, self.course.size.into(), visit),
        }
    }

    /// Where the clip ends, on the ground.
    #[inline]
    pub(crate) fn end(&self) -> Stance {
        Stance { position: on_ground(self.course.travel), heading: self.course.turn.into() }
    }

    /// The movement of the rig's space that takes the clip's first pose to where the next pass starts.
    pub(crate) fn pass(&self, clip: Clip<'_>) -> Stance {
        let mut end = self.end();
        if self.course.has(TAKES_HEIGHT) {
            end.position.z = self.height(clip, 1.0);
        }
        end.about(on_ground(self.course.start))
    }

    /// Where the character is on the ground, at a share of the clip's length.
    #[inline]
    pub(crate) fn at(&self, clip: Clip<'_>, phase: f64) -> Stance {
        if self.course.has(IS_STEADY) {
            self.end().repeated(phase)
        } else {
            self.between_keys(clip, phase)
        }
    }

    fn between_keys(&self, clip: Clip<'_>, phase: f64) -> Stance {
        let stored = match clip.motion.zip(clip.motion_record()) {
            Some((section, record)) if self.is_stored => Some(record.keys.of(table(&section.keys))),
            _ => None,
        };
        let intervals = stored.map_or_else(|| keys::interval_count(clip), |keys| keys.len() + 1);
        let key = |index: usize| {
            let Some(inner) = index.checked_sub(1) else { return Stance::default() };
            if index >= intervals {
                return self.end();
            }
            let key = match stored {
                Some(keys) => keys.get(inner).copied(),
                None => self.smoothed(clip, index, intervals),
            };
            let MotionKey { position, heading } = key.unwrap_or_default();
            Stance { position: on_ground(position), heading: heading.into() }
        };
        let along = phase * intervals as f64;
        let index = (along as usize).min(intervals);
        let share = along - index as f64;
        let from = key(index);
        if share == 0.0 {
            return from;
        }
        let mut to = key(index + 1);
        to.heading = nearest_angle(to.heading, from.heading);
        from.scaled(1.0 - share).plus(to.scaled(share))
    }

    #[cold]
    fn smoothed(&self, clip: Clip<'_>, index: usize, intervals: usize) -> Option<MotionKey> {
        let trail = Trail::new(Driven::own(clip), self.carrier(clip)?, self.up);
        let unsmoothed = |index| keys::unsmoothed(&trail, index, intervals);
        Some(keys::key(&self.course, index, intervals, &unsmoothed))
    }

    /// How far the carrier has risen. A jump's arc needs every key, so it comes from the clip itself.
    #[inline(never)]
    pub(crate) fn height(&self, clip: Clip<'_>, phase: f64) -> f64 {
        let Some(carrier) = self.carrier(clip) else { return 0.0 };
        let at = |time| Driven::own(clip).world(carrier, time).translation;
        to_ground(self.up, at(clip.time_at(phase)) - at(0.0)).z
    }
}

/// Whether a course is also that of another joint: one above its own, or one that it carries.
#[inline]
fn stands_for(course: &Course, joint: Joint<'_>) -> bool {
    let position = usize::from(course.joint);
    if joint.position() == position || course.has(IS_NAMED) {
        return true;
    }
    joint.skeleton.joint_at(position).is_some_and(|carrier| {
        carrier.is_below(joint) || (course.has(LEADS_BELOW) && joint.is_below(carrier))
    })
}
