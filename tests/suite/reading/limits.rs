//! Files past each limit, and large ones below them, in 512 MB and 2 s of processor time.
#![cfg(unix)]

use crate::support::dae::*;
use crate::support::project::{Project, Run};

fn confined(project: &Project) -> Run {
    project.shell("ulimit -v 524288; ulimit -t 2; rigbake bake in.dae -o out.rig")
}

fn bake_confined(source: impl AsRef<[u8]>) -> Run {
    let project = Project::with(&[]);
    project.write("in.dae", source);
    confined(&project)
}

#[track_caller]
fn assert_past(limit: &str, source: impl AsRef<[u8]>) {
    bake_confined(source).exits(1).says("error[limit]").says(limit);
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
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
    confined(&sparse).exits(1).says("bytes in a file");
    assert_past("bytes inflated", archive(&[("a.dae", &vec![b' '; (1 << 28) + 1])]));
    let doctype = format!("<!DOCTYPE COLLADA [<!ENTITY a '{}'>]>", "x".repeat(10_000));
    assert_past("expanded from entities", doctype + &scene(&"&a;".repeat(1_000_000)));
    assert_past("levels of nested", scene(&"<node>".repeat(1_000_000)));
    assert_past("elements and attributes", scene(&"<node/>".repeat(5_000_000)));
    assert_past(
        "attributes on one",
        scene(&format!("<node {}/>", each(100_000, |n| format!("a{n}='' ")))),
    );
    assert_past(
        "numbers and names",
        scene(&joint("a", &format!("<matrix>{}</matrix>", "0 ".repeat(40_000_000)))),
    );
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
    assert_past("keys in a clip", animated(&keys("arm/r.ANGLE", "0 1", "0 1e12"), &arm()));
    let times = each(2_000_001, |n| format!("{n} "));
    assert_past("keys in a clip", animated(&keys("arm/t.X", &times, &times), &arm()));
    let crowd = arm() + &joint("a", "").repeat(5000);
    assert_past("keys in all clips", with_clips(4000, keys("arm/t.X", "0 1", "0 1"), &crowd));
    assert_past("keys in all clips", with_clips(4000, keys("arm/r.ANGLE", "0 1", "0 2e8"), &arm()));
    let long = each(100_000, |n| format!("{n} "));
    let jitter = each(100_000, |n| format!("{} ", n * n % 17));
    assert_past("keys in all clips", with_clips(4000, keys("arm/t.X", &long, &jitter), &arm()));
}

#[test]
#[ignore = "needs RIGBAKE to name an optimised build"]
fn large_files_below_the_limits_take_no_quadratic_work() {
    let names = each(10_000, |n| format!("j{n} "));
    let open =
        |n| format!("<node id='j{n}' sid='j{n}' type='JOINT'><translate sid='t'>0 1 0</translate>");
    let chain = each(10_000, open) + &"</node>".repeat(10_000);
    let curves = each(10_000, |n| keys(&format!("j{n}/t.X"), &format!("0 {}", n + 1), "0 1"));
    let libraries = controller("skin", &names, &IDENTITY.repeat(10_000))
        + &format!("<library_animations>{curves}</library_animations>");
    bake_confined(file(&libraries, &(chain + &body("skin", &["j0"])))).exits(0);

    let skins =
        each(1000, |n| controller(&format!("c{n}"), &"a ".repeat(30), &IDENTITY.repeat(30)));
    let figure = |n| {
        node("figure", &(joint("a", &joint("b", "").repeat(9)) + &body(&format!("c{n}"), &["a"])))
    };
    bake_confined(file(&skins, &each(1000, figure))).exits(0);

    let dangling = joint("a", &"<instance_node url='#gone'/>\n".repeat(100_000));
    bake_confined(scene(&dangling)).exits(0).says("and 99999 more like it");
}
