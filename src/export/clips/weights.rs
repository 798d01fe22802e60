//! A clip's morph weights. One glTF channel holds all the weights of a node.

use foldhash::HashMap;

use super::keys::{FrameTimes, KeyedChannel};
use crate::export::meshes::MorphedNode;
use crate::runtime::morph::tracks::WeightTrack;
use crate::runtime::{Clip, Rig};

/// `tolerance` is a share of a whole weight.
pub(super) fn channels(
    rig: Rig<'_>,
    clip: Clip<'_>,
    morphed: &[MorphedNode],
    tolerance: f64,
) -> Vec<KeyedChannel> {
    let mut tracks = HashMap::default();
    rig.morphs().each_track(clip, &mut |weight, keys| {
        tracks.insert(weight, keys.to_vec());
    });
    let channel = |MorphedNode { node, weights }: &MorphedNode| {
        let own: Vec<_> = weights.iter().filter_map(|weight| tracks.get(weight)).collect();
        if own.is_empty() {
            return None;
        }
        let frames = frames_of(&own, clip.duration());
        let value = |weight: &usize, time: f32| match tracks.get(weight) {
            Some(keys) => WeightTrack(keys).at(time),
            None => rig.morphs().default_weights()[*weight],
        };
        let rows: Vec<Vec<f32>> = frames
            .times
            .iter()
            .map(|&time| weights.iter().map(|it| value(it, time)).collect())
            .collect();
        let keys = frames.choose(|from, to, frame| {
            let progress = if from == to { 0.0 } else { frames.progress(from, to, frame) };
            (0..weights.len()).all(|target| {
                let [from, to, wanted] =
                    [from, to, frame].map(|frame| f64::from(rows[frame][target]));
                (from + (to - from) * progress - wanted).abs() <= tolerance
            })
        });
        Some(KeyedChannel {
            node: *node,
            path: "weights",
            width: weights.len(),
            is_stepped: keys.is_stepped,
            times: keys.frames.iter().map(|&frame| frames.times[frame]).collect(),
            values: keys.frames.iter().flat_map(|&frame| &rows[frame]).copied().collect(),
        })
    };
    morphed.iter().filter_map(channel).collect()
}

/// The times of all the tracks' keys, and one before each jump.
fn frames_of(tracks: &[&Vec<[f32; 2]>], duration: f32) -> FrameTimes {
    let mut moments = vec![(0.0, false), (duration, false)];
    for keys in tracks {
        let runs = keys.chunk_by(|[one, _], [other, _]| one == other);
        moments.extend(
            runs.map(|run| (run[0][0], run.len() > 1))
                .filter(|&(time, _)| time > 0.0 && time <= duration),
        );
    }
    // A jump comes first among the moments of its time, and is the one that stays.
    moments.sort_by(|one, other| one.0.total_cmp(&other.0).then(other.1.cmp(&one.1)));
    moments.dedup_by_key(|(time, _)| *time);
    let mut frames = FrameTimes::default();
    for (time, is_jump) in moments {
        if is_jump && let Some(before) = frames.before_jump(time) {
            frames.push(before, false);
        }
        frames.push(time, is_jump);
    }
    frames
}
