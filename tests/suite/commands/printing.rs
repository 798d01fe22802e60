//! `inspect`, `pose`, `verify`, `check`, and what reaches a terminal.

use serde_json::json;

use crate::support::dae::{animated, arm, joint, keys, scene};
use crate::support::project::Project;
use crate::support::*;

#[test]
fn inspect_shows_the_same_for_a_blob_and_its_source() {
    let project = Project::with_samples();
    project.ok("bake samples -o out");
    let shown = project.ok("inspect out/scenes/duel.rig --json").json();
    assert_eq!(shown, project.ok("inspect samples/scenes/duel.dae --json").json());
    assert!(
        shown["up_axis"] == "Y" && shown["meters_per_unit"] == 1.0 && shown["clips"] == json!([])
    );
    assert!(shown["joints"][0]["sid"].is_null() && shown["joints"][0]["parent"].is_null());
    assert_eq!(shown["skins"][1]["joints"], json!([3, 5, 7]));
    assert_near(origin(matrix_of(&shown["joints"][7]["world"])), [0.5, 2.0, 0.0]);
    project
        .ok("inspect out/scenes/duel.rig")
        .says("#1 Troll  (id troll, plain node)\n└ #3 hips  (id troll-hips)");
}

#[test]
fn inspect_says_which_clips_loop_and_which_materials_are_double_sided() {
    let project = Project::with(&[]);
    for (name, is_looping, is_double_sided) in [("humanoid", true, false), ("banner", false, true)]
    {
        project.write(
            "a.rig",
            std::fs::read(repository(&format!("tests/frozen/v2/{name}.rig"))).unwrap(),
        );
        let shown = project.ok("inspect a.rig --json").json();
        assert_eq!(shown["clips"][0]["is_looping"], is_looping, "{name}");
        assert_eq!(shown["materials"][0]["is_double_sided"], is_double_sided, "{name}");
    }
}

#[test]
fn pose_plays_then_turns() {
    let project = Project::with(&[
        ("a.dae", &animated(&keys("arm/t.Z", "0 1", "0 4"), &arm())),
        ("large.dae", &scene(&arm().replace("1 0 0", "2 0 0"))),
    ]);
    for (arguments, tip) in [
        ("a.dae --rotate arm=0,0,1,90", [0.0, 1.0, 0.0]),
        ("a.dae --clip a --time 0.5 --rotate #0=0,0,1,90 --rotate #0=0,0,1,90", [-1.0, 0.0, 2.0]),
        ("a.dae --clip #0 --time 1.25", [1.0, 0.0, 4.0]),
        ("a.dae --clip #0 --time 1.25 --loop", [1.0, 0.0, 1.0]),
        ("large.dae --clip a --from a.dae --time 0.5", [2.0, 0.0, 4.0]),
        ("large.dae --from a.dae --time 0.5", [2.0, 0.0, 4.0]),
    ] {
        assert_near(
            origin(matrix_of(&project.ok(&format!("pose {arguments} --json")).json()["world"][1])),
            tip,
        );
    }
    project.ok("pose large.dae --from a.dae").says("bone length ratio 2.000");
    project
        .run("pose a.dae --rotate leg=0,0,1,90")
        .exits(1)
        .says("no joint \"leg\"; the rig has: arm, tip");
}

#[test]
fn verify_names_the_damaged_blob() {
    let project = Project::with_samples();
    project.ok("bake samples/scenes -o out");
    let mut blob = project.read("out/duel.rig");
    blob[900] ^= 1;
    project.write("out/damaged.rig", blob);
    project
        .run("verify out")
        .exits(1)
        .says("duel.rig: ok")
        .says("damaged.rig: error[bad-blob]: the blob is corrupt (checksum)");
}

#[test]
fn check_says_which_clips_fit_and_what_is_missing() {
    let curves = keys("arm/t.Z", "0 1", "0 4") + &keys("tail/t.Z", "0 1", "0 4");
    let nodes = arm() + &joint("tail", "<translate sid='t'>0 0 0</translate>");
    let project = Project::with(&[
        ("in/run.dae", &animated(&curves, &nodes)),
        ("in/cat.dae", &scene(&nodes)),
        ("in/man.dae", &scene(&arm())),
        ("in/rock.dae", &scene(&joint("rock", ""))),
    ]);
    let expected =
        "in/run.dae: clip run\n  fits in/cat.dae\n  partly fits in/man.dae; missing: tail\n";
    assert_eq!(project.ok("check in --verbose").stdout.replace('\\', "/"), expected);
    assert_eq!(
        project.ok("check in --json").json()["clips"][0]["fits"][1]["missing_joints"],
        json!(["tail"])
    );
}

#[test]
fn wrong_usage_has_status_2() {
    let project = Project::with_samples();
    for arguments in [
        "",
        "bake samples",
        "bake samples -o one.rig",
        "bake samples -o out --depfile out.d",
        "bake samples -o out --up w",
        "bake samples -o out --include [",
        "pose a.rig --rotate arm=1,2",
        "pose a.rig --time 1",
        "preview samples -o out.svg",
        "preview samples -o out.png",
    ] {
        project.run(arguments).exits(2);
    }
    project.ok("completions bash").says("--max-angle-error");
}

#[test]
fn names_never_reach_the_terminal_as_control_sequences() {
    let name = "a&#x9b;2J&#13;&#x202e;";
    let nodes = joint(name, "<scale sid='s'>1 1 1</scale><instance_node url='#&#x9b;'/>");
    let project =
        Project::with(&[("a.dae", &animated(&keys(&format!("{name}/s.X"), "0 1", "1 2"), &nodes))]);
    for arguments in [
        "inspect a.dae",
        "inspect a.dae --json",
        "pose a.dae",
        "pose a.dae --rotate x=1,0,0,1",
        "check a.dae",
        "bake \u{1b}c -o out",
    ] {
        let run = project.run(arguments);
        let text = run.stdout + &run.stderr;
        assert!(
            text.contains("\\u") && !text.contains(['\u{1b}', '\u{9b}', '\r', '\u{202e}']),
            "{text:?}"
        );
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs util-linux's script"]
fn a_terminal_shows_the_marked_line_and_a_progress_bar() {
    let project = Project::with(&[
        ("in/a.dae", &scene(&joint("a", "<scale>1 o\u{1b}ps 1</scale>"))),
        ("in/b.dae", &scene(&arm())),
    ]);
    let run =
        project.shell("NO_COLOR=1 TERM=xterm script -qec 'rigbake bake in -o out -j 1' /dev/null");
    run.exits(1).says("2 | <node id='a'").says("o\\u{1b}ps").says("^^^").says("/2");
}

#[test]
fn a_flag_that_needs_meshes_says_so_when_there_are_none() {
    let project = Project::with(&[("in/a.dae", &sample_text("characters/humanoid"))]);
    let hints = |command: &str| project.ok(command).stderr.contains("--meshes");
    assert!(!hints("bake in -o out"));
    assert!(hints("bake in -o out --max-influences 4 --strict"));
    assert!(hints("bake in/a.dae -o a.rig --max-influences 4"));
    assert!(hints("pose out/a.rig --json --vertices"));
    assert!(!hints("pose in/a.dae --json --vertices"));

    project.write("in/rigbake.toml", "copy-images = true\nallow = ['missing-image']");
    assert!(!hints("bake in -o out --max-influences 4"));
    assert!(!hints("pose out/a.rig --json --vertices"));
}
