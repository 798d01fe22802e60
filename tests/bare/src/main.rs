//! A program without `std` and without an allocator. It would not link if the runtime needed either.
#![no_std]
#![no_main]

use core::hint::black_box;

use rigbake::{Layer, Playback, Pose, PoseBlock, Rig};

// For the start-up code and `memcpy`.
#[link(name = "c")]
unsafe extern "C" {
    safe fn abort() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}

/// The prebuilt `core` names this. With `panic = "abort"` nothing calls it.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

/// How far along Y the hips are, halfway between the rest pose and the middle of the walk.
fn walked(blob: &[u8]) -> Option<f32> {
    let rig = Rig::from_bytes(blob).ok()?;
    let skeleton = rig.skeleton();
    let [a, b, c] = &mut [[PoseBlock::EMPTY; PoseBlock::needed_for(67)]; 3];
    let rest = Pose::rest_in(skeleton, a).ok()?;
    let (mut walk, mut pose) = (Pose::rest_in(skeleton, b).ok()?, Pose::rest_in(skeleton, c).ok()?);
    rig.clip(0)?.sample(black_box(0.5), Playback::Loop, &mut walk).ok()?;
    pose.blend(black_box(&[Layer::new(&rest, 1.0), Layer::new(&walk, 1.0)])).ok()?;

    let (mut world, mut palette) = ([[0.0; 16]; 67], [[0.0; 16]; 66]);
    pose.to_world(skeleton, &mut world).ok()?;
    rig.skin(0)?.palette(&world, black_box(&mut palette)).ok()?;
    Some(world.get(skeleton.find("Hips")?.get())?[13])
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let blob = rigbake::include_rig!(file = "../../frozen/v1/humanoid.rig");
    i32::from(!walked(black_box(blob)).is_some_and(|y| (y + 0.3).abs() < 0.002))
}
