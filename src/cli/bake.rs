//! `rigbake bake`.

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::args::{BakeArgs, wrong_usage};
use super::output::{self, Done};
use super::{depfile, json, watch};
use crate::batch::files::write_atomically;
use crate::batch::plan::{is_blob, is_read_by_rigbake};
use crate::batch::{FileReport, Outcome, Report};
use crate::runtime::OwnedRig;

pub(crate) fn run(args: &BakeArgs) -> Done {
    let names_blob = is_blob(&args.output) && !args.output.is_dir();
    if names_blob && !matches!(&args.inputs[..], [only] if !only.is_dir()) {
        wrong_usage("-o FILE.rig takes exactly one input file");
    }
    if args.depfile.is_some() && !names_blob {
        wrong_usage("--depfile needs one input file and -o FILE.rig");
    }
    // `--report *.dae` would otherwise overwrite the first source.
    for path in args.report.iter().chain(&args.depfile) {
        let leads_to_one = path.canonicalize().is_ok_and(|target| is_read_by_rigbake(&target));
        if is_read_by_rigbake(path) || leads_to_one || args.inputs.contains(path) {
            wrong_usage(
                "--report and --depfile each name a file to write, not a source, blob or configuration",
            );
        }
    }
    if args.watch {
        let mut is_forced = args.force;
        return watch::run(args, || bake(args, names_blob, std::mem::take(&mut is_forced)).0);
    }
    bake(args, names_blob, args.force).1
}

fn bake(args: &BakeArgs, names_blob: bool, is_forced: bool) -> (Report, Done) {
    // It draws only on a terminal.
    let bar = ProgressBar::no_length();
    if let Ok(style) = ProgressStyle::with_template("{wide_bar} {pos}/{len}") {
        bar.set_style(style);
    }
    let shown = bar.clone();
    let batch = args
        .selection
        .apply(args.conversion.batch(&args.inputs))
        .strict(args.strict)
        .force(is_forced);
    let batch = batch.on_progress(move |done, total| {
        if done == 1 {
            shown.set_length(total as u64);
        }
        shown.inc(1);
    });
    let mut report =
        if names_blob { batch.bake_file(&args.output) } else { batch.bake_into(&args.output) };
    bar.finish_and_clear();

    if let Some(path) = args.depfile.as_ref().filter(|_| report.is_success()) {
        let inputs = args.inputs.iter().chain(&report.configs);
        report.general.extend(depfile::write(path, &args.output, inputs).err());
    }
    if let Some(path) = &args.report {
        let text = json::text(&report_json(&report)) + "\n";
        report.general.extend(write_atomically(path, text.as_bytes()).err());
    }
    let done = output::diagnostics(&report);
    output::note(&report);
    (report, done)
}

fn report_json(report: &Report) -> Value {
    json!({
        "success": report.is_success(),
        "files": report.files.iter().map(file_json).collect::<Value>(),
        "removed": report.removed.iter().map(|path| json::path(path)).collect::<Value>(),
        "diagnostics": json::diagnostics(&report.general),
    })
}

fn file_json(file: &FileReport) -> Value {
    let has_blob = matches!(file.outcome, Outcome::Converted | Outcome::Unchanged);
    let owned =
        (has_blob && file.blob.is_file()).then(|| OwnedRig::open(&file.blob).ok()).flatten();
    let rig = owned.as_ref().map(OwnedRig::rig);
    json!({
        "source": json::path(&file.source),
        "blob": has_blob.then(|| json::path(&file.blob)),
        "outcome": file.outcome.to_string(),
        "bytes": rig.map(|rig| rig.as_bytes().len()),
        "joint_count": rig.map(|rig| rig.skeleton().joint_count()),
        "skin_count": rig.map(|rig| rig.skins().len()),
        "clips": rig.map(|rig| rig.clips().map(json::clip).collect::<Value>()),
        "diagnostics": json::diagnostics(&file.diagnostics),
    })
}
