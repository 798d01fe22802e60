//! Small files stay cheap.
#![cfg(target_os = "linux")]

use super::{BAKE, textured};
use crate::support::dae::{archive, each, file, joint};
use crate::support::project::Project;

/// As Valgrind counts them, so a busy machine gives the same answer.
fn instructions(project: &Project, arguments: &str) -> u64 {
    let count = "valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=counts";
    project.shell(&format!("{count} rigbake {arguments} -j 1")).exits(0);
    project.text("counts").rsplit_once("summary:").unwrap().1.trim().parse().unwrap()
}

/// Ten times the images may take 15 times the work, which leaves room for sorting.
#[track_caller]
fn assert_linear(commands: &[&str], fill: impl Fn(&Project, usize)) {
    let projects = [100, 1000].map(|size| {
        let project = Project::with(&[]);
        fill(&project, size);
        project
    });
    for command in commands {
        let [small, large] = projects.each_ref().map(|project| instructions(project, command));
        assert!(large < 15 * small, "{command}: {small} instructions grew to {large}");
    }
}

#[test]
#[ignore = "needs Valgrind, and RIGBAKE to name an optimised build"]
fn an_archive_of_many_images() {
    assert_linear(&[BAKE, BAKE, "preview in --meshes -o page.html"], |project, count| {
        let names: Vec<_> = (0..count).map(|n| format!("{n}/d.png")).collect();
        let paths: Vec<_> = names.iter().map(|name| format!("C:/art/{name}")).collect();
        let source = textured(&Vec::from_iter(paths.iter().map(String::as_str)));
        let mut entries: Vec<_> = names.iter().map(|name| (&**name, name.as_bytes())).collect();
        entries.push(("a.dae", source.as_bytes()));
        project.write("in/a.zae", archive(&entries));
    });
}

#[test]
#[ignore = "needs Valgrind, and RIGBAKE to name an optimised build"]
fn many_folders_with_one_name_for_their_image() {
    assert_linear(&[BAKE, BAKE], |project, count| {
        for n in 0..count {
            project.write(&format!("in/{n}/a.dae"), textured(&["C:/art/diffuse.png"]));
            if n % 4 > 0 {
                project.write(&format!("in/{n}/diffuse.png"), n.to_string());
            }
        }
    });
}

#[test]
#[ignore = "needs RIGBAKE to name an optimised build"]
fn a_mesh_that_is_placed_very_often_is_not_shown() {
    let points = each(9000, |n| format!("{n} {} 0 ", n % 3 / 2));
    let geometry = format!(
        "<library_geometries><geometry id='g'><mesh><source id='p'><float_array>{points}</float_array></source>\
         <vertices id='v'><input semantic='POSITION' source='#p'/></vertices><triangles>\
         <input semantic='VERTEX' source='#v' offset='0'/><p>{}</p></triangles></mesh></geometry></library_geometries>",
        each(9000, |n| format!("{n} "))
    );
    let source = file(&geometry, &joint("a", &"<instance_geometry url='#g'/>".repeat(12_000)));
    let project = Project::with(&[("a.dae", &source)]);
    let confined = |command| project.shell(&format!("ulimit -v 262144; rigbake {command}"));
    confined("pose a.dae --json --vertices").exits(1).says("error[limit]").lacks("world");
    confined("preview a.dae --meshes -o a.html").exits(0).says("left out");
    assert!(project.text("a.html").contains("the meshes (no room)"));
}

#[test]
fn an_image_of_very_many_pixels_is_not_decoded() {
    // Only a TGA's header: true colour, 22,000 pixels a side.
    let [low, high] = 22_000_u16.to_le_bytes();
    let project = Project::with(&[("in/a.dae", &textured(&["s.tga"]))]);
    project.write("in/s.tga", [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, low, high, low, high, 24, 0]);
    project.ok("preview in --meshes -o a.html");
    assert!(project.text("a.html").contains("past the limit of 67108864 pixels"));
}
