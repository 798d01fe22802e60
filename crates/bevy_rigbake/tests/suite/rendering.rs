//! What Bevy draws is what rigbake skins on the CPU. These tests need a Vulkan driver.

use bevy::prelude::*;
use bevy_rigbake::Character;
use rigbake::OwnedRig;

use crate::game::{humanoid, sample};
use crate::ribbon::ribbon;
use crate::silhouette::{METERS, difference, silhouette};
use crate::studio::{BACKGROUND, Studio};

/// A rasteriser rounds corners to a fraction of a pixel, so a few pixels on the edge can differ.
const TOLERANCE: f32 = 0.005;

impl Studio {
    /// Plays a blob's clip, compares its silhouette at two times, and gives the last picture.
    fn check(&mut self, file: &str, blob: &[u8], clip: &str) -> Vec<[u8; 4]> {
        let camera =
            Transform::from_xyz(3.0, 0.9, 5.0).looking_at(Vec3::new(0.0, 0.9, 0.4), Vec3::Y);
        self.aim(camera, METERS);
        let rig = OwnedRig::from_bytes(blob).unwrap();
        let handle = self.game.load(file, blob);
        let entity = self.game.spawn(Character::new(handle.clone()).looping(clip));
        self.game.wait_until("the images", |game| {
            let state = game.server().recursive_dependency_load_state(&handle);
            state.is_loaded() || state.is_failed()
        });

        let expected = [0.3, 0.6].map(|time| silhouette(&rig, time, camera));
        assert!(difference(&expected[0], &expected[1]) > 0.2, "{file}: the two poses look alike");
        let mut picture = Vec::new();
        for expected in expected {
            self.game.run_tenths(3);
            picture = self.photograph();
            let drawn: Vec<_> = picture.iter().map(|&pixel| pixel != BACKGROUND).collect();
            let share = difference(&drawn, &expected);
            println!("{file}: {:.3}% of the silhouette differs", share * 100.0);
            assert!(share < TOLERANCE, "{file}: {share} of the silhouette differs");
        }
        self.game.app.world_mut().despawn(entity);
        picture
    }
}

/// How many pixels of the character are not grey.
fn coloured_pixels(picture: &[[u8; 4]]) -> usize {
    let is_coloured = |&&pixel: &&[u8; 4]| pixel != BACKGROUND && pixel[0].abs_diff(pixel[2]) > 30;
    picture.iter().filter(is_coloured).count()
}

#[test]
fn the_humanoid_is_drawn_in_its_pose_with_its_image_or_without() {
    let mut studio = Studio::new();
    studio.game.write("dressed/humanoid.png", &sample("characters/humanoid.png"));
    let dressed = coloured_pixels(&studio.check("dressed/hero.rig", &humanoid(), "humanoid"));
    let plain = coloured_pixels(&studio.check("plain/hero.rig", &humanoid(), "humanoid"));
    assert!(dressed > 1000 && plain == 0, "{dressed} and {plain} pixels have colour");
}

#[test]
fn a_sheared_rig_past_the_joint_limit_is_drawn_in_its_pose() {
    Studio::new().check("ribbon.rig", &ribbon(), "ribbon");
}
