//! The page in a real browser. `scenarios.cjs` has the steps of each scenario.
//!
//! `NODE_PATH` must lead to the npm package `puppeteer-core`. `BROWSER=firefox` takes that in place of Chromium.
#![cfg(unix)]

use crate::support::dae::{animated, arm, joint, keys, node, scene};
use crate::support::project::{Project, Run};
use crate::support::{case, files_below, read, repository, sample_text};

/// Runs scenarios on `page.html`.
fn browse(project: &Project, scenarios: &str) {
    let driver = repository("tests/suite/commands/browser.cjs");
    Run::of(project.program("node").arg(driver).args(scenarios.split(' '))).exits(0).says("passed");
}

#[test]
#[ignore = "needs chromium"]
fn a_page_of_a_thousand_files_filters_orbits_highlights_and_plays() {
    let markup = "&lt;img src=x onerror=document.title=1>";
    let project = Project::with(&[
        (
            "in/<img src=x>.dae",
            &scene(&joint(markup, &format!("<instance_node url='#{markup}!'/>"))),
        ),
        ("in/broken.dae", "<COLLADA>"),
        ("in/prop.dae", &scene(&node("crate", ""))),
        ("in/swing.dae", &animated(&keys("arm/r.ANGLE", "0 2", "0 90"), &arm())),
        ("in/x y.dae", &scene(&joint("blank", ""))),
        ("in/x+y.dae", &scene(&joint("plus", ""))),
    ]);
    (6..1000).for_each(|file| project.write(&format!("in/crowd/{file}.dae"), scene(&arm())));
    project.run("preview in -o page.html").exits(1).says("1000 cards");
    browse(&project, "crowd filter links");
}

#[test]
#[ignore = "needs chromium"]
fn a_character_can_be_reviewed_with_a_mouse_with_keys_and_on_small_screens() {
    let project = Project::with_samples();
    project.ok("preview samples --meshes -o page.html");
    browse(&project, "character joints clips small phone");
}

#[test]
#[ignore = "needs chromium"]
fn a_twist_shows_in_the_axes_of_the_chosen_joint() {
    let link = |inside: String, name| joint(name, &format!("<translate>1 0 0</translate>{inside}"));
    let chain = ["d", "c", "b", "a"].into_iter().fold(String::new(), link);
    let shaft = joint("shaft", &format!("<rotate sid='r'>1 0 0 0</rotate>{chain}"));
    let project =
        Project::with(&[("a.dae", &animated(&keys("shaft/r.ANGLE", "0 2", "0 90"), &shaft))]);
    project.ok("preview a.dae -o page.html");
    browse(&project, "twist");
}

/// The page plays the clip of `small.dae` on `large.dae` from the same frames.
#[test]
#[ignore = "needs chromium"]
fn the_page_puts_joints_and_vertices_where_the_runtime_does() {
    let humanoid = sample_text("characters/humanoid");
    let project = Project::with(&[
        ("in/small.dae", &humanoid),
        ("in/large.dae", &humanoid),
        ("in/morph.dae", &case("reading/morph-anim")),
        (
            "in/rigbake.toml",
            "up = 'y'\nmeters = true\n[[files]]\nglob = 'large.dae'\nsource-unit = 1.5",
        ),
    ]);
    project.ok("preview in --meshes -o page.html");
    assert!(project.text("page.html").contains("\"copied\":["));
    let expected = [
        ("small.dae", "clip small", "--clip #0"),
        ("large.dae", "small from small.dae", "--from in/small.dae"),
        ("morph.dae", "clip morph", "--clip #0"),
    ]
    .map(|(rig, clip, flags)| {
        let posed =
            project.ok(&format!("pose in/{rig} {flags} --time 0.5 --json --vertices")).json();
        serde_json::json!({ "rig": rig, "clip": clip, "posed": posed })
    });
    project.write("expected.json", serde_json::json!(expected).to_string());
    browse(&project, "runtime");
}

#[test]
#[ignore = "needs chromium"]
fn materials_are_drawn_as_an_engine_would() {
    let project = Project::with(&[]);
    for name in ["cut-out", "emission-color", "mirrored", "blender"] {
        for file in files_below(&repository(&format!("tests/cases/materials/{name}"))) {
            project.write(
                &format!("in/{}", file.file_name().unwrap().display()),
                std::fs::read(&file).unwrap(),
            );
        }
    }
    let red_square = read("tests/cases/reading/morph-anim.dae");
    let mut rules = String::new();
    for (name, settings) in [
        ("front", "double-sided = false"),
        ("both", "double-sided = true"),
        ("half", "opacity = 0.5"),
        ("unlit", "unlit = true"),
    ] {
        project.write(&format!("in/{name}.dae"), &red_square);
        rules +=
            &format!("[[files]]\nglob = '{name}.dae'\nmaterial-settings = [{{ {settings} }}]\n");
    }
    let grey = project.text("in/vertex-colors.dae");
    project.write("in/green-vertices.dae", grey.replace("0.4862745 0.4862745 0.4862745", "0 1 0"));
    project.write("in/solid.dae", project.read("in/cut-out.dae"));
    rules += "[[files]]\nglob = 'solid.dae'\nmaterial-settings = [{ alpha-mode = 'opaque' }]\n";
    project.write("in/rigbake.toml", rules);
    project.ok("preview in --meshes -o page.html");
    browse(&project, "materials");
}
