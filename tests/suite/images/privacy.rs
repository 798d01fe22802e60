//! Nothing that rigbake writes tells how the artist's machine was laid out.

use super::{BAKE, textured};
use crate::support::project::Project;
use crate::support::*;

#[test]
fn no_output_holds_the_artists_name() {
    let paths = [
        "C:\\Users\\annika\\a.png",
        "file:///home/annika/body/d.png",
        "file://localhost/Users/annika/head/d.png",
        "file://annika-pc/share/c.png",
        "../../annika/gone.png",
        "maps/whole.png",
    ];
    let project = Project::with(&[("in/a.dae", &textured(&paths))]);
    let images = ["a.png", "body/d.png", "c.png", "head/d.png", "maps/whole.png"];
    images.iter().for_each(|image| project.write(&format!("in/{image}"), image));
    project.ok(&format!("{BAKE} --report out/report.json")).says("\"gone.png\"");
    project.ok("preview in --meshes -o out/page.html");

    let copies: Vec<_> = project.list("out").into_iter().filter(|f| f.ends_with(".png")).collect();
    assert_eq!(copies, images);
    for file in files_below(&project.path("out")) {
        let text = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        assert!(!text.contains("annika"), "{}", file.display());
    }
}
