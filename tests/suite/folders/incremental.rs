//! What a second run converts, keeps and removes.

use std::time::{Duration, SystemTime};

use super::{one_joint, open};
use crate::support::dae::{joint, scene};
use crate::support::labels;
use crate::support::project::{Project, wait_until};

const BAKE: &str = "bake in -o out";

fn baked() -> Project {
    let project =
        Project::with(&[("in/a.dae", &one_joint("a")), ("in/deep/b.dae", &one_joint("b"))]);
    project.ok(BAKE).says("2 converted");
    project
}

#[test]
fn only_changes_are_converted_and_equal_bytes_are_not_rewritten() {
    let project = baked();
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000);
    project.ok(BAKE).says("0 converted, 2 unchanged");
    project.set_modified("in/a.dae", long_ago);
    project.set_modified("out/a.rig", long_ago);
    project.ok(BAKE).says("0 converted, 2 unchanged");
    project.write("in/a.dae", one_joint("a") + "\n");
    project.ok(BAKE).says("1 converted, 1 unchanged");
    project.ok("bake in -o out --force").says("2 converted");
    assert_eq!(project.modified("out/a.rig"), long_ago);
    project.ok("bake in -o out --up z").says("2 converted");
    assert_ne!(project.modified("out/a.rig"), long_ago);
}

#[test]
#[cfg(unix)]
fn other_content_with_the_same_size_and_time_is_baked_again() {
    let project = baked();
    let before = project.modified("in/a.dae");
    project.write("in/a.dae", one_joint("z"));
    project.set_modified("in/a.dae", before);
    project.ok(BAKE).says("1 converted");
    assert_eq!(labels(&open(&project, "out/a.rig")), ["z"]);

    project.set_modified("in/deep/b.dae", before);
    project.ok(BAKE).says("0 converted");
    project.shell("mv in/a.dae swap; mv in/deep/b.dae in/a.dae; mv swap in/deep/b.dae").exits(0);
    project.ok(BAKE).says("2 converted");
    assert_eq!(labels(&open(&project, "out/a.rig")), ["b"]);
}

#[test]
fn a_run_with_nothing_to_do_writes_nothing() {
    let project = baked();
    let written = project.modified("out/.rigbake-manifest");
    project.ok(BAKE).says("0 converted");
    assert_eq!(project.modified("out/.rigbake-manifest"), written);
}

#[test]
fn a_missing_or_changed_output_is_made_again() {
    let project = baked();
    project.remove("out/deep");
    project.write("out/a.rig", "edited");
    project.ok(BAKE).says("2 converted");
    project.ok("verify out/a.rig out/deep/b.rig");
}

#[test]
fn an_unchanged_file_still_warns_and_fails_a_strict_run() {
    let project = Project::with(&[("in/a.dae", &scene(&joint("a", "<scale>1,5 1 1</scale>")))]);
    project.run("bake in -o out --strict").exits(1);
    assert!(project.list("out").is_empty());
    for outcome in ["1 converted", "1 unchanged"] {
        project.ok(BAKE).says("a.dae:2:44: warning[decimal-comma]").says(outcome);
        project.run("bake in -o out --strict").exits(1).says("error[decimal-comma]");
    }
}

#[test]
fn a_source_that_turns_bad_keeps_its_blob_and_fails_until_mended() {
    let project = baked();
    project.write("in/a.dae", "<COLLADA>");
    for _ in 0..2 {
        project.run(BAKE).exits(1).says("error[truncated]");
        assert_eq!(labels(&open(&project, "out/a.rig")), ["a"]);
    }
    project.write("in/a.dae", one_joint("a"));
    project.ok(BAKE);
}

#[test]
fn blobs_go_with_their_source_or_its_skeleton() {
    let project = baked();
    std::fs::rename(project.path("in/deep"), project.path("in/moved")).unwrap();
    project.write("in/a.dae", scene(""));
    project.ok(BAKE).says("2 removed");
    assert_eq!(project.list("out"), ["moved/b.rig"]);
    assert!(!project.path("out/deep").exists());
}

#[test]
fn nothing_else_is_ever_removed() {
    let project = baked();
    project.write("out/mine.rig", project.read("out/a.rig"));
    project.write("other/c.dae", one_joint("c"));
    project.ok("bake other -o out");
    project.ok("bake in/a.dae -o out");
    project.ok("bake in -o out --exclude deep");
    project.write("out/a.rig", "replaced by hand");
    project.remove("in/a.dae");
    project.ok(BAKE).says("0 removed");
    project.remove("in");
    project.run(BAKE).exits(1).says("error[read-failed]");
    assert_eq!(project.list("out"), ["a.rig", "c.rig", "deep/b.rig", "mine.rig"]);
}

#[test]
fn a_missing_folders_blob_is_not_inherited_for_removal() {
    let project = baked();
    project.remove("in");
    project.write("other/a.dae", scene(""));
    project.ok("bake other -o out").says("0 removed");
    assert_eq!(project.list("out"), ["a.rig", "deep/b.rig"]);
}

#[test]
fn an_interrupted_run_gains_no_claim_on_what_it_found() {
    let project = baked();
    project.write("in/prop.dae", scene(""));
    project.write("out/prop.rig", project.read("out/a.rig"));
    let batch = || rigbake::batch::Batch::new().input(project.path("in")).force(true).jobs(1);
    let interrupted = std::panic::AssertUnwindSafe(|| {
        batch().on_progress(|_, _| panic!("interrupted")).bake_into(project.path("out"))
    });
    assert!(std::panic::catch_unwind(interrupted).is_err());
    project.ok(BAKE).says("0 removed");
    assert!(project.path("out/prop.rig").exists());
}

#[test]
fn another_folders_blob_is_replaced_only_by_force() {
    let project = baked();
    project.write("other/a.dae", one_joint("other"));
    project.run("bake other -o out").exits(1).says("error[output-clash]");
    project.ok("bake other -o out --force");
    assert_eq!(labels(&open(&project, "out/a.rig")), ["other"]);
}

#[test]
fn watching_sees_additions_edits_and_deletions() {
    let project = Project::with(&[("in/a.dae", &one_joint("a"))]);
    let _watcher = project.start("bake in -o out --watch");
    wait_until(|| project.path("out/a.rig").exists());
    project.write("in/new/b.dae", one_joint("b"));
    wait_until(|| project.path("out/new/b.rig").exists());
    project.write("in/a.dae", one_joint("edited"));
    wait_until(|| labels(&open(&project, "out/a.rig")) == ["edited"]);
    project.write("in/rigbake.toml", "up = 'z'");
    wait_until(|| open(&project, "out/a.rig").rig().skeleton().up_axis() == rigbake::UpAxis::Z);
    // The pause lets the run above end, so that only the watch on the subfolder can see this.
    std::thread::sleep(std::time::Duration::from_millis(500));
    project.write("in/new/b.dae", one_joint("deep"));
    wait_until(|| labels(&open(&project, "out/new/b.rig")) == ["deep"]);
    project.remove("in/new");
    wait_until(|| !project.path("out/new/b.rig").exists());
}
