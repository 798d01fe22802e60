//! Primitives, attributes and faults in geometry.

use rigbake::Indices;
use rigbake::batch::Code;

use super::{SQUARE, VERTEX, areas, geometry, rigid, source, with_meshes};
use crate::support::dae::{each, file, joint, node};
use crate::support::*;

#[test]
fn every_kind_of_primitive_gives_the_square() {
    for (kind, lists) in [
        ("triangles", "<p>0 1 2 0 2 3</p>"),
        ("polylist", "<vcount>2 4</vcount><p>0 1  0 1 2 3</p>"),
        ("polygons", "<p>0 1 2</p>\r\n<p>0 2 <!-- split -->3</p>"),
        ("polygons", "<p>0 1 2</p> <p>0 2 3</p>"),
        ("tristrips", "<p>0 1 3 2</p>"),
        ("trifans", "<p>0 1 2 +3</p>"),
    ] {
        let rig = with_meshes(
            rigid(&geometry(SQUARE, &format!("<{kind}>{VERTEX}{lists}</{kind}>"))),
            &[],
        );
        let mesh = rig.mesh(0).unwrap();
        assert_eq!(
            (areas(mesh), mesh.normals()),
            (vec![0.5; 2], &[[0.0, 0.0, 1.0]; 4][..]),
            "{kind}"
        );
        assert_eq!(
            (mesh.joint(), mesh.bounds()),
            (Some(index(&rig, "a")), [[0.0; 3].into(), [1.0, 1.0, 0.0].into()])
        );
    }
}

#[test]
fn concave_polygons_and_holes_keep_their_area_and_winding() {
    let points = "0 0 0  4 0 0  4 4 0  0 4 0  1 1 0  2 1 0  2 2 0  1 2 0";
    for (polygon, area) in [
        ("<p>1 4 3 0</p>", 4.0),
        ("<p>0 1 4 3</p>", 4.0),
        ("<p>3 2 5 1 0</p>", -12.0),
        ("<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph>", 15.0),
    ] {
        let rig = with_meshes(
            rigid(&geometry(points, &format!("<polygons>{VERTEX}{polygon}</polygons>"))),
            &[],
        );
        let areas = areas(rig.mesh(0).unwrap());
        assert!(
            areas.iter().sum::<f32>() == area && areas.iter().all(|part| part * area >= 0.0),
            "{polygon}: {areas:?}"
        );
    }
}

#[test]
fn corners_with_equal_values_are_welded_and_sets_are_ordered() {
    let sources =
        source("late", "0 0  0 0  5 5") + &source("early", "0,25 0,25") + &source("c", "1 0.5 0");
    let inputs = "<input semantic='TEXCOORD' source='#late' offset='1' set='7'/><input semantic='TEXCOORD' source='#early' offset='2' set='1'/>\
        <input semantic='COLOR' source='#c' offset='2'/><input semantic='TANGENT' source='#none' offset='3'/>";
    let lists = "<p>0 0 0 9  1 0 0 9  2 0 0 9   0 1 0 9  2 2 0 9  3 1 0 9</p>";
    let rig = with_meshes(
        rigid(&geometry(
            SQUARE,
            &format!("{sources}<triangles>{VERTEX}{inputs}{lists}</triangles>"),
        )),
        &[Code::DecimalComma],
    );
    let mesh = rig.mesh(0).unwrap();
    assert_eq!(mesh.indices(), Indices::U16(&[0, 1, 2, 0, 3, 4]));
    assert_eq!(mesh.uv_sets().map(|set| set[3]).collect::<Vec<_>>(), [[0.25, 0.75], [5.0, -4.0]]);
    // The file's green of 0.5 is sRGB.
    assert_eq!(mesh.colors(), Some(&[[1.0, 0.214_041_14, 0.0, 1.0]; 5][..]));
}

#[test]
fn an_ambiguous_comma_spoils_its_vertex_as_any_wrong_number_does() {
    let baked = |word: &str, warnings: &[Code]| {
        let positions = format!("0 0 0  1.5 0 0  1 1 0  0 {word} 0");
        let triangles = format!("<triangles>{VERTEX}<p>0 1 2  0 2 3</p></triangles>");
        with_meshes(rigid(&geometry(&positions, &triangles)), warnings)
    };
    let rig = baked("1,250", &[Code::DecimalComma, Code::BadFace]);
    assert_eq!(rig.mesh(0).unwrap().indices(), Indices::U16(&[0, 1, 2]));
    assert!(rig.rig().as_bytes() == baked("x", &[Code::BadFace]).rig().as_bytes());
}

#[test]
fn a_fault_costs_its_face_attribute_or_mesh_and_never_the_skeleton() {
    let triangles = |inputs: &str, list: &str| {
        format!("<triangles count='99999999999'>{VERTEX}{inputs}<p>{list}</p></triangles>")
    };
    let normals = |numbers| {
        source("n", numbers)
            + &triangles("<input semantic='NORMAL' source='#n' offset='0'/>", "0 1 2")
    };
    for (points, rest, code, triangle_count) in [
        (SQUARE, triangles("", "0 1 2  0 2 4000000000  0 -1 x"), Code::BadFace, 1),
        (SQUARE, triangles("", "0 1 2  0 2"), Code::BadFace, 0),
        ("0 0 0  1 0 0  1 1 0  1.#IND 1 0", triangles("", "0 1 2 0 2 3"), Code::BadFace, 1),
        (
            SQUARE,
            format!("<polylist>{VERTEX}<vcount>3 999999999</vcount><p>0 1 2 3</p></polylist>"),
            Code::BadFace,
            1,
        ),
        (SQUARE, normals("0 0 1  nan 0 0"), Code::BadAttribute, 1),
        (
            SQUARE,
            triangles("<input semantic='NORMAL' source='#gone' offset='0'/>", "0 1 2"),
            Code::BadAttribute,
            1,
        ),
        (
            SQUARE,
            triangles("<input semantic='X' offset='99999999999'/>", "0 1 2"),
            Code::MeshDropped,
            0,
        ),
        (SQUARE, "<triangles></p></triangles>".into(), Code::MeshDropped, 0),
    ] {
        let text = rigid(&geometry(points, &rest));
        let rig = with_meshes(&text, &[code]);
        assert_eq!(
            rig.meshes().map(|mesh| mesh.triangle_count()).sum::<usize>(),
            triangle_count,
            "{rest}"
        );
        assert!(rig.meshes().all(|mesh| mesh.normals() == [[0.0, 0.0, 1.0]; 3]));
        assert_eq!(labels(&bake(&text)), labels(&rig));
    }
}

#[test]
fn placements_share_their_geometry_and_large_ones_get_long_indices() {
    let points = each(70_000, |n| format!("{} {} 0 ", n / 2, n % 2));
    let strip = geometry(
        &points,
        &format!("<tristrips>{VERTEX}<p>{}</p></tristrips>", each(70_000, |n| format!("{n} "))),
    );
    let placed = "<instance_geometry url='#mesh'/>";
    let nodes = joint("a", placed) + &joint("b", placed) + &node("floor", placed);
    let rig = with_meshes(file(&strip, &nodes), &[Code::MeshOutsideSkeleton]);
    let [a, b] = ["a", "b"].map(|name| rig.find_mesh(name).unwrap());
    assert!(matches!(a.indices(), Indices::U32([.., 69_999])) && rig.meshes().len() == 2);
    assert!(
        std::ptr::eq(a.positions(), b.positions())
            && std::ptr::eq(a.indices().as_bytes(), b.indices().as_bytes())
    );
}
