//! Characters that are assembled from a body and the clips of other files.

use rigbake::glam::{Mat4, Quat, Vec3};
use rigbake::humanoid::{BodyPart, BodySide};
use rigbake::{Clip, OwnedRig, Playback, Pose, Transfer};

use super::open;
use crate::support::dae::{animated, joint, keys};
use crate::support::project::{Project, wait_until};
use crate::support::*;

const BAKE: &str = "bake in -o out";

/// A hero with this rule, a bystander, and two clip files outside the input folder.
fn project(rule: &str) -> Project {
    Project::with(&[
        ("rigbake.toml", &format!("[[files]]\nglob = 'hero.dae'\n{rule}")),
        ("in/hero.dae", &sample_text("characters/humanoid")),
        ("in/prop.dae", &super::one_joint("a")),
        ("moves/wave.dae", &sample_text("clips/wave")),
        ("moves/run.dae", &sample_text("clips/run")),
    ])
}

fn hero(rule: &str) -> OwnedRig {
    let project = project(rule);
    project.ok(BAKE).says("0 warnings");
    open(&project, "out/hero.rig")
}

fn names(rig: &OwnedRig) -> Vec<&str> {
    rig.clips().map(Clip::name).collect()
}

#[test]
fn added_clips_follow_the_own_and_play_within_the_bound_of_their_source() {
    let hero = hero("clips-from = 'moves/*.dae'");
    assert_eq!(names(&hero), ["hero", "run", "wave"]);
    let source = bake_with(sample_text("clips/run"), &rigbake::Options::new().lossless(true)).0;
    let transfer = Transfer::new(source.rig(), hero.rig(), &[]).unwrap();
    let mut pose = Pose::rest(hero.skeleton());
    for time in (0..50).map(|step| step as f32 * 0.0137) {
        transfer.sample(source.clip(0).unwrap(), time, Playback::Clamp, &mut pose).unwrap();
        for (wanted, found) in world(hero.skeleton(), &pose).into_iter().zip(play(&hero, 1, time)) {
            assert!(origin(wanted).distance(origin(found)) < 0.0005 * 1.6, "at {time}");
        }
    }
}

#[test]
fn a_jump_in_a_clip_stays_a_jump() {
    let slider = joint("a", "<translate sid='t'>0 0 0</translate>");
    let project = project("");
    project.write("body.dae", crate::support::dae::scene(&slider));
    project.write("hop.dae", animated(&keys("a/t.X", "0 1 1 2", "0 1 5 6"), &slider));
    project.ok("bake body.dae -o body.rig --clips-from hop.dae");
    let body = open(&project, "body.rig");
    for (time, x) in [(0.5, 0.5), (0.999, 0.999), (1.0, 5.0), (1.5, 5.5)] {
        assert_within(0.003, origin(play(&body, 0, time)[0]), [x, 0.0, 0.0]);
    }
}

#[test]
fn a_rule_picks_cuts_renames_and_loops_added_clips() {
    let hero = hero(
        "clips-from = [{ file = 'moves', pick = 'wave' }, 'moves/run.dae', 'moves/run.dae']
         cuts = [{ from-clip = 'wave', name = 'lift', start = 0, end = 0.5 }]
         clip-settings = [
             { clip = 'hero', name = 'walk' },
             { clip = 'run', name = 'jog', loop = true, events = [{ name = 'puff', time = 0.25 }] },
         ]",
    );
    assert_eq!(names(&hero), ["walk", "lift", "jog", "run 2"]);
    let jog = hero.find_clip("jog").unwrap();
    assert!(jog.is_looping() && jog.events().map(|event| event.name).eq(["puff"]));
    assert_eq!(hero.find_clip("lift").unwrap().duration(), 0.5);
}

#[test]
fn a_planted_foot_stays_planted_under_wider_hips() {
    let text = |file| case(&format!("retargeting/21-wide-hips-turn/{file}"));
    let project = Project::with(&[("body.dae", &text("body")), ("clip.dae", &text("clip"))]);
    project.ok("bake body.dae -o body.rig --clips-from clip.dae");
    let body = open(&project, "body.rig");
    let source = bake(text("clip"));
    let foot = |rig: &OwnedRig| rig.find_part(BodyPart::Foot(BodySide::Left)).unwrap().get();
    let [start, end] = [0.0, 1.0].map(|time| origin(play(&body, 0, time)[foot(&body)]));
    assert_within(0.005, end, start);

    // The transfer alone drags it along.
    let transfer = Transfer::new(source.rig(), body.rig(), &[]).unwrap();
    let mut pose = Pose::rest(body.skeleton());
    let [start, end] = [0.0, 1.0].map(|time| {
        transfer.sample(source.clip(0).unwrap(), time, Playback::Clamp, &mut pose).unwrap();
        origin(world(body.skeleton(), &pose)[foot(&body)])
    });
    assert!(start.distance(end) > 0.1);
}

#[test]
fn morph_tracks_come_along_and_an_inherited_loop_can_be_ended() {
    let face = case("reading/blender-shape-key");
    let rules = "all-nodes = true\nclip-settings = [{ loop = true }]\n[[files]]\nglob = 'a.dae'
                 meshes = true\nclips-from = 'b.dae'\nclip-settings = [{ clip = 'b', loop = false }]";
    let project = Project::with(&[("a.dae", &face), ("b.dae", &face), ("rigbake.toml", rules)]);
    project.ok("bake a.dae -o a.rig");
    let body = open(&project, "a.rig");
    let [own, added] = [0, 1].map(|number| {
        let (clip, mut weights) = (body.clip(number).unwrap(), [0.0; 8]);
        assert!(!clip.is_looping());
        body.rig()
            .morphs()
            .sample(clip, clip.duration() / 2.0, Playback::Clamp, &mut weights)
            .unwrap();
        weights[0]
    });
    assert!(own > 0.1 && (own - added).abs() < 1e-3, "{own} {added}");
}

#[test]
fn footsteps_mark_each_landing_and_none_while_standing() {
    let hero = hero(
        "clips-from = 'moves'\nfootsteps = true\nclip-settings = [{ clip = 'run', loop = true }]",
    );
    let steps = |clip| {
        Vec::from_iter(
            hero.clip(clip).unwrap().events().map(|it| (it.name, (it.time * 10.0).round())),
        )
    };
    assert_eq!(steps(0), [("right foot", 5.0), ("left foot", 10.0)]);
    assert_eq!(steps(1), [("left foot", 0.0), ("right foot", 3.0)]);
    assert_eq!(steps(2), []);
}

#[test]
fn facing_turns_the_body_and_all_its_clips() {
    let rule = "clips-from = 'moves/run.dae'\nsockets = [{ name = 'grip', joint = 'LeftHand' }]";
    let (plain, turned) = (hero(rule), hero(&format!("{rule}\nface = '+x'")));
    for clip in 0..2 {
        for (before, after) in play(&plain, clip, 0.4).into_iter().zip(play(&turned, clip, 0.4)) {
            let wanted = Quat::from_rotation_z(90_f32.to_radians()) * origin(before);
            assert_within(2e-3, origin(after), wanted);
        }
    }
}

#[test]
fn a_bound_clip_from_a_turned_body_faces_as_this_one() {
    let project = project("clips-from = 'moves/run.dae'");
    project.write("moves/rigbake.toml", "face = '-x'");
    project.ok(BAKE);
    let hero = open(&project, "out/hero.rig");
    assert_within(0.01, hero.clip(1).unwrap().motion().velocity, [0.0, -3.0, 0.0]);
}

#[test]
fn a_socket_rides_on_its_part_in_the_blobs_axes() {
    let socket =
        "{ name = 'grip', part = 'left-hand', translation = [0, 0.1, 0], rotation = [90, 0, 0] }";
    let hero = hero(&format!("up = 'y'\nclips-from = 'moves'\nsockets = [{socket}]"));
    let offset =
        Mat4::from_rotation_translation(Quat::from_rotation_x(90_f32.to_radians()), Vec3::Y * 0.1);
    let world = play(&hero, 2, 0.5);
    let [grip, hand] = ["grip", "LeftHand"].map(|name| world[index(&hero, name).get()]);
    assert_within(1e-5, grip, hand * offset);
}

#[test]
fn only_the_character_is_baked_again_when_a_clip_file_comes_changes_or_goes() {
    let project = project("clips-from = 'moves/*.dae'");
    project.ok("bake in -o out --jobs 1").says("2 converted");
    let first = project.read("out/hero.rig");
    project.write("moves/notes.txt", "");
    project.ok(BAKE).says("0 converted");
    project.write("moves/idle.dae", sample_text("clips/idle"));
    project.ok(BAKE).says("1 converted, 1 unchanged");
    assert_eq!(names(&open(&project, "out/hero.rig")), ["hero", "idle", "run", "wave"]);

    let good = project.read("out/hero.rig");
    project.write("moves/idle.dae", "<COLLADA");
    project.run(BAKE).exits(1).says("idle.dae").says("needed by");
    assert!(project.read("out/hero.rig") == good);
    project.remove("moves/idle.dae");
    project.ok("bake in -o out --jobs 4").says("1 converted, 1 unchanged");
    assert!(project.read("out/hero.rig") == first);

    project.ok("bake in/hero.dae -o one/hero.rig --depfile one/hero.d");
    assert!(project.text("one/hero.d").contains("moves:"));
}

#[test]
fn watching_sees_a_new_clip_file() {
    let project = project("clips-from = 'moves/*.dae'");
    let _watcher = project.start("bake in -o out --watch");
    wait_until(|| project.path("out/hero.rig").exists());
    // Folders outside the input are watched from the end of a run, so the file may have to come twice.
    wait_until(|| {
        project.write("moves/idle.dae", sample_text("clips/idle"));
        std::thread::sleep(std::time::Duration::from_secs(1));
        open(&project, "out/hero.rig").clips().len() == 4
    });
}

#[test]
fn a_clip_files_warning_names_that_file_in_every_run() {
    let project = project("clips-from = 'moves/*.dae'");
    project.write("moves/rigbake.toml", "cuts = [{ name = 'long', start = 0, end = 9 }]");
    for _ in 0..2 {
        project.ok(BAKE).says("run.dae: warning[clip-range]").says("wave.dae: warning[clip-range]");
    }
}

#[test]
fn a_rule_that_cannot_hold_says_why() {
    for (rule, cause) in [
        ("clips-from = 'moves/*.fbx'", "matches no file"),
        ("clips-from = 'in/prop.dae'", "gives no other clip"),
        ("clips-from = { file = 'moves', pick = 'jump' }", "which has: run, wave"),
        ("clips-from = { file = 'moves', pairs = { a = 'b' } }", "names a joint that is not there"),
        ("clips-from = 'moves'\nclip-settings = [{ clip = 'jump' }]", "there is no such clip"),
        ("clips-from = 'moves'\n[[files]]\nglob = 'run.dae'\nclips-from = 'in/hero.dae'", "cycle"),
        ("sockets = [{ name = 'Hips', joint = 'Head' }]", "has that name already"),
        ("face = '+z'", "turns about the up axis"),
    ] {
        project(rule).run(BAKE).exits(1).says(cause);
    }
}
