//! `rigbake.toml`.

use super::open;
use crate::support::dae::{animated, arm, joint, keys, scene};
use crate::support::project::{Project, Run};
use crate::support::*;

fn configured(config: &str) -> Project {
    let text = animated(&keys("arm/t.Y", "0 4", "0 4"), &arm());
    Project::with(&[
        ("in/a.dae", &text),
        ("in/max/b.dae", &text),
        ("in/max/c.dae", &text),
        ("in/rigbake.toml", config),
    ])
}

#[test]
fn later_rules_win_and_flags_win_over_all() {
    let project = configured(
        "meters = true\nsource-unit = 2\n\
         [[files]]\nglob = 'max'\nsource-unit = 3\ncuts = [{ name = 'end', start = 3, end = 4 }]\n\
         [[files]]\nglob = ['c.dae']\nexclude = true",
    );
    let lengths =
        || ["out/a.rig", "out/max/b.rig"].map(|blob| origin(rest(&open(&project, blob), "tip")).x);
    project.ok("bake in -o out");
    assert_eq!(project.list("out"), ["a.rig", "max/b.rig"]);
    assert_eq!(lengths(), [2.0, 3.0]);
    assert_eq!(open(&project, "out/max/b.rig").rig().find_clip("end").unwrap().start(), 3.0);
    project.ok("bake in -o out --source-unit 5");
    assert_eq!(lengths(), [5.0, 5.0]);
    project.write("other.toml", "meters = true\n[[files]]\nglob = 'in/max/*'\nsource-unit = 7");
    project.ok("bake in/max/b.dae -o named.rig --config other.toml");
    assert_eq!(origin(rest(&open(&project, "named.rig"), "tip")).x, 7.0);
}

#[test]
fn a_file_or_subfolder_converts_as_it_does_with_its_folder() {
    let project = configured(
        "meters = true\n[[files]]\nglob = 'max/b.dae'\nsource-unit = 3\n[[files]]\nglob = 'a.dae'",
    );
    project.ok("bake in/max/b.dae -o named.rig --depfile named.d");
    assert_eq!(
        project.text("named.d"),
        "named.rig: in/max/b.dae in/rigbake.toml\nin/rigbake.toml:\n"
    );
    project.ok("bake in/max -o sub --strict");
    Run::of(project.command("bake b.dae -o inside.rig").current_dir(project.path("in/max")))
        .exits(0);
    for blob in ["named.rig", "sub/b.rig", "in/max/inside.rig"] {
        assert_eq!(origin(rest(&open(&project, blob), "tip")).x, 3.0);
    }
}

#[test]
fn a_fault_is_an_error_at_its_line() {
    for (line, cause) in [
        ("metres = true", "unknown field `metres`"),
        ("up = 'w'", "expected \"x\""),
        ("source-unit = -1", "must be a positive number"),
        ("cuts = [{ name = 'a', start = 2, end = 1 }]", "cannot run from 2 to 1"),
        ("cuts = [{ name = 'a', begin = 2 }]", "unknown field `begin`"),
        ("allow = ['truncated']", "only warnings"),
        ("allow = ['nothing']", "no warning has the code"),
        ("glob = 3", "error[bad-option]"),
        ("[files.clip-settings]", "write `[[files.clip-settings]]`"),
        ("cuts = { name = 'a', start = 0, end = 1 }", "expected a list in square brackets"),
        ("root = ", "error[bad-option]"),
    ] {
        let project = configured(&format!("[[files]]\nglob = '*'\n{line}\n"));
        project.run("bake in -o out").exits(1).says("rigbake.toml:3:").says(cause);
        assert!(project.list("out").is_empty());
    }
}

#[test]
fn a_rule_in_single_brackets_is_told_to_double_them() {
    let project = configured("meters = true\n[files]\nglob = '*'\n");
    project.run("bake in -o out").exits(1).says("rigbake.toml:2:1:").says("write `[[files]]`");
}

#[test]
fn a_rule_or_glob_without_effect_is_reported() {
    let project = configured("\n[[files]]\nglob = 'maya'\nmeters = true");
    project.ok("bake in -o out").says("rigbake.toml:2:1: warning[unused-config]");
    project.ok("bake in -o out --include in/max").says("in: warning[no-sources]");
}

#[test]
fn an_inner_file_adds_to_an_outer_one() {
    let project = configured("meters = true\nsource-unit = 2");
    project.write("in/max/rigbake.toml", "[[files]]\nglob = '/b.dae'\nsource-unit = 3");
    project.ok("bake in -o out --strict");
    project.ok("bake in/max/b.dae -o alone.rig");
    let length = |blob| origin(rest(&open(&project, blob), "tip")).x;
    assert_eq!(
        ["out/a.rig", "out/max/b.rig", "out/max/c.rig", "alone.rig"].map(length),
        [2.0, 3.0, 2.0, 3.0]
    );
}

#[test]
fn a_source_that_comes_to_be_excluded_loses_its_blob() {
    let project = configured("");
    project.ok("bake in -o out");
    project.write("in/max/rigbake.toml", "exclude = true");
    project.ok("bake in -o out").says("2 removed");
    assert_eq!(project.list("out"), ["a.rig"]);
}

#[test]
fn a_warning_can_be_accepted_per_glob_and_a_flag_switches_an_option_off() {
    let sloppy = scene(&joint("a", "<translate>1,5 0 0</translate>"));
    let project = Project::with(&[("in/old/a.dae", &sloppy), ("in/b.dae", &sloppy)]);
    project.run("bake in -o out --strict").exits(1).says("2 failed");
    project.run("bake in -o out --strict --allow decimal-comma=old").exits(1).says("1 failed");
    project.write(
        "in/rigbake.toml",
        "meters = true\nsource-unit = 2\n[[files]]\nglob = 'b.dae'\nallow = ['decimal-comma']",
    );
    project.ok("bake in -o out --strict --allow decimal-comma=old").says("0 warnings");
    project.run("bake in -o out --strict --allow lost-motion").exits(1).says("1 failed");
    assert_eq!(origin(rest(&open(&project, "out/b.rig"), "a")).x, 3.0);
    project.ok("bake in -o out --strict --allow decimal-comma --no-meters");
    assert_eq!(origin(rest(&open(&project, "out/b.rig"), "a")).x, 1.5);
    project.run("bake in -o out --allow truncated").exits(2);
}

#[test]
fn globs_ignore_case_in_any_script_and_a_backslash_escapes() {
    let figure = scene(&joint("a", ""));
    let project = Project::with(&[
        ("in/ГЕРОЙ.dae", &figure),
        ("in/ΟΔΟΣ.dae", &figure),
        ("in/[a].dae", &figure),
        ("in/a.dae", &figure),
    ]);
    project.ok("bake in -o out --include герой.* --include οδος.dae --include \\[a\\].dae");
    assert_eq!(project.list("out"), ["[a].rig", "ΟΔΟΣ.rig", "ГЕРОЙ.rig"]);
}

#[test]
fn clip_settings_name_a_clip_and_give_it_a_loop_flag_and_events() {
    let settings = |time| {
        format!(
            "clip-settings = [{{ name = 'go', loop = true, events = [{{ name = 'b', time = {time} }}, {{ name = 'a', time = 1 }}] }}]"
        )
    };
    configured(&settings("3"))
        .ok("inspect in/a.dae")
        .says("clip #0 go:")
        .says("; loops; a at 1.000 s; b at 3.000 s");
    configured(&settings("9"))
        .run("bake in -o out")
        .exits(1)
        .says("lies past the clip's end at 4.000 s");
    configured(&settings("-1")).run("bake in -o out").exits(1).says("rigbake.toml:1");
}
