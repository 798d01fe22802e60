//! The arithmetic of blending, eight joints at a time.
//!
//! Nothing here is fused, so both kernels give the same bits, and the faster one is always used.

use super::rest::row_at;
use crate::runtime::block::{BlockRows, LANES, PoseBlock, Row};
use crate::runtime::kernel::lanes::{KernelJob, Lanes, dot, load_four, normalized, scaled};
use crate::runtime::pose::layer::Layer;

/// A layer's weight for each joint of a block.
#[inline(always)]
fn weights<L: Lanes>(layer: &Layer<'_>, block: usize) -> L {
    let Some(mask) = layer.mask else { return L::splat(layer.weight) };
    let factors = row_at::<L>(mask, block * LANES);
    (L::load(factors).at_least(L::splat(0.0)) * L::splat(layer.weight)).at_most(L::splat(f32::MAX))
}

/// A weighted sum of transforms, which stays in registers.
struct WeightedSum<L> {
    translation: [L; 3],
    rotation: [L; 4],
    scale: [L; 3],
    shear: [L; 3],
}

impl<L: Lanes> WeightedSum<L> {
    #[inline(always)]
    fn of(rows: &BlockRows, shares: L) -> Self {
        Self {
            translation: times(&rows.translation, shares),
            rotation: scaled(load_four(&rows.rotation), shares),
            scale: times(&rows.scale, shares),
            shear: times(&rows.shear, shares),
        }
    }

    /// Adds each rotation with the sign that is nearer to the sum so far.
    #[inline(always)]
    fn add(&mut self, rows: &BlockRows, shares: L) {
        let rotation = load_four(&rows.rotation);
        let [x, y, z, w] =
            scaled(rotation, shares.negated_if_negative(dot(self.rotation, rotation)));
        let [sum_x, sum_y, sum_z, sum_w] = self.rotation;
        self.rotation = [sum_x + x, sum_y + y, sum_z + z, sum_w + w];
        self.translation = plus(self.translation, times(&rows.translation, shares));
        self.scale = plus(self.scale, times(&rows.scale, shares));
        self.shear = plus(self.shear, times(&rows.shear, shares));
    }

    #[inline(always)]
    fn store(self, rows: &mut BlockRows) {
        rows.translation = to_rows(self.translation);
        rows.scale = to_rows(self.scale);
        rows.shear = to_rows(self.shear);
        rows.rotation = normalized(self.rotation);
    }
}

#[inline(always)]
fn times<L: Lanes>([x, y, z]: &[Row; 3], factor: L) -> [L; 3] {
    [L::load(*x) * factor, L::load(*y) * factor, L::load(*z) * factor]
}

#[inline(always)]
fn plus<L: Lanes>([a, b, c]: [L; 3], [x, y, z]: [L; 3]) -> [L; 3] {
    [a + x, b + y, c + z]
}

#[inline(always)]
fn to_rows<L: Lanes>([x, y, z]: [L; 3]) -> [Row; 3] {
    [x.to_row(), y.to_row(), z.to_row()]
}

/// The weighted average of any number of layers.
pub(crate) struct Average<'j> {
    pub blocks: &'j mut [PoseBlock],
    pub layers: &'j [Layer<'j>],
}

impl KernelJob for Average<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let (zero, one) = (L::splat(0.0), L::splat(1.0));
        // Two layers are the common case. They need no pass for the total.
        if let [first, second] = self.layers
            && (first.mask.is_none() && first.weight > 0.0
                || second.mask.is_none() && second.weight > 0.0)
            && first.weight.max(second.weight) < 1e18
        {
            let has_mask = first.mask.or(second.mask).is_some();
            let total = first.weight + second.weight;
            let mut shares = [L::splat(first.weight / total), L::splat(second.weight / total)];
            for (index, (block, (from, to))) in
                self.blocks.iter_mut().zip(first.blocks.iter().zip(second.blocks)).enumerate()
            {
                if has_mask {
                    let (a, b) = (weights::<L>(first, index), weights::<L>(second, index));
                    shares = [a / (a + b), b / (a + b)];
                }
                let mut sum = WeightedSum::of(&from.0, shares[0]);
                sum.add(&to.0, shares[1]);
                sum.store(&mut block.0);
            }
            return;
        }
        for (index, block) in self.blocks.iter_mut().enumerate() {
            let mut total = zero;
            for layer in self.layers {
                total = (total + weights(layer, index)).at_most(L::splat(f32::MAX));
            }
            // A joint that no layer weighs keeps all of itself.
            let own_share = zero.if_less(total, zero, one);
            let mut sum = WeightedSum::of(&block.0, own_share);
            for layer in self.layers {
                if let Some(source) = layer.blocks.get(index) {
                    sum.add(&source.0, weights::<L>(layer, index) / (total + own_share));
                }
            }
            sum.store(&mut block.0);
        }
    }
}

/// Moves a pose towards a layer.
pub(crate) struct Toward<'j> {
    pub blocks: &'j mut [PoseBlock],
    pub layer: &'j Layer<'j>,
}

impl KernelJob for Toward<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        for (index, (block, source)) in self.blocks.iter_mut().zip(self.layer.blocks).enumerate() {
            let shares = weights::<L>(self.layer, index).at_most(L::splat(1.0));
            let mut sum = WeightedSum::of(&block.0, L::splat(1.0) - shares);
            sum.add(&source.0, shares);
            sum.store(&mut block.0);
        }
    }
}

/// Adds the difference between a layer and a reference pose.
pub(crate) struct Additive<'j> {
    pub blocks: &'j mut [PoseBlock],
    pub layer: &'j Layer<'j>,
    pub reference: &'j [PoseBlock],
}

impl KernelJob for Additive<'_> {
    #[inline(always)]
    fn run<L: Lanes>(self) {
        let (zero, one) = (L::splat(0.0), L::splat(1.0));
        let changes = self.reference.iter().zip(self.layer.blocks);
        for (index, (PoseBlock(own), (PoseBlock(from), PoseBlock(to)))) in
            self.blocks.iter_mut().zip(changes).enumerate()
        {
            let weight: L = weights(self.layer, index);
            add_differences(&mut own.translation, &from.translation, &to.translation, weight);
            add_differences(&mut own.shear, &from.shear, &to.shear, weight);
            for (own, (from, to)) in own.scale.iter_mut().zip(from.scale.iter().zip(&to.scale)) {
                // A reference that is collapsed along an axis gives no ratio there.
                let growth = L::load(*to) / L::load(*from) - one;
                let growth = (growth * zero).if_less(one, growth, zero);
                *own = (L::load(*own) + L::load(*own) * growth * weight).to_row();
            }
            let [x, y, z, w] = load_four::<L>(&from.rotation);
            let turn = product([x, y, z, zero - w], load_four(&to.rotation));
            let [x, y, z, w] = scaled(turn, weight.negated_if_negative(turn[3]));
            own.rotation =
                normalized(product(load_four(&own.rotation), [x, y, z, w + (one - weight)]));
        }
    }
}

#[inline(always)]
fn add_differences<L: Lanes>(own: &mut [Row; 3], from: &[Row; 3], to: &[Row; 3], weight: L) {
    for (own, (from, to)) in own.iter_mut().zip(from.iter().zip(to)) {
        *own = (L::load(*own) + (L::load(*to) - L::load(*from)) * weight).to_row();
    }
}

/// The quaternion products: the second rotation, then the first.
#[inline(always)]
pub(crate) fn product<L: Lanes>([ax, ay, az, aw]: [L; 4], [bx, by, bz, bw]: [L; 4]) -> [L; 4] {
    [
        (aw * bx + ax * bw) + (ay * bz - az * by),
        (aw * by + ay * bw) + (az * bx - ax * bz),
        (aw * bz + az * bw) + (ax * by - ay * bx),
        (aw * bw - ax * bx) - (ay * by + az * bz),
    ]
}
