//! Generated rigs of several sizes.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use crate::common::{Bone, collada, creature, median, scaled};
use crate::race::{Ratios, bake, parents, plain_world};
use rigbake::Options;
use rigbake::glam::Mat4;
use rigbake::scene::Scene;
use rigbake::{Kernel, Layer, OwnedRig, Playback, Pose, Rig, Transform};

const ROUNDS: usize = 151;
/// How many joints a contender handles in one slice.
const JOINTS_PER_SLICE: usize = 150_000;

#[inline(never)]
fn plain_palette(world: &[Mat4], slots: &[(usize, Mat4)], palette: &mut [Mat4]) {
    for (out, (joint, inverse_bind)) in palette.iter_mut().zip(slots) {
        *out = world[*joint] * *inverse_bind;
    }
}

struct Character {
    transforms: Vec<Transform>,
    pose: Pose<'static>,
    world: Vec<Mat4>,
    palette: Vec<Mat4>,
}

/// A name, the contender that it is held against, and its work on one character at one time.
type Contender<'a> = (&'a str, usize, &'a dyn Fn(&mut Character, f32));

/// Prints a table, and returns each contender's ratio.
fn race(title: &str, bones: &[Bone], crowd: usize) -> Result<Vec<(String, f64)>, Box<dyn Error>> {
    let (lively, slow) = (
        bake(collada(bones, 61, 1.0).as_bytes(), &Options::new())?,
        bake(collada(bones, 61, 0.1).as_bytes(), &Options::new())?,
    );
    let (rig, thinned) = (lively.rig(), slow.rig().clip(0).ok_or("no clip")?);
    let bare = OwnedRig::from_bytes(Scene::from_skeleton(rig.skeleton()).to_blob()?)?;
    let load =
        |rig: Rig<'_>| assert!(black_box(Rig::from_bytes(black_box(rig.as_bytes()))).is_ok());
    let (skeleton, portable) = (rig.skeleton(), rig.with_kernel(Kernel::Portable));
    let (skin, clip) = (rig.skin(0).ok_or("no skin")?, rig.clip(0).ok_or("no clip")?);
    let portable_clip = portable.clip(0).ok_or("no clip")?;
    let parents = parents(skeleton);
    let slots: Vec<_> =
        skin.slots().filter_map(|slot| Some((slot.joint?.get(), slot.inverse_bind))).collect();
    let (rest, mut pose) = (Pose::rest(skeleton), Pose::rest(skeleton));
    clip.sample(0.3, Playback::Clamp, &mut pose)?;
    let transforms: Vec<_> = pose.transforms().collect();
    let buffer = vec![Mat4::IDENTITY; skeleton.joint_count()];
    let character = |_| Character {
        transforms: transforms.clone(),
        pose: pose.clone(),
        world: buffer.clone(),
        palette: buffer.clone(),
    };
    let mut characters: Vec<_> = (0..crowd).map(character).collect();

    let clock = std::cell::Cell::new(0.0);
    let contenders: [Contender<'_>; 12] = [
        ("plain loop", 0, &|c, _| plain_world(&c.transforms, &parents, &mut c.world)),
        ("plain palette", 1, &|c, _| {
            plain_world(&c.transforms, &parents, &mut c.world);
            plain_palette(&c.world, &slots, &mut c.palette);
        }),
        ("blend", 0, &|c, _| {
            c.pose.blend(&[Layer::new(&rest, 0.3), Layer::new(&pose, 0.7)]).unwrap()
        }),
        ("sample-forward", 0, &|c, _| {
            clock.set(if clock.get() < clip.duration() { clock.get() + 1.0 / 60.0 } else { 0.0 });
            clip.sample(clock.get(), Playback::Clamp, &mut c.pose).unwrap();
        }),
        ("sample-portable", 0, &|c, time| {
            portable_clip.sample(time, Playback::Clamp, &mut c.pose).unwrap()
        }),
        ("sample-thinned", 0, &|c, time| {
            thinned.sample(time, Playback::Clamp, &mut c.pose).unwrap()
        }),
        ("load-skin-and-clip-too", 0, &|_, _| load(rig)),
        ("pose", 0, &|c, _| c.pose.to_world(skeleton, &mut c.world).unwrap()),
        ("pose-portable", 0, &|c, _| c.pose.to_world(portable.skeleton(), &mut c.world).unwrap()),
        ("palette", 1, &|c, _| {
            c.pose.to_world(skeleton, &mut c.world).unwrap();
            skin.palette(&c.world, &mut c.palette).unwrap();
        }),
        ("load", 0, &|_, _| load(bare.rig())),
        ("sample", 0, &|c, time| clip.sample(time, Playback::Clamp, &mut c.pose).unwrap()),
    ];

    let repeats = (scaled(JOINTS_PER_SLICE) / (crowd * skeleton.joint_count())).max(1);
    let mut random = 1_u32;
    let mut nanoseconds = vec![Vec::new(); contenders.len()];
    for _ in 0..scaled(ROUNDS) {
        for ((.., work), times) in contenders.iter().zip(&mut nanoseconds) {
            let start = Instant::now();
            for _ in 0..repeats {
                for character in &mut characters {
                    random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                    work(black_box(character), random as f32 / u32::MAX as f32 * clip.duration());
                }
            }
            times.push(
                start.elapsed().as_secs_f64() * 1e9
                    / (repeats * crowd * skeleton.joint_count()) as f64,
            );
        }
    }

    println!("{title}\n  {:24} {:>12} {:>8}", "", "ns per joint", "ratio");
    let mut ratios = Vec::new();
    for (&(name, yardstick, _), times) in contenders.iter().zip(&nanoseconds) {
        let ratio = median(
            nanoseconds[yardstick].iter().zip(times).map(|(plain, ours)| plain / ours).collect(),
        );
        println!("  {name:24} {:12.2} {ratio:8.2}", median(times.clone()));
        ratios.push((name.to_owned(), ratio));
    }
    println!();
    Ok(ratios)
}

pub(crate) fn run() -> Result<Ratios, Box<dyn Error>> {
    let sample = OwnedRig::from_bytes(include_bytes!("../../tests/frozen/v1/humanoid.rig"))?;
    let bone = |joint: rigbake::Joint<'_>| Bone {
        name: joint.label().into(),
        parent: joint.parent().map(|p| p.index().get()),
        local: joint.local_matrix(),
    };
    let humanoid: Vec<_> = sample.rig().skeleton().joints().map(bone).collect();

    race("256 joints", &creature(256), 1)?;
    race("a crowd of 4,096 humanoids", &humanoid, scaled(4096))?;
    let ratios = race("one humanoid of 67 joints", &humanoid, 1)?;
    Ok(ratios[ratios.len() - 5..].into())
}
