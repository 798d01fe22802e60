//! Skinning and the other features, each against its own yardstick, on the humanoid sample.

use std::hint::black_box;

use rigbake::glam::{Mat4, Vec3};
use rigbake::{Kernel, Mesh, Options, Playback, Pose};

use crate::race::{Ratios, Result, Timings, bake};

pub(crate) fn run() -> Result<Ratios> {
    let mut ratios = Ratios::new();
    ratios.extend(skinning()?);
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
