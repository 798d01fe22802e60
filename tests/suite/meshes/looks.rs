//! Materials in glTF's terms, on the files of `tests/cases/materials`.

use rigbake::batch::{Code, MaterialSettings, Options};
use rigbake::glam::{Affine2, Vec2, Vec4};
use rigbake::{AlphaMode, Filter, Material, OpacityChannel, OwnedRig, Wrap};
use serde_json::{Value, json};

use super::with_meshes;
use crate::support::dae::{archive, file, joint, node};
use crate::support::project::Project;
use crate::support::*;

fn text(name: &str) -> String {
    let path = if name.contains('/') { name.into() } else { format!("{name}/{name}") };
    case(&format!("materials/{path}"))
}

fn baked(name: &str) -> OwnedRig {
    with_meshes(text(name), &[])
}

/// A case with one piece of its text replaced.
fn edited(name: &str, old: &str, new: &str) -> String {
    let source = text(name);
    assert!(source.contains(old), "{name} lacks {old}");
    source.replace(old, new)
}

fn first(rig: &OwnedRig) -> Material<'_> {
    rig.material(0).unwrap()
}

/// A project whose folder `in` holds the files of a case.
fn project_of(name: &str) -> Project {
    let project = Project::with(&[]);
    for path in files_below(&repository(&format!("tests/cases/materials/{name}"))) {
        let name = path.file_name().unwrap().display();
        project.write(&format!("in/{name}"), std::fs::read(&path).unwrap());
    }
    project
}

#[test]
fn a_transparent_texture_cuts_holes() {
    let rig = baked("cut-out");
    let decal = rig.find_material("mat").unwrap();
    assert_eq!((decal.alpha_mode(), decal.alpha_cutoff()), (AlphaMode::Mask, 0.5));
    assert!(decal.textures().map(|texture| texture.path).eq(["decal.png"]));
    let skin = rig.find_material("skin").unwrap();
    assert_eq!((skin.alpha_mode(), skin.base_color()), (AlphaMode::Opaque, [1.0, 0.0, 0.0, 1.0]));
}

#[test]
fn a_separate_opacity_image_is_recorded_and_copied() {
    let project = project_of("mask-separate");
    project.ok("bake in -o out --copy-images --strict");
    assert_eq!(project.read("out/mask.png"), project.read("in/mask.png"));
    let material = &project.ok("inspect out/mask-separate.rig --json").json()["materials"][0];
    assert_eq!(material["opacity_texture"], "mask.png");
    assert_eq!(material["opacity_channel"], "inverse-luminance");
    assert_eq!(material["alpha_mode"], "mask");

    for (old, new, channel) in [
        (">own<", ">OpenCOLLADA for 3ds Max<", OpacityChannel::Luminance),
        ("RGB_ZERO", "A_ONE", OpacityChannel::Alpha),
        ("RGB_ZERO", "A_ZERO", OpacityChannel::InverseAlpha),
    ] {
        let rig = with_meshes(edited("mask-separate", old, new), &[]);
        assert_eq!((first(&rig).opacity_channel(), first(&rig).opacity()), (channel, 1.0));
    }
}

#[test]
fn mayas_placement_gives_a_transform_and_wrap_modes() {
    let placed = |rig: &OwnedRig, u, v| {
        first(rig).color_texture().unwrap().transform().transform_point2(Vec2::new(u, v))
    };
    assert_eq!(placed(&baked("maya-repeat"), 1.0, 0.5), Vec2::new(2.25, 0.5));
    // Maya counts from the bottom of the image, where a blob's v is 1.
    let tall = with_meshes(edited("maya-repeat", "<repeatV>1<", "<repeatV>3<"), &[]);
    assert_eq!([placed(&tall, 0.0, 1.0).y, placed(&tall, 0.0, 0.0).y], [1.0, -2.0]);

    let wrap = |rig: OwnedRig| first(&rig).color_texture().unwrap().wrap;
    assert_eq!(wrap(baked("maya-mirror")), [Wrap::Mirror, Wrap::Repeat]);
    let unwrapped = edited("maya-mirror", "<wrapV>1<", "<wrapV>FALSE<");
    assert_eq!(wrap(with_meshes(unwrapped, &[])), [Wrap::Mirror, Wrap::Clamp]);
    let turned = edited("maya-repeat", "<repeatV>", "<rotateUV>30</rotateUV><repeatV>");
    with_meshes(turned, &[Code::SimplifiedMaterial]);
}

#[test]
fn a_sampler_gives_the_filters() {
    use Filter::{Linear, Nearest};
    for (settings, expected) in [
        ("", (Linear, Linear, Some(Linear))),
        ("<minfilter>NEAREST</minfilter><magfilter>NEAREST</magfilter>", (Nearest, Nearest, None)),
        ("<minfilter>LINEAR_MIPMAP_NEAREST</minfilter>", (Linear, Linear, Some(Nearest))),
    ] {
        let source = edited("maya-repeat", "</sampler2D>", &format!("{settings}</sampler2D>"));
        let rig = with_meshes(source, &[]);
        let texture = first(&rig).color_texture().unwrap();
        assert_eq!((texture.mag_filter, texture.min_filter, texture.mip_filter), expected);
    }
}

#[test]
fn emission_glows_and_constant_is_unlit_with_its_image_once() {
    assert_eq!(first(&baked("emission-color")).emissive(), [0.0, 1.0, 0.0]);
    let source = edited("maya-repeat", "phong>", "constant>").replace("diffuse>", "emission>");
    let rig = with_meshes(source, &[]);
    let material = first(&rig);
    assert!(material.is_unlit() && material.color_texture().is_some());
    assert_eq!((material.textures().count(), material.emissive()), (1, [0.0; 3]));
}

#[test]
fn a_highlight_gives_the_roughness_and_an_ambient_image_the_occlusion() {
    let with = |slots: &str| {
        with_meshes(edited("mask-separate", "<diffuse>", &format!("{slots}<diffuse>")), &[])
    };
    let shiny = |color| {
        format!(
            "<specular><color>{color}</color></specular><shininess><float>30</float></shininess>"
        )
    };
    assert_eq!(first(&with(&shiny("1 1 1 1"))).roughness(), 0.5);
    assert_eq!(first(&with(&shiny("0 0 0 1"))).roughness(), 1.0);
    let baked_light = with("<ambient><texture texture='k'/></ambient>");
    assert_eq!(first(&baked_light).occlusion_texture().unwrap().path, "mask.png");
    assert_eq!(first(&with("<ambient><texture texture='t'/></ambient>")).occlusion_texture(), None);
}

#[test]
fn a_material_sets_its_effects_parameters() {
    assert_eq!(first(&baked("setparam")).color(), [0.0, 0.0, 1.0, 1.0]);
    let setting = "<instance_effect url='#e'><setparam ref='t-surf'><surface><init_from>mk</init_from>\
        </surface></setparam></instance_effect>";
    let rig = with_meshes(edited("mask-separate", "<instance_effect url=\"#e\"/>", setting), &[]);
    assert_eq!(first(&rig).color_texture().unwrap().path, "mask.png");
}

#[test]
fn a_cg_effect_gives_its_images_by_their_names() {
    let source = edited("mask-separate", "profile_COMMON", "profile_CG")
        .replace("sid=\"t\"><sampler2D", "sid='DiffuseSampler'><sampler2D")
        .replace("sid=\"k\"", "sid='normal_map'");
    let rig = with_meshes(source, &[Code::SimplifiedMaterial]);
    assert_eq!(first(&rig).color_texture().unwrap().path, "a.png");
    assert_eq!(first(&rig).normal_texture().unwrap().path, "mask.png");
}

#[test]
fn the_sense_of_transparency_is_the_whole_files() {
    let opacities = |rig: OwnedRig| [0, 1].map(|index| rig.material(index).unwrap().opacity());
    assert_eq!(opacities(baked("inverted-transparency")), [1.0, 0.9]);
    let specified = edited("inverted-transparency", "<float>0<", "<float>1<");
    assert_eq!(opacities(with_meshes(specified, &[])), [1.0, 0.1]);

    let opaque = |id| {
        format!(
            "<effect id='{id}'><profile_COMMON><technique><phong><transparency><float>1</float>\
             </transparency></phong></technique></profile_COMMON></effect>"
        )
    };
    let more = format!("{}{}</library_effects>", opaque("x"), opaque("y"));
    let mixed = edited("inverted-transparency", "</library_effects>", &more);
    assert_eq!(opacities(with_meshes(mixed, &[Code::InvisibleMaterial])), [1.0, 0.1]);
}

#[test]
fn blender_means_what_it_writes() {
    assert!(first(&baked("blender/two-sided")).is_double_sided());
    assert!(!first(&baked("setparam")).is_double_sided());
    assert_eq!(first(&baked("blender/invisible")).opacity(), 0.0);
    let rig = baked("blender/vertex-colors");
    assert_eq!(first(&rig).color(), [0.8, 0.8, 0.8, 1.0]);
    let color = Vec4::from(rig.mesh(0).unwrap().colors().unwrap()[0]);
    assert!(color.abs_diff_eq(Vec4::new(0.2, 0.2, 0.2, 1.0), 0.003), "{color}");
}

#[test]
fn materials_match_blenders_own_gltf() {
    let options = Options::new().meshes(true).all_nodes(true);
    let (rig, warnings) = bake_with(text("swatches"), &options);
    assert_eq!(warnings, []);
    let gltf: Value =
        serde_json::from_str(&read("tests/cases/materials/swatches/swatches.gltf")).unwrap();
    let materials = gltf["materials"].as_array().unwrap();
    assert_eq!((rig.materials().len(), materials.len()), (7, 7));
    for theirs in materials {
        let ours = rig.find_material(theirs["name"].as_str().unwrap()).unwrap();
        let agree = |own: &[f32], value: &Value, default: f32| {
            for (index, own) in own.iter().enumerate() {
                let number = value.get(index).unwrap_or(value).as_f64();
                let expected = number.map_or(default, |number| number as f32);
                assert!((own - expected).abs() < 1e-6, "{ours:?}: {own} against {value}");
            }
        };
        let pbr = &theirs["pbrMetallicRoughness"];
        agree(&ours.base_color(), &pbr["baseColorFactor"], 1.0);
        agree(&[ours.metallic()], &pbr["metallicFactor"], 1.0);
        agree(&[ours.roughness()], &pbr["roughnessFactor"], 1.0);
        // Blender leaves the emissive image of `Screen` out of its COLLADA, so only the factor is compared.
        agree(&ours.emissive(), &theirs["emissiveFactor"], 0.0);
        assert_eq!(json!(ours.is_double_sided()), theirs["doubleSided"]);
        let image = pbr.get("baseColorTexture").map(|_| "weave.png");
        assert_eq!(ours.color_texture().map(|texture| texture.path), image);
        let mode = match theirs["alphaMode"].as_str() {
            // With an opacity of 0, a mask and a blend both draw nothing.
            Some("MASK") if ours.opacity() == 0.0 => AlphaMode::Blend,
            Some("MASK") => AlphaMode::Mask,
            Some(_) => AlphaMode::Blend,
            None => AlphaMode::Opaque,
        };
        assert_eq!(ours.alpha_mode(), mode, "{ours:?}");
    }
}

#[test]
fn check_notes_clear_texels_and_its_advice_makes_them_holes() {
    let project = project_of("blender");
    let notes = || project.ok("check in/linked-alpha.dae --meshes --json").json()["notes"].clone();
    let note = &notes()[0];
    assert_eq!(note["kind"], "clear-texels");
    project.write("in/rigbake.toml", note["text"].as_str().unwrap().split('`').nth(1).unwrap());
    assert_eq!(notes(), json!([]));
    project.ok("inspect in/linked-alpha.dae --meshes").says("holes below alpha 0.5");
    project.write("in/rigbake.toml", "material-settings = [{ alpha-mode = 'clip' }]");
    project.run("inspect in/linked-alpha.dae --meshes").says("expected one of");
    project.write("in/rigbake.toml", "material-settings = [{ opacity = 50 }]");
    project.run("inspect in/linked-alpha.dae --meshes").says("from 0 to 1");
}

#[test]
fn settings_change_the_materials_that_they_name() {
    let with = |name, settings: &[MaterialSettings]| {
        bake_with(text(name), &Options::new().meshes(true).material_settings(settings))
    };
    let all = MaterialSettings::new();
    let skin = all.clone().material("skin").alpha_cutoff(0.25).metallic(1.0).unlit(true);
    let (rig, _) = with("cut-out", &[all.clone().double_sided(true).roughness(0.5), skin]);
    assert!(rig.materials().all(|one| one.is_double_sided() && one.roughness() == 0.5));
    let facts = |name| {
        let one = rig.find_material(name).unwrap();
        (one.alpha_mode(), one.alpha_cutoff(), one.metallic(), one.is_unlit())
    };
    assert_eq!(facts("skin"), (AlphaMode::Mask, 0.25, 1.0, true));
    assert_eq!(facts("mat"), (AlphaMode::Mask, 0.5, 0.0, false));

    let (rig, _) = with("blender/vertex-colors", &[all.clone().vertex_colors(false)]);
    assert_eq!(rig.mesh(0).unwrap().colors(), None);
    assert_eq!(with("cut-out", &[all.material("skn")]).1, [Code::UnusedConfig]);
}

#[test]
fn a_mirrored_mesh_says_so_and_keeps_its_indices() {
    let rig = baked("mirrored");
    let mesh = rig.mesh(0).unwrap();
    assert!(mesh.is_mirrored() && mesh.indices().iter().eq([0, 1, 2, 0, 2, 3]));
    let mirrored_twice =
        edited("mirrored", "0 0 1</translate>", "0 0 1</translate><scale>1 -1 1</scale>");
    assert!(!with_meshes(mirrored_twice, &[]).mesh(0).unwrap().is_mirrored());
    assert!(!baked("setparam").mesh(0).unwrap().is_mirrored());
}

#[test]
fn a_hidden_node_hides_its_meshes_and_a_group_those_below_it() {
    const HIDE: &str = "<extra><technique><visibility>0.000000</visibility></technique></extra>";
    const MESH: &str = "<instance_geometry url='#mesh'/>";
    let triangle = format!("<triangles>{}<p>0 1 2</p></triangles>", super::VERTEX);
    let nodes = node("group", &(node("member", MESH) + HIDE))
        + &joint("bone", &(node("prop", MESH) + HIDE))
        + &node("spare", &format!("{MESH}{HIDE}"));
    let source = file(&super::geometry(super::SQUARE, &triangle), &nodes);
    let (rig, _) = bake_with(source, &Options::new().meshes(true).all_nodes(true));
    let hidden = ["member", "prop", "spare"].map(|name| rig.find_mesh(name).unwrap().is_hidden());
    assert_eq!(hidden, [true, false, true]);

    let skinned =
        edited("mirrored", "</instance_controller>", &format!("</instance_controller>{HIDE}"));
    assert!(with_meshes(skinned, &[]).mesh(0).unwrap().is_hidden());
}

#[test]
fn embedded_images_are_copied_under_a_name_of_their_content() {
    const BYTES: &[u8] = b"\x89PNG!";
    let project = project_of("mask-separate");
    let mut names = Vec::new();
    for (number, image) in [
        "<data>8950 4e47\n21</data>",
        "<init_from><hex format='PNG'>89504E4721</hex></init_from>",
        "<init_from>data:image/png;base64,iVBO\nRyE=</init_from>",
    ]
    .into_iter()
    .enumerate()
    {
        let source = edited("mask-separate", "<init_from>a.png</init_from>", image);
        names.push(first(&with_meshes(&source, &[])).color_texture().unwrap().path.to_owned());
        project.write("in/mask-separate.dae", &source);
        let entries = [("a.dae", source.as_bytes()), ("mask.png", &project.read("in/mask.png"))];
        project.write("packed.zae", archive(&entries));
        for input in ["in", "packed.zae"] {
            let out = format!("out{number}-{input}");
            let copy = format!("{out}/{}", names[0]);
            let bake = format!("bake {input} -o {out}/ --copy-images --strict");
            project.ok(&bake);
            project.remove(&copy);
            project.ok(&bake);
            assert_eq!(project.read(&copy), BYTES);
            assert_eq!(project.read(&format!("{out}/mask.png")), project.read("in/mask.png"));
        }
    }
    assert!(names.iter().all(|name| *name == names[0] && name.ends_with(".png")));
    let broken = edited("maya-repeat", "<init_from>a.png</init_from>", "<data>89 5</data>");
    assert_eq!(first(&with_meshes(broken, &[Code::BadMaterial])).color_texture(), None);
}

#[test]
fn a_released_blob_has_sensible_looks() {
    let rig = OwnedRig::open(repository("tests/frozen/v2/banner.rig")).unwrap();
    assert!(rig.materials().any(|material| material.emissive() == [1.0; 3]));
    for material in rig.materials() {
        assert_eq!(material.alpha_mode() == AlphaMode::Blend, material.opacity() < 1.0);
        assert_eq!(
            (material.metallic(), material.roughness(), material.is_unlit()),
            (0.0, 1.0, false)
        );
        assert!(material.textures().all(|texture| texture.transform() == Affine2::IDENTITY));
    }
    assert!(rig.meshes().all(|mesh| !mesh.is_hidden()));
}

#[test]
fn each_exporters_habits_are_allowed_for() {
    let by = |tool: &str, slots: &str| {
        let source = case("reading/morph-weight")
            .replace(">own<", &format!(">{tool}<"))
            .replace("1 0 0 1</color></diffuse>", &format!("0.5 0 0 1</color></diffuse>{slots}"))
            .replace("phong", "blinn");
        bake_with(source, &Options::new().meshes(true)).0
    };
    let godot = by("Collada Exporter for Blender 2.6+", "");
    assert_eq!(first(&godot).color()[0], 0.5);

    let reflective = "<reflectivity><float>0.5</float></reflectivity>";
    let principled =
        format!("{reflective}<index_of_refraction><float>1.5</float></index_of_refraction>");
    assert_eq!(first(&by("Blender 4.5.0", reflective)).metallic(), 0.0);
    assert_eq!(first(&by("Blender 4.5.0", &principled)).metallic(), 0.5);

    let shiny =
        "<specular><color>1 1 1 1</color></specular><shininess><float>0.25</float></shininess>";
    assert_eq!(first(&by("ColladaMaya v3.05", shiny)).roughness(), 0.25);
    assert!(first(&by("SceneKit", shiny)).roughness() > 0.9);

    let beside_an_invisible_one = "<transparency><float>0.25</float></transparency></phong></technique>\
        </profile_COMMON></effect><effect id='other'><profile_COMMON><technique><phong>\
        <transparency><float>0</float></transparency>";
    assert_eq!(first(&by("Blender 2.78.0", beside_an_invisible_one)).opacity(), 0.25);
    assert_eq!(first(&by("own", beside_an_invisible_one)).opacity(), 0.75);
}
