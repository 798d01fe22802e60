//! Files past each limit are refused in 512 MB and 2 s of processor time.
#![cfg(unix)]

use crate::support::dae::*;
use crate::support::project::{Project, Run};

fn confined(project: &Project) -> Run {
    project.shell("ulimit -v 524288; ulimit -t 2; rigbake bake in.dae -o out.rig")
}

#[track_caller]
fn assert_past(limit: &str, source: impl AsRef<[u8]>) {
    let project = Project::with(&[]);
    project.write("in.dae", source);
    confined(&project).exits(1).says("error[limit]").says(limit);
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
