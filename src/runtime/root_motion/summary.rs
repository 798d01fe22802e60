//! What a clip tells about its root motion.

use glam::{DVec3, Vec3, Vec4};

use super::course::finite;
use super::stance::{from_ground, on_ground};
use super::track::RootTrack;
use crate::format::motion_v1::{Gap, LEAVES_TRAVEL, LEAVES_TURN, TAKES_HEIGHT};
use crate::math::{compose, proper_rotation, rotation_angle};
use crate::runtime::clip::driver::Driven;
use crate::runtime::clip::view::Clip;
use crate::runtime::identity::JointIndex;
use crate::runtime::skeleton::Joint;

/// A clip's root motion in figures, from [`Clip::motion`]. What its settings leave in the pose is zero.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClipMotion {
    /// The joint that carries the character, unless the skeleton has no joints.
    pub joint: Option<JointIndex>,
    /// The mean velocity in the rig's units per second, along the character's axes as they turn.
    pub velocity: Vec3,
    /// The turn about the up axis in one pass, in degrees. To the character's left is positive.
    pub turn_degrees: f32,
    /// The furthest that a joint jumps when the clip loops, apart from travel, in the rig's units.
    pub gap_distance: f32,
    /// The furthest that a joint turns when the clip loops, apart from the clip's turn, in degrees.
    pub gap_degrees: f32,
}

impl Clip<'_> {
    /// How fast the clip moves a character, how far it turns it, and how well it loops.
    ///
    /// ```
    /// # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../../examples/humanoid.rig"))?;
    /// let walk = rig.clip(0).ok_or("no clip")?.motion();
    /// assert!((walk.velocity.length() - 1.2).abs() < 0.001 && walk.turn_degrees == 0.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn motion(self) -> ClipMotion {
        let track = RootTrack::new(self, None, self.skeleton().up_axis());
        let course = &track.course;
        let gap = self.motion_record().map_or_else(
            || gap(self, &track, &|joint| [0.0, self.duration()].map(|t| self.joint_at(joint, t))),
            |record| record.gap,
        );
        let mut velocity = DVec3::ZERO;
        if !course.has(LEAVES_TRAVEL) {
            velocity = on_ground(course.velocity);
        }
        if course.has(TAKES_HEIGHT) && self.duration() > 0.0 {
            velocity.z = track.height(self, 1.0) / f64::from(self.duration());
        }
        ClipMotion {
            joint: track.carrier(self).map(Joint::index),
            velocity: from_ground(track.up, velocity).as_vec3(),
            turn_degrees: if course.has(LEAVES_TURN) { 0.0 } else { course.turn.to_degrees() },
            gap_distance: gap.distance,
            gap_degrees: gap.degrees,
        }
    }
}

/// The largest difference between a joint's transforms at the clip's two `ends`. A carried joint is
/// compared in world space, with the track taken out. One below it is compared within its parent.
pub(crate) fn gap(
    clip: Clip<'_>,
    track: &RootTrack,
    ends: &dyn Fn(usize) -> [[Vec4; 4]; 2],
) -> Gap {
    let (mut distance, mut radians) = (0.0_f64, 0.0_f64);
    let pass = track.pass(clip).to_affine(track.up);
    track.each_carried(clip, &mut |joint| {
        let [first, last] = [0.0, clip.duration()].map(|time| Driven::own(clip).world(joint, time));
        let expected = compose(&pass, &first);
        distance = distance.max(expected.translation.distance(last.translation));
        let [expected, last] = [expected, last].map(|world| proper_rotation(world.matrix3).into());
        radians = radians.max(rotation_angle(expected, last));
        for below in joint.subtree().skip(1) {
            let [[first_shift, first, ..], [last_shift, last, ..]] = ends(below.position());
            let outer_scale =
                below.parent().map_or(1.0, |it| it.world_affine().matrix3.x_axis.length());
            distance = distance.max(outer_scale * (last_shift - first_shift).as_dvec4().length());
            radians = radians.max(rotation_angle(first.as_dvec4(), last.as_dvec4()));
        }
    });
    Gap { distance: finite(distance), degrees: finite(radians.to_degrees()) }
}
