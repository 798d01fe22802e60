//! Brings a clip's track to the skeleton that is posed.

use glam::{DMat3, DVec3};

use super::axes::MotionAxes;
use super::removal;
use super::stance::{Stance, anchor_of, from_ground, nearest_angle, on_ground, to_ground, turned};
use super::track::RootTrack;
use super::trail::Trail;
use crate::format::motion_v1::{IS_STEADY, LEAVES_TRAVEL, LEAVES_TURN, TAKES_HEIGHT, TURNS};
use crate::math::UpAxis;
use crate::runtime::block::{self, PoseBlock};
use crate::runtime::clip::driver::Driven;
use crate::runtime::skeleton::Joint;

/// In a turn of one radian, the feet cover about this share of the skeleton's size.
const FOOT_RADIUS: f64 = 0.1;
/// Two decodings of one translation differ by less than this share.
const SAME_VALUE: f32 = 1e-4;

/// A track, with its way into the posed skeleton's space and the choice of what is taken.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route<'a> {
    pub driven: Driven<'a>,
    pub track: RootTrack,
    /// The first joint of the posed skeleton that the track carries.
    carrier: Option<Joint<'a>>,
    pub up: UpAxis,
    /// From the track's ground to the posed skeleton's, if they differ.
    ground_change: Option<DMat3>,
    /// 1 for each of the ground's axes along which travel is taken, and 0 for the others.
    taken: DVec3,
    /// What a turn of the track is multiplied by: 0 if it is left, −1 if the track is upside down.
    turn_factor: f64,
}

impl<'a> Route<'a> {
    /// `known` is the track of an earlier route with the same arguments, which saves finding it.
    #[inline]
    pub(crate) fn new(
        driven: Driven<'a>,
        joint: Joint<'a>,
        axes: Option<MotionAxes>,
        known: Option<RootTrack>,
    ) -> Self {
        let up = axes.map_or_else(|| joint.skeleton.up_axis(), |axes| axes.up);
        let (track, carrier, ground_change) = if driven.driver.is_some() {
            Self::through_driver(driven, joint, up, known)
        } else {
            let track = known.unwrap_or_else(|| RootTrack::new(driven.clip, Some(joint), up));
            (track, track.carrier(driven.clip), None)
        };
        let course = &track.course;
        let as_factor = |is_taken: bool| f64::from(u8::from(is_taken));
        let wanted = match axes {
            Some(axes) => to_ground(up, DVec3::from(axes.travel.map(as_factor))),
            None => DVec3::new(1.0, 1.0, as_factor(course.has(TAKES_HEIGHT))),
        };
        let taken = if course.has(LEAVES_TRAVEL) { wanted * DVec3::Z } else { wanted };
        let takes_turn = axes.is_none_or(|axes| axes.turn) && !course.has(LEAVES_TURN);
        let sense = ground_change.map_or(1.0, |change| change.z_axis.z.signum());
        let turn_factor = as_factor(takes_turn) * sense;
        Self { driven, track, carrier, up, ground_change, taken, turn_factor }
    }

    /// The track of the source, seen along the axis that the driver turns up.
    #[inline(never)]
    fn through_driver(
        driven: Driven<'a>,
        joint: Joint<'a>,
        up: UpAxis,
        known: Option<RootTrack>,
    ) -> (RootTrack, Option<Joint<'a>>, Option<DMat3>) {
        let Driven { clip, driver } = driven;
        let asked = joint.lineage().find_map(|link| driver?.source_of(link.position()));
        let asked = asked.and_then(|source| clip.skeleton().joint_at(source));
        let first_carried = |track: &RootTrack| {
            let mut first = None;
            each_carried(driven, track, &mut |position| first = first.or(Some(position)));
            joint.skeleton.joint_at(first?)
        };
        let mut track =
            known.unwrap_or_else(|| RootTrack::new(clip, asked, clip.skeleton().up_axis()));
        let mut carrier = first_carried(&track);
        let scene_change = (driver.zip(carrier))
            .map_or(DMat3::ZERO, |(driver, carrier)| driver.scene_change(carrier));
        let upwards = (scene_change.transpose() * up.direction()).abs();
        let source_up = UpAxis::ALL.get(upwards.max_position()).copied().unwrap_or_default();
        if source_up != track.up && upwards != DVec3::ZERO {
            track = RootTrack::new(clip, asked, source_up);
            carrier = first_carried(&track);
        }
        let column = |axis| to_ground(up, scene_change * from_ground(track.up, axis));
        let ground_change = DMat3::from_cols(column(DVec3::X), column(DVec3::Y), column(DVec3::Z));
        (track, carrier, Some(ground_change))
    }

    /// The step of the rig's origin between two times, which are counted in lengths of the clip.
    #[inline]
    pub(crate) fn step(&self, [from, to]: [f64; 2]) -> Stance {
        let is_even = self.track.course.has(IS_STEADY) && self.taken == DVec3::new(1.0, 1.0, 0.0);
        let step = if is_even && self.turn_factor != 0.0 {
            self.taken_part(self.track.end()).repeated(to - from)
        } else {
            self.uneven_step(from, to)
        };
        if step.heading == 0.0 {
            return step;
        }
        Stance { heading: nearest_angle(step.heading, 0.0), ..step }.about(self.anchor())
    }

    #[inline(never)]
    fn uneven_step(&self, from: f64, to: f64) -> Stance {
        let [from_loop, to_loop] = [from, to].map(libm::floor);
        let mut later = self.at(to - to_loop);
        if from_loop != to_loop {
            later = self.at(1.0).repeated(to_loop - from_loop).then(later);
        }
        self.at(from - from_loop).until(later)
    }

    /// How far the feet have to carry the character in one pass of the clip.
    pub(crate) fn stride(&self) -> f64 {
        let velocity = Stance { position: on_ground(self.track.course.velocity), heading: 0.0 };
        let speed = self.taken_part(velocity).position.length();
        let turn = self.taken_part(self.track.end()).heading.abs();
        speed * f64::from(self.driven.clip.duration()) + turn * FOOT_RADIUS * self.size()
    }

    /// Takes the route out of a pose that was sampled at this share of the clip's length.
    #[inline]
    pub(crate) fn remove(&self, phase: f64, blocks: &mut [PoseBlock]) {
        self.bring_back(self.at(phase), blocks);
    }

    /// Takes out all of the carrier's way on the ground, as the pose has it.
    #[inline(never)]
    pub(super) fn remove_as_posed(&self, blocks: &mut [PoseBlock]) {
        let Some(carrier) = self.carrier else { return };
        let posed = block::world(blocks, carrier.lineage().map(Joint::position));
        let point = Trail::new(self.driven, carrier, self.up).point_of(&posed);
        let turns = self.track.course.has(TURNS) && self.turn_factor != 0.0;
        let heading = if turns { point.heading.unwrap_or_default() } else { 0.0 };
        self.bring_back(Stance { position: point.position * self.taken, heading }, blocks);
    }

    /// Moves the carried joints from a stance on the route to where the character stands.
    #[inline]
    fn bring_back(&self, stance: Stance, blocks: &mut [PoseBlock]) {
        let Some(carrier) = self.carrier else { return };
        let reached = self.start() + stance.position;
        let heading = -stance.heading;
        let back = Stance { position: self.anchor() - turned(reached, heading), heading };
        each_carried(self.driven, &self.track, &mut |position| {
            if let Some(joint) = carrier.skeleton.joint_at(position) {
                removal::apply(back, self.up, joint, blocks);
            }
        });
    }

    /// Whether the pose has the carrier where the clip has it at this time.
    pub(super) fn is_sampled_at(&self, time: f32, blocks: &[PoseBlock]) -> bool {
        self.carrier.is_some_and(|carrier| {
            let [posed, ..] = block::get(blocks, carrier.position());
            let [sampled, ..] = self.driven.local(carrier, time);
            let size = sampled.abs().max_element() + self.size() as f32;
            posed.abs_diff_eq(sampled, SAME_VALUE * size)
        })
    }

    /// How far the character has come at a share of the clip's length.
    #[inline]
    fn at(&self, phase: f64) -> Stance {
        let mut stance = self.track.at(self.driven.clip, phase);
        if self.taken.z != 0.0 {
            stance.position.z = self.track.height(self.driven.clip, phase);
        }
        self.taken_part(stance)
    }

    #[inline]
    fn taken_part(&self, Stance { position, heading }: Stance) -> Stance {
        let position = self.ground_change.map_or(position, |change| change * position);
        Stance { position: position * self.taken, heading: heading * self.turn_factor }
    }

    /// Where on the ground the clip has the carrier at its start.
    #[inline]
    fn start(&self) -> DVec3 {
        match self.carrier {
            Some(carrier) if self.driven.driver.is_some() => {
                to_ground(self.up, self.driven.world(carrier, 0.0).translation).with_z(0.0)
            }
            _ => on_ground(self.track.course.start),
        }
    }

    /// Where on the ground the carrier stands once the route is removed.
    /// Along an axis whose travel is left in the pose, that is where the clip starts.
    #[inline]
    fn anchor(&self) -> DVec3 {
        let anchor = anchor_of(self.carrier, self.up, self.size());
        if self.taken.x * self.taken.y != 0.0 {
            return anchor;
        }
        anchor * self.taken + self.start() * (1.0 - self.taken)
    }

    #[inline]
    fn size(&self) -> f64 {
        let scale = self.ground_change.map_or(1.0, |change| change.z_axis.length());
        scale * f64::from(self.track.course.size)
    }
}

/// Visits the position of each joint of the posed skeleton that a track carries.
#[inline]
fn each_carried(driven: Driven<'_>, track: &RootTrack, visit: &mut impl FnMut(usize)) {
    let mut is_carrier = true;
    track.each_carried(driven.clip, &mut |source| {
        match driven.driver {
            Some(driver) => driver.each_carried_by(source, is_carrier, visit),
            None => visit(source.position()),
        }
        is_carrier = false;
    });
}
