//! Files past each limit are refused in 512 MB and 2 s of processor time. Past a limit on meshes,
//! the rest of the file is baked in as much.
#![cfg(unix)]

use rigbake::OwnedRig;

use crate::support::dae::*;
use crate::support::project::{Project, Run};

fn confined(project: &Project, flags: &str) -> Run {
    project.shell(&format!("ulimit -v 524288; ulimit -t 2; rigbake bake in.dae -o out.rig {flags}"))
}

#[track_caller]
fn assert_past(limit: &str, source: impl AsRef<[u8]>) {
    let project = Project::with(&[]);
    project.write("in.dae", source);
    confined(&project, "").exits(1).says("error[limit]").says(limit);
}

/// What is left of a file whose meshes pass a limit.
#[track_caller]
fn baked_past(limit: &str, source: &str) -> OwnedRig {
    let project = Project::with(&[("in.dae", source)]);
    confined(&project, "--meshes").exits(0).says("warning[").says(limit);
    OwnedRig::open(project.path("out.rig")).unwrap()
}

/// A scene of 2 to the power of `levels` copies of `leaf`.
fn doubling(levels: usize, leaf: &str, libraries: &str) -> String {
    let level =
        |n| node(&format!("n{n}"), &format!("<instance_node url='#n{}'/>", n + 1).repeat(2));
    let nodes = each(levels, level) + &node(&format!("n{levels}"), leaf);
    file(
        &format!("{libraries}<library_nodes>{nodes}</library_nodes>"),
        "<instance_node url='#n0'/>",
    )
}

#[test]
#[ignore = "needs RIGBAKE to name an optimised build"]
fn documents_past_a_limit_are_refused() {
    let sparse = Project::with(&[]);
    std::fs::File::create(sparse.path("in.dae")).unwrap().set_len(3 << 30).unwrap();
    confined(&sparse, "").exits(1).says("bytes in a file");
    assert_past("bytes inflated", archive(&[("a.dae", &vec![b' '; (1 << 28) + 1])]));
    let doctype = format!("<!DOCTYPE COLLADA [<!ENTITY a '{}'>]>", "x".repeat(10_000));
    assert_past("expanded from entities", doctype + &scene(&"&a;".repeat(1_000_000)));
    assert_past("levels of nested", scene(&"<node>".repeat(1_000_000)));
    assert_past("elements and attributes", scene(&"<node/>".repeat(17_000_000)));
    assert_past(
        "attributes on one",
        scene(&format!("<node {}/>", each(100_000, |n| format!("a{n}='' ")))),
    );
    let zeros = "0 ".repeat(40_000_000);
    assert_past("numbers and names", scene(&joint("a", &format!("<matrix>{zeros}</matrix>"))));
    let skin = controller("skin", "a", &zeros);
    assert_past("numbers and names", file(&skin, &joint("a", &body("skin", &[]))));
}

#[test]
#[ignore = "needs RIGBAKE to name an optimised build"]
fn rigs_past_a_limit_are_refused() {
    assert_past("after instancing", doubling(60, "", ""));
    assert_past("65535 joints", doubling(17, &joint("a", ""), ""));
    let skin = |slots| controller("skin", &"a ".repeat(slots), &IDENTITY.repeat(slots));
    let figure = joint("a", "") + &body("skin", &[]);
    assert_past(
        "65535 skins",
        file(&skin(1), &(joint("a", "") + &body("skin", &[]).repeat(70_000))),
    );
    assert_past("slots in all skins", doubling(12, &figure, &skin(1000)));
    let own_start = |n| node(&format!("n{n}"), &body("skin", &["a", &format!("n{n}")]));
    assert_past("steps in the search", file(&skin(1), &each(5000, |n| joint("a", &own_start(n)))));
    assert_past("bytes in a name", scene(&joint(&"n".repeat(1_000_000), "")));
    assert_past("transform elements", scene(&joint("a", &"<scale>1 1 1</scale>".repeat(100_000))));
}

#[test]
#[ignore = "needs RIGBAKE to name an optimised build"]
fn clips_past_a_limit_are_refused() {
    let with_clips = |count: usize, curve: String, nodes: &str| {
        let clips =
            "<animation_clip><instance_animation url='#all'/></animation_clip>".repeat(count);
        let libraries = format!(
            "<library_animations><animation id='all'>{curve}</animation></library_animations>\
             <library_animation_clips>{clips}</library_animation_clips>"
        );
        file(&libraries, nodes)
    };
    assert_past("4096 clips", with_clips(5000, keys("arm/t.X", "0 1", "0 1"), &arm()));
    assert_past("keys in a curve", animated(&keys("arm/r.ANGLE", "0 1", "0 1e12"), &arm()));
    let times = each(2_000_001, |n| format!("{n} "));
    assert_past("keys in a curve", animated(&keys("arm/t.X", &times, &times), &arm()));
    let crowd = arm() + &joint("a", "").repeat(5000);
    assert_past("keys in all clips", with_clips(4000, keys("arm/t.X", "0 1", "0 1"), &crowd));
    assert_past("keys in all clips", with_clips(4000, keys("arm/r.ANGLE", "0 1", "0 2e8"), &arm()));
    let long = each(100_000, |n| format!("{n} "));
    let jitter = each(100_000, |n| format!("{} ", n * n % 17));
    assert_past("keys in all clips", with_clips(4000, keys("arm/t.X", &long, &jitter), &arm()));
}

// The parts of the meshes below, which the tests of growth use too.
pub(super) const VERTEX: &str = "<input semantic='VERTEX' source='#v' offset='0'/>";
pub(super) const THREE_POINTS: &str = "0 0 0  1 0 0  0 1 0";
pub(super) const PLACEMENT: &str = "<instance_geometry url='#mesh'/>";

pub(super) fn source(id: &str, numbers: &str) -> String {
    format!("<source id='{id}'><float_array>{numbers}</float_array></source>")
}

/// A geometry with these positions, and further sources and primitives.
pub(super) fn geometry(id: &str, points: &str, rest: &str) -> String {
    format!(
        "<library_geometries><geometry id='{id}'><mesh>{}\
         <vertices id='v'><input semantic='POSITION' source='#p'/></vertices>\
         {rest}</mesh></geometry></library_geometries>",
        source("p", points)
    )
}

/// A primitive of the first three positions.
pub(super) fn triangle(material: &str) -> String {
    format!("<triangles material='{material}'>{VERTEX}<p>0 1 2</p></triangles>")
}

/// The controller `skin`, whose slots all name the joint `a`. `counts` says how many influences each
/// position has, and `pairs` gives a slot and a 0 for each. All weigh the same.
pub(super) fn weighted_skin(slots: usize, counts: &str, pairs: &str) -> String {
    let weights = format!(
        "{}<vertex_weights><input semantic='JOINT' offset='0'/>\
         <input semantic='WEIGHT' source='#w' offset='1'/>\
         <vcount>{counts}</vcount><v>{pairs}</v></vertex_weights></skin>",
        source("w", "1")
    );
    controller("skin", &"a ".repeat(slots), &IDENTITY.repeat(slots)).replace("</skin>", &weights)
}

#[test]
#[ignore = "needs RIGBAKE to name an optimised build"]
fn rigid_meshes_past_the_limit_are_left_out() {
    let nodes = joint("a", &PLACEMENT.repeat(65_535)) + &joint("b", PLACEMENT);
    let source = file(&geometry("mesh", THREE_POINTS, &triangle("")), &nodes);
    assert_eq!(baked_past("65535 rigid meshes", &source).meshes().len(), 65_535);
}

#[test]
#[ignore = "needs RIGBAKE to name an optimised build"]
fn placements_past_the_limit_on_numbers_are_left_out() {
    let mesh = geometry("mesh", THREE_POINTS, &triangle("").repeat(1000));
    let source = file(&mesh, &joint("a", &PLACEMENT.repeat(60_000)));
    let kept = baked_past("numbers in all meshes", &source).meshes().len();
    assert!((1000..60_000).contains(&kept), "{kept} meshes");
}

#[test]
#[ignore = "needs RIGBAKE to name an optimised build"]
fn a_primitive_with_too_many_inputs_costs_its_mesh() {
    let coordinates =
        |offset| format!("<input semantic='TEXCOORD' source='#p' offset='{offset}'/>");
    for inputs in [coordinates(0).repeat(100_000), coordinates(2_000_000_000)] {
        let primitive = format!("<triangles>{VERTEX}{inputs}<p>0 1 2</p></triangles>");
        let libraries = geometry("mesh", THREE_POINTS, &primitive)
            + &geometry("sound", THREE_POINTS, &triangle(""));
        let nodes = joint("a", PLACEMENT) + &joint("b", "<instance_geometry url='#sound'/>");
        let rig = baked_past("64 inputs of a primitive", &file(&libraries, &nodes));
        assert_eq!(rig.meshes().map(|mesh| mesh.name()).collect::<Vec<_>>(), ["b"]);
    }
}

#[test]
#[ignore = "needs RIGBAKE to name an optimised build"]
fn a_polygon_with_too_many_corners_costs_only_itself() {
    let points = each(100_000, |n| format!("{n} {} 0 ", n * n));
    let corners = |count| each(count, |n| format!("{n} "));
    let [kept, over, far_over] = [4096, 4097, 100_000].map(corners);
    for primitive in [
        format!("<polygons>{VERTEX}<p>{kept}</p><p>{over}</p><p>{far_over}</p></polygons>"),
        format!(
            "<polylist>{VERTEX}<vcount>4096 4097 100000</vcount><p>{kept}{over}{far_over}</p></polylist>"
        ),
    ] {
        let source = file(&geometry("mesh", &points, &primitive), &joint("a", PLACEMENT));
        let rig = baked_past("over 4096 corners", &source);
        assert_eq!(rig.mesh(0).unwrap().positions().len(), 4096);
    }
}

/// A triangle whose first corner has weight in every slot of its skin.
fn triangle_with_slots(slots: usize) -> String {
    let pairs = each(slots, |slot| format!("{slot} 0 ")) + "0 0  0 0";
    let libraries = weighted_skin(slots, &format!("{slots} 1 1"), &pairs)
        + &geometry("mesh", THREE_POINTS, &triangle(""));
    file(&libraries, &(joint("a", "") + &body("skin", &[])))
}

#[test]
#[ignore = "needs RIGBAKE to name an optimised build"]
fn a_skin_with_too_many_slots_costs_its_mesh() {
    let rig = baked_past("65535 slots in a mesh's skin", &triangle_with_slots(65_536));
    assert_eq!((rig.skins().len(), rig.meshes().len()), (1, 0));
}

#[test]
#[ignore = "needs RIGBAKE to name an optimised build"]
fn a_vertex_keeps_sixty_four_influences() {
    for slots in [65, 65_535] {
        let rig = baked_past("64 influences on a vertex", &triangle_with_slots(slots));
        assert_eq!(rig.mesh(0).unwrap().influence_sets().len(), 64 / 4);
    }
}
