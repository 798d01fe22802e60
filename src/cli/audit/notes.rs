//! Notes on a rig that converts well, but will surprise in a game.

use std::ops::Range;

use glam::Mat4;

use super::clear_texels::materials_with_holes;
use crate::batch::load::LoadedRig;
use crate::cli::described::with_description;
use crate::cli::{json, size};
use crate::diagnostic::text::quoted;
use crate::format::humanoid_v1::Role;
use crate::math::{UpAxis, widen};
use crate::runtime::humanoid::doubt::DoubtKind;
use crate::runtime::humanoid::figure::{BodyPoints, middle};
use crate::runtime::retarget::reference_pose::largest_skin;
use crate::runtime::{Clip, Pose, Rig, Skeleton};

/// Believable sizes in metres: of a humanoid, and of anything else that has a skin.
const HUMANOID_SIZES: Range<f32> = 0.25..12.0;
const OTHER_SIZES: Range<f32> = 0.01..100.0;
const USUAL_SIZE: f32 = 1.7;
/// A person's height over the way from the ankles to the shoulders.
const STATURE_PER_LEGS_AND_TRUNK: f64 = 1.3;
/// The units that files really use, in metres.
const UNITS: [f32; 6] = [0.001, 0.01, 0.0254, 0.1, 0.3048, 1.0];
/// A pose is a heap if its bones have less than this share of their length in the bind pose.
const HEAP: f32 = 0.1;
/// A humanoid stands along an axis if the cosine between the two is above this: about 25 degrees.
const ALONG_AXIS: f64 = 0.9;
/// A loop visibly jumps if its ends are further apart than these degrees, or this share of the size.
const VISIBLE_GAP_DEGREES: f32 = 5.0;
const VISIBLE_GAP_SHARE: f32 = 0.03;
/// A blob does not record its source's axis and unit, and the options refer to those.
const ASK_THE_SOURCE: &str = "check its source file to learn which option mends that";

pub(crate) struct Note {
    /// A stable name, which `docs/json.md` lists.
    pub kind: &'static str,
    pub text: String,
    pub mend: Option<Mend>,
}

/// What a rule of `rigbake.toml` can do about a note.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mend {
    /// A key and its value, in TOML.
    pub setting: String,
    /// A sentence that holds for each file with this trouble.
    pub reason: &'static str,
    /// Whether the file's settings have that key already.
    pub replaces_own: bool,
}

pub(crate) fn notes(loaded: &LoadedRig) -> Vec<Note> {
    let mut notes = skeleton_notes(loaded);
    notes.extend(clear_texels(loaded));
    notes.extend(loop_gap(loaded.owned.rig()));
    notes
}

fn clear_texels(loaded: &LoadedRig) -> Option<Note> {
    let names = materials_with_holes(loaded);
    let (first, others) = names.split_first()?;
    let subject = match others.len() {
        0 => format!("the material {} is", quoted(first)),
        more => format!("the material {} and {more} more are", quoted(first)),
    };
    let setting = |names: &[&str]| {
        let entry = |&name: &&str| {
            format!("{{ material = {}, alpha-mode = \"mask\" }}", json::text(&name.into()))
        };
        format!("material-settings = [{}]", Vec::from_iter(names.iter().map(entry)).join(", "))
    };
    let text = format!(
        "{subject} opaque, with clear texels in the image; `{}` makes them holes",
        setting(&[first])
    );
    // A new list would replace the user's own, and does not reach the materials of an outfit.
    let is_open =
        loaded.options.material_settings.is_none() && loaded.options.meshes_from.is_none();
    let mend = is_open.then(|| Mend {
        setting: setting(&names),
        reason: "These materials are opaque, but their images have clear texels. Drop this rule if those are no holes.",
        replaces_own: false,
    });
    Some(Note { kind: "clear-texels", text, mend })
}

fn loop_gap(rig: Rig<'_>) -> Option<Note> {
    let skeleton = rig.skeleton();
    let visible = VISIBLE_GAP_SHARE * size::at_rest(skeleton) / skeleton.meters_per_unit();
    let has_gap = |clip: &Clip<'_>| {
        let motion = clip.motion();
        motion.gap_degrees > VISIBLE_GAP_DEGREES || (visible > 0.0 && motion.gap_distance > visible)
    };
    let mut clips = rig.clips().filter(|clip| clip.is_looping()).filter(has_gap);
    let first = clips.next()?;
    let others = match clips.count() {
        0 => String::new(),
        more => format!(", and so do {more} more"),
    };
    let motion = first.motion();
    let text = format!(
        "the clip {} loops with a gap of {:.0}° and {:.3} units{others}; `cuts` can take a whole cycle from it",
        quoted(first.name()),
        motion.gap_degrees,
        motion.gap_distance
    );
    Some(Note { kind: "loop-gap", text, mend: None })
}

fn skeleton_notes(loaded: &LoadedRig) -> Vec<Note> {
    let rig = loaded.owned.rig();
    let skeleton = rig.skeleton();
    let mut notes = Vec::new();
    // The other notes are about the pose that the rig will have once this one is mended.
    let instead = bind_pose_instead_of_heap(rig);
    let world = instead.as_deref().unwrap_or(skeleton.world_matrices());
    notes.extend(instead.is_some().then(|| heap(loaded)));

    let figure = with_description(rig, |description| {
        let points = BodyPoints::of(&description.parts(), &|joint| widen(world[joint]));
        (points, description.role(Role::Body).doubts & DoubtKind::TrunkBesideLegs.bit() == 0)
    });
    let biped = figure.and_then(|(points, is_biped)| is_biped.then_some(points));
    let has_skin = rig.skins().len() > 0;
    if figure.is_some() || has_skin {
        notes.extend(wrong_size(skeleton, world, loaded, biped));
    }
    // A clip file often rests in its first frame, and that may well be on the floor.
    let is_clip_file = !has_skin && rig.clips().len() > 0;
    if !is_clip_file && let Some(points) = biped {
        notes.extend(wrong_up_axis(skeleton.up_axis(), loaded, &points));
    }
    notes
}

fn wrong_size(
    skeleton: Skeleton<'_>,
    world: &[Mat4],
    loaded: &LoadedRig,
    biped: Option<BodyPoints>,
) -> Option<Note> {
    let believable = if biped.is_some() { HUMANOID_SIZES } else { OTHER_SIZES };
    let meters = size::in_pose(skeleton, world);
    // A body's clip files rest in any pose, and must all get the same answer.
    let upright_meters = biped.map_or(meters, |it| stature(&it) * skeleton.meters_per_unit());
    if upright_meters == 0.0 || believable.contains(&upright_meters) {
        return None;
    }
    let (kind, fact) = ("implausible-size", format!("it {}", size::in_words(meters)));
    let Some(source) = loaded.source_space else {
        return Some(Note { kind, text: format!("{fact}; {ASK_THE_SOURCE}"), mend: None });
    };
    let source_size = meters / source.meters_per_unit as f32;
    let upright_size = upright_meters / source.meters_per_unit as f32;
    let misfit = |unit: &f32| (unit * upright_size / USUAL_SIZE).ln().abs();
    let believed = UNITS.into_iter().filter(|unit| believable.contains(&(unit * upright_size)));
    let unit = believed
        .min_by(|a, b| misfit(a).total_cmp(&misfit(b)))
        .unwrap_or(USUAL_SIZE / upright_size);
    let setting = format!("source-unit = {unit:?}");
    let text = format!("{fact}; `{setting}` makes it {:.2} m", unit * source_size);
    let reason =
        "Far too large or small by the declared unit. This guess gives about the size of a person.";
    Some(Note {
        kind,
        text,
        mend: Some(Mend { setting, reason, replaces_own: loaded.options.source_unit.is_some() }),
    })
}

/// About how tall a humanoid would stand, in the rig's units, whatever its pose.
fn stature(points: &BodyPoints) -> f32 {
    let trunk = points.shoulders().distance(middle(points.thighs));
    (STATURE_PER_LEGS_AND_TRUNK * (points.leg_length() + trunk)) as f32
}

/// Notes a humanoid whose line from the feet to the shoulders runs along another axis than the up axis.
fn wrong_up_axis(up_axis: UpAxis, loaded: &LoadedRig, points: &BodyPoints) -> Option<Note> {
    let upwards = points.upright();
    let lies_along = |axis: UpAxis| upwards.dot(axis.direction()).abs() > ALONG_AXIS;
    if !UpAxis::ALL.into_iter().any(|axis| axis != up_axis && lies_along(axis)) {
        return None;
    }
    let true_axis = loaded.source_space.map(|source| {
        // Undo what the option `up` did.
        let in_source = source.up_axis.to_y_up().transpose() * up_axis.to_y_up() * upwards;
        UpAxis::ALL.into_iter().find(|axis| in_source.dot(axis.direction()) > ALONG_AXIS)
    });
    let (advice, mend) = match true_axis {
        None => (ASK_THE_SOURCE.into(), None),
        Some(None) => {
            ("its head points along a negative axis, so no `source-up` stands it up".into(), None)
        }
        Some(Some(axis)) => {
            let setting = format!("source-up = \"{}\"", axis.to_string().to_lowercase());
            let reason = "Each lies down by its declared up axis. This one stands it up.";
            (
                format!("`{setting}` stands it up"),
                Some(Mend { setting, reason, replaces_own: loaded.options.source_up.is_some() }),
            )
        }
    };
    let text = format!("it lies down in its rest pose; {advice}");
    Some(Note { kind: "implausible-up-axis", text, mend })
}

fn heap(loaded: &LoadedRig) -> Note {
    let setting = "rest-pose = \"bind\"".to_owned();
    Note {
        kind: "collapsed-rest-pose",
        text: format!(
            "the rest pose is a heap while the bind pose is not; `{setting}` replaces it, and `--bind-pose` shows the result"
        ),
        mend: Some(Mend {
            setting,
            reason: "The rest pose of each is a heap, and its bind pose is not.",
            replaces_own: loaded.options.rest_pose.is_some(),
        }),
    }
}

/// The world matrices of the bind pose, if the rest pose is a heap beside it. Each bone is measured
/// in its parent's space, because a bind pose can stand in a space with another scale.
fn bind_pose_instead_of_heap(rig: Rig<'_>) -> Option<Vec<Mat4>> {
    let skeleton = rig.skeleton();
    let mut world = vec![Mat4::IDENTITY; skeleton.joint_count()];
    largest_skin(rig)?.bind_pose(&mut Pose::rest(skeleton), &mut world).ok()?;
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
    (length(skeleton.world_matrices()) < HEAP * length(&world)).then_some(world)
}
