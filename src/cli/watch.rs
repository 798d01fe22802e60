//! `rigbake bake --watch`.

use std::path::{Path, PathBuf, absolute};
use std::sync::mpsc;
use std::time::Duration;

use notify::{
    Event, EventHandler, EventKind, RecommendedWatcher, RecursiveMode, Watcher, recommended_watcher,
};

use super::args::BakeArgs;
use super::output::{self, Done};
use crate::batch::Report;
use crate::batch::plan::{is_blob, is_read_by_rigbake};

/// Exporters write a file in many pieces, so a bake waits for this much quiet.
const QUIET: Duration = Duration::from_millis(200);
/// How often to look for an input that cannot be watched because it is missing.
const RETRY: Duration = Duration::from_secs(1);

pub(crate) fn run(args: &BakeArgs, mut bake: impl FnMut() -> Report) -> Done {
    let own_outputs: Vec<_> = [&args.report, &args.depfile]
        .into_iter()
        .flatten()
        .filter_map(|path| absolute(path).ok())
        .collect();
    let (sender, changes) = mpsc::channel();
    let on_event = move |event: notify::Result<Event>| {
        let matters = |event: Event| {
            let is_read = matches!(event.kind, EventKind::Access(_));
            !is_read
                && (event.need_rescan()
                    || event.paths.iter().any(|path| may_be_input(path, &own_outputs)))
        };
        if event.map_or(true, matters) {
            let _ = sender.send(());
        }
    };
    let mut watchers = Watchers::new(on_event)
        .map_err(|cause| output::fail(format_args!("cannot watch: {cause}")))?;
    let inputs: Vec<_> = args.inputs.iter().chain(&args.conversion.config).collect();
    loop {
        // Before each bake, so that nothing is missed during it, and a replaced folder is found.
        for input in inputs.iter().filter(|input| input.exists()) {
            watchers.watch(input).map_err(|cause| {
                output::fail(format_args!("cannot watch {}: {cause}", input.display()))
            })?;
        }
        let missing: Vec<_> = inputs.iter().filter(|input| !input.exists()).collect();
        let report = bake();
        report.configs.iter().for_each(|config| drop(watchers.watch(config)));
        for link in
            report.files.iter().map(|file| &file.source).filter(|source| source.is_symlink())
        {
            let _ = link.canonicalize().map(|target| watchers.watch(&target));
        }
        while changes.recv_timeout(RETRY).is_err() && !missing.iter().any(|input| input.exists()) {}
        while changes.recv_timeout(QUIET).is_ok() {}
    }
}

/// Two, because watching a folder again replaces the way it is watched: a file in an input folder
/// would end the watch on that folder's subfolders.
struct Watchers {
    trees: RecommendedWatcher,
    files: RecommendedWatcher,
}

impl Watchers {
    fn new(on_event: impl EventHandler + Clone) -> notify::Result<Self> {
        Ok(Self {
            trees: recommended_watcher(on_event.clone())?,
            files: recommended_watcher(on_event)?,
        })
    }

    /// A file is watched through its folder, since editors replace files rather than change them.
    fn watch(&mut self, input: &Path) -> notify::Result<()> {
        let input = absolute(input)?;
        match input.parent().filter(|_| !input.is_dir()) {
            Some(folder) => self.files.watch(folder, RecursiveMode::NonRecursive),
            None => self.trees.watch(&input, RecursiveMode::Recursive),
        }
    }
}

/// A folder that has been removed can no longer be told from a file, so any such path counts.
fn may_be_input(path: &Path, own_outputs: &[PathBuf]) -> bool {
    let is_hidden =
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".rigbake-"));
    !is_hidden
        && !is_blob(path)
        && !own_outputs.iter().any(|own| own == path)
        && (is_read_by_rigbake(path) || !path.is_file())
}
