//! Blends: their speed, their footsteps, and two parameters.

use rigbake::Play;
use rigbake::batch::ClipSettings;

use super::*;

fn gait(clip: &str, [(first, early), (second, late)]: [(&str, f64); 2]) -> ClipSettings {
    ClipSettings::new().clip(clip).looping(true).event(first, early).event(second, late)
}

fn idle_walk_run() -> OwnedRig {
    let idle = ClipSettings::new().clip("idle").looping(true);
    let walk = gait("walk", [("L", 0.25), ("R", 0.75)]);
    baked("idle-blend", [idle, walk, gait("run", [("L", 0.09), ("R", 0.39)])])
}

fn opposite_feet() -> OwnedRig {
    let walk = gait("walk", [("L", 0.25), ("R", 0.75)]);
    baked("opposite-feet", [walk, gait("run", [("R", 0.15), ("L", 0.45)])])
}

#[track_caller]
fn assert_alternate(steps: &str, at_least: usize) {
    assert!(steps.len() >= at_least && !steps.contains("LL") && !steps.contains("RR"), "{steps}");
}

#[test]
fn a_blend_moves_at_the_weighted_mean_of_its_speeds() {
    let rig = idle_walk_run();
    for speed in [0.0, 0.1, 0.6, 1.2, 2.6, 4.0] {
        let mut walker = Walker::new(&rig, "Hips");
        walker.player.base.play(Play::blend([(0, 0.0), (1, 1.2), (2, 4.0)]), 0.0);
        walker.player.base.parameter = speed;
        assert_within(0.01, origin(walker.run(5.0, FRAME).matrix), [0.0, 0.0, 5.0 * speed]);
    }
}

#[test]
fn footsteps_alternate_however_the_parameter_changes() {
    let rig = idle_walk_run();
    for (has_root_motion, frames_per_value) in [(true, 1), (true, 7), (false, 1), (false, 23)] {
        let mut walker = Walker::new(&rig, "Hips");
        if !has_root_motion {
            walker.player = Player::new();
        }
        walker.player.base.play(Play::blend([(0, 0.0), (1, 1.2), (2, 4.0)]), 0.0);
        for frame in 0..3000_u32 {
            let random = (frame / frames_per_value).wrapping_mul(2_654_435_761) >> 28;
            walker.player.base.parameter = random as f32 * 0.4 - 1.2;
            walker.step(FRAME);
        }
        assert_alternate(&walker.events, 50);
    }
}

#[test]
fn clips_that_start_on_opposite_feet_blend_in_step() {
    let rig = opposite_feet();
    let mut walker = Walker::new(&rig, "Hips");
    walker.player.base.play(Play::blend([(0, 0.0), (1, 1.0)]), 0.0);
    walker.player.base.parameter = 0.5;
    let (mut back, mut front) = (0.0_f32, 0.0_f32);
    for _ in 0..120 {
        walker.step(FRAME);
        let z = walker.posed("LeftFoot").w_axis.z;
        (back, front) = (back.min(z), front.max(z));
    }
    assert!((front - back - 1.03).abs() < 0.01, "{back} to {front}");
}

#[test]
fn footsteps_alternate_through_fades() {
    let rig = opposite_feet();
    let mut walker = Walker::new(&rig, "Hips");
    walker.fade_to("walk", 0.0);
    for round in 0..60 {
        walker
            .run(0.05 + 0.07 * (round % 9) as f32, FRAME)
            .fade_to(["run", "walk"][round % 2], 0.3);
    }
    assert_alternate(&walker.events, 40);
}

#[test]
fn other_events_and_a_step_at_both_ends_do_not_disturb_the_feet() {
    let walk = gait("walk", [("L", 0.25), ("R", 0.75)]).event("s", 0.2);
    let run = gait("run", [("R", 0.15), ("L", 0.45)]);
    let closed = gait("run", [("R", 0.0), ("L", 0.3)]).event("R", 0.6);
    for (run, has_each_step_once) in [(run.event("s", 0.5), true), (closed, false)] {
        let rig = baked("opposite-feet", [walk.clone(), run]);
        let mut walker = Walker::new(&rig, "Hips");
        walker.player.base.play(Play::blend([(0, 1.2), (1, 4.0)]), 0.0);
        for frame in 0..2000_u32 {
            let speed = 1.2 + (frame.wrapping_mul(2_654_435_761) >> 29) as f32 * 0.4;
            (walker.player.base.parameter, walker.matrix) = (speed, Mat4::IDENTITY);
            walker.step(FRAME);
            assert!((walker.matrix.w_axis.z / FRAME - speed).abs() < 0.01);
        }
        let steps = walker.events.replace('s', "");
        assert_alternate(&if has_each_step_once { steps } else { steps.replace("RR", "R") }, 70);
    }
}

#[test]
fn an_idle_that_creeps_plays_at_its_own_pace_beside_a_walk() {
    let creeping = ClipSettings::new().clip("run").speed(0.01).looping(true).event("x", 0.0);
    let rig = baked("idle-blend", [creeping, gait("walk", [("L", 0.25), ("R", 0.75)])]);
    let mut walker = Walker::new(&rig, "Hips");
    walker.player.base.play(Play::blend([(2, 0.0), (1, 1.0)]), 0.0);
    walker.player.base.parameter = 0.3;
    let events = &walker.run(10.0, FRAME).events;
    assert_eq!((events.matches('x').count(), events.matches('L').count()), (1, 10));
}

#[test]
fn an_event_says_which_clip_and_layer_it_came_from() {
    let rig = opposite_feet();
    let mut player = Player::new();
    player.base.play(Play::clip(0), 0.0);
    player.layers[2].play(Play::clip(1), 0.0);
    player.advance(rig.skeleton(), &rig.rig(), 0.3).unwrap();
    let rig = rig.rig();
    let events: Vec<_> = player.events(&rig).map(|it| (it.name, it.clip, it.layer)).collect();
    assert_eq!(events, [("L", 0, None), ("R", 1, Some(2))]);
}

#[test]
fn a_blend_over_two_parameters_moves_at_the_velocity_that_they_give() {
    let directions = (0..8).map(|eighth| {
        let name = format!("walk {eighth}");
        let settings = gait(&name, [("L", 0.25), ("R", 0.75)]).rotate(45.0 * f64::from(eighth));
        let speed = 1.0 + 0.2 * f64::from(eighth % 3);
        (rigbake::batch::Cut::new(name, 0.0, 1.0).from_clip("walk"), settings.speed(speed))
    });
    let (cuts, mut settings): (Vec<_>, Vec<_>) = directions.unzip();
    settings.push(ClipSettings::new().clip("idle").looping(true));
    let options = Options::new().cuts(cuts).clip_settings(settings);
    let rig = bake_with(case("motion/idle-blend"), &options).0;
    let blend = Play::blend_2d::<9>(std::array::from_fn(|number| {
        let velocity = rig.clip(number).unwrap().motion().velocity;
        (number, [velocity.x, velocity.z])
    }));

    let mut walker = Walker::new(&rig, "Hips");
    walker.player.base.play(blend, 0.0);
    for turn in 0..40 {
        let wanted = rigbake::glam::Vec2::from_angle(turn as f32 * 2.4) * (turn % 5) as f32 * 0.27;
        (walker.player.base.parameter, walker.player.base.second_parameter) = wanted.into();
        walker.matrix = Mat4::IDENTITY;
        assert_within(0.01, origin(walker.run(1.0, FRAME).matrix), [wanted.x, 0.0, wanted.y]);
    }
    assert_alternate(&walker.events, 60);
}
