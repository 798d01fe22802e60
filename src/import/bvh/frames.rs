//! The `MOTION` part: a row of numbers for each frame.

use glam::{DQuat, DVec3};

use super::hierarchy::{BvhChannel, BvhJoint};
use super::words::Words;
use crate::diagnostic::{Code, Finding, Place, Warnings, limits};
use crate::model::{Curve, ElementKind, Interpolation, KeyKind, turn_about};

pub(super) struct Frames {
    pub place: Place,
    seconds_per_frame: f64,
    width: usize,
    /// Row by row. There is at least one.
    numbers: Vec<f64>,
}

impl Frames {
    /// The declared count is often wrong, so the rows are believed. Gives `None` if there are none.
    pub(super) fn read(
        words: &mut Words<'_>,
        width: usize,
        warnings: &mut Warnings,
    ) -> Result<Option<Self>, Finding> {
        let place = words.place();
        if words.is_at_end() || width == 0 {
            return Ok(None);
        }
        words.expect("MOTION")?;
        words.expect("Frames")?;
        words.take(":");
        let declared_count = words.number()?;
        words.expect("Frame")?;
        words.expect("Time")?;
        words.take(":");
        let time_place = words.place();
        let seconds_per_frame = words.number()?;

        let wrong_count = |place| {
            let message =
                format!("a frame does not have the {width} numbers that the joints' channels need");
            Finding::new(Code::WrongCount, place, message)
        };
        let mut numbers = Vec::new();
        let mut first_wrapped_row = None;
        while !words.is_at_end() {
            let (row_place, row_start) = (words.place(), numbers.len());
            limits::CURVE_KEYS.check(row_start / width + 1, row_place)?;
            limits::VALUES.check(row_start + width, row_place)?;
            while numbers.len() < row_start + width && !words.is_at_end() {
                if numbers.len() > row_start && words.is_at_line_end() {
                    first_wrapped_row = first_wrapped_row.or(row_place);
                }
                numbers.push(words.number()?);
            }
            if !words.is_at_line_end() {
                return Err(wrong_count(row_place));
            }
            if numbers.len() < row_start + width {
                numbers.truncate(row_start);
                warnings.add(Code::BrokenChannel, row_place, || {
                    "the last frame is cut short, and was left out".into()
                });
            }
        }
        // Only the declared count tells rows that run over several lines from rows that are too short.
        if first_wrapped_row.is_some() && declared_count != (numbers.len() / width) as f64 {
            return Err(wrong_count(first_wrapped_row));
        }
        if numbers.len() > width && seconds_per_frame <= 0.0 {
            let message = format!("the frame time is {seconds_per_frame} s, and must be positive");
            return Err(Finding::new(Code::BadNumber, time_place, message));
        }
        Ok((!numbers.is_empty()).then_some(Self { place, seconds_per_frame, width, numbers }))
    }

    pub(super) fn duration(&self) -> f64 {
        (self.numbers.len() / self.width - 1) as f64 * self.seconds_per_frame
    }

    /// The keys of one element of a joint's stack, unless the joint has no channel for it.
    ///
    /// A position replaces that component of the offset. Rotations multiply in the order listed.
    pub(super) fn curve(
        &self,
        joint: &BvhJoint,
        first_column: usize,
        element: ElementKind,
    ) -> Option<Curve> {
        let is_wanted = |channel: &BvhChannel| match channel {
            BvhChannel::Position(_) => element == ElementKind::Translate,
            BvhChannel::Rotation(_) => element == ElementKind::Quaternion,
            BvhChannel::Scale(_) => element == ElementKind::Scale,
        };
        if !joint.channels.iter().any(is_wanted) {
            return None;
        }
        let kind =
            if element == ElementKind::Quaternion { KeyKind::Rotation } else { KeyKind::Numbers };
        let mut curve = Curve { kind, width: element.value_count(), ..Curve::default() };
        for (frame, row) in self.numbers.chunks(self.width).enumerate() {
            let (mut position, mut rotation, mut scale) = (joint.offset, DQuat::IDENTITY, [1.0; 3]);
            let columns = joint.channels.iter().zip(&row[first_column..]);
            for (channel, &number) in columns.filter(|(channel, _)| is_wanted(channel)) {
                match *channel {
                    BvhChannel::Position(axis) => position[axis] = number,
                    BvhChannel::Rotation(axis) => rotation *= turn_about(DVec3::AXES[axis], number),
                    BvhChannel::Scale(axis) => scale[axis] = number,
                }
            }
            match element {
                ElementKind::Translate => curve.values.extend(position),
                ElementKind::Quaternion => curve.values.extend(rotation.to_array()),
                _ => curve.values.extend(scale),
            }
            curve.times.push(frame as f64 * self.seconds_per_frame);
            curve.interpolations.push(Interpolation::Linear);
        }
        Some(curve)
    }
}
