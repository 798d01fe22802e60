//! The bone map of a VRM avatar or clip, which says which node is which part of a humanoid.

use glam::DVec3;

use super::json::JsonObject;
use crate::model::DeclaredHumanoid;
use crate::runtime::humanoid::{BodyPart, BodySide};

const FINGER_NAMES: [&str; 5] = ["Thumb", "Index", "Middle", "Ring", "Little"];
const FINGER_BONES: [&str; 3] = ["Proximal", "Intermediate", "Distal"];
/// Version 1 renamed these.
const THUMB_BONES: [&str; 3] = ["Metacarpal", "Proximal", "Distal"];

/// Its parts have nodes of the file in place of joints. What is broken in the map is passed over.
pub(super) fn bone_map(root: &JsonObject<'_>) -> Option<DeclaredHumanoid> {
    let extensions = root.object("extensions").ok()?;
    let name =
        ["VRMC_vrm", "VRMC_vrm_animation", "VRM"].into_iter().find(|it| extensions.has(it))?;
    let humanoid = extensions.object(name).ok()?.object("humanoid").ok()?;
    if name == "VRM" {
        let bones: Vec<_> = humanoid.list("humanBones").ok()?.iter().flatten().collect();
        let node_of = |name: &str| {
            let bone = bones.iter().find(|bone| bone.text("bone").is_some_and(|own| own == name));
            bone?.whole("node").ok()?
        };
        return Some(DeclaredHumanoid {
            parts: parts(&node_of, FINGER_BONES),
            forward: DVec3::NEG_Z,
        });
    }
    let bones = humanoid.object("humanBones").ok()?;
    let node_of = |name: &str| bones.object(name).ok()?.whole("node").ok()?;
    Some(DeclaredHumanoid { parts: parts(&node_of, THUMB_BONES), forward: DVec3::Z })
}

/// A part of a limb that the map lacks is one that the body lacks. The trunk's are then searched for.
fn parts(
    node_of: &dyn Fn(&str) -> Option<usize>,
    thumb_bones: [&str; 3],
) -> Vec<(BodyPart, Option<usize>)> {
    let mut parts = vec![
        (BodyPart::Hips, node_of("hips")),
        (BodyPart::Chest, node_of("upperChest").or_else(|| node_of("chest"))),
        (BodyPart::Neck, node_of("neck")),
        (BodyPart::Head, node_of("head")),
    ];
    parts.retain(|(_, node)| node.is_some());
    for (side, prefix) in [(BodySide::Left, "left"), (BodySide::Right, "right")] {
        let limbs = [
            (BodyPart::Collar(side), "Shoulder"),
            (BodyPart::UpperArm(side), "UpperArm"),
            (BodyPart::Forearm(side), "LowerArm"),
            (BodyPart::Hand(side), "Hand"),
            (BodyPart::Thigh(side), "UpperLeg"),
            (BodyPart::Shin(side), "LowerLeg"),
            (BodyPart::Foot(side), "Foot"),
            (BodyPart::Toes(side), "Toes"),
        ];
        parts.extend(limbs.map(|(part, name)| (part, node_of(&format!("{prefix}{name}")))));
        for (finger, name) in (0..).zip(FINGER_NAMES) {
            for (joint, bone) in (0..).zip(if finger == 0 { thumb_bones } else { FINGER_BONES }) {
                let node = node_of(&format!("{prefix}{name}{bone}"));
                parts.push((BodyPart::Finger(side, finger, joint), node));
            }
        }
    }
    parts
}
