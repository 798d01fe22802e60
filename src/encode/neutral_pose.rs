//! The neutral pose that a user names, in the rig itself or in another file.

use glam::DAffine3;

use super::clip;
use super::skeleton::OrderedSkeleton;
use super::writer::BlobWriter;
use crate::diagnostic::text::{listed, printable_path, quoted};
use crate::diagnostic::{Code, Finding};
use crate::math::widen;
use crate::model::{Model, NodeNames, RawJoint, bind_locals_of};
use crate::options::{NeutralMoment, NeutralPose};
use crate::runtime::{Binding, Clip, Joint, Kernel, Playback, Pose, Rig, Skeleton};

/// A time may be this many seconds past a clip's end, since `inspect` prints durations rounded.
const ROUNDING: f64 = 1e-3;

/// The world matrix of each of the rig's joints. `other` holds the pose, unless the rig does.
pub(super) fn world_matrices(
    wanted: &NeutralPose,
    rig: Rig<'_>,
    other: Option<Rig<'_>>,
) -> Result<Vec<DAffine3>, Finding> {
    let locals = match other {
        Some(other) => brought_over(&wanted.moment, other.with_kernel(Kernel::Portable), rig),
        None => own_locals(&wanted.moment, rig),
    };
    let locals = locals.map_err(|cause| {
        let file = wanted.file.as_ref().map(|file| printable_path(&file.path));
        let file = file.unwrap_or("this file".into());
        let message = format!("the neutral pose cannot be taken from {file}: {cause}");
        Finding::new(Code::BadOption, None, message)
    })?;
    let mut worlds: Vec<DAffine3> = Vec::with_capacity(locals.len());
    for (joint, local) in rig.skeleton().joints().zip(locals) {
        worlds.push(joint.parent().map_or(local, |parent| worlds[parent.position()] * local));
    }
    Ok(worlds)
}

fn own_locals(moment: &NeutralMoment, rig: Rig<'_>) -> Result<Vec<DAffine3>, String> {
    let skeleton = rig.skeleton();
    match moment {
        NeutralMoment::Rest => Ok(skeleton.local_matrices().iter().copied().map(widen).collect()),
        NeutralMoment::Bind if rig.skins().len() == 0 => {
            Err("it has no skin, and so no bind pose".into())
        }
        NeutralMoment::Bind => Ok(bind_locals_of(rig)),
        NeutralMoment::Clip { name, time } => {
            let mut pose = Pose::rest(skeleton);
            let clip = choose_clip(rig, name.as_deref(), *time)?;
            clip.sample(*time as f32, Playback::Clamp, &mut pose).map_err(|it| it.to_string())?;
            locals_of(&pose, skeleton)
        }
    }
}

/// A binding carries only clips. So the other file's pose becomes the rest pose of a copy of its
/// skeleton, and a clip that moves nothing is played from that.
fn brought_over(
    moment: &NeutralMoment,
    other: Rig<'_>,
    rig: Rig<'_>,
) -> Result<Vec<DAffine3>, String> {
    if let NeutralMoment::Clip { name, time } = moment {
        return bound(choose_clip(other, name.as_deref(), *time)?, *time, rig.skeleton());
    }
    let still = still_rig(other.skeleton(), own_locals(moment, other)?).and_then(|writer| {
        writer.view(|still| {
            Ok(bound(still.clip(0).expect("a clip was just written"), 0.0, rig.skeleton()))
        })
    });
    still.map_err(|fault| fault.message)?
}

fn bound(clip: Clip<'_>, time: f64, skeleton: Skeleton<'_>) -> Result<Vec<DAffine3>, String> {
    let binding = Binding::new(clip.skeleton(), skeleton);
    if !binding.is_same_body() {
        return Err("it holds another body, with other joint names, proportions or axes".into());
    }
    let mut pose = Pose::rest(skeleton);
    binding.sample(clip, time as f32, Playback::Clamp, &mut pose).map_err(|it| it.to_string())?;
    locals_of(&pose, skeleton)
}

fn still_rig(skeleton: Skeleton<'_>, locals: Vec<DAffine3>) -> Result<BlobWriter, Finding> {
    let raw_joint = |joint: Joint<'_>| {
        let names = [joint.sid(), joint.id(), joint.name()];
        let [sid, id, name] = names.map(|name| name.unwrap_or_default().into());
        RawJoint {
            names: NodeNames { sid, id, name },
            parent: joint.parent().map(Joint::position),
            is_typed_joint: joint.is_typed_joint(),
            stack: 0,
            place: None,
        }
    };
    let model = Model {
        up_axis: skeleton.up_axis(),
        meters_per_unit: skeleton.meters_per_unit().into(),
        joints: skeleton.joints().map(raw_joint).collect(),
        stacks: vec![Vec::new()],
        replaced_rest_pose: Some(locals),
        ..Model::default()
    };
    let mut writer = BlobWriter::default();
    OrderedSkeleton::new(&model)?.write(&model, &mut writer)?;
    clip::write_still(&mut writer)?;
    Ok(writer)
}

fn choose_clip<'r>(rig: Rig<'r>, name: Option<&str>, time: f64) -> Result<Clip<'r>, String> {
    let names = || listed(&Vec::from_iter(rig.clips().map(Clip::name)));
    let clip = match (name, rig.clip(0)) {
        (_, None) => return Err("it has no clip".into()),
        (Some(name), _) => rig
            .find_clip(name)
            .ok_or_else(|| format!("it has no clip {}, only {}", quoted(name), names()))?,
        (None, Some(only)) if rig.clips().len() == 1 => only,
        (None, _) => return Err(format!("`clip` must name one of {}", names())),
    };
    let duration = f64::from(clip.duration());
    if time > duration + ROUNDING {
        let name = quoted(clip.name());
        return Err(format!("{time} s lies past the end of the clip {name} at {duration:.3} s"));
    }
    Ok(clip)
}

fn locals_of(pose: &Pose<'_>, skeleton: Skeleton<'_>) -> Result<Vec<DAffine3>, String> {
    let locals = skeleton.joints().map(|joint| pose.local_matrix(joint.index()).map(widen));
    locals.collect::<Result<_, _>>().map_err(|cause| cause.to_string())
}
