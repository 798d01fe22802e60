//! `rigbake inspect`.

use serde_json::{Value, json};

use super::args::InspectArgs;
use super::inspect_humanoid::{humanoid_json, humanoid_lines};
use super::inspect_materials::{material_json, material_line};
use super::output::{self, Done};
use super::{json, load, size};
use crate::diagnostic::text::{counted, printable};
use crate::runtime::{Clip, Joint, JointIndex, Mesh, Rig, Skeleton, Skin};

/// Deeper joints are not indented further, which keeps the output linear in the joints.
const MOST_INDENTS: usize = 40;

pub(crate) fn run(args: &InspectArgs) -> Done {
    let owned = load::one(&args.file, &args.conversion)?;
    let rig = owned.rig();
    if args.json {
        return output::data(json::text(&rig_json(rig)));
    }
    let mut lines = vec![summary(rig)];
    if rig.is_rest_pose_replaced() {
        lines.push(
            "the bind pose replaces the file's rest pose; `--rest-pose file` keeps that".into(),
        );
    }
    lines.push(String::new());
    lines.extend(tree(rig.skeleton()));
    let humanoid = humanoid_lines(rig);
    if !humanoid.is_empty() {
        lines.push(String::new());
        lines.extend(humanoid);
    }
    if rig.skins().len() + rig.clips().len() + rig.meshes().len() > 0 {
        lines.push(String::new());
    }
    lines.extend(rig.skins().enumerate().map(skin_line));
    for (index, clip) in rig.clips().enumerate() {
        lines.extend([clip_line(index, clip), motion_line(clip)]);
    }
    lines.extend(rig.meshes().enumerate().map(mesh_line));
    lines.extend(morph_lines(rig));
    lines.extend(rig.materials().enumerate().map(material_line));
    output::data(lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n"))
}

pub(crate) fn summary(rig: Rig<'_>) -> String {
    let skeleton = rig.skeleton();
    let counts = [
        (skeleton.joint_count(), "joint"),
        (rig.skins().len(), "skin"),
        (rig.clips().len(), "clip"),
    ];
    let mut counts = counts.map(|(count, noun)| counted(count, noun)).join(", ");
    if rig.meshes().len() > 0 {
        counts += &format!(
            ", {}, {}",
            counted(rig.meshes().len(), "mesh"),
            counted(rig.materials().len(), "material")
        );
    }
    format!(
        "{counts}; {} up, 1 unit = {} m; {}; {} bytes",
        skeleton.up_axis(),
        skeleton.meters_per_unit(),
        size::in_words(size::at_rest(skeleton)),
        rig.as_bytes().len()
    )
}

fn tree(skeleton: Skeleton<'_>) -> Vec<String> {
    let roots = skeleton.joints().filter(|joint| joint.parent().is_none());
    // Each joint with its depth, its own prefix, and the prefix that its children continue.
    let mut pending: Vec<_> =
        roots.rev().map(|root| (root, 0, String::new(), String::new())).collect();
    let mut lines = Vec::new();
    while let Some((joint, depth, prefix, below)) = pending.pop() {
        lines.push(prefix + &joint_line(joint));
        for (from_last, child) in joint.children().rev().enumerate() {
            let (branch, stem) = if from_last == 0 { ("└ ", "  ") } else { ("├ ", "│ ") };
            let stem = if depth < MOST_INDENTS { stem } else { "" };
            pending.push((child, depth + 1, format!("{below}{branch}"), format!("{below}{stem}")));
        }
    }
    lines
}

fn joint_line(joint: Joint<'_>) -> String {
    let other = |what, text: Option<&str>| {
        text.filter(|&text| text != joint.label()).map(|text| format!("{what} {text}"))
    };
    let notes = [
        other("id", joint.id()),
        other("sid", joint.sid()),
        (!joint.is_typed_joint()).then(|| "plain node".into()),
    ];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    let notes = if notes.is_empty() { String::new() } else { format!("  ({})", notes.join(", ")) };
    format!("#{} {}{notes}", joint.index().get(), joint.label())
}

fn skin_line((index, skin): (usize, Skin<'_>)) -> String {
    let unbound = skin.slots().filter(|slot| slot.joint.is_none()).count();
    let [id, geometry, node] =
        [skin.id(), skin.geometry_id(), skin.node_name()].map(|text| text.unwrap_or("(none)"));
    format!(
        "skin #{index} {id}: {}, {unbound} unbound; geometry {geometry}, node {node}",
        counted(skin.slot_count(), "slot")
    )
}

fn clip_line(index: usize, clip: Clip<'_>) -> String {
    let looping = if clip.is_looping() { "; loops" } else { "" };
    let events: String =
        clip.events().map(|event| format!("; {} at {:.3} s", event.name, event.time)).collect();
    format!(
        "clip #{index} {}: {:.3} s from {:.3} s; {} bytes; error {:.2e} units, {:.3}°{looping}{events}",
        clip.name(),
        clip.duration(),
        clip.start(),
        clip.byte_size(),
        clip.position_error(),
        clip.angle_error_degrees()
    )
}

fn motion_line(clip: Clip<'_>) -> String {
    let motion = clip.motion();
    let joint = motion.joint.and_then(|joint| clip.skeleton().joint(joint));
    // Adding zero keeps a minus from standing before 0.000.
    let [x, y, z] = motion.velocity.to_array().map(|speed| (speed * 1e3).round() / 1e3 + 0.0);
    format!(
        "  root motion of {}: {:.3} units/s ({x:.3}, {y:.3}, {z:.3}); turns {:.1}°; gap {:.3} units, {:.1}°",
        joint.map_or("no joint", Joint::label),
        motion.velocity.length(),
        motion.turn_degrees,
        motion.gap_distance,
        motion.gap_degrees
    )
}

fn mesh_line((index, mesh): (usize, Mesh<'_>)) -> String {
    let attachment = match (mesh.skin(), mesh.joint()) {
        (Some(skin), _) => format!("skin #{skin}"),
        (None, Some(joint)) => format!("joint #{}", joint.get()),
        (None, None) => "the root matrix".into(),
    };
    let mut line = format!(
        "mesh #{index} {}: {} vertices, {}, {}; follows {attachment}",
        mesh.name(),
        mesh.vertex_count(),
        counted(mesh.triangle_count(), "triangle"),
        counted(mesh.parts().len(), "part")
    );
    if mesh.is_hidden() {
        line += "; hidden";
    }
    if mesh.is_mirrored() {
        line += "; mirrored";
    }
    if mesh.morph_targets().len() > 0 {
        line += &format!("; {}", counted(mesh.morph_targets().len(), "morph target"));
    }
    if mesh.weight_lost() > 0.0 {
        line += &format!("; a vertex lost {:.1}% of its weight", 100.0 * mesh.weight_lost());
    }
    line
}

fn morph_lines(rig: Rig<'_>) -> impl Iterator<Item = String> {
    let weights = rig.morphs().names().zip(rig.morphs().default_weights()).enumerate();
    weights.map(|(index, (name, default))| format!("morph #{index} {name}: weight {default}"))
}

fn mesh_json(mesh: Mesh<'_>) -> Value {
    json!({
        "name": mesh.name(),
        "geometry_id": mesh.geometry_id(),
        "skin": mesh.skin(),
        "joint": mesh.joint().map(JointIndex::get),
        "vertex_count": mesh.vertex_count(),
        "triangle_count": mesh.triangle_count(),
        "morphs": mesh.morph_targets().map(|target| target.weight).collect::<Value>(),
        "uv_set_count": mesh.uv_sets().len(),
        "influence_set_count": mesh.influence_sets().len(),
        "has_colors": mesh.colors().is_some(),
        "is_hidden": mesh.is_hidden(),
        "is_mirrored": mesh.is_mirrored(),
        "weight_lost": json::number(mesh.weight_lost()),
    })
}

fn rig_json(rig: Rig<'_>) -> Value {
    let skeleton = rig.skeleton();
    let joint = |joint: Joint<'_>| {
        json!({
            "sid": joint.sid(),
            "id": joint.id(),
            "name": joint.name(),
            "parent": joint.parent().map(|parent| parent.index().get()),
            "is_typed_joint": joint.is_typed_joint(),
            "local": json::matrix(joint.local_matrix()),
            "world": json::matrix(joint.world_matrix()),
        })
    };
    let skin = |skin: Skin<'_>| {
        json!({
            "id": skin.id(),
            "geometry_id": skin.geometry_id(),
            "node_name": skin.node_name(),
            "node_world": json::matrix(skin.node_world()),
            "slot_names": skin.slots().map(|slot| slot.name).collect::<Value>(),
            "joints": skin.slots().map(|slot| slot.joint.map(JointIndex::get)).collect::<Value>(),
            "inverse_bind": json::matrices(skin.inverse_bind_matrices()),
            "bind_shape": json::matrix(skin.bind_shape()),
        })
    };
    let morph = |(name, &weight)| json!({ "name": name, "default_weight": json::number(weight) });
    json!({
        "format_version": rig.format_version(),
        "fingerprint": format!("{:016x}", skeleton.fingerprint()),
        "up_axis": skeleton.up_axis().to_string(),
        "meters_per_unit": json::number(skeleton.meters_per_unit()),
        "size_in_meters": json::number(size::at_rest(skeleton)),
        "is_rest_pose_replaced": rig.is_rest_pose_replaced(),
        "joints": skeleton.joints().map(joint).collect::<Value>(),
        "humanoid": humanoid_json(rig),
        "morphs": rig.morphs().names().zip(rig.morphs().default_weights()).map(morph).collect::<Value>(),
        "skins": rig.skins().map(skin).collect::<Value>(),
        "clips": rig.clips().map(json::clip).collect::<Value>(),
    "meshes": rig.meshes().map(mesh_json).collect::<Value>(),
    "materials": rig.materials().map(material_json).collect::<Value>(),
    })
}
