//! Hangs a sword on a loaded skeleton, and passes it from one hand to the other.

use std::error::Error;

use rigbake::batch::{Options, convert};
use rigbake::glam::{Mat4, Vec3};
use rigbake::scene::Scene;
use rigbake::{OwnedRig, Playback, Pose};

fn main() -> Result<(), Box<dyn Error>> {
    let source = include_bytes!("../samples/characters/humanoid.dae");
    let blob = convert(source, "humanoid.dae", &Options::new())?.blob.ok_or("no skeleton")?;
    let owned = OwnedRig::from_bytes(blob)?;
    let skeleton = owned.rig().skeleton();

    let mut scene = Scene::from_skeleton(skeleton);
    let (left, right) = (scene.find("LeftHand"), scene.find("RightHand"));
    let (left, right) = left.zip(right).ok_or("no hands")?;
    let grip = Mat4::from_translation(Vec3::Y * 0.08);
    let sword = scene.add("sword", grip);
    let show = |scene: &mut Scene, what: &str| {
        scene.update_world();
        scene
            .node(sword)
            .map(|sword| println!("{what}: {:.2}", sword.world_matrix().w_axis.truncate()))
    };

    scene.set_parent(sword, Some(right))?;
    show(&mut scene, "in the right hand")?;

    // The local matrix stays, so the sword jumps to the same grip in the other hand.
    scene.set_parent(sword, Some(left))?;
    show(&mut scene, "in the left hand")?;

    let mut pose = Pose::rest(skeleton);
    owned.rig().clip(0).ok_or("no clip")?.sample(0.5, Playback::Loop, &mut pose)?;
    scene.set_pose(&pose)?;
    show(&mut scene, "carried along")?;

    // Let go, it stays where it is while the character returns to the rest pose.
    scene.set_parent_keep_world(sword, None)?;
    scene.set_pose(&Pose::rest(skeleton))?;
    show(&mut scene, "left behind")?;
    Ok(())
}
