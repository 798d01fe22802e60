//! The section of root motion. It is worked out by the runtime, from the clips as they were baked,
//! so a blob without the section gives the same motion.

use foldhash::HashSet;

use super::writer::{BlobWriter, append, plain};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding};
use crate::format::motion_v1::{
    Gap, IS_NAMED, IS_STEADY, LEAVES_TRAVEL, LEAVES_TURN, MotionKey, MotionRecord, MotionSection,
    RESTS_ABOVE, TAKES_HEIGHT,
};
use crate::model::RawClip;
use crate::runtime::clip::driver::Driven;
use crate::runtime::root_motion::stance::Stance;
use crate::runtime::root_motion::track::RootTrack;
use crate::runtime::root_motion::trail::Trail;
use crate::runtime::root_motion::{keys, summary};
use crate::runtime::{Clip, Joint, Playback, Pose, block};

/// The writer must hold the skeleton and these clips.
pub(crate) fn write(clips: &[RawClip], writer: &mut BlobWriter) -> Result<(), Finding> {
    if clips.is_empty() {
        return Ok(());
    }
    let (mut records, mut all_keys, mut all_riders) = (Vec::new(), Vec::new(), Vec::new());
    writer.view(|rig| {
        for (clip, source) in rig.clips().zip(clips) {
            let mut track = track_of(clip, source)?;
            let mut carried = Vec::new();
            track.each_carried(clip, &mut |joint| carried.push(joint));
            let above: HashSet<_> =
                carried.iter().flat_map(|it| it.ancestors()).map(Joint::index).collect();
            if above.is_empty() || !clip.keyed_joints().any(|joint| above.contains(&joint)) {
                track.course.flags |= RESTS_ABOVE;
            }
            let riders = carried.iter().skip(1).map(|rider| rider.position() as u16);
            records.push(MotionRecord {
                course: track.course,
                gap: gap_of(clip, &track),
                keys: append(&mut all_keys, keys_of(clip, &track)),
                riders: append(&mut all_riders, riders),
            });
        }
        Ok(())
    })?;
    let (clips, keys, riders) = (plain(&records), plain(&all_keys), plain(&all_riders));
    writer.add(&MotionSection { clips, keys, riders })
}

/// The track that a clip's settings ask for.
pub(super) fn track_of(clip: Clip<'_>, source: &RawClip) -> Result<RootTrack, Finding> {
    let (skeleton, choice) = (clip.skeleton(), &source.root_motion);
    let mut track = match &choice.joint {
        Some(name) => {
            let joint = skeleton.find_loosely(name).and_then(|joint| skeleton.joint(joint));
            let joint = joint.ok_or_else(|| {
                let (clip, name) = (quoted(&source.name), quoted(name));
                let message = format!(
                    "the clip {clip} has the root joint {name}, but there is no such joint"
                );
                Finding::new(Code::BadOption, None, message)
            })?;
            RootTrack::following(clip, joint, skeleton.up_axis(), IS_NAMED)
        }
        None => RootTrack::new(clip, None, skeleton.up_axis()),
    };
    let flags = [
        (choice.leaves_travel, LEAVES_TRAVEL),
        (choice.leaves_turn, LEAVES_TURN),
        (choice.takes_height, TAKES_HEIGHT),
    ];
    for (is_set, flag) in flags {
        track.course.flags |= if is_set { flag } else { 0 };
    }
    Ok(track)
}

pub(super) fn gap_of(clip: Clip<'_>, track: &RootTrack) -> Gap {
    let ends = [0.0, clip.duration()].map(|time| {
        let mut pose = Pose::rest(clip.skeleton());
        clip.sample(time, Playback::Clamp, &mut pose).expect("the pose is of the clip's skeleton");
        pose
    });
    summary::gap(clip, track, &|joint| ends.each_ref().map(|pose| block::get(pose.blocks(), joint)))
}

fn keys_of(clip: Clip<'_>, track: &RootTrack) -> Vec<MotionKey> {
    let (Some(carrier), false) = (track.carrier(clip), track.course.has(IS_STEADY)) else {
        return Vec::new();
    };
    let trail = Trail::new(Driven::own(clip), carrier, track.up);
    let intervals = keys::interval_count(clip);
    let mut unsmoothed: Vec<Stance> = Vec::new();
    for index in 0..=intervals {
        let held = || unsmoothed.last().map_or(0.0, |last| last.heading);
        unsmoothed.push(trail.at(index as f64 / intervals as f64).on_ground(held));
    }
    let key = |index| keys::key(&track.course, index, intervals, &|index| unsmoothed[index]);
    (1..intervals).map(key).collect()
}
