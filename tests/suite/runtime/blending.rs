//! Weighted and additive layers.

use rigbake::glam::{Quat, Vec3};
use rigbake::{Layer, OwnedRig, Pose, PoseError, Transform};

use crate::support::dae::{joint, scene};
use crate::support::*;

/// More joints than one block of a pose holds.
const JOINTS: usize = 11;

fn rig() -> OwnedRig {
    bake(scene(&joint("a", "").repeat(JOINTS)))
}

fn transform(x: f32, degrees: f32, scale: f32) -> Transform {
    Transform::new(Vec3::X * x, Quat::from_rotation_z(degrees.to_radians()), [scale; 3])
}

fn uniform(rig: &OwnedRig, transform: Transform) -> Pose<'static> {
    let mut pose = Pose::rest(rig.rig().skeleton());
    rig.rig()
        .skeleton()
        .joints()
        .for_each(|joint| pose.set_transform(joint.index(), transform).unwrap());
    pose
}

#[track_caller]
fn assert_joint(rig: &OwnedRig, pose: &Pose<'_>, joint: usize, expected: Transform) {
    let skeleton = rig.rig().skeleton();
    assert_near(world(skeleton, pose)[joint], world(skeleton, &uniform(rig, expected))[0]);
}

#[test]
fn weights_are_relative_and_rotations_go_the_short_way() {
    let rig = rig();
    let [a, b, c] =
        [transform(0.0, 170.0, 1.0), transform(4.0, -170.0, 3.0), transform(6.0, 180.0, 4.0)]
            .map(|t| uniform(&rig, t));
    let mut pose = Pose::rest(rig.rig().skeleton());
    for unit in [1.0, 1e-20, 1e20] {
        let layers = [(&a, 1.0), (&b, 1.0), (&c, 2.0), (&c, -5.0)]
            .map(|(pose, weight)| Layer::new(pose, weight * unit));
        pose.blend(&layers).unwrap();
        assert_joint(&rig, &pose, JOINTS - 1, transform(4.0, 180.0, 3.0));
    }
}

#[test]
fn masks_weigh_each_joint_and_an_unweighted_joint_stays() {
    let rig = rig();
    let (a, b) = (transform(0.0, 0.0, 1.0), transform(2.0, 90.0, 1.0));
    let (mut pose, mut first, mut second) =
        (uniform(&rig, transform(9.0, 9.0, 9.0)), [0.0; JOINTS], [0.0; JOINTS]);
    (first[0], first[9], second[5], second[9]) = (1.0, 1.0, 1.0, 1.0);
    pose.blend(&[
        Layer::new(&uniform(&rig, a), 1.0).with_mask(&first),
        Layer::new(&uniform(&rig, b), 1.0).with_mask(&second),
    ])
    .unwrap();
    for (joint, expected) in
        [(0, a), (5, b), (9, transform(1.0, 45.0, 1.0)), (10, transform(9.0, 9.0, 9.0))]
    {
        assert_joint(&rig, &pose, joint, expected);
    }
}

#[test]
fn an_additive_layer_adds_its_difference_from_the_reference() {
    let rig = rig();
    let (reference, layer) =
        (uniform(&rig, transform(1.0, 10.0, 2.0)), uniform(&rig, transform(3.0, 50.0, 4.0)));
    let (mut pose, mut mask) = (uniform(&rig, transform(5.0, 100.0, 3.0)), [0.0; JOINTS]);
    (mask[1], mask[10]) = (0.5, 1.0);
    pose.add(Layer::new(&layer, 1.0).with_mask(&mask), &reference).unwrap();
    assert_joint(&rig, &pose, 0, transform(5.0, 100.0, 3.0));
    assert_joint(&rig, &pose, 1, transform(6.0, 120.0, 4.5));
    assert_joint(&rig, &pose, 10, transform(7.0, 140.0, 6.0));
}

#[test]
fn a_bad_layer_is_refused() {
    let (mut pose, own) = (Pose::rest(rig().rig().skeleton()), Pose::rest(rig().rig().skeleton()));
    let other = Pose::rest(bake(scene(&joint("b", ""))).rig().skeleton());
    for (layer, error) in [
        (Layer::new(&other, 1.0), PoseError::OtherSkeleton),
        (Layer::new(&own, f32::NAN), PoseError::InvalidValue),
        (Layer::new(&own, 1.0).with_mask(&[f32::NAN; JOINTS]), PoseError::InvalidValue),
        (
            Layer::new(&own, 1.0).with_mask(&[1.0]),
            PoseError::BufferTooShort { needed: JOINTS, actual: 1 },
        ),
    ] {
        assert_eq!((pose.blend(&[layer]), pose.add(layer, &own)), (Err(error), Err(error)));
    }
}

#[test]
fn a_masked_layer_fades_in_by_its_weight() {
    let rig = rig();
    let (from, to) = (transform(0.0, 170.0, 1.0), transform(4.0, -170.0, 3.0));
    let (mut pose, layer, mut mask) = (uniform(&rig, from), uniform(&rig, to), [0.0; JOINTS]);
    mask[JOINTS - 2..].copy_from_slice(&[1.0, 7.0]);
    pose.blend_toward(Layer::new(&layer, 0.5).with_mask(&mask)).unwrap();
    for (joint, expected) in [(0, from), (JOINTS - 2, transform(2.0, 180.0, 2.0)), (JOINTS - 1, to)]
    {
        assert_joint(&rig, &pose, joint, expected);
    }
}
