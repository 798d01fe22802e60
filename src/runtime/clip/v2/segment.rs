//! Plays one segment. The baker measures its error with this same code.

use super::group::{FramePosition, Group};
use crate::format::clips_v2::{FIRST_ROWS, Placement, READ_AHEAD, SegmentRecord};
use crate::format::records::all_finite;
use crate::format::tracks::{ExactKey, TrackRecord};
use crate::runtime::block::{LANES, ROWS};
use crate::runtime::clip::exact::play_exact;
use crate::runtime::clip::sink::Sink;
use crate::runtime::kernel::lanes::{Lanes, SetBits};

/// A segment's record, with the arrays that it points into.
#[derive(Clone, Copy)]
pub(crate) struct Segment<'a> {
    pub record: &'a SegmentRecord,
    pub times: &'a [f32],
    pub data: &'a [u8],
    pub exact_tracks: &'a [TrackRecord],
    pub exact_keys: &'a [ExactKey],
}

impl<'a> Segment<'a> {
    /// Finds a time and plays it, in one step.
    #[cfg(feature = "bake")]
    #[inline(always)]
    pub(crate) fn play<L: Lanes>(self, time: f32, sink: &mut impl Sink) -> Option<()> {
        self.play_at::<L>(self.position(time)?, sink)
    }

    /// Hands the sink every value at a [position](Self::position) that differs from the rest pose.
    /// Damaged data ends it early.
    #[inline(always)]
    pub(crate) fn play_at<L: Lanes>(
        self,
        at: FramePosition<'_>,
        sink: &mut impl Sink,
    ) -> Option<()> {
        self.play_constants::<L>(sink)?;
        self.play_groups::<L>(at, sink)?;
        if self.record.exact_tracks.len() > 0 {
            let tracks = self.record.exact_tracks.of(self.exact_tracks);
            play_exact(tracks, self.exact_keys, at.time, sink);
        }
        Some(())
    }

    #[inline(always)]
    fn play_constants<L: Lanes>(self, sink: &mut impl Sink) -> Option<()> {
        let (placements, mut values) = self.constants()?;
        for placement in placements {
            let alone = core::slice::from_ref(placement);
            if sink.wants(alone) {
                sink.put_group(alone, &[L::load(bytemuck::cast(*values.first_chunk::<32>()?))]);
            }
            values = values.get(4 * placement.lanes.count_ones() as usize..)?;
        }
        Some(())
    }

    /// Rotations come out of a square root and a division, which take long. So each group of them
    /// is held back while the next group is decoded, and the processor does not sit waiting.
    #[inline(always)]
    fn play_groups<L: Lanes>(self, at: FramePosition<'_>, sink: &mut impl Sink) -> Option<()> {
        let mut data = self.data.get(self.record.groups as usize..)?;
        let mut held_placements: &[Placement] = &[];
        let mut held_rotations = [L::splat(0.0); 4];
        for _ in 0..self.record.rotation_groups {
            let group = Group::take(&mut data)?;
            let placements = group.placements()?;
            if sink.wants(placements) {
                let rotations = group.rotations::<L>(at)?;
                sink.put_group(held_placements, &held_rotations);
                held_placements = placements;
                held_rotations = rotations;
            }
        }
        for _ in 0..self.record.scalar_groups {
            let group = Group::take(&mut data)?;
            let placements = group.placements()?;
            if sink.wants(placements) {
                sink.put_group(placements, &[group.scalars::<L>(at)?]);
            }
        }
        sink.put_group(held_placements, &held_rotations);
        Some(())
    }

    /// The constants' placements, and the bytes from their values on.
    #[inline(always)]
    fn constants(self) -> Option<(&'a [Placement], &'a [u8])> {
        let length =
            (self.record.constant_placements as usize).checked_mul(size_of::<Placement>())?;
        let (placements, values) =
            self.data.get(self.record.constants as usize..)?.split_at_checked(length)?;
        Some((bytemuck::cast_slice(placements.as_chunks::<4>().0), values))
    }

    /// Finds a time among the frames. The frame rate gives the answer if they are evenly spaced.
    /// Otherwise the frames are counted, which the compiler does several at a time.
    #[inline(always)]
    pub(crate) fn position(self, time: f32) -> Option<FramePosition<'a>> {
        let times = self.record.times.of(self.times);
        let guess = ((time - self.record.start) * self.record.frames_per_second) as u8;
        let frame = match times.get(guess.into()..)?.first_chunk() {
            Some(&[from, to]) if from <= time && time < to => guess.into(),
            _ => {
                let [_, inner @ .., _] = times else { return None };
                inner.iter().map(|&frame| u32::from(frame <= time)).sum()
            }
        };
        let later_frames = (u64::MAX << 1).wrapping_shl(frame);
        Some(FramePosition { times, reached: !later_frames, time })
    }

    fn groups(self) -> impl Iterator<Item = Group<'a>> + Clone {
        let mut data = self.data.get(self.record.groups as usize..).unwrap_or_default();
        (0..self.record.rotation_groups.saturating_add(self.record.scalar_groups))
            .map_while(move |_| Group::take(&mut data))
    }

    fn placements(self) -> impl Iterator<Item = &'a Placement> + Clone {
        self.constants()
            .unwrap_or_default()
            .0
            .iter()
            .chain(self.groups().filter_map(Group::placements).flatten())
    }

    pub(crate) fn keyed_joints(self) -> impl Iterator<Item = u16> + Clone {
        let placed = self.placements().flat_map(|placement| {
            SetBits(placement.lanes)
                .into_iter()
                .map(|place| (placement.block() * LANES + place) as u16)
        });
        placed.chain(
            self.record.exact_tracks.of(self.exact_tracks).iter().map(|track| track.target.joint),
        )
    }

    /// Whether every group is whole, every number finite, and every placement within the skeleton.
    pub(crate) fn is_sound(self, joint_count: usize) -> bool {
        let count = |placements: &[Placement]| {
            placements.iter().map(|placement| placement.lanes.count_ones() as usize).sum::<usize>()
        };
        let are_finite = |bytes: Option<&[u8]>| {
            bytes.is_some_and(|bytes| {
                bytes.as_chunks().0.iter().all(|&number| all_finite(&[f32::from_le_bytes(number)]))
            })
        };
        let has_constants = self
            .constants()
            .is_some_and(|(placements, values)| are_finite(values.get(..4 * count(placements))));

        let last_frame = self.record.times.len().saturating_sub(1) as u32;
        let is_whole = |&(index, group): &(u32, Group<'_>)| {
            let header = *group.header();
            let Some(placements) = group.placements() else { return false };
            let is_rotation = index < self.record.rotation_groups;
            header.key_mask & 1 == 1
                && header.key_mask.checked_shr(last_frame) == Some(1)
                && usize::from(header.bytes)
                    == usize::from(header.keys)
                        + header.key_mask.count_ones() as usize * group.key_bytes()
                && count(placements) == usize::from(header.lanes)
                && placements
                    .iter()
                    .all(|placement| !is_rotation || usize::from(placement.row) == FIRST_ROWS[1])
                && are_finite(group.bytes.get(16..header.placements.into()))
                && group.bytes.len() >= usize::from(header.bytes) + READ_AHEAD
        };
        let whole_groups = (0..).zip(self.groups()).take_while(is_whole).count() as u64;
        let is_inside = |placement: &Placement| {
            usize::from(placement.row) < ROWS
                && SetBits(placement.lanes)
                    .into_iter()
                    .all(|place| placement.block() * LANES + place < joint_count)
        };
        has_constants
            && whole_groups
                == u64::from(self.record.rotation_groups) + u64::from(self.record.scalar_groups)
            && self.placements().all(is_inside)
    }
}
