//! World poses, two-bone IK and aiming, against what geometry in 64-bit numbers says.

use proptest::prelude::*;
use rigbake::glam::{DVec3, Mat4, Quat, Vec3};
use rigbake::{AimJoint, OwnedRig, Pose, PoseError, Reach, TwoBoneIk, WorldPose};

use crate::support::dae::{joint, scene};
use crate::support::*;

/// A straight limb along X, with bones of 2 and 1, a twist bone in each, and `base` above it.
fn limb() -> OwnedRig {
    let bones = [
        ("end", 0.5),
        ("lower", 0.5),
        ("middle", 1.0),
        ("upper", 1.0),
        ("root", 1.0),
        ("base", 0.0),
    ];
    let wrap = |inside: String, (name, x): (&str, f32)| {
        joint(name, &format!("<translate>{x} 0 0</translate>{inside}"))
    };
    bake(scene(&bones.into_iter().fold(String::new(), wrap)))
}

fn vector(size: f32) -> impl Strategy<Value = Vec3> {
    [-size..size, -size..size, -size..size].prop_map(Vec3::from)
}

/// Uneven, and mirrored in half of the cases.
fn scale() -> impl Strategy<Value = Vec3> {
    (vector(0.5), any::<bool>()).prop_map(|(change, mirror)| {
        (change + 1.0) * Vec3::new(1.0, if mirror { -1.0 } else { 1.0 }, 1.0)
    })
}

/// The limb with `base` scaled, and with `base`, `root`, `upper` and `middle` turned.
fn posed(rig: &OwnedRig, scale: Vec3, turns: [Vec3; 4]) -> Pose<'static> {
    let mut pose = Pose::rest(rig.skeleton());
    pose.set_scale(index(rig, "base"), scale).unwrap();
    let turns = [turns[0], turns[1], turns[2] * Vec3::X, turns[3]];
    for (name, turn) in ["base", "root", "upper", "middle"].into_iter().zip(turns) {
        pose.rotate(index(rig, name), Quat::from_scaled_axis(turn)).unwrap();
    }
    pose
}

fn world_of(rig: &OwnedRig, pose: &Pose<'_>) -> WorldPose<'static> {
    let mut world = WorldPose::rest(rig.skeleton());
    world.update(rig.skeleton(), pose, Mat4::IDENTITY).unwrap();
    world
}

/// Solves for a target and a pole that are given from `root`, in the axes of `base`. Returns where
/// `middle` and `end` then are, in the same terms.
fn solve(
    rig: &OwnedRig,
    mut pose: Pose<'_>,
    [target, pole]: [Vec3; 2],
    change: fn(Reach) -> Reach,
) -> [DVec3; 2] {
    let [base, root, middle, end] = ["base", "root", "middle", "end"].map(|name| index(rig, name));
    let world = world_of(rig, &pose);
    let space = world.get(base).unwrap() * Mat4::from_translation(Vec3::X);
    let reach = Reach::to(space.transform_point3(target)).with_pole(space.transform_point3(pole));
    TwoBoneIk::new(rig.skeleton(), root, middle, end)
        .unwrap()
        .solve(&mut pose, &world, change(reach))
        .unwrap();
    let (world, back) = (world_of(rig, &pose), space.as_dmat4().inverse());
    [middle, end].map(|joint| back.transform_point3(world.position(joint).unwrap().as_dvec3()))
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_limb_reaches_as_far_as_it_can_and_bends_to_the_pole(
        scale in scale(),
        turns in [vector(2.0), vector(2.0), vector(2.0), vector(1.5)],
        target in vector(2.5),
        pole in vector(3.0),
    ) {
        let rig = limb();
        let [middle, end] = solve(&rig, posed(&rig, scale, turns), [target, pole], |reach| reach);
        let direction = target.as_dvec3().normalize();
        let distance = target.as_dvec3().length().clamp(1.0, 3.0);
        let along = (distance * distance + 3.0) / (2.0 * distance);
        let aside = pole.as_dvec3().reject_from(direction).normalize() * (4.0 - along * along).max(0.0).sqrt();
        prop_assert!(end.distance(direction * distance) < 1e-4, "{end}");
        prop_assert!(middle.distance(direction * along + aside) < 2e-3, "{middle}");
    }

    #[test]
    fn a_chain_aims_its_last_joint(
        scale in scale(),
        turns in [vector(2.0), vector(2.0), vector(2.0), vector(1.5)],
        direction in vector(1.0),
    ) {
        let rig = limb();
        let mut pose = posed(&rig, scale, turns);
        let mut world = world_of(&rig, &pose);
        let [root, end] = ["root", "end"].map(|name| index(&rig, name));
        let (target, before) = (direction.normalize() * 20.0, pose.transform(root).unwrap().rotation);
        let chain = [AimJoint::new(root, 0.5).with_limit(0.2), AimJoint::new(end, 1.0)];
        world.aim(rig.skeleton(), &mut pose, &chain, Vec3::Y, target).unwrap();
        let eye = world_of(&rig, &pose).get(end).unwrap().as_dmat4();
        let seen = eye.inverse().transform_point3(target.as_dvec3()).normalize();
        prop_assert!(seen.distance(DVec3::Y) < 1e-4, "{seen}");
        prop_assert!(pose.transform(root).unwrap().rotation.angle_between(before) < 0.201);
    }
}

#[test]
fn a_straight_limb_is_steady_at_its_limits() {
    let rig = limb();
    let reach = |target, change| {
        solve(&rig, Pose::rest(rig.skeleton()), [target, Vec3::Y], change)
            .map(|point| point.as_vec3())
    };
    assert_near(reach(Vec3::X * 3.0_f32.sqrt(), |reach| reach)[0], [3.0_f32.sqrt(), 1.0, 0.0]);
    assert_near(reach(Vec3::X * 9.0, |reach| reach)[1], [3.0, 0.0, 0.0]);
    assert_near(reach(Vec3::X * -9.0, |reach| reach)[1], [-3.0, 0.0, 0.0]);
    assert_near(reach(Vec3::ZERO, |reach| reach)[1], [1.0, 0.0, 0.0]);
    assert_near(reach(Vec3::Z, |reach| reach.with_weight(0.0))[1], [3.0, 0.0, 0.0]);
    // The soft part is the last 0.3. A target at its end is met halfway.
    assert_near(reach(Vec3::X * 3.0, |reach| reach.with_softness(0.1))[1], [2.85, 0.0, 0.0]);
}

#[test]
fn world_matrices_are_written_back_and_other_skeletons_are_refused() {
    let (rig, other) = (limb(), bake(scene(&joint("end", ""))));
    let skeleton = rig.skeleton();
    let [root, middle, end] = ["root", "middle", "end"].map(|name| index(&rig, name));
    let mut pose = posed(&rig, Vec3::new(2.0, -1.0, 1.0), [Vec3::ONE; 4]);
    let mut world = world_of(&rig, &pose);
    let placed = [(end, Mat4::from_rotation_x(1.0)), (root, Mat4::from_translation(Vec3::Z))];
    world.place(skeleton, &mut pose, &placed).unwrap();
    for (joint, matrix) in placed {
        assert_near(world_of(&rig, &pose).get(joint).unwrap(), matrix);
    }

    pose.rotate(middle, Quat::from_rotation_y(1.0)).unwrap();
    world.update_below(skeleton, &pose, middle).unwrap();
    assert_near(world.get(end).unwrap(), world_of(&rig, &pose).get(end).unwrap());
    assert_eq!(world.get(index(&other, "end")), Err(PoseError::OtherSkeleton));
    assert_eq!(TwoBoneIk::new(skeleton, middle, root, end).err(), Some(PoseError::NotAChain));
}
