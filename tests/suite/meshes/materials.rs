//! What the corpus does not check about materials.

use rigbake::batch::Code;
use rigbake::{OwnedRig, Wrap};

use super::{SQUARE, VERTEX, geometry, source, with_meshes};
use crate::support::dae::{file, joint};

/// A square of two primitives, whose two symbols both lead to the material `m` with this effect.
fn dressed(effect: &str, image: &str) -> String {
    let sets = "<input semantic='TEXCOORD' source='#t' offset='0' set='1'/><input semantic='TEXCOORD' source='#t' offset='0' set='4'/>";
    let primitive = |symbol, list| {
        format!("<triangles material='{symbol}'>{VERTEX}{sets}<p>{list}</p></triangles>")
    };
    let libraries = format!(
        "<library_images><image id='i #1'><init_from>{image}</init_from></image></library_images>\
        <library_effects><effect id='e'><profile_COMMON>{effect}</profile_COMMON></effect></library_effects>\
        <library_materials><material id='m' name='Cloth'><instance_effect url='#e'/></material></library_materials>{}",
        geometry(
            SQUARE,
            &(source("t", SQUARE) + &primitive("x", "0 1 2") + &primitive("y", "0 2 3"))
        )
    );
    let binding = |symbol| {
        format!(
            "<instance_material symbol='{symbol}' target='#m'><bind_vertex_input semantic='detail' input_set='4'/></instance_material>"
        )
    };
    let bindings = format!(
        "<bind_material><technique_common>{}{}</technique_common></bind_material>",
        binding("x"),
        binding("y")
    );
    file(
        &libraries,
        &joint("a", &format!("<instance_geometry url='#mesh'>{bindings}</instance_geometry>")),
    )
}

fn phong(slots: &str, warnings: &[Code]) -> OwnedRig {
    with_meshes(dressed(&format!("<technique><phong>{slots}</phong></technique>"), ""), warnings)
}

#[test]
fn textures_have_their_image_set_and_wrap_modes() {
    let effect = "<newparam sid='s'><sampler2D><source>f</source><wrap_s>MIRROR</wrap_s><wrap_t>CLAMP</wrap_t></sampler2D></newparam>\
        <newparam sid='f'><surface><init_from>i #1</init_from></surface></newparam><image id='own'><init_from><ref>glow.png</ref></init_from></image>\
        <technique><blinn><emission><texture texture='own'/></emission><diffuse><color>0.5 0.25 0 1</color></diffuse>\
        <specular><texture texture='s' texcoord='detail'/></specular></blinn>\
        <extra><technique><bump><texture texture='i #1'/></bump><double_sided>true</double_sided></technique></extra></technique>";
    let rig = with_meshes(dressed(effect, " file:///C:\\Art\\my%20skin.PNG "), &[]);
    let material = rig.find_material("Cloth").unwrap();
    assert_eq!(
        rig.mesh(0).unwrap().parts().map(|part| (part.material, part.indices)).collect::<Vec<_>>(),
        [(Some(0), 0..6)]
    );
    assert_eq!((material.color_texture(), material.is_double_sided()), (None, true));
    // The file's 0.5 and 0.25 are sRGB.
    assert_eq!(material.color().map(|channel| (channel * 1e4).round()), [2140.0, 509.0, 0.0, 1e4]);
    let specular = material.specular_texture().unwrap();
    assert_eq!(
        (specular.path, specular.uv_set, specular.wrap),
        ("my skin.PNG", 1, [Wrap::Mirror, Wrap::Clamp])
    );
    let normal = material.normal_texture().unwrap();
    assert_eq!(
        (normal.relative_path(), normal.uv_set, normal.wrap),
        ("my skin.PNG", 0, [Wrap::Repeat; 2])
    );
    assert_eq!(material.emissive_texture().unwrap().path, "glow.png");
}

#[test]
fn opacity_follows_the_mode_and_is_never_zero() {
    for (mode, color, transparency, opacity) in [
        ("A_ONE", "1 1 1 0.5", 0.5, 0.25),
        ("RGB_ZERO", "1 1 1 1", 0.25, 0.75),
        ("RGB_ZERO", "0 0 0 1", 1.0, 1.0),
    ] {
        let slots = format!(
            "<transparent opaque='{mode}'><color>{color}</color></transparent><transparency><float>{transparency}</float></transparency>"
        );
        assert!((phong(&slots, &[]).material(0).unwrap().opacity() - opacity).abs() < 1e-5);
    }
    let invisible = phong("<transparency><float>0</float></transparency>", &[]);
    assert_eq!(invisible.material(0).unwrap().opacity(), 1.0);
}

#[test]
fn a_broken_material_is_white_and_keeps_its_mesh() {
    for slots in [
        "<diffuse><texture texture='gone'/></diffuse>",
        "<diffuse><color>red</color></diffuse>",
        "<diffuse></color>",
    ] {
        let rig = phong(slots, &[Code::BadMaterial]);
        assert_eq!((rig.material(0).unwrap().color(), rig.meshes().len()), ([1.0; 4], 1));
    }
}
