//! The SVG picture, and the text of the page.

use crate::support::dae::{animated, arm, each, file, joint, keys, scene};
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
fn a_retargeted_clip_is_drawn_as_on_a_body_with_the_clips_own_names() {
    let project = Project::with_samples();
    let body = project.text("samples/characters/humanoid.dae");
    // The names keep their lengths, because the labels' width moves the figures.
    project.write("renamed.dae", body.replace("Left", "L___").replace("Right", "R____"));
    let draw = |arguments: &str| {
        project
            .ok(&format!("preview {arguments} --from samples/clips/run.dae --time 0.2 -o a.svg"));
        ["front", "side"].map(|view| dots(&project.text("a.svg"), view)).concat()
    };
    let expected = draw("samples/characters/humanoid.dae");
    let most_pixels_off = |drawn: Vec<[f32; 2]>| {
        assert_eq!(drawn.len(), expected.len());
        let distances = drawn.iter().zip(&expected).map(|(a, b)| (a[0] - b[0]).hypot(a[1] - b[1]));
        distances.fold(0.0, f32::max)
    };
    assert!(most_pixels_off(draw("renamed.dae --retarget")) < 1.0);
    // Without the flag, the verdict asks for the same.
    assert!(most_pixels_off(draw("renamed.dae")) < 1.0);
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
    // The card's data, its skeleton, and the page's script.
    assert_eq!(project.text("a.html").matches("</script>").count(), 3);
}

#[test]
fn a_card_counts_a_warning_and_says_what_to_do() {
    let nowhere = "<instance_node url='#a'/><instance_node url='#b'/>";
    let project = Project::with(&[("a.dae", &scene(&joint("root", nowhere)))]);
    project.ok("preview a.dae -o a.html");
    let page = project.text("a.html");
    assert!(page.contains("warning[missing-reference] 2 times"));
    assert!(page.contains("What to do: Check that no joints"));
}

#[test]
fn a_card_has_the_notes_of_check() {
    let project = Project::with_samples();
    project.ok("preview samples/characters/humanoid.dae --source-unit 0.01 -o a.html");
    assert!(project.text("a.html").contains("note: it measures 0.01"));
}

#[test]
fn a_menu_has_the_clips_that_fit_and_those_of_from() {
    let swing = animated(&keys("arm/r.ANGLE", "0 2", "0 90"), &arm());
    let project = Project::with(&[
        ("in/arm.dae", &scene(&arm())),
        ("in/other.dae", &scene(&joint("wheel", ""))),
        ("in/swing.dae", &swing),
        ("extra.dae", &swing),
    ]);
    project.ok("preview in --from extra.dae -o a.html");
    let page = project.text("a.html");
    let card =
        |name: &str| page.lines().find(|line| line.contains(&format!("<h2>{name}"))).unwrap();
    assert!(card("arm.dae").contains("\"swing from swing.dae\""));
    assert!(card("arm.dae").contains("\"extra from extra.dae\""));
    assert!(!card("other.dae").contains(" from "));
    assert!(!card("swing.dae").contains("from swing.dae"));
    project.ok("preview in/other.dae --from extra.dae -o a.html").says("no clip of extra.dae");
    project.run("preview in --from extra.dae --time 1 -o a.html").exits(2);
}

#[test]
fn a_partial_fit_is_marked_and_a_clip_that_moves_almost_nothing_is_not_offered() {
    let bone = |name: &str| joint(name, "<translate sid='t'>0 1 0</translate>");
    let body = arm() + &each(30, |n| bone(&format!("spike{n}x")));
    let curves = keys("arm/t.Z", "0 1", "0 4") + &keys("tail/t.Z", "0 1", "0 4");
    let project = Project::with(&[
        ("in/body.dae", &scene(&body)),
        ("in/wag.dae", &animated(&curves, &(body.clone() + &bone("tail")))),
        ("in/twitch.dae", &animated(&keys("spike1x/t.Z", "0 1", "0 4"), &body)),
    ]);
    project.ok("preview in -o a.html");
    let page = project.text("a.html");
    assert!(page.contains("wag from wag.dae, partly fits") && page.contains("out of place: tail."));
    assert!(!page.contains("from twitch.dae"));
}

#[test]
fn only_what_the_page_lacks_has_the_status_left_out() {
    let project = Project::with_samples();
    project.remove("samples/characters/humanoid.png");
    project.write("samples/unplaced.dae", crate::support::case("reading/unplaced-skin"));
    project
        .ok("preview samples --meshes -o a.html")
        .says("was left out")
        .says("left out for 1 file");
    assert_eq!(project.text("a.html").matches("left out\"><div").count(), 1);
}

#[test]
fn a_clip_is_retargeted_for_a_body_with_other_names() {
    let project = Project::with_samples();
    let body = project.text("samples/characters/humanoid.dae");
    project.write("samples/renamed.dae", body.replace("Left", "L_").replace("Right", "R_"));
    project.ok("preview samples -o a.html");
    let page = project.text("a.html");
    let card = page.lines().find(|line| line.contains("<h2>renamed.dae")).unwrap();
    assert!(card.contains("wave from clips/wave.dae, retargeted"));
}

#[test]
fn a_from_file_inside_the_folder_is_in_each_menu_once() {
    let project = Project::with_samples();
    let body = project.text("samples/characters/humanoid.dae");
    project.write("samples/renamed.dae", body.replace("Left", "L_").replace("Right", "R_"));
    project.ok("bake samples/clips/run.dae -o run.rig");
    for (from, name) in [("samples/scenes/../clips/run.dae", "run.dae"), ("run.rig", "run.rig")] {
        project.ok(&format!("preview samples --from {from} -o a.html"));
        let page = project.text("a.html");
        let runs = |file: &str| {
            let card = page.lines().find(|line| line.contains(&format!("<h2>{file}"))).unwrap();
            Vec::from_iter(card.split('"').filter(|text| text.starts_with("run from ")))
        };
        assert_eq!(runs("characters/humanoid.dae"), [format!("run from {name}")]);
        assert_eq!(runs("renamed.dae"), [format!("run from {name}, retargeted")]);
        assert_eq!(runs("clips/run.dae"), [""; 0]);
    }
}

#[test]
fn only_images_inside_the_input_are_embedded() {
    let project = Project::with_samples();
    let source = project.text("samples/characters/humanoid.dae");
    let image = project.read("samples/characters/humanoid.png");
    let page = || {
        project.ok("preview in --meshes -o a.html");
        project.text("a.html")
    };
    project.write("in/a.dae", source.replace("humanoid.png", "../humanoid.png"));
    project.write("humanoid.png", &image);
    let outside = page();
    assert!(!outside.contains("data:image/") && outside.contains("(no usable file was found)"));

    project.remove("humanoid.png");
    project.write("in/maps/humanoid.png", "no image");
    let broken = page();
    assert!(!broken.contains("data:image/") && broken.contains("(it is damaged"));

    project.write("in/maps/humanoid.png", &image);
    project.write("in/b.dae", &source);
    assert_eq!(page().matches("data:image/").count(), 1);
}
