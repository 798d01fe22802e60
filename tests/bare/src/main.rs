//! A program without `std` and without an allocator. It would not link if the runtime needed either.
#![no_std]
#![no_main]

use core::hint::black_box;

use rigbake::glam::Vec3;
use rigbake::{Layer, Playback, Pose, PoseBlock, Rig, include_rig};

const MOST_JOINTS: usize = 68;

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

/// Where the hips are, halfway between the rest pose and the middle of the walk.
fn walked(blob: &[u8]) -> Option<Vec3> {
    let rig = Rig::from_bytes(blob).ok()?;
    let skeleton = rig.skeleton();
    let [a, b, c] = &mut [[PoseBlock::EMPTY; PoseBlock::needed_for(MOST_JOINTS)]; 3];
    let rest = Pose::rest_in(skeleton, a).ok()?;
    let (mut walk, mut pose) = (Pose::rest_in(skeleton, b).ok()?, Pose::rest_in(skeleton, c).ok()?);
    rig.clip(0)?.sample(black_box(0.5), Playback::Loop, &mut walk).ok()?;
    pose.blend(black_box(&[Layer::new(&rest, 1.0), Layer::new(&walk, 1.0)])).ok()?;

    let (mut world, mut palette) = ([[0.0; 16]; MOST_JOINTS], [[0.0; 16]; 66]);
    pose.to_world(skeleton, &mut world).ok()?;
    rig.skin(0)?.palette(&world, black_box(&mut palette)).ok()?;
    let [.., x, y, z, _] = *world.get(skeleton.find("Hips")?.get())?;
    Some(Vec3::new(x, y, z))
}

/// The exit status is the version of the first clip that plays wrongly, or 0.
#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    // At rest the hips are 0.98 high. By the middle of either walk they have gone 0.6 along -Y, and
    // in the second they have also sunk to 0.892.
    let walks: [(i32, &[u8], Vec3); 2] = [
        (1, include_rig!(file = "../../frozen/v1/humanoid.rig"), Vec3::new(0.0, -0.3, 0.98)),
        (2, include_rig!(file = "../../frozen/v2/humanoid.rig"), Vec3::new(0.0, -0.3, 0.936)),
    ];
    for (version, blob, expected) in walks {
        if !walked(black_box(blob)).is_some_and(|hips| hips.abs_diff_eq(expected, 0.002)) {
            return version;
        }
    }
    0
}
