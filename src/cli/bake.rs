//! `rigbake bake` and `rigbake export`.

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::args::{BakeArgs, wrong_usage};
use super::output::{self, Done};
use super::{depfile, json, watch};
use crate::batch::clashes::InputFiles;
use crate::batch::files::link_chain;
use crate::batch::kinds::{is_blob, is_bookkeeping, is_config, is_source};
use crate::batch::{FileReport, Outcome, Report};
use crate::diagnostic::text::counted;
use crate::runtime::{Mesh, OwnedRig};

/// What a run writes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Product {
    Blobs,
    Glbs,
}

pub(crate) fn run(args: &BakeArgs, product: Product) -> Done {
    let extension = if product == Product::Glbs { "glb" } else { "rig" };
    let has_extension =
        args.output.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
    let names_blob = has_extension && !args.output.is_dir();
    if product == Product::Glbs
        && !has_extension
        && !args.output.is_dir()
        && (is_source(&args.output) || is_blob(&args.output))
    {
        wrong_usage("export writes only GLB: give -o FILE.glb, or a folder");
    }
    if names_blob && !matches!(&args.inputs[..], [only] if !only.is_dir()) {
        wrong_usage(&format!("-o FILE.{extension} takes exactly one input file"));
    }
    if args.depfile.is_some() && !names_blob {
        wrong_usage(&format!("--depfile needs one input file and -o FILE.{extension}"));
    }
    // `--report *.dae` would otherwise overwrite the first source.
    let inputs = InputFiles::new(args.inputs.iter().chain(&args.conversion.config));
    for path in args.report.iter().chain(&args.depfile) {
        let is_reserved = link_chain(path).any(|link| {
            is_source(&link) || is_blob(&link) || is_config(&link) || is_bookkeeping(&link)
        });
        if is_reserved || inputs.check(path).is_err() || args.inputs.contains(path) {
            wrong_usage(
                "--report and --depfile each name a file to write, not a source, image, blob or configuration",
            );
        }
    }
    if args.watch {
        let mut is_forced = args.force;
        return watch::run(args, product == Product::Glbs, || {
            bake(args, product, names_blob, std::mem::take(&mut is_forced)).0
        });
    }
    bake(args, product, names_blob, args.force).1
}

fn bake(args: &BakeArgs, product: Product, names_blob: bool, is_forced: bool) -> (Report, Done) {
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
    let mut report = match (product, names_blob) {
        (Product::Blobs, true) => batch.bake_file(&args.output),
        (Product::Blobs, false) => batch.bake_into(&args.output),
        (Product::Glbs, true) => batch.export_file(&args.output),
        (Product::Glbs, false) => batch.export_into(&args.output),
    };
    bar.finish_and_clear();

    if let Some(path) = &args.depfile
        && report.is_success()
    {
        let rule = depfile::rule(&args.output, path, &report);
        let written = rule.and_then(|rule| output::write_file(path, &rule, &report));
        report.general.extend(written.err());
    }
    if let Some(path) = &args.report {
        let text = json::text(&report_json(&report)) + "\n";
        let written = output::write_file(path, text.as_bytes(), &report);
        report.general.extend(written.err());
    }
    let done = output::diagnostics(&report);
    if args.verbose {
        for config in &report.configs {
            output::note(format_args!("{}: read as a configuration", config.display()));
        }
    }
    note_skipped(&report, args.verbose);
    let blob_count = report.files.iter().filter(|file| is_blob(&file.source)).count();
    if blob_count > 0 && product == Product::Glbs {
        output::note(format_args!(
            "note: {} exported as baked: meshes need `bake --meshes`, and of the conversion flags only --no-clips, --max-influences and the error bound apply",
            counted(blob_count, "blob")
        ));
    }
    if report.has_unused_max_influences {
        output::note(
            "note: max-influences has no effect, because no meshes are baked; add --meshes",
        );
    }
    output::note(&report);
    (report, done)
}

fn note_skipped(report: &Report, is_verbose: bool) {
    let skipped: Vec<_> =
        report.files.iter().filter(|file| file.outcome == Outcome::Skipped).collect();
    if is_verbose {
        for file in skipped {
            output::note(format_args!(
                "{}: skipped: no node is a joint, no skin binds one and no channel moves one",
                file.source.display()
            ));
        }
    } else if !skipped.is_empty() {
        output::note(format_args!(
            "note: skipped {} without a skeleton; --verbose lists them, and --all-nodes keeps plain nodes",
            counted(skipped.len(), "file")
        ));
    }
}

fn report_json(report: &Report) -> Value {
    json!({
        "success": report.is_success(),
        "files": report.files.iter().map(file_json).collect::<Value>(),
        "removed": report.removed.iter().map(|path| json::path(path)).collect::<Value>(),
        "configs": report.configs.iter().map(|path| json::path(path)).collect::<Value>(),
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
        "bytes": file.blob.metadata().ok().filter(|it| has_blob && it.is_file()).map(|it| it.len()),
        "joint_count": rig.map(|rig| rig.skeleton().joint_count()),
        "skin_count": rig.map(|rig| rig.skins().len()),
        "mesh_count": rig.map(|rig| rig.meshes().len()),
        "material_count": rig.map(|rig| rig.materials().len()),
        "weight_lost": rig.map(|rig| json::number(rig.meshes().map(Mesh::weight_lost).fold(0.0, f32::max))),
        "clips": rig.map(|rig| rig.clips().map(json::clip).collect::<Value>()),
        "diagnostics": json::diagnostics(&file.diagnostics),
    })
}
