//! The SVG picture, and the text of the page.

use crate::support::dae::{file, joint, scene};
use crate::support::project::Project;

/// The joints' places in one view of a picture.
fn dots(svg: &str, view: &str) -> Vec<[f32; 2]> {
    let tree = roxmltree::Document::parse(svg).unwrap();
    let view = tree.descendants().find(|node| node.attribute("id") == Some(view)).unwrap();
    let circles = view.children().filter(|node| node.has_tag_name("circle"));
    circles
        .map(|circle| ["cx", "cy"].map(|name| circle.attribute(name).unwrap().parse().unwrap()))
        .collect()
}

#[test]
fn the_picture_is_upright_whatever_the_up_axis() {
    for (axis, up) in [("X_UP", "1 0 0"), ("Y_UP", "0 1 0"), ("Z_UP", "0 0 1")] {
        let nodes = joint("foot", &joint("head", &format!("<translate>{up}</translate>")));
        let project = Project::with(&[(
            "a.dae",
            &file(&format!("<asset><up_axis>{axis}</up_axis></asset>"), &nodes),
        )]);
        project.ok("preview a.dae -o a.svg");
        for view in ["front", "side"] {
            let [foot, head] = dots(&project.text("a.svg"), view)[..] else { panic!("two joints") };
            assert!(head[0] == foot[0] && head[1] < foot[1] - 100.0, "{axis}");
        }
    }
}

#[test]
fn the_rest_pose_a_bind_pose_and_a_clip_are_drawn() {
    let project = Project::with_samples();
    let draw = |arguments: &str| {
        project.ok(&format!("preview samples/{arguments} -o a.svg"));
        dots(&project.text("a.svg"), "front")
    };
    assert_ne!(draw("scenes/duel.dae"), draw("scenes/duel.dae --bind-pose=troll-skin"));
    assert_ne!(
        draw("characters/maya/crane.dae"),
        draw("characters/maya/crane.dae --clip lift --time 1")
    );
}

#[test]
fn names_stay_text() {
    let name = "</script><script>\"&]]>";
    let spelled = name.replace('&', "&amp;").replace('<', "&lt;");
    let project = Project::with(&[("a&b.dae", &scene(&joint(&spelled, "")))]);
    project.ok("preview a&b.dae -o a.svg");
    let svg = project.text("a.svg");
    assert!(
        roxmltree::Document::parse(&svg)
            .unwrap()
            .descendants()
            .any(|node| node.text() == Some(name))
    );
    assert!(dots(&svg, "side")[0].iter().all(|number| number.is_finite()));
    project.ok("preview . -o a.html");
    assert_eq!(project.text("a.html").matches("</script>").count(), 2);
}
