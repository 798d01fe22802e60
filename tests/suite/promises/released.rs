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
