//! Gathers the channels that drive the skeleton, and groups them into clips.

use std::ops::Range;

use super::sampler::Sampler;
use super::target::{Meaning, Targets};
use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Finding, limits};
use crate::import::collada::document::{Document, IdKind, XmlNode, attribute, children, is};
use crate::import::collada::numbers;
use crate::model::{Channel, RawClip};

pub(crate) fn read(
    document: &Document<'_>,
    targets: &Targets<'_>,
    stem: &str,
) -> Result<(Vec<Channel>, Vec<RawClip>), Finding> {
    // Where each channel's element starts: an animation's channels are then a range of them.
    let (mut channels, mut starts) = (Vec::new(), Vec::new());
    let libraries = children(document.root, "library_animations");
    for element in
        libraries.flat_map(|library| library.descendants()).filter(|&node| is(node, "channel"))
    {
        match channel(document, targets, element) {
            Ok(None) => {}
            Ok(Some(channel)) => {
                channels.push(channel);
                starts.push(element.range().start);
            }
            Err(fault) if fault.code == Code::Limit => return Err(fault),
            Err(fault) => document.warn_at(Code::BrokenChannel, fault.place, || {
                let target = quoted(element.attribute("target").unwrap_or_default());
                format!("the channel for {target} was left out: {}", fault.message)
            }),
        }
    }

    let (mut clips, mut is_claimed, mut claims) = (Vec::new(), vec![false; channels.len()], 0);
    for (count, element) in
        document.library("library_animation_clips", "animation_clip").enumerate()
    {
        document.check(limits::CLIPS, count + 1, element)?;
        let claimed = claimed_channels(document, element, &starts);
        claims += claimed.len();
        document.check(limits::FILE_KEYS, claims, element)?;
        claimed.iter().for_each(|&channel| is_claimed[channel] = true);
        let name = document.name(
            attribute(element, "name").or(attribute(element, "id")).or(Some(stem)),
            element,
        )?;
        if let Some(clip) = whole_clip(&name, claimed, &channels) {
            clips.push(declared_clip(document, element, clip));
        }
    }
    let unclaimed = (0..channels.len()).filter(|&channel| !is_claimed[channel]).collect();
    clips.extend(whole_clip(stem, unclaimed, &channels));
    Ok((channels, clips))
}

fn channel<'a>(
    document: &Document<'a>,
    targets: &Targets<'_>,
    element: XmlNode<'a>,
) -> Result<Option<Channel>, Finding> {
    let path = element.attribute("target").unwrap_or_default();
    let meaning = targets.meaning(path);
    if matches!(meaning, Meaning::Unrelated) {
        return Ok(None);
    }
    let sampler = document.find(
        IdKind::Sampler,
        element.attribute("source").unwrap_or_default(),
        element.parent(),
    );
    let missing = || document.error(Code::BrokenChannel, element, "its sampler is missing");
    let sampler = Sampler { document, element: sampler.ok_or_else(missing)? };
    let target = match meaning {
        Meaning::Drives(target) => target,
        _ => match (meaning, sampler.shape()?) {
            (Meaning::DrivesIfMatrix(target), (16, _)) => target,
            (_, (_, moves)) => {
                if moves {
                    let message = || {
                        format!(
                            "the target {} is no transform of a node, so its motion is lost",
                            quoted(path)
                        )
                    };
                    document.warn(Code::LostMotion, element, message);
                }
                return Ok(None);
            }
        },
    };
    if target.has_twin {
        document.warn(Code::LostMotion, element, || {
            format!(
                "several joints have the id in the target {}, and only the first moves",
                quoted(path)
            )
        });
    }
    Ok(sampler.curve(target.width)?.map(|curve| Channel {
        stack: target.stack,
        element: target.element,
        first_value: target.first_value,
        curve,
        place: document.place(element),
    }))
}

/// The channels within the animations that a clip names, each once and in order.
fn claimed_channels<'a>(
    document: &Document<'a>,
    clip: XmlNode<'a>,
    starts: &[usize],
) -> Vec<usize> {
    let animations = children(clip, "instance_animation")
        .filter_map(|instance| document.follow(IdKind::Animation, instance, "url"));
    let first_from = |offset: usize| starts.partition_point(|&start| start < offset);
    let mut ranges: Vec<Range<usize>> =
        animations.map(|a| first_from(a.range().start)..first_from(a.range().end)).collect();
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
        is_declared: false,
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
        is_declared: true,
        place: document.place(element),
        ..whole
    }
}
