//! Which files are taken, and where their blobs go.

use super::one_joint;
use crate::support::dae::{archive, joint, scene};
use crate::support::project::{Project, Run};
use crate::support::*;

#[test]
fn the_tree_is_mirrored_and_a_bad_file_stops_no_other() {
    let (good, bad) = (one_joint("a"), scene(&joint("a", "<scale>1</scale>")));
    let project = Project::with(&[
        ("in/x/y/A.DAE", &good),
        ("in/bad.dae", &bad),
        ("in/prop.dae", &scene("")),
        ("in/notes.txt", ""),
        ("in/._A.dae", ""),
        ("other/one.dae", &good),
    ]);
    project.write("in/packed.zae", archive(&[("a.dae", good.as_bytes())]));
    let run = project.run("bake in other/one.dae -o out --report report.json").exits(1);
    let run = run.says("bad.dae:2:44: error[wrong-count]: <scale> needs 3 numbers, and has 1");
    assert!(run.stderr.ends_with(
        "\n3 converted, 0 unchanged, 1 skipped, 1 failed, 0 removed; 1 error, 0 warnings\n"
    ));
    assert_eq!(project.list("out"), ["one.rig", "packed.rig", "x/y/A.rig"]);

    let report: serde_json::Value = serde_json::from_str(&project.text("report.json")).unwrap();
    let (bad, one) = (&report["files"][0], &report["files"][1]);
    assert!(report["success"] == false && bad["outcome"] == "failed" && bad["blob"].is_null());
    assert!(bad["diagnostics"][0]["code"] == "wrong-count" && bad["diagnostics"][0]["line"] == 2);
    assert!(one["outcome"] == "converted" && one["joint_count"] == 1);
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_the_working_folder() {
    let project = Project::with_samples();
    project.ok("bake samples -o one -j 1");
    Run::of(
        project.command("bake .. -o ../../many -j 7").current_dir(project.path("samples/clips")),
    )
    .exits(0);
    for name in SAMPLES {
        assert!(
            project.read(&format!("one/{name}.rig")) == project.read(&format!("many/{name}.rig"))
        );
    }
}

#[test]
fn two_inputs_for_one_output_are_refused_before_anything_is_written() {
    let text = one_joint("a");
    for second in ["b/hero.dae", "b/HERO.dae", "a/hero.zae", "b/hero.rig/x.dae"] {
        let project = Project::with(&[
            ("a/fine.dae", &text),
            ("a/hero.dae", &text),
            ("b/notes.txt", ""),
            (second, &text),
        ]);
        project.run("bake a b -o out").exits(1).says("error[output-clash]");
        assert!(!project.path("out").exists());
    }
}

#[test]
fn globs_choose_files() {
    let text = one_joint("a");
    let project = Project::with(
        &["in/a.dae", "in/old/b.dae", "in/new/old/c.dae", "in/new/d_run.dae"]
            .map(|path| (path, &*text)),
    );
    project.ok("bake in -o one --exclude old");
    assert_eq!(project.list("one"), ["a.rig", "new/d_run.rig"]);
    project.ok("bake in -o two --include new/** --exclude *_run.dae");
    assert_eq!(project.list("two"), ["new/old/c.rig"]);
}

#[test]
fn hidden_folders_are_inputs_only_when_they_are_named() {
    let text = one_joint("a");
    let files = ["in/a.dae", "in/.git/b.dae", "in/x/.Trash/c.dae"];
    let project = Project::with(&files.map(|path| (path, &*text)));
    project.ok("bake in -o one");
    assert_eq!(project.list("one"), ["a.rig"]);
    project.ok("bake in/.git -o two");
    assert_eq!(project.list("two"), ["b.rig"]);
    project.ok("bake in -o three --include x/.Trash");
    assert_eq!(project.list("three"), ["x/.Trash/c.rig"]);
}

#[test]
fn each_configuration_that_was_read_can_be_named() {
    let project = Project::with(&[
        ("in/x/a.dae", &one_joint("a")),
        ("in/x/rigbake.toml", ""),
        ("rigbake.toml", ""),
    ]);
    project.ok("bake in -o out").lacks("rigbake.toml");
    project.ok("bake in -o out --verbose --report r.json").says("rigbake.toml: read");
    let report: serde_json::Value = serde_json::from_str(&project.text("r.json")).unwrap();
    assert_eq!(report["configs"], serde_json::json!(["in/x/rigbake.toml", "rigbake.toml"]));
}

#[test]
#[cfg(unix)]
fn links_are_followed_and_loops_reported() {
    let project = Project::with(&[("elsewhere/a.dae", &one_joint("a"))]);
    project.shell("mkdir in; ln -s ../elsewhere in/linked; ln -s . in/loop").exits(0);
    project.ok("bake in -o out").says("in/loop: warning[link-loop]");
    assert_eq!(project.list("out"), ["linked/a.rig"]);
    project.run("bake in -o out --strict").exits(1);
}

#[test]
fn one_file_goes_to_one_named_blob_with_its_depfile() {
    let project = Project::with(&[
        ("a.dae", &one_joint("a")),
        ("prop.dae", &scene("")),
        ("rigbake.toml", ""),
    ]);
    project.ok("bake a.dae -o out/hero.rig --depfile hero.d");
    assert_eq!(project.text("hero.d"), "out/hero.rig: a.dae rigbake.toml\nrigbake.toml:\n");
    project.run("bake prop.dae -o out/prop.rig").exits(1).says("error[no-skeleton]");
    assert_eq!(files_below(&project.path("out")), [project.path("out/hero.rig")]);
}
