//! Every block of the manual is run, or is a copy of something that `.ci/run` runs.
//! The Rust blocks are doctests, and those that need a baked folder are also run here.
#![cfg(unix)]

use std::process::Command;

use rigbake::glam::Vec3;

use crate::support::project::{Project, Run};
use crate::support::*;

/// Each has one `no_run` block, which a test below runs.
const PAGES_WITH_A_PROGRAM: [&str; 3] = ["README.md", "docs/guide.md", "docs/runtime.md"];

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
                "rust,no_run" => assert!(
                    PAGES_WITH_A_PROGRAM.contains(&&*name) && text == program(&name),
                    "nothing runs a program of {name}"
                ),
                "rust" => assert!(
                    read("src/lib.rs").contains(&format!("include_str!(\"../{name}\")")),
                    "{name}"
                ),
                "ninja" | "glsl" | "text" => {}
                other => panic!("nothing runs the {other:?} block of {name}"),
            }
        }
    }
}

fn program(page: &str) -> String {
    block_of(page, "rust,no_run", "fn main")
}

/// The first block of a page that is in this language and holds this text.
fn block_of(page: &str, language: &str, text: &str) -> String {
    let page = read(page);
    blocks(&page).find(|block| block.0 == language && block.1.contains(text)).unwrap().1.into()
}

/// Runs the first command of a page that starts with these words.
fn run_as_written(project: &Project, page: &str, start: &str) {
    let session = block_of(page, "console", start);
    let mut commands = session.lines().filter_map(|line| line.strip_prefix("$ "));
    project.shell(commands.find(|command| command.starts_with(start)).unwrap()).exits(0);
}

/// Makes the project a crate with the guide's dependencies, and gives what its program prints.
/// Such crates share one build of the runtime, so each needs a name of its own.
fn output_of(project: &Project, name: &str, program: &str) -> String {
    let mut dependencies = block_of("docs/guide.md", "toml", "[dependencies]")
        .replace("\"../rigbake\"", &format!("{:?}", repository("")));
    if !project.path("build.rs").exists() {
        dependencies.truncate(dependencies.find("[build-dependencies]").unwrap());
    }
    let package = format!("[package]\nname = '{name}'\nedition = '2024'\n[workspace]\n");
    project.write("Cargo.toml", package + &dependencies);
    project.write("Cargo.lock", read("Cargo.lock"));
    project.write("src/main.rs", program);
    let mut cargo = project.program(env!("CARGO"));
    cargo.args(["run", "--offline", "--target-dir", env!("CARGO_TARGET_TMPDIR")]);
    Run::of(&mut cargo).exits(0).stdout
}

/// Reads `[x, y, z]`.
fn position(text: &str) -> Vec3 {
    Vec3::from_array(serde_json::from_str(text).unwrap())
}

#[test]
#[ignore = "builds a crate"]
fn the_readmes_program_finds_the_hand_where_the_command_does() {
    let project = Project::with_samples();
    run_as_written(&project, "README.md", "rigbake bake samples -o out");
    let hand = position(&output_of(&project, "readme", &program("README.md")));
    let row = format!("{:.5} {:12.5} {:12.5}  #25 LeftHand", hand.x, hand.y, hand.z);
    assert!(read("README.md").contains(&row), "the README does not show {row:?}");
}

/// The samples, with the guide's settings.
fn walker() -> Project {
    let project = Project::with_samples();
    project.shell("cp -R samples assets").exits(0);
    project
        .write("assets/rigbake.toml", block_of("docs/guide.md", "toml", "# assets/rigbake.toml"));
    project
}

#[test]
#[ignore = "builds a crate"]
fn the_guides_program_walks_and_runs_uphill() {
    let project = walker();
    project.write("build.rs", block_of("docs/guide.md", "rust,ignore", "bake_dir"));
    assert_speeds_up(&output_of(&project, "guide", &program("docs/guide.md")), 0.1);
}

#[test]
#[ignore = "builds a crate"]
fn the_players_program_speeds_up_and_prints_each_footstep() {
    let project = walker();
    run_as_written(&project, "docs/guide.md", "rigbake bake assets");
    assert_speeds_up(&output_of(&project, "walker", &program("docs/runtime.md")), 0.0);
}

/// The output has a line for each footstep, with the place of the hips.
fn assert_speeds_up(output: &str, slope: f32) {
    let steps = output.lines().map(|line| line.split_once(" at ").unwrap());
    let (feet, hips): (Vec<_>, Vec<_>) = steps.map(|(foot, at)| (foot, position(at))).unzip();
    // The left foot is down at the start.
    assert_eq!(feet, ["left foot", "right foot"].repeat(4)[1..], "{output}");
    // Y is up, and the character goes straight along Z.
    assert!(
        hips.iter().all(|at| at.x.abs() < 0.05 && (0.8..1.0).contains(&(at.y - slope * at.z))),
        "{output}"
    );
    // A step of the walk is 0.6 m long, and one of the run 1 m.
    let starts = std::iter::once(&Vec3::ZERO).chain(&hips);
    let strides: Vec<_> = starts.zip(&hips).map(|(from, to)| to.z - from.z).collect();
    let (first, last) = (strides[0], strides[strides.len() - 1]);
    assert!((0.6..0.7).contains(&first) && (0.9..1.0).contains(&last), "{output}");
    assert!(strides.is_sorted(), "{output}");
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
            // A humanoid's parts are data, which the page on assets lists.
            if !(key == "parts" && value.is_object()) {
                assert_named(value, page);
            }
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
