//! What `clip-settings` change: loops, speed, direction, and what root motion takes.

use rigbake::batch::{ClipSettings, Code, Cut, convert};

use super::*;

fn only(clip: &str) -> ClipSettings {
    ClipSettings::new().clip(clip)
}

#[test]
fn a_loop_gets_its_missing_last_key() {
    let rig = baked("open-loop", [only("walk").looping(true)]);
    let (clip, motion) = (rig.clip(0).unwrap(), rig.clip(0).unwrap().motion());
    assert!((clip.duration() - 1.0).abs() < 1e-4 && motion.gap_degrees < 0.2, "{motion:?}");
    assert_within(1e-3, motion.velocity, [0.0, 0.0, 1.2]);
    let source = baked("open-loop", []);
    assert!((source.clip(0).unwrap().motion().gap_degrees - 6.47).abs() < 0.1);
    for (ours, theirs) in play(&rig, 0, 0.9).into_iter().zip(play(&source, 0, 0.9)) {
        assert_within(3e-3, ours, theirs);
    }
}

#[test]
fn a_small_gap_is_spread_over_the_loop_and_a_large_one_is_reported() {
    let cut = |end| {
        let settings = [ClipSettings::new().looping(true)];
        let options = Options::new().cuts([Cut::new("part", 0.0, end)]).clip_settings(settings);
        let (rig, warnings) = bake_with(case("motion/hip-sway"), &options);
        assert_eq!(rig.clip(0).unwrap().duration(), end as f32);
        (rig.clip(0).unwrap().motion(), warnings)
    };
    let (closed, warnings) = cut(0.9);
    assert!(warnings.is_empty() && closed.gap_degrees < 0.2 && closed.gap_distance < 2e-3);
    assert_eq!(closed.turn_degrees, 0.0);
    let (open, warnings) = cut(0.75);
    assert!(warnings == [Code::LoopGap] && (open.gap_degrees - 25.0).abs() < 0.2);
}

#[test]
fn a_loop_that_is_closed_already_keeps_its_keys() {
    let [plain, looping] = [false, true].map(|is| baked("turns", [only("arc").looping(is)]));
    assert_eq!(play(&plain, 1, 0.3), play(&looping, 1, 0.3));
}

#[test]
fn a_clip_can_be_turned_and_sped_up() {
    let source = baked("off-origin", []);
    let rig = baked("off-origin", [only("walk_far").rotate(90.0).speed(2.0).event("step", 0.5)]);
    let clip = rig.clip(1).unwrap();
    assert_eq!((clip.duration(), clip.events().next().unwrap().time), (0.5, 0.25));
    assert_within(3e-3, clip.motion().velocity, [2.4, 0.0, 0.0]);
    let start = Mat4::from_translation(Vec3::new(2.0, 0.0, 3.0));
    let turn = start * Mat4::from_rotation_y(90_f32.to_radians()) * start.inverse();
    for (ours, theirs) in play(&rig, 1, 0.15).into_iter().zip(play(&source, 1, 0.3)).skip(1) {
        assert_within(4e-3, ours, turn * theirs);
    }
    assert_eq!(play(&rig, 0, 0.3), play(&source, 0, 0.3));
}

#[test]
fn settings_choose_what_is_taken() {
    let nothing = only("arc").take_travel(false).take_turn(false);
    for (case, settings, clip, position, heading) in [
        ("turns", only("arc"), "arc", [0.293, 0.0, 0.707], 45.0),
        ("turns", only("arc").take_turn(false), "arc", [0.293, 0.0, 0.707], 0.0),
        ("turns", only("arc").take_travel(false), "arc", [0.0; 3], 45.0),
        ("turns", only("arc").root_joint("root"), "arc", [0.0; 3], 0.0),
        ("turns", nothing, "arc", [0.0; 3], 0.0),
        ("somersault", only("roll").take_height(true), "roll", [0.0, -0.5, 1.0], 0.0),
    ] {
        let rig = baked(case, [settings]);
        let mut walker = Walker::new(&rig, "Hips");
        walker.fade_to(clip, 0.0).run(0.5, 0.1);
        assert_within(3e-3, origin(walker.matrix), position);
        assert!((walker.heading() - heading).abs() < 0.1);
        let source = play(&rig, walker.clip(clip).number(), 0.5)[index(&rig, "Head").get()];
        assert_within(1e-4, walker.matrix * walker.posed("Head"), source);
    }
}

#[test]
fn wrong_settings_are_refused() {
    for (settings, cause) in [
        (only("walk").root_joint("Tail"), "root joint \"Tail\", but there is no such joint"),
        (only("walk").speed(0.0), "speed must be from 0.001 to 1000, not 0"),
        (only("walk").rotate(f64::NAN), "cannot be rotated by NaN degrees"),
    ] {
        let options = Options::new().clip_settings([settings]);
        let error = convert(case("motion/turns").as_bytes(), "a.dae", &options).unwrap_err();
        assert!(error.code == Code::BadOption && error.message.contains(cause), "{error}");
    }
}

#[test]
fn settings_without_a_clip_are_for_each_of_several() {
    let all = ClipSettings::new().looping(true).speed(2.0);
    let cuts = ["a", "b", "c"].map(|name| rigbake::batch::Cut::new(name, 0.0, 1.0));
    let own = [
        ClipSettings::new().clip("b").name("walk"),
        all,
        ClipSettings::new().clip("c").looping(false),
    ];
    let rig = bake_with(
        sample_text("characters/humanoid"),
        &Options::new().cuts(cuts).clip_settings(own),
    )
    .0;
    let clips: Vec<_> =
        rig.clips().map(|clip| (clip.name(), clip.is_looping(), clip.duration())).collect();
    assert_eq!(clips, [("a", true, 0.5), ("walk", true, 0.5), ("c", false, 0.5)]);
}
