//! Blobs that a release wrote. They are never baked again: a later version adds a folder.

use rigbake::glam::{Mat4, Quat, Vec3};
use rigbake::humanoid::{BodyPart, BodySide};
use rigbake::{AlphaMode, LoadError, OwnedRig, Playback, Pose, Wrap};

use crate::support::*;

pub(super) fn frozen(name: &str) -> OwnedRig {
    OwnedRig::open(repository(&format!("tests/frozen/{name}.rig"))).unwrap()
}

#[test]
fn version_1_opens_poses_and_plays() {
    super::blender::assert_as_in_blender(
        &frozen("v1/humanoid"),
        "tests/frozen/v1/humanoid.json",
        0.05,
        0.1,
    );

    let crane = frozen("v1/crane");
    let tip = |clip, time| origin(play(&crane, clip, time)[index(&crane, "tip_R").get()]);
    assert_within(0.08, tip(0, 0.5), [-13.0, 130.0, -155.263]);
    assert_within(0.08, tip(1, 1.0), [99.654, 222.782, -13.0]);

    let duel = frozen("v1/duel");
    let (mut pose, mut palette) = (Pose::rest(duel.rig().skeleton()), [Mat4::NAN; 3]);
    pose.rotate(index(&duel, "knight-chest"), Quat::from_rotation_z(90_f32.to_radians())).unwrap();
    duel.rig()
        .find_skin("knight-skin")
        .unwrap()
        .palette(&world(duel.rig().skeleton(), &pose), &mut palette)
        .unwrap();
    assert_near(palette[2].transform_point3([0.5, 1.5, 0.0].into()), [-1.0, 2.0, 0.0]);

    let (wave, fresh) = (frozen("v1/wave"), bake(sample_text("clips/wave")));
    play(&wave, 0, 0.3)
        .into_iter()
        .zip(play(&fresh, 0, 0.3))
        .for_each(|(a, b)| assert_within(4e-3, a, b));
}

/// What the samples lack: a mirrored and sheared joint, a constant, and keys of 32 bits. Its root
/// is scaled by 2 along Y, and rises by 4 along Z in a second.
#[test]
fn version_1_keeps_shear_constants_and_exact_keys() {
    let rows =
        [[-1.0, 0.5, 0.25, 1.0], [0.0, 2.0, 1.5, 2.0], [0.0, 0.0, 1.0, 1.0], [0.0, 0.0, 0.0, 1.0]];
    assert_near(
        play(&frozen("v1/sheared"), 0, 0.25)[1],
        Mat4::from_cols_array_2d(&rows).transpose(),
    );
}

/// The positions of all meshes, at a time of the first clip.
fn skinned(rig: &OwnedRig, time: f32) -> Vec<Vec3> {
    let world = play(rig, 0, time);
    let mut all = Vec::new();
    for mesh in rig.meshes() {
        let mut palette = vec![Mat4::NAN; mesh.slot_count()];
        let mut positions = vec![[f32::NAN; 3]; mesh.vertex_count()];
        let mut normals = positions.clone();
        mesh.palette(Mat4::IDENTITY, &world, &mut palette).unwrap();
        mesh.skin_vertices(&palette, &mut positions, &mut normals).unwrap();
        all.extend(positions.into_iter().map(Vec3::from));
    }
    all
}

fn events(rig: &OwnedRig) -> Vec<(&str, f32)> {
    rig.clip(0).unwrap().events().map(|event| (event.name, event.time)).collect()
}

#[test]
fn version_2_plays_and_skins_as_in_blender() {
    /// In metres: the default bound on a clip's error, 0.05% of the rig's 1.8 m.
    const TOLERANCE: f32 = 9e-4;
    const BODY_VERTICES: usize = 727;
    const SWORD_VERTICES: usize = 184;

    let humanoid = frozen("v2/humanoid");
    super::blender::assert_as_in_blender(&humanoid, "tests/frozen/v2/humanoid.json", 0.05, 0.1);

    let (time, blenders): (f32, Vec<[f32; 3]>) =
        serde_json::from_str(&read("tests/frozen/v2/humanoid-mesh.json")).unwrap();
    let blenders: Vec<_> = blenders.into_iter().map(Vec3::from).collect();
    let ours = skinned(&humanoid, time);
    assert_eq!(ours.len(), BODY_VERTICES + SWORD_VERTICES);
    // Welding changes the order of vertices, so each only needs a counterpart.
    for (points, others) in [(&ours, &blenders), (&blenders, &ours)] {
        for point in points {
            assert!(others.iter().any(|other| point.distance(*other) < TOLERANCE), "{point}");
        }
    }
}

#[test]
fn version_2_keeps_events_and_loop_flags() {
    let (humanoid, banner) = (frozen("v2/humanoid"), frozen("v2/banner"));
    assert!(humanoid.find_clip("humanoid").unwrap().is_looping());
    assert_eq!(events(&humanoid), [("left-step", 0.0), ("right-step", 0.5)]);
    assert!(!banner.find_clip("banner").unwrap().is_looping());
    assert_eq!(events(&banner), [("flap", 0.25), ("top", 1.0)]);
}

/// In a second, the pole rises by 4 along Z and the arm turns by 90° about Z. The tassel is scaled
/// by 2 along Y throughout. `exact` was baked with `lossless`.
#[test]
fn version_2_keeps_constants_packed_keys_and_exact_keys() {
    for (name, tolerance) in [("v2/banner", 4e-3), ("v2/exact", 1e-5)] {
        let rig = frozen(name);
        for time in [0.0, 0.5, 1.0] {
            let expected = Mat4::from_translation(Vec3::new(0.0, 1.0, 4.0 * time))
                * Mat4::from_rotation_z((90.0 * time).to_radians())
                * Mat4::from_translation(Vec3::new(1.0, -1.0, 0.0))
                * Mat4::from_scale(Vec3::new(1.0, 2.0, 1.0));
            assert_within(tolerance, play(&rig, 0, time)[index(&rig, "tassel").get()], expected);
        }
    }
}

#[test]
fn version_2_keeps_vertex_attributes_and_materials() {
    let banner = frozen("v2/banner");
    // The first vertex has a fifth of its weight on each joint, and a fifth on none.
    let skinned_triangle = [[0.2, 1.0, 3.2], [0.0, 2.0, 4.0], [0.0, 1.0, 4.0]];
    let rigid_triangle = [[0.0, 2.0, 4.0], [0.0, 3.0, 4.0], [-1.0, 2.0, 4.0]];
    let positions = skinned(&banner, 1.0);
    assert_eq!(positions.len(), 6);
    for (position, expected) in
        positions.into_iter().zip([skinned_triangle, rigid_triangle].concat())
    {
        assert_within(4e-3, position, expected);
    }

    let mesh = banner.find_mesh("banner").unwrap();
    assert!(mesh.indices().iter().eq([0, 1, 2]));
    assert_eq!(mesh.normals(), [[0.0, 0.0, 1.0]; 3]);
    assert_eq!(mesh.uv_sets().nth(1).unwrap(), [[0.0, 1.0], [4.0, 1.0], [0.0, -3.0]]);
    assert_eq!(mesh.colors().unwrap()[2], [0.0, 0.0, 1.0, 0.5]);

    let cloth = banner.material(mesh.parts().next().unwrap().material.unwrap()).unwrap();
    assert_eq!(
        (cloth.name(), cloth.color(), cloth.opacity(), cloth.is_double_sided()),
        ("Cloth", [0.5, 0.25, 0.0, 1.0], 0.75, true)
    );
    assert!(cloth.textures().map(|texture| texture.path).eq([
        "bumps.png",
        "maps/weave.png",
        "glow.png"
    ]));
    let weave = cloth.specular_texture().unwrap();
    assert_eq!((weave.uv_set, weave.wrap), (1, [Wrap::Mirror, Wrap::Clamp]));
}

#[test]
fn release_0_2_keeps_a_humanoid_with_its_root_motion() {
    let hero = frozen("0.2.0/folder/baked/hero");
    let foot = hero.rig().find_part(BodyPart::Foot(BodySide::Left)).unwrap();
    assert_eq!(foot, index(&hero, "foot.L"));
    // The clip's own file has the foot there.
    assert_within(1e-3, origin(play(&hero, 0, 0.25)[foot.get()]), [0.1, 0.08798, 0.1614]);
    let motion = hero.find_clip("walk").unwrap().motion();
    assert_within(1e-3, motion.velocity, [0.0, 0.0, 0.5]);
    assert_eq!((motion.joint, motion.turn_degrees), (Some(index(&hero, "hips")), 0.0));
}

#[test]
fn release_0_2_keeps_morphs_looks_and_a_replaced_rest_pose() {
    let [face, leaf, heap] =
        ["face", "maps/leaf", "heap"].map(|name| frozen(&format!("0.2.0/folder/baked/{name}")));
    let morphs = face.morphs();
    assert!(morphs.names().eq(["Blink", "Smile"]));
    let mut weights = [f32::NAN; 2];
    morphs.sample(face.clip(0).unwrap(), 0.5, Playback::Clamp, &mut weights).unwrap();
    assert_eq!(weights, [1.0, 0.25]);

    let material = leaf.material(0).unwrap();
    assert_eq!(
        (material.alpha_mode(), material.opacity_texture().unwrap().path),
        (AlphaMode::Mask, "mask.png")
    );
    assert!(heap.rig().is_rest_pose_replaced() && !leaf.rig().is_rest_pose_replaced());
}

/// The blob with one more section, of kind 99, as a later release might write it.
fn extended(blob: &[u8], flags: u16) -> Vec<u8> {
    let word = |at: usize| u32::from_le_bytes(*blob[at..].first_chunk().unwrap());
    let (count, table_end) = (word(20), 32 + 16 * word(20) as usize);
    let mut out = [&blob[..table_end], &[0; 16], &blob[table_end..]].concat();
    out.resize(out.len().next_multiple_of(16) + 16, 7);
    let length = out.len() as u32;
    let mut set = |at: usize, value: u32| out[at..at + 4].copy_from_slice(&value.to_le_bytes());
    (32..table_end).step_by(16).for_each(|entry| set(entry + 8, word(entry + 8) + 16));
    let entry = [99, 1 | u32::from(flags) << 16, length - 16, 16];
    (table_end..).step_by(4).zip(entry).for_each(|(at, value)| set(at, value));
    set(20, count + 1);
    set(24, length);
    let checksum = xxhash_rust::xxh3::xxh3_64(&out[16..]);
    out[8..16].copy_from_slice(&checksum.to_le_bytes());
    out
}

#[test]
fn an_unknown_section_is_skipped_unless_it_is_required() {
    let humanoid = frozen("v1/humanoid");
    let later = OwnedRig::from_bytes(extended(humanoid.rig().as_bytes(), 0)).unwrap();
    assert_eq!((play(&later, 0, 0.3), later.rig().skins().len()), (play(&humanoid, 0, 0.3), 1));
    let refused = OwnedRig::from_bytes(extended(humanoid.rig().as_bytes(), 1));
    assert_eq!(refused.err(), Some(LoadError::UnknownSection { kind: 99, version: 1 }));
}
