//! `pre_behavior` and `post_behavior`.

use rigbake::OwnedRig;
use rigbake::batch::{Code, Cut, Options};

use super::assert_tip;
use crate::support::dae::{animated, arm, curve};
use crate::support::*;

fn source(behavior: &str, more: &[(&str, &str)]) -> String {
    let behaviors = format!("<sampler pre_behavior='{behavior}' post_behavior='{behavior}'");
    animated(&curve("arm/t.Y", "0 1 2", "0 1 3", more).replace("<sampler", &behaviors), &arm())
}

/// A clip from −4 s to 6 s of a curve with keys from 0 to 2 s.
fn extended(behavior: &str, more: &[(&str, &str)]) -> OwnedRig {
    bake_with(source(behavior, more), &Options::new().cuts([Cut::new("long", -4.0, 6.0)])).0
}

#[test]
fn each_behavior_continues_the_curve_on_both_sides() {
    for (behavior, expected) in [
        ("CONSTANT", [0.0, 0.0, 2.0, 3.0, 3.0]),
        ("CYCLE", [0.5, 2.0, 2.0, 0.5, 2.0]),
        ("CYCLE_RELATIVE", [-5.5, -1.0, 2.0, 3.5, 8.0]),
        ("OSCILLATE", [0.5, 0.5, 2.0, 2.0, 2.0]),
        ("GRADIENT", [-3.5, -0.5, 2.0, 4.0, 10.0]),
    ] {
        let rig = extended(behavior, &[]);
        for (time, y) in [-3.5, -0.5, 1.5, 2.5, 5.5].into_iter().zip(expected) {
            assert_tip(&rig, time + 4.0, [1.0, y, 0.0]);
        }
    }
}

#[test]
fn steps_and_eases_oscillate_as_their_mirror_image() {
    let eased = [
        ("INTERPOLATION", "BEZIER"),
        ("IN_TANGENT", "0 0  0.9 0  1.5 3"),
        ("OUT_TANGENT", "0.2 1  1.1 1  2 3"),
    ];
    for more in [&[("INTERPOLATION", "STEP")][..], &eased] {
        let rig = extended("OSCILLATE", more);
        for offset in [0.3, 0.9, 1.2, 1.8] {
            let [before, after] = [6.0 - offset, 6.0 + offset].map(|time| play(&rig, 0, time)[1]);
            assert_within(1e-3, before, after);
        }
        assert_ne!(play(&rig, 0, 6.3), play(&rig, 0, 7.8));
    }
}

#[test]
fn endless_repeats_are_refused() {
    let options = Options::new().cuts([Cut::new("long", 0.0, 1e12)]);
    let error = rigbake::convert(source("CYCLE", &[]).as_bytes(), "a.dae", &options).unwrap_err();
    assert_eq!(error.code, Code::Limit);
}
