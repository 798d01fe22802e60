//! The command: what it writes, what it writes again, and what it leaves alone.

use super::read_back;
use crate::support::project::Project;
use crate::support::*;

#[test]
fn only_what_has_changed_is_exported_again() {
    let project = Project::with_samples();
    let export = |count: &str| project.ok("export samples -o out").says(count);
    export("0 unchanged").says("0 warnings");
    let first = project.read("out/characters/humanoid.glb");
    export("0 converted");

    let image = project.read("samples/characters/humanoid.png");
    project.remove("samples/characters/humanoid.png");
    export("1 converted").says("warning[missing-image]");
    export("0 converted").says("warning[missing-image]");
    project.write("samples/characters/humanoid.png", "no image");
    export("1 converted").says("warning[not-exported]").says("humanoid.png");
    project.run("export samples -o out --strict").exits(1);
    project.write("samples/characters/humanoid.png", image);
    export("1 converted").says("0 warnings");
    assert!(project.read("out/characters/humanoid.glb") == first);

    project.remove("samples/clips/wave.dae");
    export("1 removed");
    assert!(project.list("out").iter().all(|name| name.ends_with(".glb")));
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_places() {
    let [one, other] = [Project::with_samples(), Project::with_samples()];
    one.ok("export samples -o out -j1");
    other.ok(&format!(
        "export {} -o a.glb",
        other.path("samples/characters/humanoid.dae").display()
    ));
    assert!(one.read("out/characters/humanoid.glb") == other.read("a.glb"));
}

#[test]
fn no_source_is_replaced_even_by_force() {
    let theirs = std::fs::read(repository("tests/cases/formats/humanoid.glb")).unwrap();
    let project = Project::with(&[("in/a.dae", &sample_text("clips/wave"))]);
    project.write("in/a.glb", &theirs);
    for command in
        ["in -o in", "in/a.dae -o in/a.glb", "in/a.glb -o in/a.glb", "in -o in --formats gltf"]
    {
        project.run(&format!("export {command} --force")).exits(1).says("error[output-clash]");
        assert!(project.read("in/a.glb") == theirs, "{command}");
    }
    project.ok("export in/a.dae -o own.glb");
    project.ok("export in/a.dae -o own.glb");
    project.ok("export in/a.dae -o out/a.glb --no-clips");
    project.run("export in -o out").exits(1).says("not made by a run into this folder");
    project.ok("export in -o out --force");
    project.run("export own.glb -o own.glb").exits(1).says("error[output-clash]");
    project.run("export in/a.dae -o a.fbx").exits(2);
}

#[test]
fn exports_among_the_inputs_are_no_sources() {
    for output in ["in", "in/out"] {
        let project = Project::with(&[("in/a.dae", &sample_text("clips/wave"))]);
        for count in ["1 converted, 0 unchanged", "0 converted, 1 unchanged"] {
            project.ok(&format!("export in -o {output} --formats all")).says(count);
        }
    }
}

#[test]
fn blobs_are_exported_with_their_copied_images() {
    let project = Project::with_samples();
    project.ok("bake samples/characters -o baked --copy-images");
    project.ok("export baked -o out").says("0 warnings");
    let hero = read_back(&project.read("out/humanoid.glb"));
    assert!(hero.materials().any(|material| material.color_texture().is_some()));
    project.ok("export baked -o out").says("0 converted");
    project
        .ok("export baked/humanoid.rig -o a.glb --no-clips --max-influences 1")
        .says("exported as baked");
    let plain = read_back(&project.read("a.glb"));
    let weights = plain.mesh(0).unwrap().influence_sets().next().unwrap().weights;
    assert!(plain.clips().len() == 0 && weights.iter().all(|four| four[0] == u16::MAX));
    project.run("export baked/humanoid.rig -o a.glb --face +x").exits(1).says("error[bad-option]");
}

#[test]
fn one_command_puts_other_files_clips_on_a_body() {
    let project = Project::with_samples();
    project.ok(
        "export samples/characters/humanoid.dae -o hero.glb --clips-from samples/clips/run.dae",
    );
    let hero = read_back(&project.read("hero.glb"));
    assert!(hero.clips().map(|clip| clip.name()).eq(["humanoid", "run"]));
    let hips = |time| origin(play(&hero, 1, time)[index(&hero, "Hips").get()]);
    assert!(hips(9.0).z - hips(0.0).z > 1.0 && (0.7..1.1).contains(&hips(0.0).y));
}
