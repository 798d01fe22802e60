//! All that `check` has learnt of a folder.

use std::path::Path;

use crate::batch::Report;
use crate::batch::load::LoadedRig;
use crate::cli::audit::{Audit, Note, notes};

pub(super) struct Findings<'a> {
    pub audit: Audit<'a>,
    /// One for each of the audit's files.
    pub rigs: Vec<&'a LoadedRig>,
    /// Each note, with the position of its file.
    pub notes: Vec<(usize, Note)>,
}

impl<'a> Findings<'a> {
    pub(super) fn new(report: &'a Report, rigs: &'a [Option<LoadedRig>]) -> Self {
        let loaded = report.files.iter().zip(rigs);
        let loaded = loaded.filter_map(|(file, rig)| Some((file.source.as_path(), rig.as_ref()?)));
        let (files, rigs): (Vec<_>, Vec<_>) =
            loaded.map(|(path, rig)| ((path, rig.owned.rig()), rig)).unzip();
        let of_file = |file: usize| notes(rigs[file]).into_iter().map(move |note| (file, note));
        let notes = (0..rigs.len()).flat_map(of_file).collect();
        Self { audit: Audit::new(&files), rigs, notes }
    }

    pub(super) fn path(&self, file: usize) -> &'a Path {
        self.audit.files[file].0
    }
}
