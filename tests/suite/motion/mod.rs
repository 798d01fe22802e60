//! Root motion and blends, as a game uses them. The cases have Y up and metres, and face +Z.

mod blends;
mod paths;
mod settings;
mod walking;

use rigbake::batch::ClipSettings;
use rigbake::glam::{Mat4, Vec3};
use rigbake::{Clip, Options, OwnedRig, Play, Playback, Player, Pose};

use crate::support::*;

const FRAME: f32 = 1.0 / 60.0;

fn baked(name: &str, settings: impl Into<Vec<ClipSettings>>) -> OwnedRig {
    let options = Options::new().clip_settings(settings);
    let (rig, warnings) = bake_with(case(&format!("motion/{name}")), &options);
    assert_eq!(warnings, []);
    rig
}

/// The blob as a release without the section of root motion wrote it.
fn without_stored_motion(rig: &OwnedRig) -> OwnedRig {
    let mut bytes = rig.as_bytes().to_vec();
    let entries = (32..).step_by(16).take(bytes[20].into());
    let entry = entries.into_iter().find(|&entry| bytes[entry] == 8).unwrap();
    bytes[entry] = 200;
    let checksum = xxhash_rust::xxh3::xxh3_64(&bytes[16..]);
    bytes[8..16].copy_from_slice(&checksum.to_le_bytes());
    OwnedRig::from_bytes(bytes).unwrap()
}

/// A character that root motion moves.
struct Walker<'r> {
    rig: &'r OwnedRig,
    player: Player,
    matrix: Mat4,
    events: String,
}

impl<'r> Walker<'r> {
    fn new(rig: &'r OwnedRig, joint: &str) -> Self {
        let player = Player::new().with_root_motion(index(rig, joint));
        Self { rig, player, matrix: Mat4::IDENTITY, events: String::new() }
    }

    fn clip(&self, name: &str) -> Clip<'r> {
        self.rig.find_clip(name).unwrap()
    }

    fn fade_to(&mut self, name: &str, fade: f32) -> &mut Self {
        let play = Play::clip(self.clip(name).number()).with_playback(Playback::Loop);
        self.player.base.play(play, fade);
        self
    }

    fn step(&mut self, seconds: f32) {
        let rig = self.rig.rig();
        self.matrix *= self.player.advance(rig.skeleton(), &rig, seconds).unwrap().to_matrix();
        self.events.extend(self.player.events(&rig).map(|event| event.name));
    }

    fn run(&mut self, seconds: f32, frame: f32) -> &mut Self {
        (0..(seconds / frame).round() as usize).for_each(|_| self.step(frame));
        self
    }

    /// In degrees from +Z towards +X.
    fn heading(&self) -> f32 {
        self.matrix.z_axis.x.atan2(self.matrix.z_axis.z).to_degrees()
    }

    /// A joint's matrix in the pose, which the character's matrix then places.
    fn posed(&self, joint: &str) -> Mat4 {
        let (rig, mut pose) = (self.rig.rig(), Pose::rest(self.rig.skeleton()));
        let mut scratch = [pose.clone(), pose.clone()];
        self.player.sample(rig.skeleton(), &rig, &[], &mut scratch, &mut pose).unwrap();
        world(rig.skeleton(), &pose)[index(self.rig, joint).get()]
    }

    fn position(&self, joint: &str) -> Vec3 {
        origin(self.matrix * self.posed(joint))
    }
}
