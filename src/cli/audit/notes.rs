//! Notes on a rig that converts well, but will surprise in a game.

use std::ops::Range;
use std::path::Path;

use glam::{Mat4, Vec3};

use super::clear_texels::materials_with_holes;
use crate::batch::load::LoadedRig;
use crate::convert::SourceSpace;
use crate::diagnostic::text::quoted;
use crate::math::{UpAxis, widen};
use crate::runtime::humanoid::description::Parts;
use crate::runtime::humanoid::figure::BodyPoints;
use crate::runtime::retarget::reference_pose::largest_skin;
use crate::runtime::{Pose, Skeleton, Skin};

/// Believable sizes in metres: of a humanoid, and of anything else that has a skin.
const HUMANOID_SIZES: Range<f32> = 0.25..12.0;
const OTHER_SIZES: Range<f32> = 0.01..100.0;
const USUAL_SIZE: f32 = 1.7;
/// The units that files really use, in metres.
const UNITS: [f32; 6] = [0.001, 0.01, 0.0254, 0.1, 0.3048, 1.0];
/// A pose is a heap if its bones have less than this share of their length in the bind pose.
const HEAP: f32 = 0.1;
/// A humanoid stands along an axis if the cosine between the two is above this: about 25 degrees.
const ALONG_AXIS: f64 = 0.9;
/// A blob does not record its source's axis and unit, and the options refer to those.
const ASK_THE_SOURCE: &str = "check its source file to learn which option mends that";

pub(crate) struct Note {
    /// A stable name: `clear-texels`, `implausible-size`, `implausible-up-axis` or `collapsed-rest-pose`.
    pub kind: &'static str,
    pub text: String,
}

pub(crate) fn notes(path: &Path, loaded: &LoadedRig) -> Vec<Note> {
    let mut notes = skeleton_notes(path, loaded);
    notes.extend(clear_texels(path, loaded));
    notes
}

fn clear_texels(path: &Path, loaded: &LoadedRig) -> Option<Note> {
    let names = materials_with_holes(loaded);
    let (first, others) = names.split_first()?;
    let subject = match others.len() {
        0 => format!("the material {} is", quoted(first)),
        more => format!("the material {} and {more} more are", quoted(first)),
    };
    let rule =
        if loaded.source_space.is_some() { in_a_rule_for(path) } else { "in rigbake.toml".into() };
    let text = format!(
        "{subject} opaque, with clear texels in the image; `material-settings = \
         [{{ material = {first:?}, alpha-mode = \"mask\" }}]` {rule} makes them holes"
    );
    Some(Note { kind: "clear-texels", text })
}

fn skeleton_notes(path: &Path, loaded: &LoadedRig) -> Vec<Note> {
    let rig = loaded.owned.rig();
    let skeleton = rig.skeleton();
    if let Some(note) = largest_skin(rig).and_then(|skin| heap(skeleton, skin)) {
        return vec![note];
    }
    let humanoid = rig.parts();
    let has_skin = rig.skins().len() > 0;
    let mut notes = Vec::new();
    if humanoid.is_some() || has_skin {
        let sizes = if humanoid.is_some() { HUMANOID_SIZES } else { OTHER_SIZES };
        notes.extend(wrong_size(path, skeleton, loaded.source_space, sizes));
    }
    // A clip file often rests in its first frame, and that may well be on the floor.
    let is_clip_file = !has_skin && rig.clips().len() > 0;
    if !is_clip_file && let Some(humanoid) = humanoid {
        notes.extend(wrong_up_axis(path, skeleton, loaded.source_space, &humanoid));
    }
    notes
}

fn in_a_rule_for(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    format!("in a [[files]] rule of rigbake.toml for {}", name.display())
}

fn wrong_size(
    path: &Path,
    skeleton: Skeleton<'_>,
    source: Option<SourceSpace>,
    believable: Range<f32>,
) -> Option<Note> {
    let meters = size(skeleton) * skeleton.meters_per_unit();
    if meters == 0.0 || believable.contains(&meters) {
        return None;
    }
    let advice = source.map_or(ASK_THE_SOURCE.into(), |source| {
        let source_size = meters / source.meters_per_unit as f32;
        let misfit = |unit: &f32| (unit * source_size / USUAL_SIZE).ln().abs();
        let likeliest = UNITS.into_iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b)));
        let unit = likeliest.filter(|&unit| believable.contains(&(unit * source_size)));
        let unit = unit.unwrap_or(USUAL_SIZE / source_size);
        let mended = unit * source_size;
        format!("`source-unit = {unit:?}` {} makes it {mended:.2} m", in_a_rule_for(path))
    });
    Some(Note { kind: "implausible-size", text: format!("it measures {meters:.3} m; {advice}") })
}

/// Notes a humanoid whose line from the feet to the shoulders runs along another axis than the up axis.
fn wrong_up_axis(
    path: &Path,
    skeleton: Skeleton<'_>,
    source: Option<SourceSpace>,
    parts: &Parts,
) -> Option<Note> {
    let upwards = BodyPoints::of(parts, &|joint| widen(skeleton.world_matrices()[joint])).upright();
    let up_axis = skeleton.up_axis();
    let lies_along = |axis: UpAxis| upwards.dot(axis.direction()).abs() > ALONG_AXIS;
    if !UpAxis::ALL.into_iter().any(|axis| axis != up_axis && lies_along(axis)) {
        return None;
    }
    let advice = source.map_or(ASK_THE_SOURCE.into(), |source| {
        // Undo what the option `up` did.
        let in_source = source.up_axis.to_y_up().transpose() * up_axis.to_y_up() * upwards;
        match UpAxis::ALL.into_iter().find(|axis| in_source.dot(axis.direction()) > ALONG_AXIS) {
            Some(axis) => {
                let letter = axis.to_string().to_lowercase();
                format!("`source-up = \"{letter}\"` {} stands it up", in_a_rule_for(path))
            }
            None => "its head points along a negative axis, so no `source-up` stands it up".into(),
        }
    });
    let text = format!("it lies down in its rest pose; {advice}");
    Some(Note { kind: "implausible-up-axis", text })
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
            let length = bone / parent.x_axis.length();
            length.is_finite().then_some(length)
        });
        lengths.sum::<f32>()
    };
    (length(skeleton.world_matrices()) < HEAP * length(&world)).then(|| Note {
        kind: "collapsed-rest-pose",
        text: "the rest pose is a heap while the bind pose is not; `rest-pose = \"bind\"` \
               replaces it, and `--bind-pose` shows the result"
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
