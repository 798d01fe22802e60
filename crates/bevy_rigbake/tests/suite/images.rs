//! Image files as users have them, and the samplers that they get.

use std::io::Cursor;

use bevy::image::{ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy_rigbake::RigAsset;
use image::{DynamicImage, ImageFormat, Rgb, RgbImage};
use rigbake::{Options, convert};

use crate::game::{Game, humanoid, repository, sample};

fn file_of(image: DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// The first colour image of a blob, once that has arrived.
fn color_image(game: &mut Game, rig: &Handle<RigAsset>) -> (Handle<Image>, Image) {
    let mut found = None;
    game.wait_until("the image", |game| {
        let world = game.app.world();
        let materials =
            world.resource::<Assets<RigAsset>>().get(rig).into_iter().flat_map(RigAsset::materials);
        let mut materials =
            materials.filter_map(|it| world.resource::<Assets<StandardMaterial>>().get(it));
        let handle = materials.find_map(|material| material.base_color_texture.clone());
        found = handle
            .and_then(|it| Some((it.clone(), world.resource::<Assets<Image>>().get(&it)?.clone())));
        found.is_some()
    });
    found.unwrap()
}

fn sampler(image: &Image) -> &ImageSamplerDescriptor {
    let ImageSampler::Descriptor(sampler) = &image.sampler else { panic!("no sampler") };
    sampler
}

#[test]
fn any_kind_of_file_gives_four_srgb_bytes_whatever_its_name() {
    let grey = DynamicImage::from(RgbImage::from_pixel(8, 8, Rgb([100; 3])));
    let mut game = Game::without_renderer();
    let source = String::from_utf8(sample("characters/humanoid.dae")).unwrap();
    let source = source.replace(">humanoid.png<", ">skin%232.png<");
    let blob =
        convert(source.as_bytes(), "a.dae", &Options::new().meshes(true)).unwrap().blob.unwrap();
    let pngs = [grey.to_rgb16().into(), grey.to_luma16().into(), grey.to_luma8().into()]
        .map(|it| file_of(it, ImageFormat::Png));
    let others =
        [ImageFormat::Jpeg, ImageFormat::Bmp, ImageFormat::Tga].map(|it| file_of(grey.clone(), it));
    for (number, file) in pngs.iter().chain(&others).enumerate() {
        game.write(&format!("{number}/skin#2.png"), file);
        let rig = game.load(&format!("{number}/hero.rig"), &blob);
        let image = color_image(&mut game, &rig).1;
        assert_eq!(image.texture_descriptor.format, TextureFormat::Rgba8UnormSrgb);
        assert_eq!(image.data.unwrap()[..4], [100, 100, 100, 255], "{number}");
    }
}

#[test]
fn an_image_is_shared_only_among_equal_samplers_and_takes_the_games_filter() {
    let mut game = Game::with_images(ImagePlugin::default_nearest());
    game.write("a.png", &sample("characters/humanoid.png"));
    let mut load = |name: &str, case: &str| {
        let source =
            std::fs::read(repository(&format!("tests/cases/materials/{case}/{case}.dae"))).unwrap();
        let rig = game.load(
            name,
            &convert(&source, "a.dae", &Options::new().meshes(true)).unwrap().blob.unwrap(),
        );
        (color_image(&mut game, &rig), rig)
    };
    let [(one, _a), (twin, _b), (other, _c)] =
        [load("1.rig", "maya-repeat"), load("2.rig", "maya-repeat"), load("3.rig", "maya-mirror")];
    assert!(one.0 == twin.0 && one.0 != other.0);
    let wraps = [&one.1, &other.1].map(|image| sampler(image).address_mode_u);
    assert_eq!(wraps, [ImageAddressMode::Repeat, ImageAddressMode::MirrorRepeat]);
    assert_eq!(sampler(&one.1).mag_filter, ImageFilterMode::Nearest);
}

#[test]
fn a_blob_of_an_old_release_keeps_its_image() {
    let mut game = Game::without_renderer();
    game.write("humanoid.png", &sample("characters/humanoid.png"));
    let rig =
        game.load("old.rig", &std::fs::read(repository("tests/frozen/v2/humanoid.rig")).unwrap());
    let image = color_image(&mut game, &rig).1;
    let file = image::load_from_memory(&sample("characters/humanoid.png")).unwrap();
    assert_eq!(image.data.unwrap(), file.into_rgba8().into_raw());
}

#[test]
fn an_edited_image_is_reloaded() {
    let mut game = Game::watching();
    game.write("humanoid.png", &sample("characters/humanoid.png"));
    let rig = game.load("hero.rig", &humanoid());
    assert!(color_image(&mut game, &rig).1.width() > 3);
    game.write("humanoid.png", &file_of(RgbImage::new(3, 3).into(), ImageFormat::Png));
    let start = std::time::Instant::now();
    while color_image(&mut game, &rig).1.width() != 3 {
        assert!(start.elapsed() < crate::game::PATIENCE, "the new image never came");
        game.app.update();
    }
}
