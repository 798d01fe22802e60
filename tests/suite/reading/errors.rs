//! What cannot be read gets its cause and its place.

use rigbake::batch::Code::{self, *};
use rigbake::batch::{Options, convert};

use crate::support::dae::{IDENTITY, body, controller, file, joint, scene};
use crate::support::*;

#[track_caller]
fn assert_refused(source: &str, code: Code, line: usize) {
    let error = refusal(source);
    assert_eq!(
        (error.code, error.location.as_ref().map(|at| at.line)),
        (code, Some(line)),
        "{error}"
    );
}

#[test]
fn impostors_are_named() {
    for (source, code) in [
        ("", EmptyFile),
        ("\u{feff} \r\n\0", EmptyFile),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", GitLfsPointer),
        ("bplist00\u{d4}\u{1}", BinaryPlist),
        ("<!DOCTYPE html>\n<html><body>Not found", NotCollada),
        ("<?xml version='1.0'?><robot/>", NotCollada),
        ("v 0 0 0", NotCollada),
    ] {
        assert_eq!(refusal(source).code, code, "{source}");
    }
}

#[test]
fn a_file_cut_short_anywhere_says_so() {
    for name in ["scenes/duel", "characters/maya/crane"] {
        let text = sample_text(name);
        for options in [Options::new(), Options::new().clips(false)] {
            for end in 1..text.trim_end().len() {
                let error = convert(&text.as_bytes()[..end], "cut.dae", &options).unwrap_err();
                assert!(error.code == Truncated && error.location.is_some(), "{end}: {error}");
            }
        }
    }
}

#[test]
fn a_bad_transform_is_an_error_at_its_line() {
    for (stack, code) in [
        ("<translate>1 2</translate>", WrongCount),
        ("<rotate>1 2 3 4 5</rotate>", WrongCount),
        ("<matrix/>", WrongCount),
        ("<scale>1 one 1</scale>", BadNumber),
        ("<scale>1 1-1 1</scale>", BadNumber),
        ("<scale>1 NaN 1</scale>", NotFinite),
        ("<scale>1 -INF 1</scale>", NotFinite),
        ("<scale>1 -1.#IND00 1</scale>", NotFinite),
        ("<scale>1 1e39 1</scale>", NotFinite),
        ("<lookat>0 0 0 0 0 0 0 1 0</lookat>", NotFinite),
        ("<scale>1,2,3</scale>", AmbiguousNumber),
        ("<scale>1, 2, 3</scale>", AmbiguousNumber),
        ("<scale>1,000 0.5 1</scale>", AmbiguousNumber),
        ("<scale>1 1 1</rotate>", BadXml),
        ("<node name='a' name='b'/>", BadXml),
        ("<node name=a/>", BadXml),
    ] {
        assert_refused(&scene(&joint("a", &format!("\n\n{stack}"))), code, 4);
    }
}

#[test]
fn a_bad_inverse_bind_is_an_error() {
    for (binds, code) in
        [(IDENTITY.replacen('1', "nan", 1), NotFinite), (IDENTITY.replacen('1', "", 1), WrongCount)]
    {
        assert_refused(
            &file(&controller("skin", "a", &binds), &(joint("a", "") + &body("skin", &[]))),
            code,
            1,
        );
    }
}

#[test]
fn a_world_matrix_that_overflows_names_its_joint() {
    let large = "<scale>1e30 1 1</scale>\n";
    let error = refusal(scene(&joint("a", &(large.to_owned() + &joint("b", large)))));
    assert_eq!(
        error.to_string(),
        "take.dae:3:1: error[not-finite]: the world matrix of the joint \"b\" overflows 32-bit numbers"
    );
}

#[test]
fn a_bad_unit_or_up_axis_is_an_error() {
    for (asset, code) in [
        ("<unit meter='0'/>", BadUnit),
        ("<unit meter='-1'/>", BadUnit),
        ("<unit meter='inch'/>", BadNumber),
        ("<up_axis>W_UP</up_axis>", BadUpAxis),
    ] {
        assert_refused(&file(&format!("<asset>\n{asset}</asset>"), &joint("a", "")), code, 2);
    }
}

#[test]
fn a_cycle_of_instances_is_an_error() {
    assert_refused(&scene(&joint("a", &joint("b", "<instance_node url='#a'/>"))), InstanceCycle, 2);
}

#[test]
fn two_documents_in_one_file_are_not_guessed_between() {
    assert_refused(&scene(&joint("a", "")).repeat(2), BadXml, 3);
}

#[test]
fn nested_and_external_entities_are_never_expanded() {
    for entity in ["'&b;&b;'", "SYSTEM 'secret.txt'"] {
        let doctype = format!("<!DOCTYPE COLLADA [<!ENTITY b 'x'><!ENTITY a {entity}>]>");
        assert_refused(&(doctype + &scene(&joint("&a;", ""))), BadXml, 2);
    }
}

#[test]
fn the_place_counts_skipped_sections_and_characters_in_any_encoding() {
    let geometry = format!("<library_geometries>{}</library_geometries>", "1 2 3\r\n".repeat(40));
    let text = file(&geometry, "<node name='é&' type='JOINT'><scale>1 x 1</scale></node>");
    let utf16: Vec<_> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for source in [text.as_bytes(), &utf16] {
        assert_eq!(
            refusal(source).to_string(),
            "take.dae:42:39: error[bad-number]: \"x\" is not a number"
        );
    }
}

#[test]
fn the_excerpt_of_a_long_line_is_a_window() {
    let blanks = " ".repeat(100_000);
    let at = refusal(scene(&joint("a", &format!("<scale>{blanks}oops{blanks}</scale>"))))
        .location
        .unwrap();
    assert!(at.excerpt.len() < 200 && at.excerpt[at.excerpt_offset..].starts_with("oops"));
}
