//! The text on which clips fit which bodies.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::findings::Findings;
use crate::cli::audit::{Audit, Family, Fit};
use crate::diagnostic::text::{counted, first_few, listed};
use crate::runtime::Clip;
use crate::runtime::retarget::verdict::Verdict;

const SHOWN_FILES: usize = 3;
const SHOWN_CLIPS: usize = 5;
const NO_BODY: &str = "  fits no other body";

/// A clip's best bodies.
///
/// Files that hold only clips are no bodies. But a machine without a skin looks just like one, so
/// they are listed, and marked, for a clip that has no body at all.
struct BestBodies<'a> {
    fits: Vec<Fit<'a>>,
    are_clip_files: bool,
}

impl<'a> BestBodies<'a> {
    fn of(audit: &Audit<'a>, file: usize, clip: Clip<'a>, count: usize) -> Self {
        let fits = audit.best_among(file, clip, count, |it| it != file && !audit.is_clip_file(it));
        if fits.is_empty() && audit.is_clip_file(file) {
            return Self { fits: audit.best(file, clip, count), are_clip_files: true };
        }
        Self { fits, are_clip_files: false }
    }
}

/// The files of a family that are listed as bodies, skinned ones first.
fn body_names<'a>(
    audit: &Audit<'a>,
    family: usize,
    with_clip_files: bool,
    except: Option<usize>,
) -> Vec<Cow<'a, str>> {
    let Family { files, skinned_files, .. } = &audit.families[family];
    let unskinned = files.iter().filter(|file| skinned_files.binary_search(file).is_err());
    let is_listed =
        |&&file: &&usize| Some(file) != except && (with_clip_files || !audit.is_clip_file(file));
    let listed = skinned_files.iter().chain(unskinned).filter(is_listed);
    listed.map(|&file| audit.files[file].0.to_string_lossy()).collect()
}

fn verdict_line(verdict: Verdict, bodies: &[Cow<'_, str>]) -> String {
    let words = match verdict {
        Verdict::PlaysAsItIs => "fits",
        Verdict::LacksJoints => "partly fits",
        Verdict::NeedsRetargeting => "needs retargeting for",
    };
    format!("  {words} {}", first_few(bodies, SHOWN_FILES))
}

/// Each clip, with a line for each of its best bodies.
pub(super) fn each(audit: &Audit<'_>, count: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for (file, clip) in audit.clips() {
        lines.push(format!("{}: clip {}", audit.files[file].0.display(), clip.name()));
        let BestBodies { fits, are_clip_files } = BestBodies::of(audit, file, clip, count);
        for fit in &fits {
            let bodies = body_names(audit, fit.family, are_clip_files, Some(file));
            let mark = if are_clip_files { "; no skin" } else { "" };
            lines.push(verdict_line(fit.verdict, &bodies) + &details(fit) + mark);
        }
        if fits.is_empty() {
            lines.push(NO_BODY.into());
        }
    }
    lines
}

fn details(fit: &Fit<'_>) -> String {
    let mut text = String::new();
    if fit.verdict == Verdict::NeedsRetargeting {
        return text;
    }
    if let Some(ratio) = fit.bone_length_ratio.filter(|ratio| (ratio - 1.0).abs() > 0.02) {
        text += &format!("; bone length ratio {ratio:.3}");
    }
    if !fit.missing.is_empty() {
        text += &format!("; missing: {}", listed(&fit.missing));
    }
    text
}

/// What the clips of one group have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Audience {
    /// The families that play them without retargeting.
    Bound { fits: Vec<(Verdict, usize)>, are_clip_files: bool },
    /// They need retargeting, and a rule already sees to that.
    Assembled,
    /// They are in clip files, and every body needs them retargeted.
    Retargeted,
    /// They are in clip files, and there is no body for them.
    Nobody,
    /// They belong to a body, and no other plays them as they are.
    OwnBody,
}

/// The clips in groups that fit the same bodies. One that a rule has added stands only for its own file.
pub(super) fn grouped(findings: &Findings<'_>, count: usize) -> Vec<String> {
    let audit = &findings.audit;
    let own_clips = |file| findings.own_clips(file).map(move |clip| (file, clip));
    let mut groups: BTreeMap<Audience, BTreeMap<usize, Vec<&str>>> = BTreeMap::new();
    for (file, clip) in (0..audit.files.len()).flat_map(own_clips) {
        let best = BestBodies::of(audit, file, clip, count);
        let mut fits: Vec<_> = best.fits.iter().map(|fit| (fit.verdict, fit.family)).collect();
        fits.retain(|&(verdict, _)| verdict != Verdict::NeedsRetargeting);
        // Bodies that can swap their clips then form one group.
        if !fits.is_empty() && !audit.is_clip_file(file) {
            fits.push((Verdict::PlaysAsItIs, audit.family_of_file[file]));
        }
        fits.sort();
        fits.dedup();
        let audience = if !fits.is_empty() {
            Audience::Bound { fits, are_clip_files: best.are_clip_files }
        } else if !audit.is_clip_file(file) {
            Audience::OwnBody
        } else if findings.report.is_lent(findings.path(file)) {
            Audience::Assembled
        } else if best.fits.is_empty() || best.are_clip_files {
            Audience::Nobody
        } else {
            Audience::Retargeted
        };
        groups.entry(audience).or_default().entry(file).or_default().push(clip.name());
    }
    let lines = |(audience, clips): (&Audience, &BTreeMap<usize, Vec<&str>>)| {
        let only_file = if clips.len() == 1 { clips.keys().next().copied() } else { None };
        [file_lines(audit, clips), audience_lines(audit, audience, only_file)].concat()
    };
    groups.iter().flat_map(lines).collect()
}

fn file_lines(audit: &Audit<'_>, clips: &BTreeMap<usize, Vec<&str>>) -> Vec<String> {
    let line = |(&file, names): (&usize, &Vec<&str>)| {
        let noun = if names.len() == 1 { "clip" } else { "clips" };
        format!("{}: {noun} {}", audit.files[file].0.display(), first_few(names, SHOWN_CLIPS))
    };
    let mut lines: Vec<_> = clips.iter().take(SHOWN_FILES).map(line).collect();
    if clips.len() > SHOWN_FILES {
        let others = counted(clips.values().skip(SHOWN_FILES).map(Vec::len).sum(), "clip");
        lines.push(format!("and {others} of {}", counted(clips.len() - SHOWN_FILES, "more file")));
    }
    lines
}

fn audience_lines(audit: &Audit<'_>, audience: &Audience, except: Option<usize>) -> Vec<String> {
    match *audience {
        Audience::Bound { ref fits, are_clip_files } => {
            let line = |alike: &[(Verdict, usize)]| {
                let names = |&(_, family): &(Verdict, usize)| {
                    body_names(audit, family, are_clip_files, except)
                };
                let mark = if are_clip_files { "; no skin" } else { "" };
                let bodies: Vec<_> = alike.iter().flat_map(names).collect();
                (!bodies.is_empty()).then(|| verdict_line(alike[0].0, &bodies) + mark)
            };
            fits.chunk_by(|a, b| a.0 == b.0).filter_map(line).collect()
        }
        Audience::Assembled => vec!["  is retargeted onto a body by a rule".into()],
        Audience::Retargeted => vec!["  needs retargeting for every body".into()],
        Audience::Nobody => vec![NO_BODY.into()],
        Audience::OwnBody => vec!["  fits only its own body, unless it is retargeted".into()],
    }
}
