//! FBX: joints, takes and damaged files.

use proptest::prelude::*;
use rigbake::batch::{Code, Options, convert};
use rigbake::glam::Vec3;
use rigbake::{OwnedRig, UpAxis};

use super::fbx_files::*;
use crate::support::*;

const SLIDE: [(f64, f64); 2] = [(0.0, 0.0), (1.0, 10.0)];

/// The file, its bone `hips`, and the layer of its take `walk`.
fn walker(end: f64) -> (FbxFile, u32, u32) {
    let mut file = FbxFile::default();
    let hips = file.bone("hips", 0, &[]);
    let layer = file.take("walk", 0.0, end);
    (file, hips, layer)
}

#[test]
fn a_joint_turns_by_its_pre_rotation_and_then_its_own() {
    let mut file = FbxFile::default();
    let turns = [("RotationActive", "1"), ("PreRotation", "0,0,90"), ("Lcl Rotation", "90,0,0")];
    let hips = file.bone("hips", 0, &turns);
    file.node("socket", hips, &[("Lcl Translation", "1,2,3")]);
    file.node("floor", 0, &[]);
    let layer = file.take("spin", 1.0, 3.0);
    file.animate(layer, (hips, "Lcl Rotation"), &[(1.0, 0.0), (3.0, 720.0)], "");
    file.take("without keys", 0.0, 1.0);
    let rig = file.bake(&[]);
    assert_eq!(labels(&rig), ["hips", "socket"]);
    assert_near(rest(&rig, "hips").transform_vector3(Vec3::X), Vec3::Y);
    assert_near(origin(rest(&rig, "socket")), [3.0, 1.0, 2.0]);
    let clips: Vec<_> = rig.clips().map(|clip| (clip.name(), clip.duration())).collect();
    assert_eq!(clips, [("spin", 2.0)]);
    assert_within(2e-3, origin(play(&rig, 0, 1.5)[1]), [2.0, 1.0, -3.0]);
}

#[test]
fn declared_axes_and_units_count_unless_they_are_corrected() {
    let mut file = FbxFile::default();
    file.bone("hips", 0, &[("Lcl Translation", "1,2,3")]);
    let mut place = |signs: [&str; 2], options: Options| {
        let axes = [("UpAxis", "2"), ("UpAxisSign", "1"), ("FrontAxis", "1"), ("CoordAxis", "0")];
        let more =
            [("CoordAxisSign", signs[0]), ("FrontAxisSign", signs[1]), ("UnitScaleFactor", "10")];
        file.settings = properties(&[&axes[..], &more].concat());
        origin(rest(&bake_fbx(file.text(), &options, &[]), "hips"))
    };
    let converted = || Options::new().up(UpAxis::Y).meters(true);
    assert_near(place(["1", "-1"], Options::new()), [1.0, 2.0, 3.0]);
    assert_near(place(["1", "-1"], converted()), [0.1, 0.3, -0.2]);
    assert_near(place(["-1", "1"], converted()), [-0.1, 0.3, 0.2]);
    assert_near(place(["1", "1"], converted()), [0.1, 0.3, 0.2]);
    assert_near(
        place(["-1", "1"], converted().source_up(UpAxis::Y).source_unit(2.0)),
        [2.0, 4.0, 6.0],
    );
}

#[test]
fn a_curve_that_repeats_does_so() {
    let (mut file, hips, layer) = walker(3.0);
    let relative = "Post-Extrapolation: {\nType: A\nRepetition: -1\n}\n";
    file.animate(layer, (hips, "Lcl Translation"), &SLIDE, relative);
    assert_within(1e-3, origin(play(&file.bake(&[]), 0, 2.5)[0]), [25.0, 0.0, 0.0]);
}

#[test]
fn without_bones_the_moving_nodes_are_joints_even_without_clips() {
    let mut file = FbxFile::default();
    let door = file.node("door", 0, &[]);
    file.node("wall", 0, &[]);
    let layer = file.take("", 0.0, 1.0);
    file.animate(layer, (door, "Lcl Translation"), &SLIDE, "");
    assert_eq!(file.bake(&[]).clip(0).unwrap().name(), "hero");
    let rig = bake_fbx(file.text(), &Options::new().clips(false), &[]);
    assert_eq!((labels(&rig), rig.clips().len()), (vec!["door"], 0));
}

#[test]
fn motion_that_is_lost_is_a_warning_and_the_take_stays() {
    let (mut file, hips, layer) = walker(1.0);
    let (mut blinking, mut broken) = (file.clone(), file.clone());
    let cart = file.node("cart", 0, &[]);
    file.animate(layer, (cart, "Lcl Translation"), &SLIDE, "");
    blinking.animate(layer, (hips, "Visibility"), &SLIDE, "");
    broken.animate(layer, (hips, "Lcl Translation"), &[(0.0, 0.0), (1.0, 1e300)], "");
    let cases = [
        (file, Code::MotionOutsideSkeleton),
        (blinking, Code::LostMotion),
        (broken, Code::BrokenChannel),
    ];
    for (file, code) in cases {
        assert_eq!(file.bake(&[code]).clips().len(), 1);
    }
}

#[test]
fn a_take_of_a_year_costs_only_itself() {
    const YEAR: f64 = 365.0 * 86_400.0;

    let (mut file, hips, layer) = walker(YEAR);
    file.animate(layer, (hips, "Lcl Rotation"), &[(0.0, 0.0), (YEAR, 90.0)], "");
    let layer = file.take("short", 0.0, 1.0);
    file.animate(layer, (hips, "Lcl Translation"), &SLIDE, "");
    assert_eq!(file.bake(&[Code::BrokenChannel]).clip(0).unwrap().name(), "short");
    let warnings = convert(file.text().as_bytes(), "hero.fbx", &Options::new()).unwrap().warnings;
    assert!(
        warnings[0]
            .message
            .starts_with("at the take \"walk\": the take was left out: past the limit")
    );
}

#[test]
fn an_array_that_cannot_be_parsed_does_not_cost_the_skeleton() {
    let (mut file, hips, layer) = walker(1.0);
    file.square(hips, "");
    file.animate(layer, (hips, "Lcl Translation"), &SLIDE, "");
    let counts = |from, to, code| {
        let rig = bake_fbx(file.text().replace(from, to), &Options::new().meshes(true), &[code]);
        (rig.meshes().len(), rig.clips().len())
    };
    assert_eq!(counts("a: 0,0,0,1,0,0,1,1,0,0,1,0", "a: 0,0", Code::MeshDropped), (0, 1));
    assert_eq!(counts("KeyValueFloat", "Other", Code::BrokenChannel), (1, 0));
}

#[test]
fn doubtful_files_are_read_with_a_warning() {
    let text = walker(1.0).0.text();
    let future = text.replace("7400", "9900").replace("7.4.0", "9.9.0");
    assert_eq!(labels(&bake_fbx(future, &Options::new(), &[Code::DoubtfulFbx])), ["hips"]);
    let latin: Vec<_> =
        text.replace("hips", "h~ps").bytes().map(|it| if it == b'~' { 0xEF } else { it }).collect();
    assert_eq!(
        labels(&bake_fbx(latin, &Options::new(), &[Code::RepairedEncoding])),
        ["h\u{fffd}ps"]
    );
}

#[test]
fn other_files_and_deep_trees_are_refused() {
    assert_eq!(fbx_refusal("<html>Not found</html>").code, Code::BadFbx);
    let mut file = FbxFile::default();
    (0..5_000).fold(0, |parent, _| file.node("link", parent, &[]));
    assert_eq!(fbx_refusal(file.text()).code, Code::Limit);
}

fn binary_humanoid() -> Vec<u8> {
    std::fs::read(repository("tests/cases/formats/humanoid.fbx")).unwrap()
}

#[test]
fn a_binary_file_that_is_cut_short_is_refused() {
    let file = binary_humanoid();
    for length in (30..file.len() - 1_000).step_by(4_999) {
        let code = fbx_refusal(&file[..length]).code;
        assert!(matches!(code, Code::Truncated | Code::BadFbx), "{length}: {code}");
    }
}

fn small_character() -> Vec<u8> {
    let (mut file, hips, layer) = walker(1.0);
    let body = file.node("body", 0, &[("GeometricScaling", "2,2,2")]);
    let square = file.square(body, "");
    file.skin(square, &[(hips, "0,1,2", "1,0.5,1")]);
    let channel = file.channel(square, "50,100", &["0,0,1", "0,1,0"]);
    let material = file.add("Material", "skin", "", &properties(&[("Opacity", "0.5")]), body);
    file.texture(material, "DiffuseColor", "skin.png", "");
    file.animate(layer, (hips, "Lcl Rotation"), &SLIDE, "");
    file.animate(layer, (channel, "DeformPercent"), &[(0.0, 0.0), (1.0, 100.0)], "");
    file.text().into_bytes()
}

#[track_caller]
fn assert_refused_or_sound(file: &[u8], options: &Options) {
    match convert(file, "hero.fbx", options).map(|converted| converted.blob) {
        Ok(Some(blob)) => OwnedRig::from_bytes(blob).unwrap().rig().verify().unwrap(),
        Ok(None) => {}
        Err(error) => assert_ne!(error.code, Code::Internal, "{error}"),
    }
}

#[test]
fn every_prefix_of_a_text_file_is_refused_or_sound() {
    let file = small_character();
    (0..file.len())
        .for_each(|end| assert_refused_or_sound(&file[..end], &Options::new().meshes(true)));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn changed_digits_are_refused_or_sound(changes in prop::collection::vec((any::<prop::sample::Index>(), 0..12_usize), 1..6)) {
        let mut file = small_character();
        let digits: Vec<_> = (0..file.len()).filter(|&at| file[at].is_ascii_digit()).collect();
        for (at, digit) in changes {
            file[*at.get(&digits)] = b"0123456789-e"[digit];
        }
        assert_refused_or_sound(&file, &Options::new().meshes(true));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn changed_bytes_are_refused_or_sound(changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        let mut file = binary_humanoid();
        for (at, byte) in changes {
            *at.get_mut(&mut file) = byte;
        }
        assert_refused_or_sound(&file, &Options::new().meshes(true).clips(false));
    }
}
