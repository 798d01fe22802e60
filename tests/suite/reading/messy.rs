//! Spellings that must give the same bytes as the clean file.

use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use rigbake::batch::Code::{self, DecimalComma, RepairedEncoding, RepairedXml};

use crate::support::dae::{IDENTITY, arm, body, controller, file, joint, keys};
use crate::support::*;

fn clean(name: &str) -> String {
    let libraries = format!(
        "\n<asset><unit meter='0.5'/><up_axis>Z_UP</up_axis></asset>\n\
         <library_geometries><geometry><p>MESH</p></geometry></library_geometries>\n\
         <library_animations>{}</library_animations>\n{}",
        keys("arm/t.X", "0 1.5", "2.5 1"),
        controller("skin", &format!("{name} tip"), &IDENTITY.repeat(2)),
    );
    file(
        &libraries,
        &(joint(name, "<translate>1 0.5 0.0000001</translate>") + &arm() + &body("skin", &[])),
    )
}

fn declared(encoding: &str, name: &str) -> String {
    format!("<?xml version='1.0' encoding='{encoding}'?>\n{}", clean(name))
}

#[track_caller]
fn assert_reads_as(name: &str, messy: impl AsRef<[u8]>, warnings: &[Code]) {
    let rig = bake_warned(&messy, warnings);
    assert_eq!(labels(&rig)[0], name);
    let is_same = rig.rig().as_bytes() == bake(clean(name)).rig().as_bytes();
    assert!(is_same, "{}", String::from_utf8_lossy(messy.as_ref()));
}

#[track_caller]
fn assert_edit_is_harmless(from: &str, to: &str, warnings: &[Code]) {
    assert!(clean("a").contains(from), "{from}");
    assert_reads_as("a", clean("a").replace(from, to), warnings);
}

#[test]
fn legacy_encodings_are_read_as_declared() {
    for (label, encoding, name) in [
        ("ISO-8859-1", WINDOWS_1252, "Épaule"),
        ("windows-1251", WINDOWS_1251, "Плечо"),
        // The second byte of 表 is a backslash.
        ("Shift_JIS", SHIFT_JIS, "表の腕"),
        ("windows-31j", SHIFT_JIS, "左腕"),
        ("GBK", GBK, "左手臂"),
    ] {
        assert_reads_as(name, encoding.encode(&declared(label, name)).0, &[]);
    }
}

#[test]
fn a_byte_order_mark_overrules_the_declaration() {
    let name = "肩🦴";
    let text = "\u{feff}".to_owned() + &declared("ISO-8859-1", name);
    assert_reads_as(name, &text, &[]);
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_reads_as(name, text.encode_utf16().flat_map(order).collect::<Vec<_>>(), &[]);
    }
}

#[test]
fn utf_32_and_unmarked_utf_16_are_refused_by_name() {
    let assert_refused = |source: Vec<u8>, cause: &str| {
        let error = rigbake::convert(&source, "a.dae", &rigbake::Options::new()).unwrap_err();
        assert_eq!(error.message, format!("the file is {cause}: save it as UTF-8"));
    };
    let text = declared("UTF-16", "a");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let source = text.encode_utf16().flat_map(order).collect();
        assert_refused(source, "UTF-16 without a byte order mark");
    }
    for order in [u32::to_le_bytes, u32::to_be_bytes] {
        for mark in ["", "\u{feff}"] {
            let characters = mark.chars().chain(text.chars());
            assert_refused(characters.map(u32::from).flat_map(order).collect(), "UTF-32");
        }
    }
}

#[test]
fn bytes_that_do_not_decode_are_replaced_with_a_warning() {
    let source = WINDOWS_1252.encode(&declared("UTF-8", "Épaule")).0.into_owned();
    assert_reads_as("\u{fffd}paule", &source, &[RepairedEncoding]);
    let converted = rigbake::convert(&source, "a.dae", &rigbake::Options::new()).unwrap();
    assert!(converted.warnings[0].message.starts_with("bytes that are not UTF-8"));
}

#[test]
fn a_label_that_cannot_be_used_leaves_utf_8() {
    for label in ["UTF-16", "no-such-thing"] {
        assert_reads_as("Épaule€", declared(label, "Épaule€"), &[RepairedEncoding]);
    }
}

#[test]
fn well_formed_spellings_need_no_warning() {
    for (from, to) in [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", ""),
        ("'", "\""),
        ("><", ">\n\t<"),
        ("><", "><!-- <node type='JOINT'> </library_geometries> --><"),
        ("<COLLADA>", "<!DOCTYPE COLLADA SYSTEM 'collada.dtd'><COLLADA>"),
        ("<COLLADA>", "<COLLADA xmlns='http://www.collada.org/2008/03/COLLADASchema'>"),
        ("1 0.5 0.0000001", "+1.\t.5\n1e-007"),
        ("1 0.5 0.0000001", "1<!-- x --> 0<!-- y -->.5&#32;<![CDATA[0.000]]>000&#x31;"),
        ("2.5 1", "2<?pi ?>.5<![CDATA[ ]]>&#49;"),
        ("a tip", "a<!-- --> <!-- -->t&#105;p"),
        ("type='JOINT'", "type=' joint '"),
        ("semantic='INPUT'", "semantic=' Input'"),
        ("Z_UP", "\n z_up "),
        ("MESH", "<![CDATA[</library_geometries><library_visual_scenes>]]>"),
        ("<geometry>", "<geometry name='a > b'>"),
    ] {
        assert_edit_is_harmless(from, to, &[]);
    }
}

#[test]
fn a_prefixed_namespace_is_read_declared_or_not() {
    let prefixed = clean("a").replace('<', "<c:").replace("<c:/", "</c:");
    assert_reads_as("a", prefixed.replacen('>', " xmlns:c='urn:collada'>", 1), &[]);
    assert_reads_as("a", prefixed, &[RepairedXml]);
}

#[test]
fn sloppy_xml_is_repaired_with_a_warning() {
    for (from, to) in [
        ("<COLLADA>", "\n  <?xml version='1.0'?><COLLADA>"),
        ("</COLLADA>", "</COLLADA>\0\0\0"),
        ("type='JOINT'", "type='JOINT' maya:layer='1'"),
        ("type='JOINT'", "type='JOINT' type='JOINT'"),
        ("type='JOINT'", "layer='R&D <1>' type='JOINT'"),
        ("name='a'", "name='a\u{1}'"),
        ("name='a'", "name='&#27;a'"),
        ("</library_geometries>", ""),
        ("1 0.5 0.0000001", "\u{a0}1\u{a0}0.5 \u{a0}0.0000001\u{a0}"),
        ("a tip", "a\u{a0}tip"),
    ] {
        assert_edit_is_harmless(from, to, &[RepairedXml]);
    }
    assert_eq!(
        labels(&bake_warned(clean("R&D<1").replace("R&D<1 tip", "tip tip"), &[RepairedXml]))[0],
        "R&D<1"
    );
}

#[test]
fn a_name_keeps_its_own_wide_and_no_break_spaces() {
    for name in ["左\u{3000}腕", "left\u{a0}arm"] {
        assert_reads_as(name, clean(name), &[]);
    }
}

#[test]
fn a_plain_entity_is_expanded() {
    let text = "<!DOCTYPE COLLADA [<!ENTITY half '0.5'>]>".to_owned()
        + &clean("a").replace("0.5", "&half;");
    assert_reads_as("a", text, &[]);
}

#[test]
fn decimal_commas_are_read_in_every_number() {
    assert_reads_as("a", clean("a").replace("0.", "0,").replace(".5", ",5"), &[DecimalComma]);
}

#[test]
fn a_fault_in_geometry_materials_or_images_costs_nothing() {
    let faults: [&[u8]; 8] = [
        b"1.#IND",
        b"a & b < c",
        b"<open>",
        b"</close>",
        b"\0\x01",
        b"<a b=c d='>",
        b"<!-- open",
        b"<![CDATA[",
    ];
    for library in ["library_geometries", "library_materials", "library_images"] {
        let text = clean("a").replace("library_geometries", library);
        let (before, after) = text.split_once("MESH").unwrap();
        for fault in faults {
            assert_reads_as("a", [before.as_bytes(), fault, after.as_bytes()].concat(), &[]);
        }
        let undecodable = [before.as_bytes(), b"\xff", after.as_bytes()].concat();
        assert_reads_as("a", undecodable, &[RepairedEncoding]);
    }
}
