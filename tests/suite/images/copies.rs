//! No copy costs the user a file, or stands in for another character's image.

use super::{BAKE, shipped, textured};
use crate::support::project::{Project, wait_until};

/// `in/a.dae`, whose image is in `in/maps`, and is copied beside the blob.
fn character() -> Project {
    Project::with(&[("in/a.dae", &textured(&["C:/art/s.png"])), ("in/maps/s.png", "original")])
}

#[test]
fn copies_are_updated_and_removed_with_their_blobs() {
    let project = character();
    project.write("out/mine.png", "mine");
    project.ok(BAKE);
    let written = project.modified("out/s.png");
    project.ok(BAKE);
    assert_eq!(project.modified("out/s.png"), written);

    let before = project.modified("in/maps/s.png");
    project.write("in/maps/s.png", "repaints");
    if cfg!(unix) {
        project.set_modified("in/maps/s.png", before);
    }
    project.ok(BAKE).says("1 unchanged");
    assert_eq!(project.text("out/s.png"), "repaints");
    project.ok("bake in -o out").says("1 removed");
    assert_eq!(project.list("out"), ["a.rig", "mine.png"]);

    project.ok(BAKE);
    project.remove("in");
    project.write("in/b.dae", textured(&[]));
    project.ok(BAKE).says("2 removed");
    assert_eq!(project.list("out"), ["b.rig", "mine.png"]);
}

#[test]
fn a_copy_among_the_inputs_is_no_candidate() {
    for output in ["in", "in/baked"] {
        let project = character();
        let bake = format!("bake in -o {output} --copy-images --strict");
        project.ok(&bake);
        project.write("in/maps/s.png", "edited");
        project.ok(BAKE).says("0 warnings");
        assert_eq!(shipped(&project, "out/a.rig"), ["edited"]);
        project.ok(&bake);
        assert_eq!(shipped(&project, &format!("{output}/a.rig")), ["edited"]);
        project.ok(&format!("bake in -o {output}")).says("1 removed");
    }
}

#[test]
#[cfg(unix)]
fn a_copy_that_became_the_only_image_stays() {
    for (output, accident) in [
        ("in", "mv in/maps/s.png in/s.png"),
        ("in", "rm in/maps/s.png"),
        ("out", "mv in/maps/s.png out/s.png"),
        ("out", "cp in/maps/s.png out/s.png; rm in/maps/s.png"),
    ] {
        for flag in ["", "--copy-images"] {
            let project = character();
            project.ok(&format!("bake in -o {output} --copy-images"));
            project.shell(&format!("sleep 0.02; {accident}")).exits(0);
            for flag in [flag, "--force"] {
                project.ok(&format!("bake in -o {output} {flag}")).says("0 removed");
            }
            assert_eq!(project.text(&format!("{output}/s.png")), "original", "{accident}");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_link_into_the_input_costs_no_original() {
    for is_linked_first in [true, false] {
        let project = Project::with(&[
            ("in/a.dae", &textured(&["maps/s.png"])),
            ("in/maps/s.png", "original"),
        ]);
        if !is_linked_first {
            project.ok(BAKE);
        }
        project.shell("rm -rf out/maps; mkdir -p out; ln -s ../in/maps out/maps").exits(0);
        if is_linked_first {
            project.ok(BAKE);
        }
        project.ok("bake in -o out --force").says("0 removed");
        assert_eq!(project.text("in/maps/s.png"), "original");
    }
    let project = Project::with(&[
        ("in/a.dae", &textured(&["maps/s.png"])),
        ("in/maps/s.png", "one"),
        ("in/other/s.png", "two"),
    ]);
    project.shell("mkdir out; ln -s ../in/other out/maps").exits(0);
    project.run(&format!("{BAKE} --force")).exits(1).says("would replace this input");
    assert_eq!(project.text("in/other/s.png"), "two");
}

#[test]
fn a_users_file_is_never_adopted_and_is_replaced_only_by_force() {
    let project = character();
    project.write("out/s.png", "original");
    project.ok(BAKE);
    project.ok("bake in -o out").says("0 removed");
    project.write("in/maps/s.png", "edited");
    project.run(BAKE).exits(1).says("s.png: error[output-clash]").says("--force");
    assert_eq!(project.text("out/s.png"), "original");
    project.ok(&format!("{BAKE} --force"));
    assert_eq!(project.text("out/s.png"), "edited");

    project.write("out/s.png", "retouched");
    project.run(BAKE).exits(1);
    project.ok("bake in -o out").says("0 removed");
    assert_eq!(project.text("out/s.png"), "retouched");
}

#[test]
#[cfg(unix)]
fn a_named_output_never_replaces_an_image() {
    let project = Project::with(&[("in/a.dae", &textured(&["s.png"])), ("data", "original")]);
    project.write("in/t.png", "original");
    project.shell("ln -s ../data in/s.png; ln -s data x.rig; ln -s data x.html").exits(0);
    for command in [
        "bake in -o out --copy-images --report in/t.png",
        "bake in -o out --copy-images --report data",
        "bake in/a.dae -o a.rig --copy-images --depfile in/s.png",
        "bake in/a.dae -o x.rig --copy-images",
        "preview in --meshes -o x.html",
    ] {
        assert_ne!(project.run(command).status, Some(0), "{command}");
        assert_eq!([project.text("data"), project.text("in/t.png")], ["original"; 2], "{command}");
    }
}

#[test]
fn the_second_character_with_an_image_of_one_name_is_refused() {
    for commands in [
        ["bake orc -o out", "bake elf -o out", "bake elf orc -o out --force"],
        ["bake orc/orc.dae -o out/orc.rig", "bake elf/elf.dae -o out/elf.rig", "bake elf -o out"],
    ] {
        let project = Project::with(&[("rigbake.toml", "copy-images = true")]);
        for name in ["orc", "elf"] {
            project.write(&format!("{name}/{name}.dae"), textured(&["skin.png"]));
            project.write(&format!("{name}/skin.png"), name);
        }
        project.ok(commands[0]);
        for command in &commands[1..] {
            project
                .run(command)
                .exits(1)
                .says("elf.dae: error[output-clash]")
                .says("different folders");
            assert_eq!(project.list("out"), ["orc.rig", "skin.png"]);
            assert_eq!(project.text("out/skin.png"), "orc");
        }
        project.remove("out/orc.rig");
        project.ok(commands[1]);
        assert_eq!(project.text("out/skin.png"), "elf");
    }
}

#[test]
fn a_shared_copy_follows_its_original_and_stays_while_a_blob_needs_it() {
    let project = character();
    project.write("in/b.dae", textured(&["s.png"]));
    project.ok(BAKE);
    project.write("in/maps/s.png", "edited");
    project.ok("bake in/a.dae -o out --copy-images");
    project.ok("bake in/a.dae -o out").says("0 removed");
    assert_eq!(shipped(&project, "out/b.rig"), ["edited"]);
}

#[test]
fn a_strict_run_keeps_the_last_good_blob_and_its_images() {
    let project = character();
    project.ok(BAKE);
    project.write("in/a.dae", textured(&["gone.png"]));
    project.run(&format!("{BAKE} --strict")).exits(1).says("error[missing-image]");
    assert_eq!(shipped(&project, "out/a.rig"), ["original"]);
}

#[test]
fn a_run_that_is_killed_while_copying_is_made_good() {
    const FILES: usize = 60;
    let project = Project::with(&[]);
    let paint = |round: usize| {
        (0..FILES).for_each(|n| project.write(&format!("in/{n}.png"), format!("{round} {n}")));
    };
    (0..FILES)
        .for_each(|n| project.write(&format!("in/{n}.dae"), textured(&[&format!("{n}.png")])));
    for round in (0..10).step_by(2) {
        paint(round);
        let run = project.start(BAKE);
        let watched = project.path(&format!("out/{round}.png"));
        wait_until(|| {
            std::fs::read_to_string(&watched).is_ok_and(|text| text == format!("{round} {round}"))
        });
        drop(run);
        paint(round + 1);
        project.ok(BAKE);
        for n in 0..FILES {
            assert_eq!(shipped(&project, &format!("out/{n}.rig")), [format!("{} {n}", round + 1)]);
        }
        assert_eq!(project.list("out").len(), 2 * FILES);
    }
    project.ok("bake in -o out").says("60 removed");
}

#[test]
#[cfg(unix)]
fn copies_have_names_that_any_disk_can_hold() {
    let project = Project::with(&[
        ("in/a.dae", &textured(&["aux/what?.png", "Skin.png"])),
        ("in/b.dae", &textured(&["skin.png"])),
        ("in/aux/what?.png", "odd"),
        ("in/skin.png", "skin"),
    ]);
    project.ok(BAKE).says("0 warnings");
    assert!(project.path("out/_aux/what_.png").exists());
    assert_eq!(shipped(&project, "out/a.rig"), ["odd", "skin"]);
    assert_eq!(shipped(&project, "out/b.rig"), ["skin"]);
}

#[test]
#[cfg(unix)]
fn a_copy_whose_original_has_moved_does_not_hide_it() {
    const IN_PLACE: &str = "bake in -o in --copy-images --strict";
    let project = character();
    project.ok(IN_PLACE);
    project.shell("mv in/maps in/textures").exits(0);
    project.ok(IN_PLACE);
    project.write("in/textures/s.png", "edited");
    project.ok(IN_PLACE);
    assert_eq!(project.text("in/s.png"), "edited");
    project.remove("in/textures");
    project.ok(IN_PLACE).says("0 removed");
}

#[test]
#[cfg(unix)]
fn a_copy_that_an_input_links_to_stays() {
    let project = character();
    project.ok(BAKE);
    project.shell("ln -sf ../../out/s.png in/maps/s.png").exits(0);
    project.ok("bake in -o out").says("0 removed");
    assert_eq!(project.text("in/maps/s.png"), "original");
}

#[test]
fn blobs_that_share_a_copy_can_change_it_one_by_one() {
    let project = Project::with(&[]);
    for text in ["first", "second"] {
        for name in ["a", "b"] {
            project.write(&format!("{name}/x.dae"), textured(&["s.png"]));
            project.write(&format!("{name}/s.png"), text);
        }
        for name in ["a", "b"] {
            project.ok(&format!("bake {name}/x.dae -o out/{name}.rig --copy-images"));
        }
        assert_eq!(project.text("out/s.png"), text);
    }
}

#[test]
fn a_blob_that_would_show_anothers_copy_says_so() {
    let source = textured(&["s.png"]);
    let project =
        Project::with(&[("in/a.dae", &source), ("in/b.dae", &source), ("in/a/s.png", "a")]);
    project.ok(BAKE).says("b.dae: warning[missing-image]").says("shows the image of a.rig");
}
