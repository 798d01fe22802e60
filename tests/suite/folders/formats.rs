//! Which formats a folder gives.

use crate::support::dae::{arm, scene};
use crate::support::project::Project;

const BVH: &str = "HIERARCHY\nROOT a\n{\nOFFSET 0 0 0\nCHANNELS 1 Xposition\n}\nMOTION\nFrames: 2\nFrame Time: 1\n0\n1\n";

fn mixed() -> Project {
    Project::with(&[("art/hero.dae", &scene(&arm())), ("art/a.bvh", BVH), ("art/moves/b.BVH", BVH)])
}

#[test]
fn a_folder_gives_collada_and_counts_the_other_files() {
    let project = mixed();
    project.run("bake art -o out").exits(0).says("1 converted").says("2 other files passed over");
    project.run("bake art/moves -o none").exits(0).says("--formats all");
    // The choice of formats is no setting of a blob.
    project.run("bake art -o out --formats all").exits(0).says("2 converted, 1 unchanged");
    project.run("bake art -o out --formats bvh").exits(0).says("2 unchanged").says("0 removed");
    project.run("bake art -o out --formats obj").exits(2).says("\"obj\" is no format");
}

#[test]
fn a_rule_can_add_a_format_for_some_files() {
    let project = mixed();
    project.write("art/rigbake.toml", "[[files]]\nglob = 'moves/*'\nformats = ['dae', 'bvh']");
    project.run("bake art -o out").exits(0).says("2 converted").says("1 other file passed over");
}

#[test]
fn two_formats_of_one_name_are_an_error_that_names_both() {
    let project = mixed();
    project.write("art/hero.bvh", BVH);
    let run = project.run("bake art -o out --formats all");
    run.exits(1).says("hero.bvh").says("hero.dae").says("leave its format out of `formats`");
}
