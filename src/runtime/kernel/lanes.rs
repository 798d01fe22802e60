//! Eight numbers side by side, so that one piece of code serves both kernels.
//!
//! Code that is generic over [`Lanes`] must be `#[inline(always)]`, and keep lane arithmetic out of
//! closures. Only then does it land inside the function that is compiled for AVX2.

use core::ops::{Add, Div, Mul, Sub};

use glam::Vec4;

use crate::runtime::block::{LANES, Row};

/// Work that either kernel can do.
pub(crate) trait KernelJob {
    fn run<L: Lanes>(self);
}

/// The methods give the same bits in both kernels, but for `fused`, `flipped_by_sign_of` and
/// `squared_lengths`.
pub(crate) trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// A prepared way to move lanes. See [`expansion`](Self::expansion).
    type Expansion: Copy;

    fn load(row: Row) -> Self;
    fn to_row(self) -> Row;
    fn sqrt(self) -> Self;
    /// `self × b + c`, with one rounding or two.
    fn fused(self, b: Self, c: Self) -> Self;
    /// `then` where `self < limit`, and `otherwise` elsewhere.
    fn if_less(self, limit: Self, then: Self, otherwise: Self) -> Self;
    /// The low sixteen bits of each lane, read as a signed whole number.
    fn low_halves(self) -> Self;
    /// The bits that are set in both.
    fn and(self, mask: [u32; LANES]) -> Self;
    /// Eight whole numbers of `bits` bits each, lowest first. `bits` is at most 15.
    fn unpack(bytes: &[u8; 16], bits: usize) -> Self;
    /// Moves consecutive lanes, from `first` on, to the places of a mask's set bits.
    fn expansion(first: u32, mask: u8) -> Self::Expansion;
    /// The row's other places stay as they are.
    fn expand_into(self, expansion: Self::Expansion, row: &mut Row);

    /// Like [`expand_into`](Self::expand_into), for several rows with one expansion.
    #[inline(always)]
    fn expand_rows<const N: usize>(
        rows: &[Self; N],
        expansion: Self::Expansion,
        targets: &mut [Row; N],
    ) {
        for (row, target) in rows.iter().zip(targets) {
            row.expand_into(expansion, target);
        }
    }

    /// Takes rows of the eight joints from `first` on. Each place of the targets that wants one of
    /// those joints gets its numbers, and the other places stay as they are.
    ///
    /// This form is not inlined: it is long, and has its rows in memory anyway.
    #[inline(never)]
    fn pick_joints<const N: usize>(
        rows: &[Self; N],
        first: u16,
        wanted: [u16; LANES],
        targets: &mut [Row; N],
    ) {
        let rows = stored(rows);
        for (place, joint) in wanted.into_iter().enumerate() {
            let lane = usize::from(joint.wrapping_sub(first));
            if lane < LANES {
                copy_lane(&rows, lane, targets, place);
            }
        }
    }

    #[inline(always)]
    fn splat(number: f32) -> Self {
        Self::load([number; LANES])
    }

    /// Gives `limit` for NaN.
    #[inline(always)]
    fn at_most(self, limit: Self) -> Self {
        self.if_less(limit, self, limit)
    }

    /// Gives `limit` for NaN.
    #[inline(always)]
    fn at_least(self, limit: Self) -> Self {
        limit.if_less(self, self, limit)
    }

    #[inline(always)]
    fn negated_if_negative(self, test: Self) -> Self {
        let zero = Self::splat(0.0);
        test.if_less(zero, zero - self, self)
    }

    /// Like [`negated_if_negative`](Self::negated_if_negative), but a kernel may count −0 as negative.
    #[inline(always)]
    fn flipped_by_sign_of(self, test: Self) -> Self {
        self.negated_if_negative(test)
    }

    /// The squared lengths of quaternions. A kernel may add the squares in another order.
    #[inline(always)]
    fn squared_lengths([x, y, z, w]: [Self; 4]) -> Self {
        w.fused(w, z.fused(z, y.fused(y, x * x)))
    }
}

/// The lanes of the portable kernel. They use `Vec4`, since the compiler will not always vectorise arrays.
#[derive(Clone, Copy)]
pub(crate) struct PortableLanes(Vec4, Vec4);

macro_rules! operators {
    ($($name:ident::$method:ident),*) => {$(
        impl $name for PortableLanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0), self.1.$method(other.1))
            }
        }
    )*};
}
operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl Lanes for PortableLanes {
    type Expansion = (u32, u8);

    #[inline(always)]
    fn load(row: Row) -> Self {
        let [low, high] = bytemuck::cast(row);
        Self(low, high)
    }

    #[inline(always)]
    fn to_row(self) -> Row {
        bytemuck::cast([self.0, self.1])
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt(), self.1.sqrt())
    }

    #[inline(always)]
    fn fused(self, b: Self, c: Self) -> Self {
        self * b + c
    }

    #[inline(always)]
    fn if_less(self, limit: Self, then: Self, otherwise: Self) -> Self {
        Self(
            Vec4::select(self.0.cmplt(limit.0), then.0, otherwise.0),
            Vec4::select(self.1.cmplt(limit.1), then.1, otherwise.1),
        )
    }

    #[inline(always)]
    fn low_halves(self) -> Self {
        let words: [i32; LANES] = bytemuck::cast(self.to_row());
        Self::load(words.map(|word| (word << 16 >> 16) as f32))
    }

    #[inline(always)]
    fn and(self, mask: [u32; LANES]) -> Self {
        let words: [u32; LANES] = bytemuck::cast(self.to_row());
        Self::load(core::array::from_fn(|lane| {
            f32::from_bits(words.get(lane).zip(mask.get(lane)).map_or(0, |(a, b)| a & b))
        }))
    }

    #[inline(always)]
    fn unpack(bytes: &[u8; 16], bits: usize) -> Self {
        // Four numbers take at most 60 bits, and start on a whole or a half byte.
        let bits = bits % 16;
        let word = |at: usize| {
            bytes
                .get(at..)
                .and_then(<[u8]>::first_chunk)
                .map_or(0, |bytes| u64::from_le_bytes(*bytes))
        };
        let four = |word: u64| {
            let later = word >> (2 * bits);
            let numbers = [word as u32, word as u32 >> bits, later as u32, later as u32 >> bits];
            Vec4::from_array(numbers.map(|number| (number & ((1 << bits) - 1)) as i32 as f32))
        };
        Self(four(word(0)), four(word(bits / 2) >> (bits % 2 * 4)))
    }

    #[inline(always)]
    fn expansion(first: u32, mask: u8) -> (u32, u8) {
        (first, mask)
    }

    #[inline(always)]
    fn expand_into(self, expansion: (u32, u8), row: &mut Row) {
        Self::expand_rows(&[self], expansion, core::array::from_mut(row));
    }

    #[inline(always)]
    fn expand_rows<const N: usize>(
        rows: &[Self; N],
        (first, mask): (u32, u8),
        targets: &mut [Row; N],
    ) {
        let rows = stored(rows);
        for (lane, place) in (first as usize..).zip(SetBits(mask)) {
            copy_lane(&rows, lane, targets, place);
        }
    }
}

/// Puts rows into memory, where single lanes can be read.
#[inline(always)]
pub(crate) fn stored<L: Lanes, const N: usize>(rows: &[L; N]) -> [Row; N] {
    let mut numbers = [[0.0; LANES]; N];
    for (numbers, row) in numbers.iter_mut().zip(rows) {
        *numbers = row.to_row();
    }
    numbers
}

/// Copies one lane of each row to one place of its target. Both count modulo [`LANES`].
#[inline(always)]
pub(crate) fn copy_lane<const N: usize>(
    rows: &[Row; N],
    lane: usize,
    targets: &mut [Row; N],
    place: usize,
) {
    for (row, target) in rows.iter().zip(targets) {
        if let Some((to, from)) = target.get_mut(place % LANES).zip(row.get(lane % LANES)) {
            *to = *from;
        }
    }
}

/// The positions of a mask's set bits, lowest first.
pub(crate) struct SetBits(pub u8);

impl IntoIterator for SetBits {
    type Item = usize;
    type IntoIter = RemainingBits;

    #[inline(always)]
    fn into_iter(self) -> RemainingBits {
        RemainingBits(self.0.into())
    }
}

/// Holds the mask as a whole word, in which processors find and clear a bit in one step each.
#[derive(Clone)]
pub(crate) struct RemainingBits(u32);

impl Iterator for RemainingBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let position = core::num::NonZero::new(self.0)?.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        Some(position)
    }
}

/// The lane-wise dot products of quaternions, never fused.
#[inline(always)]
pub(crate) fn dot<L: Lanes>([a, b, c, d]: [L; 4], [x, y, z, w]: [L; 4]) -> L {
    (a * x + b * y) + (c * z + d * w)
}

#[inline(always)]
pub(crate) fn load_four<L: Lanes>([x, y, z, w]: &[Row; 4]) -> [L; 4] {
    [L::load(*x), L::load(*y), L::load(*z), L::load(*w)]
}

#[inline(always)]
pub(crate) fn scaled<L: Lanes>([x, y, z, w]: [L; 4], factor: L) -> [L; 4] {
    [x * factor, y * factor, z * factor, w * factor]
}

/// Gives quaternions unit length. One that has it keeps its bits.
#[inline(always)]
pub(crate) fn normalized<L: Lanes>(rotation: [L; 4]) -> [Row; 4] {
    let one = L::splat(1.0);
    let squared = dot(rotation, rotation);
    let excess = squared - one;
    let factor = one / (squared + L::splat(f32::MIN_POSITIVE)).sqrt();
    let [x, y, z, w] = scaled(rotation, (excess * excess).if_less(L::splat(1e-12), one, factor));
    [x.to_row(), y.to_row(), z.to_row(), w.to_row()]
}
