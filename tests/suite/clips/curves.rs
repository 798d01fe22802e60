//! Targets and interpolations.

use rigbake::OwnedRig;
use rigbake::batch::Code;
use rigbake::glam::{Mat4, Vec3};

use super::{around, assert_tip};
use crate::support::dae::{IDENTITY, animated, arm, curve, joint, keys, node};
use crate::support::*;

fn moving(animations: &str) -> OwnedRig {
    bake(animated(animations, &arm()))
}

fn matrix_arm(sid: &str) -> String {
    joint(
        "arm",
        &format!(
            "<matrix {sid}>{IDENTITY}</matrix>{}",
            joint("tip", "<translate>1 0 0</translate>")
        ),
    )
}

fn between_matrices(from: Mat4, to: Mat4) -> OwnedRig {
    let rows = [from, to]
        .map(|matrix| matrix.transpose().to_cols_array().map(|n| format!("{n} ")).concat());
    bake(animated(&keys("arm/m", "0 1", &rows.concat()), &matrix_arm("sid='m'")))
}

#[test]
fn every_form_of_target_drives_its_values() {
    for (target, values, halfway) in [
        ("arm/t", "0 0 0  2 4 6", Vec3::new(2.0, 2.0, 3.0)),
        ("arm/t.X", "0 4", Vec3::new(3.0, 0.0, 0.0)),
        ("arm/t.Y", "0 4", Vec3::new(1.0, 2.0, 0.0)),
        ("arm/t.Z", "0 4", Vec3::new(1.0, 0.0, 2.0)),
        ("arm/t(1)", "0 4", Vec3::new(1.0, 2.0, 0.0)),
        ("arm/s.X", "1 5", Vec3::new(3.0, 0.0, 0.0)),
        ("arm/r.ANGLE", "0 60", around(30.0)),
        ("arm/r(3)", "0 60", around(30.0)),
        ("arm/r", "0 0 1 0  0 0 1 60", around(30.0)),
    ] {
        assert_tip(&moving(&keys(target, "0 1", values)), 0.5, halfway);
    }
    let column_then_row = animated(&keys("arm/m(3)(1)", "0 1", "0 4"), &matrix_arm("sid='m'"));
    assert_tip(&bake(column_then_row), 0.5, [1.0, 2.0, 0.0]);
}

#[test]
fn ids_and_sids_may_hold_dots_and_spaces() {
    let nodes = arm().replace("id='arm'", "id='upper arm.L'").replace("sid='t'", "sid='t.X y'");
    assert_tip(
        &bake(animated(&keys("upper arm.L/t.X y.Y", "0 1", "0 4"), &nodes)),
        0.5,
        [1.0, 2.0, 0.0],
    );
}

#[test]
fn sixteen_values_drive_a_lone_matrix_without_a_sid() {
    let values = IDENTITY.to_owned() + "1 0 0 0 0 1 0 4 0 0 1 0 0 0 0 1";
    assert_tip(
        &bake(animated(&keys("arm/transform", "0 1", &values), &matrix_arm(""))),
        0.5,
        [1.0, 2.0, 0.0],
    );
}

#[test]
fn of_nodes_with_one_id_the_joint_moves_in_every_copy() {
    let nodes = node("arm", "<translate sid='t'>0 0 0</translate>")
        + &node("group", &arm())
        + &node("copy", "<instance_node url='#group'/>");
    let rig = bake(animated(&keys("arm/t.Y", "0 1", "0 4"), &nodes));
    let joints = labels(&rig).into_iter().zip(play(&rig, 0, 1.0));
    let tips: Vec<_> =
        joints.filter(|(label, _)| *label == "tip").map(|(_, m)| m.w_axis.y.round()).collect();
    assert_eq!(tips, [4.0, 4.0]);
}

#[test]
fn angles_make_full_turns() {
    let rig = moving(&keys("arm/r.ANGLE", "0 1", "0 720"));
    for step in 0..=97 {
        assert_tip(&rig, step as f32 / 97.0, around(720.0 * step as f32 / 97.0));
    }
}

#[test]
fn the_key_at_a_segments_start_chooses_its_interpolation() {
    let rig = moving(&curve(
        "arm/t.Y",
        "0 1 2 3",
        "0 1 2 3",
        &[("INTERPOLATION", "STEP LINEAR STEP LINEAR")],
    ));
    for (time, y) in [(0.5, 0.0), (0.9999, 0.0), (1.0, 1.0), (1.5, 1.5), (2.9999, 2.0), (3.0, 3.0)]
    {
        assert_tip(&rig, time, [1.0, y, 0.0]);
    }
}

#[test]
fn eased_curves_are_followed() {
    // The kind, the tangents as written, and the control points that they stand for.
    for (kind, outs, ins, [t1, v1, t2, v2]) in [
        ("BEZIER", "1.8 0  9 9", "9 9  1.9 3", [1.8, 0.0, 1.9, 3.0]),
        ("BEZIER", "0.5 9", "9 0.25", [2.0 / 3.0, 0.5, 4.0 / 3.0, 0.75]),
        ("HERMITE", "3 9", "9 -1.5", [2.0 / 3.0, 1.0, 4.0 / 3.0, 1.5]),
    ] {
        let more = [("INTERPOLATION", kind), ("OUT_TANGENT", outs), ("IN_TANGENT", ins)];
        let rig = moving(&curve("arm/t.Y", "0 2", "0 1", &more));
        for s in (0..=40).map(|step| step as f32 / 40.0) {
            let cubic = |a: f32, b: f32, end: f32| {
                3.0 * (1.0 - s) * s * ((1.0 - s) * a + s * b) + s.powi(3) * end
            };
            assert_tip(&rig, cubic(t1, t2, 2.0), [1.0, cubic(v1, v2, 1.0), 0.0]);
        }
    }
}

#[test]
fn other_kinds_and_missing_tangents_play_as_linear_with_a_warning() {
    for kind in ["CARDINAL BSPLINE", "BEZIER BEZIER"] {
        let source = animated(&curve("arm/t.Y", "0 1", "0 4", &[("INTERPOLATION", kind)]), &arm());
        assert_tip(&bake_warned(source, &[Code::PlayedAsLinear]), 0.25, [1.0, 1.0, 0.0]);
    }
}

#[test]
fn whole_matrices_turn_the_short_way_at_an_even_pace() {
    let rig = between_matrices(Mat4::IDENTITY, Mat4::from_rotation_z(200_f32.to_radians()));
    for time in [0.1, 0.25, 0.5, 0.8] {
        assert_tip(&rig, time, around(-160.0 * time));
    }
}

#[test]
fn a_mirrored_joint_does_not_flip_between_keys() {
    for mirror in [Vec3::new(-1.0, 1.0, 1.0), Vec3::new(1.0, 1.0, -1.0), Vec3::NEG_ONE] {
        let turned =
            |degrees: f32| Mat4::from_rotation_z(degrees.to_radians()) * Mat4::from_scale(mirror);
        let rig = between_matrices(turned(30.0), turned(150.0));
        assert_within(2e-3, play(&rig, 0, 0.25)[0], turned(60.0));
    }
}

#[test]
fn a_scale_may_pass_through_zero() {
    let rig = moving(&keys("arm/s.X", "0 1", "1 -1"));
    for time in [0.25, 0.5, 0.75, 1.0] {
        assert_within(
            5e-4,
            play(&rig, 0, time)[0],
            Mat4::from_scale(Vec3::new(1.0 - 2.0 * time, 1.0, 1.0)),
        );
    }
}

#[test]
fn animated_shear_is_kept() {
    let nodes = arm().replace("<translate sid='t'>0 0 0</translate>", "<scale>1 0.5 1</scale>");
    let rig = bake(animated(&keys("arm/r.ANGLE", "0 1", "0 90"), &nodes));
    let expected =
        Mat4::from_scale(Vec3::new(1.0, 0.5, 1.0)) * Mat4::from_rotation_z(27_f32.to_radians());
    assert_within(2e-3, play(&rig, 0, 0.3)[0], expected);
}

#[test]
fn the_later_channel_wins_and_a_channel_holds_outside_its_keys() {
    let both = keys("arm/t", "0 4", "0 0 0  4 4 0") + &keys("arm/t.Y", "1 2", "5 7");
    let rig = bake_warned(animated(&both, &arm()), &[Code::CollidingChannels]);
    moving(&(keys("arm/t", "0 4", "0 0 0  4 4 0") + &keys("arm/t.Y", "0 1 4", "0 1 4")));
    for (time, y) in [(0.5, 5.0), (1.5, 6.0), (3.0, 7.0)] {
        assert_tip(&rig, time, [1.0 + time, y, 0.0]);
    }
}

#[test]
fn key_times_may_be_negative_repeated_single_or_absent() {
    let rig = moving(&keys("arm/t.Y", "-1 0 0 1", "0 1 5 6"));
    assert_eq!(rig.rig().clip(0).map(|clip| (clip.start(), clip.duration())), Some((-1.0, 2.0)));
    for (time, y) in [(0.5, 0.5), (1.0, 5.0), (1.5, 5.5)] {
        assert_tip(&rig, time, [1.0, y, 0.0]);
    }
    assert_tip(&moving(&keys("arm/t.Y", "3", "2")), 0.0, [1.0, 2.0, 0.0]);
    assert_eq!(moving(&keys("arm/t.Y", "", "")).rig().clips().len(), 0);
}

#[test]
fn a_broken_channel_costs_only_itself() {
    for (broken, warnings) in [
        (keys("arm/t.X", "0 1", "0 nan"), &[Code::BrokenChannel][..]),
        (keys("arm/t.X", "0 1 2", "0 1"), &[Code::BrokenChannel]),
        (keys("arm/t.X", "1 0", "0 1"), &[Code::BrokenChannel]),
        (
            keys("arm/t.X", "0 1", "0 1").replace("source='#s'", "source='#gone'"),
            &[Code::BrokenChannel],
        ),
        (keys("arm/location.X", "0 1", "0 1"), &[Code::LostMotion]),
        (keys("arm/location.X", "0 1", "1 1"), &[]),
        (keys("arm/visibility", "0 1", "0 1"), &[]),
        (keys("material/color", "0 1", "0 oops"), &[]),
    ] {
        let rig =
            bake_warned(animated(&(broken + &keys("arm/t.Y", "0 1", "0 4")), &arm()), warnings);
        assert_tip(&rig, 0.5, [1.0, 2.0, 0.0]);
    }
}

#[test]
fn motion_that_overflows_does_not_cost_the_skeleton() {
    let nodes = node("huge", &("<scale>1e30 1 1</scale>".to_owned() + &arm()));
    let looking = joint("arm", "<lookat sid='l'>0 0 0 0 0 -1 0 1 0</lookat>");
    for source in [
        animated(&keys("arm/s.X", "0 1", "1 1e30"), &nodes),
        animated(&keys("arm/t.X", "-3e38 3e38", "0 1"), &arm()),
        animated(&keys("arm/l(5)", "0 1", "-1 0"), &looking),
    ] {
        assert_eq!(bake_warned(source, &[Code::BrokenChannel]).rig().clips().len(), 0);
    }
}
