//! Channels, and the clips that group them.

use core::ops::Range;
use std::sync::Arc;

use super::curve::Curve;
use super::extrapolation::Behavior;
use crate::diagnostic::Place;

/// A curve that drives a run of the values of one element of a stack.
pub(crate) struct Channel {
    pub stack: usize,
    pub element: usize,
    pub first_value: usize,
    pub curve: Curve,
    /// What the curve does before its first key and after its last.
    pub behaviors: [Behavior; 2],
    pub place: Place,
}

#[derive(Clone, Default)]
pub(crate) struct RawClip {
    pub name: String,
    pub start: f64,
    pub end: f64,
    /// In ascending order.
    pub channels: Arc<[usize]>,
    /// Whether it is the file's whole timeline, and not a clip that the file declares.
    pub is_timeline: bool,
    pub is_looping: bool,
    pub events: Vec<RawEvent>,
    pub place: Place,
}

#[derive(Clone)]
pub(crate) struct RawEvent {
    pub name: String,
    /// From the clip's start.
    pub time: f64,
}

impl Channel {
    /// The positions of the driven values within the element.
    pub(crate) fn values(&self) -> Range<usize> {
        self.first_value..self.first_value + self.curve.width
    }
}
