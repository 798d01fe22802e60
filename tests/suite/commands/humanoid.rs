//! The settings that correct a humanoid's description, and what `inspect` says of it.

use rigbake::OwnedRig;
use rigbake::glam::{Affine3A, Vec3};
use serde_json::Value;

use crate::support::project::Project;
use crate::support::*;

fn project(settings: &str) -> Project {
    Project::with(&[
        ("rigbake.toml", &format!("[[files]]\nglob = 'hero.dae'\n{settings}")),
        ("hero.dae", &sample_text("characters/humanoid")),
        ("crane.dae", &sample_text("characters/maya/crane")),
        ("poses/wave.dae", &sample_text("clips/wave")),
    ])
}

fn described(settings: &str) -> Value {
    project(settings).ok("inspect hero.dae --json").json()["humanoid"].take()
}

/// Where each joint stands in the neutral pose, read as `format-spec.md` says.
fn neutral_places(project: &Project, flags: &str) -> Vec<Vec3> {
    project.ok(&format!("bake hero.dae -o hero.rig {flags}"));
    let blob = project.read("hero.rig");
    let word = |at: usize| u32::from_le_bytes(*blob[at..].first_chunk().unwrap());
    let entry = (32..).step_by(16).find(|&entry| word(entry) == 11).unwrap();
    let array = (word(entry + 8) + word(entry + 12)) as usize - 8;
    let start = array.wrapping_add_signed(word(array) as i32 as isize);
    let place = |joint: usize| {
        let columns = std::array::from_fn(|it| f32::from_bits(word(start + 52 * joint + 4 * it)));
        Affine3A::from_cols_array(&columns).translation.into()
    };
    (0..word(array + 4) as usize).map(place).collect()
}

#[test]
fn inspect_prints_the_description_and_its_doubts() {
    let project = project("");
    let text = project.ok("inspect hero.dae").says("humanoid: up +Z, forward -Y; leg length");
    text.says("neutral pose: the bind pose").says("left-hand: #25 LeftHand").lacks("doubt");
    project.ok("inspect crane.dae").lacks("humanoid");
    let plain = described("");
    assert_eq!(
        (&plain["parts"]["left-hand"], &plain["neutral_pose"]),
        (&25.into(), &"bind".into())
    );

    let crossed = "[body-parts]\n\
        left-upper-arm = 'RightArm'\nleft-forearm = 'RightForeArm'\nleft-hand = 'RightHand'\n\
        right-upper-arm = 'LeftArm'\nright-forearm = 'LeftForeArm'\nright-hand = 'LeftHand'";
    project.write("rigbake.toml", crossed);
    let text = project.ok("inspect hero.dae").says("doubt: the left arm and the left leg");
    text.says("name them in `body-parts`");
    let json = project.ok("inspect hero.dae --json").json();
    assert_eq!(json["humanoid"]["doubts"][0]["is_about_clips"], false);
}

#[test]
fn parts_are_corrected_and_rules_add_up() {
    let project = project("body-parts = { neck = 'Head', head = '' }");
    let rules = project.text("rigbake.toml");
    project.write("rigbake.toml", format!("body-parts = {{ left-toes = '', neck = '' }}\n{rules}"));
    let text =
        project.ok("inspect hero.dae").lacks("  head:").lacks("left-toes").says("right-toes");
    assert!(text.stdout.lines().any(|line| line.starts_with("  neck:") && line.ends_with("Head")));
}

#[test]
fn a_body_can_be_declared_no_humanoid() {
    assert!(described("humanoid = false\nneutral-pose = { file = 'gone.dae' }").is_null());
    project("").ok("inspect hero.dae --no-humanoid").says("no humanoid, as its settings say");
}

#[test]
fn forward_is_converted_with_the_axes() {
    assert_eq!(described("source-forward = 'y'")["in_clips"]["forward"], "+Y");
    assert_eq!(described("source-forward = 'y'\nup = 'y'")["in_clips"]["forward"], "-Z");
    project("").ok("inspect hero.dae --source-forward -x").says("forward -X");
}

#[test]
fn the_neutral_pose_is_the_one_that_is_named() {
    let hero = bake(sample_text("characters/humanoid"));
    let hands = |rig: &OwnedRig| {
        ["RightHand", "LeftFoot"].map(|name| rig.skeleton().find_loosely(name).unwrap().get())
    };
    let span = |places: Vec<Vec3>| places[hands(&hero)[0]].distance(places[hands(&hero)[1]]);
    let played = |rig: &OwnedRig, time| {
        let [hand, foot] = hands(rig).map(|joint| origin(play(rig, 0, time)[joint]));
        hand.distance(foot)
    };
    let at_rest = origin(rest(&hero, "RightHand")).distance(origin(rest(&hero, "LeftFoot")));
    let wave = bake(sample_text("clips/wave"));
    let waving = played(&wave, 0.5) * wave.skeleton().meters_per_unit();
    assert!((waving - at_rest).abs() > 0.05 && (played(&hero, 0.25) - at_rest).abs() > 0.05);
    for (pose, flags, expected) in [
        ("'rest'", "", at_rest),
        ("{ clip = 'humanoid', time = 0.25 }", "", played(&hero, 0.25)),
        ("{ time = 0.25 }", "--no-clips", played(&hero, 0.25)),
        ("{ file = 'poses/wave.dae', time = 0.5 }", "", waving),
        ("{ file = 'poses/twin.dae' }", "", at_rest),
    ] {
        let project = project(&format!("neutral-pose = {}", pose.replace("humanoid", "hero")));
        project.write("poses/twin.dae", sample_text("characters/humanoid"));
        project.write("poses/rigbake.toml", "up = 'x'");
        let found = span(neutral_places(&project, flags));
        assert!((found - expected).abs() < 0.005, "{pose}: {found} is not {expected}");
    }
    assert_eq!(described("neutral-pose = 'bind'")["neutral_pose"], "given");
}

#[test]
fn a_wrong_correction_says_what_is_right() {
    for (setting, message) in [
        ("body-parts = { paw = 'Head' }", "\"paw\" is no body part; the parts are hips, chest"),
        ("body-parts = { head = 'Skull' }", "\"Skull\" as head, but there is no such joint"),
        ("body-parts = { left-thigh = '' }", "but none was found"),
        ("source-forward = 'north'", "expected x, y, z, -x"),
        ("neutral-pose = 'T'", "expected \"rest\", \"bind\", or a table"),
        ("neutral-pose = { time = -1 }", "0 or more seconds"),
        ("neutral-pose = { time = 99 }", "past the end"),
        ("neutral-pose = { clip = 'T' }", "no clip \"T\", only hero"),
        ("neutral-pose = { file = 'crane.dae' }", "another body"),
    ] {
        project(setting).run("inspect hero.dae").exits(1).says("bad-option").says(message);
    }
}
