//! A face's sparse morph targets, against a plain loop over dense ones.

use std::hint::black_box;

use rigbake::{MorphTarget, Options};

use crate::race::{Ratios, Result, Timings, bake};

/// The face is a square grid of vertices.
const SIDE: usize = 100;
const TARGETS: usize = 52;
const ACTIVE: usize = 8;
/// Each target moves a square of this side, which is a fifth of the face.
const PATCH: usize = 45;

/// The positions of the face, or of one of its targets.
fn geometry(id: &str, target: Option<usize>, faces: &str) -> String {
    let point = |vertex: usize| {
        let (x, y) = (vertex % SIDE, vertex / SIDE);
        let is_within =
            |at: usize, seed: usize| (0..PATCH).contains(&at.wrapping_sub(seed % (SIDE - PATCH)));
        let is_moved =
            target.is_some_and(|target| is_within(x, 7 * target) && is_within(y, 13 * target));
        format!("{x} {y} {} ", if is_moved { 1 + (x * y) % 3 } else { 0 })
    };
    let points: String = (0..SIDE * SIDE).map(point).collect();
    format!(
        "<geometry id='{id}'><mesh><source id='p'><float_array>{points}</float_array></source>\
         <vertices id='v'><input semantic='POSITION' source='#p'/></vertices>{faces}</mesh></geometry>"
    )
}

fn face() -> String {
    let strip = |row: usize| {
        let pairs =
            (row * SIDE..(row + 1) * SIDE).map(|vertex| format!("{} {vertex} ", vertex + SIDE));
        format!("<p>{}</p>", pairs.collect::<String>())
    };
    let strips: String = (0..SIDE - 1).map(strip).collect();
    let faces = format!("<tristrips><input semantic='VERTEX' source='#v'/>{strips}</tristrips>");
    let targets: String =
        (0..TARGETS).map(|it| geometry(&format!("t{it}"), Some(it), "")).collect();
    let ids: String = (0..TARGETS).map(|target| format!("t{target} ")).collect();
    format!(
        "<COLLADA><library_geometries>{}{targets}</library_geometries><library_controllers>\
         <controller id='m'><morph source='#face'><source id='t'><IDREF_array>{ids}</IDREF_array></source>\
         <source id='w'><float_array>{}</float_array></source><targets>\
         <input semantic='MORPH_TARGET' source='#t'/><input semantic='MORPH_WEIGHT' source='#w'/>\
         </targets></morph></controller></library_controllers><library_visual_scenes><visual_scene>\
         <node id='head'><instance_controller url='#m'/></node></visual_scene></library_visual_scenes></COLLADA>",
        geometry("face", None, &faces),
        "0 ".repeat(TARGETS)
    )
}

/// The offsets of all positions, and then of all normals.
fn dense(target: MorphTarget<'_>) -> Vec<f32> {
    let mut offsets = vec![[0.0; 3]; 2 * SIDE * SIDE];
    for (entry, &vertex) in target.vertices.iter().enumerate() {
        offsets[vertex as usize] = target.positions[entry];
        offsets[SIDE * SIDE + vertex as usize] = target.normals[entry];
    }
    offsets.into_flattened()
}

#[inline(never)]
fn plain_morph(base: &[f32], targets: &[Vec<f32>], weights: &[f32], out: &mut [f32]) {
    out.copy_from_slice(base);
    for (target, &weight) in targets.iter().zip(weights).filter(|(_, weight)| **weight != 0.0) {
        out.iter_mut().zip(target).for_each(|(value, offset)| *value += weight * offset);
    }
}

pub(crate) fn run() -> Result<Ratios> {
    let rig = bake(face().as_bytes(), &Options::new().meshes(true))?;
    let mesh = rig.mesh(0).ok_or("no mesh")?;
    let mut weights = [0.0; TARGETS];
    (0..ACTIVE).for_each(|active| weights[6 * active] = 0.1 * (1 + active) as f32);
    let targets: Vec<_> = mesh.morph_targets().map(dense).collect();
    let base = [mesh.positions(), mesh.normals()].concat().into_flattened();
    let mut plain = base.clone();
    let (mut positions, mut normals) = (mesh.positions().to_vec(), mesh.normals().to_vec());

    let timings = Timings::of(
        101,
        40,
        &mut [&mut || plain_morph(&base, &targets, black_box(&weights), &mut plain), &mut || {
            assert!(mesh.morph_vertices(black_box(&weights), &mut positions, &mut normals).is_ok());
        }],
    );
    assert_eq!([positions, normals].concat().as_flattened(), plain);
    let bytes = |it: MorphTarget<'_>| size_of_val(it.vertices) + 2 * size_of_val(it.positions);
    let sparse_bytes: usize = mesh.morph_targets().map(bytes).sum();
    println!(
        "morphs: {:.0} ns dense, {:.0} ns sparse, in {:.2} of the dense bytes\n",
        timings.nanoseconds(0),
        timings.nanoseconds(1),
        sparse_bytes as f64 / (TARGETS * size_of_val(&*base)) as f64
    );
    Ok(vec![("morph".into(), timings.ratio(1, 0))])
}
