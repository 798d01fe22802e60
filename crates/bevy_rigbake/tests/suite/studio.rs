//! A camera that takes pictures without a window. It needs a Vulkan driver.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use bevy::camera::{RenderTarget, ScalingMode};
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};

use crate::game::Game;

/// The picture's side.
pub(crate) const PIXELS: u32 = 256;
/// No sample has this colour.
pub(crate) const BACKGROUND: [u8; 4] = [255, 0, 255, 255];
/// Assets take a few frames to reach the GPU, and shaders to load.
const SETTLING_FRAMES: usize = 10;

pub(crate) type Picture = Vec<[u8; 4]>;

pub(crate) struct Studio {
    pub game: Game,
    camera: Entity,
    target: Handle<Image>,
}

impl Studio {
    pub(crate) fn new() -> Self {
        let mut game = Game::with_renderer();
        let world = game.app.world_mut();
        let image = Image::new_target_texture(PIXELS, PIXELS, TextureFormat::Rgba8UnormSrgb, None);
        let target = world.resource_mut::<Assets<Image>>().add(image);
        world.insert_resource(ClearColor(Color::srgb(1.0, 0.0, 1.0)));
        world.insert_resource(GlobalAmbientLight { brightness: 1000.0, ..default() });
        let plain = (Msaa::Off, Tonemapping::None, DebandDither::Disabled);
        let camera = world
            .spawn((Camera3d::default(), RenderTarget::Image(target.clone().into()), plain))
            .id();
        Self { game, camera, target }
    }

    /// Shows a square of this many metres.
    pub(crate) fn aim(&mut self, camera: Transform, meters: f32) {
        let projection = Projection::Orthographic(OrthographicProjection {
            scaling_mode: ScalingMode::Fixed { width: meters, height: meters },
            far: 10.0 * meters,
            ..OrthographicProjection::default_3d()
        });
        self.game.app.world_mut().entity_mut(self.camera).insert((camera, projection));
    }

    pub(crate) fn photograph(&mut self) -> Picture {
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
}

/// Leaves pictures, one above the other, in the build folder for a person to look at.
pub(crate) fn save(name: &str, pictures: &[&Picture]) {
    let bytes: Vec<u8> = pictures.iter().flat_map(|it| it.as_flattened()).copied().collect();
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png"));
    image::save_buffer(
        file,
        &bytes,
        PIXELS,
        PIXELS * pictures.len() as u32,
        image::ColorType::Rgba8,
    )
    .unwrap();
}
