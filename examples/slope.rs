//! The humanoid idles, walks and runs up a slope by root motion. Its feet stay planted, it looks at
//! a flag, it carries its sword, and it prints its footsteps.

use std::error::Error;

use rigbake::batch::ClipSettings;
use rigbake::glam::{Mat4, Vec3};
use rigbake::{
    AimJoint, Binding, MotionAxes, Options, OwnedRig, Play, Playable, Player, Pose, Reach,
    TwoBoneIk, WorldPose,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FRAME: f32 = 1.0 / 60.0;
const FLAG: Vec3 = Vec3::new(4.0, -20.0, 3.0);
/// The hips sink by this much, so that the downhill foot can reach the ground.
const CROUCH: f32 = 0.06;

/// The humanoid is Z up, and faces −Y.
fn ground(at: Vec3) -> f32 {
    -0.1 * at.y
}

/// A game would load blobs, and give these settings in `rigbake.toml`.
fn bake(source: &[u8], steps: &[(&str, f64)]) -> Result<OwnedRig> {
    let looping = ClipSettings::new().looping(true);
    let settings = steps.iter().fold(looping, |settings, &(foot, time)| settings.event(foot, time));
    let converted =
        rigbake::convert(source, "clip.dae", &Options::new().clip_settings([settings]))?;
    Ok(OwnedRig::from_bytes(converted.blob.ok_or("no skeleton")?)?)
}

/// Keeps a foot where it landed. Once it lifts, it eases back to where the clips have it.
#[derive(Clone, Copy, Default)]
struct Foot {
    planted: Option<Vec3>,
    correction: Vec3,
}

impl Foot {
    fn target(&mut self, animated: Vec3, is_down: bool) -> Vec3 {
        self.planted = is_down.then(|| self.planted.unwrap_or(animated + self.correction));
        self.correction = self.planted.map_or(self.correction * 0.8, |planted| planted - animated);
        animated + self.correction
    }
}

/// Plays six seconds. Shows each frame's world pose, and where the planted feet are.
fn play(mut show: impl FnMut(&WorldPose<'_>, [Option<Vec3>; 2])) -> Result<()> {
    let hero = bake(
        include_bytes!("../samples/characters/humanoid.dae"),
        &[("left", 0.0), ("right", 0.5)],
    )?;
    let run = bake(include_bytes!("../samples/clips/run.dae"), &[("left", 0.0), ("right", 0.333)])?;
    let idle = bake(include_bytes!("../samples/clips/idle.dae"), &[])?;
    let skeleton = hero.skeleton();
    let bindings = [&idle, &run].map(|clips| Binding::new(clips.skeleton(), skeleton));
    let clips = [
        Playable::bound(idle.clip(0).ok_or("no idle")?, &bindings[0]),
        Playable::own(hero.clip(0).ok_or("no walk")?),
        Playable::bound(run.clip(0).ok_or("no run")?, &bindings[1]),
    ];

    let joint = |name: &str| skeleton.find(name).ok_or(format!("no {name}"));
    let mut legs = Vec::new();
    for side in ["Left", "Right"] {
        let [hip, knee, ankle] =
            ["UpLeg", "Leg", "Foot"].map(|bone| joint(&format!("{side}{bone}")));
        let (hip, ankle) = (hip?, ankle?);
        legs.push((TwoBoneIk::new(skeleton, hip, knee?, ankle)?, hip, ankle, Foot::default()));
    }
    let (head, sword) = (joint("Head")?, joint("Sword")?);
    let gaze = [AimJoint::new(joint("Spine2")?, 0.3), AimJoint::new(head, 1.0).with_limit(0.8)];
    let (mut pose, mut world) = (Pose::rest(skeleton), WorldPose::rest(skeleton));
    let mut scratch = [pose.clone(), pose.clone()];
    let forward = world.get(head)?.inverse().transform_vector3(Vec3::NEG_Y);
    let ankle_height = world.position(legs[0].2)?.z;

    // The hips' sway stays in the pose, so that the character goes straight.
    let axes = MotionAxes::ground(skeleton.up_axis()).without_turn();
    let mut player = Player::new().with_root_axes(joint("Hips")?, axes);
    player.base.play(Play::clip(0), 0.0);
    let mut character = Mat4::IDENTITY;
    for frame in 0..360 {
        if frame == 60 {
            // From here, the left foot ends the fade in the place where it stood.
            player.base.play(Play::blend([(1, 0.0), (2, 1.0)]).with_start_phase(0.1), 0.4);
        }
        player.base.parameter = (frame as f32 * FRAME - 3.0).clamp(0.0, 1.0);
        character *= player.advance(skeleton, &clips, FRAME)?.to_matrix();
        character.w_axis.z = ground(character.w_axis.truncate()) - CROUCH;
        player.sample(skeleton, &clips, &[], &mut scratch, &mut pose)?;
        world.update(skeleton, &pose, character)?;

        let mut planted = [None; 2];
        for ((leg, hip, ankle, foot), planted) in legs.iter_mut().zip(&mut planted) {
            let animated = world.position(*ankle)?;
            let height = animated.z - character.w_axis.z;
            let on_slope = animated.with_z(ground(animated) + height);
            let target = foot.target(on_slope, height < ankle_height + 0.005);
            leg.solve(&mut pose, &world, Reach::to(target))?;
            world.update_below(skeleton, &pose, *hip)?;
            *planted = foot.planted.and(world.position(*ankle).ok());
        }
        world.aim(skeleton, &mut pose, &gaze, forward, FLAG)?;

        for step in player.events(&clips) {
            println!(
                "{:.2} s: {} foot; sword at {:.1}",
                frame as f32 * FRAME,
                step.name,
                world.position(sword)?
            );
        }
        show(&world, planted);
    }
    Ok(())
}

fn main() -> Result<()> {
    play(|_, _| {})
}

#[test]
fn a_planted_foot_drifts_by_under_a_centimetre() -> Result<()> {
    let (mut landed, mut steps, mut drift) = ([None; 2], 0, 0.0_f32);
    play(|_, planted| {
        for (landed, now) in landed.iter_mut().zip(planted) {
            steps += usize::from(landed.is_none() && now.is_some());
            *landed = now.and(landed.or(now));
            drift = landed.zip(now).map_or(drift, |(a, b): (Vec3, _)| drift.max(a.distance(b)));
        }
    })?;
    assert!(steps >= 12 && drift < 0.01, "{steps} steps, {drift} m");
    Ok(())
}

#[test]
fn no_joint_jumps_in_the_cross_fade() -> Result<()> {
    let mut frames: Vec<Vec<Vec3>> = Vec::new();
    play(|world, _| frames.push(world.matrices().iter().map(|m| m.w_axis.truncate()).collect()))?;
    let longest_move = |frames: &[Vec<Vec3>]| {
        let pairs = frames.windows(2).flat_map(|pair| pair[0].iter().zip(&pair[1]));
        pairs.map(|(a, b)| a.distance(*b)).fold(0.0, f32::max)
    };
    let (fading, walking) = (longest_move(&frames[55..90]), longest_move(&frames[110..180]));
    assert!(fading < 1.25 * walking, "{fading} m in a frame, and {walking} m while walking");
    assert!(
        frames[359][1].y < -8.0 && frames[359][1].z > 1.5,
        "the hips end at {}",
        frames[359][1]
    );
    Ok(())
}
