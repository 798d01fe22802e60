//! Below the limits, work grows with the file and no faster.
//!
//! Work is counted in instructions, by Valgrind, so a slow or busy machine gives the same answer.
#![cfg(target_os = "linux")]

use rigbake::OwnedRig;

use super::limits::{PLACEMENT, THREE_POINTS, VERTEX, geometry, source, triangle, weighted_skin};
use crate::support::dae::*;
use crate::support::project::Project;

/// The instructions that baking takes, and its result.
fn counted_bake(source: String, flags: &str) -> (u64, OwnedRig) {
    let project = Project::with(&[("in.dae", &source)]);
    project.shell(&format!("ulimit -v 524288; rigbake bake in.dae -o out.rig {flags}")).exits(0);
    let count = "valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=counts";
    project.shell(&format!("{count} rigbake bake in.dae -o counted.rig {flags}")).exits(0);
    let counts = project.text("counts");
    let instructions = counts.rsplit_once("summary:").unwrap().1.trim().parse().unwrap();
    (instructions, OwnedRig::open(project.path("out.rig")).unwrap())
}

/// Ten times the size may take 15 times the work, which leaves room for sorting. A square takes 100.
#[track_caller]
fn assert_linear_with(flags: &str, size: usize, source: impl Fn(usize) -> String) -> OwnedRig {
    let [(small, _), (large, rig)] =
        [size / 10, size].map(|size| counted_bake(source(size), flags));
    assert!(large < 15 * small, "{small} instructions grew to {large}");
    rig
}

#[track_caller]
fn assert_linear(size: usize, source: impl Fn(usize) -> String) {
    assert_linear_with("", size, source);
}

/// Gives the larger rig, so that a test can see that no work was saved by leaving something out.
#[track_caller]
fn assert_linear_meshes(size: usize, source: impl Fn(usize) -> String) -> OwnedRig {
    assert_linear_with("--meshes --strict", size, source)
}

fn chain(length: usize, sid: impl Fn(usize) -> String) -> String {
    let open = |n| {
        let sid = sid(n);
        format!("<node id='j{n}' sid='{sid}' type='JOINT'><translate sid='t'>0 1 0</translate>")
    };
    each(length, open) + &"</node>".repeat(length)
}

#[test]
#[ignore = "needs Valgrind, and RIGBAKE to name an optimised build"]
fn ten_thousand_joints_in_a_chain_skinned_and_animated() {
    assert_linear(10_000, |joints| {
        let names = each(joints, |n| format!("j{n} "));
        let curve = |n| keys(&format!("j{n}/t.X"), &format!("0 {}", n + 1), "0 1");
        let libraries = controller("skin", &names, &IDENTITY.repeat(joints))
            + &format!("<library_animations>{}</library_animations>", each(joints, curve));
        file(&libraries, &(chain(joints, |n| format!("j{n}")) + &body("skin", &["j0"])))
    });
}

#[test]
#[ignore = "needs Valgrind, and RIGBAKE to name an optimised build"]
fn ten_thousand_joints_with_one_sid_or_each_a_start() {
    assert_linear(10_000, |joints| {
        let skin = controller("skin", &"x ".repeat(joints), &IDENTITY.repeat(joints));
        let ids: Vec<_> = (0..joints).map(|n| format!("j{n}")).collect();
        let all: Vec<_> = ids.iter().map(String::as_str).collect();
        let bodies = [&all[..1], &all[..2], &all].map(|starts| body("skin", starts));
        file(&skin, &(chain(joints, |_| "x".into()) + &bodies.concat()))
    });
}

#[test]
#[ignore = "needs Valgrind, and RIGBAKE to name an optimised build"]
fn a_thousand_skins_on_characters_with_equal_ids() {
    let skin = |id: &str| controller(id, &"a b ".repeat(15), &IDENTITY.repeat(30));
    let figure = |skin: &str| {
        node("figure", &(joint("a", &joint("b", "").repeat(9)) + &body(skin, &["a", "b"])))
    };
    assert_linear(1000, |skins| {
        file(&each(skins, |n| skin(&format!("c{n}"))), &each(skins, |n| figure(&format!("c{n}"))))
    });
    assert_linear(1000, |copies| {
        let libraries = format!("{}<library_nodes>{}</library_nodes>", skin("c"), figure("c"));
        file(&libraries, &"<instance_node url='#figure'/>".repeat(copies))
    });
}

#[test]
#[ignore = "needs Valgrind, and RIGBAKE to name an optimised build"]
fn a_hundred_thousand_warnings() {
    let dangling = |count| scene(&joint("a", &"<instance_node url='#gone'/>\n".repeat(count)));
    assert_linear(100_000, dangling);
    let project = Project::with(&[("in.dae", &dangling(100_000))]);
    project.ok("bake in.dae -o out.rig").says("and 99999 more like it");
}

#[test]
#[ignore = "needs Valgrind, and RIGBAKE to name an optimised build"]
fn a_hundred_thousand_skinned_vertices() {
    let rig = assert_linear_meshes(100_000, |count| {
        let points = each(count, |n| format!("{} {} 0 ", n / 2, n % 2));
        let strip =
            format!("<tristrips>{VERTEX}<p>{}</p></tristrips>", each(count, |n| format!("{n} ")));
        let skin = weighted_skin(2, &"2 ".repeat(count), &"0 0 1 0 ".repeat(count));
        file(&(skin + &geometry("mesh", &points, &strip)), &(joint("a", "") + &body("skin", &[])))
    });
    assert_eq!(rig.mesh(0).unwrap().positions().len(), 100_000);
}

#[test]
#[ignore = "needs Valgrind, and RIGBAKE to name an optimised build"]
fn ninety_thousand_vertices_that_share_three_positions() {
    let rig = assert_linear_meshes(90_000, |count| {
        let coordinates = source("t", &each(count, |n| format!("{n} 0 ")));
        let primitive = format!(
            "<triangles>{VERTEX}<input semantic='TEXCOORD' source='#t' offset='1'/><p>{}</p></triangles>",
            each(count, |n| format!("{} {n} ", n % 3))
        );
        file(&geometry("mesh", THREE_POINTS, &(coordinates + &primitive)), &joint("a", PLACEMENT))
    });
    assert_eq!(rig.mesh(0).unwrap().positions().len(), 90_000);
}

#[test]
#[ignore = "needs Valgrind, and RIGBAKE to name an optimised build"]
fn ten_thousand_primitives_each_with_its_own_source() {
    let rig = assert_linear_meshes(10_000, |count| {
        let points = each(count + 2, |n| format!("{} {} 0 ", n / 2, n % 2));
        let primitive = |n| {
            let corners = format!("{n} 0 {} 0 {} 0", n + 1, n + 2);
            source(&format!("t{n}"), &format!("{n} 0"))
                + &format!(
                    "<triangles>{VERTEX}<input semantic='TEXCOORD' source='#t{n}' offset='1'/>\
                     <p>{corners}</p></triangles>"
                )
        };
        file(&geometry("mesh", &points, &each(count, primitive)), &joint("a", PLACEMENT))
    });
    assert_eq!(rig.mesh(0).unwrap().triangle_count(), 10_000);
}

/// A mesh with a primitive for each of `count` materials. Material n has the effect `effect(n)`.
fn dressed(count: usize, effect: impl Fn(usize) -> String, libraries: &str) -> String {
    let materials =
        each(count, |n| format!("<material id='m{n}'><instance_effect url='#e{n}'/></material>"));
    let effects = each(count, |n| {
        format!("<effect id='e{n}'><profile_COMMON>{}</profile_COMMON></effect>", effect(n))
    });
    let bindings = each(count, |n| format!("<instance_material symbol='s{n}' target='#m{n}'/>"));
    let mesh = geometry("mesh", THREE_POINTS, &each(count, |n| triangle(&format!("s{n}"))));
    let libraries = format!(
        "{libraries}<library_effects>{effects}</library_effects>\
         <library_materials>{materials}</library_materials>{mesh}"
    );
    let placement = format!(
        "<instance_geometry url='#mesh'><bind_material><technique_common>{bindings}\
         </technique_common></bind_material></instance_geometry>"
    );
    file(&libraries, &joint("a", &placement))
}

fn diffuse(value: &str) -> String {
    format!("<technique><phong><diffuse>{value}</diffuse></phong></technique>")
}

#[test]
#[ignore = "needs Valgrind, and RIGBAKE to name an optimised build"]
fn five_thousand_materials() {
    let color = |_| diffuse("<color>1 0 0 1</color>");
    let rig = assert_linear_meshes(5000, |count| dressed(count, color, ""));
    assert_eq!((rig.materials().len(), rig.mesh(0).unwrap().parts().len()), (5000, 5000));
}

#[test]
#[ignore = "needs Valgrind, and RIGBAKE to name an optimised build"]
fn five_thousand_textures_with_their_own_names_or_one() {
    let texture = |n| diffuse(&format!("<texture texture='i{n}'/>"));
    for folder_or_prefix in ["_", "/"] {
        let image = |n| {
            format!("<image id='i{n}'><init_from>{n}{folder_or_prefix}skin.png</init_from></image>")
        };
        let rig = assert_linear_meshes(5000, |count| {
            let images = format!("<library_images>{}</library_images>", each(count, image));
            dressed(count, texture, &images)
        });
        assert_eq!(rig.materials().flat_map(|material| material.textures()).count(), 5000);
    }
}

#[test]
#[ignore = "needs Valgrind, and RIGBAKE to name an optimised build"]
fn five_thousand_placements_of_one_geometry_or_each_of_its_own() {
    // The shared geometry grows too, so work on it for each placement would be a square.
    let shared = assert_linear_meshes(5000, |count| {
        let points = each(count, |n| format!("{} {} 0 ", n / 2, n % 2));
        let strip =
            format!("<tristrips>{VERTEX}<p>{}</p></tristrips>", each(count, |n| format!("{n} ")));
        let nodes = each(count, |n| joint(&format!("j{n}"), PLACEMENT));
        file(&geometry("mesh", &points, &strip), &nodes)
    });
    let separate = assert_linear_meshes(5000, |count| {
        let geometries = each(count, |n| geometry(&format!("g{n}"), THREE_POINTS, &triangle("")));
        let placements = each(count, |n| format!("<instance_geometry url='#g{n}'/>"));
        file(&geometries, &joint("a", &placements))
    });
    assert_eq!((shared.meshes().len(), separate.meshes().len()), (5000, 5000));
}
