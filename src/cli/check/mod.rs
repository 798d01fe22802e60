//! `rigbake check`: prints the audit of a folder.

mod casting;
mod causes;
mod clip_lists;
mod findings;
mod rules;
mod to_json;

use self::findings::Findings;
use super::args::CheckArgs;
use super::json;
use super::output::{self, Done, Failed};
use crate::batch::Batch;
use crate::batch::kinds::Wanted;
use crate::diagnostic::text::{counted, printable};

/// How many bodies the text shows per clip.
const SHOWN_BODIES: usize = 5;

pub(crate) fn run(args: &CheckArgs) -> Done {
    let batch = args.selection.apply(args.conversion.batch(&args.inputs));
    let (report, rigs) = Batch { checks_images: true, ..batch }.load(Wanted::Both);
    let findings = Findings::new(&report, &rigs);
    if args.verbose || args.json {
        // The exit status is decided below.
        let _ = output::diagnostics(&report);
    } else {
        causes::print_diagnostics(&report);
    }
    report.passed_over_note().into_iter().for_each(output::note);

    let bodies = args.best.unwrap_or(SHOWN_BODIES);
    let lines = if args.json {
        vec![json::text(&to_json::to_json(&findings, args.best))]
    } else if args.suggest {
        rules::suggest(&findings, &args.inputs, args.conversion.config.as_deref())
    } else if args.verbose {
        [causes::each_note(&findings), clip_lists::each(&findings.audit, bodies)].concat()
    } else {
        [causes::grouped_notes(&findings), clip_lists::grouped(&findings, bodies)].concat()
    };
    lines.iter().try_for_each(|line| output::data(printable(line)))?;
    output::note(format_args!(
        "{} checked against {}",
        counted(findings.audit.clips().count(), "clip"),
        counted(findings.audit.families.len(), "skeleton")
    ));
    if report.is_success() { Ok(()) } else { Err(Failed) }
}
