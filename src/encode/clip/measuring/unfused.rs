//! Lets the baker use the CPU's widest vectors, and still write the same bytes on every machine.

use std::ops::{Add, Div, Mul, Sub};

use crate::runtime::block::{LANES, Row};
use crate::runtime::kernel::affine::MulAdd;
use crate::runtime::kernel::lanes::Lanes;

/// Either kernel's lanes, which round each product before they add to it, as the portable ones do.
#[derive(Clone, Copy)]
pub(crate) struct Unfused<L>(L);

macro_rules! operators {
    ($($name:ident::$method:ident),*) => {$(
        impl<L: Lanes> $name for Unfused<L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}
operators!(Add::add, Sub::sub, Mul::mul, Div::div);

impl<L: Lanes> MulAdd for Unfused<L> {}

impl<L: Lanes> Lanes for Unfused<L> {
    type Expansion = L::Expansion;

    #[inline(always)]
    fn fused(self, b: Self, c: Self) -> Self {
        self * b + c
    }

    #[inline(always)]
    fn load(row: Row) -> Self {
        Self(L::load(row))
    }

    #[inline(always)]
    fn splat(number: f32) -> Self {
        Self(L::splat(number))
    }

    #[inline(always)]
    fn to_row(self) -> Row {
        self.0.to_row()
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    #[inline(always)]
    fn if_less(self, limit: Self, then: Self, otherwise: Self) -> Self {
        Self(self.0.if_less(limit.0, then.0, otherwise.0))
    }

    #[inline(always)]
    fn low_halves(self) -> Self {
        Self(self.0.low_halves())
    }

    #[inline(always)]
    fn and(self, mask: [u32; LANES]) -> Self {
        Self(self.0.and(mask))
    }

    #[inline(always)]
    fn unpack(bytes: &[u8; 16], bits: usize) -> Self {
        Self(L::unpack(bytes, bits))
    }

    #[inline(always)]
    fn expansion(first: u32, mask: u8) -> Self::Expansion {
        L::expansion(first, mask)
    }

    #[inline(always)]
    fn expand_into(self, expansion: Self::Expansion, row: &mut Row) {
        self.0.expand_into(expansion, row);
    }
}
