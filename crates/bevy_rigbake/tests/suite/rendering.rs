//! What Bevy draws is what rigbake skins on the CPU. These tests need a Vulkan driver.

use std::sync::{Arc, OnceLock};

use bevy::camera::{RenderTarget, ScalingMode};
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy_rigbake::Character;
use rigbake::OwnedRig;

use crate::game::{Game, humanoid, sample};
use crate::ribbon::ribbon;
use crate::silhouette::{METERS, PIXELS, difference, silhouette};

/// A rasteriser rounds corners to a fraction of a pixel, so a few pixels on the edge can differ.
const TOLERANCE: f32 = 0.005;
/// No sample has this colour.
const BACKGROUND: [u8; 4] = [255, 0, 255, 255];
/// Assets take a few frames to reach the GPU, and shaders to load.
const SETTLING_FRAMES: usize = 10;

struct Studio {
    game: Game,
    camera: Transform,
    target: Handle<Image>,
}

impl Studio {
    fn new() -> Self {
        let mut game = Game::with_renderer();
        let world = game.app.world_mut();
        let image = Image::new_target_texture(PIXELS, PIXELS, TextureFormat::Rgba8UnormSrgb, None);
        let target = world.resource_mut::<Assets<Image>>().add(image);
        let camera =
            Transform::from_xyz(3.0, 0.9, 5.0).looking_at(Vec3::new(0.0, 0.9, 0.4), Vec3::Y);
        world.insert_resource(ClearColor(Color::srgb(1.0, 0.0, 1.0)));
        world.insert_resource(GlobalAmbientLight { brightness: 1000.0, ..default() });
        world.spawn((
            Camera3d::default(),
            RenderTarget::Image(target.clone().into()),
            Projection::Orthographic(OrthographicProjection {
                scaling_mode: ScalingMode::Fixed { width: METERS, height: METERS },
                ..OrthographicProjection::default_3d()
            }),
            (Msaa::Off, Tonemapping::None, DebandDither::Disabled),
            camera,
        ));
        Self { game, camera, target }
    }

    fn photograph(&mut self) -> Vec<[u8; 4]> {
        (0..SETTLING_FRAMES).for_each(|_| self.game.app.update());
        let picture = Arc::new(OnceLock::new());
        let receiver = picture.clone();
        self.game.app.world_mut().spawn(Screenshot::image(self.target.clone())).observe(
            move |shot: On<ScreenshotCaptured>| {
                receiver.get_or_init(|| shot.image.data.clone().unwrap());
            },
        );
        self.game.wait_until("the picture", |_| picture.get().is_some());
        picture.get().unwrap().as_chunks().0.to_vec()
    }

    /// Plays a blob's clip, compares its silhouette at two times, and gives the last picture.
    fn check(&mut self, file: &str, blob: &[u8], clip: &str) -> Vec<[u8; 4]> {
        let rig = OwnedRig::from_bytes(blob).unwrap();
        let handle = self.game.load(file, blob);
        let entity = self.game.spawn(Character::new(handle.clone()).looping(clip));
        self.game.wait_until("the images", |game| {
            let state = game.server().recursive_dependency_load_state(&handle);
            state.is_loaded() || state.is_failed()
        });

        let expected = [0.3, 0.6].map(|time| silhouette(&rig, time, self.camera));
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
