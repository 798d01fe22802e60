//! `rigbake preview`.

mod figure;
mod markup;
mod page;
mod svg;

use std::path::Path;

use super::args::{Posing, PreviewArgs, wrong_usage};
use super::output::{self, Done};
use super::{load, pose};
use crate::batch::clashes::InputFiles;
use crate::batch::kinds::Wanted;
use crate::batch::{Batch, Report};
use crate::diagnostic::text::{counted, printable};

pub(crate) fn run(args: &PreviewArgs) -> Done {
    let extension = args.output.extension().unwrap_or_default().to_ascii_lowercase();
    let named = [&args.input].into_iter().chain(&args.posing.from).chain(&args.conversion.config);
    InputFiles::new(named).check(&args.output).map_err(output::fail_with)?;
    let write = |text: String, run: &Report| {
        output::write_file(&args.output, text.as_bytes(), run).map_err(output::fail_with)
    };
    let title = args.input.file_name().unwrap_or(args.input.as_os_str()).to_string_lossy();
    let only_from = Posing { from: args.posing.from.clone(), ..Posing::default() };
    match extension.to_str() {
        Some("svg") if args.input.is_dir() => {
            wrong_usage("a folder is previewed as a page: give -o FILE.html")
        }
        Some("svg") => {
            let owned = load::one(&args.input, &args.conversion)?;
            let posed = pose::pose(owned.rig(), &args.input, &args.posing, &args.conversion)?;
            write(
                svg::draw(
                    owned.rig().skeleton(),
                    &posed.world,
                    &format!("{title}: {}", posed.caption),
                ),
                &Report::default(),
            )
        }
        Some("html" | "htm") if args.posing != only_from => {
            wrong_usage("posing flags other than --from are for SVG; the page plays clips itself")
        }
        Some("html" | "htm") => {
            let from = args.posing.from.as_deref();
            let from_rig = from.map(|path| load::one(path, &args.conversion)).transpose()?;
            let from_name = from.and_then(Path::file_name).unwrap_or_default().to_string_lossy();
            let batch = args.selection.apply(args.conversion.batch([&args.input]));
            let (report, rigs) = Batch { checks_images: true, ..batch }.load(Wanted::Both);
            let done = output::diagnostics(&report);
            report.passed_over_note().into_iter().for_each(output::note);
            if done.is_ok() || !report.files.is_empty() {
                let folder = page::Folder {
                    title: &title,
                    input: &args.input,
                    report: &report,
                    rigs: &rigs,
                    from: from_rig.as_ref().map(|owned| (&*from_name, owned.rig())),
                };
                let page = page::render(&folder).map_err(output::fail)?;
                write(page.html, &report)?;
                for note in &page.notes {
                    output::note(printable(note));
                }
                output::note(format_args!(
                    "wrote {} to {}",
                    counted(report.files.len(), "card"),
                    args.output.display()
                ));
            }
            done
        }
        _ => wrong_usage("the output must end in .svg or .html"),
    }
}
