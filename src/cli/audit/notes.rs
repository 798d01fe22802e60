//! Notes on a rig that converts well, but will surprise in a game.

use std::ops::Range;
use std::path::Path;

use glam::{Mat4, Vec3};

use crate::runtime::retarget::humanoid::Humanoid;
use crate::runtime::retarget::reference_pose::largest_skin;
use crate::runtime::{Pose, Rig, Skeleton, Skin};

/// Believable sizes in metres: of a humanoid, and of anything else that has a skin.
const HUMANOID_SIZES: Range<f32> = 0.25..12.0;
const OTHER_SIZES: Range<f32> = 0.01..100.0;
const USUAL_SIZE: f32 = 1.7;
/// The units that files really use, in metres.
const UNITS: [f32; 6] = [0.001, 0.01, 0.0254, 0.1, 0.3048, 1.0];
/// A pose is a heap if its bones have less than this share of their length in the bind pose.
const HEAP: f32 = 0.1;

pub(crate) struct Note {
    /// A stable name: `implausible-size` or `collapsed-rest-pose`.
    pub kind: &'static str,
    pub text: String,
}

pub(crate) fn notes(path: &Path, rig: Rig<'_>) -> Vec<Note> {
    let skeleton = rig.skeleton();
    let skin = largest_skin(rig);
    if let Some(note) = skin.and_then(|skin| heap(skeleton, skin)) {
        return vec![note];
    }
    let sizes = match Humanoid::find(skeleton) {
        Some(_) => HUMANOID_SIZES,
        None if skin.is_some() => OTHER_SIZES,
        None => return Vec::new(),
    };
    let size = size(skeleton);
    let meters = size * skeleton.meters_per_unit();
    if size == 0.0 || sizes.contains(&meters) {
        return Vec::new();
    }
    let mut text = format!("it measures {meters:.3} m by its declared unit");
    let misfit = |unit: &f32| (unit * size / USUAL_SIZE).ln().abs();
    let likeliest = UNITS.into_iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b)));
    let unit = likeliest.filter(|&unit| sizes.contains(&(unit * size)));
    let unit = unit.unwrap_or(USUAL_SIZE / size);
    text += &format!(
        "; `source-unit = {:?}` in a [[files]] rule of rigbake.toml for {} makes it {:.2} m",
        unit,
        path.file_name().unwrap_or_default().display(),
        unit * size,
    );
    vec![Note { kind: "implausible-size", text }]
}

/// Compares the bones' lengths in the two poses. Each is measured in its parent's space, because a
/// bind pose can stand in a space with another scale.
fn heap(skeleton: Skeleton<'_>, skin: Skin<'_>) -> Option<Note> {
    let mut world = vec![Mat4::IDENTITY; skeleton.joint_count()];
    skin.bind_pose(&mut Pose::rest(skeleton), &mut world).ok()?;
    let length = |world: &[Mat4]| {
        let bones = skeleton.joints().filter(|joint| joint.is_typed_joint());
        let lengths = bones.filter_map(|joint| {
            let parent =
                world[joint.parent().filter(|parent| parent.is_typed_joint())?.index().get()];
            let bone = (world[joint.index().get()].w_axis - parent.w_axis).length();
            Some(bone / parent.x_axis.length()).filter(|length| length.is_finite())
        });
        lengths.sum::<f32>()
    };
    (length(skeleton.world_matrices()) < HEAP * length(&world)).then(|| Note {
        kind: "collapsed-rest-pose",
        text: "the rest pose is a heap while the bind pose is not; play a clip, or start from \
               Skin::bind_pose (`--bind-pose` shows it)"
            .into(),
    })
}

/// The longest side of the box around the typed joints, or around all if none is typed.
fn size(skeleton: Skeleton<'_>) -> f32 {
    let has_types = skeleton.joints().any(|joint| joint.is_typed_joint());
    let bones = skeleton.joints().filter(|joint| joint.is_typed_joint() || !has_types);
    let points = bones.map(|joint| joint.world_matrix().w_axis.truncate());
    let (low, high) =
        points.fold((Vec3::MAX, Vec3::MIN), |(low, high), point| (low.min(point), high.max(point)));
    (high - low).max_element().max(0.0)
}
