//! `rigbake pose`, through the public runtime API alone.

use glam::Mat4;
use serde_json::{Value, json};

use super::args::{Conversion, PoseArgs, Posing};
use super::output::{self, Done};
use super::{json, load};
use crate::batch::kinds::is_blob;
use crate::diagnostic::text::{printable, quoted};
use crate::runtime::{
    Binding, Clip, Joint, JointIndex, Kernel, Mesh, MeshPart, Playback, Pose, PoseError, Rig,
    Skeleton,
};

pub(crate) struct Posed {
    pub world: Vec<Mat4>,
    /// What the pose is, in words.
    pub caption: String,
    /// How another file's clip was bound.
    binding: Option<Value>,
}

pub(crate) fn run(args: &PoseArgs) -> Done {
    let kernel = if args.posing.portable { Kernel::Portable } else { Kernel::Auto };
    let conversion = args.conversion.with_meshes_if(args.vertices && !is_blob(&args.file));
    let owned = load::one(&args.file, &conversion)?.with_kernel(kernel);
    let rig = owned.rig();
    let Posed { world, binding, .. } = pose(rig, &args.posing, &args.conversion)?;
    if !args.json {
        let line = |(joint, world): (Joint<'_>, &Mat4)| {
            let [x, y, z, _] = world.w_axis.to_array();
            format!(
                "{x:12.5} {y:12.5} {z:12.5}  #{} {}",
                joint.index().get(),
                printable(joint.label())
            )
        };
        return output::data(
            rig.skeleton().joints().zip(&world).map(line).collect::<Vec<_>>().join("\n"),
        );
    }
    let mut palettes = Vec::new();
    for skin in rig.skins() {
        let mut palette = vec![Mat4::IDENTITY; skin.slot_count()];
        skin.palette(&world, &mut palette).map_err(output::fail)?;
        palettes.push(json::matrices(&palette));
    }
    let mut posed =
        json!({ "world": json::matrices(&world), "palettes": palettes, "binding": binding });
    if args.vertices {
        posed["meshes"] = rig
            .meshes()
            .map(|mesh| mesh_json(mesh, &world))
            .collect::<Result<Value, _>>()
            .map_err(output::fail)?;
    }
    output::data(json::text(&posed))
}

/// A mesh's positions and normals in a pose.
pub(crate) fn skinned(mesh: Mesh<'_>, world: &[Mat4]) -> Result<[Vec<[f32; 3]>; 2], PoseError> {
    let mut palette = vec![Mat4::IDENTITY; mesh.slot_count()];
    mesh.palette(Mat4::IDENTITY, world, &mut palette)?;
    let mut positions = vec![[0.0; 3]; mesh.vertex_count()];
    let mut normals = positions.clone();
    mesh.skin_vertices(&palette, &mut positions, &mut normals)?;
    Ok([positions, normals])
}

fn mesh_json(mesh: Mesh<'_>, world: &[Mat4]) -> Result<Value, PoseError> {
    let [positions, normals] = skinned(mesh, world)?;
    let part = |part: MeshPart| json!({ "material": part.material, "indices": mesh.indices().slice(part.indices).iter().collect::<Value>() });
    Ok(json!({
        "positions": json::vectors(&positions),
        "normals": json::vectors(&normals),
        "uvs": mesh.uv_sets().next().map(json::vectors),
        "parts": mesh.parts().map(part).collect::<Value>(),
    }))
}

pub(crate) fn pose(rig: Rig<'_>, posing: &Posing, conversion: &Conversion) -> Done<Posed> {
    let skeleton = rig.skeleton();
    let mut pose = Pose::rest(skeleton);
    let mut posed = Posed {
        world: vec![Mat4::IDENTITY; skeleton.joint_count()],
        caption: "rest pose".into(),
        binding: None,
    };
    if let Some(wanted) = &posing.bind_pose {
        let names = rig.skins().map(|skin| skin.id().unwrap_or_default());
        let skin =
            choose("skin", wanted, |index| rig.skin(index), |name| rig.find_skin(name), names)?;
        skin.bind_pose(&mut pose, &mut posed.world).map_err(output::fail)?;
        posed.caption = format!("bind pose of {}", skin.id().unwrap_or(wanted));
    }
    if posing.clip.is_some() || posing.from.is_some() {
        let other = posing.from.as_ref().map(|path| load::one(path, conversion)).transpose()?;
        let source = other.as_ref().map_or(rig, |other| other.rig());
        let (wanted, names) =
            (posing.clip.as_deref().unwrap_or("#0"), source.clips().map(Clip::name));
        let clip = choose(
            "clip",
            wanted,
            |index| source.clip(index),
            |name| source.find_clip(name),
            names,
        )?;
        let (time, playback) = (
            posing.time.unwrap_or(0.0),
            if posing.is_looped { Playback::Loop } else { Playback::Clamp },
        );
        if other.is_some() {
            let (binding, description) = bind(source.skeleton(), skeleton, posing.match_size)?;
            binding.sample(clip, time, playback, &mut pose).map_err(output::fail)?;
            posed.binding = Some(description);
        } else {
            clip.sample(time, playback, &mut pose).map_err(output::fail)?;
        }
        posed.caption = format!("{} at {time} s", clip.name());
    }
    for (wanted, turn) in &posing.rotate {
        let at = |index| skeleton.joint_at(index).map(Joint::index);
        let joint = choose(
            "joint",
            wanted,
            at,
            |name| skeleton.find(name),
            skeleton.joints().map(Joint::label),
        )?;
        pose.rotate(joint, *turn).map_err(output::fail)?;
        posed.caption += &format!(", {wanted} turned");
    }
    pose.to_world(skeleton, &mut posed.world).map_err(output::fail)?;
    Ok(posed)
}

/// Finds what `#index` or a name means, or says what there is.
fn choose<'n, T>(
    noun: &str,
    wanted: &str,
    by_index: impl Fn(usize) -> Option<T>,
    by_name: impl Fn(&str) -> Option<T>,
    names: impl Iterator<Item = &'n str>,
) -> Done<T> {
    let index = wanted.strip_prefix('#').and_then(|digits| digits.parse().ok());
    index.and_then(by_index).or_else(|| by_name(wanted)).ok_or_else(|| {
        output::fail(format_args!(
            "there is no {noun} {}; the rig has: {} (give a name or '#index')",
            quoted(wanted),
            listed(&names.collect::<Vec<_>>())
        ))
    })
}

/// The first few names, for a message.
pub(crate) fn listed(names: &[&str]) -> String {
    const SHOWN: usize = 12;
    match names.split_at_checked(SHOWN) {
        _ if names.is_empty() => "none".into(),
        Some((shown, more @ [_, ..])) => format!("{} and {} more", shown.join(", "), more.len()),
        _ => names.join(", "),
    }
}

pub(crate) fn labels<'a>(
    skeleton: Skeleton<'a>,
    joints: impl Iterator<Item = JointIndex>,
) -> Vec<&'a str> {
    joints.filter_map(|joint| skeleton.joint(joint)).map(Joint::label).collect()
}

/// Binds two skeletons, and says on stderr how well they match.
fn bind(
    source: Skeleton<'_>,
    target: Skeleton<'_>,
    match_size: bool,
) -> Done<(Binding<'static>, Value)> {
    let mut binding = Binding::new(source, target);
    let (unused, undriven) = (
        labels(source, binding.unmatched_source_joints()),
        labels(target, binding.unmatched_target_joints()),
    );
    let (matched, ratio) = (source.joint_count() - unused.len(), binding.bone_length_ratio());
    if matched == 0 {
        return Err(output::fail("no joint of the clip's skeleton matches one of this rig"));
    }
    let shown = ratio.map_or("unknown".into(), |ratio| format!("{ratio:.3}"));
    output::note(format_args!(
        "matched {matched} of {} joints; bone length ratio {shown}",
        source.joint_count()
    ));
    for (names, what) in [(&unused, "in the clip's file"), (&undriven, "in this rig")] {
        if !names.is_empty() {
            output::note(format_args!("unmatched {what}: {}", listed(names)));
        }
    }
    match ratio {
        Some(ratio) if match_size => binding.set_translation_scale(ratio).map_err(output::fail)?,
        Some(ratio) if !(0.8..1.25).contains(&ratio) => {
            output::note("warning: the skeletons differ in size; --match-size scales the clip")
        }
        _ => {}
    }
    if source.up_axis() != target.up_axis() {
        let (source, target) = (source.up_axis(), target.up_axis());
        output::note(format_args!(
            "warning: the clip is {source} up and the rig is {target} up; bake both with one --up"
        ));
    }
    let description = json!({
        "matched": matched,
        "unmatched_source_joints": unused,
        "unmatched_target_joints": undriven,
        "bone_length_ratio": ratio.map(json::number),
    });
    Ok((binding, description))
}
