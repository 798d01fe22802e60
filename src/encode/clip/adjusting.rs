//! Applies the settings that change a clip's motion: closing a loop, and turning a clip.
//!
//! Both need to know the clip's root motion. So the clip is baked once as it is, the runtime looks
//! at that, and the joints' motions are adjusted for a second bake.

use foldhash::HashSet;
use glam::{DAffine3, DVec3};

use super::bound::WorldError;
use super::sampling::key_times;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings};
use crate::encode::root_motion::{gap_of, track_of};
use crate::encode::skeleton::OrderedSkeleton;
use crate::format::motion_v1::{Gap, TAKES_HEIGHT, TURNS};
use crate::math::{Decomposed, invert, rotation_angle};
use crate::model::{Model, Motion, RawClip, Seam, Side};
use crate::runtime::clip::driver::Driven;
use crate::runtime::root_motion::stance::{Stance, nearest_angle, on_ground, turned};
use crate::runtime::root_motion::track::RootTrack;
use crate::runtime::root_motion::trail::Trail;
use crate::runtime::{Clip, Joint};

/// A gap of up to these degrees, and this share of the skeleton's size, is closed.
const SMALL_DEGREES: f64 = 20.0;
const SMALL_DISTANCE: f64 = 0.1;
/// A gap of up to this many error bounds is none.
const NO_GAP: f64 = 3.0;
/// A key is missing if the seam is one frame's step, to within this share of its length.
const STEP_TOLERANCE: f64 = 0.5;
/// A clip with fewer frames has no pace by which to tell that.
const LEAST_FRAMES: usize = 6;

pub(super) struct Adjuster<'a, 'm> {
    pub model: &'m Model,
    pub skeleton: &'a OrderedSkeleton<'m>,
    /// The clip as the source has it, baked within `bound`.
    pub baked: Clip<'a>,
    pub bound: WorldError,
    pub motions: &'a mut Vec<Motion<'m>>,
}

impl Adjuster<'_, '_> {
    /// Returns whether any motion has changed. The clip gets longer if a key is added.
    pub(super) fn run(
        mut self,
        clip: &mut RawClip,
        warnings: &mut Warnings,
    ) -> Result<bool, Finding> {
        let track = track_of(self.baked, clip)?;
        let mut carried = Vec::new();
        track.each_carried(self.baked, &mut |joint| carried.push(joint));
        let is_closed = clip.is_looping && self.close(clip, &track, &carried, warnings);
        if clip.turn_degrees != 0.0 {
            self.turn(clip.turn_degrees, &track, &carried);
        }
        Ok(is_closed || clip.turn_degrees != 0.0)
    }

    fn close(
        &mut self,
        clip: &mut RawClip,
        track: &RootTrack,
        carried: &[Joint<'_>],
        warnings: &mut Warnings,
    ) -> bool {
        let Gap { distance, degrees } = gap_of(self.baked, track);
        let gap = WorldError { position: distance.into(), angle: f64::from(degrees).to_radians() };
        let size = f64::from(track.course.size);
        let small =
            WorldError { position: SMALL_DISTANCE * size, angle: SMALL_DEGREES.to_radians() };
        let source_end = clip.end;
        if gap.ratio_to(self.bound) <= NO_GAP || clip.end <= clip.start {
            clip.source_end = Some(source_end);
            return false;
        }
        let placing =
            carried.iter().flat_map(|joint| joint.lineage()).map(Joint::position).collect();
        let frame = self.missing_frame(clip, &placing, size);
        if frame.is_none() && gap.ratio_to(small) > 1.0 {
            warnings.add(Code::LoopGap, clip.place, || {
                format!(
                    "the clip {} loops, but its last pose is {degrees:.0}° and {distance:.3} units from its first, which is too far to close: cut it to a whole cycle",
                    quoted(&clip.name)
                )
            });
            return false;
        }
        let pass = match frame {
            Some(frame) => self.extended_pass(track, frame),
            None => track.pass(self.baked),
        };
        clip.source_end = Some(source_end);
        clip.end += frame.unwrap_or_default();

        for motion in self.motions.iter_mut().filter(|motion| motion.curves().next().is_some()) {
            let first =
                motion.at(clip.start, Side::After, &self.skeleton.joints[motion.joint].rest);
            let last = motion.at(source_end, Side::Before, &first);
            let closing = match carried.iter().find(|joint| joint.position() == motion.joint) {
                Some(&joint) => {
                    let [from, to] = [0.0, self.baked.duration()]
                        .map(|time| parent_world(self.baked, joint, time));
                    let Some(into_parent) = invert(&to) else { continue };
                    let moved = into_parent * pass.to_affine(track.up) * from * first.to_affine();
                    Decomposed::from_affine(&moved, &last)
                }
                None if placing.contains(&motion.joint) => last,
                // A joint outside the body, such as a windmill's, was no part of the gap.
                None if frame.is_none() && angle_between(&first, &last) > small.angle => continue,
                None => first,
            };
            let seam = Seam { start: clip.start, source_end, end: clip.end, last, closing };
            motion.adjustment().seam = Some(seam);
        }
        true
    }

    /// The length of a frame, if the clip ends one frame before its first pose comes round again.
    /// The step across the seam is then about the mean of the steps before and after it.
    fn missing_frame(
        &mut self,
        clip: &RawClip,
        placing: &HashSet<usize>,
        size: f64,
    ) -> Option<f64> {
        let (times, _) = key_times::of_motions(self.motions, clip);
        let mut frames: Vec<f64> = times.array_windows().map(|[a, b]| b.time - a.time).collect();
        if frames.len() < LEAST_FRAMES {
            return None;
        }
        let middle = frames.len() / 2;
        let median = *frames.select_nth_unstable_by(middle, f64::total_cmp).1;
        // Exporters round each time, so the whole length tells a frame's more exactly.
        let length = clip.end - clip.start;
        let frame = length / libm::round(length / median);

        let (mut seam_squares, mut miss_squares) = (0.0, 0.0);
        for motion in self.motions.iter_mut().filter(|motion| !placing.contains(&motion.joint)) {
            let joint = &self.skeleton.joints[motion.joint];
            let mut near = joint.rest;
            let times = [clip.end - frame, clip.end, clip.start, clip.start + frame];
            let [before, last, first, after] = times.map(|time| {
                near = motion.at(time, Side::After, &near);
                near
            });
            let parent = joint.parent.map(|parent| &self.skeleton.joints[parent].world);
            let per_size = parent.map_or(1.0, |world| world.matrix3.x_axis.length()) / size;
            let squared = |step: Decomposed| {
                (step.translation * per_size).length_squared() + step.rotation.length_squared()
            };
            let seam = first.minus(&last);
            let expected = last.minus(&before).lerp(&after.minus(&first), 0.5);
            seam_squares += squared(seam);
            miss_squares += squared(seam.minus(&expected));
        }
        (miss_squares < STEP_TOLERANCE * STEP_TOLERANCE * seam_squares).then_some(frame)
    }

    /// Like [`RootTrack::pass`], with one more frame's step: the mean of the last and the first.
    fn extended_pass(&self, track: &RootTrack, frame: f64) -> Stance {
        let Some(carrier) = track.carrier(self.baked) else { return Stance::default() };
        let trail = Trail::new(Driven::own(self.baked), carrier, track.up);
        let share = frame / f64::from(self.baked.duration());
        let [after, before, last] = [share, 1.0 - share, 1.0].map(|phase| trail.at(phase));
        let mut end = track.end();
        if track.course.has(TURNS) {
            let near = |heading: Option<f64>, near| nearest_angle(heading.unwrap_or(near), near);
            let last_turn = end.heading - near(before.heading, end.heading);
            end.heading += (last_turn + near(after.heading, 0.0)) / 2.0;
        }
        let step = (last.position - before.position + turned(after.position, end.heading)) / 2.0;
        let reached = last.position + step;
        if end.position != DVec3::ZERO {
            end.position = reached.with_z(0.0);
        }
        if track.course.has(TAKES_HEIGHT) {
            end.position.z = reached.z;
        }
        end.about(on_ground(track.course.start))
    }

    /// Turns the carried joints about the place where the clip starts. The turn goes into the
    /// topmost joint above each that moves, since all above that stands still.
    fn turn(&mut self, degrees: f64, track: &RootTrack, carried: &[Joint<'_>]) {
        let turn = Stance { position: DVec3::ZERO, heading: degrees.to_radians() };
        let turn = turn.about(on_ground(track.course.start)).to_affine(track.up);
        let find = |motions: &[Motion<'_>], joint: Joint<'_>| {
            motions.binary_search_by_key(&joint.position(), |motion| motion.joint)
        };
        for &joint in carried {
            let moves = |&link: &Joint<'_>| {
                find(self.motions, link).is_ok_and(|at| self.motions[at].curves().next().is_some())
            };
            let top = joint.lineage().filter(moves).last().unwrap_or(joint);
            let parent = parent_world(self.baked, top, 0.0);
            let position = find(self.motions, top).unwrap_or_else(|position| {
                let stack = &self.model.stacks[self.skeleton.joints[top.position()].source.stack];
                let motion = Motion::new(top.position(), stack, &[], &self.model.space);
                self.motions.insert(position, motion);
                position
            });
            self.motions[position].adjustment().outer =
                invert(&parent).map(|back| back * turn * parent);
        }
    }
}

fn parent_world(clip: Clip<'_>, joint: Joint<'_>, time: f32) -> DAffine3 {
    joint.parent().map_or(DAffine3::IDENTITY, |parent| Driven::own(clip).world(parent, time))
}

fn angle_between(a: &Decomposed, b: &Decomposed) -> f64 {
    rotation_angle(a.rotation.into(), b.rotation.into())
}
