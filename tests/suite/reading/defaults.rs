//! Files that need more than a literal reading to look as they did in the artist's tool.

use rigbake::batch::{Code, Cut, Options, RestPose, convert};
use rigbake::glam::{Mat4, Vec3};
use rigbake::{OwnedRig, Pose, Reach, TwoBoneIk, WorldPose};

use crate::support::dae::{animated, arm, body, controller, each, file, joint, keys, node};
use crate::support::project::Project;
use crate::support::*;

fn reading(name: &str) -> String {
    case(&format!("reading/{name}"))
}

fn position(rig: &OwnedRig, joint: &str, time: f32) -> Vec3 {
    origin(play(rig, 0, time)[index(rig, joint).get()])
}

fn clip_names(rig: &OwnedRig) -> Vec<&str> {
    rig.clips().map(|clip| clip.name()).collect()
}

/// `tip` was bound 1 above `arm`, and now has this transform. A clip moves only `arm`.
fn posed_arm(tip: &str) -> String {
    let binds = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1  1 0 0 0 0 1 0 -1 0 0 1 0 0 0 0 1";
    let clip =
        format!("<library_animations>{}</library_animations>", keys("arm/t.X", "0 1", "0 1"));
    let nodes = joint("arm", &format!("<translate sid='t'>0 0 0</translate>{}", joint("tip", tip)));
    file(&(controller("skin", "arm tip", binds) + &clip), &(nodes + &body("skin", &["arm"])))
}

#[test]
fn a_heap_gives_way_to_the_bind_pose_of_every_skin() {
    assert_near(origin(rest(&bake(reading("flat-heap")), "HEAD")), [0.0, 1.6, 0.0]);
    let rig = bake(reading("two-skins"));
    assert_near(origin(rest(&rig, "THIGH")), [0.0, 0.8, 0.0]);
    assert_near(origin(rest(&rig, "HEAD")), [0.0, 1.7, 0.0]);

    let project = Project::with(&[("a.dae", &reading("two-skins"))]);
    project.ok("bake a.dae -o out");
    project.ok("inspect out/a.rig").says("the bind pose replaces");
    project.write("rigbake.toml", "rest-pose = 'file'");
    project.ok("inspect a.dae").lacks("the bind pose replaces");
    project.ok("pose a.dae --bind-pose").says("0.80000").says("1.70000");
}

#[test]
fn a_swollen_joint_is_a_wreck_but_a_bent_or_hidden_one_is_not() {
    let swollen = bake(posed_arm("<translate>0 1 0</translate><scale>8 20 9</scale>"));
    assert_near(play(&swollen, 0, 0.0)[1], Mat4::from_translation(Vec3::Y));
    for tip in ["<rotate>0 0 1 170</rotate>", "<scale>0 0 0</scale>", "<scale>2 2 2</scale>"] {
        let rig = bake(posed_arm(&format!("<translate>0 1 0</translate>{tip}")));
        assert!(!rig.rig().is_rest_pose_replaced(), "{tip}");
    }
}

#[test]
fn clips_keep_a_sound_pose_that_the_user_replaced() {
    let options = Options::new().rest_pose(RestPose::Bind);
    let (rig, _) = bake_with(posed_arm("<translate>0 0 1</translate>"), &options);
    assert_near(origin(rest(&rig, "tip")), Vec3::Y);
    assert_within(1e-3, position(&rig, "tip", 1.0), [1.0, 0.0, 1.0]);
}

#[test]
fn a_body_on_no_joint_is_kept_and_its_floor_is_not() {
    let strip = |id: &str, triangles: usize| {
        let points = each(triangles + 2, |n| format!("{} {} 0 ", n / 2, n % 2));
        let corners = each(triangles + 2, |n| format!("{n} "));
        format!(
            "<geometry id='{id}'><mesh><source id='p'><float_array>{points}</float_array></source>\
            <vertices id='v'><input semantic='POSITION' source='#p'/></vertices>\
            <tristrips><input semantic='VERTEX' source='#v'/><p>{corners}</p></tristrips></mesh></geometry>"
        )
    };
    let geometries = strip("car", 101) + &strip("floor", 100);
    let placed =
        |id| node(id, &format!("<translate>0 0 5</translate><instance_geometry url='#{id}'/>"));
    let source = file(
        &format!("<library_geometries>{geometries}</library_geometries>"),
        &(arm() + &placed("car") + &placed("floor")),
    );
    let (rig, warnings) = bake_with(source, &Options::new().meshes(true));
    assert_eq!((labels(&rig), warnings), (vec!["arm", "tip"], vec![Code::MeshOutsideSkeleton]));
    let [mesh] = rig.meshes().collect::<Vec<_>>()[..] else { panic!("not one mesh") };
    assert_eq!((mesh.name(), mesh.joint()), ("car", None));
    assert_near(origin(mesh.mesh_to_joint_matrices()[0]), [0.0, 0.0, 5.0]);
}

#[test]
fn props_on_bones_stand_where_blender_has_them() {
    assert_near(origin(rest(&bake(reading("blender-bone-parent")), "Sword")), [0.5, 0.0, 1.5]);
    // Blender 4.5's own world positions.
    let rig = bake(reading("blender-bone-props"));
    assert_within(5e-3, position(&rig, "OnLower", 0.0), [1.7461, 2.7202, 2.3065]);
    assert_within(5e-3, position(&rig, "Kept", 0.0), [0.5, 0.1, 0.2]);
    assert_within(5e-3, position(&rig, "Moving", 1.0), [4.135, 3.1322, 3.941]);
}

#[test]
fn channels_drive_the_parts_of_a_lone_matrix() {
    let matrix = "<matrix sid='transform'>0 -2 0 1  2 0 0 5  0 0 2 0  0 0 0 1</matrix>";
    let curves =
        keys("rig/location.X", "0 1", "1 3") + &keys("rig/rotationZ.ANGLE", "0 1", "90 180");
    let rig = bake(animated(&curves, &node("rig", &(matrix.to_owned() + &arm()))));
    assert_near(origin(rest(&rig, "tip")), [1.0, 7.0, 0.0]);
    assert_within(5e-3, position(&rig, "tip", 1.0), [1.0, 5.0, 0.0]);
}

#[test]
fn takes_ranges_and_namesakes_each_give_a_clip() {
    assert_eq!(clip_names(&bake(reading("takes-partial"))), ["walk", "run", "wave"]);
    assert_eq!(clip_names(&bake(reading("same-clip-names"))), ["walk", "walk 2"]);
    let rig = bake(reading("clip-by-range"));
    assert_eq!(clip_names(&rig), ["walk", "run"]);
    assert_within(1e-3, origin(play(&rig, 1, 0.5)[0]), [1.5, 0.0, 0.0]);
    let cut = Options::new().cuts([Cut::new("all", 0.0, 2.0)]);
    assert_eq!(clip_names(&bake_with(reading("clip-by-range"), &cut).0), ["all"]);
}

#[test]
fn curves_are_joined_and_cycled() {
    let split = bake(reading("split-curve"));
    for (time, x) in [(0.5, 0.5), (1.5, 3.0), (2.5, 5.5)] {
        assert_within(2e-3, position(&split, "a", time), [x, 0.0, 0.0]);
    }
    assert_within(2e-3, position(&bake(reading("maya-post-infinity")), "a", 3.0), [1.0, 0.0, 3.0]);
}

#[test]
fn broken_files_name_their_cause() {
    assert_eq!(refusal(reading("transposed")).code, Code::TransposedMatrix);
    for (name, cause) in [("short-index-list", "60 indices"), ("negative-offset", "offset \"-1\"")]
    {
        let options = Options::new().meshes(true);
        let converted = convert(reading(name).as_bytes(), "a.dae", &options).unwrap();
        assert!(converted.warnings[0].message.contains(cause), "{}", converted.warnings[0]);
        assert_eq!(OwnedRig::from_bytes(converted.blob.unwrap()).unwrap().meshes().len(), 0);
    }
}

#[test]
fn a_limb_with_an_uneven_scale_reaches_its_target() {
    for scale in ["1 1.5 1", "-1 1.5 0.7"] {
        let rig = bake(reading("stretched-thigh").replace("1 1.5 1", scale));
        let skeleton = rig.skeleton();
        let [hip, knee, foot] = ["Hip", "Knee", "Foot"].map(|name| index(&rig, name));
        let (mut pose, target) = (Pose::rest(skeleton), Vec3::new(0.3, 0.5, 0.6));
        let leg = TwoBoneIk::new(skeleton, hip, knee, foot).unwrap();
        leg.solve(&mut pose, &WorldPose::rest(skeleton), Reach::to(target)).unwrap();
        assert_near(origin(world(skeleton, &pose)[foot.get()]), target);
    }
}
