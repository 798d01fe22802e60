//! The output folders that a release wrote are still understood.

use crate::support::project::Project;
use crate::support::*;

/// The cache says which blobs may be removed, so a later release must be able to read it.
#[test]
fn a_released_cache_still_owns_its_blobs() {
    let project = Project::with(&[("in/crane.dae", &sample_text("characters/maya/crane"))]);
    for (from, to) in [
        ("0.1.0/cache", ".rigbake-cache"),
        ("v1/crane.rig", "crane.rig"),
        ("v1/duel.rig", "duel.rig"),
    ] {
        project.write(
            &format!("out/{to}"),
            std::fs::read(repository(&format!("tests/frozen/{from}"))).unwrap(),
        );
    }
    project.ok("bake in -o out").says("1 converted").says("1 removed");
    assert_eq!(project.list("out"), ["crane.rig"]);
}

/// A project with the folder `in`, and what a release baked from it with its images.
fn released_folder(release: &str) -> Project {
    let (project, folder) =
        (Project::with(&[]), repository(&format!("tests/frozen/{release}/folder")));
    for file in files_below(&folder) {
        let path = file.strip_prefix(&folder).unwrap().to_str().unwrap();
        project.write(path, std::fs::read(&file).unwrap());
    }
    project
}

#[test]
#[cfg(unix)]
fn a_released_folder_keeps_its_files_and_still_owns_its_copies() {
    let project = released_folder("0.1.1");
    let mut files = project.list("baked");
    files.retain(|file| !file.starts_with(".rigbake-"));
    project.write("in/bumps.png", "edited");
    project.ok("bake in -o baked --copy-images --strict").says("2 converted").says("0 removed");
    assert_eq!(project.list("baked"), files);
    assert_eq!(project.text("baked/props/bumps.png"), "edited");
    project.ok("bake in -o baked").says("6 removed");
}

#[test]
#[cfg(unix)]
fn a_released_copy_stays_if_it_is_the_only_image_or_its_blob_is_not_baked() {
    let project = released_folder("0.1.1");
    project.remove("in/maps/weave.png");
    project.ok("bake in -o baked --exclude props").says("2 removed");
    assert_eq!(
        project.list("baked").join(" "),
        "banner.rig maps/weave.png props/bumps.png props/flag.rig props/glow.png props/weave.png"
    );
}

#[test]
#[cfg(unix)]
fn a_released_manifest_still_owns_its_blobs_copies_and_exports() {
    let project = released_folder("0.2.0");
    let files = project.list("baked");
    project.ok("bake in -o baked").says("0 failed, 0 removed");
    assert_eq!(project.list("baked"), files);
    project.remove("in/maps/leaf.dae");
    project.ok("bake in -o baked").says("3 removed");
    assert_eq!(project.list("baked"), ["face.rig", "heap.rig", "hero.rig"]);
    project.ok("export in -o exported").says("1 removed");
}

#[test]
fn the_images_of_a_released_blob_are_found_beside_it() {
    let folder = repository("tests/frozen/0.1.1/folder/baked");
    let rig = rigbake::OwnedRig::open(folder.join("banner.rig")).unwrap();
    let glow = rig.material(0).unwrap().emissive_texture().unwrap();
    assert_eq!(glow.path, "C:/art/glow.png");
    assert_eq!(glow.find_image(&folder), Some(folder.join("glow.png")));
}
