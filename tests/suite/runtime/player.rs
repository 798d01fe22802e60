//! The player: time, fades, blends, layers, events and root motion.

use rigbake::batch::ClipSettings;
use rigbake::glam::{Mat4, Vec3};
use rigbake::{
    MotionAxes, Options, OwnedRig, Play, Playable, Playback, Player, Pose, PoseError, UpAxis,
};

use crate::support::dae::{animated, arm, keys};
use crate::support::*;

/// A looping clip of the arm, with events at its start and its middle.
fn clip(name: &str, curves: &str, duration: f64) -> OwnedRig {
    let settings = ClipSettings::new()
        .looping(true)
        .event(format!("{name}0"), 0.0)
        .event(format!("{name}1"), duration / 2.0);
    bake_with(animated(curves, &arm()), &Options::new().lossless(true).clip_settings([settings])).0
}

/// Clip 0 travels 1 along X in 1 s, clip 1 travels 4 in 2 s, and clip 2 stands at X = 10.
struct Stage {
    rigs: [OwnedRig; 3],
    player: Player,
}

impl Stage {
    fn playing(play: Play) -> Self {
        let rigs = [("a", "0 1", "0 1", 1.0), ("b", "0 2", "0 4", 2.0), ("c", "0 1", "10 10", 1.0)]
            .map(|(name, times, values, duration)| {
                clip(name, &keys("arm/t.X", times, values), duration)
            });
        let mut player = Player::new();
        player.base.play(play, 0.0);
        Self { rigs, player }
    }

    /// Returns the step along X, and the events.
    fn advance(&mut self, seconds: f32) -> (f32, String) {
        let clips = self.rigs.each_ref().map(|rig| Playable::own(rig.clip(0).unwrap()));
        let step = self.player.advance(self.rigs[0].skeleton(), &clips, seconds).unwrap();
        (step.translation.x, self.player.events(&clips).map(|event| event.name).collect())
    }

    fn x(&self, masks: &[&[f32]]) -> f32 {
        let clips: Vec<_> =
            self.rigs.iter().map(|rig| Playable::own(rig.clip(0).unwrap())).collect();
        let skeleton = self.rigs[0].skeleton();
        let mut pose = Pose::rest(skeleton);
        self.player
            .sample(skeleton, &clips, masks, &mut [pose.clone(), pose.clone()], &mut pose)
            .unwrap();
        origin(world(skeleton, &pose)[0]).x
    }
}

#[track_caller]
fn assert_is(actual: f32, expected: f32) {
    assert!((actual - expected).abs() < 1e-4, "{actual} is not {expected}");
}

#[test]
fn each_event_fires_once_per_pass() {
    for (play, frames, seconds, expected) in [
        (Play::clip(0), 8, 0.25, "a0a1a0a1"),
        (Play::clip(0), 130, 1.0 / 60.0, "a0a1a0a1a0"),
        (Play::clip(0), 1, 2.75, "a0a1a0a1a0a1"),
        (Play::clip(0).with_speed(-1.0), 7, 0.25, "a0a1a0a1"),
        (Play::clip(0).with_playback(Playback::Clamp), 20, 0.25, "a0a1"),
        (Play::clip(0).with_playback(Playback::Clamp).with_speed(-2.0), 20, 0.25, "a1a0"),
        (Play::clip(0).with_speed(0.0), 3, 0.25, ""),
    ] {
        let mut stage = Stage::playing(play);
        assert_eq!((0..frames).map(|_| stage.advance(seconds).1).collect::<String>(), expected);
    }
}

#[test]
fn an_endless_step_gives_the_events_of_a_limited_number_of_passes() {
    let rig = clip("a", &keys("arm/t.X", "0 1", "0 1"), 1.0);
    let count = rig.clip(0).unwrap().events_between(0.0, 1e30, Playback::Loop).count();
    assert!((19_990..=20_000).contains(&count), "{count}");
}

#[test]
fn blended_clips_run_in_step_and_the_heavier_fires() {
    let mut stage = Stage::playing(Play::blend([(1, 3.0), (0, 1.0)]));
    stage.player.base.parameter = 2.5;
    // A quarter of 1 s and three quarters of 2 s make 1.75 s.
    assert_eq!(stage.advance(1.75 * 0.6).1, "b0b1");
    assert_is(stage.x(&[]), 0.6 * (0.25 + 0.75 * 4.0));
}

#[test]
fn a_blend_plays_only_its_own_clips_even_if_a_parameter_is_nan() {
    assert_is(Stage::playing(Play::blend([(2, f32::NAN)])).x(&[]), 10.0);
}

#[test]
fn fades_are_continuous_even_when_the_layer_is_full() {
    let mut stage = Stage::playing(Play::clip(2));
    let mut last = stage.x(&[]);
    for frame in 0..200 {
        if frame < 60 && frame % 3 == 0 {
            stage
                .player
                .base
                .play(Play::clip(if frame % 2 == 0 { 2 } else { 0 }).with_speed(0.0), 1.0);
        }
        stage.advance(0.01);
        let x = stage.x(&[]);
        assert!((x - last).abs() < 0.5, "from {last} to {x} in frame {frame}");
        last = x;
    }
    assert_is(last, 0.0);
}

#[test]
fn layers_replace_or_add_within_their_masks() {
    let mut stage = Stage::playing(Play::clip(2));
    stage.player.layers[0].play(Play::clip(1), 0.0);
    stage.player.layers[0].weight = 0.5;
    stage.advance(1.0);
    assert_is(stage.x(&[]), 6.0);
    stage.player.layers[0].is_additive = true;
    assert_is(stage.x(&[]), 11.0);
    stage.player.layers[0].mask = Some(0);
    assert_is(stage.x(&[&[0.0, 1.0]]), 10.0);
}

#[test]
fn root_motion_is_weighted_and_leaves_the_pose_on_the_spot() {
    let mut stage = Stage::playing(Play::clip(0));
    stage.player = Player::new().with_root_motion(index(&stage.rigs[0], "arm"));
    stage.player.base.play(Play::blend([(0, 0.0), (1, 1.0)]), 0.0);
    assert_is(stage.advance(2.5).0, 2.5);
    stage.player.base.parameter = 0.5;
    assert_is(stage.advance(1.5).0, 1.5 * (1.0 + 2.0) / 2.0);
    assert_is(stage.x(&[]), 0.0);
}

#[test]
fn a_week_of_play_is_within_a_millisecond() {
    let rig = clip("a", &keys("arm/t.X", "0 0.7", "0 1"), 0.7);
    let mut player = Player::new();
    player.base.play(Play::clip(rig.clip(0).unwrap().number()), 0.0);
    // Rounding grows with the number of frames, so a hundredth of them gets a hundredth of the bound.
    let (frames, seconds) = (7 * 24 * 3600 * 60 / 100, 1.0_f32 / 60.0);
    for _ in 0..frames {
        player.advance(rig.skeleton(), &rig.rig(), seconds).unwrap();
    }
    let duration = f64::from(rig.clip(0).unwrap().duration());
    let truth = f64::from(frames) * f64::from(seconds) % duration;
    assert!((player.base.phase().unwrap() * duration - truth).abs() < 1e-5);
}

#[test]
fn wrong_input_is_refused() {
    let Stage { rigs, mut player } = Stage::playing(Play::clip(7));
    let mut advance = |seconds| player.advance(rigs[0].skeleton(), &rigs[0].rig(), seconds).err();
    assert_eq!(advance(f32::NAN), Some(PoseError::InvalidValue));
    assert_eq!(advance(0.1), Some(PoseError::UnknownClip { number: 7 }));
}

#[test]
fn ground_motion_leaves_rise_and_lean_in_the_pose() {
    let curves = keys("arm/t", "0 1", "0 0 0 1 3 2") + &keys("arm/r.ANGLE", "0 1", "0 30");
    let rig = clip("a", &curves, 1.0);
    let (skeleton, clip) = (rig.skeleton(), rig.clip(0).unwrap());
    let path = clip.root_path(index(&rig, "arm")).unwrap();
    let travel = path.on_ground().motion(0.0, 10.0, Playback::Loop).to_matrix();
    assert_near(travel, Mat4::from_translation(Vec3::new(10.0, 0.0, 20.0)));
    let straight = path.along(MotionAxes::ground(UpAxis::Y).without_travel(UpAxis::X));
    assert_near(straight.motion(0.0, 1.0, Playback::Clamp).translation, [0.0, 0.0, 2.0]);
    let jump = path.along(MotionAxes::ground(UpAxis::Y).with_travel(UpAxis::Y));
    assert_near(jump.motion(0.0, 1.0, Playback::Clamp).translation, [1.0, 3.0, 2.0]);

    // With Z up, the arm's rotation is a turn. Either way, step and pose add up to the clip.
    for path in [path.on_ground(), path.along(MotionAxes::ground(UpAxis::Z))] {
        let mut pose = Pose::rest(skeleton);
        clip.sample(0.5, Playback::Clamp, &mut pose).unwrap();
        path.remove_from(&mut pose).unwrap();
        let step = path.motion(0.0, 0.5, Playback::Clamp).to_matrix();
        assert_near(step * world(skeleton, &pose)[1], play(&rig, 0, 0.5)[1]);
    }
}
