//! Symbolic links among inputs, configurations and outputs.
#![cfg(unix)]

use super::{one_joint, open};
use crate::support::project::Project;

/// `in/linked.v2` leads to `elsewhere`, which holds `a.dae`.
fn linked() -> Project {
    let project =
        Project::with(&[("in/b.dae", &one_joint("b")), ("elsewhere/a.dae", &one_joint("a"))]);
    project.shell("ln -s ../elsewhere in/linked.v2").exits(0);
    project
}

#[test]
fn a_linked_folder_that_is_out_of_reach_keeps_its_blobs() {
    let project = linked();
    project.ok("bake in -o out");
    project.remove("elsewhere");
    project.ok("bake in -o out").says("0 removed");
    project.remove("in/linked.v2");
    project.ok("bake in -o out").says("1 removed");
}

#[test]
fn a_file_behind_a_link_takes_the_rules_of_the_folder_that_it_is_named_through() {
    let project = linked();
    project.write("in/rigbake.toml", "[[files]]\nglob = 'linked.v2/a.dae'\nsource-unit = 5");
    for input in
        ["in/linked.v2/a.dae", "./elsewhere/../in/linked.v2/a.dae --config in/rigbake.toml"]
    {
        project.ok(&format!("bake {input} -o a.rig"));
        assert_eq!(open(&project, "a.rig").rig().skeleton().meters_per_unit(), 5.0);
    }
}

#[test]
fn a_configuration_that_is_out_of_reach_stops_the_run() {
    let project = linked();
    project.shell("ln -s gone elsewhere/rigbake.toml").exits(0);
    project.run("bake in -o out").exits(1).says("rigbake.toml: error[read-failed]");
    assert!(project.list("out").is_empty());
}

#[test]
fn an_output_behind_a_link_is_replaced_whole_or_not_at_all() {
    let project = linked();
    project
        .shell("echo old > real.rig; ln -s real.rig link.rig; ln -s in/b.dae report.json")
        .exits(0);
    project.shell("trap '' XFSZ; ulimit -f 0; rigbake bake in/b.dae -o link.rig").exits(1);
    assert_eq!(project.text("real.rig"), "old\n");
    project.ok("bake in/b.dae -o link.rig");
    assert_eq!(open(&project, "real.rig").rig().skeleton().joint_count(), 1);
    project.run("bake in -o out --report report.json").exits(2);
}
