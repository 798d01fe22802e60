//! Up axes and units.

use rigbake::UpAxis::{X, Y, Z};
use rigbake::batch::Options;
use rigbake::glam::{Mat4, Vec3};

use crate::support::dae::{file, joint, scene};
use crate::support::*;

fn declaring(up: &str, unit: &str) -> String {
    let asset = format!("<asset><unit meter='{unit}'/><up_axis>{up}</up_axis></asset>");
    file(&asset, &joint("a", "<translate>1 2 3</translate>"))
}

#[test]
fn axes_and_units_are_kept_converted_or_overridden() {
    let new = Options::new;
    for (source, options, up, unit, position) in [
        (scene(&joint("a", "")), new(), Y, 1.0, [0.0; 3]),
        (declaring("Z_UP", "0.5"), new(), Z, 0.5, [1.0, 2.0, 3.0]),
        (declaring("Z_UP", "0.5"), new().up(Y), Y, 0.5, [1.0, 3.0, -2.0]),
        (declaring("X_UP", "1"), new().up(Y), Y, 1.0, [-2.0, 1.0, 3.0]),
        (declaring("Y_UP", "0.5"), new().up(Z).meters(true), Z, 1.0, [0.5, -1.5, 1.0]),
        (declaring("Y_UP", "1"), new().source_up(Z).up(Y), Y, 1.0, [1.0, 3.0, -2.0]),
        (
            declaring("UP", "0"),
            new().source_up(X).source_unit(2.0).meters(true),
            X,
            1.0,
            [2.0, 4.0, 6.0],
        ),
    ] {
        let (rig, _) = bake_with(source, &options);
        let skeleton = rig.rig().skeleton();
        assert_eq!((skeleton.up_axis(), skeleton.meters_per_unit()), (up, unit));
        assert_near(origin(rest(&rig, "a")), position);
    }
}

#[test]
fn a_converted_clip_moves_the_stored_vertices_to_the_converted_places() {
    let skinned = |options: Options| {
        let (rig, _) = bake_with(sample_text("characters/humanoid"), &options.lossless(true));
        let mut palette = [Mat4::NAN; 66];
        rig.rig().skin(0).unwrap().palette(&play(&rig, 0, 0.37), &mut palette).unwrap();
        palette.map(|matrix| matrix.transform_point3(Vec3::new(0.1, 0.2, 0.9)))
    };
    let converted = skinned(Options::new().source_unit(2.0).meters(true).up(Y));
    for (converted, own) in converted.into_iter().zip(skinned(Options::new())) {
        assert_near(converted, Vec3::new(own.x, own.z, -own.y) * 2.0);
    }
}

#[test]
fn a_scene_that_contradicts_its_file_is_reported() {
    let text = |axis| {
        crate::support::dae::scene(&format!(
            "<asset><up_axis>{axis}</up_axis></asset><node type='JOINT'/>"
        ))
    };
    bake(text("Y_UP"));
    bake_warned(text("Z_UP"), &[rigbake::batch::Code::SceneAsset]);
    assert_eq!(bake_with(text("Z_UP"), &Options::new().source_up(Z)).1, []);
}
