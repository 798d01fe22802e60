//! Materials and images.

use std::io::Cursor;

use image::{ImageFormat, Rgba, RgbaImage};
use rigbake::batch::MaterialSettings;
use rigbake::export::{Exported, to_glb};
use rigbake::{Material, Options};

use super::{chunks, exported, read_back, whole};
use crate::support::*;

fn file_of(image: &RgbaImage, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn images_in(glb: &[u8]) -> Vec<&[u8]> {
    let (json, binary) = chunks(glb);
    let number = |value: &serde_json::Value| value.as_u64().unwrap() as usize;
    let views = json["images"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|it| &json["bufferViews"][number(&it["bufferView"])]);
    views
        .map(|view| &binary[number(&view["byteOffset"])..][..number(&view["byteLength"])])
        .collect()
}

fn with_images(
    source: &str,
    options: &Options,
    file: impl Fn(&str) -> Option<Vec<u8>>,
) -> Exported {
    to_glb(bake_with(source, options).0.rig(), options, |texture| file(texture.path)).unwrap()
}

/// All that a material says, but for the paths of its images.
fn look(material: Material<'_>) -> String {
    let textures = [
        material.color_texture(),
        material.emissive_texture(),
        material.specular_texture(),
        material.occlusion_texture(),
        material.metallic_roughness_texture(),
    ];
    let textures = textures.map(|texture| {
        texture.map(|it| {
            (
                it.uv_set,
                it.wrap,
                it.mag_filter,
                it.min_filter,
                it.mip_filter,
                it.transform().to_cols_array().map(|it| (it * 1e4).round() as i32),
            )
        })
    });
    let numbers = [material.metallic(), material.roughness(), material.alpha_cutoff()];
    let flags = (material.alpha_mode(), material.is_unlit(), material.is_double_sided());
    format!(
        "{} {:.4?} {:.4?} {numbers:.4?} {flags:?} {textures:?}",
        material.name(),
        material.base_color(),
        material.emissive()
    )
}

#[test]
fn an_export_reads_back_with_the_same_materials() {
    let mut count = 0;
    for file in files_below(&repository("tests/cases/materials")) {
        if file.extension().unwrap() == "dae" {
            let rig = bake_with(std::fs::read(&file).unwrap(), &whole()).0;
            let picture = RgbaImage::from_pixel(2, 2, Rgba([120, 130, 250, 200]));
            let glb = to_glb(rig.rig(), &whole(), |_| Some(file_of(&picture, ImageFormat::Png)))
                .unwrap()
                .glb;
            let found: Vec<_> = read_back(&glb).materials().map(look).collect();
            // An image on a mesh without coordinates is dropped.
            if rig.meshes().any(|it| it.uv_sets().len() == 0)
                && rig.materials().any(|it| it.textures().count() > 0)
            {
                continue;
            }
            for wanted in rig.materials().filter(|it| it.opacity_texture().is_none()).map(look) {
                assert!(found.contains(&wanted), "{}\n{wanted}\n{found:#?}", file.display());
                count += 1;
            }
        }
    }
    assert!(count > 15, "{count}");
}

#[test]
fn other_formats_become_png_and_metadata_stays_behind() {
    let picture = RgbaImage::from_fn(3, 2, |x, y| Rgba([x as u8 * 90, y as u8 * 200, 7, 255]));
    let mut noted =
        img_parts::png::Png::from_bytes(file_of(&picture, ImageFormat::Png).into()).unwrap();
    noted
        .chunks_mut()
        .insert(1, img_parts::png::PngChunk::new(*b"tEXt", "File\0/home/ann/a.psd".into()));
    let others =
        [ImageFormat::Tga, ImageFormat::Bmp, ImageFormat::Tiff].map(|it| file_of(&picture, it));
    for file in others.into_iter().chain([noted.encoder().bytes().into()]) {
        let glb =
            with_images(&sample_text("characters/humanoid"), &whole(), |_| Some(file.clone())).glb;
        let [image] = images_in(&glb)[..] else { panic!("there is not one image") };
        assert_eq!(
            image::load_from_memory_with_format(image, ImageFormat::Png).unwrap().into_rgba8(),
            picture
        );
        assert!(!String::from_utf8_lossy(&glb).contains("/home"));
    }
}

#[test]
fn a_jpeg_keeps_its_pixels_but_no_trailer_and_a_dds_its_holes() {
    let picture = image::RgbImage::from_pixel(8, 8, image::Rgb([200, 10, 10]));
    let mut jpeg = Cursor::new(Vec::new());
    picture.write_to(&mut jpeg, ImageFormat::Jpeg).unwrap();
    let jpeg = jpeg.into_inner();
    let export = |file: &[u8]| {
        with_images(&sample_text("characters/humanoid"), &whole(), |_| Some(file.to_vec()))
    };
    assert_eq!(images_in(&export(&jpeg).glb), [&jpeg]);
    let glb = export(&[&jpeg[..], b"/home/ann"].concat()).glb;
    assert!(images_in(&glb).len() == 1 && !String::from_utf8_lossy(&glb).contains("/home"));
    assert!(export(&jpeg[..jpeg.len() - 4]).dropped[0].contains("cut short"));

    // One DXT1 block, all of whose texels are clear.
    let mut header = [0_u32; 32];
    header[..5].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x1007, 4, 4]);
    header[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DXT1")]);
    let glb = export(
        &[rigbake::bytemuck::cast_slice(&header), &[0, 0, 0, 0, 255, 255, 255, 255][..]].concat(),
    )
    .glb;
    assert_eq!(
        image::load_from_memory(images_in(&glb)[0]).unwrap().into_rgba8().into_raw(),
        [0; 64]
    );
}

#[test]
fn an_opacity_image_goes_into_the_alpha() {
    let color = file_of(&RgbaImage::from_pixel(1, 1, Rgba([9, 8, 7, 1])), ImageFormat::Png);
    let mask =
        RgbaImage::from_fn(2, 1, |x, _| Rgba([[255, 255, 255, 10], [0, 0, 0, 20]][x as usize]));
    for (channel, alphas) in [
        (rigbake::OpacityChannel::Alpha, [10, 20]),
        (rigbake::OpacityChannel::InverseLuminance, [0, 255]),
    ] {
        let options = whole().material_settings([MaterialSettings::new().opacity_channel(channel)]);
        let file = |path: &str| {
            Some(if path == "mask.png" { file_of(&mask, ImageFormat::Png) } else { color.clone() })
        };
        let glb = with_images(&case("materials/mask-separate/mask-separate"), &options, file).glb;
        let merged = image::load_from_memory(images_in(&glb)[0]).unwrap().into_rgba8();
        assert_eq!(merged.into_raw(), alphas.map(|alpha| [9, 8, 7, alpha]).concat());
    }
}

#[test]
fn an_image_that_is_missing_or_unreadable_is_listed_and_never_named() {
    for (file, cause) in [(None, "not found"), (Some(b"\x89PNG\r\n\x1a\n".to_vec()), "damaged")] {
        let Exported { glb, dropped, .. } =
            with_images(&sample_text("characters/humanoid"), &whole(), |_| file.clone());
        assert!(
            dropped.len() == 1 && dropped[0].contains("humanoid.png") && dropped[0].contains(cause),
            "{dropped:?}"
        );
        assert_eq!(read_back(&glb).materials().flat_map(|it| it.textures()).count(), 0);
    }
}

#[test]
fn equal_meshes_are_stored_once() {
    let once = sample_text("characters/humanoid");
    let start = once.find("<instance_geometry").unwrap();
    let end = start + once[start..].find("</instance_geometry>").unwrap();
    let twice = format!(
        "{}<node name='Spare'>{}</instance_geometry></node>{}",
        &once[..start],
        &once[start..end],
        &once[start..]
    );
    let rig = bake_with(twice, &whole()).0;
    let json = chunks(&exported(&rig, &whole(), &repository("samples/characters")).glb).0;
    assert_eq!((rig.meshes().len(), json["meshes"].as_array().unwrap().len()), (3, 2));
}
