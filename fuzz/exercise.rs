//! Makes every runtime call on a rig that may be damaged. The test suite shares this file.

use std::hint::black_box;

use rigbake::glam::{Mat4, Quat};
use rigbake::scene::Scene;
use rigbake::{Binding, Kernel, Layer, Playback, Pose, Rig};

/// Panics if a call does, or if one fails that has no reason to.
pub(crate) fn everything(rig: Rig<'_>) {
    let _ = rig.verify();
    let skeleton = rig.skeleton();
    let count = skeleton.joint_count();
    let (mut pose, rest) = (Pose::rest(skeleton), Pose::rest(skeleton));
    let (mut world, mut mask) = (vec![Mat4::IDENTITY; count], vec![0.0; count]);
    for joint in skeleton.joints().take(64) {
        let index = joint.index();
        assert_eq!(skeleton.find(joint.label()).is_some(), !joint.label().is_empty());
        assert!(joint.children().count() <= count);
        skeleton.subtree_mask(index, &mut mask).unwrap();
        let _ = pose.rotate(index, Quat::from_rotation_x(1.0));
        let _ = pose.set_local_matrix(index, joint.local_matrix());
    }
    pose.add(Layer::new(&pose.clone(), 0.5), &rest).unwrap();
    pose.blend(&[Layer::new(&rest, 0.5).with_mask(&mask), Layer::new(&pose.clone(), 2.0)]).unwrap();
    pose.blend_toward(Layer::new(&rest, 0.5).with_mask(&mask)).unwrap();
    let mut scene = Scene::from_skeleton(skeleton);
    scene.set_pose(&pose).unwrap();
    scene.update_world();

    let binding = Binding::new(skeleton, skeleton);
    for rig in [rig, rig.with_kernel(Kernel::Portable)] {
        for clip in rig.clips().take(4) {
            assert!(
                clip.byte_size() > clip.name().len()
                    && clip.keyed_joints().all(|joint| joint.get() < count)
            );
            for time in [0.4, f32::NAN, 1e30] {
                clip.sample(time, Playback::Loop, &mut pose).unwrap();
                clip.sample(time, Playback::Clamp, &mut pose).unwrap();
            }
            binding.sample(clip, 0.4, Playback::Loop, &mut pose).unwrap();
            if let Some(last) = skeleton.joints().next_back() {
                let paths =
                    [clip.root_path(last.index()), binding.root_path(clip, skeleton, last.index())];
                for path in paths.map(Result::unwrap) {
                    path.motion(-0.4, 7.7, Playback::Loop).to_matrix();
                    path.remove_from(&mut pose).unwrap();
                }
            }
        }
        pose.to_world(rig.skeleton(), &mut world).unwrap();
        for mesh in rig.meshes().take(4) {
            let mut palette = vec![Mat4::IDENTITY; mesh.slot_count()];
            mesh.palette(Mat4::IDENTITY, &world, &mut palette).unwrap();
            let mut positions = mesh.positions().to_vec();
            mesh.skin_vertices(&palette, &mut positions, &mut mesh.normals().to_vec()).unwrap();
            assert!(mesh.uv_sets().all(|set| set.len() == positions.len()));
            assert!(mesh.joint().is_none_or(|joint| joint.get() < count));
            let indices =
                mesh.parts().take(4).flat_map(|part| mesh.indices().slice(part.indices).iter());
            black_box((mesh.name(), mesh.colors(), mesh.influence_sets().len(), indices.max()));
        }
        for texture in rig.materials().take(4).flat_map(|material| material.textures()) {
            assert!(texture.path.ends_with(texture.relative_path()));
        }
        for skin in rig.skins().take(4) {
            let slots = skin.slots().count();
            skin.palette(&world, &mut vec![Mat4::IDENTITY; slots]).unwrap();
            skin.palette_rows(&world, &mut vec![[[0.0; 4]; 3]; slots]).unwrap();
        }
    }
    if let Some(skin) = rig.find_skin("skin").or(rig.skin(0)) {
        let _ = skin.bind_pose(&mut pose, &mut world);
    }
}
