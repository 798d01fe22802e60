//! Turns another file's clips into clips of a body's model.

use glam::{DAffine3, DVec3};

use super::facing;
use super::frames::{self, Frame, Tolerance};
use super::planting::Planter;
use crate::format::motion_v1::{LEAVES_TRAVEL, LEAVES_TURN, TAKES_HEIGHT};
use crate::math::Decomposed;
use crate::model::{
    Channel, ClipOrigin, Curve, Element, ElementKind, Interpolation, KeyKind, Model,
    NEGLIGIBLE_SHEAR, RawClip, RawEvent, RootMotionChoice, to_rows,
};
use crate::runtime::humanoid::describe::{OwnedDescription, guess};
use crate::runtime::humanoid::description::Description;
use crate::runtime::{Clip, PoseError, Rig, Transfer};

/// A clip as the body plays it.
pub(crate) struct MovedClip {
    clip: RawClip,
    /// By a joint's position in the body's rig.
    joints: Vec<(usize, Curve)>,
    /// By a morph weight's number.
    weights: Vec<(usize, Curve)>,
}

/// How the clips of one skeleton reach a body.
pub(crate) struct ClipRoute<'a> {
    pub transfer: Transfer,
    stored: Option<Description<'a>>,
    /// For a blob that does not describe its humanoid.
    guessed: Option<OwnedDescription>,
}

impl<'a> ClipRoute<'a> {
    pub(crate) fn new(
        source: Rig<'a>,
        body: Rig<'_>,
        pairs: &[(&str, &str)],
    ) -> Result<Self, PoseError> {
        let section = source.skeleton().humanoid;
        Ok(Self {
            transfer: Transfer::new(source, body, pairs)?,
            stored: section.and_then(Description::stored),
            guessed: if section.is_none() { guess(source) } else { None },
        })
    }
}

/// Plays another file's clip on `body`. A humanoid's is made to face as the body does, and has its
/// feet planted if it is retargeted.
pub(crate) fn moved(
    route: &ClipRoute<'_>,
    body: Rig<'_>,
    clip: Clip<'_>,
    tolerance: Tolerance,
) -> MovedClip {
    let (transfer, skeleton) = (&route.transfer, body.skeleton());
    let mut frames = frames::sample(transfer, clip, skeleton, tolerance);
    let mut settings = settings_of(clip);
    if let Some(figure) = skeleton.humanoid.and_then(Description::stored) {
        match route.stored.or(route.guessed.as_ref().map(|it| it.view())) {
            Some(source) if transfer.is_retargeted() => {
                Planter::new(source, figure, skeleton).plant(clip, &mut frames);
            }
            Some(source) => {
                settings.turn_degrees =
                    facing::turn_degrees([source, figure], clip, skeleton, &frames[0]);
            }
            None => {}
        }
    }
    let curve = |joint| {
        let rest = Decomposed::from_f32(skeleton.rest_components(joint));
        Some((joint, joint_curve(&frames, joint, &rest)?))
    };
    let joints = (0..skeleton.joint_count()).filter_map(curve).collect();

    let mut weights = Vec::new();
    body.morphs().each_track(clip, &mut |weight, keys| {
        let [times, values] = [0, 1].map(|at| keys.iter().map(|key| f64::from(key[at])).collect());
        let curve = linear(KeyKind::Numbers, times, values);
        // A blob from elsewhere can hold any numbers.
        if curve.times.is_sorted()
            && curve.times.iter().all(|it| it.is_finite())
            && !keys.is_empty()
        {
            weights.push((weight, curve));
        }
    });
    MovedClip { clip: settings, joints, weights }
}

/// A clip without channels, with the length, events and choices that another file gave it.
fn settings_of(clip: Clip<'_>) -> RawClip {
    let has = |flag| clip.motion_record().is_some_and(|record| record.course.has(flag));
    let events = clip.events().map(|it| RawEvent { name: it.name.into(), time: it.time.into() });
    RawClip {
        end: clip.duration().into(),
        is_kept_if_still: true,
        is_looping: clip.is_looping(),
        events: events.collect(),
        root_motion: RootMotionChoice {
            joint: None,
            leaves_travel: has(LEAVES_TRAVEL),
            leaves_turn: has(LEAVES_TURN),
            takes_height: has(TAKES_HEIGHT),
        },
        ..RawClip::default()
    }
}

/// It is `None` for a joint that stays at rest.
fn joint_curve(frames: &[Frame], joint: usize, rest: &Decomposed) -> Option<Curve> {
    let first = frames[0].locals[joint].to_numbers();
    let moves = frames.iter().any(|frame| frame.locals[joint].to_numbers() != first);
    if !moves && first == rest.to_numbers() {
        return None;
    }
    let keys = if moves { frames } else { &frames[..1] };
    let rows = |frame: &Frame| {
        let mut local = frame.locals[joint];
        local.rotation = local.rotation.normalize();
        if local.shear.abs().max_element() < NEGLIGIBLE_SHEAR {
            local.shear = DVec3::ZERO;
        }
        to_rows(local.to_affine())
    };
    let times = keys.iter().map(|frame| frame.time.into()).collect();
    Some(linear(KeyKind::Matrix, times, keys.iter().flat_map(rows).collect()))
}

fn linear(kind: KeyKind, times: Vec<f64>, values: Vec<f64>) -> Curve {
    let width = if kind == KeyKind::Matrix { ElementKind::Matrix.value_count() } else { 1 };
    let interpolations = vec![Interpolation::Linear; times.len()];
    Curve { kind, times, width, values, interpolations, handles: Vec::new() }
}

/// Appends a clip. `order` has the model's joint for each position in the body's rig.
pub(crate) fn add(
    model: &mut Model,
    order: &[usize],
    name: String,
    origin: ClipOrigin,
    moved: MovedClip,
) {
    let first_stack = *model.added_stacks.get_or_insert_with(|| {
        let first = model.stacks.len();
        let identity = Element::new(ElementKind::Matrix, &to_rows(DAffine3::IDENTITY));
        model.stacks.resize(first + order.len(), vec![identity]);
        first
    });
    let joints = moved.joints.into_iter().map(|(joint, curve)| (first_stack + order[joint], curve));
    let weights = moved.weights.into_iter();
    let weights =
        weights.map(|(weight, curve)| (model.surfaces.morph_weights[weight].stack, curve));
    let first_channel = model.channels.len();
    model
        .channels
        .extend(joints.chain(weights).map(|(stack, curve)| Channel::plain(stack, 0, curve, None)));
    let channels = (first_channel..model.channels.len()).collect();
    model.clips.push(RawClip { name, origin: Some(origin), channels, ..moved.clip });
}
