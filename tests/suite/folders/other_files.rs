//! Blobs that are made from more files than their source.

use std::time::SystemTime;

use super::one_joint;
use crate::support::project::{Project, wait_until};
use crate::support::*;

/// A hero whose neutral pose is in a file outside the input folder, and a bystander.
fn project() -> Project {
    let rule = "[[files]]\nglob = 'hero.dae'\nneutral-pose = { file = 'poses/t.dae', time = 0.25 }";
    Project::with(&[
        ("rigbake.toml", rule),
        ("in/men/hero.dae", &sample_text("characters/humanoid")),
        ("in/prop.dae", &one_joint("a")),
        ("poses/t.dae", &sample_text("clips/wave")),
    ])
}

const BAKE: &str = "bake in -o out";

#[test]
fn a_change_to_another_file_or_its_settings_bakes_only_its_user() {
    let project = project();
    project.ok(BAKE).says("2 converted");
    let first = project.read("out/men/hero.rig");
    project.set_modified("poses/t.dae", SystemTime::UNIX_EPOCH);
    project.ok(BAKE).says("0 converted");

    project.write("poses/rigbake.toml", "[[files]]\nglob = 'u.dae'\nup = 'x'");
    project.ok(BAKE).says("0 converted");
    project.write("poses/rigbake.toml", "clip-settings = [{ speed = 0.5 }]");
    project.ok(BAKE).says("1 converted, 1 unchanged");
    assert!(project.read("out/men/hero.rig") != first);
    project.remove("poses/rigbake.toml");
    project.ok(BAKE).says("1 converted, 1 unchanged");
    assert!(project.read("out/men/hero.rig") == first);

    project.remove("poses/t.dae");
    let failed = project.run(BAKE).exits(1).says("1 unchanged, 0 skipped, 1 failed");
    failed.says("t.dae: error[read-failed]").says("needed by in");
    assert!(project.read("out/men/hero.rig") == first);
    project.write("poses/t.dae", sample_text("clips/run"));
    project.ok(BAKE).says("1 converted, 1 unchanged");
    assert!(project.read("out/men/hero.rig") != first);
    project.ok(BAKE).says("0 converted");
}

#[test]
fn a_depfile_names_the_other_file_and_its_configuration() {
    let project = project();
    project.write("poses/rigbake.toml", "meters = true");
    project.ok("bake in/men/hero.dae -o hero.rig --depfile hero.d");
    let rule = project.text("hero.d");
    assert!(rule.contains("poses/t.dae:\n") && rule.contains("poses/rigbake.toml:\n"), "{rule}");
    project.ok(BAKE);
    assert!(project.read("hero.rig") == project.read("out/men/hero.rig"));
}

#[test]
fn a_blob_can_serve_but_is_never_overwritten() {
    let project = project();
    project.ok("bake poses/t.dae -o poses/t.rig");
    let pose = project.read("poses/t.rig");
    project.write("rigbake.toml", project.text("rigbake.toml").replace("t.dae", "t.rig"));
    project.ok("bake in/men/hero.dae -o hero.rig");
    project.run("bake in/men/hero.dae -o poses/t.rig").exits(1).says("output-clash");
    assert!(project.read("poses/t.rig") == pose);

    project.write("poses/t.bin", &pose);
    project.write("rigbake.toml", project.text("rigbake.toml").replace("t.rig", "t.bin"));
    project.run("bake in -o out --report poses/t.bin").exits(1).says("output-clash");
    assert!(project.read("poses/t.bin") == pose);
}

#[test]
fn a_file_may_name_itself_but_a_cycle_is_an_error() {
    let body = sample_text("characters/humanoid");
    let for_all = "neutral-pose = { file = 'a.dae' }\n";
    let project =
        Project::with(&[("in/a.dae", &body), ("in/b.dae", &body), ("in/rigbake.toml", for_all)]);
    project.ok(BAKE).says("2 converted");
    let back = "[[files]]\nglob = 'a.dae'\nneutral-pose = { file = 'b.dae' }";
    project.write("in/rigbake.toml", for_all.to_owned() + back);
    let failed = project.run(BAKE).exits(1).says("2 failed");
    failed.says(
        &"in/a.dae needs in/b.dae needs in/a.dae".replace('/', std::path::MAIN_SEPARATOR_STR),
    );
}

#[test]
fn watching_sees_another_file_come_and_change() {
    let project = project();
    project.remove("poses");
    let _watcher = project.start("bake in -o out --watch");
    wait_until(|| project.path("out/prop.rig").exists());
    // Files outside the input are watched from the end of a run, and the pauses let it end.
    let pause = || std::thread::sleep(std::time::Duration::from_secs(1));
    let supply_until = |sample: &str, is_done: &dyn Fn() -> bool| {
        wait_until(|| {
            project.write("poses/t.dae", sample_text(sample));
            pause();
            is_done()
        });
    };
    pause();
    supply_until("clips/wave", &|| project.path("out/men/hero.rig").exists());
    let first = project.read("out/men/hero.rig");
    supply_until("clips/run", &|| project.read("out/men/hero.rig") != first);
}

#[test]
fn a_conversion_in_memory_opens_no_file() {
    use rigbake::batch::{NeutralPose, Options, convert};

    let pose = NeutralPose::rest().in_file(repository("samples/clips/wave.dae"));
    let source = sample_text("characters/humanoid");
    let error = convert(source.as_bytes(), "a.dae", &Options::new().neutral_pose(pose));
    assert!(error.unwrap_err().message.contains("wave.dae, and `convert` opens no file"));
}
