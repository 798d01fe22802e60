//! A heapsort for joints. The standard library's sort would add 6 KB of code to a game.

use core::cmp::Ordering;

type Order<'o> = dyn FnMut(&u16, &u16) -> Ordering + 'o;

pub(super) fn sorted_into<'s>(
    scratch: &'s mut [u16],
    joints: impl Iterator<Item = u16>,
    order: &mut Order<'_>,
) -> &'s [u16] {
    let count = scratch.iter_mut().zip(joints).map(|(slot, joint)| *slot = joint).count();
    let filled = scratch.get_mut(..count).unwrap_or_default();
    (0..count / 2).rev().for_each(|parent| sift_down(filled, parent, order));
    for end in (1..count).rev() {
        filled.swap(0, end);
        sift_down(filled.get_mut(..end).unwrap_or_default(), 0, order);
    }
    filled
}

/// Moves an element down the heap until neither of its children is greater.
#[inline(never)]
fn sift_down(heap: &mut [u16], mut parent: usize, order: &mut Order<'_>) {
    loop {
        let mut is_less =
            |a, b| heap.get(a).zip(heap.get(b)).is_some_and(|(a, b)| order(a, b).is_lt());
        let left = 2 * parent + 1;
        let greater = if is_less(left, left + 1) { left + 1 } else { left };
        if !is_less(parent, greater) {
            return;
        }
        heap.swap(parent, greater);
        parent = greater;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shuffled_numbers_come_out_in_order() {
        for count in 0..40 {
            let shuffled = (0..count).map(|number| (number * 41 + 7) % count);
            let scratch = &mut [0; 40];
            assert!(sorted_into(scratch, shuffled, &mut u16::cmp).iter().copied().eq(0..count));
        }
    }
}
