//! Turns a source's weights into sets of four whole numbers.

use crate::format::meshes_v1::FULL_WEIGHT;
use crate::model::{RawGeometry, RawWeights};

const SET_SIZE: usize = 4;

/// Four of a point's influences. Unused places have slot 0 and weight 0.
#[derive(Clone, Copy, Default)]
pub(crate) struct InfluenceSet {
    pub slots: [u16; SET_SIZE],
    pub weights: [u16; SET_SIZE],
}

/// The influences of a geometry's points.
pub(crate) struct PointInfluences {
    /// Where each point's sets start, and where the last point's end.
    starts: Vec<u32>,
    sets: Vec<InfluenceSet>,
    /// The most sets that one point has.
    pub most_sets: usize,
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
            starts: Vec::with_capacity(is_used.len() + 1),
            sets: Vec::with_capacity(is_used.len().min(geometry.vertex_points.len())),
            most_sets: 1,
            weight_lost: 0.0,
            needs_extra_slot: false,
            unweighted: 0,
        };
        all.starts.push(0);
        let mut own: Vec<(u16, f64)> = Vec::new();
        for (point, is_used) in is_used.into_iter().enumerate() {
            let slot = |written: u32| written.min(slot_count.into()) as u16;
            match *weights.of(point) {
                _ if !is_used => {}
                [(written, weight)] if weight > 0.0 => all.push_only(slot(written), slot_count),
                ref written => {
                    own.clear();
                    own.extend(
                        written.iter().map(|&(index, weight)| (slot(index), f64::from(weight))),
                    );
                    merge_repeats(&mut own);
                    if own.is_empty() {
                        all.push_only(slot_count, slot_count);
                        all.unweighted += 1;
                    } else {
                        all.push(&own, most, slot_count);
                    }
                }
            }
            all.starts.push(all.sets.len() as u32);
        }
        all
    }

    fn push_only(&mut self, slot: u16, extra_slot: u16) {
        self.sets.push(InfluenceSet { slots: [slot, 0, 0, 0], weights: [FULL_WEIGHT, 0, 0, 0] });
        self.needs_extra_slot |= slot == extra_slot;
    }

    fn push(&mut self, heaviest_first: &[(u16, f64)], most: usize, extra_slot: u16) {
        let sum =
            |influences: &[(u16, f64)]| influences.iter().map(|&(_, weight)| weight).sum::<f64>();
        let kept = &heaviest_first[..heaviest_first.len().min(most)];
        let total = sum(kept);
        if kept.len() < heaviest_first.len() {
            self.weight_lost = self.weight_lost.max((1.0 - total / sum(heaviest_first)) as f32);
        }

        // The lighter ones are rounded down, and the heaviest takes what is left.
        let first = self.sets.len();
        self.sets.push(InfluenceSet::default());
        let mut left = FULL_WEIGHT;
        for (place, &(slot, weight)) in kept.iter().enumerate().skip(1) {
            let whole = (weight / total * f64::from(FULL_WEIGHT)) as u16;
            if whole == 0 {
                break;
            }
            if place % SET_SIZE == 0 {
                self.sets.push(InfluenceSet::default());
            }
            let set = &mut self.sets[first + place / SET_SIZE];
            set.slots[place % SET_SIZE] = slot;
            set.weights[place % SET_SIZE] = whole;
            left -= whole;
            self.needs_extra_slot |= slot == extra_slot;
        }
        let (heaviest_slot, _) = kept[0];
        self.sets[first].slots[0] = heaviest_slot;
        self.sets[first].weights[0] = left;
        self.needs_extra_slot |= heaviest_slot == extra_slot;
        self.most_sets = self.most_sets.max(self.sets.len() - first);
    }

    /// One set of a point, which is empty if the point has fewer.
    #[inline]
    pub(crate) fn set(&self, point: u32, set: usize) -> InfluenceSet {
        let index = self.starts[point as usize] as usize + set;
        let end = self.starts[point as usize + 1] as usize;
        if index < end { self.sets[index] } else { InfluenceSet::default() }
    }
}

/// Leaves each slot once, with a positive weight, heaviest first.
fn merge_repeats(influences: &mut Vec<(u16, f64)>) {
    influences.sort_by_key(|&(slot, _)| slot);
    influences.dedup_by(|(slot, weight), (kept_slot, kept_weight)| {
        let is_repeat = slot == kept_slot;
        if is_repeat {
            *kept_weight += *weight;
        }
        is_repeat
    });
    influences.retain(|&(_, weight)| weight > 0.0);
    influences.sort_by(|(_, a), (_, b)| b.total_cmp(a));
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLOT_COUNT: u16 = 10;

    fn of_one_point(influences: &[(u32, f32)], most: usize) -> PointInfluences {
        let geometry = RawGeometry {
            points: vec![[0.0; 3]],
            vertex_points: vec![0],
            ..RawGeometry::default()
        };
        let weights =
            RawWeights { ends: vec![influences.len() as u32], influences: influences.to_vec() };
        PointInfluences::new(&geometry, &weights, SLOT_COUNT, most)
    }

    #[test]
    fn repeats_add_up_and_the_heaviest_takes_what_rounding_leaves() {
        let set = of_one_point(&[(3, 2.0), (5, 3.0), (3, 2.0), (7, 0.0), (1, 1.0)], 4).set(0, 0);
        assert_eq!(set.slots, [3, 5, 1, 0]);
        // 3/8 and 1/8 of 65,535 are 24,575.6 and 8,191.9.
        assert_eq!(set.weights, [32_769, 24_575, 8_191, 0]);
    }

    #[test]
    fn the_lightest_go_into_a_second_set_or_are_reported_as_lost() {
        let five = [(0, 1.0), (1, 2.0), (2, 3.0), (3, 4.0), (4, 10.0)];
        let all = of_one_point(&five, 8);
        assert_eq!((all.most_sets, all.weight_lost), (2, 0.0));
        assert_eq!(all.set(0, 1).weights, [FULL_WEIGHT / 20, 0, 0, 0]);
        let two = of_one_point(&five, 2);
        assert_eq!((two.set(0, 0).slots, two.weight_lost), ([4, 3, 0, 0], 0.3));
        assert_eq!(two.set(0, 1).weights, [0; 4]);
    }

    #[test]
    fn a_point_without_a_joint_follows_the_bind_shape() {
        for (influences, unweighted) in [(&[][..], 1), (&[(2, 0.0)], 1), (&[(u32::MAX, 0.5)], 0)] {
            let point = of_one_point(influences, 4);
            assert_eq!((point.unweighted, point.needs_extra_slot), (unweighted, true));
            assert_eq!(
                (point.set(0, 0).slots[0], point.set(0, 0).weights[0]),
                (SLOT_COUNT, FULL_WEIGHT)
            );
        }
    }
}
