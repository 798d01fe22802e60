//! A character's frame in one call, and its feet on uneven ground.

use rigbake::batch::ClipSettings;
use rigbake::glam::{Mat4, Quat, Vec3};
use rigbake::{
    Character, FootPlacement, Ground, Options, OwnedRig, Play, Player, Pose, PoseError, WorldPose,
};

use crate::support::dae::{arm, joint, scene};
use crate::support::*;

const FRAME: f32 = 1.0 / 30.0;

/// The sample, which has Z up and walks along −Y.
fn walker(has_meshes: bool) -> OwnedRig {
    let walk = ClipSettings::new().looping(true).event("left", 0.25).event("right", 0.75);
    let options = Options::new().meshes(has_meshes).clip_settings([walk]);
    bake_with(sample_text("characters/humanoid"), &options).0
}

fn walking(rig: &OwnedRig) -> Character {
    let mut character = Character::new(rig.rig());
    character.player.base.play(Play::clip(0), 0.0);
    character
}

/// The rest pose, standing on a ground.
fn standing(
    rig: &OwnedRig,
    weight: f32,
    ground: impl FnMut(Vec3) -> Option<Ground>,
) -> Result<WorldPose<'static>, PoseError> {
    let skeleton = rig.skeleton();
    let (mut pose, mut world) = (Pose::rest(skeleton), WorldPose::rest(skeleton));
    let feet = FootPlacement::new(skeleton)?.with_weight(weight);
    feet.solve(skeleton, &mut pose, &mut world, ground)?;
    Ok(world)
}

#[track_caller]
fn assert_shifted(rig: &OwnedRig, world: &WorldPose<'_>, name: &str, height: f32) {
    let shift = world.position(index(rig, name)).unwrap() - origin(rest(rig, name));
    let up = Vec3::AXES[rig.skeleton().up_axis() as usize];
    assert!(shift.distance(up * height) < 1e-4, "{name} moved by {shift}");
}

#[test]
fn a_character_equals_the_frame_done_by_hand() -> Result<(), PoseError> {
    for has_meshes in [true, false] {
        let owned = walker(has_meshes);
        let (rig, skeleton) = (owned.rig(), owned.skeleton());
        let mut mask = vec![0.0; skeleton.joint_count()];
        skeleton.subtree_mask(index(&owned, "Spine"), &mut mask)?;
        let mut character = Character::new(rig);
        character.masks.push(mask.clone());
        let mut player = Player::new().with_root_motion(index(&owned, "Hips"));
        for player in [&mut player, &mut character.player] {
            player.base.play(Play::clip(0), 0.0);
            player.layers[0].play(Play::clip(0).with_speed(2.0), 0.0);
            (player.layers[0].weight, player.layers[0].mask) = (0.5, Some(0));
        }
        let (mut pose, mut world) = (Pose::rest(skeleton), WorldPose::rest(skeleton));
        let mut scratch = [pose.clone(), pose.clone()];
        let mut weights = rig.morphs().default_weights().to_vec();
        let (mut matrix, mut steps) = (Mat4::IDENTITY, 0);
        let (head, nod) = (index(&owned, "Head"), Quat::from_rotation_x(0.3));

        for _ in 0..60 {
            character
                .update_with(rig, FRAME, |pose, world, _| world.turn(skeleton, pose, head, nod))?;
            matrix *= player.advance(skeleton, &rig, FRAME)?.to_matrix();
            player.sample(skeleton, &rig, &[&mask], &mut scratch, &mut pose)?;
            player.sample_morphs(rig.morphs(), &rig, &mut weights.clone(), &mut weights)?;
            world.update(skeleton, &pose, matrix)?;
            world.turn(skeleton, &mut pose, head, nod)?;

            assert_eq!((character.matrix, character.morph_weights()), (matrix, &weights[..]));
            assert_eq!(character.world().matrices(), world.matrices());
            assert!(
                character.events(&rig).map(|it| it.name).eq(player.events(&rig).map(|it| it.name))
            );
            steps += character.events(&rig).filter(|event| event.layer.is_none()).count();
            for (position, mesh) in rig.meshes().enumerate() {
                let mut palette = vec![Mat4::IDENTITY; mesh.slot_count()];
                mesh.palette(matrix, world.matrices(), &mut palette)?;
                assert_eq!(character.mesh_palette(position), Some(&palette[..]));
            }
            let skin = rig.skin(0).unwrap();
            let mut palette = vec![Mat4::IDENTITY; skin.slot_count()];
            skin.palette(world.matrices(), &mut palette)?;
            assert_eq!(character.skin_palette(0), Some(&palette[..]));
        }
        assert_eq!((steps, character.mesh_palette(0).is_some()), (4, has_meshes));
        assert!((character.matrix.w_axis.y + 2.4).abs() < 0.01);
    }
    Ok(())
}

#[test]
fn a_character_takes_new_meshes_on_its_skeleton_and_refuses_another() {
    let (plain, dressed) = (walker(false), walker(true));
    let mut character = walking(&plain);
    assert_eq!(character.update(bake(scene(&arm())).rig(), FRAME), Err(PoseError::OtherSkeleton));
    assert_eq!(character.matrix, Mat4::IDENTITY);

    let mut other = walking(&dressed);
    assert_eq!(character.update(dressed.rig(), FRAME), other.update(dressed.rig(), FRAME));
    assert!(character.mesh_palette(0).is_some());
    assert_eq!(character.mesh_palette(0), other.mesh_palette(0));
}

/// Each ground is a height and a gradient, and the character's origin follows it.
#[test]
fn a_walkers_ankles_keep_their_lift_and_its_soles_turn_with_the_ground() -> Result<(), PoseError> {
    let slope = |at: Vec3| (0.2 * at.x - 0.4 * at.y, [0.2, -0.4]);
    let bumps = |at: Vec3| (0.1 * (4.0 * at.y).sin() + 0.3 * at.x, [0.3, 0.4 * (4.0 * at.y).cos()]);
    let stairs = |at: Vec3| (0.15 * (-at.y / 0.4).floor(), [0.0; 2]);
    let grounds: [fn(Vec3) -> _; 3] = [slope, bumps, stairs];
    // A game's world can have another up axis and size than the rig, and can mirror it.
    let y_up =
        Mat4::from_rotation_x(-90_f32.to_radians()) * Mat4::from_scale([-2.0, 2.0, 2.0].into());

    let owned = walker(false);
    let (rig, skeleton) = (owned.rig(), owned.skeleton());
    let feet = FootPlacement::new(skeleton)?;
    let ankle_height = origin(rest(&owned, "LeftFoot")).z;
    for (terrain, space) in grounds.into_iter().flat_map(|it| [(it, Mat4::IDENTITY), (it, y_up)]) {
        let normal = |at| Vec3::new(-terrain(at).1[0], -terrain(at).1[1], 1.0).normalize();
        let (back, scale) = (space.inverse(), space.x_axis.length());
        let mut character = walking(&owned);
        character.matrix = space;
        for _ in 0..60 {
            let mut matrix = back * character.matrix;
            matrix.w_axis.z = terrain(origin(matrix)).0;
            character.matrix = space * matrix;
            let mut level = character.clone();
            level.update(rig, FRAME)?;
            character.update_with(rig, FRAME, |pose, world, _| {
                feet.solve(skeleton, pose, world, |ankle| {
                    let at = back.transform_point3(ankle);
                    Some(Ground::new(terrain(at).0 * scale, space.transform_vector3(normal(at))))
                })
            })?;

            for names in
                [["LeftUpLeg", "LeftLeg", "LeftFoot"], ["RightUpLeg", "RightLeg", "RightFoot"]]
            {
                let [before, after] = [&level, &character].map(|it| {
                    names.map(|name| back * it.world().get(index(&owned, name)).unwrap())
                });
                let (animated, normal) = (origin(before[2]), normal(origin(before[2])));
                let lift = animated.z - matrix.w_axis.z - ankle_height;
                let wanted = animated.with_z(terrain(animated).0 + lift + ankle_height / normal.z);
                let miss = origin(after[2]).distance(wanted);
                assert!(miss < 1e-4, "the ankle misses by {miss} m");

                let turned = Mat4::from_quat(Quat::from_rotation_arc(Vec3::Z, normal)) * before[2];
                for axis in 0..3 {
                    assert!(after[2].col(axis).distance(turned.col(axis)) < 0.05_f32.to_radians());
                }
                for bone in 0..2 {
                    let [old, new] =
                        [before, after].map(|it| origin(it[bone]).distance(origin(it[bone + 1])));
                    assert!((old - new).abs() < 1e-4, "a bone of {old} m became {new} m");
                }
            }
            assert!(!character.pose().has_shear());
            let mut from_pose = WorldPose::rest(skeleton);
            from_pose.update(skeleton, character.pose(), character.matrix)?;
            let mut pairs = from_pose.matrices().iter().zip(character.world().matrices());
            assert!(pairs.all(|(a, b)| a.abs_diff_eq(*b, 1e-4)));
        }
    }
    Ok(())
}

#[test]
fn the_body_goes_with_the_lower_foot_within_limits() -> Result<(), PoseError> {
    let rig = walker(false);
    let [hip, knee, ankle] = ["LeftUpLeg", "LeftLeg", "LeftFoot"].map(|it| origin(rest(&rig, it)));
    let half_a_leg = (hip.distance(knee) + knee.distance(ankle)) / 2.0;
    // The grounds on the left and the right, the weight, and the shifts of the feet and the head.
    for (left, right, weight, shifts) in [
        (Some(0.0), Some(0.0), 1.0, [0.0; 3]),
        (Some(0.1), Some(-0.2), 1.0, [0.1, -0.2, -0.2]),
        (Some(0.1), Some(-0.2), 0.5, [0.05, -0.1, -0.1]),
        (Some(0.1), None, 1.0, [0.1; 3]),
        (None, None, 1.0, [0.0; 3]),
        (Some(0.0), Some(-50.0), 1.0, [0.0, -half_a_leg, -half_a_leg]),
    ] {
        let ground = |at: Vec3| Some(Ground::new(if at.x > 0.0 { left? } else { right? }, Vec3::Z));
        let world = standing(&rig, weight, ground)?;
        for (name, shift) in ["LeftFoot", "RightFoot", "Head"].into_iter().zip(shifts) {
            assert_shifted(&rig, &world, name, shift);
        }
    }

    let foot = index(&rig, "LeftFoot");
    let on_a_wall = standing(&rig, 1.0, |_| Some(Ground::new(0.0, Vec3::X)))?.get(foot)?;
    let sole = (on_a_wall * rest(&rig, "LeftFoot").inverse()).transform_vector3(Vec3::Z);
    assert!(sole.abs_diff_eq(Vec3::new(1.0, 0.0, 1.0).normalize(), 1e-4), "{sole}");
    Ok(())
}

/// Its legs are quite straight and hang beside the hips, and its feet hang from the root.
#[test]
fn legs_need_not_be_chains_and_straight_knees_bend_forward() -> Result<(), PoseError> {
    let at = |name: &str, [x, y, z]: [f32; 3], inside: &str| {
        joint(name, &format!("<translate>{x} {y} {z}</translate>{inside}"))
    };
    let (mut arms, mut legs) = (String::new(), String::new());
    for (side, x) in [("Left", 1.0), ("Right", -1.0)] {
        let at = |name, place, inside: &str| at(&format!("{side}{name}"), place, inside);
        let forearm = at("ForeArm", [0.3 * x, 0.0, 0.0], &at("Hand", [0.25 * x, 0.0, 0.0], ""));
        arms += &at("Arm", [0.2 * x, 0.1, 0.0], &forearm);
        legs += &at("UpLeg", [0.1 * x, 0.9, 0.0], &at("Leg", [0.0, -0.4, 0.0], ""));
        legs += &at("Foot", [0.1 * x, 0.1, 0.0], &at("ToeBase", [0.0, -0.08, 0.15], ""));
    }
    let chest = at("Chest", [0.0, 0.2, 0.0], &(arms + &at("Head", [0.0, 0.25, 0.0], "")));
    let hips = at("Hips", [0.0, 0.95, 0.0], &at("Spine", [0.0, 0.15, 0.0], &chest));
    let rig = bake(scene(&at("Root", [0.0; 3], &(hips + &legs))));

    let kerb = |at: Vec3| Some(Ground::new(if at.x > 0.0 { 0.06 } else { -0.1 }, Vec3::Y));
    let world = standing(&rig, 1.0, kerb)?;
    for name in ["Hips", "Head", "LeftHand", "LeftUpLeg", "RightLeg", "RightFoot"] {
        assert_shifted(&rig, &world, name, -0.1);
    }
    assert_shifted(&rig, &world, "LeftFoot", 0.06);
    assert_shifted(&rig, &world, "LeftToeBase", 0.06);
    // Bones of 0.4 span 0.64 with the knee 0.24 in front.
    let knee = world.position(index(&rig, "LeftLeg"))?;
    assert!(knee.abs_diff_eq(Vec3::new(0.1, 0.48, 0.24), 1e-4), "{knee}");
    Ok(())
}

#[test]
fn foot_placement_refuses_a_rig_without_legs_and_a_ground_that_is_none() {
    assert_eq!(FootPlacement::new(bake(scene(&arm())).skeleton()).err(), Some(PoseError::NoLegs));
    let rig = walker(false);
    for (height, normal, weight) in
        [(f32::NAN, Vec3::Z, 1.0), (0.0, Vec3::ZERO, 1.0), (0.0, Vec3::Z, f32::NAN)]
    {
        let refusal = standing(&rig, weight, |_| Some(Ground::new(height, normal))).err();
        assert_eq!(refusal, Some(PoseError::InvalidValue));
    }
}
