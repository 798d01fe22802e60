//! Skinning and the other features, each against its own yardstick, on the humanoid sample.

use std::hint::black_box;

use rigbake::glam::{Mat4, Vec3};
use rigbake::{
    Binding, Kernel, Layer, Mesh, Options, OwnedRig, Play, Playback, Player, Pose, Reach,
    ReferencePose, Retargeter, TwoBoneIk, WorldPose,
};

use crate::race::{Ratios, Result, Timings, bake, clock, parents, plain_world};

pub(crate) fn run() -> Result<Ratios> {
    let mut ratios = Ratios::new();
    ratios.extend(skinning()?);
    ratios.extend([retargeting()?, reaching()?, playing()?]);
    Ok(ratios)
}

/// What a game would write: it blends four matrices, and takes normals through the result as it is.
#[inline(never)]
fn plain_skin(
    mesh: Mesh<'_>,
    weights: &[[f32; 4]],
    palette: &[Mat4],
    positions: &mut [[f32; 3]],
    normals: &mut [[f32; 3]],
) {
    let slots = mesh.influence_sets().next().unwrap().slots;
    let sources = mesh.positions().iter().zip(mesh.normals()).zip(slots.iter().zip(weights));
    for (((&position, &normal), (slots, weights)), (position_out, normal_out)) in
        sources.zip(positions.iter_mut().zip(normals))
    {
        let weighted = |place: usize| palette[usize::from(slots[place])] * weights[place];
        let matrix = weighted(0) + weighted(1) + weighted(2) + weighted(3);
        *position_out = matrix.transform_point3(Vec3::from(position)).into();
        *normal_out = matrix.transform_vector3(Vec3::from(normal)).normalize().into();
    }
}

fn skinning() -> Result<Ratios> {
    let rig = bake(
        include_bytes!("../../samples/characters/humanoid.dae"),
        &Options::new().meshes(true),
    )?;
    let [mesh, portable] = [Kernel::Auto, Kernel::Portable]
        .map(|kernel| rig.rig().with_kernel(kernel).mesh(0).unwrap());
    let mut pose = Pose::rest(rig.skeleton());
    rig.clip(0).ok_or("no clip")?.sample(0.3, Playback::Loop, &mut pose)?;
    let mut world = rig.skeleton().world_matrices().to_vec();
    pose.to_world(rig.skeleton(), &mut world)?;
    let mut palette = vec![Mat4::IDENTITY; mesh.slot_count()];
    mesh.palette(Mat4::IDENTITY, &world, &mut palette)?;
    let weights: Vec<_> = mesh
        .influence_sets()
        .flat_map(|set| set.weights)
        .map(|four| four.map(|weight| f32::from(weight) / 65_535.0))
        .collect();

    let [mut a, mut b, mut c, mut d, mut e, mut f] = [(); 6].map(|()| mesh.positions().to_vec());
    let timings = Timings::of(
        151,
        100,
        &mut [
            &mut || plain_skin(black_box(mesh), &weights, &palette, &mut a, &mut b),
            &mut || portable.skin_vertices(&palette, &mut c, &mut d).unwrap(),
            &mut || mesh.skin_vertices(&palette, &mut e, &mut f).unwrap(),
        ],
    );
    Ok(vec![("skin-portable".into(), timings.ratio(1, 0)), ("skin".into(), timings.ratio(2, 0))])
}

fn humanoid() -> Result<OwnedRig> {
    bake(include_bytes!("../../samples/characters/humanoid.dae"), &Options::new())
}

/// Against a bound sample and two `to_world`s.
fn retargeting() -> Result<(String, f64)> {
    let (hero, run) =
        (humanoid()?, bake(include_bytes!("../../samples/clips/run.dae"), &Options::new())?);
    let (skeleton, clip) = (hero.skeleton(), run.clip(0).ok_or("no clip")?);
    let binding = Binding::new(run.skeleton(), skeleton);
    let retargeter =
        Retargeter::new(ReferencePose::of(run.rig()), ReferencePose::of(hero.rig()), &[])?;
    let [mut bound, mut retargeted] = [(); 2].map(|()| Pose::rest(skeleton));
    let [mut first_clock, mut second_clock] = [(); 2].map(|()| clock(clip.duration()));
    let mut world = skeleton.world_matrices().to_vec();
    let mut yardstick = || {
        binding.sample(clip, first_clock(), Playback::Loop, &mut bound).unwrap();
        (0..2).for_each(|_| bound.to_world(skeleton, black_box(&mut world)).unwrap());
    };
    let mut ours =
        || retargeter.sample(clip, second_clock(), Playback::Loop, &mut retargeted).unwrap();
    Ok(("retarget".into(), Timings::of(151, 500, &mut [&mut yardstick, &mut ours]).ratio(1, 0)))
}

/// A two-bone solve with a pole, against the plain loop for 16 joints.
fn reaching() -> Result<(String, f64)> {
    let rig = humanoid()?;
    let skeleton = rig.skeleton();
    let [hip, knee, foot] =
        ["LeftUpLeg", "LeftLeg", "LeftFoot"].map(|name| skeleton.find(name).unwrap());
    let leg = TwoBoneIk::new(skeleton, hip, knee, foot)?;
    let (mut pose, mut world) = (Pose::rest(skeleton), WorldPose::rest(skeleton));
    rig.clip(0).ok_or("no clip")?.sample(0.3, Playback::Loop, &mut pose)?;
    world.update(skeleton, &pose, Mat4::IDENTITY)?;
    let transforms: Vec<_> = pose.transforms().take(16).collect();
    let (parents, mut plain) = (parents(skeleton), [Mat4::IDENTITY; 16]);
    let reach = Reach::to([0.1, -0.5, 0.3]).with_pole([0.1, -2.0, 0.5]);
    let mut yardstick = || plain_world(black_box(&transforms), &parents, &mut plain);
    let mut ours = || leg.solve(&mut pose, &world, black_box(reach)).unwrap();
    Ok(("two-bone".into(), Timings::of(151, 2000, &mut [&mut yardstick, &mut ours]).ratio(1, 0)))
}

/// Two blended clips with root motion and world matrices, against the same calls by hand.
fn playing() -> Result<(String, f64)> {
    const FRAME: f32 = 1.0 / 60.0;
    let owned = humanoid()?;
    let (rig, skeleton, clip) = (owned.rig(), owned.skeleton(), owned.clip(0).ok_or("no clip")?);
    let hips = skeleton.find("Hips").ok_or("no hips")?;
    let [mut by_hand, mut other, mut played] = [(); 3].map(|()| Pose::rest(skeleton));
    let mut scratch = [other.clone(), other.clone()];
    let [mut first_world, mut second_world] = [(); 2].map(|()| WorldPose::rest(skeleton));

    let mut clock = clock(clip.duration());
    let mut yardstick = || {
        let time = clock();
        let [first, second] = [&mut by_hand, &mut other].map(|pose| {
            let path = black_box(clip).root_path(hips).unwrap().on_ground();
            clip.sample(time, Playback::Loop, pose).unwrap();
            path.remove_from(pose).unwrap();
            path.motion(time - FRAME, time, Playback::Loop)
        });
        by_hand.blend_toward(Layer::new(&other, 0.3)).unwrap();
        first_world.update(skeleton, &by_hand, first.blend(second, 0.3).to_matrix()).unwrap();
    };
    let mut player = Player::new().with_root_motion(hips);
    player.base.play(Play::blend([(0, 0.0), (0, 1.0)]).with_playback(Playback::Loop), 0.0);
    player.base.parameter = 0.3;
    let mut ours = || {
        let step = player.advance(skeleton, &rig, FRAME).unwrap();
        player.sample(skeleton, &rig, &[], &mut scratch, &mut played).unwrap();
        second_world.update(skeleton, &played, step.to_matrix()).unwrap();
    };
    Ok(("player".into(), Timings::of(151, 200, &mut [&mut yardstick, &mut ours]).ratio(1, 0)))
}
