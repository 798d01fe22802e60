//! `rigbake check`: prints the audit of a folder.

use std::path::Path;

use serde_json::{Value, json};

use super::args::CheckArgs;
use super::audit::{Audit, Family, Fit, Note, notes};
use super::choose::listed;
use super::json;
use super::output::{self, Done};
use crate::batch::Batch;
use crate::batch::kinds::Wanted;
use crate::diagnostic::text::{counted, printable};
use crate::runtime::Clip;
use crate::runtime::retarget::verdict::Verdict;

/// How many bodies the text shows per clip, and how many files per body.
const SHOWN_BODIES: usize = 5;
const SHOWN_FILES: usize = 3;

pub(crate) fn run(args: &CheckArgs) -> Done {
    let batch = args.selection.apply(args.conversion.batch(&args.inputs));
    let (report, rigs) = Batch { checks_images: true, ..batch }.load(Wanted::Both);
    let done = output::diagnostics(&report);
    report.passed_over_note().into_iter().for_each(output::note);
    let loaded = report.files.iter().zip(&rigs);
    let loaded = loaded.filter_map(|(file, rig)| Some((file.source.as_path(), rig.as_ref()?)));
    let files: Vec<_> = loaded.clone().map(|(path, rig)| (path, rig.owned.rig())).collect();
    let audit = Audit::new(&files);
    let notes: Vec<_> = loaded
        .flat_map(|(path, rig)| notes(path, rig).into_iter().map(move |note| (path, note)))
        .collect();

    if args.json {
        output::data(json::text(&to_json(&audit, &notes, args.best)))?;
    } else {
        for (file, clip) in clips(&audit) {
            let mut lines =
                vec![format!("{}: clip {}", audit.files[file].0.display(), clip.name())];
            lines.extend(fit_lines(&audit, file, clip, args.best.unwrap_or(SHOWN_BODIES)));
            lines.iter().try_for_each(|line| output::data(printable(line)))?;
        }
        for (path, note) in &notes {
            output::data(printable(&format!("{}: note: {}", path.display(), note.text)))?;
        }
    }
    output::note(format_args!(
        "{} checked against {}",
        counted(clips(&audit).count(), "clip"),
        counted(audit.families.len(), "skeleton")
    ));
    done
}

/// Every clip, with the position of its file.
fn clips<'a>(audit: &Audit<'a>) -> impl Iterator<Item = (usize, Clip<'a>)> {
    let files = audit.files.iter().enumerate();
    files.flat_map(|(file, (_, rig))| rig.clips().map(move |clip| (file, clip)))
}

/// A line for each of a clip's best bodies.
///
/// Files that hold only clips are no bodies. But a machine without a skin looks just like one, so
/// they are listed, and marked, for a clip that has no body at all.
fn fit_lines<'a>(audit: &Audit<'a>, file: usize, clip: Clip<'a>, count: usize) -> Vec<String> {
    let lines_for = |is_wanted: &dyn Fn(usize) -> bool| {
        let fits = audit.best_among(file, clip, count, is_wanted);
        Vec::from_iter(fits.iter().map(|fit| fit_line(audit, fit, is_wanted)))
    };
    let mut lines = lines_for(&|other| other != file && !audit.is_clip_file(other));
    if lines.is_empty() && audit.is_clip_file(file) {
        lines = lines_for(&|other| other != file);
        lines.iter_mut().for_each(|line| *line += "; no skin");
    }
    if lines.is_empty() {
        lines.push("  fits no other body".into());
    }
    lines
}

/// The verdict, and the first few of the family's wanted files.
fn fit_line(audit: &Audit<'_>, fit: &Fit<'_>, is_wanted: &dyn Fn(usize) -> bool) -> String {
    let Family { files, skinned_files, .. } = &audit.families[fit.family];
    let unskinned = files.iter().filter(|file| skinned_files.binary_search(file).is_err());
    let mut wanted = skinned_files.iter().chain(unskinned).filter(|&&file| is_wanted(file));
    let shown = wanted.by_ref().take(SHOWN_FILES);
    let shown: Vec<_> = shown.map(|&file| audit.files[file].0.to_string_lossy()).collect();
    let more = wanted.count();

    let verdict = match fit.verdict {
        Verdict::PlaysAsItIs => "fits",
        Verdict::LacksJoints => "partly fits",
        Verdict::NeedsRetargeting => "needs retargeting for",
    };
    let mut line = format!("  {verdict} {}", shown.join(", "));
    if more > 0 {
        line += &format!(" and {more} more");
    }
    if fit.verdict == Verdict::NeedsRetargeting {
        return line;
    }
    if let Some(ratio) = fit.bone_length_ratio.filter(|ratio| (ratio - 1.0).abs() > 0.02) {
        line += &format!("; bone length ratio {ratio:.3}");
    }
    if !fit.missing.is_empty() {
        line += &format!("; missing: {}", listed(&fit.missing));
    }
    line
}

fn to_json(audit: &Audit<'_>, notes: &[(&Path, Note)], best: Option<usize>) -> Value {
    let path = |file: usize| json::path(audit.files[file].0);
    let family = |family: &Family<'_>| {
        json!({
            "paths": family.files.iter().map(|&file| path(file)).collect::<Value>(),
            "joint_count": family.skeleton.joint_count(),
            "up_axis": family.skeleton.up_axis().to_string(),
            "is_skinned": !family.skinned_files.is_empty(),
        })
    };
    let fit = |fit: &Fit<'_>| {
        json!({
            "skeleton": fit.family,
            "missing_joints": fit.missing,
            "bone_length_ratio": fit.bone_length_ratio.map(json::number),
            "needs_retargeting": fit.verdict == Verdict::NeedsRetargeting,
        })
    };
    let clips = clips(audit).map(|(file, clip)| {
        let fits =
            best.map_or_else(|| audit.all(file, clip), |count| audit.best(file, clip, count));
        let (by_names, by_limbs): (Vec<_>, Vec<_>) = fits.iter().partition(|fit| fit.shares_names);
        json!({
            "path": path(file),
            "name": clip.name(),
            "fits": by_names.into_iter().map(fit).collect::<Value>(),
            "retargets": by_limbs.into_iter().map(|fit| fit.family).collect::<Value>(),
        })
    });
    let notes = notes.iter().map(|(path, Note { kind, text })| {
        json!({ "path": json::path(path), "kind": kind, "text": text })
    });
    json!({
        "skeletons": audit.families.iter().map(family).collect::<Value>(),
        "clips": clips.collect::<Value>(),
        "notes": notes.collect::<Value>(),
    })
}
