//! Groups the channels that drive the skeleton into clips.

use std::ops::Range;

use foldhash::HashSet;

use super::channels::Channels;
use super::takes;
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{Document, IdKind, XmlNode, attribute, child, children};
use crate::import::collada::numbers;
use crate::model::{Channel, RawClip};

/// The declared clips, then the takes or the one clip that the other channels form.
///
/// A declared clip that names no animation is a range of that one clip, which is the timeline.
pub(crate) fn read(
    document: &Document<'_>,
    found: &Channels,
    stem: &str,
) -> Result<Vec<RawClip>, Finding> {
    let channels = &found.channels;
    let mut declared = Vec::new();
    let mut is_claimed = vec![false; channels.len()];
    let mut claims = 0;
    for element in document.library("library_animation_clips", "animation_clip") {
        document.check(limits::CLIPS, declared.len() + 1, element)?;
        let claimed = claimed_channels(document, element, &found.offsets);
        claims += claimed.len();
        document.check(limits::FILE_KEYS, claims, element)?;
        claimed.iter().for_each(|&channel| is_claimed[channel] = true);
        declared.push((element, claimed));
    }
    let unclaimed =
        |range: Range<usize>| range.filter(|&channel| !is_claimed[channel]).collect::<Vec<_>>();
    let timeline = whole_clip("", unclaimed(0..channels.len()), channels);

    let mut clips = Vec::new();
    for (element, claimed) in declared {
        let name = document.name(label(element), element)?;
        let whole = match &timeline {
            Some(timeline) if child(element, "instance_animation").is_none() => {
                claims += timeline.channels.len();
                document.check(limits::FILE_KEYS, claims, element)?;
                Some(RawClip { name: name.to_string(), is_range: true, ..timeline.clone() })
            }
            _ => whole_clip(&name, claimed, channels),
        };
        match whole {
            Some(clip) => clips.push(declared_clip(document, element, clip)),
            None => warn_of_empty_clip(document, element, found),
        }
    }
    let animations = document.library("library_animations", "animation");
    let groups =
        animations.map(|animation| (animation, unclaimed(inside(animation, &found.offsets))));
    let groups: Vec<_> = groups.filter(|(_, group)| !group.is_empty()).collect();
    if !clips.iter().any(|clip| clip.is_range) && are_takes(&groups, channels) {
        for (animation, group) in groups {
            document.check(limits::CLIPS, clips.len() + 1, animation)?;
            let take = whole_clip(&document.name(label(animation), animation)?, group, channels);
            clips.extend(take.map(|take| RawClip { is_timeline: false, ..take }));
        }
    } else {
        clips.extend(timeline);
    }
    name_after_file(&mut clips, stem);
    Ok(clips)
}

fn label(element: XmlNode<'_>) -> Option<&str> {
    attribute(element, "name").or(attribute(element, "id"))
}

/// Names the clips without a name "stem", "stem 2" and so on.
fn name_after_file(clips: &mut [RawClip], stem: &str) {
    let taken: HashSet<String> = clips.iter().map(|clip| clip.name.clone()).collect();
    let numbered = (2..).map(|number| format!("{stem} {number}"));
    let free = [stem.to_owned()].into_iter().chain(numbered).filter(|name| !taken.contains(name));
    for (clip, name) in clips.iter_mut().filter(|clip| clip.name.is_empty()).zip(free) {
        clip.name = name;
    }
}

/// Whether top-level animations are alternatives: only named ones can be.
fn are_takes(groups: &[(XmlNode<'_>, Vec<usize>)], channels: &[Channel]) -> bool {
    if groups.len() < 2 || groups.iter().any(|&(animation, _)| label(animation).is_none()) {
        return false;
    }
    let groups: Vec<&[usize]> = groups.iter().map(|(_, group)| &group[..]).collect();
    takes::are_alternatives(&groups, channels)
}

/// A clip that only moves cameras, or what the user left out, loses nothing.
fn warn_of_empty_clip<'a>(document: &Document<'a>, clip: XmlNode<'a>, found: &Channels) {
    let instances = children(clip, "instance_animation");
    let mut animations = instances
        .filter_map(|instance| document.find(IdKind::Animation, instance.attribute("url")?, None));
    let moves_other_nodes =
        animations.any(|animation| !inside(animation, &found.offsets_outside).is_empty());
    if !moves_other_nodes && !found.channels.is_empty() {
        document.warn(Code::EmptyClip, clip, || {
            let name = quoted(label(clip).unwrap_or_default());
            format!("the clip {name} names no channel of a joint, and was left out; `cuts` in rigbake.toml can cut it from the timeline")
        });
    }
}

/// The positions among sorted offsets of those that lie within an element.
fn inside(element: XmlNode<'_>, offsets: &[usize]) -> Range<usize> {
    let first_from = |limit: usize| offsets.partition_point(|&offset| offset < limit);
    first_from(element.range().start)..first_from(element.range().end)
}

/// The channels within the animations that a clip names, each once and in order.
fn claimed_channels<'a>(
    document: &Document<'a>,
    clip: XmlNode<'a>,
    offsets: &[usize],
) -> Vec<usize> {
    let animations = children(clip, "instance_animation")
        .filter_map(|instance| document.follow(IdKind::Animation, instance, "url"));
    let mut ranges: Vec<_> = animations.map(|animation| inside(animation, offsets)).collect();
    ranges.sort_by_key(|range| range.start);
    let mut claimed: Vec<usize> = Vec::new();
    for range in ranges {
        claimed.extend(range.start.max(claimed.last().map_or(0, |last| last + 1))..range.end);
    }
    claimed
}

/// A clip from the first key of these channels to their last, unless there are none.
fn whole_clip(name: &str, chosen: Vec<usize>, channels: &[Channel]) -> Option<RawClip> {
    let times = chosen.iter().map(|&channel| &channels[channel].curve.times);
    Some(RawClip {
        name: name.into(),
        start: times.clone().map(|times| times[0]).reduce(f64::min)?,
        end: times.map(|times| times[times.len() - 1]).reduce(f64::max)?,
        place: channels[chosen[0]].place,
        channels: chosen.into(),
        is_timeline: true,
        ..RawClip::default()
    })
}

fn declared_clip(document: &Document<'_>, element: XmlNode<'_>, whole: RawClip) -> RawClip {
    let time = |name| {
        numbers::of_attribute(document, element, name).unwrap_or_else(|fault| {
            document.warn_at(Code::ClipRange, fault.place, || {
                format!("a clip's {name} was ignored: {}", fault.message)
            });
            None
        })
    };
    let (start, end) = (time("start").unwrap_or(0.0), time("end").unwrap_or(whole.end));
    if end < start {
        let message = || {
            format!("the clip {} ends before it starts, so it holds one pose", quoted(&whole.name))
        };
        document.warn(Code::ClipRange, element, message);
    }
    RawClip {
        start,
        end: end.max(start),
        is_timeline: false,
        place: document.place(element),
        ..whole
    }
}
