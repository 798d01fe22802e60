//! A hundred frames that use every part of the runtime, and so every kind of its arithmetic.

use core::hint::black_box;

use rigbake::glam::Mat4;
use rigbake::{
    AimJoint, Binding, Kernel, Layer, Play, Playable, Playback, Player, Pose, PoseBlock, Reach,
    ReferencePose, Retargeter, Rig, TwoBoneIk, WorldPose, include_rig,
};

const JOINTS: usize = 68;
const VERTICES: usize = 727;

/// FNV-1a, over whole numbers instead of bytes.
struct Digest(u64);

impl Digest {
    fn add(&mut self, numbers: &[f32]) {
        for number in numbers {
            self.0 = (self.0 ^ u64::from(number.to_bits())).wrapping_mul(0x100_0000_01b3);
        }
    }
}

fn open(blob: &[u8]) -> Option<Rig<'_>> {
    let rig = Rig::from_bytes(black_box(blob)).ok()?;
    rig.verify().ok()?;
    // Hiding the choice keeps both kernels in the program, as a game has them.
    Some(rig.with_kernel(black_box(Kernel::Portable)))
}

fn second_humanoid() -> Option<Rig<'static>> {
    open(include_rig!(file = "../../frozen/v2/humanoid.rig"))
}

fn face(digest: &mut Digest) -> Option<()> {
    let rig = open(include_rig!(file = "../../frozen/v3/face.rig"))?;
    let (mut player, mut weights) = (Player::new(), [0.0; 2]);
    player.base.play(Play::clip(0), 0.9);
    player.advance(rig.skeleton(), &rig, 0.7).ok()?;
    player.sample_morphs(rig.morphs(), &rig, &mut [0.0; 2], &mut weights).ok()?;
    let [mut positions, mut normals] = [[[0.0; 3]; 10]; 2];
    let palette = rig.skeleton().world_matrices();
    rig.mesh(0)?.morph_and_skin_vertices(&weights, palette, &mut positions, &mut normals).ok()?;
    digest.add([positions, normals].as_flattened().as_flattened());
    Some(())
}

pub(crate) fn digest() -> Option<u64> {
    let hero = open(include_rig!(file = "../../frozen/v1/humanoid.rig"))?;
    let moves = open(include_rig!(file = "../../frozen/v1/wave.rig"))?;
    let skeleton = hero.skeleton();
    let hips = skeleton.find("Hips")?;
    let storage = &mut [[PoseBlock::EMPTY; PoseBlock::needed_for(JOINTS)]; 4];
    let [rest, walk, wave, pose] =
        storage.each_mut().map(|blocks| Pose::rest_in(skeleton, blocks).ok());
    let (rest, mut walk, mut wave, mut pose) = (rest?, walk?, wave?, pose?);
    let mut map = [0; Binding::needed_for(JOINTS, JOINTS)];
    let binding = Binding::new_in(moves.skeleton(), skeleton, &mut map).ok()?;
    let mut matrices = [Mat4::IDENTITY; JOINTS];
    let mut world = WorldPose::rest_in(skeleton, &mut matrices).ok()?;
    let mut palette = [[0.0; 16]; JOINTS];

    let mut digest = Digest(1);
    face(&mut digest)?;
    for frame in 0..100 {
        let time = frame as f32 * 0.037;
        hero.clip(0)?.sample(time, Playback::Loop, &mut walk).ok()?;
        binding.sample(moves.clip(0)?, time, Playback::Loop, &mut wave).ok()?;
        pose.blend(&[Layer::new(&walk, 0.7), Layer::new(&wave, time)]).ok()?;
        pose.add(Layer::new(&wave, 0.4), &rest).ok()?;
        pose.blend_toward(Layer::new(&walk, 0.3)).ok()?;
        for joint in skeleton.joints() {
            pose.rotate(joint.index(), [0.1, time, -0.3, 2.0]).ok()?;
        }
        pose.set_local_matrix(hips, pose.local_matrix(hips).ok()?).ok()?;
        let step = hero.clip(0)?.root_path(hips).ok()?.motion(0.1, time, Playback::Loop);
        world.update(skeleton, &pose, step.to_matrix()).ok()?;
        hero.skin(0)?.palette(world.matrices(), &mut palette).ok()?;
        digest.add(palette.as_flattened());
    }
    character(moves, &mut digest)?;
    body(&mut digest)?;
    Some(digest.0)
}

/// Version 2 clips, retargeting, the player, ground motion, IK and aiming.
fn character(moves: Rig<'_>, digest: &mut Digest) -> Option<()> {
    let hero = second_humanoid()?;
    let skeleton = hero.skeleton();
    let [hips, hip, knee, foot, neck, head] =
        ["Hips", "LeftUpLeg", "LeftLeg", "LeftFoot", "Neck", "Head"]
            .map(|name| skeleton.find(name));
    let leg = TwoBoneIk::new(skeleton, hip?, knee?, foot?).ok()?;
    let gaze = [AimJoint::new(neck?, 0.4), AimJoint::new(head?, 1.0).with_limit(0.6)];
    let mut tables = [0; Retargeter::tables_needed_for(JOINTS, JOINTS)];
    let mut blocks = [PoseBlock::EMPTY; Retargeter::blocks_needed_for(JOINTS)];
    let retargeter = Retargeter::new_in(
        ReferencePose::of(moves),
        ReferencePose::of(hero),
        &[],
        &mut tables,
        &mut blocks,
    )
    .ok()?;
    let clips = [Playable::own(hero.clip(0)?), Playable::retargeted(moves.clip(0)?, &retargeter)];
    let storage = &mut [[PoseBlock::EMPTY; PoseBlock::needed_for(JOINTS)]; 3];
    let [pose, a, b] = storage.each_mut().map(|blocks| Pose::rest_in(skeleton, blocks).ok());
    let (mut pose, mut scratch) = (pose?, [a?, b?]);
    let mut matrices = [Mat4::IDENTITY; JOINTS];
    let mut world = WorldPose::rest_in(skeleton, &mut matrices).ok()?;

    let mut player = Player::new().with_root_motion(hips?);
    player.base.play(Play::blend([(0, 0.0), (1, 1.0)]).with_playback(Playback::Loop), 0.5);
    for frame in 0..100 {
        let along = frame as f32 * 0.01;
        player.base.parameter = along;
        let step = player.advance(skeleton, &clips, 0.037).ok()?;
        player.events(&clips).for_each(|event| digest.add(&[event.time]));
        player.sample(skeleton, &clips, &[], &mut scratch, &mut pose).ok()?;
        world.update(skeleton, &pose, step.to_matrix()).ok()?;
        let reach = Reach::to([0.1, -along, 0.3]).with_pole([along, -2.0, 0.5]).with_softness(0.1);
        leg.solve(&mut pose, &world, reach.with_weight(0.8)).ok()?;
        world.update_below(skeleton, &pose, hip?).ok()?;
        world.aim(skeleton, &mut pose, &gaze, [0.0, 0.0, 1.0], [3.0, -5.0, along]).ok()?;
        world.matrices().iter().for_each(|matrix| digest.add(&matrix.to_cols_array()));
    }
    Some(())
}

/// The bind pose, masks, joints placed in the world, meshes and materials.
fn body(digest: &mut Digest) -> Option<()> {
    let hero = second_humanoid()?;
    let skeleton = hero.skeleton();
    let (spine, head) = (skeleton.find_loosely("spine")?, skeleton.find("Head")?);
    let storage = &mut [[PoseBlock::EMPTY; PoseBlock::needed_for(JOINTS)]; 2];
    let [pose, walk] = storage.each_mut().map(|blocks| Pose::rest_in(skeleton, blocks).ok());
    let (mut pose, mut walk) = (pose?, walk?);
    let mut matrices = [Mat4::IDENTITY; JOINTS];
    hero.skin(0)?.bind_pose(&mut pose, &mut matrices).ok()?;
    let mut mask = [0.0; JOINTS];
    skeleton.subtree_mask(spine, &mut mask).ok()?;
    hero.find_clip("humanoid")?.sample(0.3, Playback::Clamp, &mut walk).ok()?;
    pose.blend_toward(Layer::new(&walk, 0.6).with_mask(&mask)).ok()?;

    let mut world = WorldPose::rest_in(skeleton, &mut matrices).ok()?;
    world.update(skeleton, &pose, Mat4::IDENTITY).ok()?;
    world.turn(skeleton, &mut pose, spine, [0.6, 0.0, 0.0, 0.8]).ok()?;
    world.place(skeleton, &mut pose, &[(head, skeleton.joint(head)?.world_matrix())]).ok()?;

    for mesh in hero.meshes() {
        let mut rows = [[[0.0; 4]; 3]; JOINTS];
        mesh.palette_rows(Mat4::IDENTITY, world.matrices(), &mut rows).ok()?;
        digest.add(rows.as_flattened().as_flattened());
        let mut palette = [Mat4::IDENTITY; JOINTS];
        mesh.palette(Mat4::IDENTITY, world.matrices(), &mut palette).ok()?;
        let [positions, normals] = &mut [[[0.0; 3]; VERTICES]; 2];
        mesh.skin_vertices(&palette, positions, normals).ok()?;
        digest.add(positions.as_flattened());
        digest.add(normals.as_flattened());
        black_box((mesh.is_hidden(), mesh.is_mirrored()));
    }
    for material in hero.materials() {
        digest.add(&material.color());
        black_box((material.alpha_mode(), material.emissive(), material.roughness()));
        black_box(material.textures().map(|texture| texture.transform()).last());
        black_box(material.color_texture().map(|texture| texture.relative_path()));
    }
    Some(())
}
