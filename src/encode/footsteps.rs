//! Makes an event of each moment at which a humanoid's foot comes down.
//!
//! Heights are in legs, above the lowest that the ankle gets in the clip. A foot has to rise past
//! one height before it can land below another, so a shuffle or a tremble is no step.

use super::writer::BlobWriter;
use crate::diagnostic::{Code, Finding};
use crate::format::humanoid_v1::Role;
use crate::model::{RawClip, RawEvent};
use crate::runtime::humanoid::description::Description;
use crate::runtime::humanoid::figure::BodyPoints;
use crate::runtime::{Clip, Joint, Playback, Pose, block};

const NAMES: [&str; 2] = ["left foot", "right foot"];
const LIFTED: f64 = 0.05;
const LANDED: f64 = 0.025;
/// In a run, a standing ankle bobs by more than `LIFTED`. So a step also needs this share of the highest lift,
/// though never more than `AIRBORNE`.
const SHARE_OF_HIGHEST: f64 = 0.25;
/// A foot that stays further above the floor than this never lands.
const AIRBORNE: f64 = 0.15;
const SAMPLES_PER_SECOND: f32 = 60.0;
const MOST_SAMPLES: usize = 1 << 18;

/// The writer must hold the description and these clips. A clip that has such events keeps its own.
pub(super) fn add(clips: &mut [RawClip], writer: &BlobWriter) -> Result<(), Finding> {
    writer.view(|rig| {
        let figure = rig.skeleton().humanoid.and_then(Description::stored).ok_or_else(|| {
            let message =
                "`footsteps` needs a humanoid, but none was found: name its limbs in `body-parts`";
            Finding::new(Code::BadOption, None, message)
        })?;
        for (clip, source) in rig.clips().zip(clips) {
            let role = if source.origin.is_some() { Role::Body } else { Role::Clips };
            let lifts = lifts(clip, figure, role);
            for (side, name) in NAMES.into_iter().enumerate() {
                if source.events.iter().any(|event| event.name == name) {
                    continue;
                }
                let lifts: Vec<_> = lifts.iter().map(|both| both[side]).collect();
                let interval = f64::from(clip.duration()) / (lifts.len() - 1) as f64;
                for sample in landings(&lifts, source.is_looping) {
                    source
                        .events
                        .push(RawEvent { name: name.into(), time: sample as f64 * interval });
                }
            }
        }
        Ok(())
    })
}

/// Both ankles' heights above that of one on the floor, at even times from the start to the end.
fn lifts(clip: Clip<'_>, figure: Description<'_>, role: Role) -> Vec<[f64; 2]> {
    let (skeleton, record, axes) = (clip.skeleton(), figure.role(role), figure.axes(role));
    let intervals = ((clip.duration() * SAMPLES_PER_SECOND).ceil() as usize).clamp(1, MOST_SAMPLES);
    let mut pose = Pose::rest(skeleton);
    let lifts_at = |sample: usize| {
        let time = clip.duration() * sample as f32 / intervals as f32;
        clip.sample(time, Playback::Clamp, &mut pose).expect("the pose is of the clip's skeleton");
        let world = |joint| {
            let lineage = skeleton.joint_at(joint).into_iter().flat_map(Joint::lineage);
            block::world(pose.blocks(), lineage.map(Joint::position))
        };
        BodyPoints::of(&figure.parts(), &world).ankles.map(|ankle| {
            ((axes * ankle).y - f64::from(record.ankle_height)) / f64::from(record.leg_length)
        })
    };
    (0..=intervals).map(lifts_at).collect()
}

fn landings(lifts: &[f64], is_looping: bool) -> Vec<usize> {
    let lowest = lifts.iter().copied().fold(f64::INFINITY, f64::min);
    if lowest > AIRBORNE {
        return Vec::new();
    }
    let highest = lifts.iter().copied().fold(lowest, f64::max);
    let lifted = (SHARE_OF_HIGHEST * (highest - lowest)).clamp(LIFTED, AIRBORNE);
    // A loop's last sample is its first, and it starts as it ends.
    let lifts = &lifts[..lifts.len() - usize::from(is_looping)];
    let is_up_after =
        |was_up: bool, lift: &f64| lift - lowest > if was_up { LANDED } else { lifted };
    let mut is_up = is_looping && lifts.iter().fold(false, is_up_after);
    let lands = |&sample: &usize| {
        let was_up = is_up;
        is_up = is_up_after(was_up, &lifts[sample]);
        was_up && !is_up
    };
    (0..lifts.len()).filter(lands).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bob_between_high_steps_is_no_step() {
        assert_eq!(landings(&[0.6, 0.0, 0.06, 0.0, 0.5, 0.01], false), [1, 5]);
        assert_eq!(landings(&[0.06, 0.0, 0.06, 0.0], false), [1, 3]);
    }
}
