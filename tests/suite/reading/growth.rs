//! Below the limits, work grows with the file and no faster.
//!
//! Work is counted in instructions, by Valgrind, so a slow or busy machine gives the same answer.
#![cfg(target_os = "linux")]

use crate::support::dae::*;
use crate::support::project::Project;

fn instructions(source: String) -> u64 {
    let project = Project::with(&[("in.dae", &source)]);
    project.shell("ulimit -v 524288; rigbake bake in.dae -o out.rig").exits(0);
    let count = "valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=counts";
    project.shell(&format!("{count} rigbake bake in.dae -o counted.rig")).exits(0);
    let counts = project.text("counts");
    counts.rsplit_once("summary:").unwrap().1.trim().parse().unwrap()
}

/// Ten times the size may take 15 times the work, which leaves room for sorting. A square takes 100.
#[track_caller]
fn assert_linear(size: usize, source: impl Fn(usize) -> String) {
    let [small, large] = [size / 10, size].map(|size| instructions(source(size)));
    assert!(large < 15 * small, "{small} instructions grew to {large}");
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
