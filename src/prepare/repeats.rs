//! Gives each curve that goes on outside its keys more keys, for all the time that is played.

use crate::diagnostic::{Code, Finding, Warnings, limits};
use crate::model::{Behavior, Model};
use crate::options::Cut;

pub(super) fn spell_out(
    model: &mut Model,
    cuts: &[Cut],
    warnings: &mut Warnings,
) -> Result<(), Finding> {
    let clips = model.clips.iter().map(|clip| (clip.start, clip.end));
    let ranges = clips.chain(cuts.iter().map(|cut| (cut.start, cut.end)));
    let Some((start, end)) = ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
        return Ok(());
    };
    let mut added_values = 0_usize;
    for channel in &mut model.channels {
        let behaviors = std::mem::replace(&mut channel.behaviors, [Behavior::Hold; 2]);
        if behaviors == [Behavior::Hold; 2] {
            continue;
        }
        let keys = channel.curve.extended_key_count(behaviors, start..end);
        limits::CURVE_KEYS.check(keys, channel.place)?;
        added_values += keys * (1 + channel.curve.width);
        limits::EXTENDED_VALUES.check(added_values, channel.place)?;
        if !channel.curve.extend(behaviors, start..end) {
            warnings.add(Code::LostMotion, channel.place, || {
                "a matrix that turns cannot continue by GRADIENT or CYCLE_RELATIVE, so it holds its end value".into()
            });
        }
    }
    Ok(())
}
