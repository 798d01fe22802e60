//! The section that describes a humanoid, with the user's corrections.

use bytemuck::Zeroable;
use glam::DAffine3;

use super::skeleton::breadth_first;
use super::writer::{BlobWriter, plain};
use crate::diagnostic::text::{listed, quoted};
use crate::diagnostic::{Code, Finding};
use crate::format::humanoid_v1::{HumanoidFacts, HumanoidSection, NOT_HUMANOID, RoleRecord};
use crate::format::plain::Plain;
use crate::model::Model;
use crate::options::Options;
use crate::runtime::humanoid::BodyPart;
use crate::runtime::humanoid::describe::{Corrections, OwnedDescription, describe};
use crate::runtime::{Joint, Rig, Skeleton};

/// Writes the section, if the skeleton, skins and clips that the writer holds are a humanoid's.
/// `neutral` has the world matrices of the neutral pose that the options name.
pub(crate) fn write(
    model: &Model,
    options: &Options,
    neutral: Option<Vec<DAffine3>>,
    writer: &mut BlobWriter,
) -> Result<(), Finding> {
    if options.humanoid == Some(false) {
        return write_refusal(writer);
    }
    let description = writer.view(|rig| {
        let corrections = parts_and_forward(model, options, rig.skeleton())?;
        let corrections = Corrections { neutral, ..corrections };
        if let Some(description) = as_declared(model, rig, &corrections) {
            return Ok(Some(description));
        }
        let description = describe(rig, &corrections);
        description.as_ref().map_or(Ok(()), |it| check(it, &corrections, rig.skeleton()))?;
        Ok(description)
    })?;
    let is_corrected = options.body_parts.as_ref().is_some_and(|parts| !parts.is_empty())
        || options.humanoid == Some(true)
        || options.neutral_pose.is_some()
        || options.source_forward.is_some();
    match description {
        Some(description) => write_description(&description, writer),
        None if is_corrected => {
            let message = "the settings are for a humanoid, but none was found: name both upper arms, \
                           forearms, thighs and shins in `body-parts`, or set `humanoid = false`";
            Err(Finding::new(Code::BadOption, None, message))
        }
        None => Ok(()),
    }
}

/// The description by what the source declares, under the user's corrections. A declaration that
/// cannot hold gives none, and is no error.
fn as_declared(model: &Model, rig: Rig<'_>, given: &Corrections) -> Option<OwnedDescription> {
    let declared = model.declared_humanoid.as_ref()?;
    let order = breadth_first(&model.joints);
    let mut parts = Vec::new();
    for &(part, joint) in &declared.parts {
        let position = order.iter().position(|&other| Some(other) == joint);
        let overrules = |&(other_part, other): &(BodyPart, Option<usize>)| {
            other_part == part || (other.is_some() && other == position)
        };
        if !given.parts.iter().any(overrules) {
            parts.push((part, position));
        }
    }
    parts.extend(&given.parts);
    let forward = given.forward.or(Some(model.space.direction(declared.forward)));
    let all = Corrections { parts, forward, neutral: given.neutral.clone() };
    describe(rig, &all).filter(|found| check(found, &all, rig.skeleton()).is_ok())
}

/// Refuses corrections that cannot hold.
fn check(
    found: &OwnedDescription,
    given: &Corrections,
    skeleton: Skeleton<'_>,
) -> Result<(), Finding> {
    let wrong = |message: String| Err(Finding::new(Code::BadOption, None, message));
    let parts = found.view().parts();
    let is_trunk = |part| matches!(part, BodyPart::Hips | BodyPart::Chest | BodyPart::Neck);
    for &(part, joint) in &given.parts {
        let is_rival = |&other: &BodyPart| other != part && !(is_trunk(part) && is_trunk(other));
        if let Some(joint) = joint.and_then(|joint| skeleton.joint_at(joint))
            && let Some(other) =
                BodyPart::all().filter(is_rival).find(|&it| parts.get(it) == Some(joint.position()))
        {
            let name = quoted(joint.label());
            return wrong(format!(
                "`body-parts` gives {name} as {part}, but that is {other} too; give {other} another joint, or \"\""
            ));
        }
    }
    let is_upwards =
        |role: &RoleRecord| given.forward.is_some_and(|it| it.as_vec3().dot(role.up.into()) != 0.0);
    if found.facts.roles.iter().all(is_upwards) {
        return wrong("`source-forward` names the axis that the figure stands along".into());
    }
    Ok(())
}

/// Like [`write`], for a trial blob with one clip, which may lack that of the neutral pose.
pub(super) fn write_for_trial(
    model: &Model,
    options: &Options,
    writer: &mut BlobWriter,
) -> Result<(), Finding> {
    if options.humanoid == Some(false) {
        return write_refusal(writer);
    }
    let description = writer.view(|rig| {
        let corrections = parts_and_forward(model, options, rig.skeleton())?;
        Ok(as_declared(model, rig, &corrections).or_else(|| describe(rig, &corrections)))
    })?;
    description.map_or(Ok(()), |description| write_description(&description, writer))
}

fn write_description(found: &OwnedDescription, writer: &mut BlobWriter) -> Result<(), Finding> {
    let (framed, joints) = (plain(&found.framed), plain(&found.joints));
    writer.add(&HumanoidSection { facts: Plain(found.facts), framed, joints })
}

/// Without a section, the runtime would look for a humanoid itself.
fn write_refusal(writer: &mut BlobWriter) -> Result<(), Finding> {
    let facts = Plain(HumanoidFacts { flags: NOT_HUMANOID, ..Zeroable::zeroed() });
    writer.add(&HumanoidSection { facts, framed: &[], joints: &[] })
}

fn parts_and_forward(
    model: &Model,
    options: &Options,
    skeleton: Skeleton<'_>,
) -> Result<Corrections, Finding> {
    let mut parts = Vec::new();
    for (&part, name) in options.body_parts.iter().flatten() {
        let joint = if name.is_empty() { None } else { Some(joint_of(part, name, skeleton)?) };
        parts.push((part, joint));
    }
    let forward = options.source_forward.map(|axis| model.space.direction(axis.direction()));
    Ok(Corrections { parts, neutral: None, forward })
}

fn joint_of(part: BodyPart, name: &str, skeleton: Skeleton<'_>) -> Result<usize, Finding> {
    skeleton.find_loosely(name).map(|joint| joint.get()).ok_or_else(|| {
        let joints = listed(&Vec::from_iter(skeleton.joints().map(Joint::label)));
        let message = format!(
            "`body-parts` gives {} as {part}, but there is no such joint; the rig has: {joints} \
             (`rigbake inspect --no-humanoid` shows all)",
            quoted(name)
        );
        Finding::new(Code::BadOption, None, message)
    })
}
