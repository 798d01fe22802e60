//! `rigbake check`: which clips fit which skeletons.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde_json::{Value, json};

use super::args::CheckArgs;
use super::json;
use super::output::{self, Done};
use super::pose::{labels, listed};
use crate::batch::Batch;
use crate::batch::kinds::Wanted;
use crate::diagnostic::text::{counted, printable};
use crate::runtime::{Binding, Clip, Rig, Skeleton};

/// Files with one skeleton at one size. Listing them together keeps the output short.
struct Family<'a> {
    skeleton: Skeleton<'a>,
    files: Vec<&'a Path>,
}

/// How one clip plays on one family.
struct Fit<'a> {
    family: usize,
    /// The joints that the clip moves and the family lacks.
    missing: Vec<&'a str>,
    ratio: Option<f32>,
}

struct ClipFits<'a> {
    file: &'a Path,
    clip: Clip<'a>,
    fits: Vec<Fit<'a>>,
}

pub(crate) fn run(args: &CheckArgs) -> Done {
    let batch = args.selection.apply(args.conversion.batch(&args.inputs));
    let (report, rigs) = Batch { checks_images: true, ..batch }.load(Wanted::Both);
    let done = output::diagnostics(&report);
    let loaded = report
        .files
        .iter()
        .zip(&rigs)
        .filter_map(|(file, rig)| Some((file.source.as_path(), rig.as_ref()?.rig())));
    let loaded: Vec<_> = loaded.collect();
    let families = families(&loaded);
    let rows: Vec<_> = loaded.iter().flat_map(|&(file, rig)| rows(file, rig, &families)).collect();
    if args.json {
        output::data(json::text(&to_json(&families, &rows)))?;
    } else {
        rows.iter()
            .flat_map(|row| lines(row, &families))
            .try_for_each(|line| output::data(printable(&line)))?;
    }
    output::note(format_args!(
        "{} checked against {}",
        counted(rows.len(), "clip"),
        counted(families.len(), "skeleton")
    ));
    done
}

fn families<'a>(loaded: &[(&'a Path, Rig<'a>)]) -> Vec<Family<'a>> {
    let (mut families, mut positions) = (Vec::new(), HashMap::new());
    for &(file, rig) in loaded {
        let skeleton = rig.skeleton();
        let bones = skeleton.joints().filter(|joint| joint.parent().is_some());
        let length: f32 = bones.map(|joint| joint.local_matrix().w_axis.truncate().length()).sum();
        let key = (skeleton.fingerprint(), skeleton.up_axis(), (length.ln() * 20.0).round() as i32);
        let position = *positions.entry(key).or_insert(families.len());
        families
            .extend((position == families.len()).then(|| Family { skeleton, files: Vec::new() }));
        families[position].files.push(file);
    }
    families
}

/// A family is listed for a clip if it has at least half of the joints that the clip moves.
fn rows<'a>(file: &'a Path, rig: Rig<'a>, families: &[Family<'a>]) -> Vec<ClipFits<'a>> {
    let skeleton = rig.skeleton();
    let bindings = families
        .iter()
        .filter(|_| rig.clips().len() > 0)
        .map(|family| Binding::new(skeleton, family.skeleton));
    let bindings: Vec<_> = bindings.collect();
    let row = |clip: Clip<'a>| {
        let mut moved: BTreeSet<_> = clip.keyed_joints().collect();
        if moved.is_empty() {
            // A clip without keys still writes its file's rest pose.
            moved.extend(skeleton.joints().map(|joint| joint.index()));
        }
        let fit = |(family, binding): (usize, &Binding<'_>)| {
            let missing = labels(
                skeleton,
                moved.iter().copied().filter(|&joint| binding.target_of(joint).is_none()),
            );
            (missing.len() * 2 <= moved.len()).then(|| Fit {
                family,
                missing,
                ratio: binding.bone_length_ratio(),
            })
        };
        ClipFits { file, clip, fits: bindings.iter().enumerate().filter_map(fit).collect() }
    };
    rig.clips().map(row).collect()
}

fn lines(row: &ClipFits<'_>, families: &[Family<'_>]) -> Vec<String> {
    let mut lines = vec![format!("{}: clip {}", row.file.display(), row.clip.name())];
    for Fit { family, missing, ratio } in &row.fits {
        let Family { skeleton, files } = &families[*family];
        let others: Vec<_> = files
            .iter()
            .filter(|&&file| file != row.file)
            .take(3)
            .map(|file| file.to_string_lossy())
            .collect();
        if others.is_empty() {
            continue;
        }
        let more = files.len().saturating_sub(usize::from(files.contains(&row.file)) + 3);
        let verdict = if missing.is_empty() { "fits" } else { "partly fits" };
        let mut line = format!("  {verdict} {}", others.join(", "));
        line.extend((more > 0).then(|| format!(" and {more} more")));
        line.extend(
            ratio
                .filter(|ratio| (ratio - 1.0).abs() > 0.02)
                .map(|ratio| format!("; bone length ratio {ratio:.3}")),
        );
        line.extend(
            (skeleton.up_axis() != row.clip.skeleton().up_axis()).then_some("; another up axis"),
        );
        line.extend((!missing.is_empty()).then(|| format!("; missing: {}", listed(missing))));
        lines.push(line);
    }
    if lines.len() == 1 {
        lines.push("  fits no skeleton but its own".into());
    }
    lines
}

fn to_json(families: &[Family<'_>], rows: &[ClipFits<'_>]) -> Value {
    let family = |family: &Family<'_>| {
        json!({
            "paths": family.files.iter().map(|file| json::path(file)).collect::<Value>(),
            "joint_count": family.skeleton.joint_count(),
            "up_axis": family.skeleton.up_axis().to_string(),
        })
    };
    let fit = |fit: &Fit<'_>| {
        json!({
            "skeleton": fit.family,
            "missing_joints": fit.missing,
            "bone_length_ratio": fit.ratio.map(json::number),
        })
    };
    let row = |row: &ClipFits<'_>| {
        json!({
            "path": json::path(row.file),
            "name": row.clip.name(),
            "fits": row.fits.iter().map(fit).collect::<Value>(),
        })
    };
    json!({
        "skeletons": families.iter().map(family).collect::<Value>(),
        "clips": rows.iter().map(row).collect::<Value>(),
    })
}
