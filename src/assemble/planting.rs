//! Keeps a retargeted foot planted while the source's is.
//!
//! Other proportions make a retargeted ankle stray from the source's path, scaled to the body. So
//! for each contact with the floor, the ankle is held at its mean offset from that path. The hips
//! take the correction that both feet share, which bends no knee, and the legs take the rest.
//!
//! All is worked out in figure space, and heights are in legs.

use glam::{DAffine3, DVec3};

use super::frames::{Frame, locals_of, worlds_of};
use super::knee;
use crate::format::humanoid_v1::Role;
use crate::math::{Decomposed, invert, rotate};
use crate::runtime::humanoid::description::Description;
use crate::runtime::humanoid::figure::{BodyPoints, level, middle, turn_of};
use crate::runtime::humanoid::{BodyPart, BodySide};
use crate::runtime::{Clip, Playback, Pose, Skeleton};

/// A foot is down below the first lift, and bears its whole weight below the second.
const DOWN: f64 = 0.15;
const FULLY_DOWN: f64 = 0.05;
/// An ankle that ends within this of how it starts may be in a cycle.
const SAME_END: f64 = 0.08;
/// A foot in the air still has this much say in where the hips go.
const LEAST_WEIGHT: f64 = 0.01;

/// The piece of the body that a joint moves with.
#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Scene,
    Hips,
    /// A side, and 0 for its thigh, 1 for its shin or 2 for its foot.
    Leg(usize, usize),
}

pub(super) struct Planter<'a> {
    source: Description<'a>,
    body: Description<'a>,
    skeleton: Skeleton<'a>,
    pieces: Vec<Piece>,
}

/// One foot in one frame.
#[derive(Clone, Copy)]
struct AnkleState {
    lift: f64,
    /// From the source's scaled ankle to the body's.
    error: DVec3,
}

impl<'a> Planter<'a> {
    pub(super) fn new(
        source: Description<'a>,
        body: Description<'a>,
        skeleton: Skeleton<'a>,
    ) -> Self {
        Self { source, body, skeleton, pieces: pieces(body, skeleton) }
    }

    pub(super) fn plant(&self, clip: Clip<'_>, frames: &mut [Frame]) {
        let mut pose = Pose::rest(clip.skeleton());
        let ankle_states: Vec<_> =
            frames.iter().map(|it| self.ankle_states(clip, it, &mut pose)).collect();
        let times: Vec<f64> = frames.iter().map(|frame| frame.time.into()).collect();
        let shifts = [0, 1].map(|side| {
            ankle_shifts(&times, &Vec::from_iter(ankle_states.iter().map(|both| both[side])))
        });
        for (index, (frame, ankle_states)) in frames.iter_mut().zip(ankle_states).enumerate() {
            let weights =
                ankle_states.map(|it| ((DOWN - it.lift) / (DOWN - FULLY_DOWN)).clamp(0.0, 1.0));
            let [left, right] = weights.map(|weight| weight + LEAST_WEIGHT);
            let hips = (shifts[0][index] * left + shifts[1][index] * right) / (left + right);
            let ankles = [0, 1].map(|side| weights[side] * (shifts[side][index] - hips));
            if hips.is_finite() && middle(ankles).is_finite() {
                self.correct(&mut frame.locals, hips, ankles);
            }
        }
    }

    fn ankle_states(&self, clip: Clip<'_>, frame: &Frame, pose: &mut Pose<'_>) -> [AnkleState; 2] {
        let sampled = clip.sample(frame.sampled_at, Playback::Clamp, pose);
        sampled.expect("the pose is of the clip's skeleton");
        // Each ankle's place above that of one on the floor, in legs.
        let ankles = |figure: Description<'_>, role, worlds: Vec<DAffine3>| {
            let (record, axes) = (figure.role(role), figure.axes(role));
            BodyPoints::of(&figure.parts(), &|joint| worlds[joint]).ankles.map(|ankle| {
                (axes * ankle - f64::from(record.ankle_height) * DVec3::Y)
                    / f64::from(record.leg_length)
            })
        };
        let wanted = ankles(self.source, Role::Clips, worlds_of(clip.skeleton(), &locals_of(pose)));
        let found = ankles(self.body, Role::Body, worlds_of(self.skeleton, &frame.locals));
        [0, 1].map(|side| AnkleState { lift: wanted[side].y, error: found[side] - wanted[side] })
    }

    /// Shifts the hips, and each ankle by as much more as is given for it.
    fn correct(&self, locals: &mut [Decomposed], hips: DVec3, ankles: [DVec3; 2]) {
        let leg_length = f64::from(self.body.role(Role::Body).leg_length);
        let into_world = self.body.axes(Role::Body).transpose() * leg_length;
        let worlds = worlds_of(self.skeleton, locals);
        let (parts, world) = (self.body.parts(), |joint: usize| worlds[joint]);
        let points = BodyPoints::of(&parts, &world);
        let legs = [0, 1].map(|side| {
            let kneecap = parts.get(BodyPart::Thigh(BodySide::BOTH[side])).and_then(|thigh| {
                let frame = self.body.frame(thigh, Role::Body)?;
                Some(rotate(turn_of(&world, thigh), rotate(frame, DVec3::NEG_Z)))
            });
            let leg = [points.thighs[side], points.knees[side], points.ankles[side]];
            knee::bend(leg, kneecap.unwrap_or_default(), into_world * ankles[side])
        });
        let hips = DAffine3::from_translation(into_world * hips);
        let corrected = |joint: usize| match self.pieces[joint] {
            Piece::Scene => worlds[joint],
            Piece::Hips => hips * worlds[joint],
            Piece::Leg(side, bone) => hips * legs[side][bone] * worlds[joint],
        };
        for (joint, local) in self.skeleton.joints().zip(locals) {
            let parent = joint.parent().map(|parent| parent.position());
            if self.pieces[joint.position()] != parent.map_or(Piece::Scene, |it| self.pieces[it])
                && let Some(into_parent) = invert(&parent.map_or(DAffine3::IDENTITY, corrected))
            {
                *local =
                    Decomposed::from_affine(&(into_parent * corrected(joint.position())), local);
            }
        }
    }
}

/// How far to move an ankle in each frame. Between two contacts, one's shift fades into the other's.
///
/// A clip whose ankle ends as it starts may be a cycle. Its shifts then run on across the seam, so
/// that planting neither opens a gap nor adds travel.
fn ankle_shifts(times: &[f64], ankle_states: &[AnkleState]) -> Vec<DVec3> {
    let last = times.len() - 1;
    let is_cycle = ankle_states[0].error.distance(ankle_states[last].error) < SAME_END
        && (ankle_states[0].lift - ankle_states[last].lift).abs() < SAME_END;
    let is_down = |frame: usize| ankle_states[frame].lift < DOWN;
    let frames: Vec<usize> = (0..times.len()).collect();
    let runs = || frames.chunk_by(|&a, &b| is_down(a) == is_down(b));
    let mut contacts: Vec<_> = runs().filter(|run| is_down(run[0])).map(<[_]>::to_vec).collect();
    let Some((first_contact, last_contact)) = contacts.first().zip(contacts.last()) else {
        return vec![DVec3::ZERO; times.len()];
    };
    let (first_down, last_down) = (first_contact[0], last_contact[last_contact.len() - 1]);
    if is_cycle && is_down(0) && is_down(last) && contacts.len() > 1 {
        let across_seam = contacts.pop().unwrap_or_default();
        contacts[0].extend(across_seam);
    }

    let mut shifts = vec![DVec3::ZERO; times.len()];
    for contact in contacts {
        let sum: DVec3 = contact.iter().map(|&frame| ankle_states[frame].error).sum();
        let offset = level(sum / contact.len() as f64, DVec3::Y);
        contact.iter().for_each(|&frame| shifts[frame] = offset - ankle_states[frame].error);
    }
    // The frames on the floor before the start and after the end, each with its time.
    let [earlier, later] = if is_cycle {
        [(last_down, times[last_down] - times[last]), (first_down, times[first_down] + times[last])]
    } else {
        [(first_down, 0.0), (last_down, times[last])]
    };
    for flight in runs().filter(|run| !is_down(run[0])) {
        let timed = |frame: usize| Some((frame, *times.get(frame)?));
        let (from, start) = flight[0].checked_sub(1).and_then(timed).unwrap_or(earlier);
        let (to, end) = timed(flight[flight.len() - 1] + 1).unwrap_or(later);
        for &frame in flight {
            let progress = if end > start { (times[frame] - start) / (end - start) } else { 0.0 };
            shifts[frame] = shifts[from].lerp(shifts[to], progress);
        }
    }
    shifts
}

/// A joint belongs to the piece of its carrier. Root bones above the trunk belong to the scene, so
/// that they keep a level path.
fn pieces(body: Description<'_>, skeleton: Skeleton<'_>) -> Vec<Piece> {
    let mut known: Vec<Option<Piece>> = vec![None; skeleton.joint_count()];
    let pelvis = skeleton.joint_at(body.role(Role::Body).pelvis.into());
    for above in pelvis.into_iter().flat_map(|pelvis| pelvis.ancestors()) {
        known[above.position()] = Some(Piece::Scene);
    }
    body.trunk().for_each(|framed| known[usize::from(framed.joint)] = Some(Piece::Hips));
    for (side, &body_side) in BodySide::BOTH.iter().enumerate() {
        for (bone, part) in [BodyPart::Thigh, BodyPart::Shin, BodyPart::Foot].iter().enumerate() {
            if let Some(joint) = body.parts().get(part(body_side)) {
                known[joint] = Some(Piece::Leg(side, bone));
            }
        }
    }
    for joint in 0..known.len() {
        let carriers = std::iter::successors(Some(joint), |&joint| body.carrier(joint));
        let mut way = Vec::new();
        let found = carriers.take(known.len()).inspect(|&it| way.push(it)).find_map(|it| known[it]);
        way.into_iter().for_each(|joint| known[joint] = found.or(Some(Piece::Scene)));
    }
    known.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_is_shifted_alike_at_both_ends() {
        let times = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0];
        let errors = [0.0, 0.2, 0.3, 0.1, -0.4, 0.0];
        for lifts in [[0.0, 0.0, 0.3, 0.3, 0.0, 0.0], [0.3, 0.0, 0.0, 0.0, 0.3, 0.3]] {
            let state =
                |frame: usize| AnkleState { lift: lifts[frame], error: DVec3::X * errors[frame] };
            let shifts = ankle_shifts(&times, &Vec::from_iter((0..6).map(state)));
            assert!(
                shifts[0].distance(shifts[5]) < 1e-12 && shifts[1] != DVec3::ZERO,
                "{shifts:?}"
            );
        }
    }
}
