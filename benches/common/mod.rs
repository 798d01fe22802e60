//! What both benchmarks share: generated rigs, and the switch for a brief run.

use std::fmt::Write;

use rigbake::glam::{Mat4, Quat, Vec3};

/// A count of rounds or the size of an input. With `BRIEF` set it is a hundredth, rounded up: such
/// a run shows that the benchmark works, and its times mean nothing.
pub(crate) fn scaled(full: usize) -> usize {
    if std::env::var_os("BRIEF").is_some() { full.div_ceil(100) } else { full }
}

pub(crate) struct Bone {
    pub name: String,
    /// Before this bone in the list.
    pub parent: Option<usize>,
    pub local: Mat4,
}

/// Limbs of four bones, each starting on an earlier bone.
pub(crate) fn creature(count: usize) -> Vec<Bone> {
    let bone = |index: usize| Bone {
        name: format!("Bone{index}"),
        parent: index.checked_sub(1).map(|before| if index % 4 == 1 { before / 3 } else { before }),
        local: Mat4::from_rotation_translation(Quat::from_rotation_z(index as f32), Vec3::Y * 0.1),
    };
    (0..count).map(bone).collect()
}

/// A file with a skin over all bones and, with `frames` above 0, a 30 Hz clip in which every bone
/// sways about two axes at a pace of its own. At a `speed` of 1 that is as lively as motion capture,
/// and nearly every key is needed; at 0.1 each track is thinned to keys of its own.
pub(crate) fn collada(bones: &[Bone], frames: usize, speed: f32) -> String {
    let rows =
        |matrix: Mat4| matrix.transpose().to_cols_array().map(|n| format!("{n:.6} ")).concat();
    let source = |id: &str, array: &str, text: String| {
        format!("<source id='{id}'><{array}>{text}</{array}></source>")
    };
    let mut file = String::from("<COLLADA><library_animations>");
    for (index, Bone { name, local, .. }) in bones.iter().enumerate().filter(|_| frames > 0) {
        let times = (0..frames).map(|frame| frame as f32 / 30.0);
        let pace = speed * (3.0 + (index % 67) as f32 * 0.06);
        let sway = |time: f32| {
            Mat4::from_rotation_x(0.5 * (time * pace).sin())
                * Mat4::from_rotation_z(0.2 * (time * 1.7 * pace).cos())
        };
        let _ = write!(
            file,
            "<animation>{}{}<sampler id='{name}-s'><input semantic='INPUT' source='#{name}-t'/>\
             <input semantic='OUTPUT' source='#{name}-v'/></sampler>\
             <channel source='#{name}-s' target='Armature_{name}/transform'/></animation>",
            source(
                &format!("{name}-t"),
                "float_array",
                times.clone().map(|time| format!("{time} ")).collect()
            ),
            source(
                &format!("{name}-v"),
                "float_array",
                times.map(|time| rows(*local * sway(time))).collect()
            ),
        );
    }
    let _ = write!(
        file,
        "</library_animations><library_controllers><controller id='skin'><skin source='#mesh'>{}{}\
         <joints><input semantic='JOINT' source='#names'/><input semantic='INV_BIND_MATRIX' source='#binds'/></joints>\
         </skin></controller></library_controllers><library_visual_scenes><visual_scene>",
        source("names", "Name_array", bones.iter().map(|bone| format!("{} ", bone.name)).collect()),
        source(
            "binds",
            "float_array",
            bones.iter().map(|bone| rows(bone.local.inverse())).collect()
        ),
    );
    let mut pending = vec![Some(0)];
    while let Some(step) = pending.pop() {
        let Some(index) = step else {
            file += "</node>";
            continue;
        };
        let Bone { name, local, .. } = &bones[index];
        let _ = write!(
            file,
            "<node id='Armature_{name}' sid='{name}' name='{name}' type='JOINT'><matrix sid='transform'>{}</matrix>",
            rows(*local)
        );
        pending.push(None);
        pending.extend(
            (0..bones.len()).rev().filter(|&child| bones[child].parent == Some(index)).map(Some),
        );
    }
    file + "<node><instance_controller url='#skin'/></node></visual_scene></library_visual_scenes></COLLADA>"
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
