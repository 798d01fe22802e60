//! Cuts a timeline into the clips that the user names.

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, Warnings, limits};
use crate::model::RawClip;
use crate::options::Cut;

/// The ranges that a file declares take the place of its timeline, unless the user cuts that anew.
pub(super) fn choose_ranges_or_timeline(clips: &mut Vec<RawClip>, cuts: &[Cut]) {
    if !clips.iter().any(|clip| clip.is_range) {
        return;
    }
    let timeline = clips.iter().find(|clip| clip.is_timeline).map(|clip| &clip.name);
    if cuts.iter().any(|cut| cut.from.is_none() || cut.from.as_ref() == timeline) {
        clips.retain(|clip| !clip.is_range);
    } else {
        clips.retain(|clip| !clip.is_timeline);
    }
}

/// The clips, with each one that is cut replaced by its cuts.
pub(crate) fn apply(
    clips: &[RawClip],
    cuts: &[Cut],
    warnings: &mut Warnings,
) -> Result<Vec<RawClip>, Finding> {
    limits::CLIPS.check(cuts.len(), None)?;
    let mut pieces: Vec<Vec<RawClip>> = vec![Vec::new(); clips.len()];
    for cut in cuts {
        let index = timeline(clips, cut)?;
        let whole = &clips[index];
        // Times typed from frame numbers are rounded.
        if cut.start < whole.start - 0.05 || cut.end > whole.end + 0.05 {
            warnings.add(Code::ClipRange, None, || {
                let (name, start, end) = (quoted(&cut.name), whole.start, whole.end);
                format!("the cut {name} reaches outside the timeline, which runs from {start} to {end} s")
            });
        }
        // A clip from another file can have events already, and can be a loop as a whole.
        let mut events = whole.events.clone();
        events.iter_mut().for_each(|event| event.time += whole.start - cut.start);
        events.retain(|event| (0.0..=cut.end - cut.start).contains(&event.time));
        pieces[index].push(RawClip {
            events,
            is_looping: false,
            name: cut.name.clone(),
            start: cut.start,
            end: cut.end,
            ..whole.clone()
        });
    }
    let or_whole = |(pieces, whole): (Vec<RawClip>, &RawClip)| {
        if pieces.is_empty() { vec![whole.clone()] } else { pieces }
    };
    Ok(pieces.into_iter().zip(clips).flat_map(or_whole).collect())
}

/// The clip that a cut names, else the timeline, else the only one.
fn timeline(clips: &[RawClip], cut: &Cut) -> Result<usize, Finding> {
    let found = match &cut.from {
        Some(name) => clips.iter().position(|clip| clip.name == *name),
        None => clips.iter().position(|clip| clip.is_timeline || clips.len() == 1),
    };
    found.ok_or_else(|| {
        let cause = match (&cut.from, clips) {
            (_, []) => "the file has no animation".into(),
            (Some(name), _) => format!("the file has no clip {}", quoted(name)),
            (None, _) => "the file has several clips, so `from-clip` must name one".into(),
        };
        Finding::new(
            Code::BadOption,
            None,
            format!("the cut {} cannot be made: {cause}", quoted(&cut.name)),
        )
    })
}
