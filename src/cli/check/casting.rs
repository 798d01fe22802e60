//! Chooses the files whose clips each body should get.
//!
//! A body gets the files that were made for its skeleton. A humanoid that has none gets the clip
//! files of other humanoids, if neither side is in doubt. No chosen file takes anything from other
//! files itself, so the rules can form no cycle.

use std::collections::{BTreeMap, BTreeSet};

use super::findings::Findings;
use crate::batch::load::LoadedRig;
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
    let files =
        || (0..audit.files.len()).filter(|&file| !findings.spare.contains(findings.path(file)));
    let takers: BTreeSet<_> = files().filter(|&file| can_take(findings, file)).collect();
    let givers: Vec<_> = files().filter(|&file| can_give(findings, file)).collect();

    let mut fitting = vec![Vec::new(); audit.families.len()];
    for &file in &givers {
        for family in bound_families(findings, file, &|body| takers.contains(&body)) {
            fitting[family].push(file);
        }
    }
    let is_borrowable =
        |&file: &usize| audit.is_clip_file(file) && is_sure_humanoid(audit.files[file].1);
    let borrowable: Vec<_> = givers.into_iter().filter(is_borrowable).collect();

    // Clips are often exported with the skin. Such a file serves a body that has no clip, and then
    // takes none itself. So the bodies without clips choose first.
    let has_clips = |body: usize| audit.files[body].1.clips().len() > 0;
    let mut bodies = Vec::from_iter(takers);
    bodies.sort_by_key(|&body| has_clips(body));
    let mut given = BTreeSet::new();
    let mut casts: BTreeMap<Cast, Vec<usize>> = BTreeMap::new();
    for body in bodies {
        let mut files = fitting[audit.family_of_file[body]].clone();
        files.retain(|&file| audit.is_clip_file(file) || !has_clips(body));
        let is_retargeted = files.is_empty();
        if is_retargeted && is_sure_humanoid(audit.files[body].1) {
            files.clone_from(&borrowable);
        }
        if !files.is_empty() && !given.contains(&body) {
            given.extend(files.iter().copied());
            casts.entry(Cast { is_retargeted, files }).or_default().push(body);
        }
    }
    casts
}

/// Whether a file is a skinned source that has no rule for its clips yet, and serves no other file.
fn can_take(findings: &Findings<'_>, file: usize) -> bool {
    let LoadedRig { owned, options, source_space, .. } = findings.rigs[file];
    let is_open = options.clips_from.is_none() && options.clips != Some(false);
    is_open
        && source_space.is_some()
        && owned.skins().len() > 0
        && !findings.report.is_lent(findings.path(file))
}

/// Whether a file has clips and a name that TOML can spell, and takes nothing from other files.
fn can_give(findings: &Findings<'_>, file: usize) -> bool {
    let LoadedRig { owned, options, .. } = findings.rigs[file];
    let is_telling = findings.audit.is_clip_file(file)
        || owned.skeleton().joint_count() >= LEAST_JOINTS_TO_SHARE;
    is_telling
        && owned.clips().len() > 0
        && findings.path(file).to_str().is_some()
        && !options.names_files()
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
