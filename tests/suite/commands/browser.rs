//! The page in headless Chromium. `browser.js` has the steps of each scenario.
#![cfg(unix)]

use crate::support::dae::{animated, arm, joint, keys, node, scene};
use crate::support::project::Project;

/// Opens `page.html` at an address such as `#rig=a.dae`, and runs one scenario in it.
fn browse(project: &Project, scenario: &str, address: &str, width: u32) {
    let driver = format!(
        "<script data-scenario='{scenario}'>{}</script></body>",
        include_str!("browser.js")
    );
    project.write("driven.html", project.text("page.html").replace("</body>", &driver));
    let run = project.shell(&format!(
        r#"[ "$(id -u)" = 0 ] && root=--no-sandbox
        chromium --headless $root --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --user-data-dir=profile --window-size={width},900 \
            --virtual-time-budget=20000 --dump-dom "file://$PWD/driven.html{address}" 2>/dev/null | grep "<title>""#,
    ));
    run.says("<title>passed</title>");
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
    ]);
    (4..1000).for_each(|file| project.write(&format!("in/crowd/{file}.dae"), scene(&arm())));
    project.run("preview in -o page.html").exits(1).says("1000 cards");
    browse(&project, "crowd", "", 1400);
}

#[test]
#[ignore = "needs chromium"]
fn a_link_opens_a_textured_character_with_a_clip_of_another_file() {
    let project = Project::with_samples();
    project.ok("preview samples --meshes -o page.html");
    let address = "#rig=characters/humanoid.dae&clip=wave+from+clips/wave.dae&filter=.dae";
    browse(&project, "character", address, 1400);
    browse(&project, "narrow", address, 600);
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
    browse(&project, "twist", "", 1400);
}

#[test]
#[ignore = "needs chromium"]
fn the_page_puts_joints_and_vertices_where_the_runtime_does() {
    let project = Project::with_samples();
    let file = "samples/characters/humanoid.dae";
    project.ok(&format!("preview {file} --meshes -o page.html"));
    let posed = project.ok(&format!("pose {file} --clip #0 --time 0.5 --json --vertices")).json();
    let expected = format!("<script type='application/json' id='expected'>{posed}</script></body>");
    project.write("page.html", project.text("page.html").replace("</body>", &expected));
    browse(&project, "runtime", "", 1400);
}
