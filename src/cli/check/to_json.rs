//! The audit as JSON. `docs/json.md` lists the fields.

use serde_json::{Value, json};

use super::findings::Findings;
use crate::cli::audit::{Family, Fit, Note};
use crate::cli::json;
use crate::runtime::retarget::verdict::Verdict;

pub(super) fn to_json(findings: &Findings<'_>, best: Option<usize>) -> Value {
    let Findings { audit, notes, .. } = findings;
    let path = |file: usize| json::path(audit.files[file].0);
    let family = |family: &Family<'_>| {
        json!({
            "paths": family.files.iter().map(|&file| path(file)).collect::<Value>(),
            "joint_count": family.skeleton.joint_count(),
            "up_axis": family.skeleton.up_axis().to_string(),
            "is_skinned": !family.skinned_files.is_empty(),
        })
    };
    let fit = |fit: &Fit<'_>| {
        json!({
            "skeleton": fit.family,
            "missing_joints": fit.missing,
            "bone_length_ratio": fit.bone_length_ratio.map(json::number),
            "needs_retargeting": fit.verdict == Verdict::NeedsRetargeting,
        })
    };
    let clips = audit.clips().map(|(file, clip)| {
        let fits =
            best.map_or_else(|| audit.all(file, clip), |count| audit.best(file, clip, count));
        let (by_names, by_limbs): (Vec<_>, Vec<_>) = fits.iter().partition(|fit| fit.shares_names);
        json!({
            "path": path(file),
            "name": clip.name(),
            "fits": by_names.into_iter().map(fit).collect::<Value>(),
            "retargets": by_limbs.into_iter().map(|fit| fit.family).collect::<Value>(),
        })
    });
    let notes = notes.iter().map(|(path, Note { kind, text, .. })| {
        json!({ "path": json::path(path), "kind": kind, "text": text })
    });
    json!({
        "skeletons": audit.families.iter().map(family).collect::<Value>(),
        "clips": clips.collect::<Value>(),
        "notes": notes.collect::<Value>(),
    })
}
