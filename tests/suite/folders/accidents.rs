//! Whatever interrupts a run, blobs stay whole and the next run is right.

use std::process::{Child, Stdio};

use super::{one_joint, open};
use crate::support::project::{Project, wait_until};
use crate::support::{labels, sample_text};

const BAKE: &str = "bake in -o out";
const FILES: usize = 60;

fn fill(project: &Project, name: &str) {
    (0..FILES).for_each(|file| project.write(&format!("in/{file:02}.dae"), one_joint(name)));
}

fn start(project: &Project) -> Child {
    project.command(BAKE).stderr(Stdio::null()).spawn().unwrap()
}

#[track_caller]
fn assert_all(project: &Project, name: &str) {
    assert_eq!(
        project.list("out"),
        (0..FILES).map(|file| format!("{file:02}.rig")).collect::<Vec<_>>()
    );
    project
        .list("out")
        .iter()
        .for_each(|blob| assert_eq!(labels(&open(project, &format!("out/{blob}"))), [name]));
}

#[test]
fn a_killed_run_is_made_good_even_if_sources_went_meanwhile() {
    for written in (0..FILES).step_by(6) {
        let project = Project::with(&[("in/extra.dae", &(one_joint("first") + &" ".repeat(99)))]);
        fill(&project, "old");
        let mut run = start(&project);
        wait_until(|| project.path("out").exists() && project.list("out").len() >= written);
        run.kill().and_then(|()| run.wait()).unwrap();
        for blob in project.list("out").iter().filter(|name| name.ends_with(".rig")) {
            open(&project, &format!("out/{blob}"));
        }
        project.remove("in/extra.dae");
        fill(&project, "newer");
        project.ok(BAKE);
        assert_all(&project, "newer");
    }
}

#[test]
fn runs_at_the_same_time_take_turns() {
    let project = Project::with(&[]);
    fill(&project, "a");
    for mut run in [(); 4].map(|()| start(&project)) {
        assert!(run.wait().unwrap().success());
    }
    assert_all(&project, "a");
    project.ok(BAKE).says("0 converted");
}

#[test]
fn a_damaged_manifest_only_costs_time() {
    let project = Project::with(&[]);
    fill(&project, "a");
    project.ok(BAKE);
    let manifest = project.read("out/.rigbake-manifest");
    let flipped = [&manifest[..99], &[!manifest[99]], &manifest[100..]].concat();
    for damaged in [&[][..], &manifest[..manifest.len() / 2], &flipped] {
        project.write("out/.rigbake-manifest", damaged);
        project.ok(BAKE).says("60 converted");
        assert_all(&project, "a");
    }
}

#[test]
#[cfg(unix)]
fn a_full_disk_keeps_the_old_blob() {
    let project = Project::with(&[("in/a.dae", &one_joint("old"))]);
    project.ok(BAKE);
    project.write("in/a.dae", sample_text("characters/humanoid"));
    // A limit on file size fails a write partway, as a full disk does. At 0 the manifest fails too.
    for blocks in [0, 8] {
        project
            .shell(&format!("trap '' XFSZ; ulimit -f {blocks}; rigbake {BAKE}"))
            .exits(1)
            .says("error[write-failed]");
        assert_eq!(project.list("out"), ["a.rig"]);
        assert_eq!(labels(&open(&project, "out/a.rig")), ["old"]);
    }
    project.ok(BAKE).says("1 converted");
}

#[test]
#[cfg(unix)]
fn a_read_only_output_fails_only_when_there_is_something_to_write() {
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;

    use crate::support::project::{Run, binary};

    let project = Project::with(&[("in/a.dae", &one_joint("old"))]);
    project.ok(BAKE);
    project
        .shell(&format!("cp '{}' copy; chmod -R a+rX .; chmod -R a-w out", binary().display()))
        .exits(0);
    let as_user = || {
        let mut command = project.program(project.path("copy"));
        // Permissions do not bind root.
        if project.path("in").metadata().unwrap().uid() == 0 {
            command.uid(65534);
        }
        Run::of(command.args(BAKE.split(' ')))
    };
    as_user().exits(0).says("1 unchanged");
    project.write("in/a.dae", one_joint("newer"));
    as_user().exits(1).says("error[write-failed]");
    assert_eq!(labels(&open(&project, "out/a.rig")), ["old"]);
    project.shell("chmod -R u+w out").exits(0);
    project.ok(BAKE).says("1 converted");
}

#[test]
fn a_report_or_depfile_never_takes_the_place_of_an_input() {
    let project = Project::with(&[("a.dae", &one_joint("a")), ("b.xml", &one_joint("b"))]);
    project.run("bake -o out --report a.dae b.xml").exits(2);
    project.run("bake b.xml -o b.rig --depfile b.xml").exits(2);
    assert_eq!([project.text("a.dae"), project.text("b.xml")], [one_joint("a"), one_joint("b")]);
}
