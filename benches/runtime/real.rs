//! Real clips, against the plain loop on their own skeletons.

use std::hint::black_box;
use std::path::Path;

use rigbake::batch::Batch;
use rigbake::glam::Mat4;
use rigbake::scene::Scene;
use rigbake::{
    Binding, Clip, Kernel, Layer, Options, OwnedRig, Play, Playback, Player, Pose, Rig, Skeleton,
    Skin,
};

use crate::common::{collada, creature, scaled};
use crate::race::{Ratios, Result, Timings, bake, clock, plain_loop};

const LEAST_JOINTS: usize = 20;
const CROWD: usize = 4096;
const ROWS: [&str; 13] = [
    "seek",
    "masked",
    "toward",
    "add",
    "crowd",
    "crowd-shared",
    "sample",
    "bound",
    "blend",
    "frame",
    "sample-portable",
    "player",
    "root-motion",
];

pub(crate) fn run(folder: &Path) -> Result<Ratios> {
    let output = tempfile::tempdir()?;
    let report = Batch::new().input(folder).bake_into(&output);
    println!("{:28} joints   bytes  plain ns  {}", "clip", ROWS.join(" "));
    let mut logarithms = [0.0; ROWS.len()];
    let mut count = 0;
    for rig in report.files.iter().filter_map(|file| OwnedRig::open(&file.blob).ok()) {
        for index in (0..rig.clips().len()).filter(|_| rig.skeleton().joint_count() >= LEAST_JOINTS)
        {
            let ratios = measure(rig.rig(), index)?;
            logarithms.iter_mut().zip(ratios).for_each(|(sum, ratio)| *sum += ratio.ln());
            count += 1;
        }
    }
    println!();
    if count == 0 {
        return Err(format!("no clip in {} has {LEAST_JOINTS} joints", folder.display()).into());
    }
    Ok(ROWS
        .iter()
        .zip(logarithms)
        .map(|(row, sum)| (format!("real-{row}"), (sum / f64::from(count)).exp()))
        .collect())
}

/// The skeleton as another export might have it: under one more root, and with a socket.
fn other_export(skeleton: Skeleton<'_>) -> Result<OwnedRig> {
    let mut scene = Scene::from_skeleton(skeleton);
    let roots: Vec<_> = scene
        .nodes()
        .iter()
        .filter(|node| node.parent().is_none())
        .map(|node| node.index())
        .collect();
    let holder = scene.nodes()[skeleton.joint_count() / 3].index();
    let [top, socket] = ["another root", "a socket"].map(|name| scene.add(name, Mat4::IDENTITY));
    roots.into_iter().try_for_each(|root| scene.set_parent(root, Some(top)))?;
    scene.set_parent(socket, Some(holder))?;
    Ok(OwnedRig::from_bytes(scene.to_blob()?)?)
}

#[derive(Clone)]
struct Scratch {
    poses: [Pose<'static>; 3],
    world: Vec<Mat4>,
}

/// Two clips, a blend, world matrices and a palette.
fn frame<'r>(skin: Skin<'r>, clip: Clip<'r>) -> impl FnMut(&mut Scratch, &mut [Mat4]) {
    let mut clock = clock(clip.duration());
    move |Scratch { poses: [first, second, pose], world }, palette| {
        let time = clock();
        clip.sample(time, Playback::Clamp, first).unwrap();
        clip.sample(clip.duration() - time, Playback::Clamp, second).unwrap();
        pose.blend(&[Layer::new(first, 0.3), Layer::new(second, 0.7)]).unwrap();
        pose.to_world(clip.skeleton(), world).unwrap();
        skin.palette(world, palette).unwrap();
    }
}

/// The same frame through a player, with root motion or without.
fn player_frame<'r>(
    rig: Rig<'r>,
    skin: Skin<'r>,
    clip: Clip<'r>,
    has_root_motion: bool,
) -> impl FnMut() {
    let skeleton = rig.skeleton();
    let mut player = match clip.motion().joint {
        Some(joint) if has_root_motion => Player::new().with_root_motion(joint),
        _ => Player::new(),
    };
    let blend = Play::blend([(clip.number(), 0.0), (clip.number(), 1.0)]);
    player.base.play(blend.with_playback(Playback::Loop), 0.0);
    player.base.parameter = 0.7;
    let mut pose = Pose::rest(skeleton);
    let mut scratch = [pose.clone(), pose.clone()];
    let mut world = vec![Mat4::IDENTITY; skeleton.joint_count()];
    let mut palette = vec![Mat4::IDENTITY; skin.slot_count()];
    move || {
        black_box(player.advance(skeleton, &rig, 1.0 / 60.0).unwrap());
        player.sample(skeleton, &rig, &[], &mut scratch, &mut pose).unwrap();
        pose.to_world(skeleton, &mut world).unwrap();
        skin.palette(&world, black_box(&mut palette)).unwrap();
    }
}

fn measure(rig: Rig<'_>, index: usize) -> Result<[f64; ROWS.len()]> {
    let skeleton = rig.skeleton();
    let joints = skeleton.joint_count();
    let clip = rig.clip(index).ok_or("no clip")?;
    let portable = rig.with_kernel(Kernel::Portable).clip(index).ok_or("no clip")?;
    let other = other_export(skeleton)?;
    let binding = Binding::new(skeleton, other.skeleton());
    // Clip files have no skin, so every rig gets one with a slot per joint.
    let skinned = bake(collada(&creature(joints), 0, 1.0).as_bytes(), &Options::new())?;
    let skin = skinned.skin(0).ok_or("no skin")?;
    let rest = Pose::rest(skeleton);
    let mut moved = rest.clone();
    clip.sample(0.3, Playback::Loop, &mut moved)?;
    let mask: Vec<_> = (0..joints).map(|joint| (joint % 3) as f32 / 2.0).collect();

    let forward = |clip| {
        let (mut pose, mut clock) = (rest.clone(), clock(Clip::duration(clip)));
        move || clip.sample(clock(), Playback::Clamp, black_box(&mut pose)).unwrap()
    };
    let mut random = 1_u32;
    let mut poses = [(); 5].map(|()| rest.clone());
    let [sought, masked, faded, added, blended] = &mut poses;
    let (mut bound_pose, mut bound_clock) = (Pose::rest(other.skeleton()), clock(clip.duration()));
    let scratch =
        Scratch { poses: [(); 3].map(|()| rest.clone()), world: vec![Mat4::IDENTITY; joints] };
    let palette = vec![Mat4::IDENTITY; skin.slot_count()];
    let (mut own_scratch, mut own_palette, mut own_frame) =
        (scratch.clone(), palette.clone(), frame(skin, clip));
    let single = Timings::of(
        61,
        50_000 / joints + 1,
        &mut [
            &mut plain_loop(skeleton),
            &mut || {
                random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                clip.sample(
                    random as f32 / u32::MAX as f32 * clip.duration(),
                    Playback::Clamp,
                    sought,
                )
                .unwrap();
            },
            &mut || {
                masked
                    .blend(&[Layer::new(&rest, 0.3), Layer::new(&moved, 0.7).with_mask(&mask)])
                    .unwrap()
            },
            &mut || faded.blend_toward(Layer::new(&moved, 0.7)).unwrap(),
            &mut || added.add(Layer::new(&moved, 1e-6), &rest).unwrap(),
            &mut forward(clip),
            &mut || binding.sample(clip, bound_clock(), Playback::Clamp, &mut bound_pose).unwrap(),
            &mut || blended.blend(&[Layer::new(&rest, 0.3), Layer::new(&moved, 0.7)]).unwrap(),
            &mut || own_frame(&mut own_scratch, &mut own_palette),
            &mut forward(portable),
            &mut player_frame(rig, skin, clip, false),
            &mut player_frame(rig, skin, clip, true),
        ],
    );

    // Against the plain loop on one character, whose data stays in the cache.
    let characters = scaled(CROWD);
    let mut crowd = vec![(scratch, palette.clone()); characters];
    let mut palettes = vec![palette; characters];
    let (mut plain, mut crowd_frame) = (plain_loop(skeleton), frame(skin, clip));
    let many = Timings::of(
        5,
        1,
        &mut [
            &mut || (0..characters).for_each(|_| plain()),
            &mut || crowd.iter_mut().for_each(|(scratch, palette)| crowd_frame(scratch, palette)),
            &mut || palettes.iter_mut().for_each(|palette| own_frame(&mut own_scratch, palette)),
        ],
    );

    let ratios = std::array::from_fn(|row| match row {
        0..4 => single.ratio(row + 1, 0),
        4..6 => many.ratio(row - 3, 0),
        _ => single.ratio(row - 1, 0),
    });
    let columns: String =
        ROWS.iter().zip(ratios).map(|(row, ratio)| format!(" {ratio:0$.2}", row.len())).collect();
    println!(
        "{:28.28} {joints:6} {:7} {:9.1} {columns}",
        clip.name().escape_debug().to_string(),
        clip.byte_size(),
        single.nanoseconds(0) / joints as f64
    );
    Ok(ratios)
}
