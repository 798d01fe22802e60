//! What root motion takes by default, and what it leaves in the pose.

use rigbake::glam::{Mat4, Vec3};
use rigbake::{Binding, Layer, Play, Playable, Playback, Player, Pose};

use super::*;
use crate::support::dae::{animated, each, joint, keys, node};

/// Runs a check with the stored motion and without, from the hips, the root above and the head below.
fn in_every_way(rig: &OwnedRig, check: impl Fn(&mut Walker<'_>)) {
    for rig in [rig, &without_stored_motion(rig)] {
        for joint in ["Hips", "Root", "Head"] {
            check(&mut Walker::new(rig, joint));
        }
    }
}

#[test]
fn sway_is_neither_turn_nor_travel() {
    in_every_way(&baked("hip-sway", []), |walker| {
        walker.fade_to("walk", 0.0).run(0.5, FRAME).fade_to("walk", 0.1);
        let mut widest = 0.0_f32;
        for _ in 0..60 {
            walker.step(FRAME);
            assert!(walker.heading() == 0.0 && walker.matrix.w_axis.x.abs() < 1e-3);
            widest = widest.max(walker.posed("Hips").w_axis.x);
        }
        assert!((widest - 0.04).abs() < 0.002, "{widest}");
    });
}

#[test]
fn a_loop_without_its_closing_key_goes_straight() {
    in_every_way(&baked("open-loop", []), |walker| {
        walker.fade_to("walk", 0.0).run(200.0, 0.25);
        assert_within(0.05, origin(walker.matrix), [0.0, 0.0, 240.0]);
    });
}

#[test]
fn a_somersault_never_changes_the_heading() {
    let rig = baked("somersault", []);
    for (roll, frames) in
        ["roll", "roll_yaw", "pure"].into_iter().flat_map(|it| (0..60).map(move |n| (it, n)))
    {
        let mut walker = Walker::new(&rig, "Hips");
        walker.fade_to(roll, 0.0).run(frames as f32 * FRAME, FRAME);
        assert_eq!(walker.fade_to("walk", 0.2).run(0.5, FRAME).heading(), 0.0);
    }
}

#[test]
fn a_fade_into_a_turn_does_not_depend_on_the_frame_rate() {
    in_every_way(&baked("turns", []), |walker| {
        let [slow, fast] = [0.1, 1.0 / 240.0].map(|frame| {
            walker.matrix = Mat4::IDENTITY;
            walker.fade_to("walk", 0.0).run(1.0, frame).fade_to("arc", 0.3).run(2.0, frame);
            assert!((walker.heading() - 166.5).abs() < 0.1, "{}", walker.heading());
            walker.matrix
        });
        assert_within(1e-3, slow, fast);
    });
}

#[test]
fn a_clip_tells_its_velocity_and_its_turn() {
    let rig = baked("turns", []);
    for rig in [&rig, &without_stored_motion(&rig)] {
        for (name, velocity, degrees) in [
            ("walk", [0.0, 0.0, 1.2], 0.0),
            ("arc", [0.0, 0.0, std::f32::consts::FRAC_PI_2], 90.0),
            ("about", [0.0; 3], 180.0),
            ("spin", [0.0; 3], 360.0),
            ("strafe", [1.2, 0.0, 0.0], 0.0),
        ] {
            let motion = rig.find_clip(name).unwrap().motion();
            assert_within(3e-3, motion.velocity, velocity);
            assert!((motion.turn_degrees - degrees).abs() < 0.1, "{name}: {motion:?}");
            assert!(motion.gap_degrees < 0.2 && motion.gap_distance < 2e-3, "{name}: {motion:?}");
            assert_eq!(motion.joint, Some(index(rig, "Hips")));
        }
    }
}

#[test]
fn a_clip_starts_where_the_character_stands() {
    in_every_way(&baked("off-origin", []), |walker| {
        walker.fade_to("walk", 0.0).run(1.0, FRAME).fade_to("walk_far", 0.25);
        for frame in 1..=60 {
            walker.step(FRAME);
            assert_within(3e-3, walker.position("Hips"), [0.0, 1.0, 1.2 + 0.02 * frame as f32]);
        }
    });
}

/// Swaying hips that stand, walk, turn left by 90° and walk on, beside a control that goes along.
fn wander() -> OwnedRig {
    let samples =
        |value: &dyn Fn(f32) -> f32| each(121, |key| format!("{} ", value(key as f32 / 30.0)));
    let curve =
        |target, value: &dyn Fn(f32) -> f32| keys(target, &samples(&|time| time), &samples(value));
    let sway = |time: f32| (time * std::f32::consts::TAU).sin();
    let (ahead, aside) =
        (|time: f32| (time - 1.0).clamp(0.0, 1.5), |time: f32| (time - 2.5).max(0.0));
    let curves = curve("Hips/t.Z", &ahead)
        + &curve("Hips/t.X", &|time| {
            aside(time) + if time < 2.0 { 0.04 * sway(time) } else { 0.0 }
        })
        + &curve("Hips/r.ANGLE", &|time| 180.0 * (time - 2.25).clamp(0.0, 0.5) + 8.0 * sway(time))
        + &curve("Control/t.Z", &ahead)
        + &curve("Control/t.X", &aside);
    let movable =
        |at| format!("<translate sid='t'>{at}</translate><rotate sid='r'>0 1 0 0</rotate>");
    let ends = joint("Head", &movable("0 0.8 0")) + &joint("Foot", &movable("0.1 -1 0"));
    let below = joint("Hips", &(movable("0 1 0") + &ends)) + &joint("Control", &movable("0 0 0"));
    bake(animated(&curves, &node("Armature", &joint("Root", &below))))
}

#[test]
fn an_uneven_clip_turns_when_the_body_does_and_adds_up_to_its_source() {
    let rig = wander();
    in_every_way(&rig, |walker| {
        walker.player.base.play(Play::clip(0), 0.0);
        for frame in 1..=40 {
            walker.step(0.1);
            let (time, heading) = (frame as f32 * 0.1, walker.heading());
            for name in ["Hips", "Foot", "Control"] {
                let source = play(&rig, 0, time)[index(&rig, name).get()];
                assert_within(1e-4, walker.matrix * walker.posed(name), source);
            }
            assert!(origin(walker.posed("Hips")).with_y(0.0).length() < 0.15);
            assert!(time > 1.7 || (heading.abs() < 1.0 && walker.matrix.w_axis.x.abs() < 0.01));
            assert!(time > 0.9 || origin(walker.matrix).length() < 0.01, "{time}");
            assert!(time < 3.3 || (heading - 90.0).abs() < 1.0, "{heading} at {time}");
        }
    });
}

#[test]
fn a_pose_that_is_sampled_by_hand_keeps_its_sway_and_a_blended_one_still_stays_on_the_spot() {
    let rig = baked("hip-sway", []);
    let (clip, hips) = (rig.clip(0).unwrap(), index(&rig, "Hips"));
    let [mut pose, mut later] = [0.25, 0.75].map(|time| {
        let mut pose = Pose::rest(rig.skeleton());
        clip.sample(time, Playback::Clamp, &mut pose).unwrap();
        pose
    });
    later.blend_toward(Layer::new(&pose, 0.25)).unwrap();
    for (pose, x) in [(&mut pose, 0.04), (&mut later, 0.0)] {
        clip.root_path(hips).unwrap().remove_from(pose).unwrap();
        assert_within(2e-3, origin(world(rig.skeleton(), pose)[hips.get()]), [x, 1.0, 0.0]);
    }
}

#[test]
fn a_bound_clip_from_other_axes_and_units_moves_the_character_alike() {
    let body = baked("turns", []);
    let options = Options::new().up(rigbake::UpAxis::Z).source_unit(0.01).meters(true);
    let moves = bake_with(case("motion/turns"), &options).0;
    let (skeleton, binding) = (body.skeleton(), Binding::new(moves.skeleton(), body.skeleton()));
    let clips = [Playable::bound(moves.find_clip("arc").unwrap(), &binding)];
    let mut player = Player::new().with_root_motion(index(&body, "Root"));
    player.base.play(Play::clip(0).with_playback(Playback::Loop), 0.0);
    let step = player.advance(skeleton, &clips, 1.5).unwrap().to_matrix();
    assert_within(3e-3, step, Walker::new(&body, "Root").fade_to("arc", 0.0).run(1.5, 0.5).matrix);

    let mut pose = Pose::rest(skeleton);
    player.sample(skeleton, &clips, &[], &mut [pose.clone(), pose.clone()], &mut pose).unwrap();
    assert_within(3e-3, world(skeleton, &pose)[1], Mat4::from_translation(Vec3::Y));
}

#[test]
fn an_arm_or_a_spine_that_turns_does_not_turn_the_character() {
    let source = case("motion/turns").replace("Hips/ry.ANGLE", "LeftUpLeg/rx.ANGLE");
    let source = source.replace("<rotate sid=\"rx\">1 0 0", "<rotate sid=\"rx\">0 1 0");
    let rig = bake_with(source, &Options::new()).0;
    assert_eq!(Walker::new(&rig, "Hips").fade_to("about", 0.0).run(0.5, 0.1).heading(), 0.0);
    // A game that asks for that very joint gets its turn.
    let heading = Walker::new(&rig, "LeftUpLeg").fade_to("about", 0.0).run(0.5, 0.1).heading();
    assert!((heading - 90.0).abs() < 0.1, "{heading}");
}
