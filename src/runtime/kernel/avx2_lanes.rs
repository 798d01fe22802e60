//! [`Lanes`] in one AVX2 register.

use core::arch::x86_64::*;
use core::hint::black_box;
use core::mem::MaybeUninit;
use core::ops::{Add, Div, Mul, Sub};

use bytemuck::cast;

use super::affine::MulAdd;
use super::lanes::{KernelJob, Lanes};
use crate::runtime::block::Row;

/// Named only by functions that are compiled for AVX2 and FMA, so its methods run only where the
/// CPU has them.
#[derive(Clone, Copy)]
pub(super) struct Eight(pub __m256);

#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
pub(crate) fn run(job: impl KernelJob) {
    job.run::<Eight>();
    align_stack();
}

/// Gives the calling function a local variable that is aligned like a register, and so a stack
/// frame that is too. Otherwise the compiler saves registers at multiples of 16 bytes. At a few
/// depths of the stack one of them then lies across two pages, and the function takes twice as long.
///
/// Call it last, since the compiler moves no load or store across it.
#[inline(always)]
pub(super) fn align_stack() {
    black_box(&MaybeUninit::<__m256>::uninit());
}

/// Calls intrinsics from a method of [`Eight`].
macro_rules! with_avx2 {
    ($work:expr) => {
        // SAFETY: see `Eight`.
        unsafe { $work }
    };
}

macro_rules! operators {
    ($($name:ident::$method:ident = $intrinsic:ident),*) => {$(
        impl $name for Eight {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(with_avx2!($intrinsic(self.0, other.0)))
            }
        }
    )*};
}
operators!(
    Add::add = _mm256_add_ps,
    Sub::sub = _mm256_sub_ps,
    Mul::mul = _mm256_mul_ps,
    Div::div = _mm256_div_ps
);

impl MulAdd for Eight {
    #[inline(always)]
    fn plus_product(self, a: Self, b: Self) -> Self {
        a.fused(b, self)
    }

    #[inline(always)]
    fn minus_product(self, a: Self, b: Self) -> Self {
        Self(with_avx2!(_mm256_fnmadd_ps(a.0, b.0, self.0)))
    }
}

/// How to get numbers of one width out of their bytes.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Unpacking {
    bytes: [u8; 32],
    shifts: [u32; 8],
    masks: [u32; 8],
}

#[expect(clippy::indexing_slicing, reason = "evaluated at compile time")]
static UNPACKINGS: [Unpacking; 16] = {
    let mut table = [Unpacking { bytes: [0; 32], shifts: [0; 8], masks: [0; 8] }; 16];
    let mut index = 0;
    while index < 16 * 32 {
        let (bits, byte) = (index / 32, index % 32);
        let first_bit = byte / 4 * bits;
        table[bits].bytes[byte] = (first_bit / 8 + byte % 4) as u8;
        table[bits].shifts[byte / 4] = first_bit as u32 % 8;
        table[bits].masks[byte / 4] = (1 << bits) - 1;
        index += 1;
    }
    table
};

/// For each mask, two bytes per place: how many bits are set before its own, and −1 if that is set.
#[expect(clippy::indexing_slicing, reason = "evaluated at compile time")]
static EXPANSIONS: [[[i8; 8]; 2]; 256] = {
    let mut table = [[[0; 8]; 2]; 256];
    let mut index = 0_usize;
    while index < 256 * 8 {
        let (mask, place) = (index / 8, index % 8);
        table[mask][0][place] = (mask % (1 << place)).count_ones() as i8;
        table[mask][1][place] = -((mask >> place & 1) as i8);
        index += 1;
    }
    table
};

impl Lanes for Eight {
    /// Per place: the lane to take, and all ones if it is taken.
    type Expansion = [__m256i; 2];

    #[inline(always)]
    fn load(row: Row) -> Self {
        Self(cast(row))
    }

    #[inline(always)]
    fn to_row(self) -> Row {
        cast(self.0)
    }

    #[inline(always)]
    fn splat(number: f32) -> Self {
        Self(with_avx2!(_mm256_set1_ps(number)))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(with_avx2!(_mm256_sqrt_ps(self.0)))
    }

    #[inline(always)]
    fn fused(self, b: Self, c: Self) -> Self {
        Self(with_avx2!(_mm256_fmadd_ps(self.0, b.0, c.0)))
    }

    #[inline(always)]
    fn if_less(self, limit: Self, then: Self, otherwise: Self) -> Self {
        let is_less = with_avx2!(_mm256_cmp_ps::<_CMP_LT_OQ>(self.0, limit.0));
        Self(with_avx2!(_mm256_blendv_ps(otherwise.0, then.0, is_less)))
    }

    #[inline(always)]
    fn flipped_by_sign_of(self, test: Self) -> Self {
        Self(with_avx2!(_mm256_xor_ps(self.0, _mm256_and_ps(test.0, _mm256_set1_ps(-0.0)))))
    }

    /// The two halves of the sum do not wait for each other.
    #[inline(always)]
    fn squared_lengths([x, y, z, w]: [Self; 4]) -> Self {
        y.fused(y, x * x) + w.fused(w, z * z)
    }

    #[inline(always)]
    fn low_halves(self) -> Self {
        Self(with_avx2!(_mm256_cvtepi32_ps(_mm256_srai_epi32::<16>(_mm256_slli_epi32::<16>(
            cast(self.0)
        )))))
    }

    #[inline(always)]
    fn and(self, mask: [u32; 8]) -> Self {
        Self(with_avx2!(_mm256_and_ps(self.0, cast(mask))))
    }

    #[inline(always)]
    fn unpack(bytes: &[u8; 16], bits: usize) -> Self {
        let how = UNPACKINGS.get(bits % 16).unwrap_or(&UNPACKINGS[0]);
        let twice = with_avx2!(_mm256_broadcastsi128_si256(cast(*bytes)));
        let spread = with_avx2!(_mm256_shuffle_epi8(twice, cast(how.bytes)));
        let shifted = with_avx2!(_mm256_srlv_epi32(spread, cast(how.shifts)));
        Self(with_avx2!(_mm256_cvtepi32_ps(_mm256_and_si256(shifted, cast(how.masks)))))
    }

    #[inline(always)]
    fn expansion(first: u32, mask: u8) -> [__m256i; 2] {
        let [lanes, is_taken]: [i64; 2] =
            cast(EXPANSIONS.get(usize::from(mask)).copied().unwrap_or_default());
        with_avx2!([
            _mm256_add_epi32(
                _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(lanes)),
                _mm256_set1_epi32(first as i32)
            ),
            _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(is_taken))
        ])
    }

    #[inline(always)]
    fn pick_joints<const N: usize>(
        rows: &[Self; N],
        first: u16,
        wanted: [u16; 8],
        targets: &mut [Row; N],
    ) {
        let lanes = with_avx2!(_mm256_cvtepu16_epi32(_mm_sub_epi16(
            cast(wanted),
            _mm_set1_epi16(first as i16)
        )));
        let mask =
            with_avx2!(_mm256_movemask_ps(cast(_mm256_cmpgt_epi32(_mm256_set1_epi32(8), lanes))));
        // Given the comparison itself, the compiler would make masked stores of `expand_into`.
        let [_, is_taken] = Self::expansion(0, mask as u8);
        Self::expand_rows(rows, [lanes, is_taken], targets);
    }

    /// A blend would be compiled to a masked store, which is very slow on AMD's processors.
    #[inline(always)]
    fn expand_into(self, [lanes, is_taken]: [__m256i; 2], row: &mut Row) {
        let taken =
            with_avx2!(_mm256_and_ps(cast(is_taken), _mm256_permutevar8x32_ps(self.0, lanes)));
        *row = cast(with_avx2!(_mm256_or_ps(taken, _mm256_andnot_ps(cast(is_taken), cast(*row)))));
    }
}
