//! Makes every runtime call on a rig that may be damaged. The test suite shares this file.
//!
//! A result is unwrapped if the call has no reason to fail, and dropped if damage may make it fail.

use std::hint::black_box;

use rigbake::glam::{Mat4, Quat, Vec3};
use rigbake::scene::Scene;
use rigbake::{
    AimJoint, Binding, Kernel, Layer, Play, Playable, Playback, Player, Pose, Reach, ReferencePose,
    Retargeter, Rig, RootPath, Skeleton, TwoBoneIk, WorldPose,
};

/// How many clips, skins, meshes, parts or materials are tried, so that each input stays quick.
const MOST_ITEMS: usize = 4;
const MOST_JOINTS: usize = 64;
/// A step can pass a very short clip's events any number of times.
const MOST_EVENTS: usize = 16;

/// Panics if a call does, or if one fails that has no reason to.
pub(crate) fn everything(rig: Rig<'_>) {
    let _ = rig.verify();
    let mut pose = Pose::rest(rig.skeleton());
    edit_joints(rig.skeleton(), &mut pose);
    clips(rig);
    other_bodies(rig, &mut pose);
    inverse_kinematics(rig.skeleton(), &mut pose);
    materials(rig);
    morph_weights(rig);

    let mut world = vec![Mat4::IDENTITY; rig.skeleton().joint_count()];
    for rig in with_each_kernel(rig) {
        pose.to_world(rig.skeleton(), &mut world).unwrap();
        meshes(rig, &world);
        skins(rig, &world);
    }
    if let Some(skin) = rig.find_skin("skin").or(rig.skin(0)) {
        let _ = skin.bind_pose(&mut pose, &mut world);
    }
}

/// The calls that read nothing but the clips and their events.
pub(crate) fn clips(rig: Rig<'_>) {
    let skeleton = rig.skeleton();
    let mut pose = Pose::rest(skeleton);
    for rig in with_each_kernel(rig) {
        for clip in rig.clips().take(MOST_ITEMS) {
            clip.sample(0.4, Playback::Loop, &mut pose).unwrap();
            clip.sample(1e30, Playback::Loop, &mut pose).unwrap();
            clip.sample(1e30, Playback::Clamp, &mut pose).unwrap();
            clip.sample(f32::NAN, Playback::Clamp, &mut pose).unwrap();
        }
    }
    for clip in rig.clips().take(MOST_ITEMS) {
        black_box((clip.name(), clip.byte_size(), clip.is_looping(), clip.events().next_back()));
        black_box(clip.motion());
        assert!(clip.keyed_joints().all(|joint| joint.get() < skeleton.joint_count()));
        for (from, to) in [(-0.4, 1.7), (1.7, -0.4), (f32::NAN, 0.0), (0.0, f32::INFINITY)] {
            for playback in [Playback::Loop, Playback::Clamp] {
                black_box(clip.events_between(from, to, playback).take(MOST_EVENTS).count());
            }
        }
        if let Some(last) = skeleton.joints().next_back() {
            follow(clip.root_path(last.index()).unwrap(), &mut pose);
        }
    }
}

fn with_each_kernel(rig: Rig<'_>) -> [Rig<'_>; 2] {
    [rig, rig.with_kernel(Kernel::Portable)]
}

fn follow(path: RootPath<'_>, pose: &mut Pose<'_>) {
    for path in [path, path.with_all_motion()] {
        black_box(path.motion(-0.4, 7.7, Playback::Loop).to_matrix());
        path.remove_from(pose).unwrap();
    }
}

fn edit_joints(skeleton: Skeleton<'_>, pose: &mut Pose<'_>) {
    let rest = Pose::rest(skeleton);
    let mut mask = vec![0.0; skeleton.joint_count()];
    for joint in skeleton.joints().take(MOST_JOINTS) {
        let index = joint.index();
        assert_eq!(skeleton.find(joint.label()).is_some(), !joint.label().is_empty());
        assert!(joint.children().count() <= skeleton.joint_count());
        skeleton.subtree_mask(index, &mut mask).unwrap();
        let _ = pose.rotate(index, Quat::from_rotation_x(1.0));
        let _ = pose.set_local_matrix(index, joint.local_matrix());
    }
    pose.add(Layer::new(&pose.clone(), 0.5), &rest).unwrap();
    pose.blend(&[Layer::new(&rest, 0.5).with_mask(&mask), Layer::new(&pose.clone(), 2.0)]).unwrap();
    pose.blend_toward(Layer::new(&rest, 0.5).with_mask(&mask)).unwrap();
    let mut scene = Scene::from_skeleton(skeleton);
    scene.set_pose(pose).unwrap();
    scene.update_world();
}

/// Plays the rig's clips on itself as if it were another: bound, retargeted, and both in a player.
fn other_bodies(rig: Rig<'_>, pose: &mut Pose<'_>) {
    let skeleton = rig.skeleton();
    let binding = Binding::new(skeleton, skeleton);
    black_box((binding.bone_length_ratio(), binding.unmatched_target_joints().count()));
    let reference = pose.clone();
    let target = ReferencePose::from_pose(skeleton, &reference).unwrap();
    let retargeter = Retargeter::new(ReferencePose::of(rig), target, &[]).ok();

    let Some(last) = skeleton.joints().next_back() else { return };
    for clip in rig.clips().take(MOST_ITEMS) {
        binding.sample(clip, 0.4, Playback::Loop, pose).unwrap();
        follow(binding.root_path(clip, skeleton, last.index()).unwrap(), pose);
        let mut playables = [Playable::own(clip), Playable::bound(clip, &binding)];
        if let Some(retargeter) = &retargeter {
            retargeter.sample(clip, 0.4, Playback::Loop, pose).unwrap();
            playables[0] = Playable::retargeted(clip, retargeter);
        }
        play(skeleton, &playables, pose);
    }
}

/// One frame in the middle of a cross-fade, under an additive layer.
fn play(skeleton: Skeleton<'_>, playables: &[Playable<'_>; 2], pose: &mut Pose<'_>) {
    let Some(root) = skeleton.joints().next() else { return };
    let mut player = Player::new().with_root_motion(root.index());
    player.base.parameter = 0.3;
    player.base.play(
        Play::blend([(0, 0.0), (1, 1.0)]).with_playback(Playback::Loop).with_start_phase(0.99),
        2.0,
    );
    player.layers[0].is_additive = true;
    player.layers[0].play(Play::clip(1).with_speed(-1.0), 0.0);

    black_box(player.advance(skeleton, playables, 0.05).unwrap().to_matrix());
    black_box(player.events(playables).take(MOST_EVENTS).count());
    let mut scratch = [pose.clone(), pose.clone()];
    player.sample(skeleton, playables, &[], &mut scratch, pose).unwrap();
}

/// Works on the last joint and the two above it, which are the deepest chain of a sound skeleton.
fn inverse_kinematics(skeleton: Skeleton<'_>, pose: &mut Pose<'_>) {
    let target = Vec3::new(0.3, 0.5, 0.7);
    let mut world = WorldPose::rest(skeleton);
    world.update(skeleton, pose, Mat4::from_translation(Vec3::X)).unwrap();

    let Some(end) = skeleton.joints().next_back() else { return };
    let middle = end.parent();
    let root = middle.and_then(|middle| middle.parent());
    if let Some((root, middle)) = root.zip(middle) {
        let limb = TwoBoneIk::new(skeleton, root.index(), middle.index(), end.index()).unwrap();
        let gentle = Reach::to(target).with_pole(Vec3::Z).with_softness(0.1).with_weight(0.5);
        for reach in [Reach::to(target), gentle] {
            limb.solve(pose, &world, reach).unwrap();
        }
        world.update_below(skeleton, pose, root.index()).unwrap();
    }

    let joints = middle.into_iter().chain([end]);
    let chain: Vec<_> =
        joints.map(|joint| AimJoint::new(joint.index(), 0.7).with_limit(1.0)).collect();
    world.aim(skeleton, pose, &chain, Vec3::Z, target).unwrap();
    let _ = world.turn(skeleton, pose, end.index(), Quat::from_rotation_y(1.0));
    let _ = world.place(skeleton, pose, &[(end.index(), end.world_matrix())]);
    black_box(world.position(end.index()).unwrap());
}

fn meshes(rig: Rig<'_>, world: &[Mat4]) {
    for mesh in rig.meshes().take(MOST_ITEMS) {
        let mut palette = vec![Mat4::IDENTITY; mesh.slot_count()];
        mesh.palette(Mat4::IDENTITY, world, &mut palette).unwrap();
        let mut rows = vec![[[0.0; 4]; 3]; mesh.slot_count()];
        mesh.palette_rows(Mat4::IDENTITY, world, &mut rows).unwrap();
        let mut positions = mesh.positions().to_vec();
        mesh.skin_vertices(&palette, &mut positions, &mut mesh.normals().to_vec()).unwrap();
        let (weights, mut normals) = (vec![0.7; rig.morphs().count()], positions.clone());
        mesh.morph_and_skin_vertices(&weights, &palette, &mut positions, &mut normals).unwrap();
        black_box(mesh.morph_targets().take(MOST_ITEMS).map(|target| target.name).max());

        let vertices = mesh.vertex_count();
        assert!(mesh.uv_sets().all(|set| set.len() == vertices));
        assert!(mesh.colors().is_none_or(|colors| colors.len() == vertices));
        assert!(
            mesh.influence_sets().all(|set| [set.slots.len(), set.weights.len()] == [vertices; 2])
        );
        assert!(mesh.slot_joints().flatten().all(|joint| joint.get() < world.len()));
        assert_eq!(mesh.mesh_to_joint_matrices().len(), mesh.slot_count());
        assert!(rig.find_mesh(mesh.name()).is_some());
        for part in mesh.parts().take(MOST_ITEMS) {
            let indices = mesh.indices().slice(part.indices);
            black_box((indices.iter().max(), indices.as_bytes()));
            black_box(part.material.and_then(|material| rig.material(material)));
        }
        black_box((mesh.joint(), mesh.bounds(), mesh.triangle_count()));
        black_box((mesh.is_hidden(), mesh.is_mirrored()));
    }
}

/// Plays the clips on the rig's own weights, and by name on those of a copy.
fn morph_weights(rig: Rig<'_>) {
    let mut bytes = vec![0; rig.as_bytes().len() + 16];
    let start = bytes.as_ptr().addr().wrapping_neg() % 16;
    let bytes = &mut bytes[start..][..rig.as_bytes().len()];
    bytes.copy_from_slice(rig.as_bytes());
    for morphs in [rig.morphs(), Rig::from_bytes(bytes).unwrap().morphs()] {
        let mut weights = morphs.default_weights().to_vec();
        for name in morphs.names().take(MOST_ITEMS) {
            assert!(morphs.set(name, 0.5, &mut weights).unwrap() > 0);
        }
        for clip in rig.clips().take(MOST_ITEMS) {
            morphs.sample(clip, 0.4, Playback::Loop, &mut weights).unwrap();
            morphs.blend_toward(clip, f32::NAN, Playback::Clamp, 0.5, &mut weights).unwrap();
            morphs.add(clip, 1e30, Playback::Clamp, 0.5, &mut weights).unwrap();
            let mut player = Player::new();
            player.layers[0].play(Play::clip(clip.number()), 0.0);
            player.sample_morphs(morphs, &rig, &mut weights.clone(), &mut weights).unwrap();
        }
    }
}

fn materials(rig: Rig<'_>) {
    for material in rig.materials().take(MOST_ITEMS) {
        assert!(rig.find_material(material.name()).is_some());
        black_box((material.base_color(), material.emissive(), material.is_unlit()));
        black_box((material.alpha_mode(), material.alpha_cutoff(), material.opacity_channel()));
        black_box((material.metallic(), material.roughness()));
        black_box((material.normal_scale(), material.occlusion_strength()));
        for texture in material.textures() {
            black_box(texture.transform());
            assert!(texture.path.ends_with(texture.relative_path()));
        }
    }
}

fn skins(rig: Rig<'_>, world: &[Mat4]) {
    for skin in rig.skins().take(MOST_ITEMS) {
        let slots = skin.slots().count();
        skin.palette(world, &mut vec![Mat4::IDENTITY; slots]).unwrap();
        skin.palette_rows(world, &mut vec![[[0.0; 4]; 3]; slots]).unwrap();
    }
}
