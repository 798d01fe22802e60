//! Does what a vertex shader does, and compares the result with Blender's own skinning.
//!
//! rigbake reads no meshes. The vertices and weights come from the script that built the sample.

use std::error::Error;

use rigbake::batch::{Options, convert};
use rigbake::glam::{Mat4, Vec3};
use rigbake::{OwnedRig, Playback, Pose};
use serde_json::{Value, from_value};

/// In metres: the default bound on a clip's error, 0.05% of a rig that is 1.78 m tall.
const TOLERANCE: f32 = 0.0005 * 1.78;

fn main() -> Result<(), Box<dyn Error>> {
    let source = include_bytes!("../samples/characters/humanoid.dae");
    let blob = convert(source, "humanoid.dae", &Options::new())?.blob.ok_or("no skeleton")?;
    let owned = OwnedRig::from_bytes(blob)?;
    let rig = owned.rig();
    let (skeleton, skin) = (rig.skeleton(), rig.skin(0).ok_or("no skin")?);
    let mesh: Value = serde_json::from_str(include_str!("../samples/blender/humanoid-mesh.json"))?;

    // A mesh's joint indices count the skin's slots, not the skeleton's joints.
    let groups: Vec<String> = from_value(mesh["slots"].clone())?;
    assert!(skin.slots().map(|slot| slot.name).eq(&groups));

    let mut pose = Pose::rest(skeleton);
    let time = from_value(mesh["time"].clone())?;
    rig.clip(0).ok_or("no clip")?.sample(time, Playback::Clamp, &mut pose)?;
    let mut world = vec![Mat4::IDENTITY; skeleton.joint_count()];
    let mut palette = vec![Mat4::IDENTITY; skin.slot_count()];
    pose.to_world(skeleton, &mut world)?;
    skin.palette(&world, &mut palette)?;

    let vertices = mesh["vertices"].as_array().ok_or("no vertices")?;
    let mut furthest = 0.0_f32;
    for vertex in vertices {
        let point = |key: &str| from_value(vertex[key].clone()).map(Vec3::from_array);
        let weights: Vec<(usize, f32)> = from_value(vertex["weights"].clone())?;
        let blended: Mat4 = weights.iter().map(|&(slot, weight)| palette[slot] * weight).sum();
        let skinned = (blended * point("position")?.extend(1.0)).truncate();
        furthest = furthest.max(skinned.distance(point("skinned")?));
    }
    assert!(furthest < TOLERANCE, "a vertex is {furthest} m from where Blender puts it");
    println!("{} vertices are within {:.2} mm of Blender's", vertices.len(), furthest * 1e3);
    Ok(())
}
