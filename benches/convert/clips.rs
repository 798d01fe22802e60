//! What compression costs on a folder's clips, and whether the reported errors are true.

use rigbake::batch::{Outcome, Report};
use rigbake::glam::Mat4;
use rigbake::{Clip, Options, OwnedRig, Playback, Pose, convert};

use super::Result;

/// Sixteen points between keys at 120 Hz. The offset keeps them off the keys, where curves jump.
const TIMES_PER_SECOND: f32 = 1920.0;
const OFFSET: f32 = 0.37;
const MOST_TIMES: usize = 30_000;

pub(super) fn report(baked: &Report) -> Result<()> {
    // A fiftieth of the default bound stands in for the source's curves.
    let reference = Options::new().max_position_error(0.001).max_angle_error(0.002);
    let (mut raw, mut bytes) = (0.0, 0);
    let (mut worst_degrees, mut worst_excess) = (0.0_f32, 0.0_f32);
    for file in baked.files.iter().filter(|file| file.outcome == Outcome::Converted) {
        let rig = OwnedRig::open(&file.blob)?;
        let exact = convert(&std::fs::read(&file.source)?, &file.source, &reference)?.blob;
        let exact = OwnedRig::from_bytes(exact.ok_or("no skeleton")?)?;
        for (clip, truth) in rig.clips().zip(exact.clips()) {
            raw += 40.0
                * rig.skeleton().joint_count() as f64
                * (f64::from(clip.duration()) * 30.0 + 1.001).floor();
            bytes += clip.byte_size();
            let (distance, degrees) = difference(clip, truth)?;
            let excess = ((distance - truth.position_error()) / clip.position_error())
                .max((degrees - truth.angle_error_degrees()) / clip.angle_error_degrees());
            if excess > 1.0 {
                println!("  {:?} is off by {excess:.2} times its reported error", file.source);
            }
            worst_degrees = worst_degrees.max(degrees);
            worst_excess = worst_excess.max(excess);
        }
    }
    println!("  clips take 1/{:.1} of 40 bytes per joint and frame at 30 Hz", raw / bytes as f64);
    println!(
        "  they are off by at most {worst_degrees:.3}°, and by {worst_excess:.2} of their reported errors"
    );
    Ok(())
}

/// The largest distance and angle between the joints of two clips.
fn difference(clip: Clip<'_>, truth: Clip<'_>) -> Result<(f32, f32)> {
    let skeleton = clip.skeleton();
    let mut pose = Pose::rest(skeleton);
    let mut worlds = [(); 2].map(|()| vec![Mat4::IDENTITY; skeleton.joint_count()]);
    let (mut distance, mut degrees) = (0.0_f32, 0.0_f32);
    let count = ((clip.duration() * TIMES_PER_SECOND) as usize).clamp(1, MOST_TIMES);
    for step in 0..count {
        for (clip, world) in [clip, truth].into_iter().zip(&mut worlds) {
            clip.sample(
                clip.duration() * (step as f32 + OFFSET) / count as f32,
                Playback::Clamp,
                &mut pose,
            )?;
            pose.to_world(skeleton, world)?;
        }
        for (played, truth) in worlds[0].iter().zip(&worlds[1]) {
            distance = distance.max(played.w_axis.distance(truth.w_axis));
            let longest = (0..3).map(|axis| truth.col(axis).length_squared()).fold(1e-12, f32::max);
            let tips: f32 =
                (0..3).map(|axis| played.col(axis).distance_squared(truth.col(axis))).sum();
            degrees = degrees.max((tips / (2.0 * longest)).sqrt().to_degrees());
        }
    }
    Ok((distance, degrees))
}
