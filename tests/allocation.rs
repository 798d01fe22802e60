//! Loading and posing never allocate. A binary of its own, since it replaces the allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::error::Error;

use rigbake::glam::{Mat4, Quat};
use rigbake::{
    AimJoint, Binding, Character, FootPlacement, Ground, Kernel, Layer, OwnedRig, Play, Playable,
    Playback, Player, Pose, PoseBlock, Reach, ReferencePose, Retargeter, Rig, TwoBoneIk, WorldPose,
    include_rig,
};

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[expect(unsafe_code, reason = "an allocator")]
// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises hold for this call too.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the pointer came from the system's allocator.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn loading_and_posing_never_allocate() -> Result<(), Box<dyn Error>> {
    let start = ALLOCATIONS.get();
    let owned = OwnedRig::from_bytes(include_bytes!("frozen/v1/wave.rig"))?;
    let before = ALLOCATIONS.get();
    assert!(before > start, "the counter does not count");

    for kernel in [Kernel::Auto, Kernel::Portable] {
        let rig =
            Rig::from_bytes(include_rig!(file = "frozen/v1/humanoid.rig"))?.with_kernel(kernel);
        rig.verify()?;
        let (skeleton, skin, clip) = (rig.skeleton(), rig.skin(0).unwrap(), rig.clip(0).unwrap());
        let spine = skeleton.find("Spine").unwrap();
        let [a, b, c] = &mut [[PoseBlock::EMPTY; PoseBlock::needed_for(67)]; 3];
        let [mut walk, mut wave, mut pose] =
            [a, b, c].map(|blocks| Pose::rest_in(skeleton, blocks).unwrap());
        let (mut world, mut mask, mut map) =
            ([Mat4::IDENTITY; 67], [0.0; 67], [0; Binding::needed_for(67, 67)]);

        clip.sample(0.3, Playback::Loop, &mut walk)?;
        clip.root_path(spine)?.motion(0.5, 2.5, Playback::Loop);
        let binding = Binding::new_in(owned.rig().skeleton(), skeleton, &mut map)?;
        binding.sample(owned.rig().clip(0).unwrap(), 0.3, Playback::Loop, &mut wave)?;
        skeleton.subtree_mask(spine, &mut mask)?;
        skin.bind_pose(&mut pose, &mut world)?;
        pose.blend(&[Layer::new(&walk, 1.0), Layer::new(&wave, 2.0).with_mask(&mask)])?;
        pose.add(Layer::new(&wave, 0.5), &walk)?;
        pose.rotate(spine, Quat::from_rotation_x(0.2))?;
        pose.to_world(skeleton, &mut world)?;
        skin.palette(&world, &mut [Mat4::IDENTITY; 66])?;
        skin.palette_rows(&world, &mut [[[0.0; 4]; 3]; 66])?;
    }
    assert_eq!(ALLOCATIONS.get(), before);
    Ok(())
}

#[test]
fn a_characters_whole_frame_never_allocates() -> Result<(), Box<dyn Error>> {
    const JOINTS: usize = 68;
    let before = ALLOCATIONS.get();
    let hero = Rig::from_bytes(include_rig!(file = "frozen/v2/humanoid.rig"))?;
    let moves = Rig::from_bytes(include_rig!(file = "frozen/v1/wave.rig"))?;
    let skeleton = hero.skeleton();
    let [hips, hip, knee, foot, head] = ["Hips", "LeftUpLeg", "LeftLeg", "LeftFoot", "Head"]
        .map(|name| skeleton.find(name).unwrap());
    let mut tables = [0; Retargeter::tables_needed_for(JOINTS, JOINTS)];
    let mut blocks = [PoseBlock::EMPTY; Retargeter::blocks_needed_for(JOINTS)];
    let retargeter = Retargeter::new_in(
        ReferencePose::of(moves),
        ReferencePose::of(hero),
        &[],
        &mut tables,
        &mut blocks,
    )?;
    let clips = [
        Playable::own(hero.clip(0).unwrap()),
        Playable::retargeted(moves.clip(0).unwrap(), &retargeter),
    ];
    let storage = &mut [[PoseBlock::EMPTY; PoseBlock::needed_for(JOINTS)]; 3];
    let [mut pose, a, b] =
        storage.each_mut().map(|blocks| Pose::rest_in(skeleton, blocks).unwrap());
    let mut matrices = [Mat4::IDENTITY; JOINTS];
    let mut world = WorldPose::rest_in(skeleton, &mut matrices)?;

    let mut player = Player::new().with_root_motion(hips);
    player.base.play(Play::blend([(0, 0.0), (1, 1.0)]), 0.5);
    player.base.parameter = 0.3;
    let step = player.advance(skeleton, &clips, 0.3)?;
    player.events(&clips).count();
    player.sample(skeleton, &clips, &[], &mut [a, b], &mut pose)?;
    world.update(skeleton, &pose, step.to_matrix())?;
    TwoBoneIk::new(skeleton, hip, knee, foot)?.solve(&mut pose, &world, Reach::to([0.0; 3]))?;
    world.aim(skeleton, &mut pose, &[AimJoint::new(head, 1.0)], [0.0, 0.0, 1.0], [5.0; 3])?;
    hero.mesh(0).unwrap().palette(
        Mat4::IDENTITY,
        world.matrices(),
        &mut [Mat4::IDENTITY; JOINTS],
    )?;
    assert_eq!(ALLOCATIONS.get(), before);
    Ok(())
}

#[test]
fn a_character_that_places_its_feet_never_allocates_in_a_frame() -> Result<(), Box<dyn Error>> {
    let rig = Rig::from_bytes(include_rig!(file = "../examples/humanoid.rig"))?;
    let mut hero = Character::new(rig);
    let before = ALLOCATIONS.get();
    let feet = FootPlacement::new(rig.skeleton())?;
    hero.player.base.play(Play::clip(0), 0.2);
    for _ in 0..3 {
        hero.update_with(rig, 0.1, |pose, world, _| {
            feet.solve(rig.skeleton(), pose, world, |at| Some(Ground::new(at.x, [-1.0, 0.0, 1.0])))
        })?;
        hero.events(&rig).count();
    }
    assert_eq!(ALLOCATIONS.get(), before);
    Ok(())
}

#[test]
fn morphing_never_allocates() -> Result<(), Box<dyn Error>> {
    let before = ALLOCATIONS.get();
    let rig = Rig::from_bytes(include_rig!(file = "frozen/v3/face.rig"))?;
    let (mut player, mut weights) = (Player::new(), [0.0; 2]);
    player.base.play(Play::clip(0), 0.0);
    player.advance(rig.skeleton(), &rig, 0.5)?;
    player.sample_morphs(rig.morphs(), &rig, &mut [0.0; 2], &mut weights)?;
    let [mut positions, mut normals] = [[[0.0; 3]; 10]; 2];
    let mesh = rig.mesh(0).unwrap();
    mesh.morph_and_skin_vertices(&weights, &[Mat4::IDENTITY], &mut positions, &mut normals)?;
    assert_eq!((ALLOCATIONS.get(), weights), (before, [1.0, 0.25]));
    Ok(())
}
