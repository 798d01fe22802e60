//! Channels, and the clips that group them.

use core::ops::Range;
use std::rc::Rc;

use super::curve::Curve;
use crate::diagnostic::Place;

/// A curve that drives a run of the values of one element of a stack.
pub(crate) struct Channel {
    pub stack: usize,
    pub element: usize,
    pub first_value: usize,
    pub curve: Curve,
    pub place: Place,
}

#[derive(Clone)]
pub(crate) struct RawClip {
    pub name: String,
    pub start: f64,
    pub end: f64,
    /// In ascending order.
    pub channels: Rc<[usize]>,
    /// False for the clip that gathers the channels that no declared clip claims.
    pub is_declared: bool,
    pub place: Place,
}

impl Channel {
    /// The positions of the driven values within the element.
    pub(crate) fn values(&self) -> Range<usize> {
        self.first_value..self.first_value + self.curve.width
    }
}
