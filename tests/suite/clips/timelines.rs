//! Which clips a file has.

use rigbake::OwnedRig;
use rigbake::batch::{Code, Cut, Options, convert};

use super::assert_tip;
use crate::support::dae::{animated, arm, file, keys};
use crate::support::*;

fn clips(rig: &OwnedRig) -> Vec<(&str, f32, f32)> {
    rig.rig().clips().map(|clip| (clip.name(), clip.start(), clip.duration())).collect()
}

#[test]
fn declared_clips_claim_nested_channels_and_the_rest_bears_the_files_name() {
    let libraries = format!(
        "<library_animations>{}<animation id='outer'><animation>{}</animation></animation>\
         <animation id='lamp'>{}</animation></library_animations><library_animation_clips>\
         <animation_clip id='a' name='rise' start='1' end='3'><instance_animation url='#outer'/></animation_clip>\
         <animation_clip id='dim'><instance_animation url='#lamp'/></animation_clip>\
         <animation_clip id='whole'><instance_animation url='#outer'/></animation_clip>\
         </library_animation_clips>",
        keys("arm/t.Z", "5 7", "9 10"),
        keys("arm/t.Y", "0.5 4", "0.5 4"),
        keys("lamp/intensity", "0 1", "0 1"),
    );
    let rig = bake_warned(file(&libraries, &arm()), &[Code::EmptyClip]);
    assert_eq!(clips(&rig), [("rise", 1.0, 2.0), ("whole", 0.0, 4.0), ("take", 5.0, 2.0)]);
    assert_tip(&rig, 0.5, [1.0, 1.5, 0.0]);
    assert!(clips(&bake_with(file(&libraries, &arm()), &Options::new().clips(false)).0).is_empty());
}

#[test]
fn cuts_take_the_place_of_their_timeline() {
    let source = animated(&keys("arm/t.Y", "1 5", "1 5"), &arm());
    let (rig, warnings) = bake_with(
        &source,
        &Options::new().cuts([Cut::new("run", 2.5, 4.0), Cut::new("idle", 1.0, 2.0)]),
    );
    assert_eq!((clips(&rig), warnings), (vec![("run", 2.5, 1.5), ("idle", 1.0, 1.0)], vec![]));
    assert_tip(&rig, 1.0, [1.0, 3.5, 0.0]);
    assert_eq!(
        bake_with(&source, &Options::new().cuts([Cut::new("frames", 0.0, 120.0)])).1,
        [Code::ClipRange]
    );
}

#[test]
fn a_cut_among_declared_clips_must_name_one() {
    let (crane, cut) = (sample_text("characters/maya/crane"), Cut::new("up", 2.0, 3.0));
    let error =
        convert(crane.as_bytes(), "crane.dae", &Options::new().cuts([cut.clone()])).unwrap_err();
    assert_eq!(error.code, Code::BadOption);
    let (rig, _) = bake_with(crane, &Options::new().cuts([cut.from_clip("lift")]));
    assert_eq!(clips(&rig), [("spin", 0.0, 2.0), ("up", 2.0, 1.0)]);
}
