//! Warns where one channel of a clip hides another.

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Warnings};
use crate::model::{Channel, RawClip, Side, differ};

/// Compares each of one joint's channels with the later ones that drive the same values.
pub(crate) fn warn(channels: &[&Channel], clip: &RawClip, warnings: &mut Warnings) {
    for (position, earlier) in channels.iter().enumerate() {
        let winner = |value: usize| {
            let mut later = channels[position + 1..].iter();
            let last =
                later.rfind(|it| it.element == earlier.element && it.values().contains(&value))?;
            disagree(earlier, last, value, clip).then_some(last)
        };
        if let Some(later) = earlier.values().find_map(winner) {
            warnings.add(Code::CollidingChannels, later.place, || {
                format!("two channels of the clip {} drive one value differently, and only this later one plays", quoted(&clip.name))
            });
        }
    }
}

/// Whether two channels give a value different numbers at any of their keys within the clip.
fn disagree(a: &Channel, b: &Channel, value: usize, clip: &RawClip) -> bool {
    let at = |channel: &Channel, time: f64| {
        let curve = &channel.curve;
        let mut values = [0.0; 16];
        curve.evaluate(curve.position(time, curve.keys_passed(time, Side::After, 0)), &mut values);
        values[value - channel.first_value]
    };
    let keys = [a, b].into_iter().flat_map(|channel| {
        let times = &channel.curve.times;
        let first = times.partition_point(|&time| time < clip.start);
        times[first..].iter().copied().take_while(|&time| time <= clip.end)
    });
    keys.chain([clip.start, clip.end]).any(|time| differ(at(a, time), at(b, time)))
}
