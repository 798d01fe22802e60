//! Chooses the files whose clips each body should get.
//!
//! A body gets the files that were made for its skeleton. A humanoid that has none gets the clip
//! files of other humanoids, if neither side is in doubt. No chosen file takes anything from other
//! files itself, so the rules can form no cycle.

use std::collections::{BTreeMap, BTreeSet};

use super::findings::Findings;
use crate::cli::audit::Fit;
use crate::cli::described::{doubts, with_description};
use crate::runtime::retarget::verdict::Verdict;
use crate::runtime::{Rig, Transfer};

/// How many skeletons one file is offered to. This keeps a large folder's time linear.
const MOST_SKELETONS_PER_FILE: usize = 32;

/// Unrelated bodies with fewer joints often agree by chance, as two chains of Blender's `Bone` do.
const LEAST_JOINTS_TO_SHARE: usize = 8;

/// The files whose clips a body should get.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cast {
    pub is_retargeted: bool,
    pub files: Vec<usize>,
}

/// The bodies that get each cast. Files are given by their positions in the audit.
pub(super) fn casts(findings: &Findings<'_>) -> BTreeMap<Cast, Vec<usize>> {
    let audit = &findings.audit;
    let rig = |file: usize| audit.files[file].1;
    let is_body = |file: usize| {
        let loaded = findings.rigs[file];
        let is_open = loaded.options.clips_from.is_none() && loaded.options.clips != Some(false);
        is_open && loaded.source_space.is_some() && rig(file).skins().len() > 0
    };
    let gives_clips = |&file: &usize| {
        let has_name = findings.path(file).to_str().is_some();
        let is_telling =
            audit.is_clip_file(file) || rig(file).skeleton().joint_count() >= LEAST_JOINTS_TO_SHARE;
        has_name
            && is_telling
            && rig(file).clips().len() > 0
            && !findings.rigs[file].options.names_files()
    };
    let givers: Vec<_> = (0..audit.files.len()).filter(gives_clips).collect();

    let mut made_for = vec![Vec::new(); audit.families.len()];
    for &file in &givers {
        for family in bound_families(findings, file, &is_body) {
            made_for[family].push(file);
        }
    }
    let is_borrowable = |&&file: &&usize| audit.is_clip_file(file) && is_sure_humanoid(rig(file));
    let borrowable: Vec<_> = givers.iter().filter(is_borrowable).copied().collect();

    let mut casts: BTreeMap<Cast, Vec<usize>> = BTreeMap::new();
    for (family, made_for) in audit.families.iter().zip(made_for) {
        let clip_files =
            Vec::from_iter(made_for.iter().copied().filter(|&it| audit.is_clip_file(it)));
        for &body in family.skinned_files.iter().filter(|&&file| is_body(file)) {
            // Clips are often exported with the skin. Such files serve the one that has no clip.
            let own = if rig(body).clips().len() == 0 { &made_for } else { &clip_files };
            let is_retargeted = own.is_empty();
            let files = if is_retargeted { &borrowable } else { own };
            let serves_another = rig(body).clips().len() > 0
                && made_for.binary_search(&body).is_ok()
                && family
                    .skinned_files
                    .iter()
                    .any(|&other| is_body(other) && rig(other).clips().len() == 0);
            if !files.is_empty()
                && !serves_another
                && (!is_retargeted || is_sure_humanoid(rig(body)))
            {
                casts.entry(Cast { is_retargeted, files: files.clone() }).or_default().push(body);
            }
        }
    }
    casts
}

/// The families with a body on which all of a file's clips play as they are.
fn bound_families(
    findings: &Findings<'_>,
    file: usize,
    is_body: &dyn Fn(usize) -> bool,
) -> BTreeSet<usize> {
    let audit = &findings.audit;
    let source = audit.files[file].1;
    let is_whole = |fit: &Fit<'_>| {
        fit.verdict != Verdict::NeedsRetargeting && !fit.lacks_carrier && !fit.moves_almost_nothing
    };
    let best = |clip| {
        audit.best_among(file, clip, MOST_SKELETONS_PER_FILE, |it| it != file && is_body(it))
    };
    let mut families: BTreeSet<_> =
        source.clips().flat_map(best).filter(is_whole).map(|fit| fit.family).collect();
    // The baker decides for all of a file's clips at once.
    families.retain(|&family| {
        let body = audit.files[audit.families[family].files[0]].1;
        Transfer::new(source, body, &[]).is_ok_and(|transfer| !transfer.is_retargeted())
    });
    families
}

fn is_sure_humanoid(rig: Rig<'_>) -> bool {
    with_description(rig, |description| doubts(rig, description).next().is_none()) == Some(true)
}
