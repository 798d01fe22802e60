//! What compression saves and costs on a folder's clips.

use rigbake::batch::{Options, Outcome, Report, convert};
use rigbake::glam::{Mat4, Vec3};
use rigbake::{Clip, OwnedRig, Playback, Pose};

use super::Result;

/// A prime, so that the times fall between the keys.
const TIMES: usize = 997;

pub(super) fn report(baked: &Report) -> Result<()> {
    let (mut raw, mut bytes, mut percent, mut degrees) = (0.0, 0, 0.0_f32, 0.0_f32);
    for file in baked.files.iter().filter(|file| file.outcome == Outcome::Converted) {
        let lossless =
            convert(&std::fs::read(&file.source)?, &file.source, &Options::new().lossless(true))?;
        let (owned, lossless) = (
            OwnedRig::open(&file.blob)?,
            OwnedRig::from_bytes(lossless.blob.ok_or("no skeleton")?)?,
        );
        let skeleton = owned.rig().skeleton();
        let origins = || skeleton.world_matrices().iter().map(|world| world.w_axis.truncate());
        let size = (origins().fold(Vec3::MIN, Vec3::max) - origins().fold(Vec3::MAX, Vec3::min))
            .max_element();
        for (clip, truth) in owned.rig().clips().zip(lossless.rig().clips()) {
            let frames = (f64::from(clip.duration()) * 30.0 + 1.001).floor();
            raw += 40.0 * skeleton.joint_count() as f64 * frames;
            bytes += clip.byte_size();
            for step in 0..=TIMES {
                let time = clip.duration() * step as f32 / TIMES as f32;
                for (played, truth) in world(clip, time)?.into_iter().zip(world(truth, time)?) {
                    // A rig that is a single point has no size to go by.
                    let moved = played.w_axis.distance(truth.w_axis) / size;
                    percent = percent.max(if size > 1e-5 { 100.0 * moved } else { 0.0 });
                    let longest = (0..3).map(|axis| truth.col(axis).length()).fold(0.0, f32::max);
                    let turned = |axis| played.col(axis).distance(truth.col(axis)) / longest;
                    degrees = (0..3).map(|axis| turned(axis).to_degrees()).fold(degrees, f32::max);
                }
            }
        }
    }
    println!("  clips take 1/{:.1} of 40 bytes per joint and frame at 30 Hz", raw / bytes as f64);
    println!("  they differ from --lossless by {percent:.3}% of the rig's size and {degrees:.3}°");
    Ok(())
}

fn world(clip: Clip<'_>, time: f32) -> Result<Vec<Mat4>> {
    let skeleton = clip.skeleton();
    let (mut pose, mut world) =
        (Pose::rest(skeleton), vec![Mat4::IDENTITY; skeleton.joint_count()]);
    clip.sample(time, Playback::Clamp, &mut pose)?;
    pose.to_world(skeleton, &mut world)?;
    Ok(world)
}
