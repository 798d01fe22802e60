//! Turns a source's weights into sets of four whole numbers.

use crate::format::meshes_v1::FULL_WEIGHT;
use crate::model::{RawGeometry, RawWeights};

/// The influences of a geometry's points.
pub(crate) struct PointInfluences {
    /// Where each point's slots and weights start, and where the last point's end.
    starts: Vec<u32>,
    influences: Vec<(u16, u16)>,
    pub most_per_point: usize,
    pub weight_lost: f32,
    /// Whether some weight goes to the slot after the skin's own, which is the bind shape alone.
    pub needs_extra_slot: bool,
    /// How many points in use have no weight at all.
    pub unweighted: usize,
}

impl PointInfluences {
    /// Adds up repeats, keeps the `most` heaviest, and scales those to the full weight.
    pub(crate) fn new(
        geometry: &RawGeometry,
        weights: &RawWeights,
        slot_count: u16,
        most: usize,
    ) -> Self {
        let mut is_used = vec![false; geometry.points.len()];
        geometry.vertex_points.iter().for_each(|&point| is_used[point as usize] = true);
        let mut all = Self {
            starts: vec![0],
            influences: Vec::new(),
            most_per_point: 1,
            weight_lost: 0.0,
            needs_extra_slot: false,
            unweighted: 0,
        };
        let mut own: Vec<(u16, f64)> = Vec::new();
        for (point, is_used) in is_used.into_iter().enumerate() {
            if is_used {
                own.clear();
                let slot = |written: u32| written.min(slot_count.into()) as u16;
                own.extend(
                    weights
                        .of(point)
                        .iter()
                        .map(|&(written, weight)| (slot(written), f64::from(weight))),
                );
                merge_repeats(&mut own);
                if own.is_empty() {
                    own.push((slot_count, 1.0));
                    all.unweighted += 1;
                }
                all.push(&own, most, slot_count);
            }
            all.starts.push(all.influences.len() as u32);
        }
        all
    }

    fn push(&mut self, heaviest_first: &[(u16, f64)], most: usize, extra_slot: u16) {
        let sum =
            |influences: &[(u16, f64)]| influences.iter().map(|&(_, weight)| weight).sum::<f64>();
        let kept = &heaviest_first[..heaviest_first.len().min(most)];
        let total = sum(kept);
        self.weight_lost = self.weight_lost.max((1.0 - total / sum(heaviest_first)) as f32);

        // The lighter ones are rounded down, and the heaviest takes what is left.
        let first = self.influences.len();
        let whole = kept
            .iter()
            .map(|&(slot, weight)| (slot, (weight / total * f64::from(FULL_WEIGHT)) as u16));
        self.influences.extend(whole.filter(|&(_, weight)| weight > 0));
        let own = &mut self.influences[first..];
        own[0].1 = FULL_WEIGHT - own[1..].iter().map(|&(_, weight)| weight).sum::<u16>();
        self.most_per_point = self.most_per_point.max(own.len());
        self.needs_extra_slot |= own.iter().any(|&(slot, _)| slot == extra_slot);
    }

    /// The slots and weights of one set of a point. Unused places have slot 0 and weight 0.
    pub(crate) fn set(&self, point: u32, set: usize) -> ([u16; 4], [u16; 4]) {
        let own = &self.influences
            [self.starts[point as usize] as usize..self.starts[point as usize + 1] as usize];
        let four = [0, 1, 2, 3].map(|place| own.get(4 * set + place).copied().unwrap_or_default());
        (four.map(|(slot, _)| slot), four.map(|(_, weight)| weight))
    }
}

/// Leaves each slot once, with a positive weight, heaviest first.
fn merge_repeats(influences: &mut Vec<(u16, f64)>) {
    influences.sort_by_key(|&(slot, _)| slot);
    influences.dedup_by(|repeat, kept| {
        let is_repeat = repeat.0 == kept.0;
        if is_repeat {
            kept.1 += repeat.1;
        }
        is_repeat
    });
    influences.retain(|&(_, weight)| weight > 0.0);
    influences.sort_by(|a, b| b.1.total_cmp(&a.1));
}
