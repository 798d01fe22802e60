//! `rigbake check`, and playing a clip on another body from the command line.

use serde_json::json;

use crate::support::dae::{animated, arm, joint, keys, scene};
use crate::support::project::Project;
use crate::support::*;

fn renamed_humanoid() -> String {
    sample_text("characters/humanoid").replace("Left", "L_").replace("Right", "R_")
}

#[test]
fn check_gives_each_body_its_verdict() {
    let curves = keys("arm/t.Z", "0 1", "0 4") + &keys("tail/t.Z", "0 1", "0 4");
    let tail = joint("tail", "<translate sid='t'>0 0 0</translate>");
    let project = Project::with(&[
        ("in/clip.dae", &animated(&curves, &(arm() + &tail))),
        ("in/same.dae", &scene(&(arm() + &tail))),
        ("in/tailless.dae", &scene(&arm())),
        ("in/run.dae", &sample_text("clips/run")),
        ("in/other.dae", &renamed_humanoid()),
    ]);
    project
        .ok("check in --verbose")
        .says("  fits in/same.dae\n  partly fits in/tailless.dae; missing: tail")
        .says("  needs retargeting for in/other.dae");
    let run = &project.ok("check in --json").json()["clips"][2];
    assert_eq!((&run["path"], &run["retargets"]), (&json!("in/run.dae"), &json!([1])));
}

#[test]
fn the_text_shows_five_bodies_and_json_all_unless_told() {
    let project =
        Project::with(&[("in/clip.dae", &animated(&keys("arm/t.Z", "0 1", "0 4"), &arm()))]);
    for n in 0..9 {
        project
            .write(&format!("in/body{n}.dae"), scene(&(arm() + &joint(&format!("prop{n}x"), ""))));
    }
    project.ok("check in --verbose").says("body4.dae").lacks("body5.dae");
    let fits = |flags| {
        project.ok(&format!("check in --json{flags}")).json()["clips"][0]["fits"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!([fits(""), fits(" --best 2")], [10, 2]);
}

#[test]
fn check_notes_a_giant_and_a_heap() {
    let giant = sample_text("characters/humanoid").replace("meter=\"1\"", "meter=\"100\"");
    let project =
        Project::with(&[("giant.dae", &giant), ("heap.dae", &case("reading/collapsed-rest-pose"))]);
    project.ok("check giant.dae").says("`source-unit = 1.0`");
    project.ok("check giant.dae --source-unit 1").lacks("note");
    project
        .ok("check heap.dae --rest-pose file")
        .says("the rest pose is a heap while the bind pose is not");
}

#[test]
fn the_advice_on_a_unit_or_an_axis_holds_whatever_options_are_in_force() {
    let lying_giant = sample_text("characters/humanoid")
        .replace("meter=\"1\"", "meter=\"100\"")
        .replace("Z_UP", "Y_UP");
    let project = Project::with(&[("a.dae", &lying_giant)]);
    for options in [
        "",
        "meters = true\nup = 'z'",
        "meters = true\nup = 'x'\nsource-unit = 0.001\nsource-up = 'x'",
    ] {
        project.write("rigbake.toml", options);
        project
            .ok("check a.dae")
            .says("`source-unit = 1.0` makes it 1.76 m")
            .says("it lies down in its rest pose; `source-up = \"z\"`");
        let advice = "[[files]]\nglob = 'a.dae'\nsource-unit = 1.0\nsource-up = 'z'";
        project.write("rigbake.toml", format!("{options}\n{advice}"));
        project.ok("check a.dae").lacks("note");
    }

    project.remove("rigbake.toml");
    project.ok("bake a.dae -o b.rig --meters --up z");
    project.ok("check b.rig").says("check its source file").lacks("source-u");
    let notes = &project.ok("check b.rig --json").json()["notes"];
    assert_eq!([&notes[0]["kind"], &notes[1]["kind"]], ["implausible-size", "implausible-up-axis"]);
}

#[test]
fn a_clip_may_start_lying_down() {
    let project = Project::with(&[("run.dae", &sample_text("clips/run"))]);
    project.ok("check run.dae --source-up y").lacks("note");
    project.ok("check run.dae --source-up y --no-clips").says("`source-up = \"z\"`");
}

#[test]
fn pose_retargets_pairs_and_reaches() {
    let project = Project::with(&[
        ("run.dae", &sample_text("clips/run")),
        ("hero.dae", &sample_text("characters/humanoid")),
        ("other.dae", &renamed_humanoid()),
    ]);
    let foot = index(&bake(renamed_humanoid()), "L_Foot").get();
    let foot_after = |arguments: &str| {
        origin(matrix_of(&project.ok(&format!("pose {arguments} --json")).json()["world"][foot]))
    };
    let expected = foot_after("hero.dae --from run.dae --time 0.2");
    for flags in ["", " --reference rest --from-reference #0@0.5"] {
        assert_within(
            5e-3,
            foot_after(&format!("other.dae --from run.dae --time 0.2 --retarget{flags}")),
            expected,
        );
    }
    let pairs = "--pair LeftUpLeg=L_UpLeg --pair LeftLeg=L_Leg --pair LeftFoot=L_Foot";
    assert_near(foot_after(&format!("other.dae --from run.dae --time 0.2 {pairs}")), expected);
    assert_near(foot_after("hero.dae --reach leftfoot=0.1,-0.3,0.3"), [0.1, -0.3, 0.3]);

    project
        .run("pose hero.dae --from run.dae --pair Hips=tail")
        .exits(1)
        .says("no joint \"tail\" in this rig");
    project.run("pose hero.dae --reach Hips=0,0,0").exits(1).says("has no grandparent");
}

#[test]
fn pose_gives_a_retargeters_travel_scale_and_a_bindings_bone_length_ratio() {
    let project = Project::with(&[
        ("clip.dae", &animated(&keys("arm/t.Z", "0 1", "0 4"), &arm())),
        ("large.dae", &scene(&arm().replace("1 0 0", "2 0 0"))),
    ]);
    for (flag, words, expected) in [
        ("", "joints; bone length ratio 2.000", [Some(2.0), None]),
        ("--retarget", "joints; travel scale 2.000", [None, Some(2.0)]),
    ] {
        let posed =
            project.ok(&format!("pose large.dae --from clip.dae --json {flag}")).says(words).json();
        assert_eq!(
            ["bone_length_ratio", "travel_scale"].map(|field| posed["binding"][field].as_f64()),
            expected
        );
    }
}

#[test]
fn clip_files_are_listed_only_for_a_clip_without_a_body() {
    let project = Project::with(&[
        ("in/hero.dae", &sample_text("characters/humanoid")),
        ("in/idle.dae", &sample_text("clips/idle")),
        ("in/run.dae", &sample_text("clips/run")),
    ]);
    let text = || project.ok("check in --verbose").stdout.replace('\\', "/");
    assert_eq!(
        text(),
        "in/hero.dae: clip hero\n  fits no other body\n\
         in/idle.dae: clip idle\n  fits in/hero.dae\n\
         in/run.dae: clip run\n  fits in/hero.dae\n"
    );
    project.remove("in/hero.dae");
    assert_eq!(
        text(),
        "in/idle.dae: clip idle\n  fits in/run.dae; no skin\n\
         in/run.dae: clip run\n  fits in/idle.dae; no skin\n"
    );
}

#[test]
fn a_failed_match_advises_only_flags_that_were_not_given() {
    let project = Project::with(&[
        ("clip.dae", &animated(&keys("arm/t.Z", "0 1", "0 4"), &arm())),
        ("wheel.dae", &scene(&joint("wheel", ""))),
    ]);
    project.run("pose wheel.dae --from clip.dae").exits(1).says("--pair");
    let run = project.run("pose wheel.dae --from clip.dae --retarget").exits(1).says("--pair");
    assert!(!run.stderr.contains("--retarget"), "{}", run.stderr);
}

#[test]
fn a_doubt_is_a_warning_that_names_its_file() {
    let case = |name| crate::support::read(&format!("tests/cases/retargeting/{name}.dae"));
    let body = case("13-fits-despite-roll/body");
    let renames = [("UpLeg", "Qa"), ("Leg", "Qb"), ("Foot", "Qc"), ("ToeBase", "Qd")];
    let without_leg_names = renames.iter().fold(body, |text, (old, new)| text.replace(old, new));
    let project = Project::with(&[
        ("clip.dae", &case("13-fits-despite-roll/clip")),
        ("body.dae", &without_leg_names),
    ]);
    for command in ["pose body.dae", "preview body.dae -o a.svg", "preview body.dae -o a.html"] {
        project
            .ok(&format!("{command} --from clip.dae"))
            .says("warning[doubtful-retargeting]: body.dae: ");
    }
}
