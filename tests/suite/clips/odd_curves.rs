//! Channels whose target or values are unusual.

use rigbake::batch::{Code, Options};
use rigbake::glam::{Mat4, Vec3};

use super::assert_tip;
use crate::support::dae::{IDENTITY, animated, arm, curve, joint, keys, node};
use crate::support::*;

#[test]
fn a_scale_may_reach_or_pass_zero_in_a_fast_turn() {
    for (end, degrees) in [[0.0, 1.0, 1.0], [-1.0, 1.0, 1.0], [-1.0, -1.0, 1.0], [1.0, -2.0, 0.0]]
        .into_iter()
        .flat_map(|end| [(end, 100.0_f32), (end, 230.0)])
    {
        let scales = format!("1 1 1 {} {} {}", end[0], end[1], end[2]);
        let curves =
            keys("arm/s", "0 1", &scales) + &keys("arm/r.ANGLE", "0 1", &format!("0 {degrees}"));
        for options in [Options::new(), Options::new().lossless(true)] {
            let (rig, warnings) = bake_with(animated(&curves, &arm()), &options);
            assert_eq!(warnings, []);
            for time in (0..=48).map(|step| step as f32 / 48.0) {
                let scale = Mat4::from_scale(Vec3::ONE.lerp(end.into(), time));
                let expected = Mat4::from_rotation_z(degrees.to_radians() * time) * scale;
                assert_within(2e-3, play(&rig, 0, time)[0], expected);
            }
        }
    }
}

#[test]
fn a_handle_past_its_segment_counts_while_time_runs_forwards() {
    let eased = |out: &str| {
        let more = [("INTERPOLATION", "BEZIER"), ("OUT_TANGENT", out), ("IN_TANGENT", "0 0 0.8 1")];
        bake(animated(&curve("arm/t.Y", "0 1", "0 1", &more), &arm()))
    };
    // At the curve's middle, the time is 3/8 of each handle's and 1/8 of the end's.
    assert_tip(&eased("1.1 0 1 1"), (3.0 * (1.1 + 0.8) + 1.0) / 8.0, [1.0, 0.5, 0.0]);
    assert_tip(&eased("9 0 1 1"), (3.0 * (1.0 + 0.8) + 1.0) / 8.0, [1.0, 0.5, 0.0]);
}

/// A node around the joint `x`, which has the SID of `arm`.
fn holding_another_arm(id: &str) -> String {
    node(id, &joint("x", "<translate sid='t'>0 0 0</translate>").replace("sid='x'", "sid='arm'"))
}

#[test]
fn a_target_may_lead_through_the_sids_of_nodes() {
    let decoy = holding_another_arm("other");
    let rig =
        bake(animated(&keys("group/arm/t.Y", "0 1", "0 2"), &(decoy + &node("group", &arm()))));
    assert_tip(&rig, 0.5, [1.0, 1.0, 0.0]);
}

#[test]
fn a_path_moves_the_nearest_node_with_its_sid_and_no_other() {
    let deep = holding_another_arm("deep");
    let rig =
        bake(animated(&keys("group/arm/t.Y", "0 1", "0 2"), &node("group", &(deep + &arm()))));
    assert_tip(&rig, 0.5, [1.0, 1.0, 0.0]);

    let shifting = IDENTITY.to_owned() + "1 0 0 5 0 1 0 0 0 0 1 0 0 0 0 1";
    let group = node("group", &format!("<matrix>{IDENTITY}</matrix><node sid='camera'/>{}", arm()));
    for (target, warnings) in [("group/camera/m", &[][..]), ("group/gone/m", &[Code::LostMotion])] {
        let rig = bake_warned(animated(&keys(target, "0 1", &shifting), &group), warnings);
        assert_eq!(rig.rig().clips().len(), 0);
    }
}

#[test]
fn a_shared_id_means_the_node_in_the_skeleton() {
    let rising = keys("arm/t.Y", "0 1", "0 2");
    let untyped = arm().replacen(" type='JOINT'", "", 1);
    assert_tip(&bake(animated(&rising, &(node("arm", "") + &untyped))), 0.5, [1.0, 1.0, 0.0]);
    bake_warned(animated(&rising, &arm().repeat(2)), &[Code::LostMotion]);
}

#[test]
fn motion_that_reaches_no_joint_is_reported() {
    let strided = |values| {
        let accessor = "</float_array><technique_common><accessor stride='3'/></technique_common>";
        keys("arm/t.Y", "0 1", values)
            .replace(&format!("{values}</float_array>"), &format!("{values}{accessor}"))
    };
    for (channel, warnings) in [
        (keys("nobody/location.X", "0 1", "0 1"), &[Code::LostMotion][..]),
        (keys("camera/xfov", "0 1", "0 1"), &[]),
        (keys("glass/common/transparency", "0 1", "0 1"), &[]),
        (strided("0 0 0 1 2 0"), &[Code::LostMotion]),
        (strided("0 7 7 1 7 7"), &[]),
    ] {
        bake_warned(animated(&channel, &arm()), warnings);
    }
}

#[test]
fn the_only_32_bit_time_between_two_keys_plays_between_them() {
    let curves = keys("arm/r.ANGLE", "0 3000 3000.00048828125 3001", "0 0 10 10");
    assert_tip(&bake(animated(&curves, &arm())), 3000_f32.next_up(), super::around(5.0));
}
