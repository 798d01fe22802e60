//! Bodies that wear the meshes of other files.

use rigbake::glam::{Mat4, Quat, Vec3};
use rigbake::{Mesh, Options, OwnedRig};

use super::open;
use crate::support::dae::archive;
use crate::support::project::Project;
use crate::support::*;

const BAKE: &str = "bake in/hero -o out";
const RULE: &str = "meshes-from = 'in/coats/*.dae'";

fn humanoid() -> String {
    sample_text("characters/humanoid")
}

fn project(body: &str, rule: &str, coat: &str, coat_rule: &str) -> Project {
    let config = format!(
        "lossless = true\n[[files]]\nglob = 'hero.dae'\n{rule}\n[[files]]\nglob = 'coat.dae'\nlossless = true\n{coat_rule}"
    );
    Project::with(&[
        ("rigbake.toml", &config),
        ("in/hero/hero.dae", body),
        ("in/coats/coat.dae", coat),
    ])
}

fn hero(project: &Project) -> OwnedRig {
    project.ok(BAKE).says("0 warnings");
    let hero = open(project, "out/hero.rig");
    hero.rig().verify().unwrap();
    hero
}

/// The positions and then the normals of a mesh.
fn posed(mesh: Mesh<'_>, world: &[Mat4], weights: &[f32]) -> Vec<Vec3> {
    let mut palette = vec![Mat4::IDENTITY; mesh.slot_count()];
    mesh.palette(Mat4::IDENTITY, world, &mut palette).unwrap();
    let mut positions = vec![[0.0; 3]; mesh.vertex_count()];
    let mut normals = positions.clone();
    mesh.morph_and_skin_vertices(weights, &palette, &mut positions, &mut normals).unwrap();
    positions.into_iter().chain(normals).map(Vec3::from).collect()
}

/// In mid-clip, the hero's last meshes are where their own file has them, but for a turn.
#[track_caller]
fn assert_wears(hero: &OwnedRig, coat: &str, turn: Quat) {
    let coat = bake_with(coat, &Options::new().meshes(true).lossless(true)).0;
    assert_eq!((hero.meshes().len(), coat.meshes().len()), (4, 2));
    for (worn, own) in hero.meshes().skip(2).zip(coat.meshes()) {
        assert_eq!((worn.name(), worn.skin().is_some()), (own.name(), own.skin().is_some()));
        assert_eq!((worn.indices(), worn.vertex_count()), (own.indices(), own.vertex_count()));
        assert!(worn.uv_sets().eq(own.uv_sets()));
        let wanted = posed(own, &play(&coat, 0, 0.4), &[]);
        for (found, wanted) in posed(worn, &play(hero, 0, 0.4), &[]).into_iter().zip(wanted) {
            assert_within(3e-4, found, turn * wanted);
        }
    }
}

#[test]
fn an_outfit_moves_as_in_its_own_file_whatever_its_unit_and_axes() {
    for coat_rule in ["", "up = 'y'", "up = 'x'\nsource-unit = 100\nmeters = true", "face = '+x'"] {
        let hero = hero(&project(&humanoid(), RULE, &humanoid(), coat_rule));
        assert_wears(&hero, &humanoid(), Quat::IDENTITY);
    }
}

/// Four joints in a cross, and a skinned triangle. The last joint may be rolled about X.
fn cross(is_rolled: bool) -> String {
    use crate::support::dae::{body, controller, file, joint};

    let (rotate, last) = match is_rolled {
        true => ("<rotate>1 0 0 90</rotate>", "1 0 0 -2 0 0 1 0 0 -1 0 0 0 0 0 1"),
        false => ("", "1 0 0 -2 0 1 0 0 0 0 1 0 0 0 0 1"),
    };
    let shift = |x, y| format!("1 0 0 {x} 0 1 0 {y} 0 0 1 0 0 0 0 1");
    let inverse_binds = format!("{} {} {} {last}", shift(0, 0), shift(0, -1), shift(1, 0));
    let arm = |name, at, more| joint(name, &format!("<translate>{at}</translate>{more}"));
    let arms = arm("b", "0 1 0", "") + &arm("c", "-1 0 0", "") + &arm("d", "2 0 0", rotate);
    let mesh = "<library_geometries><geometry id='mesh'><mesh><source id='p'><float_array id='f' count='9'>2 0 0 3 0 0 2 1 0</float_array>\
        <technique_common><accessor source='#f' count='3' stride='3'/></technique_common></source>\
        <vertices id='v'><input semantic='POSITION' source='#p'/></vertices>\
        <triangles count='1'><input semantic='VERTEX' source='#v' offset='0'/><p>0 1 2</p></triangles></mesh></geometry></library_geometries>";
    file(
        &(controller("skin", "a b c d", &inverse_binds) + mesh),
        &(joint("a", &arms) + &body("skin", &["a"])),
    )
}

#[test]
fn a_bone_that_the_outfits_file_has_rolled_twists_nothing() {
    let project = project(&cross(false), RULE, &cross(true), "");
    project.ok(BAKE);
    let hero = open(&project, "out/hero.rig");
    let [own, worn] = [0, 1].map(|skin| hero.rig().skin(skin).unwrap().mesh_to_joint_matrices()[3]);
    assert_within(1e-5, worn, own);
}

#[test]
fn so_does_one_that_the_body_does_not_bind() {
    let body =
        cross(false).replace(">a b c d<", ">a b c c<").replace("1 0 0 -2 0 1", "1 0 0 1 0 1");
    let project = project(&body, RULE, &cross(true), "");
    project.ok(BAKE);
    let hero = open(&project, "out/hero.rig");
    assert_ne!(hero.rig().skin(0).unwrap().slots().last().unwrap().name, "d");
    let worn = hero.rig().skin(1).unwrap().mesh_to_joint_matrices()[3];
    assert_within(1e-5, worn, Mat4::from_translation(-2.0 * Vec3::X));
}

#[test]
fn an_outfit_turns_with_its_body() {
    let quarter = 90_f32.to_radians();
    for (rule, turn) in [
        ("face = '+x'", Quat::from_rotation_z(quarter)),
        ("up = 'y'\nface = '+x'", Quat::from_rotation_y(quarter) * Quat::from_rotation_x(-quarter)),
    ] {
        let hero = hero(&project(&humanoid(), &format!("{RULE}\n{rule}"), &humanoid(), "up = 'x'"));
        assert_wears(&hero, &humanoid(), turn);
    }
}

#[test]
fn a_blob_with_other_joints_in_another_order_is_worn() {
    let spine = "<node id=\"Armature_Spine\"";
    let coat = humanoid()
        .replace(spine, &format!("<node name='Tail' type='JOINT'/>{spine}"))
        .replace("\"Sword\"", "\"Axe\"");
    let project = project(&humanoid(), "", &coat, "");
    project.ok("bake in/coats/coat.dae -o coat.rig --meshes --up y");
    project.ok("bake in/hero/hero.dae -o hero.rig --meshes-from coat.rig").lacks("warning[");
    let hero = open(&project, "hero.rig");
    assert_wears(&hero, &coat, Quat::IDENTITY);
    assert_eq!(hero.find_mesh("Axe").unwrap().joint(), Some(index(&hero, "RightHand")));
}

#[test]
fn a_joint_that_the_body_lacks_follows_its_ancestor_and_warns_only_if_it_moved() {
    let coat = humanoid().replace("LeftHandThumb", "Tassel");
    assert_wears(&hero(&project(&humanoid(), RULE, &coat, "up = 'y'")), &coat, Quat::IDENTITY);

    let coat = humanoid().replace("LeftFoot", "Spur").replace("LeftToe", "Point");
    let run = project(&humanoid(), RULE, &coat, "").ok(BAKE);
    run.says("warning[lost-motion]").says("coat.dae").says("Spur");
}

#[test]
fn morph_weights_join_by_name_and_keep_the_bodys_default() {
    let coat = case("reading/morph-weight");
    let body = coat.replace("count=\"1\">1</float_array>", "count=\"1\">0.25</float_array>");
    let own = bake_with(&coat, &Options::new().meshes(true)).0;
    for (body, defaults) in
        [(&body, &[0.25][..]), (&body.replace("name=\"h\"", "name=\"i\""), &[0.25, 1.0])]
    {
        let hero = hero(&project(body, RULE, &coat, ""));
        assert_eq!(hero.morphs().default_weights(), defaults);
        let found = posed(hero.mesh(1).unwrap(), hero.skeleton().world_matrices(), &[0.5; 2]);
        let wanted = posed(own.mesh(0).unwrap(), own.skeleton().world_matrices(), &[0.5]);
        assert_eq!(found.len(), wanted.len());
        found
            .into_iter()
            .zip(wanted)
            .for_each(|(found, wanted)| assert_within(1e-5, found, wanted));
    }
}

#[test]
fn each_file_keeps_its_own_image_of_one_name() {
    let image = std::fs::read(repository("samples/characters/humanoid.png")).unwrap();
    let other = [&image[..], b"coat"].concat();
    for (written, place) in [
        ("humanoid.png", "in/coats/humanoid.png"),
        ("../maps/humanoid.png", "in/maps/humanoid.png"),
        ("C:/art/humanoid.png", "in/coats/humanoid.png"),
    ] {
        let coat = humanoid().replace(">humanoid.png<", &format!(">{written}<"));
        let project = project(&humanoid(), &format!("{RULE}\ncopy-images = true"), &coat, "");
        project.write("in/hero/humanoid.png", &image);
        project.write(place, &other);
        let hero = hero(&project);
        let shown = hero.meshes().flat_map(Mesh::parts).filter_map(|part| {
            let texture = hero.material(part.material?)?.color_texture()?;
            Some(project.read(&format!("out/{}", texture.relative_path())))
        });
        assert!(shown.eq([image.clone(), other.clone()]), "{written}");
        project.ok(BAKE).says("0 converted");
    }
}

#[test]
fn an_image_that_an_outfit_holds_is_copied_and_follows_edits() {
    let packed = |image: &[u8]| {
        archive(&[("coat.dae", humanoid().as_bytes()), ("maps/humanoid.png", image)])
    };
    let embedded = |image: &[u8]| {
        let hex: String = image.iter().map(|byte| format!("%{byte:02x}")).collect();
        humanoid().replace(">humanoid.png<", &format!(">data:image/png,{hex}<")).into_bytes()
    };
    type Holding<'h> = &'h dyn Fn(&[u8]) -> Vec<u8>;
    let holders: [(_, Holding<'_>); 2] = [("a.zae", &packed), ("a.dae", &embedded)];
    for (name, holding) in holders {
        let rule = format!("meshes-from = '{name}'\ncopy-images = true");
        let project = project(&humanoid(), &rule, "", "");
        project.write("in/hero/humanoid.png", "skin");
        for image in [b"\x89PNG wool", b"\x89PNG silk"] {
            project.write(name, holding(image));
            let hero = hero(&project);
            let textures = hero.materials().filter_map(|material| material.color_texture());
            let shown = textures.map(|it| project.read(&format!("out/{}", it.relative_path())));
            assert!(shown.eq([&b"skin"[..], image]), "{name}");
            project.ok(BAKE).says("0 converted");
            assert_eq!(project.list("out").len(), 3);
        }
    }
}

#[test]
fn an_image_that_an_archive_lacks_is_left_out_with_a_warning() {
    let project = project(&humanoid(), "meshes-from = 'coat.zae'", "", "");
    project.write("coat.zae", archive(&[("coat.dae", humanoid().as_bytes())]));
    project.ok(BAKE).says("warning[missing-image]").says("1 image missing from that archive");
    assert_eq!(open(&project, "out/hero.rig").materials().flat_map(|it| it.textures()).count(), 1);
}

#[test]
fn an_edited_outfit_bakes_again_and_its_warnings_are_told_once() {
    let rule = format!("{RULE}\nclips-from = 'in/coats'");
    let project =
        project(&humanoid(), &rule, &humanoid(), "cuts = [{ name = 'a', start = 0, end = 9 }]");
    project.ok(BAKE).says("coat.dae: warning[clip-range]").says("1 warning");
    project.ok(BAKE).says("0 converted");
    project.write("in/coats/coat.dae", humanoid().replace("\"Sword\"", "\"Axe\""));
    project.ok(BAKE).says("1 converted");
    assert!(open(&project, "out/hero.rig").find_mesh("Axe").is_some());
}

#[test]
fn another_body_or_a_file_without_meshes_is_an_error_that_names_both() {
    for (coat, cause) in [
        (case("reading/morph-weight"), "coat.dae do not fit this body"),
        (super::one_joint("Hips"), "*.dae, which gives no other mesh"),
    ] {
        project(&humanoid(), RULE, &coat, "").run(BAKE).exits(1).says("hero.dae").says(cause);
    }
}
