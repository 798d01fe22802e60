//! Channels, and the clips that group them.

use core::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::curve::{Curve, Side, differ};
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
    /// Whether the file declares it only by its times, as a stretch of the timeline.
    pub is_range: bool,
    /// Whether it is a clip even if it moves no joint.
    pub is_kept_if_still: bool,
    /// The other file that it comes from, if it does. It then drives the model's `added_stacks`.
    pub origin: Option<ClipOrigin>,
    pub is_looping: bool,
    pub events: Vec<RawEvent>,
    pub root_motion: RootMotionChoice,
    /// By how much the whole clip is to be turned about the up axis.
    pub turn_degrees: f64,
    /// For a loop that has been closed, where the source's motion ends. A key may have been added after it.
    pub source_end: Option<f64>,
    pub place: Place,
}

/// Where an added clip comes from, and how it fits the body.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the review page shows it"))]
pub(crate) struct ClipOrigin {
    pub path: PathBuf,
    pub is_retargeted: bool,
    /// The joints that a bound clip moves and the body lacks.
    pub missing: Vec<String>,
}

/// Where the user's settings differ from the usual root motion.
#[derive(Clone, Default)]
pub(crate) struct RootMotionChoice {
    pub joint: Option<String>,
    pub leaves_travel: bool,
    pub leaves_turn: bool,
    pub takes_height: bool,
}

#[derive(Clone)]
pub(crate) struct RawEvent {
    pub name: String,
    /// From the clip's start.
    pub time: f64,
}

impl Channel {
    /// A channel that drives a whole element, and holds its first and last values outside its keys.
    pub(crate) fn plain(stack: usize, element: usize, curve: Curve, place: Place) -> Self {
        Self { stack, element, first_value: 0, curve, behaviors: [Behavior::Hold; 2], place }
    }

    /// The positions of the driven values within the element.
    pub(crate) fn values(&self) -> Range<usize> {
        self.first_value..self.first_value + self.curve.width
    }

    /// Whether two channels give a value different numbers at the ends of a range of times, or at
    /// any of their keys within it.
    pub(crate) fn disagrees_with(&self, other: &Self, value: usize, times: Range<f64>) -> bool {
        let at = |channel: &Self, time: f64| {
            let curve = &channel.curve;
            let mut values = [0.0; 16];
            curve.evaluate(
                curve.position(time, curve.keys_passed(time, Side::After, 0)),
                &mut values,
            );
            values[value - channel.first_value]
        };
        let keys = [self, other].into_iter().flat_map(|channel| {
            let own = &channel.curve.times;
            let first = own.partition_point(|&time| time < times.start);
            own[first..].iter().copied().take_while(|&time| time <= times.end)
        });
        keys.chain([times.start, times.end]).any(|time| differ(at(self, time), at(other, time)))
    }
}
