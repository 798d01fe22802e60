//! Warns where one channel of a clip hides another.

use crate::diagnostic::text::quoted;
use crate::diagnostic::{Code, Warnings};
use crate::model::{Channel, RawClip};

/// Compares each of one joint's channels with the later ones that drive the same values.
pub(crate) fn warn(channels: &[&Channel], clip: &RawClip, warnings: &mut Warnings) {
    for (position, earlier) in channels.iter().enumerate() {
        let winner = |value: usize| {
            let mut later = channels[position + 1..].iter();
            let last =
                later.rfind(|it| it.element == earlier.element && it.values().contains(&value))?;
            earlier.disagrees_with(last, value, clip.start..clip.end).then_some(last)
        };
        if let Some(later) = earlier.values().find_map(winner) {
            warnings.add(Code::CollidingChannels, later.place, || {
                format!("two channels of the clip {} drive one value differently, and only this later one plays", quoted(&clip.name))
            });
        }
    }
}
