//! A large file's animations are parsed one at a time, which must change nothing.

use crate::support::dae::{animated, arm, keys};
use crate::support::*;

/// Blanks after the document make it large, and move no place.
#[track_caller]
fn assert_size_changes_nothing(source: &str) {
    let convert = |text: &str| {
        let converted =
            rigbake::convert(text.as_bytes(), "a.dae", &rigbake::Options::new()).unwrap();
        let warnings: Vec<_> = converted.warnings.iter().map(ToString::to_string).collect();
        (converted.blob.unwrap(), warnings)
    };
    let small = convert(source);
    assert!(rigbake::OwnedRig::from_bytes(small.0.clone()).unwrap().clip(0).is_some());
    assert!(small == convert(&format!("{source}<!--{}-->", " ".repeat(32 << 20))));
}

#[test]
fn samples_are_read_alike() {
    assert_size_changes_nothing(&sample_text("clips/wave"));
    assert_size_changes_nothing(&sample_text("characters/maya/crane"));
}

#[test]
fn nested_and_broken_channels_are_read_alike() {
    let inner = keys("arm/t.X", "0 1", "0 4") + &keys("arm/t.Y", "1 0", "0 4");
    let outer = keys("arm/t.Z", "0 2", "1 3").replacen('>', &format!(">{inner}"), 1);
    assert_size_changes_nothing(&animated(&(outer + &keys("arm/t.Y", "0 1", "2 x")), &arm()));
}

#[test]
fn an_array_that_a_later_animation_shares_is_read_alike() {
    let animation = |axis: &str, times: &str, array: &str, offset: usize| {
        format!(
            "<animation>{times}<source id='v{axis}'>{array}<technique_common>\
             <accessor source='#all' offset='{offset}' count='2'/></technique_common></source>\
             <sampler id='s{axis}'><input semantic='INPUT' source='#times'/>\
             <input semantic='OUTPUT' source='#v{axis}'/></sampler>\
             <channel source='#s{axis}' target='arm/t.{axis}'/></animation>"
        )
    };
    let times = "<source id='times'><float_array>0 1</float_array></source>";
    let owner = animation("X", times, "<float_array id='all'>1 2 3 5</float_array>", 0);
    assert_size_changes_nothing(&animated(&(owner + &animation("Y", "", "", 2)), &arm()));
}
