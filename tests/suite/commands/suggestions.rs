//! What `rigbake check` opens with, and the rules that it suggests.

use crate::support::dae::{animated, arm, joint, keys, scene};
use crate::support::project::Project;
use crate::support::{case, read, sample_text};

fn lying_giant() -> String {
    sample_text("characters/humanoid")
        .replace("meter=\"1\"", "meter=\"100\"")
        .replace("Z_UP", "Y_UP")
}

/// Appends the suggestions to `in/rigbake.toml`, and returns them.
fn follow_advice(project: &Project, flags: &str) -> String {
    let rules = project.ok(&format!("check in --suggest {flags}")).stdout;
    let own = std::fs::read_to_string(project.path("in/rigbake.toml")).unwrap_or_default();
    project.write("in/rigbake.toml", own + &rules);
    assert_eq!(project.ok(&format!("check in --suggest {flags}")).stdout, "", "after:\n{rules}");
    rules
}

fn clip_names(project: &Project, file: &str) -> Vec<String> {
    let clips = project.ok(&format!("inspect in/{file} --json")).json()["clips"].clone();
    clips.as_array().unwrap().iter().map(|clip| clip["name"].as_str().unwrap().into()).collect()
}

#[test]
fn a_cause_stands_once_however_many_files_have_it() {
    let project = Project::with(&[]);
    for n in 10..40 {
        project
            .write(&format!("in/a{n}.dae"), scene(&joint("root", "<instance_node url='#gone'/>")));
    }
    (0..3).for_each(|n| project.write(&format!("in/b{n}.dae"), lying_giant()));
    project.write("in/c.dae", "<COLLADA>");
    let run = project.run("check in").exits(1);
    let causes: Vec<_> = run.stderr.lines().collect();
    assert!(
        causes[0].contains("error[truncated]") && causes[1].contains("warning[missing-reference]")
    );
    assert_eq!(causes[2], "  likewise in 29 more files: a11.dae, a12.dae, a13.dae and 26 more");
    assert_eq!((causes.len(), run.stdout.matches("note: ").count()), (4, 2));
    let all = project.run("check in --verbose").exits(1);
    assert_eq!(
        (all.stderr.matches("warning[").count(), all.stdout.matches("note: ").count()),
        (30, 6)
    );
}

#[test]
fn clips_are_grouped_by_their_bodies() {
    let project = Project::with(&[("in/hero.dae", &sample_text("characters/humanoid"))]);
    (0..9).for_each(|n| project.write(&format!("in/run{n}.dae"), sample_text("clips/run")));
    assert_eq!(
        project.ok("check in").stdout.replace('\\', "/"),
        "in/run0.dae: clip run0\nin/run1.dae: clip run1\nin/run2.dae: clip run2\n\
         and 6 clips of 6 more files\n  fits in/hero.dae\n\
         in/hero.dae: clip hero\n  fits only its own body, unless it is retargeted\n"
    );
}

#[test]
fn the_rules_mend_every_note_and_share_their_globs() {
    let humanoid = sample_text("characters/humanoid");
    let project = Project::with(&[
        ("in/old [1]/a.dae", &lying_giant()),
        ("in/old [1]/b.DAE", &lying_giant()),
        ("in/a.dae", &lying_giant()),
        ("in/fine/a.dae", &humanoid),
        ("in/heap.dae", &case("reading/collapsed-rest-pose")),
        ("in/leaf.dae", &read("tests/cases/materials/blender/linked-alpha.dae")),
        // It ends without a line break.
        ("in/rigbake.toml", "rest-pose = 'file'\nmeters = true"),
    ]);
    project.write("in/skin.png", std::fs::read("tests/cases/materials/blender/skin.png").unwrap());
    let rules = follow_advice(&project, "--meshes");
    assert!(rules.contains("stands it up.\n[[files]]\nglob = [\"/a.dae\", \"old \\\\[1\\\\]/*.dae\"]\nsource-up = \"z\"\n"), "{rules}");
    assert!(
        rules.contains("rest-pose = \"bind\"") && rules.contains("alpha-mode = \"mask\""),
        "{rules}"
    );
    project.ok("check in --meshes --verbose").lacks("note: ").lacks("unused-config");
}

#[test]
#[cfg(unix)]
fn any_file_name_stays_a_name_in_a_rule() {
    let project = Project::with(&[("in/fine.dae", &sample_text("characters/humanoid"))]);
    for name in ["*", "a\"b'", "x\n[[files]]", "{a,b}", "back\\slash", "\u{1b}[31m"] {
        project.write(&format!("in/{name}.dae"), lying_giant());
    }
    project.write("in/run*\n.dae", sample_text("clips/run"));
    assert!(!follow_advice(&project, "").contains('\u{1b}'));
    project.ok("check in").lacks("note: ").lacks("unused-config");
}

#[test]
fn each_body_gets_its_own_clips_or_else_retargeted_ones() {
    let humanoid = sample_text("characters/humanoid");
    let project = Project::with(&[
        ("in/hero.dae", &humanoid),
        ("in/other.dae", &humanoid.replace("Left", "L_").replace("Right", "R_")),
        ("in/moves/idle.dae", &sample_text("clips/idle")),
        ("in/moves/run.dae", &sample_text("clips/run")),
        ("in/swing.dae", &animated(&keys("arm/r.ANGLE", "0 2", "0 90"), &arm())),
    ]);
    let rules = follow_advice(&project, "");
    assert_eq!(rules.matches("clips-from = \"moves/*.dae\"").count(), 2, "{rules}");
    assert_eq!(rules.matches("retargeted").count(), 1);
    project.ok("bake in -o out --strict");
    assert_eq!(clip_names(&project, "other.dae"), ["other", "idle", "run"]);

    project.ok("preview in -o a.html");
    let page = project.text("a.html");
    assert!(page.contains("from run.dae)") && page.contains("It comes from moves/run.dae."));
    let card = page.lines().find(|line| line.contains("<h2>hero.dae")).unwrap();
    assert!(!card.contains("run from moves/run.dae") && !card.contains("clip run, retargeted"));
    assert!(page.contains("clip run, retargeted"));
    project
        .ok("check in --exclude hero.dae")
        .says("clip run\n  is retargeted onto a body by a rule");
}

#[test]
fn clips_with_the_skin_serve_the_body_that_has_none() {
    let humanoid = sample_text("characters/humanoid");
    let (start, end) =
        (humanoid.find("<library_animations"), humanoid.find("</library_animations>"));
    let still =
        format!("{}<library_animations>{}", &humanoid[..start.unwrap()], &humanoid[end.unwrap()..]);
    let project =
        Project::with(&[("in/body.dae", &still), ("in/a.dae", &humanoid), ("in/b.dae", &humanoid)]);
    follow_advice(&project, "");
    assert_eq!(clip_names(&project, "body.dae"), ["a", "b"]);
    assert_eq!(clip_names(&project, "a.dae"), ["a"]);
}

#[test]
fn of_two_sources_for_one_blob_the_poorer_is_excluded() {
    let project = Project::with(&[("in/hero.dae", &sample_text("clips/run"))]);
    project.write("humanoid.dae", sample_text("characters/humanoid"));
    project.ok("export humanoid.dae -o in/hero.glb");
    project.ok("check in --formats all").says("hero.dae: note: it would write the same blob as");
    assert!(
        follow_advice(&project, "--formats all").contains("glob = \"/hero.dae\"\nexclude = true")
    );
    project.ok("bake in -o out --formats all").says("1 converted");
}

#[test]
fn a_rule_says_where_an_inner_setting_may_win() {
    let project = Project::with(&[
        ("in/old/a.dae", &sample_text("characters/humanoid")),
        ("in/old/rigbake.toml", "source-unit = 100"),
    ]);
    let rules = project.ok("check in in/old --suggest").stdout.replace('\\', "/");
    assert!(rules.ends_with("glob = \"old/a.dae\"\nsource-unit = 1.0\n# If in/old/rigbake.toml sets this for in/old/a.dae, it wins: change it there.\n") , "{rules}");
}

#[test]
fn a_quadruped_stands_and_a_lying_humanoid_is_noticed() {
    let project = Project::with(&[
        ("dog.dae", &case("reading/quadruped")),
        ("man.dae", &case("reading/lying-unnoticed")),
    ]);
    project.ok("check dog.dae").lacks("note");
    project.ok("check man.dae").says("it lies down in its rest pose; `source-up = \"y\"`");
    project.ok("preview dog.dae -o a.html");
    assert!(
        project.text("a.html").contains("it may walk on four; set <code>humanoid = false</code>")
    );
}

#[test]
fn a_loop_is_noted_only_if_it_jumps() {
    let project = Project::with(&[
        (
            "open.dae",
            &animated(
                &keys("tip/r.ANGLE", "0 1 2", "0 45 90"),
                &joint("base", &arm().replace("'arm'", "'tip'")),
            ),
        ),
        ("run.dae", &sample_text("clips/run")),
        ("rigbake.toml", "clip-settings = [{ loop = true }]\nallow = ['loop-gap']"),
    ]);
    project.ok("check open.dae").says("note: the clip \"open\" loops with a gap of 90°");
    project.ok("check run.dae").lacks("note");
}

#[test]
fn check_inspect_and_the_page_give_one_size() {
    let project = Project::with(&[("a.dae", &lying_giant())]);
    let size = "measures 176.000 m";
    project.ok("check a.dae --meshes").says(size);
    project.ok("inspect a.dae").says(size);
    project.ok("preview a.dae --meshes -o a.html");
    assert_eq!(project.text("a.html").matches(size).count(), 3);
}

#[test]
fn nothing_that_nobody_misses_is_a_warning() {
    let humanoid = sample_text("characters/humanoid");
    let geometry = humanoid.split("<geometry id=\"").nth(1).unwrap().split('"').next().unwrap();
    let with_node = |name: &str| {
        let node = format!(
            "<node name='{name}'><instance_geometry url='#{geometry}'/></node></visual_scene>"
        );
        humanoid.replace("</visual_scene>", &node)
    };
    let moving = |target: &str, node: &str| {
        animated(
            &keys(target, "0 1", "0 1"),
            &format!("{}<node id='{node}'><translate sid='t'>0 0 0</translate></node>", arm()),
        )
    };
    let unnamed = |more: &str| {
        scene(&arm()).replace(
            "</library_visual_scenes>",
            &format!(
                "{more}</library_visual_scenes><scene><instance_visual_scene url='#'/></scene>"
            ),
        )
    };
    let project = Project::with(&[]);
    for (quiet, loud, code) in [
        (with_node("Bounds"), with_node("Shield"), "mesh-outside-skeleton"),
        (moving("arm/blendParent1", "a"), moving("arm/rotateY.ANGLE", "a"), "lost-motion"),
        (
            moving("Bip01_Footsteps/t.X", "Bip01_Footsteps"),
            moving("Muzzle/t.X", "Muzzle"),
            "motion-outside-skeleton",
        ),
        (unnamed(""), unnamed("<visual_scene id='other'/>"), "missing-reference"),
    ] {
        project.write("a.dae", quiet);
        project.ok("bake a.dae -o a.rig --meshes --strict");
        project.write("a.dae", loud);
        project.ok("bake a.dae -o a.rig --meshes").says(code);
    }
}
