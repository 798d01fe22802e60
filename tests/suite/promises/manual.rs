//! Every block of the manual is run, or is a copy of something that `.ci/run` runs.
//! The Rust blocks are doctests.
#![cfg(unix)]

use std::process::Command;

use crate::support::project::{Project, Run};
use crate::support::*;

fn pages() -> Vec<(String, String)> {
    let docs = files_below(&repository("docs"))
        .into_iter()
        .map(|page| format!("docs/{}", page.file_name().unwrap().display()));
    let names = docs
        .filter(|name| name.ends_with(".md"))
        .chain(["README.md".into(), "format-spec.md".into()]);
    names.map(|name| (read(&name), name)).map(|(text, name)| (name, text)).collect()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn block(language: &str) -> String {
    let pages = pages();
    pages
        .iter()
        .flat_map(|(_, page)| blocks(page))
        .find(|block| block.0 == language)
        .unwrap()
        .1
        .into()
}

#[track_caller]
fn assert_copied_from(files: &[&str], block: &str) {
    let original: String = files.iter().map(|file| read(file)).collect();
    // A line's comment, and a dependency's source, may differ.
    for line in block.lines().map(|line| line.split(" #").next().unwrap().trim()) {
        assert!(
            original.contains(&line.replace("../rigbake", "../..")),
            "{line:?} is not in {files:?}"
        );
    }
}

/// Checks a game's dependencies against the plugin's own manifest.
#[track_caller]
fn assert_fits_the_plugin(dependencies: &str) {
    let after = |start| dependencies.split_once(start).unwrap().1.split('"').next().unwrap();
    let manifest = read(&format!("{}/Cargo.toml", after("path = \"../rigbake/")));
    assert!(manifest.contains(&format!("bevy = {{ version = \"{}.", after("bevy = \""))));
}

#[test]
fn every_block_runs() {
    for (name, page) in pages() {
        let project = Project::with_samples();
        project.shell("cp -R samples assets && cp -R samples art").exits(0);
        for (language, text) in blocks(&page) {
            match language {
                "console" => {
                    for step in text.split("$ ").skip(1) {
                        let (command, output) = step.split_once('\n').unwrap();
                        let run =
                            project.shell(command).exits(i32::from(output.contains("error[")));
                        output
                            .lines()
                            .filter(|&line| line != "…")
                            .fold(run, |run, line| run.says(line));
                    }
                }
                "toml" if text.starts_with("# assets/rigbake.toml") => {
                    project.write("assets/rigbake.toml", text)
                }
                "toml" if name == "docs/bevy.md" => assert_fits_the_plugin(text),
                "toml" => assert_copied_from(&["examples/game/Cargo.toml"], text),
                "rust,ignore" => assert_copied_from(
                    &["examples/game/build.rs", "examples/game/src/main.rs", "docs/bevy.md"],
                    text,
                ),
                "sh" => assert_copied_from(&[".ci/run"], text),
                "rust,no_run" if name == "docs/bevy.md" => assert!(
                    read("crates/bevy_rigbake/src/lib.rs")
                        .contains("include_str!(\"../../../docs/bevy.md\")")
                ),
                "rust" | "rust,no_run" => assert!(
                    read("src/lib.rs").contains(&format!("include_str!(\"../{name}\")")),
                    "{name}"
                ),
                "ninja" | "glsl" | "text" => {}
                other => panic!("nothing runs the {other:?} block of {name}"),
            }
        }
    }
}

/// The path that a link on a page leads to, from the root of the package.
fn resolved(page: &str, link: &str) -> String {
    let mut steps: Vec<_> = page.split('/').collect();
    steps.pop();
    for step in link.split('/') {
        if step == ".." {
            assert!(steps.pop().is_some(), "{page}: {link} leaves the package");
        } else {
            steps.push(step);
        }
    }
    steps.join("/")
}

#[test]
fn every_link_leads_to_a_file_of_the_package() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["package", "--list", "--allow-dirty", "--offline"]).current_dir(repository(""));
    let listing = Run::of(&mut cargo).exits(0).stdout;
    let files: Vec<_> = listing.lines().collect();
    assert!(
        files.contains(&"samples/characters/humanoid.dae"),
        "the pages' commands need the samples"
    );
    let mut link_count = 0;
    for name in files.iter().filter(|file| file.ends_with(".md")) {
        let prose: String = read(name).split("```").step_by(2).collect();
        let links = prose.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for link in links.filter(|link| !link.is_empty() && !link.starts_with("https:")) {
            assert!(files.contains(&&*resolved(name, link)), "{name}: {link} is not packaged");
            link_count += 1;
        }
    }
    assert!(link_count > 50);
}

#[test]
fn the_picture_is_what_preview_draws() {
    let project = Project::with_samples();
    project
        .ok("preview samples/characters/humanoid.dae --clip #0 --time 0.25 --portable -o walk.svg");
    assert!(project.text("walk.svg") == read("docs/humanoid.svg"), "draw docs/humanoid.svg again");
}

#[test]
#[ignore = "needs glslangValidator"]
fn the_shader_compiles() {
    Project::with(&[("skin.vert", &block("glsl"))]).shell("glslangValidator -V skin.vert").exits(0);
}

#[test]
#[ignore = "needs ninja"]
fn ninja_builds_once_per_edit() {
    let duel = sample_text("scenes/duel");
    let statement = "build out/a$ b$$.rig: rigbake assets/a$ b$$#'&;.dae\n";
    let project = Project::with(&[
        ("build.ninja", &(block("ninja") + statement)),
        ("assets/hero.dae", &duel),
        ("assets/a b$#'&;.dae", &duel),
        ("assets/rigbake.toml", ""),
    ]);
    let builds = |count: usize| {
        assert_eq!(project.shell("ninja").exits(0).stdout.matches("1 converted").count(), count);
        project.shell("ninja").exits(0).says("no work to do");
        // Ninja compares times, which file systems round.
        std::thread::sleep(std::time::Duration::from_millis(50));
    };
    builds(2);
    project.write("assets/hero.dae", duel + "\n");
    builds(1);
    project.write("assets/rigbake.toml", "up = 'z'");
    builds(2);
}

#[test]
fn the_manual_names_every_json_field() {
    fn assert_named(value: &serde_json::Value, page: &str) {
        for (key, value) in value.as_object().into_iter().flatten() {
            assert!(page.contains(&format!("`{key}`")), "{key} is not documented");
            assert_named(value, page);
        }
        value.as_array().into_iter().flatten().for_each(|item| assert_named(item, page));
    }
    let (project, page) = (Project::with_samples(), read("docs/json.md"));
    for command in [
        "inspect samples/characters/humanoid.dae",
        "pose samples/characters/humanoid.dae --from samples/clips/wave.dae",
        "check samples",
    ] {
        assert_named(&project.ok(&format!("{command} --json")).json(), &page);
    }
    project.run("bake samples missing -o out --report report.json").exits(1);
    assert_named(&serde_json::from_slice(&project.read("report.json")).unwrap(), &page);
}
