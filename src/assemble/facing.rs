//! Tells how a bound clip must be turned to face as the body does.
//!
//! A binding keeps the way that a clip faces in its own file, whose body may face another axis. So
//! the hips' heading in the first frame is compared: in that file against its body's forward, and
//! on this body against this one's. Bodies face along axes, so the answer is in quarter turns.

use glam::{DAffine3, DVec3};

use super::frames::{Frame, locals_of, worlds_of};
use crate::format::humanoid_v1::Role;
use crate::runtime::humanoid::description::Description;
use crate::runtime::humanoid::figure::{BodyPoints, leftwards, level};
use crate::runtime::{Clip, Playback, Pose, Skeleton};

/// Hips whose axis is less level than this, as when lying on one side, have no heading.
const LEAST_LEVEL: f64 = 0.05;

/// Degrees to the left.
pub(super) fn turn_degrees(
    [source, body]: [Description<'_>; 2],
    clip: Clip<'_>,
    skeleton: Skeleton<'_>,
    first: &Frame,
) -> f64 {
    let mut pose = Pose::rest(clip.skeleton());
    clip.sample(0.0, Playback::Clamp, &mut pose).expect("the pose is of the clip's skeleton");
    let left = |figure: Description<'_>, worlds: Vec<DAffine3>| {
        let thighs = BodyPoints::of(&figure.parts(), &|joint| worlds[joint]).thighs;
        figure.axes(Role::Body) * leftwards(thighs)
    };
    let wanted = left(source, worlds_of(clip.skeleton(), &locals_of(&pose)));
    let found = left(body, worlds_of(skeleton, &first.locals));
    let [wanted, found] = [wanted, found].map(|left| level(left, DVec3::Y));
    if !(wanted.length() > LEAST_LEVEL && found.length() > LEAST_LEVEL) {
        return 0.0;
    }
    let degrees = libm::atan2(found.cross(wanted).y, found.dot(wanted)).to_degrees();
    (degrees / 90.0).round() * 90.0
}
