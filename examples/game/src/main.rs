//! Embeds one rig, loads another from disk, poses both, and prints where their hands are.

use std::error::Error;
use std::path::PathBuf;

use rigbake::glam::{Mat4, Quat};
use rigbake::{Layer, OwnedRig, Playback, Pose, WorldPose};

mod assets {
    rigbake::include_rigs!("assets");
}

use assets::robot::{self, clips, events, joints};

fn main() -> Result<(), Box<dyn Error>> {
    cross_fade()?;
    // A game would ship the blob beside its executable, or take it from a mod's folder.
    let baked = concat!(env!("OUT_DIR"), "/puppet.rig");
    bend(std::env::args_os().nth(1).map_or(baked.into(), PathBuf::from))
}

/// The embedded rig's joints, clips and events are constants, so a renamed one is a compile error.
fn cross_fade() -> Result<(), Box<dyn Error>> {
    let rig = robot::rig()?;
    let reach = rig.find_clip(clips::REACH).ok_or("no clip")?;
    let lift = rig.find_clip(clips::LIFT).ok_or("no clip")?;
    let [mut from, mut to, mut pose] = [(); 3].map(|()| Pose::rest(rig.skeleton()));
    let mut world = WorldPose::rest(rig.skeleton());

    for time in [0.0, 0.5, 1.0] {
        reach.sample(time, Playback::Clamp, &mut from)?;
        lift.sample(time, Playback::Clamp, &mut to)?;
        pose.blend(&[Layer::new(&from, 1.0 - time), Layer::new(&to, time)])?;
        world.update(rig.skeleton(), &pose, Mat4::IDENTITY)?;
        let hand = world.position(joints::HAND)?;
        println!("robot's hand at {time:.1} s: x {:.2}, y {:.2}", hand.x, hand.y);
    }
    let grab = lift.events().find(|event| event.name == events::GRAB).ok_or("no event")?;
    println!("the robot grabs at {} s", grab.time);
    Ok(())
}

/// A rig from disk is verified as it is opened, and its joints are looked up by name.
fn bend(path: PathBuf) -> Result<(), Box<dyn Error>> {
    let puppet = OwnedRig::open(path)?;
    let skeleton = puppet.rig().skeleton();
    let (elbow, hand) = skeleton.find("Elbow").zip(skeleton.find("Hand")).ok_or("no arm")?;

    let mut pose = Pose::rest(skeleton);
    pose.rotate(elbow, Quat::from_rotation_z(90_f32.to_radians()))?;
    let mut world = WorldPose::rest(skeleton);
    world.update(skeleton, &pose, Mat4::IDENTITY)?;
    let hand = world.position(hand)?;
    println!("puppet's hand: x {:.2}, y {:.2}", hand.x, hand.y);
    Ok(())
}
