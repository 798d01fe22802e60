//! What `inspect` says of a humanoid.

use glam::Vec3;
use serde_json::{Map, Value, json};

use super::described::{doubt_lines, doubts, parts, with_description};
use super::json;
use crate::format::humanoid_v1::{NeutralSource, Role, RoleRecord};
use crate::runtime::Rig;
use crate::runtime::humanoid::description::Description;
use crate::runtime::humanoid::{BodyPart, Doubt};

/// Each source of a neutral pose, with its words for JSON and for people.
const NEUTRAL_SOURCES: [(NeutralSource, &str, &str); 4] = [
    (NeutralSource::BindPose, "bind", "the bind pose"),
    (NeutralSource::RestPose, "rest", "the rest pose"),
    (NeutralSource::FirstFrame, "first-frame", "the first frame"),
    (NeutralSource::Given, "given", "given by `neutral-pose`"),
];

fn neutral_words(description: Description<'_>) -> Option<(&'static str, &'static str)> {
    let found = NEUTRAL_SOURCES.iter().find(|entry| entry.0 as u16 == description.facts.neutral);
    found.map(|&(_, key, words)| (key, words))
}

/// Such as `-Z`.
fn axis_name(direction: [f32; 3]) -> String {
    let axis = Vec3::from(direction).abs().max_position();
    format!("{}{}", if direction[axis] < 0.0 { '-' } else { '+' }, ['X', 'Y', 'Z'][axis])
}

fn role_words(role: &RoleRecord) -> String {
    let [up, forward] = [role.up, role.forward].map(axis_name);
    let RoleRecord { leg_length, ankle_height, .. } = role;
    format!(
        "up {up}, forward {forward}; leg length {leg_length:.3}, ankle height {ankle_height:.3}"
    )
}

pub(super) fn humanoid_lines(rig: Rig<'_>) -> Vec<String> {
    let lines = with_description(rig, |description| {
        let [body, clips] = [Role::Body, Role::Clips].map(|it| role_words(description.role(it)));
        let mut lines = vec![format!("humanoid: {body}")];
        if rig.clips().len() > 0 && clips != body {
            lines.push(format!("  in its clips: {clips}"));
        }
        let neutral = neutral_words(description).map_or("none", |(_, words)| words);
        lines.push(format!("  neutral pose: {neutral}"));
        for (part, joint) in parts(description) {
            let label = rig.skeleton().joint_at(joint).map_or("", |joint| joint.label());
            lines.push(format!("  {part}: #{joint} {label}"));
        }
        lines.extend(doubt_lines(rig, description).iter().map(|line| format!("  {line}")));
        lines
    });
    match lines {
        Some(lines) => lines,
        None if rig.skeleton().humanoid.is_some() => {
            vec!["no humanoid, as its settings say".into()]
        }
        None => Vec::new(),
    }
}

pub(super) fn humanoid_json(rig: Rig<'_>) -> Option<Value> {
    let role = |role: &RoleRecord| {
        json!({
            "up": axis_name(role.up),
            "forward": axis_name(role.forward),
            "leg_length": json::number(role.leg_length),
            "ankle_height": json::number(role.ankle_height),
        })
    };
    let part = |(part, joint): (BodyPart, usize)| (part.to_string(), joint.into());
    let doubt = |doubt: Doubt| json!({ "text": doubt.to_string(), "is_about_clips": doubt.is_about_clip() });
    with_description(rig, |description| {
        json!({
            "parts": parts(description).map(part).collect::<Map<_, _>>(),
            "neutral_pose": neutral_words(description).map(|(key, _)| key),
            "as_body": role(description.role(Role::Body)),
            "in_clips": (rig.clips().len() > 0).then(|| role(description.role(Role::Clips))),
            "doubts": doubts(rig, description).map(doubt).collect::<Value>(),
        })
    })
}
