//! An iterator over the things in a section that may be absent.

use core::ops::Range;

/// The views that a function gives for the indices from 0 to a count.
#[derive(Clone)]
pub(crate) struct Views<F> {
    indices: Range<usize>,
    view: F,
}

impl<F> Views<F> {
    pub(crate) fn new(count: usize, view: F) -> Self {
        Self { indices: 0..count, view }
    }
}

impl<V, F: Fn(usize) -> Option<V>> Iterator for Views<F> {
    type Item = V;

    fn next(&mut self) -> Option<V> {
        (self.view)(self.indices.next()?)
    }

    fn nth(&mut self, n: usize) -> Option<V> {
        (self.view)(self.indices.nth(n)?)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl<V, F: Fn(usize) -> Option<V>> ExactSizeIterator for Views<F> {}
