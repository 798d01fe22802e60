//! Lets plain data pass through rkyv unchanged.
//!
//! rkyv's own archived numbers follow its `big_endian` and `unaligned` features, so they could
//! never be lent out as `&[Mat4]` or `&[u16]`.
#![expect(unsafe_code, reason = "byte casts")]

use bytemuck::{Pod, TransparentWrapper};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Fallible;
use rkyv::traits::{CopyOptimization, NoUndef};
use rkyv::{Archive, Place, Portable, Serialize};

/// A value that is archived as its own little-endian bytes.
#[derive(Clone, Copy, TransparentWrapper)]
#[repr(transparent)]
pub(crate) struct Plain<T>(pub T);

// SAFETY: `Pod` types have a fixed layout and no interior mutability, and the crate refuses to
// compile for big-endian targets.
unsafe impl<T: Pod> Portable for Plain<T> {}

// SAFETY: `Pod` types have no padding.
unsafe impl<T: Pod> NoUndef for Plain<T> {}

// SAFETY: every bit pattern is a valid `Pod` value, so there is nothing to check.
unsafe impl<T: Pod, C: Fallible + ?Sized> CheckBytes<C> for Plain<T> {
    #[inline]
    unsafe fn check_bytes(_: *const Self, _: &mut C) -> Result<(), C::Error> {
        Ok(())
    }
}

impl<T: Pod> Archive for Plain<T> {
    // SAFETY: `Pod` types have no padding, and the archived form is the value itself.
    const COPY_OPTIMIZATION: CopyOptimization<Self> = unsafe { CopyOptimization::enable() };
    type Archived = Self;
    type Resolver = ();

    fn resolve(&self, (): (), out: Place<Self>) {
        out.write(*self);
    }
}

impl<T: Pod, S: Fallible + ?Sized> Serialize<S> for Plain<T> {
    fn serialize(&self, _: &mut S) -> Result<(), S::Error> {
        Ok(())
    }
}
