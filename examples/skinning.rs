//! Skins the humanoid on the CPU, and compares the result with Blender's own vertices.

use std::error::Error;

use rigbake::glam::{Mat4, Vec3};
use rigbake::{Options, OwnedRig, Playback, Pose, convert};

/// In metres: the default bound on a clip's error, 0.05% of a rig that is 1.78 m tall.
const TOLERANCE: f32 = 0.0005 * 1.78;

fn main() -> Result<(), Box<dyn Error>> {
    let source = include_bytes!("../samples/characters/humanoid.dae");
    let blob = convert(source, "humanoid.dae", &Options::new().meshes(true))?.blob;
    let rig = OwnedRig::from_bytes(blob.ok_or("no skeleton")?)?;
    let (time, blenders): (f32, Vec<[f32; 3]>) =
        serde_json::from_str(include_str!("../samples/blender/humanoid-mesh.json"))?;

    let mut pose = Pose::rest(rig.skeleton());
    rig.clip(0).ok_or("no clip")?.sample(time, Playback::Clamp, &mut pose)?;
    let mut world = vec![Mat4::IDENTITY; rig.skeleton().joint_count()];
    pose.to_world(rig.skeleton(), &mut world)?;

    let mut ours = Vec::new();
    for mesh in rig.meshes() {
        let mut palette = vec![Mat4::IDENTITY; mesh.slot_count()];
        mesh.palette(Mat4::IDENTITY, &world, &mut palette)?;
        let mut positions = vec![[0.0; 3]; mesh.vertex_count()];
        let mut normals = positions.clone();
        mesh.skin_vertices(&palette, &mut positions, &mut normals)?;
        ours.extend(positions);
    }

    // Welding changes the order of vertices, so each is compared with its nearest counterpart.
    let furthest = furthest_from(&ours, &blenders).max(furthest_from(&blenders, &ours));
    assert!(furthest < TOLERANCE, "a vertex is {furthest} m from where Blender puts it");
    println!("{} vertices are within {:.2} mm of Blender's", ours.len(), furthest * 1e3);
    Ok(())
}

fn furthest_from(points: &[[f32; 3]], others: &[[f32; 3]]) -> f32 {
    let nearest = |&point| {
        others
            .iter()
            .map(|&other| Vec3::from(point).distance(other.into()))
            .fold(f32::MAX, f32::min)
    };
    points.iter().map(nearest).fold(0.0, f32::max)
}
