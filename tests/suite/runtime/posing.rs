//! Editing a pose, and both kernels against plain f64 arithmetic.

use std::f32::consts::FRAC_PI_2;

use proptest::prelude::*;
use rigbake::batch::{Options, RestPose};
use rigbake::glam::{DMat4, Mat4, Quat, Vec3, Vec4};
use rigbake::{JointIndex, Kernel, Pose, PoseBlock, PoseError, Transform, WorldPose};

use crate::support::dae::{IDENTITY, arm, body, controller, file, joint, scene};
use crate::support::*;

fn rows(matrix: Mat4) -> String {
    matrix.transpose().to_cols_array().map(|n| format!("{n} ")).concat()
}

fn transform() -> impl Strategy<Value = Transform> {
    (
        prop::array::uniform3(-2.0_f32..2.0),
        prop::array::uniform4(-1.0_f32..1.0),
        prop::array::uniform3(-1.3_f32..1.3),
    )
        .prop_map(|(translation, rotation, scale)| {
            Transform::new(translation, Vec4::from(rotation).normalize_or(Vec4::W), scale)
        })
}

fn exact(Transform { translation, rotation, scale }: Transform) -> DMat4 {
    DMat4::from_scale_rotation_translation(
        scale.as_dvec3(),
        rotation.as_dquat().normalize(),
        translation.as_dvec3(),
    )
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn both_kernels_agree_with_f64(
        joints in prop::collection::vec((any::<prop::sample::Index>(), transform(), transform()), 1..40),
        root in transform(),
    ) {
        let parent = |joint: usize| joints[joint].0.index(joint + 1).checked_sub(1);
        let (mut insides, mut roots) = (vec![String::new(); joints.len()], body("skin", &[]));
        for index in (0..joints.len()).rev() {
            let node = joint(&format!("j{index}"), &insides[index]);
            *parent(index).map_or(&mut roots, |parent| &mut insides[parent]) += &node;
        }
        let names: String = (0..joints.len()).map(|joint| format!("j{joint} ")).collect();
        let binds: String = joints.iter().map(|joint| rows(exact(joint.2).as_mat4())).collect();
        // The inverse binds are random, and the rest pose is to stay free of their shear.
        let options = Options::new().rest_pose(RestPose::File);
        let (owned, _) = bake_with(file(&controller("skin", &names, &binds), &roots), &options);

        let (mut pose, mut expected) = (Pose::rest(owned.rig().skeleton()), Vec::<DMat4>::new());
        for (joint, &(_, local, _)) in joints.iter().enumerate() {
            pose.set_transform(index(&owned, &format!("j{joint}")), local).unwrap();
            expected.push(parent(joint).map_or(exact(root), |parent| expected[parent]) * exact(local));
        }
        for rig in [Kernel::Auto, Kernel::Portable].map(|kernel| owned.rig().with_kernel(kernel)) {
            let (mut world, mut palette, mut packed) = ([Mat4::NAN; 40], [[0.0; 16]; 40], [[[0.0; 4]; 3]; 40]);
            let placed = WorldPose::rest_in(rig.skeleton(), &mut world);
            placed.unwrap().update(rig.skeleton(), &pose, exact(root).as_mat4()).unwrap();
            let skin = rig.skin(0).unwrap();
            skin.palette(&world, &mut palette).unwrap();
            skin.palette_rows(&world, &mut packed).unwrap();
            for (slot, expected) in expected.iter().enumerate() {
                assert_near(world[index(&owned, &format!("j{slot}")).get()], expected.as_mat4());
                let entry = Mat4::from_cols_array(&palette[slot]);
                assert_near(entry, (*expected * exact(joints[slot].2)).as_mat4());
                prop_assert_eq!(&packed[slot][..], &entry.transpose().to_cols_array_2d()[..3]);
            }
            prop_assert!(world[joints.len()].is_nan(), "the rest of a buffer is left alone");
        }
    }

    #[test]
    fn any_matrix_survives_being_set(numbers in prop::array::uniform12(-1..3), near in transform()) {
        // Small whole numbers give many mirrored, sheared and collapsed matrices.
        let columns = numbers.map(|n| n as f32);
        let matrix = Mat4::from(rigbake::glam::Affine3A::from_cols_array(&columns));
        let rig = bake(scene(&joint("a", &format!("<matrix>{}</matrix>", rows(matrix)))));
        let (skeleton, a) = (rig.rig().skeleton(), index(&rig, "a"));
        let mut pose = Pose::rest(skeleton);
        assert_near(world(skeleton, &pose)[0], matrix);
        pose.set_transform(a, near).unwrap();
        pose.set_local_matrix(a, matrix.to_cols_array()).unwrap();
        assert_near(pose.local_matrix(a).unwrap(), matrix);
        assert_near(world(rig.rig().with_kernel(Kernel::Portable).skeleton(), &pose)[0], matrix);
    }
}

#[test]
fn an_unedited_pose_gives_the_stored_world_matrices() {
    for rig in SAMPLES.map(|name| bake(sample_text(name))) {
        let skeleton = rig.rig().skeleton();
        for (posed, stored) in
            world(skeleton, &Pose::rest(skeleton)).into_iter().zip(skeleton.world_matrices())
        {
            assert_near(posed, *stored);
        }
    }
}

#[test]
fn edits_turn_a_joint_in_its_own_frame_and_leave_its_shear() {
    let rig = bake(scene(&joint("a", "<rotate>1 0 0 90</rotate><skew>45 0 1 0 1 0 0</skew>")));
    let (skeleton, a) = (rig.rig().skeleton(), index(&rig, "a"));
    let mut pose = Pose::rest(skeleton);
    pose.rotate(a, Quat::from_rotation_z(FRAC_PI_2)).unwrap();
    pose.set_translation(a, [10.0, 0.0, 0.0]).unwrap();
    pose.set_scale(a, Vec3::splat(2.0)).unwrap();
    // Y is sheared to (1, 1, 0), doubled, turned to (−2, 2, 0), and then about X.
    assert_near(world(skeleton, &pose)[0].transform_point3(Vec3::Y), [8.0, 0.0, 2.0]);
    pose.reset(skeleton).unwrap();
    assert_near(world(skeleton, &pose)[0], rest(&rig, "a"));
}

#[test]
fn misuse_is_an_error_that_changes_nothing() {
    let (rig, other) = (bake(scene(&arm())), bake(scene(&arm().replace("tip", "top"))));
    let (skeleton, tip) = (rig.rig().skeleton(), index(&rig, "tip"));
    let mut pose = Pose::rest(skeleton);
    let foreign = [
        pose.to_world(other.rig().skeleton(), &mut [Mat4::NAN; 2]),
        pose.set_scale(index(&other, "arm"), [2.0; 3]),
        pose.set_scale(JointIndex::new(2, skeleton.fingerprint()), [2.0; 3]),
        pose.reset(other.rig().skeleton()),
    ];
    assert_eq!(foreign, [Err(PoseError::OtherSkeleton); 4]);
    let invalid = [
        pose.set_translation(tip, [f32::NAN; 3]),
        pose.set_rotation(tip, [0.0; 4]),
        pose.set_local_matrix(tip, Mat4::NAN),
        pose.set_transform(tip, Transform { scale: Vec3::INFINITY, ..Transform::IDENTITY }),
    ];
    assert_eq!(invalid, [Err(PoseError::InvalidValue); 4]);
    assert_eq!(world(skeleton, &pose), skeleton.world_matrices());

    let short = |needed, actual| Some(PoseError::BufferTooShort { needed, actual });
    assert_eq!(pose.to_world(skeleton, &mut [Mat4::NAN]).err(), short(2, 1));
    assert_eq!(skeleton.subtree_mask(tip, &mut []).err(), short(2, 0));
    assert_eq!(Pose::rest_in(skeleton, &mut [PoseBlock::EMPTY; 0]).err(), short(1, 0));
    let duel = bake(sample_text("scenes/duel"));
    let skin = duel.rig().skin(0).unwrap();
    assert_eq!(skin.palette(&[Mat4::NAN; 7], &mut [Mat4::NAN; 3]).err(), short(8, 7));
    assert_eq!(skin.palette(&[Mat4::NAN; 8], &mut [Mat4::NAN; 2]).err(), short(3, 2));
}

#[test]
fn children_and_masks_follow_the_tree() {
    let rig = bake(sample_text("characters/maya/crane"));
    let skeleton = rig.rig().skeleton();
    let children = |name| {
        skeleton.joint(index(&rig, name)).unwrap().children().map(|j| j.label()).collect::<Vec<_>>()
    };
    assert_eq!(
        [children("crane_grp"), children("jib"), children("tip_L")],
        [vec!["turret"], vec!["claw_L", "claw_R"], vec![]]
    );
    let mut mask = [9.0; 9];
    skeleton.subtree_mask(index(&rig, "claw_R"), &mut mask).unwrap();
    assert_eq!(mask, [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0]);
}

#[test]
fn the_bind_pose_undoes_the_inverse_binds() {
    let bind = Mat4::from_rotation_translation(Quat::from_rotation_z(FRAC_PI_2), Vec3::Z);
    let skinned = |inverse_bind: &str| {
        bake(file(&controller("skin", "arm", inverse_bind), &(arm() + &body("skin", &[]))))
    };
    let rig = skinned(&rows(bind.inverse()));
    let (mut pose, mut bound) = (Pose::rest(rig.rig().skeleton()), [Mat4::NAN; 2]);
    rig.rig().skin(0).unwrap().bind_pose(&mut pose, &mut bound).unwrap();
    assert_near(bound[0], bind);
    assert_near(origin(world(rig.rig().skeleton(), &pose)[1]), [0.0, 1.0, 1.0]);

    let flat = skinned(&IDENTITY.replacen('1', "0", 1));
    assert_eq!(
        flat.rig().skin(0).unwrap().bind_pose(&mut pose, &mut bound),
        Err(PoseError::Singular)
    );
}

#[test]
fn a_refused_bind_pose_or_root_matrix_changes_nothing() {
    let scale = |s| format!("{s} 0 0 0 0 {s} 0 0 0 0 {s} 0 0 0 0 1 ");
    let skin = controller("skin", "a b", &(scale("1e20") + &scale("1e-20")));
    let rig = bake(file(&skin, &(joint("a", &joint("b", "")) + &body("skin", &[]))));
    let (skeleton, mut matrices) = (rig.rig().skeleton(), [Mat4::ZERO; 2]);
    let mut pose = Pose::rest(skeleton);
    pose.set_translation(index(&rig, "a"), [1.0, 2.0, 3.0]).unwrap();
    let before = world(skeleton, &pose);
    let mut placed = WorldPose::rest(skeleton);
    assert_eq!(placed.update(skeleton, &pose, Mat4::NAN), Err(PoseError::InvalidValue));
    assert_eq!(placed.matrices(), skeleton.world_matrices());
    assert_eq!(
        rig.rig().skin(0).unwrap().bind_pose(&mut pose, &mut matrices),
        Err(PoseError::Singular)
    );
    assert_eq!(world(skeleton, &pose), before);
}

#[test]
fn a_pose_says_whether_any_joint_has_shear() {
    for (x_in_y, expected) in [(0.0, false), (0.5, true)] {
        let matrix = format!("<matrix>1 {x_in_y} 0 0 0 1 0 0 0 0 1 0 0 0 0 1</matrix>");
        let rig = bake(file("", &joint("a", &matrix)));
        assert_eq!(Pose::rest(rig.skeleton()).has_shear(), expected);
    }
}
