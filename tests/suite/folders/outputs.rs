//! No output costs the user a file.
#![cfg(unix)]

use super::{one_joint, open};
use crate::support::dae::scene;
use crate::support::project::{Project, wait_until};
use crate::support::*;

#[test]
fn no_output_lands_on_an_input_under_any_name() {
    let source = one_joint("a");
    let project = Project::with(&[
        ("a.xml", &source),
        ("b.rig", &source),
        ("c.svg", &source),
        ("data.html", &source),
        ("settings", "up = 'z'"),
    ]);
    project.shell("mkdir in out; ln -s ../data.html in/d.dae; ln -s a.xml link.rig; ln -s ../data.html out/d.rig").exits(0);
    for command in [
        "bake a.xml -o x.rig --report ./a.xml",
        "bake a.xml -o x.rig --config settings --depfile in/../settings",
        "bake a.xml -o link.rig",
        "bake b.rig -o ./b.rig",
        "bake in -o other --report data.html",
        "bake in -o out --force",
        "preview c.svg -o c.svg",
        "preview a.xml --from c.svg -o c.svg",
        "preview in -o data.html",
    ] {
        assert_ne!(project.run(command).status, Some(0), "{command}");
        assert_eq!(
            ["a.xml", "b.rig", "c.svg", "data.html", "out/d.rig"].map(|file| project.text(file)),
            [&source[..]; 5],
            "{command}"
        );
        assert_eq!(project.text("settings"), "up = 'z'");
    }
}

#[test]
fn a_foreign_file_is_replaced_only_by_force() {
    let project = Project::with(&[
        ("in/a.dae", &one_joint("a")),
        ("in/b.dae", &one_joint("b")),
        ("out/a.rig", "another tool's"),
        ("out/b.rig", ""),
    ]);
    for _ in 0..2 {
        project
            .run("bake in -o out")
            .exits(1)
            .says("a.rig: error[output-clash]")
            .says("--force")
            .says("1 failed");
        assert_eq!(project.text("out/a.rig"), "another tool's");
    }
    project.ok("bake in -o out --force");
    assert_eq!(labels(&open(&project, "out/a.rig")), ["a"]);
}

#[test]
fn a_report_to_an_open_file_appends() {
    let project = Project::with(&[("a.dae", &one_joint("a")), ("log", "before\n")]);
    project.shell("rigbake bake a.dae -o out --report /dev/stdout >> log; rigbake bake a.dae -o out --report /dev/fd/3 3>> log").exits(0);
    let log = project.text("log");
    assert_eq!((log.lines().next(), log.matches("\"success\"").count()), (Some("before"), 2));
}

#[test]
fn an_empty_input_folder_removes_nothing_unless_forced() {
    let project = Project::with(&[("in/a.dae", &one_joint("a")), ("more/b.dae", &one_joint("b"))]);
    project.ok("bake in more -o out");
    project.shell("rm in/a.dae; ln -s someone@host.1 'in/.#a.dae'").exits(0);
    for inputs in ["in", "in more"] {
        project
            .ok(&format!("bake {inputs} -o out"))
            .says("warning[no-sources]: no .dae or .zae file was found")
            .says("--force")
            .says("0 removed");
    }
    project.ok("check in").says("no .dae, .zae or .rig file was found\n");
    project.ok("bake in -o out --force").says("1 removed");
    assert_eq!(project.list("out"), ["b.rig"]);
}

#[test]
fn skipped_files_can_be_listed() {
    let project =
        Project::with(&[("in/a.dae", &one_joint("a")), ("in/rock.dae", &scene("<node/>"))]);
    project.ok("bake in -o out").says("skipped 1 file").says("--verbose");
    project.ok("bake in -o out --verbose").says("rock.dae: skipped: no node is a joint");
}

#[test]
fn watching_follows_any_input_and_ignores_other_files() {
    let project =
        Project::with(&[("store/model.bin", &one_joint("first")), ("in/b.dae", &one_joint("b"))]);
    project
        .shell("ln -s store/model.bin hero.xml; ln -s ../store/model.bin in/linked.dae")
        .exits(0);
    let _watchers = ["bake hero.xml -o hero.rig --watch", "bake in -o out --watch"]
        .map(|command| project.start(command));
    let blobs = ["hero.rig", "out/linked.rig"];
    wait_until(|| blobs.iter().all(|blob| project.path(blob).exists()));
    wait_until(|| {
        // The edit is repeated, since the watch on a link's target starts after the first bake.
        if project.modified("store/model.bin").elapsed().is_ok_and(|age| age.as_secs() >= 1) {
            project.write("store/model.bin", one_joint("second"));
        }
        for noise in ["in/log", "store/log"] {
            project.write(noise, "noise");
            project.remove(noise);
        }
        blobs.iter().all(|blob| labels(&open(&project, blob)) == ["second"])
    });
}

#[test]
#[ignore = "needs make"]
fn make_rebuilds_when_a_configuration_is_deleted() {
    let rules = "a.rig: a.dae\n\trigbake bake $< -o $@ --depfile a.d\n-include a.d\n";
    let project = Project::with(&[
        ("Makefile", rules),
        ("a.dae", &one_joint("a")),
        ("rigbake.toml", "source-unit = 2"),
    ]);
    project.shell("make; rm rigbake.toml; make").exits(0);
    assert_eq!(open(&project, "a.rig").skeleton().meters_per_unit(), 1.0);
}
