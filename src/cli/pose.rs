//! `rigbake pose`, through the public runtime API alone.

use std::path::Path;

use glam::{Mat4, Vec3};
use serde::Serialize;
use serde_json::{Value, json};

use super::args::{Conversion, PoseArgs, Posing};
use super::output::{self, Done};
use super::transfer::{self, Moment};
use super::{bind_pose, choose, json, load};
use crate::batch::kinds::is_blob;
use crate::diagnostic::limits;
use crate::diagnostic::text::{printable, quoted};
use crate::runtime::{
    Joint, Kernel, Mesh, MeshPart, Playback, Pose, PoseError, Reach, Rig, Skeleton, TwoBoneIk,
    WorldPose,
};

pub(crate) struct Posed {
    pub world: Vec<Mat4>,
    pub morph_weights: Vec<f32>,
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
    let Posed { world, morph_weights, binding, .. } =
        pose(rig, &args.file, &args.posing, &args.conversion)?;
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
    let posed = json!({ "world": json::matrices(&world), "palettes": palettes, "morph_weights": json::vector(&morph_weights), "binding": binding });
    if args.vertices && rig.meshes().len() == 0 {
        let cause = if is_blob(&args.file) {
            "bake its source with --meshes"
        } else {
            "none is skinned or hangs from a joint"
        };
        output::note(format_args!("note: {} has no meshes; {cause}", args.file.display()));
    }
    if !args.vertices {
        return output::data(json::text(&posed));
    }
    let elements = rig.meshes().map(|mesh| mesh.vertex_count() + mesh.triangle_count()).sum();
    limits::POSED_ELEMENTS
        .check(elements, None)
        .map_err(|fault| output::fail_with(fault.locate(&args.file, &[])))?;
    // The meshes are printed one by one, as the object's last field, so that only one is in memory.
    let start = json::text(&posed);
    output::part(format_args!("{},\"meshes\":[", &start[..start.len() - 1]))?;
    for (number, mesh) in rig.meshes().enumerate() {
        let separator = if number == 0 { "" } else { "," };
        output::part(format_args!(
            "{separator}{}",
            mesh_json(mesh, &world, &morph_weights).map_err(output::fail)?
        ))?;
    }
    output::data("]}")
}

/// A mesh's positions and normals in a pose.
pub(crate) fn skinned(
    mesh: Mesh<'_>,
    world: &[Mat4],
    morph_weights: &[f32],
) -> Result<[Vec<[f32; 3]>; 2], PoseError> {
    let mut palette = vec![Mat4::IDENTITY; mesh.slot_count()];
    mesh.palette(Mat4::IDENTITY, world, &mut palette)?;
    let mut positions = vec![[0.0; 3]; mesh.vertex_count()];
    let mut normals = positions.clone();
    mesh.morph_and_skin_vertices(morph_weights, &palette, &mut positions, &mut normals)?;
    Ok([positions, normals])
}

/// A posed mesh as JSON text. It holds only numbers, so nothing needs escaping.
fn mesh_json(
    mesh: Mesh<'_>,
    world: &[Mat4],
    morph_weights: &[f32],
) -> Result<String, Box<dyn std::error::Error>> {
    #[derive(Serialize)]
    struct PosedMesh<'m> {
        positions: Vec<[f32; 3]>,
        normals: Vec<[f32; 3]>,
        uvs: Option<&'m [[f32; 2]]>,
        parts: Vec<PosedPart>,
    }
    #[derive(Serialize)]
    struct PosedPart {
        material: Option<usize>,
        indices: Vec<u32>,
    }

    let [positions, normals] = skinned(mesh, world, morph_weights)?;
    let part = |part: MeshPart| PosedPart {
        material: part.material,
        indices: mesh.indices().slice(part.indices).iter().collect(),
    };
    let (uvs, parts) = (mesh.uv_sets().next(), mesh.parts().map(part).collect());
    Ok(serde_json::to_string(&PosedMesh { positions, normals, uvs, parts })?)
}

pub(crate) fn pose(
    rig: Rig<'_>,
    path: &Path,
    posing: &Posing,
    conversion: &Conversion,
) -> Done<Posed> {
    let skeleton = rig.skeleton();
    let mut pose = Pose::rest(skeleton);
    let mut posed = Posed {
        world: vec![Mat4::IDENTITY; skeleton.joint_count()],
        morph_weights: rig.morphs().default_weights().to_vec(),
        caption: "rest pose".into(),
        binding: None,
    };
    if posing.bind_pose == Some(None) {
        // Without any skin, this gives the error that says so.
        choose::skin(rig, "#0")?;
        bind_pose::of_every_skin(rig, &mut pose).map_err(output::fail)?;
        posed.caption = "bind pose".into();
    }
    if let Some(Some(wanted)) = &posing.bind_pose {
        let skin = choose::skin(rig, wanted)?;
        skin.bind_pose(&mut pose, &mut posed.world).map_err(output::fail)?;
        posed.caption = format!("bind pose of {}", skin.id().unwrap_or(wanted));
    }
    if posing.clip.is_some() || posing.from.is_some() {
        let other = posing.from.as_ref().map(|path| load::one(path, conversion)).transpose()?;
        let source = other.as_ref().map_or(rig, |other| other.rig());
        let clip = choose::clip(source, posing.clip.as_deref().unwrap_or("#0"))?;
        let (time, playback) = (
            posing.time.unwrap_or(0.0),
            if posing.is_looped { Playback::Loop } else { Playback::Clamp },
        );
        if let Some(from) = &posing.from {
            let moment = Moment { source, path: from, clip, time, playback };
            posed.binding = Some(transfer::play(&moment, rig, path, posing, &mut pose)?);
        } else {
            clip.sample(time, playback, &mut pose).map_err(output::fail)?;
        }
        rig.morphs()
            .sample(clip, time, playback, &mut posed.morph_weights)
            .map_err(output::fail)?;
        posed.caption = format!("{} at {time} s", clip.name());
    }
    for (wanted, turn) in &posing.rotate {
        pose.rotate(choose::joint(skeleton, wanted)?.index(), *turn).map_err(output::fail)?;
        posed.caption += &format!(", {wanted} turned");
    }
    for (wanted, target) in &posing.reach {
        reach(skeleton, wanted, *target, &mut pose)?;
        posed.caption += &format!(", {wanted} reaching");
    }
    pose.to_world(skeleton, &mut posed.world).map_err(output::fail)?;
    Ok(posed)
}

/// Bends a joint's parent and grandparent to bring it to a world position.
fn reach(skeleton: Skeleton<'_>, wanted: &str, target: Vec3, pose: &mut Pose<'_>) -> Done {
    let end = choose::joint(skeleton, wanted)?;
    let Some((middle, root)) = end.parent().and_then(|middle| Some((middle, middle.parent()?)))
    else {
        return Err(output::fail(format_args!(
            "--reach: joint {} has no grandparent to bend",
            quoted(wanted)
        )));
    };
    let mut world = WorldPose::rest(skeleton);
    world.update(skeleton, pose, Mat4::IDENTITY).map_err(output::fail)?;
    let limb = TwoBoneIk::new(skeleton, root.index(), middle.index(), end.index())
        .map_err(output::fail)?;
    limb.solve(pose, &world, Reach::to(target)).map_err(output::fail)
}
