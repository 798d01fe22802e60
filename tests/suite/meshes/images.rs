//! Finding and copying image files.

use super::materials::{TEXTURED, dressed};
use super::with_meshes;
use crate::support::dae::archive;
use crate::support::project::Project;

#[test]
fn an_image_is_found_by_path_or_name_and_never_outside_the_folder() {
    let project = Project::with(&[
        ("in/maps/a.png", ""),
        ("in/A.PNG", ""),
        ("in/deep/er/ÉTÉ.tga", ""),
        ("secret.png", ""),
    ]);
    #[cfg(unix)]
    project.shell("ln -s ../secret.png in/secret.png; ln -s .. in/up").exits(0);
    let outside = project.path("secret.png").display().to_string();
    for (written, found) in [
        ("maps/a.png", Some("in/maps/a.png")),
        ("D:\\maps\\a.png", Some("in/A.PNG")),
        ("../x/été.TGA", Some("in/deep/er/ÉTÉ.tga")),
        ("../secret.png", None),
        ("up/secret.png", None),
        (&outside, None),
    ] {
        let rig = with_meshes(dressed(TEXTURED, written), &[]);
        let texture = rig.material(0).unwrap().color_texture().unwrap();
        assert_eq!(
            texture.find_image(project.path("in")),
            found.map(|file| project.path(file)),
            "{written}"
        );
    }
}

#[test]
fn images_are_copied_updated_and_removed_with_their_blobs() {
    let project = Project::with(&[
        ("in/men/a.dae", &dressed(TEXTURED, "C:/work/Skin.png")),
        ("in/maps/SKIN.PNG", "one"),
        ("out/men/mine.png", ""),
    ]);
    project.write(
        "in/b.zae",
        archive(&[
            ("scene/b.dae", dressed(TEXTURED, "maps/b.png").as_bytes()),
            ("b.png", b"other"),
            ("scene/maps/b.png", b"packed"),
        ]),
    );
    project.ok("bake in -o out --copy-images --strict");
    assert_eq!(
        [project.text("out/men/Skin.png"), project.text("out/maps/b.png")],
        ["one", "packed"]
    );
    let written = project.modified("out/men/Skin.png");
    project.ok("bake in -o out --copy-images");
    assert_eq!(project.modified("out/men/Skin.png"), written);

    project.write("in/maps/SKIN.PNG", "edited");
    project.ok("bake in -o out --copy-images").says("2 unchanged");
    assert_eq!(project.text("out/men/Skin.png"), "edited");
    project.remove("in/b.zae");
    project.ok("bake in -o out --copy-images");
    assert_eq!(
        project.list("out"),
        [".rigbake-images", "men/Skin.png", "men/a.rig", "men/mine.png"]
    );
    project.ok("bake in -o out");
    assert_eq!(project.list("out"), [".rigbake-images", "men/a.rig", "men/mine.png"]);
    project.ok("bake in/men/a.dae -o one/a.rig --copy-images").says("missing-image");
}

#[test]
fn a_copy_never_replaces_a_users_file_and_missing_images_are_named() {
    let project = Project::with(&[
        ("in/a.dae", &dressed(TEXTURED, "a.png")),
        ("in/a.png", "new"),
        ("out/a.png", "mine"),
        ("in/b.dae", &dressed(TEXTURED, "../gone.png")),
        ("gone.png", ""),
    ]);
    project
        .run("bake in -o out --copy-images")
        .exits(1)
        .says("a.png: error[output-clash]")
        .says("b.dae: warning[missing-image]");
    assert_eq!(project.text("out/a.png"), "mine");
    project.ok("bake in -o out --copy-images --force");
    assert_eq!(project.text("out/a.png"), "new");
    project.ok("check in --meshes").says("b.dae: warning[missing-image]").says("../gone.png");

    project.ok("bake in -o in --copy-images");
    project.ok("bake in -o in");
    assert_eq!(project.text("in/a.png"), "new");
}
