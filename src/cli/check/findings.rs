//! All that `check` has learnt of a folder.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::batch::Report;
use crate::batch::clashes::fold;
use crate::batch::kinds::is_source;
use crate::batch::load::LoadedRig;
use crate::cli::audit::{Audit, Mend, Note, notes};
use crate::runtime::Clip;

pub(super) struct Findings<'a> {
    pub report: &'a Report,
    pub audit: Audit<'a>,
    /// One for each of the audit's files.
    pub rigs: Vec<&'a LoadedRig>,
    pub notes: Vec<(&'a Path, Note)>,
    /// The sources that have to give way to a namesake.
    pub spare: BTreeSet<&'a Path>,
}

impl<'a> Findings<'a> {
    pub(super) fn new(report: &'a Report, rigs: &'a [Option<LoadedRig>]) -> Self {
        let all =
            report.files.iter().zip(rigs).map(|(file, rig)| (file.source.as_path(), rig.as_ref()));
        let mut found = clashes(all.clone());
        let spare = found.iter().map(|&(path, _)| path).collect();
        let (mut files, mut rigs) = (Vec::new(), Vec::new());
        for (path, loaded) in all.filter_map(|(path, rig)| Some((path, rig?))) {
            files.push((path, loaded.owned.rig()));
            rigs.push(loaded);
            found.extend(notes(loaded).into_iter().map(|note| (path, note)));
        }
        Self { report, audit: Audit::new(&files), rigs, notes: found, spare }
    }

    pub(super) fn path(&self, file: usize) -> &'a Path {
        self.audit.files[file].0
    }

    /// The clips that a file has itself, without those that a rule gives it.
    pub(super) fn own_clips(&self, file: usize) -> impl Iterator<Item = Clip<'a>> {
        let loaded = self.rigs[file];
        loaded.owned.clips().filter(|clip| !loaded.clip_origins.contains_key(clip.name()))
    }
}

/// Packs often hold one model in several formats, and those would write one blob. The one with the
/// most skins, and then the most clips, is kept.
fn clashes<'a>(
    files: impl Iterator<Item = (&'a Path, Option<&'a LoadedRig>)>,
) -> Vec<(&'a Path, Note)> {
    let mut by_stem: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, loaded) in files.filter(|(path, _)| is_source(path)) {
        let content = loaded.map(|it| (it.owned.skins().len(), it.owned.clips().len()));
        by_stem.entry(fold(&path.with_extension(""))).or_default().push((Reverse(content), path));
    }
    let mut notes = Vec::new();
    for namesakes in by_stem.values_mut() {
        namesakes.sort();
        namesakes.dedup();
        let kept = namesakes[0].1.display();
        notes.extend(namesakes[1..].iter().map(|&(_, path)| {
            let text = format!(
                "it would write the same blob as {kept}, which fails a bake; rename or exclude one"
            );
            let reason =
                "Each would write the same blob as a namesake. Rename it instead if you need both.";
            let mend = Mend { setting: "exclude = true".into(), reason, replaces_own: false };
            (path, Note { kind: "output-clash", text, mend: Some(mend) })
        }));
    }
    notes
}
