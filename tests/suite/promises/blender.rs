//! The humanoid against the matrices that Blender itself reports.

use rigbake::OwnedRig;
use rigbake::batch::Options;
use rigbake::glam::Mat4;
use serde_json::Value;

use crate::support::*;

/// Between keys, Blender blends a quaternion's numbers, while the exported matrices turn at an even
/// pace. Over the 25° that a leg bends from key to key, the two differ by this many degrees.
const BLENDERS_PACE: f32 = 0.02;
const LEG_LENGTH: f32 = 0.85;

/// The bounds are a share of the rig's 1.8 m, and an angle in degrees.
pub(super) fn assert_as_in_blender(rig: &OwnedRig, answers: &str, percent: f32, degrees: f32) {
    let compare = |world: &[Mat4], answers: &Value, distance: f32, angle: f32| {
        assert_eq!(answers.as_object().unwrap().len(), 66);
        for (name, answer) in answers.as_object().unwrap() {
            let (ours, answer) = (world[index(rig, name).get()], matrix_of(answer));
            assert_within(distance, origin(ours), origin(answer));
            (0..3).for_each(|axis| assert_within(angle, ours.col(axis), answer.col(axis)));
        }
    };
    let answers: Value = serde_json::from_str(&read(answers)).unwrap();
    compare(rig.rig().skeleton().world_matrices(), &answers["rest"], 1e-5, 1e-4);

    let times = answers["samples"].as_array().unwrap().iter().map(|sample| {
        let time = sample["time"].as_f64().unwrap() as f32;
        let is_between_keys = (0.1..0.9).contains(&(time * 12.0).fract());
        let pace = if is_between_keys { BLENDERS_PACE.to_radians() } else { 0.0 };
        let distance = (1.8 * percent / 100.0).max(LEG_LENGTH * pace);
        compare(&play(rig, 0, time), &sample["world"], distance, degrees.to_radians().max(pace));
        is_between_keys
    });
    assert!(times.filter(|&is_between_keys| is_between_keys).count() >= 3);
}

#[test]
fn the_humanoid_rests_and_walks_as_in_blender() {
    let source = sample_text("characters/humanoid");
    assert_as_in_blender(&bake(&source), "samples/blender/humanoid.json", 0.05, 0.1);
    assert_as_in_blender(
        &bake_with(&source, &Options::new().lossless(true)).0,
        "samples/blender/humanoid.json",
        0.005,
        0.01,
    );
}

/// Armatures that are moved, turned, scaled and nested, exported with matrices and decomposed.
#[test]
fn placed_armatures_skin_to_blenders_own_vertices() {
    let answers: Value = serde_json::from_str(&read("tests/cases/blender/answers.json")).unwrap();
    assert_eq!(answers.as_object().unwrap().len(), 8);
    for (name, vertices) in answers.as_object().unwrap() {
        // Beside a mesh at the top of the scene, Blender writes the armature a second time.
        let (rig, warnings) = bake_with(case(&format!("blender/{name}")), &Options::new());
        assert_eq!(warnings.is_empty(), !name.starts_with("free-top"));
        let mut palette = [Mat4::NAN; 2];
        rig.skin(0).unwrap().palette(&play(&rig, 0, 1.0), &mut palette).unwrap();
        let vertices: Vec<(usize, [f32; 3], [f32; 3])> =
            serde_json::from_value(vertices.clone()).unwrap();
        for (slot, stored, skinned) in vertices {
            assert_within(5e-3, palette[slot].transform_point3(stored.into()), skinned);
        }
    }
}
