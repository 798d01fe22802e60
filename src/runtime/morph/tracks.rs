//! A clip's weight tracks, and which weights of a rig they drive.

use crate::format::morphs_v1::{ArchivedMorphsSection, WeightRecord};
use crate::format::records::table;
use crate::runtime::clip::view::Clip;

/// Times and values, with straight lines between them. A repeated time is a jump.
#[derive(Clone, Copy)]
pub(crate) struct WeightTrack<'a>(pub &'a [[f32; 2]]);

impl WeightTrack<'_> {
    pub(crate) fn at(self, time: f32) -> f32 {
        let (passed, coming) = self.0.split_at(self.0.partition_point(|&[key, _]| key <= time));
        match (passed.last(), coming.first()) {
            (Some(&[start, from]), Some(&[end, to])) => {
                from + (to - from) * ((time - start) / (end - start))
            }
            (Some(&[_, held]), None) | (None, Some(&[_, held])) => held,
            (None, None) => 0.0,
        }
    }
}

/// Visits each of a rig's weights that a clip drives, with its position and its track.
pub(super) fn each_driven(
    own: Option<&ArchivedMorphsSection<'static>>,
    clip: Clip<'_>,
    weights: &mut [f32],
    mut visit: impl FnMut(usize, &mut f32, WeightTrack<'_>),
) {
    let Some((own, source)) = own.zip(clip.morphs) else { return };
    for track in source.tracks(clip.position) {
        let driven = if core::ptr::eq(own, source) {
            core::slice::from_ref(&track.weight)
        } else {
            let record = table(&source.weights).get(track.weight as usize);
            record.map_or(&[][..], |record| bound_weights(own, record))
        };
        let keys = WeightTrack(track.numbers.of(table(&source.numbers)).as_chunks().0);
        for position in driven.iter().map(|&position| position as usize) {
            if let Some(weight) = weights.get_mut(position) {
                visit(position, weight, keys);
            }
        }
    }
}

/// The weights that another rig's weight stands for.
///
/// Weights of one name pair up in their order, and the source's last takes all that are left. So
/// two exports of a character match one to one, and a lone `Blink` drives both face and lashes.
fn bound_weights<'a>(own: &'a ArchivedMorphsSection<'_>, source: &WeightRecord) -> &'a [u32] {
    let by_key = table(&own.by_key);
    let record = |weight: &u32| table(&own.weights).get(*weight as usize);
    let first =
        by_key.partition_point(|weight| record(weight).is_some_and(|it| it.key < source.key));
    let Some(found) = by_key.get(first).and_then(record).filter(|it| it.key == source.key) else {
        return &[];
    };
    let namesakes = by_key.get(first..).and_then(|rest| rest.get(..found.namesakes as usize));
    let from_rank = namesakes.and_then(|all| all.get(source.rank as usize..)).unwrap_or_default();
    let is_last = source.rank.saturating_add(1) >= source.namesakes;
    if is_last { from_rank } else { from_rank.get(..1).unwrap_or_default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_track_runs_straight_jumps_and_holds_its_ends() {
        let track = WeightTrack(&[[1.0, 0.0], [2.0, 1.0], [2.0, 4.0], [4.0, 2.0]]);
        let values = [0.0, 1.5, 2.0, 3.0, 9.0].map(|time| track.at(time));
        assert_eq!(values, [0.0, 0.5, 4.0, 3.0, 2.0]);
    }
}
