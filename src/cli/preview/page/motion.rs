//! Poses that the runtime sampled, packed for the page.
//!
//! A joint's local matrix is written as translation × rotation × stretch, where the stretch is a
//! 3×3 matrix that holds scale, mirroring and shear. That makes 16 numbers, or *channels*. Most
//! channels never leave the rest pose and are left out, some are constant, and the others get a
//! 16-bit key per frame. `script/motion.js` reads this.

use glam::{Mat3, Mat4, Quat};
use serde_json::{Value, json};

use super::store::{Grid, packed, quantized};
use crate::cli::{bind_pose, json};
use crate::runtime::{Clip, Morphs, Playback, Pose, PoseError, Rig, Skeleton, Skin};

const CHANNELS: usize = 16;
/// The channels of a joint that is neither moved, turned nor stretched.
const IDENTITY: [f32; CHANNELS] = [0., 0., 0., 0., 0., 0., 1., 1., 0., 0., 0., 1., 0., 0., 0., 1.];
/// Relative differences below this are rounding noise.
const NOISE: f32 = 1e-5;

const FRAMES_PER_SECOND: f32 = 30.0;
const LEAST_FRAMES: usize = 8;
/// Frames × joints of one clip. This bounds the memory that sampling takes.
const MOST_SAMPLES: usize = 500_000;
/// Four rotation keys in base64, and some allowance for the joints that travel.
const BYTES_PER_SAMPLE: usize = 13;

#[derive(Clone, Copy)]
enum ChannelKind {
    Unchanged = 0,
    Constant = 1,
    Keyed = 2,
}

/// The rest pose, as changes to the identity.
pub(super) fn rest(skeleton: Skeleton<'_>) -> Result<Value, PoseError> {
    let frame = channels(skeleton, &Pose::rest(skeleton), None)?;
    Ok(pack(&[frame], &IDENTITY.repeat(skeleton.joint_count()), 0.0))
}

pub(super) fn bind_pose(skeleton: Skeleton<'_>, skin: Skin<'_>) -> Result<Value, PoseError> {
    let mut world = vec![Mat4::IDENTITY; skeleton.joint_count()];
    sampled(skeleton, 0.0, 1, |_, pose| skin.bind_pose(pose, &mut world))
}

pub(super) fn bind_pose_of_every_skin(rig: Rig<'_>) -> Result<Value, PoseError> {
    sampled(rig.skeleton(), 0.0, 1, |_, pose| bind_pose::of_every_skin(rig, pose))
}

/// How many frames a clip gets on so many joints or weights. A `density` of 1 is the full rate.
pub(super) fn frame_count(clip: Clip<'_>, tracks: usize, density: f64) -> usize {
    let full = (clip.duration() * FRAMES_PER_SECOND).ceil().min(1e9) as usize + 1;
    let most = MOST_SAMPLES / tracks.max(1);
    ((full as f64 * density) as usize).min(most).max(LEAST_FRAMES).min(full)
}

/// About how many bytes a clip takes at the full rate.
pub(super) fn estimated_bytes(clip: Clip<'_>) -> usize {
    frame_count(clip, clip.skeleton().joint_count(), 1.0)
        * clip.keyed_joints().count()
        * BYTES_PER_SAMPLE
}

/// How far each morph weight that a clip drives is from its default, at evenly spaced times.
pub(super) fn weights(morphs: Morphs<'_>, clip: Clip<'_>, density: f64) -> Option<Value> {
    let mut driven = Vec::new();
    morphs.each_track(clip, &mut |weight, _| driven.push(weight));
    if driven.is_empty() {
        return None;
    }
    let frame_count = frame_count(clip, morphs.count(), density);
    let mut weights = vec![0.0; morphs.count()];
    let mut changes = Vec::new();
    for time in frame_times(clip.duration(), frame_count) {
        morphs.sample(clip, time, Playback::Clamp, &mut weights).ok()?;
        changes.extend(driven.iter().map(|&at| [weights[at] - morphs.default_weights()[at]]));
    }
    Some(json!({ "driven": driven, "changes": quantized(&changes) }))
}

fn frame_times(duration: f32, count: usize) -> impl Iterator<Item = f32> {
    (0..count).map(move |index| duration * index as f32 / (count - 1).max(1) as f32)
}

/// Calls `sample` at evenly spaced times, the first at 0 and the last at `duration`.
pub(super) fn sampled(
    skeleton: Skeleton<'_>,
    duration: f32,
    frame_count: usize,
    mut sample: impl FnMut(f32, &mut Pose<'_>) -> Result<(), PoseError>,
) -> Result<Value, PoseError> {
    let mut pose = Pose::rest(skeleton);
    let rest = channels(skeleton, &pose, None)?;
    let mut frames: Vec<Vec<f32>> = Vec::new();
    for time in frame_times(duration, frame_count) {
        sample(time, &mut pose)?;
        frames.push(channels(skeleton, &pose, Some(frames.last().unwrap_or(&rest)))?);
    }
    Ok(pack(&frames, &rest, duration))
}

/// Each rotation takes the sign nearer to the `previous` frame's, so that the page can blend
/// between frames the short way round.
fn channels(
    skeleton: Skeleton<'_>,
    pose: &Pose<'_>,
    previous: Option<&[f32]>,
) -> Result<Vec<f32>, PoseError> {
    let mut values = Vec::with_capacity(skeleton.joint_count() * CHANNELS);
    for joint in skeleton.joints() {
        let local = pose.local_matrix(joint.index())?;
        let mut rotation = pose.transform(joint.index())?.rotation.normalize();
        if let Some(previous) = previous
            && rotation.dot(Quat::from_slice(&previous[values.len() + 3..])) < 0.0
        {
            rotation = -rotation;
        }
        let stretch = Mat3::from_quat(rotation).transpose() * Mat3::from_mat4(local);
        values.extend(local.w_axis.truncate().to_array());
        values.extend(rotation.to_array());
        values.extend(stretch.to_cols_array());
    }
    Ok(values)
}

fn pack(frames: &[Vec<f32>], base: &[f32], duration: f32) -> Value {
    let mut kinds = Vec::new();
    let mut values = Vec::new();
    let mut keys = Vec::new();
    for (channel, &unchanged) in base.iter().enumerate() {
        let track = frames.iter().map(|frame| frame[channel]);
        let grid = Grid::over(track.clone());
        // Translations have no natural size, so they are only compared with themselves.
        let least_size = if channel % CHANNELS < 3 { 0.0 } else { 0.1 };
        let noise = NOISE * grid.low.abs().max(least_size);
        if grid.width() > noise {
            kinds.push(ChannelKind::Keyed);
            values.extend([grid.low, grid.step]);
            keys.extend(track.map(|value| grid.key(value)));
        } else if (grid.low - unchanged).abs() > noise {
            kinds.push(ChannelKind::Constant);
            values.push(grid.low);
        } else {
            kinds.push(ChannelKind::Unchanged);
        }
    }
    json!({
        "duration": json::number(duration),
        "frameCount": frames.len(),
        "kinds": packed(kinds.into_iter().map(|kind| [kind as u8])),
        "values": packed(values.into_iter().map(f32::to_le_bytes)),
        "keys": packed(keys),
    })
}
