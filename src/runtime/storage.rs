//! Memory that is lent by the caller, or owned where there is an allocator.

use core::ops::{Deref, DerefMut};

#[derive(Debug)]
pub(crate) enum Storage<'s, T> {
    Lent(&'s mut [T]),
    #[cfg(feature = "std")]
    Owned(std::boxed::Box<[T]>),
}

#[cfg(feature = "std")]
impl<T: Clone> Storage<'_, T> {
    pub(crate) fn filled(value: T, count: usize) -> Self {
        Self::Owned(std::vec![value; count].into())
    }
}

/// A clone owns its memory.
#[cfg(feature = "std")]
impl<T: Clone> Clone for Storage<'_, T> {
    fn clone(&self) -> Self {
        Self::Owned(self.deref().into())
    }
}

impl<T> Deref for Storage<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Lent(items) => items,
            #[cfg(feature = "std")]
            Self::Owned(items) => items,
        }
    }
}

impl<T> DerefMut for Storage<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Lent(items) => items,
            #[cfg(feature = "std")]
            Self::Owned(items) => items,
        }
    }
}
