//! Tells takes from the parts of one timeline.
//!
//! A file without declared clips can hold several top-level animations. Most exporters write one
//! per joint, and all play together. Others write one per take, and those are alternatives.

use foldhash::HashMap;

use crate::model::Channel;

/// A channel, and the group that it belongs to.
type Driver<'c> = (usize, &'c Channel);

/// Whether all groups of channels drive one same value, or two drive one differently at one time.
pub(super) fn are_alternatives(groups: &[&[usize]], channels: &[Channel]) -> bool {
    let mut by_element: HashMap<(usize, usize), Vec<Driver<'_>>> = HashMap::default();
    for (group, own) in groups.iter().enumerate() {
        for channel in own.iter().map(|&channel| &channels[channel]) {
            by_element.entry((channel.stack, channel.element)).or_default().push((group, channel));
        }
    }
    by_element.values().filter(|drivers| drivers.len() > 1).any(|drivers| {
        let value_count = drivers.iter().map(|(_, channel)| channel.values().end).max();
        (0..value_count.unwrap_or(0)).any(|value| {
            let drives_value = |(_, channel): &Driver<'_>| channel.values().contains(&value);
            let of_value: Vec<_> = drivers.iter().copied().filter(drives_value).collect();
            let group_count = of_value.chunk_by(|a, b| a.0 == b.0).count();
            group_count == groups.len() || contradict(of_value, value)
        })
    })
}

/// In the order of their starts, each channel is compared with the earlier one that lasts longest.
fn contradict(mut drivers: Vec<Driver<'_>>, value: usize) -> bool {
    drivers.sort_by(|a, b| a.1.curve.span().start.total_cmp(&b.1.curve.span().start));
    let Some((&(mut longest), later)) = drivers.split_first() else { return false };
    for &(group, channel) in later {
        if group != longest.0
            && let Some(times) = channel.curve.overlap(&longest.1.curve)
            && channel.disagrees_with(longest.1, value, times)
        {
            return true;
        }
        if channel.curve.span().end >= longest.1.curve.span().end {
            longest = (group, channel);
        }
    }
    false
}
