//! Every block of the manual is run, or is a copy of something that `.ci/run` runs.
//! The Rust blocks are doctests.
#![cfg(unix)]

use crate::support::project::Project;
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

#[test]
fn every_block_runs() {
    for (name, page) in pages() {
        let project = Project::with_samples();
        project.shell("cp -R samples assets").exits(0);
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
                "toml" => assert_copied_from(&["examples/game/Cargo.toml"], text),
                "rust,ignore" => assert_copied_from(
                    &[
                        "examples/game/build.rs",
                        "examples/game/src/main.rs",
                        "crates/bevy_rigbake/README.md",
                    ],
                    text,
                ),
                "sh" => assert_copied_from(&[".ci/run"], text),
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

#[test]
fn every_link_leads_to_a_file() {
    for (name, page) in pages() {
        let prose: String = page.split("```").step_by(2).collect();
        for link in prose.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap()) {
            assert!(
                link.starts_with("https:") || repository(&name).with_file_name(link).exists(),
                "{name}: {link}"
            );
        }
    }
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
