//! Which file a material's path leads to.

use rigbake::Options;

use super::{BAKE, shipped, textured};
use crate::support::dae::archive;
use crate::support::project::{Project, Run};
use crate::support::*;

/// Bakes `in/SOURCE` beside files that each hold their own path, and gives the one that was taken.
#[track_caller]
fn search(source: &str, written: &str, files: &[&str]) -> (String, Run) {
    let project = Project::with(&[(&format!("in/{source}"), &textured(&[written]))]);
    for file in files {
        let text = if file.ends_with(".dae") { textured(&[]) } else { file.to_string() };
        project.write(&format!("in/{file}"), text);
    }
    let run = project.ok(&format!("{BAKE} --exclude old"));
    (shipped(&project, &format!("out/{}", source.replace(".dae", ".rig"))).remove(0), run)
}

#[test]
fn the_best_file_is_taken_without_a_word() {
    // The first file is the right one.
    for (source, written, files) in [
        ("a.dae", "maps/s.png", &["maps/s.png", "s.png"][..]),
        ("a.dae", "MAPS\\S.PNG", &["maps/s.png", "S.PNG"]),
        ("a.dae", "C:/art/body/s.png", &["x/body/s.png", "s.png", "head/s.png"]),
        ("a.dae", "C:/art/Skin.png", &["one/Skin.png", "two/skin.png"]),
        ("a.dae", "C:/art/s.png", &["s.png", "more/s.png"]),
        ("a.dae", "C:/art/s.png", &["new/s.png", ".Trash/s.png", "old/s.png"]),
        ("a.dae", "\u{e9}.png", &["x/e\u{301}.png"]),
        ("a.dae", "e\u{301}.png", &["\u{e9}.png"]),
        ("a.dae", "my%20s.png", &["my%20s.png"]),
        ("a.dae", "file://host/share/s.png", &["s.png"]),
        ("men/a.dae", "C:/work/S.png", &["maps/s.PNG"]),
        ("elf/a.dae", "C:/textures/s.png", &["elf/s.png", "orc/textures/s.png", "orc/b.dae"]),
        ("elf/models/a.dae", "s.png", &["elf/textures/s.png", "orc/textures/s.png"]),
        ("meshes/elf.dae", "s.png", &["textures/elf/s.png", "textures/orc/s.png"]),
        ("elf.dae", "s.png", &["elf.fbm/s.png", "orc.fbm/s.png", "orc.dae"]),
        ("elf/a.dae", "C:/textures/s.png", &["elf/s.png", "textures/s.png", "orc.dae"]),
        ("elf/a.dae", "C:/shoes/s.png", &["shoes/s.png", "elf/s.png"]),
        ("orc/DAE_files/a.dae", "s.png", &["orc/Textures_4k/hi/s.png"]),
        ("hero/combat/a.dae", "s.png", &["hero/s.png", "hero/hero.dae"]),
        ("one/elf.dae", "elf_skin.png", &["two/elf_skin.png"]),
    ] {
        let (taken, run) = search(source, written, files);
        assert_eq!(taken, files[0], "{source}: {written}");
        run.says("0 warnings");
    }
}

#[test]
fn a_tie_or_a_strangers_file_is_named_and_not_taken() {
    for (source, files) in [
        ("a.dae", &["one/s.png", "two/deep/s.png"][..]),
        ("elf/a.dae", &["orc/s.png"]),
        ("a.dae", &["orc/s.png", "orc/b.dae"]),
        ("elf/a.dae", &["s.png", "orc.dae"]),
    ] {
        let (taken, run) = search(source, "C:/art/s.png", files);
        assert_eq!(taken, "", "{files:?}");
        let images = files.iter().filter(|file| file.ends_with(".png"));
        images.fold(run.says("warning[missing-image]"), |run, file| run.says(file));
    }
    let (taken, _) = search("elf/model.dae", "model_s.png", &["orc/model_s.png", "orc/model.dae"]);
    assert_eq!(taken, "");
    let twins = [("in/one/s.png", "equal"), ("in/two/s.png", "equal")];
    let project = Project::with(&[("in/a.dae", &textured(&["s.png"])), twins[0], twins[1]]);
    project.ok(BAKE).says("0 warnings");
    assert_eq!(shipped(&project, "out/a.rig"), ["equal"]);
}

#[test]
fn namesakes_of_one_character_stay_apart() {
    let paths = ["C:/art/body/d.png", "C:/art/head/d.png"];
    for (file, expected) in [("in/body/d.png", ["one", ""]), ("in/d.png", ["", ""])] {
        let project = Project::with(&[("in/a.dae", &textured(&paths)), (file, "one")]);
        project.ok(BAKE).says("warning[missing-image]").says("head/d.png");
        assert_eq!(shipped(&project, "out/a.rig"), expected);
    }
}

#[test]
fn the_cases_give_their_right_results() {
    let project = Project::with(&[]);
    let case = |path: &str| repository(&format!("tests/cases/images/{path}"));
    let bake = |name: &str| {
        Run::of(project.command(&format!("bake -o {name} --copy-images")).arg(case(name))).exits(0)
    };
    let assert_copied = |copy: &str, original: &str| {
        assert_eq!(project.read(copy), std::fs::read(case(original)).unwrap(), "{copy}");
    };
    for (name, folder) in [("same-name", ""), ("same-up", "models/")] {
        bake(name).says("0 warnings");
        for part in ["body", "head"] {
            let image = format!("{part}/diffuse.png");
            assert_copied(&format!("{name}/{folder}{image}"), &format!("{name}/{image}"));
        }
    }
    bake("stranger").says("warning[missing-image]").says("orc/diffuse.png");
    assert_eq!(project.list("stranger"), ["elf/stranger.rig"]);
    bake("other-ext").says("warning[substituted-image]: \"body.png\" serves for \"body.dds\"");
    assert_copied("other-ext/body.png", "other-ext/body.png");
}

#[test]
fn a_blob_names_a_substitute_until_its_own_image_comes() {
    let project = Project::with(&[("in/a.dae", &textured(&["s.dds"])), ("in/s.png", "png")]);
    project.ok(BAKE);
    project.ok(BAKE).says("1 unchanged").says("warning[substituted-image]");
    assert_eq!(shipped(&project, "out/a.rig"), ["png"]);
    project.write("in/s.dds", "dds");
    project.ok(BAKE).says("0 warnings");
    assert_eq!(shipped(&project, "out/a.rig"), ["dds"]);
    assert_eq!(project.list("out"), ["a.rig", "s.dds"]);
}

#[test]
fn a_path_may_leave_the_input_only_for_the_folder_of_a_configuration() {
    let project = Project::with(&[("textures/s.png", "right"), ("in/s.png", "namesake")]);
    let absolute = project.path("textures/s.png").display().to_string();
    for written in ["../textures/s.png", &absolute] {
        project.write("in/a.dae", textured(&[written]));
        project.ok(BAKE).says("outside the input folder").says("rigbake.toml");
        assert_eq!(project.list("out"), ["a.rig"]);
        project.write("rigbake.toml", "");
        project.ok(BAKE).says("0 warnings");
        assert_eq!(shipped(&project, "out/a.rig"), ["right"]);
        project.remove("rigbake.toml");
    }
    project.write("rigbake.toml", "");
    project.write("in/a.dae", textured(&["C:/textures/t.png"]));
    project.write("textures/t.png", "only by name");
    project.ok(BAKE).says("no image file within the input folder matches \"t.png\"");
}

#[test]
fn a_folder_that_a_configuration_excludes_is_not_searched() {
    let project = Project::with(&[
        ("in/a.dae", &textured(&["s.png"])),
        ("in/rigbake.toml", "[[files]]\nglob = 'drafts/*'\nexclude = true"),
        ("in/drafts/s.png", "draft"),
        ("in/final/s.png", "final"),
    ]);
    project.ok(BAKE).says("0 warnings");
    assert_eq!(shipped(&project, "out/a.rig"), ["final"]);
}

#[test]
#[cfg(unix)]
fn links_are_followed() {
    let project = Project::with(&[
        ("in/a.dae", &textured(&["s.png", "C:/t.png"])),
        ("store/1", "file"),
        ("store/maps/t.png", "folder"),
    ]);
    project.shell("cd in; ln -s ../store/1 s.png; ln -s ../store/maps; ln -s . maps/loop").exits(0);
    project.ok(BAKE).lacks("image");
    assert_eq!(shipped(&project, "out/a.rig"), ["file", "folder"]);
}

#[test]
#[cfg(unix)]
fn an_unusable_image_is_reported_as_what_it_is_and_keeps_its_last_copy() {
    let project = Project::with(&[("in/a.dae", &textured(&["s.png"])), ("in/s.png", "good")]);
    project.ok(BAKE);
    for (damage, words) in [
        (": > in/s.png", "is empty"),
        ("echo version https://git-lfs.github.com/spec/v1 > in/s.png", "Git LFS pointer"),
        ("ln -sf gone in/s.png", "is unreadable"),
    ] {
        project.shell(damage).exits(0);
        for command in [BAKE, "check in --meshes"] {
            project.ok(command).says("warning[bad-image]").says(words);
        }
        assert_eq!(shipped(&project, "out/a.rig"), ["good"]);
    }
}

#[test]
fn an_archive_is_searched_by_the_same_rules() {
    let source = textured(&["../s.png", "C:/body/d.png", "C:/head/d.png", "n.dds", "t.png"]);
    let images =
        ["s.png", "scene/s.png", "body/d.png", "x/HEAD/d.png", "n.png", "a/t.png", "b/t.png"];
    let mut entries = Vec::from(images.map(|name| (name, name.as_bytes())));
    entries.push(("scene/a.dae", source.as_bytes()));
    let project = Project::with(&[]);
    project.write("in/a.zae", archive(&entries));
    for outcome in ["1 converted", "1 unchanged"] {
        project.ok(BAKE).says(outcome).says("substituted-image").says("\"a/t.png\", \"b/t.png\"");
        assert_eq!(
            shipped(&project, "out/a.rig"),
            ["s.png", "body/d.png", "x/HEAD/d.png", "n.png", ""]
        );
        project.remove("out/s.png");
    }
}

#[test]
fn a_game_searches_by_the_same_rules() {
    let files =
        ["in/maps/a.png", "in/A.PNG", "in/deep/ÉTÉ.tga", "in/x/t.png", "in/y/t.png", "s.png"];
    let project = Project::with(&files.map(|file| (file, file)));
    for (written, found) in [
        ("maps/a.png", Some("in/maps/a.png")),
        ("D:\\art\\A.PNG", Some("in/A.PNG")),
        ("../x/été.dds", Some("in/deep/ÉTÉ.tga")),
        ("t.png", None),
        ("../s.png", None),
    ] {
        let (rig, _) = bake_with(textured(&[written]), &Options::new().meshes(true));
        let texture = rig.material(0).unwrap().color_texture().unwrap();
        let expected = found.map(|file| project.path(file));
        assert_eq!(texture.find_image(project.path("in")), expected, "{written}");
    }
}
