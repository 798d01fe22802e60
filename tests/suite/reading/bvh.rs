//! BVH files, as people really have them.

use proptest::prelude::*;
use rigbake::batch::{Code, Cut, Diagnostic, Options, convert};
use rigbake::{OwnedRig, UpAxis};

use crate::support::project::Project;
use crate::support::*;

/// The hips rise and turn about Y. In the second frame the arm turns about Z, and then about its own X.
const WAVE: &str = "HIERARCHY
ROOT Hips
{
	OFFSET 1 2 3
	CHANNELS 2 Yrotation Yposition
	JOINT Left Arm
	{
		OFFSET 10 0 0
		CHANNELS 3 Zrotation Xrotation Yrotation
		End Site
		{
			OFFSET 0 5 0
		}
	}
}
MOTION
Frames: 3
Frame Time: 0.5
0 100 0 0 0
0 110 90 90 0
350 120 0 0 0
";

fn convert_bvh(
    text: impl AsRef<[u8]>,
    options: &Options,
) -> Result<(OwnedRig, Vec<Code>), Diagnostic> {
    let converted = convert(text.as_ref(), "wave.bvh", options)?;
    let rig = OwnedRig::from_bytes(converted.blob.unwrap()).unwrap();
    Ok((rig, converted.warnings.iter().map(|warning| warning.code).collect()))
}

fn lossless(text: impl AsRef<[u8]>) -> (OwnedRig, Vec<Code>) {
    convert_bvh(text, &Options::new().lossless(true)).unwrap()
}

#[test]
fn joints_rest_at_their_offsets_and_move_by_their_channels() {
    let (rig, warnings) = lossless(WAVE);
    assert_eq!((labels(&rig), warnings), (vec!["Hips", "Left Arm", "Left Arm_end"], vec![]));
    assert_eq!((rig.skeleton().up_axis(), rig.skeleton().meters_per_unit()), (UpAxis::Y, 0.01));
    assert_near(origin(rest(&rig, "Left Arm_end")), [11.0, 7.0, 3.0]);
    let clip = rig.clip(0).unwrap();
    assert_eq!((clip.name(), clip.duration()), ("wave", 1.0));
    assert_near(origin(play(&rig, 0, 0.5)[2]), [11.0, 110.0, 8.0]);
    // From 0 to 350 degrees is 10 degrees backwards.
    let (sin, cos) = (-5_f32).to_radians().sin_cos();
    assert_within(
        1e-3,
        origin(play(&rig, 0, 0.75)[1]),
        [1.0 + 10.0 * cos, 115.0, 3.0 - 10.0 * sin],
    );
}

#[test]
fn the_steps_after_a_reader_apply() {
    let cuts = [Cut::new("end", 0.5, 1.0)];
    let options = Options::new().source_unit(0.1).meters(true).up(UpAxis::Z).cuts(cuts);
    let (rig, _) = convert_bvh(WAVE, &options).unwrap();
    assert_eq!(rig.clip(0).unwrap().name(), "end");
    assert_within(2e-3, origin(play(&rig, 0, 0.0)[2]), [1.1, -0.8, 11.0]);

    let second = "ROOT Prop { OFFSET 0 0 0 CHANNELS 1 Xposition }\nMOTION";
    let two = WAVE
        .replace("MOTION", second)
        .replace(" 0\n0 1", " 0 1\n0 1")
        .replace("90 0\n", "90 0 2\n");
    let two = two.replace("120 0 0 0", "120 0 0 0 3");
    let (prop, _) = convert_bvh(two, &Options::new().root("Prop")).unwrap();
    assert_eq!(labels(&prop), ["Prop"]);
    assert_within(1e-2, origin(play(&prop, 0, 0.5)[0]), [2.0, 0.0, 0.0]);
}

#[test]
fn ordinary_variants_give_the_same_blob() {
    let clean = lossless(WAVE).0;
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(WAVE.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let texts = [
        WAVE.replace('\n', "\r\n") + "\x1a",
        WAVE.replace('\n', "\r"),
        WAVE.replace("\n\t{", " {").replace("End Site", "End site"),
        WAVE.replace("Frames: 3", "Frames:\t999"),
        WAVE.replace("110 90", "110\n90"),
        format!("\u{feff}{}", WAVE.trim_end()),
    ];
    for text in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let (rig, warnings) = lossless(&text);
        assert!(warnings.is_empty() && rig.rig().as_bytes() == clean.rig().as_bytes(), "{text:?}");
    }
}

#[test]
fn faults_are_named_with_their_line() {
    for (from, to, code, line) in [
        ("HIERARCHY", "<html>", Code::BadBvh, 1),
        ("Zrotation", "Wrotation", Code::BadBvh, 9),
        ("OFFSET 10 0", "OFFSET 10,5 0", Code::AmbiguousNumber, 8),
        ("0 110", "0 nan", Code::NotFinite, 20),
        ("0 110 90", "0 110", Code::WrongCount, 20),
        ("0 110 90 90 0\n350 120 0 0 0", "0 110\n0 1 2", Code::WrongCount, 20),
        ("Time: 0.5", "Time: 0", Code::BadNumber, 18),
    ] {
        let error = convert_bvh(WAVE.replace(from, to), &Options::new()).map(drop).unwrap_err();
        assert_eq!((error.code, error.location.unwrap().line), (code, line), "{to}");
    }
    let (rig, warnings) = lossless(WAVE.replace("120 0 0 0", "120"));
    assert_eq!((rig.clip(0).unwrap().duration(), warnings), (0.5, vec![Code::BrokenChannel]));
}

#[test]
fn a_file_is_read_when_it_is_named() {
    let project = Project::with(&[("in/wave.bvh", WAVE)]);
    project.ok("bake in/wave.bvh -o out --strict");
    project.ok("pose out/wave.rig --clip wave --time 0.5").says("110.00000");
    project.run("bake in/wave.bvh -o out --report in/wave.bvh").exits(2);
}

proptest! {
    #![proptest_config(seeded(500))]
    #[test]
    fn a_cut_or_damaged_file_is_never_rigbakes_fault(end in 0..WAVE.len(), at in 0..WAVE.len(), byte: u8) {
        let mut damaged = WAVE.as_bytes().to_vec();
        damaged[at] = byte;
        for text in [&damaged[..], &WAVE.as_bytes()[..end]] {
            let error = convert(text, "a.bvh", &Options::new()).err();
            prop_assert!(error.is_none_or(|error| error.code != Code::Internal));
        }
    }
}
