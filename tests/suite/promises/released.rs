//! What a release offered beside its Rust API stays: flags, codes, JSON fields, caches and names.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::project::Project;
use crate::support::*;

/// The rest of each line that starts with this word. A release's list has what that release added.
fn released(kind: &str) -> Vec<String> {
    let of_release = |release: &str| {
        let list = read(&format!("tests/frozen/{release}/interface.txt"));
        let lines: Vec<String> =
            list.lines().filter_map(|line| Some(line.strip_prefix(kind)?.trim().into())).collect();
        assert!(!lines.is_empty(), "{release} lists no {kind}");
        lines
    };
    ["0.1.0", "0.1.1"].into_iter().flat_map(of_release).collect()
}

#[test]
fn every_released_flag_and_code_is_still_there() {
    let project = Project::with(&[]);
    for line in released("flags") {
        let (command, flags) = line.split_once(' ').unwrap();
        let help = project.ok(&format!("{command} --help")).stdout;
        let words: BTreeSet<_> = help.split([' ', ',', '[', '\n']).collect();
        flags.split(' ').for_each(|flag| assert!(words.contains(flag), "{command} lost {flag}"));
    }
    let codes = read("src/diagnostic/code.rs");
    for line in released("code") {
        assert!(codes.contains(&format!("{line},")), "{line} is gone");
    }
}

fn field_paths(value: &Value, path: &str, found: &mut BTreeSet<String>) {
    found.insert(path.into());
    for (key, inner) in value.as_object().into_iter().flatten() {
        field_paths(inner, &format!("{path}.{key}"), found);
    }
    value.as_array().into_iter().flatten().for_each(|item| field_paths(item, path, found));
}

#[test]
fn every_released_json_field_is_still_there() {
    let project = Project::with_samples();
    let mut found = BTreeSet::new();
    for command in [
        "inspect samples/characters/humanoid.dae",
        "pose samples/characters/humanoid.dae --from samples/clips/wave.dae",
        "check samples",
        "inspect samples/characters/humanoid.dae --meshes",
        "pose samples/characters/humanoid.dae --meshes --vertices --from samples/clips/wave.dae --retarget",
    ] {
        field_paths(
            &project.ok(&format!("{command} --json")).json(),
            command.split(' ').next().unwrap(),
            &mut found,
        );
    }
    project.run("bake samples missing -o out --report report.json").exits(1);
    field_paths(
        &serde_json::from_slice(&project.read("report.json")).unwrap(),
        "report",
        &mut found,
    );
    released("field").iter().for_each(|field| assert!(found.contains(field), "{field} is gone"));
}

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

/// A project with the folder that 0.1.1 baked with `bake in -o baked --copy-images`.
fn released_folder() -> Project {
    let (project, folder) = (Project::with(&[]), repository("tests/frozen/0.1.1/folder"));
    for file in files_below(&folder) {
        let path = file.strip_prefix(&folder).unwrap().to_str().unwrap();
        project.write(path, std::fs::read(&file).unwrap());
    }
    project
}

#[test]
#[cfg(unix)]
fn a_released_folder_keeps_its_files_and_still_owns_its_copies() {
    let project = released_folder();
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
    let project = released_folder();
    project.remove("in/maps/weave.png");
    project.ok("bake in -o baked --exclude props").says("2 removed");
    assert_eq!(
        project.list("baked").join(" "),
        "banner.rig maps/weave.png props/bumps.png props/flag.rig props/glow.png props/weave.png"
    );
}

#[test]
fn the_images_of_a_released_blob_are_found_beside_it() {
    let folder = repository("tests/frozen/0.1.1/folder/baked");
    let rig = rigbake::OwnedRig::open(folder.join("banner.rig")).unwrap();
    let glow = rig.material(0).unwrap().emissive_texture().unwrap();
    assert_eq!(glow.path, "C:/art/glow.png");
    assert_eq!(glow.find_image(&folder), Some(folder.join("glow.png")));
}
