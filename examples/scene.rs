//! Builds a scene by hand: an arm turned 45° about Z carries two nodes along its X axis.

use rigbake::glam::{Mat4, Vec3};
use rigbake::scene::{Scene, SceneError};

fn main() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let arm = scene.add("arm", Mat4::from_rotation_z(45_f32.to_radians()));
    for (name, distance) in [("far", 3.0), ("near", 1.0)] {
        let child = scene.add(name, Mat4::from_translation(Vec3::X * distance));
        scene.set_parent(child, Some(arm))?;
    }
    scene.update_world();

    for &child in scene.node(arm)?.children() {
        let node = scene.node(child)?;
        println!(
            "{} is at {:.4}",
            node.name().unwrap_or_default(),
            node.world_matrix().w_axis.truncate()
        );
    }
    Ok(())
}
