//! The one place that knows which layouts a clip can have.

use super::sink::Sink;
use super::v1::playhead::Playhead;
use super::v1::tables::ClipV1;
use super::v2;
use crate::format::clips_v1::ArchivedClipsSectionV1;
use crate::format::clips_v2::{ArchivedClipsSectionV2, SegmentRecord};
use crate::format::error::LoadError;
use crate::format::records::{ClipFacts, table};
use crate::runtime::clip::v2::clip::ClipV2;
use crate::runtime::clip::v2::group::FramePosition;
use crate::runtime::kernel::lanes::Lanes;

/// The clips of a blob, in the layout that its section has.
#[derive(Clone, Copy, Default)]
pub(crate) enum ClipList<'a> {
    #[default]
    Empty,
    V1(&'a ArchivedClipsSectionV1<'static>),
    V2(&'a ArchivedClipsSectionV2<'static>),
}

impl<'a> ClipList<'a> {
    #[inline]
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Empty => 0,
            Self::V1(section) => section.clips.len(),
            Self::V2(section) => section.clips.len(),
        }
    }

    #[inline]
    pub(crate) fn get(self, index: usize) -> Option<Codec<'a>> {
        Some(match self {
            Self::Empty => return None,
            Self::V2(section) => {
                Codec::V2(ClipV2 { section, record: table(&section.clips).get(index)? })
            }
            Self::V1(section) => {
                Codec::V1(ClipV1 { section, record: table(&section.clips).get(index)? })
            }
        })
    }

    #[inline]
    pub(crate) fn check(self, joint_count: usize) -> Result<(), LoadError> {
        match self {
            Self::Empty => Ok(()),
            Self::V1(section) => section.check(joint_count),
            Self::V2(section) => section.check(),
        }
    }

    pub(crate) fn verify(self, joint_count: usize) -> Result<(), LoadError> {
        match self {
            Self::Empty => Ok(()),
            Self::V1(section) => section.verify(),
            Self::V2(section) => v2::clip::verify(section, joint_count),
        }
    }
}

/// One clip's data. Every time that it is given lies within the clip.
#[derive(Clone, Copy)]
pub(crate) enum Codec<'a> {
    V1(ClipV1<'a>),
    V2(ClipV2<'a>),
}

impl<'a> Codec<'a> {
    /// Visits the time of every key, in no order and perhaps more than once.
    #[cfg(feature = "bake")]
    pub(crate) fn each_key_time(self, visit: &mut dyn FnMut(f32)) {
        match self {
            Self::V1(clip) => clip.each_key_time(visit),
            Self::V2(clip) => clip.each_key_time(visit),
        }
    }

    #[inline]
    pub(crate) fn facts(self) -> &'a ClipFacts {
        match self {
            Self::V1(clip) => &clip.record.facts,
            Self::V2(clip) => &clip.record.facts,
        }
    }

    pub(crate) fn name(self) -> &'a str {
        match self {
            Self::V1(clip) => clip.name(),
            Self::V2(clip) => clip.name(),
        }
    }

    pub(crate) fn byte_size(self) -> usize {
        match self {
            Self::V1(clip) => clip.byte_size(),
            Self::V2(clip) => clip.record.bytes as usize,
        }
    }

    pub(crate) fn keyed_joints(self) -> impl Iterator<Item = u16> + Clone {
        let (first, second) = match self {
            Self::V1(clip) => (Some(clip.keyed_joints()), None),
            Self::V2(clip) => (None, Some(clip.keyed_joints())),
        };
        first.into_iter().flatten().chain(second.into_iter().flatten())
    }

    /// Finds a time in the clip. That is a chain of loads which wait for each other, so the
    /// processor has room for other work. Callers write the rest pose between this and
    /// [`Cursor::play`].
    #[inline(always)]
    pub(crate) fn seek(self, time: f32) -> Cursor<'a> {
        match self {
            Self::V1(clip) => Cursor::V1 { clip, time },
            Self::V2(clip) => match clip.seek(time) {
                Some((record, at)) => Cursor::V2 { clip, record, at },
                None => Cursor::Damaged,
            },
        }
    }
}

/// A time in a clip, ready to be played.
pub(crate) enum Cursor<'a> {
    V1 { clip: ClipV1<'a>, time: f32 },
    V2 { clip: ClipV2<'a>, record: &'a SegmentRecord, at: FramePosition<'a> },
    Damaged,
}

impl Cursor<'_> {
    /// Hands the sink every value that differs from the rest pose.
    #[inline(always)]
    pub(crate) fn play<L: Lanes>(self, sink: &mut impl Sink) {
        match self {
            Self::V1 { clip, time } => play_v1(clip, time, sink),
            Self::V2 { clip, record, at } => {
                clip.segment(record).play_at::<L>(at, sink);
            }
            Self::Damaged => {}
        }
    }
}

/// Not inlined, so that both kernels share one copy.
#[inline(never)]
fn play_v1(clip: ClipV1<'_>, time: f32, sink: &mut impl Sink) {
    Playhead::new(clip, time).play(sink);
}
