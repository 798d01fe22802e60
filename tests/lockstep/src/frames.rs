//! A hundred frames that use every kind of arithmetic in the runtime.

use core::hint::black_box;

use rigbake::{Binding, Kernel, Layer, Playback, Pose, PoseBlock, Rig, include_rig};

const JOINTS: usize = 67;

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
    Some(Rig::from_bytes(black_box(blob)).ok()?.with_kernel(Kernel::Portable))
}

pub(crate) fn digest() -> Option<u64> {
    let hero = open(include_rig!(file = "../../frozen/v1/humanoid.rig"))?;
    let moves = open(include_rig!(file = "../../frozen/v1/wave.rig"))?;
    let skeleton = hero.skeleton();
    let hips = skeleton.find("Hips")?;
    let storage = &mut [[PoseBlock::EMPTY; PoseBlock::needed_for(JOINTS)]; 4];
    let [rest, walk, wave, pose] = storage.each_mut().map(|blocks| Pose::rest_in(skeleton, blocks).ok());
    let (rest, mut walk, mut wave, mut pose) = (rest?, walk?, wave?, pose?);
    let mut map = [0; Binding::needed_for(JOINTS, JOINTS)];
    let binding = Binding::new_in(moves.skeleton(), skeleton, &mut map).ok()?;
    let mut world = [[0.0; 16]; JOINTS];
    let mut palette = [[0.0; 16]; JOINTS];

    let mut digest = Digest(1);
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
        pose.to_world_under(skeleton, step.to_matrix(), &mut world).ok()?;
        hero.skin(0)?.palette(&world, &mut palette).ok()?;
        digest.add(palette.as_flattened());
    }
    Some(digest.0)
}
