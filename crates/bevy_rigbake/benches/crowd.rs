//! Times a crowd of walking humanoids, played by this plugin and by Bevy's `AnimationPlayer`.
//!
//! Both apps have the same joints, and each character has a phase of its own. A frame is one
//! `App::update`, so it includes Bevy's propagation of transforms, and no rendering. Bevy's clip has
//! the source's 12 keys a second, and no curve for a channel that stays at rest. The apps take turns,
//! so that other work on the machine slows both alike.

use std::error::Error;
use std::time::{Duration, Instant};

use bevy::animation::{AnimatedBy, AnimationTargetId, animated_field};
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_rigbake::{Body, Character, RigbakePlugin};
use rigbake::{Options, OwnedRig, Play, Playback, Pose, convert};

const CROWD: usize = 1000;
const FRAMES: usize = 200;
const KEYS_PER_SECOND: f32 = 12.0;
/// A channel that is never further than this from its rest value gets no curve.
const AT_REST: f32 = 1e-5;

fn main() -> Result<(), Box<dyn Error>> {
    let source = include_bytes!("../../../samples/characters/humanoid.dae");
    let blob = convert(source, "humanoid.dae", &Options::new())?.blob.ok_or("no skeleton")?;
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("hero.rig"), &blob)?;
    let folder = folder.path().to_str().ok_or("the temporary folder's name is not UTF-8")?;
    let rig = OwnedRig::from_bytes(&blob)?;

    let mut crowds = [our_crowd(new_app(folder)), bevys_crowd(new_app(folder), &rig)?];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..FRAMES {
        for ((app, _), times) in crowds.iter_mut().zip(&mut times) {
            let start = Instant::now();
            app.update();
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }

    // The comparison counts only if both crowds end in the same pose.
    let [ours, bevys] = crowds.each_ref().map(|(app, joints)| {
        let rotation = |&joint: &Entity| app.world().get::<Transform>(joint).map(|at| at.rotation);
        joints.iter().filter_map(rotation).collect::<Vec<_>>()
    });
    let angles = ours.iter().zip(&bevys).map(|(ours, &bevys)| ours.angle_between(bevys));
    let worst = angles.fold(0.0, f32::max).to_degrees();
    assert!(ours.len() == bevys.len() && worst < 1.0, "the crowds differ by {worst}°");

    println!("{CROWD} characters, {} joints in all, within {worst:.2}° of each other", ours.len());
    let ratios = times[1].iter().zip(&times[0]).map(|(bevys, ours)| bevys / ours);
    let mut ratios: Vec<_> = ratios.collect();
    ratios.sort_by(f64::total_cmp);
    println!("the plugin is {:.2} times as fast, by the median frame", ratios[FRAMES / 2]);
    for (name, mut times) in ["bevy_rigbake", "AnimationPlayer"].into_iter().zip(times) {
        times.sort_by(f64::total_cmp);
        println!("{name:16} median {:6.2} ms, fastest {:6.2} ms", times[FRAMES / 2], times[0]);
    }
    Ok(())
}

fn new_app(folder: &str) -> App {
    let assets = AssetPlugin { file_path: folder.to_owned(), ..default() };
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, assets, TransformPlugin));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    app
}

fn start_clock(app: &mut App) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60));
}

fn phase(number: usize) -> f32 {
    number as f32 / CROWD as f32
}

/// Gives the app, and every joint of every character.
fn our_crowd(mut app: App) -> (App, Vec<Entity>) {
    app.add_plugins(RigbakePlugin).finish();
    let rig = app.world().resource::<AssetServer>().load("hero.rig");
    let spawn = |number| {
        let mut character = Character::new(rig.clone());
        let play = Play::clip(0).with_playback(Playback::Loop).with_start_phase(phase(number));
        character.player.base.play(play, 0.0);
        app.world_mut().spawn(character).id()
    };
    let characters: Vec<_> = (0..CROWD).map(spawn).collect();
    while app.world().get::<Body>(characters[0]).is_none() {
        app.update();
    }
    start_clock(&mut app);
    let bodies = characters.iter().filter_map(|&character| app.world().get::<Body>(character));
    let joints = bodies.flat_map(Body::joints).copied().collect();
    (app, joints)
}

fn bevys_crowd(mut app: App, rig: &OwnedRig) -> Result<(App, Vec<Entity>), Box<dyn Error>> {
    app.add_plugins(AnimationPlugin);
    let world = app.world_mut();
    let clip = bevys_clip(rig)?;
    let duration = clip.duration();
    let clip = world.resource_mut::<Assets<AnimationClip>>().add(clip);
    let (graph, node) = AnimationGraph::from_clip(clip);
    let graph = AnimationGraphHandle(world.resource_mut::<Assets<AnimationGraph>>().add(graph));
    let mut joints = Vec::new();
    for number in 0..CROWD {
        let mut player = AnimationPlayer::default();
        player.play(node).repeat().set_seek_time(phase(number) * duration);
        let root = world.spawn((player, graph.clone(), Transform::default())).id();
        let first = joints.len();
        for joint in rig.skeleton().joints() {
            let parent = joint.parent().map_or(root, |parent| joints[first + parent.index().get()]);
            let place = (to_bevy(joint.rest_transform()), Visibility::default(), ChildOf(parent));
            joints.push(world.spawn((place, target(joint), AnimatedBy(root))).id());
        }
    }
    app.update();
    app.update();
    start_clock(&mut app);
    Ok((app, joints))
}

fn bevys_clip(rig: &OwnedRig) -> Result<AnimationClip, Box<dyn Error>> {
    let source = rig.clip(0).ok_or("no clip")?;
    let mut pose = Pose::rest(rig.skeleton());
    let mut frames = Vec::new();
    for key in 0..=(source.duration() * KEYS_PER_SECOND).round() as u32 {
        let time = key as f32 / KEYS_PER_SECOND;
        source.sample(time, Playback::Clamp, &mut pose)?;
        frames.push((time, pose.transforms().map(to_bevy).collect::<Vec<_>>()));
    }

    let mut clip = AnimationClip::default();
    for joint in rig.skeleton().joints() {
        let rest = to_bevy(joint.rest_transform());
        macro_rules! add_curve {
            ($field:ident) => {
                let keys =
                    frames.iter().map(|(time, pose)| (*time, pose[joint.index().get()].$field));
                if keys.clone().any(|(_, value)| !value.abs_diff_eq(rest.$field, AT_REST)) {
                    let keys = AnimatableKeyframeCurve::new(keys)?;
                    let curve = AnimatableCurve::new(animated_field!(Transform::$field), keys);
                    clip.add_curve_to_target(target(joint), curve);
                }
            };
        }
        add_curve!(translation);
        add_curve!(rotation);
        add_curve!(scale);
    }
    Ok(clip)
}

fn target(joint: rigbake::Joint<'_>) -> AnimationTargetId {
    AnimationTargetId::from_name(&Name::new(joint.label().to_owned()))
}

fn to_bevy(transform: rigbake::Transform) -> Transform {
    Transform {
        translation: Vec3::from_array(transform.translation.to_array()),
        rotation: Quat::from_array(transform.rotation.to_array()),
        scale: Vec3::from_array(transform.scale.to_array()),
    }
}
