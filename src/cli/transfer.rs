//! Plays another file's clip on a rig, for `pose --from` and `preview --from`.

use std::path::Path;

use serde_json::{Value, json};

use super::args::{Posing, Reference};
use super::bind_pose;
use super::choose::{self, labels, listed};
use super::json;
use super::output::{self, Done, Failed};
use crate::diagnostic::Code;
use crate::diagnostic::text::quoted;
use crate::runtime::transfer::TransferMethod;
use crate::runtime::{
    Clip, JointIndex, Playback, Pose, PoseError, ReferencePose, Rig, Skeleton, Transfer,
};

/// One moment of a clip of the rig `source`.
pub(crate) struct Moment<'a> {
    pub source: Rig<'a>,
    pub path: &'a Path,
    pub clip: Clip<'a>,
    pub time: f32,
    pub playback: Playback,
}

/// How the sizes of the two rigs relate.
enum Scale {
    /// A binding's ratio of the bone lengths, if it has a bone to compare.
    BoneLengths(Option<f32>),
    /// A retargeter's factor for the travel of the hips.
    Travel(f32),
}

/// Poses `target`. Says on stderr how well the joints match, and returns that as JSON.
pub(crate) fn play(
    moment: &Moment<'_>,
    target: Rig<'_>,
    target_path: &Path,
    posing: &Posing,
    pose: &mut Pose<'_>,
) -> Done<Value> {
    let &Moment { source, path: clip_path, clip, time, playback } = moment;
    let skeletons = [source.skeleton(), target.skeleton()];
    let pairs: Vec<_> = posing.pair.iter().map(|(from, to)| (from.as_str(), to.as_str())).collect();
    let fail = |error| match error {
        PoseError::UnknownJoint { pair } => {
            let (from, to) = pairs[pair];
            let (name, place) = match source.skeleton().find_loosely(from) {
                Some(_) => (to, "this rig"),
                None => (from, "the clip's file"),
            };
            output::fail(format_args!("--pair: there is no joint {} in {place}", quoted(name)))
        }
        PoseError::NoMatch => no_match(),
        other => output::fail(other),
    };

    let transfer = if posing.retarget {
        let from = reference_pose(source, posing.from_reference.as_ref())?;
        let to = reference_pose(target, posing.reference.as_ref())?;
        let (from, to) =
            (body(source, from.as_ref()).map_err(fail)?, body(target, to.as_ref()).map_err(fail)?);
        Transfer::retargeted(from, to, &pairs)
    } else {
        Transfer::new(source, target, &pairs)
    };
    let transfer = transfer.map_err(fail)?;
    transfer.sample(clip, time, playback, pose).map_err(fail)?;
    let description = match &transfer.method {
        TransferMethod::Bound(binding) => {
            let unmatched = [
                binding.unmatched_source_joints().collect(),
                binding.unmatched_target_joints().collect(),
            ];
            describe(skeletons, unmatched, Scale::BoneLengths(binding.bone_length_ratio()))
        }
        TransferMethod::Retargeted(retargeter) => {
            let unmatched = [
                retargeter.unmatched_source_joints().collect(),
                retargeter.unmatched_target_joints().collect(),
            ];
            describe(skeletons, unmatched, Scale::Travel(retargeter.travel_scale()))
        }
    };
    warnings(&transfer, clip_path, target_path).for_each(output::note);
    Ok(description)
}

/// A line for each doubt, which names the file that it is about.
pub(crate) fn warnings(
    transfer: &Transfer,
    clips: &Path,
    body: &Path,
) -> impl Iterator<Item = String> {
    transfer.doubts().map(move |doubt| {
        let file = if doubt.is_about_clip() { clips } else { body };
        format!("warning[{}]: {}: {doubt}", Code::DoubtfulRetargeting, file.display())
    })
}

fn no_match() -> Failed {
    output::fail(
        "no joint of the clip's skeleton matches one of this rig; the two are not both known as \
         humanoids, so name pairs with --pair SOURCE=TARGET",
    )
}

fn body<'a>(rig: Rig<'a>, pose: Option<&'a Pose<'_>>) -> Result<ReferencePose<'a>, PoseError> {
    pose.map_or(Ok(ReferencePose::of(rig)), |pose| ReferencePose::from_pose(rig.skeleton(), pose))
}

fn reference_pose(rig: Rig<'_>, reference: Option<&Reference>) -> Done<Option<Pose<'static>>> {
    let mut pose = Pose::rest(rig.skeleton());
    let posed = match reference {
        None => return Ok(None),
        Some(Reference::Rest) => Ok(()),
        Some(Reference::Bind) => {
            if rig.skins().len() == 0 {
                return Err(output::fail("there is no skin, and so no bind pose"));
            }
            bind_pose::of_every_skin(rig, &mut pose)
        }
        Some(Reference::Frame(clip, time)) => {
            choose::clip(rig, clip)?.sample(*time, Playback::Clamp, &mut pose)
        }
    };
    posed.map(|()| Some(pose)).map_err(output::fail)
}

/// Each pair of arguments is the source's, then the target's.
fn describe(
    [source, target]: [Skeleton<'_>; 2],
    [unused, undriven]: [Vec<JointIndex>; 2],
    scale: Scale,
) -> Value {
    let (unused, undriven) =
        (labels(source, unused.into_iter()), labels(target, undriven.into_iter()));
    let matched = source.joint_count() - unused.len();
    let (shown, bone_length_ratio, travel_scale) = match scale {
        Scale::BoneLengths(None) => ("bone length ratio unknown".into(), None, None),
        Scale::BoneLengths(Some(ratio)) => {
            (format!("bone length ratio {ratio:.3}"), Some(ratio), None)
        }
        Scale::Travel(factor) => {
            (format!("travel scale {factor:.3}; retargeted"), None, Some(factor))
        }
    };
    output::note(format_args!("matched {matched} of {} joints; {shown}", source.joint_count()));
    for (names, place) in [(&unused, "in the clip's file"), (&undriven, "in this rig")] {
        if !names.is_empty() {
            output::note(format_args!("unmatched {place}: {}", listed(names)));
        }
    }
    json!({
        "matched": matched,
        "unmatched_source_joints": unused,
        "unmatched_target_joints": undriven,
        "bone_length_ratio": bone_length_ratio.map(json::number),
        "travel_scale": travel_scale.map(json::number),
    })
}
