//! One self-contained page for a whole folder.
//!
//! The runtime poses every frame here, and the page's script only draws the points. Each rig's data
//! is a JSON element of its own, which the browser parses only when the rig is chosen.

use std::fmt::Write;
use std::path::Path;

use glam::{DVec3, Mat4};
use serde_json::{Value, json};

use super::figure::{Extent, Figure};
use super::markup::escaped;
use crate::batch::{FileReport, Outcome, Report};
use crate::cli::{inspect, json};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::text::printable;
use crate::runtime::{Clip, Joint, OwnedRig, Playback, Pose, PoseError, Rig};

const FRAMES_PER_SECOND: f32 = 30.0;
/// How many animated points a page holds, at about 15 bytes each. Past that, frames get sparser.
const MOST_POINTS: usize = 2_500_000;
const LEAST_FRAMES: usize = 8;
/// Coordinates are whole numbers, with this many across the rig at rest.
const GRID: f64 = 2000.0;

pub(crate) fn render(
    title: &str,
    input: &Path,
    report: &Report,
    rigs: &[Option<OwnedRig>],
) -> Result<String, PoseError> {
    let wanted_points = |rig: Rig<'_>| {
        rig.clips().map(|clip| full_frames(clip) as f64).sum::<f64>()
            * rig.skeleton().joint_count() as f64
    };
    let density = (MOST_POINTS as f64
        / rigs.iter().flatten().map(|rig| wanted_points(rig.rig())).sum::<f64>())
    .min(1.0);
    let mut cards = String::new();
    for (file, rig) in report.files.iter().zip(rigs) {
        let name = file.source.strip_prefix(input).ok().filter(|name| !name.as_os_str().is_empty());
        card(
            &mut cards,
            &name.map_or(title.into(), Path::to_string_lossy),
            file,
            rig.as_ref().map(OwnedRig::rig),
            density,
        )?;
    }
    Ok(format!(
        include_str!("page.html"),
        title = escaped(title),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        general = diagnostics(&report.general, true),
        cards = cards,
    ))
}

fn card(
    html: &mut String,
    name: &str,
    file: &FileReport,
    rig: Option<Rig<'_>>,
    density: f64,
) -> Result<(), PoseError> {
    let state = if file.outcome == Outcome::Failed { " failed" } else { "" };
    let _ = write!(
        html,
        "<article class=\"card{state}\"{}>",
        if rig.is_some() { " tabindex=\"0\"" } else { "" }
    );
    let (name, notes) = (escaped(name), diagnostics(&file.diagnostics, false));
    let Some(rig) = rig else {
        let cause = if file.outcome == Outcome::Failed { "not read" } else { "no skeleton" };
        let _ = writeln!(
            html,
            "<div class=\"blank\">{cause}</div><div class=\"text\"><h2>{name}</h2>{notes}</div></article>"
        );
        return Ok(());
    };
    let figure = Figure::new(rig.skeleton());
    let rest = figure.points(rig.skeleton().world_matrices());
    let bounds = Extent::of(&rest);
    let clips = rig
        .clips()
        .map(|clip| format!("{} ({:.2} s)", clip.name(), clip.duration()))
        .collect::<Vec<_>>()
        .join(", ");
    let _ = writeln!(
        html,
        "{}<div class=\"text\"><h2>{name}</h2><p>{}</p><p class=\"clips\">{}</p>{notes}</div>\
         <script type=\"application/json\">{}</script></article>",
        thumbnail(&figure, &rest, bounds),
        inspect::summary(rig),
        escaped(&clips),
        json::text(&rig_data(rig, &figure, bounds, density)?),
    );
    Ok(())
}

fn diagnostics(diagnostics: &[Diagnostic], with_path: bool) -> String {
    let one = |diagnostic: &Diagnostic| {
        let Diagnostic { severity, code, message, location, .. } = diagnostic;
        let line = location.as_ref().map_or(String::new(), |at| format!(" at line {}", at.line));
        let text = if with_path {
            diagnostic.to_string()
        } else {
            format!("{severity}[{code}]{line}: {message}")
        };
        format!("<p class=\"{severity}\">{}</p>", escaped(&text))
    };
    diagnostics.iter().map(one).collect()
}

/// From the front, or from the side for a rig that is longer than it is wide or tall.
fn thumbnail(figure: &Figure, points: &[DVec3], Extent { center, size }: Extent) -> String {
    let across = if size.z > size.x.max(size.y) { DVec3::NEG_Z } else { DVec3::X };
    let scale = (180.0 / size.max_element()).min(1e30);
    let place = |point: usize| {
        format!(
            "{:.0} {:.0}",
            (points[point] - center).dot(across) * scale,
            (center.y - points[point].y) * scale
        )
    };
    let path: String = figure
        .lines
        .iter()
        .take(1000)
        .map(|&(from, to, _)| format!("M{}L{}", place(from), place(to)))
        .collect();
    format!("<svg viewBox=\"-100 -100 200 200\" aria-hidden=\"true\"><path d=\"{path}\"/></svg>")
}

fn full_frames(clip: Clip<'_>) -> usize {
    (clip.duration() * FRAMES_PER_SECOND).ceil().min(1e9) as usize + 1
}

fn rig_data(rig: Rig<'_>, figure: &Figure, rest: Extent, density: f64) -> Result<Value, PoseError> {
    let skeleton = rig.skeleton();
    let scale = (GRID / rest.longest_side()).min(1e30);
    let frame = |world: &[Mat4]| -> Value {
        figure
            .points(world)
            .into_iter()
            .flat_map(|point| ((point - rest.center) * scale).round().to_array().map(|n| n as i32))
            .collect()
    };
    let (mut pose, mut world) =
        (Pose::rest(skeleton), vec![Mat4::IDENTITY; skeleton.joint_count()]);
    let mut poses = vec![
        json!({ "name": "rest pose", "duration": 0, "frames": [frame(skeleton.world_matrices())] }),
    ];
    for clip in rig.clips() {
        let count = ((full_frames(clip) as f64 * density) as usize)
            .max(LEAST_FRAMES)
            .min(full_frames(clip));
        let mut frames = Vec::new();
        for index in 0..count {
            clip.sample(
                clip.duration() * index as f32 / (count - 1).max(1) as f32,
                Playback::Clamp,
                &mut pose,
            )?;
            pose.to_world(skeleton, &mut world)?;
            frames.push(frame(&world));
        }
        poses.push(json!({
            "name": format!("clip {}", printable(clip.name())),
            "duration": json::number(clip.duration()),
            "frames": frames,
        }));
    }
    for skin in rig.skins().take(8) {
        if skin.bind_pose(&mut pose, &mut world).is_ok() {
            let name = format!("bind pose of {}", printable(skin.id().unwrap_or("a skin")));
            poses.push(json!({ "name": name, "duration": 0, "frames": [frame(&world)] }));
        }
    }
    let joint = |joint: Joint<'_>| {
        json!([printable(joint.label()), joint.parent().map(|parent| parent.index().get())])
    };
    let lines = figure.lines.iter().map(|&(from, to, stroke)| json!([from, to, stroke.class()]));
    Ok(json!({
        "joints": skeleton.joints().map(joint).collect::<Value>(),
        "lines": lines.collect::<Value>(),
        "poses": poses,
    }))
}
