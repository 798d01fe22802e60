//! `rigbake bake --watch`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf, absolute};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::{
    Event, EventHandler, EventKind, RecommendedWatcher, RecursiveMode, Watcher, recommended_watcher,
};

use super::args::BakeArgs;
use super::output::{self, Done};
use crate::batch::Report;
use crate::batch::cascade::CONFIG_NAME;
use crate::batch::files::{folder_of, link_chain, real_path};
use crate::batch::kinds::{is_blob, is_source};
use crate::images::names::{is_hidden, is_image};

/// Exporters write a file in many pieces, so a bake waits for this much quiet.
const QUIET: Duration = Duration::from_millis(200);
/// How often to look for an input that cannot be watched because it is missing.
const RETRY: Duration = Duration::from_secs(1);

/// A source that never stops changing delays a bake by this much.
const LONGEST_DELAY: Duration = Duration::from_secs(5);

pub(crate) fn run(args: &BakeArgs, takes_blobs: bool, mut bake: impl FnMut() -> Report) -> Done {
    let (sender, events) = mpsc::channel();
    let mut watchers = Watchers::new(sender)
        .map_err(|cause| output::fail(format_args!("cannot watch: {cause}")))?;
    let inputs: Vec<_> = args.inputs.iter().chain(&args.conversion.config).collect();
    loop {
        // Before each bake, so that nothing is missed during it, and a replaced folder is found.
        let output = absolute(&args.output).unwrap_or_default();
        let output = real_path(folder_of(&output))
            .ok()
            .zip(output.file_name())
            .map(|(folder, name)| folder.join(name));
        let mut interests = Interests { takes_blobs, output, ..Interests::default() };
        for input in &inputs {
            interests.add(input, &mut watchers).map_err(|cause| {
                output::fail(format_args!("cannot watch {}: {cause}", input.display()))
            })?;
        }
        let missing: Vec<_> = inputs.iter().filter(|input| !input.exists()).collect();
        let report = bake();
        for file in report.read_files() {
            // A file that has gone since the bake was seen going.
            let _ = interests.add(file, &mut watchers);
        }
        for file in report.other_files.iter().filter(|file| !file.exists()) {
            let _ = interests.add_missing(file, &mut watchers);
        }
        for folder in &report.images.folders {
            let _ = interests.add_image_folder(folder, &mut watchers);
        }
        while !interests.wait(&events, RETRY) && !missing.iter().any(|input| input.exists()) {}
        let first_change = Instant::now();
        while first_change.elapsed() < LONGEST_DELAY && interests.wait(&events, QUIET) {}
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
        match input.parent() {
            Some(folder) if !input.is_dir() => {
                self.files.watch(folder, RecursiveMode::NonRecursive)
            }
            _ => self.trees.watch(&input, RecursiveMode::Recursive),
        }
    }
}

/// The paths whose changes call for a bake. All are absolute.
#[derive(Default)]
struct Interests {
    /// The input folders.
    trees: Vec<PathBuf>,
    /// Every file that a bake has read or missed, and each link on the way to them.
    files: BTreeSet<PathBuf>,
    /// The folders in which a new image, or a new folder, could be a material's.
    image_folders: BTreeSet<PathBuf>,
    takes_blobs: bool,
    /// Without links. A named GLB is written by every run, and looks like a source.
    output: Option<PathBuf>,
}

impl Interests {
    fn add(&mut self, path: &Path, watchers: &mut Watchers) -> notify::Result<()> {
        for (hop, link) in link_chain(&absolute(path)?).enumerate() {
            // Events name a file by the path under which its folder is watched.
            let link = match (real_path(folder_of(&link)), link.file_name()) {
                (Ok(folder), Some(name)) if hop > 0 || !self.is_in_tree(&link) => folder.join(name),
                _ => link,
            };
            if !self.is_in_tree(&link) && link.symlink_metadata().is_ok() {
                watchers.watch(&link)?;
                if link.is_dir() {
                    self.trees.push(link.clone());
                }
            }
            self.files.insert(link);
        }
        Ok(())
    }

    /// Watches the nearest folder that exists, for the file or the next folder on the way to it.
    fn add_missing(&mut self, file: &Path, watchers: &mut Watchers) -> notify::Result<()> {
        let file = absolute(file)?;
        let folder = file.ancestors().find(|folder| folder.is_dir());
        if let Some(folder) = folder.filter(|_| !self.is_in_tree(&file)) {
            let real_folder = real_path(folder)?;
            watchers.files.watch(&real_folder, RecursiveMode::NonRecursive)?;
            self.files.insert(real_folder.join(file.strip_prefix(folder).unwrap_or(&file)));
        }
        Ok(())
    }

    fn add_image_folder(&mut self, folder: &Path, watchers: &mut Watchers) -> notify::Result<()> {
        let mut folder = absolute(folder)?;
        if !self.is_in_tree(&folder) {
            folder = real_path(&folder)?;
            watchers.files.watch(&folder, RecursiveMode::NonRecursive)?;
        }
        self.image_folders.insert(folder);
        Ok(())
    }

    /// Whether a path is watched through an input folder. Hidden folders in one are no inputs.
    fn is_in_tree(&self, path: &Path) -> bool {
        let is_plain =
            |way: &Path| !way.starts_with("..") && !way.ancestors().skip(1).any(is_hidden);
        self.trees.iter().any(|tree| path.strip_prefix(tree).is_ok_and(is_plain))
    }

    fn includes(&self, path: &Path) -> bool {
        if path.is_file() && self.output.is_some() && real_path(path).ok() == self.output {
            return false;
        }
        let is_taken = is_source(path) || (self.takes_blobs && is_blob(path));
        // The path is a known file, or a folder that held one.
        let is_known =
            self.files.range(path.to_owned()..).next().is_some_and(|file| file.starts_with(path));
        is_known
            || path.ends_with(CONFIG_NAME)
            || (self.is_in_tree(path) && (is_taken || path.is_dir()))
            || (self.image_folders.contains(folder_of(path)) && (is_image(path) || path.is_dir()))
    }

    /// Waits for a change that matters. Returns false if there is none in time.
    fn wait(&self, events: &Receiver<notify::Result<Event>>, patience: Duration) -> bool {
        let deadline = Instant::now() + patience;
        while let Some(left) = deadline.checked_duration_since(Instant::now())
            && let Ok(event) = events.recv_timeout(left)
        {
            let Ok(event) = event else { return true };
            let is_read = matches!(event.kind, EventKind::Access(_));
            if !is_read
                && (event.need_rescan() || event.paths.iter().any(|path| self.includes(path)))
            {
                return true;
            }
        }
        false
    }
}
