//! Where a clip's decoded values go: into a pose of its own skeleton, or of another, or one joint.

use glam::Vec4;

use crate::format::clips_v2::{FIRST_ROWS, Placement};
use crate::format::records::NO_JOINT;
use crate::math::Component;
use crate::runtime::block::{self, LANES, PoseBlock, ROWS};
use crate::runtime::kernel::lanes::{Lanes, SetBits};

pub(crate) trait Sink {
    /// Whether any of these joints is of interest. If not, decoding them is skipped.
    #[inline(always)]
    fn wants(&self, _placements: &[Placement]) -> bool {
        true
    }

    /// Takes `N` rows of several joints, from the lane `first` on.
    fn put<L: Lanes, const N: usize>(&mut self, placement: Placement, rows: &[L; N], first: u32);

    /// Takes one component of one joint. A rotation has unit length.
    fn put_one(&mut self, joint: usize, component: Component, value: Vec4);
}

/// A pose of the clip's own skeleton.
pub(crate) struct OwnPose<'p>(pub &'p mut [PoseBlock]);

impl Sink for OwnPose<'_> {
    #[inline(always)]
    fn put<L: Lanes, const N: usize>(&mut self, placement: Placement, rows: &[L; N], first: u32) {
        let block = self.0.get_mut(placement.block());
        if let Some(targets) = block.and_then(|block| {
            block.rows_mut().get_mut(placement.row.into()..)?.first_chunk_mut::<N>()
        }) {
            let expansion = L::expansion(first, placement.lanes);
            for (target, row) in targets.iter_mut().zip(rows) {
                row.expand_into(expansion, target);
            }
        }
    }

    fn put_one(&mut self, joint: usize, component: Component, value: Vec4) {
        block::set(self.0, joint, component, value);
    }
}

/// A pose of another skeleton, with the joint there for each of the clip's.
pub(crate) struct MappedPose<'p> {
    pub blocks: &'p mut [PoseBlock],
    pub targets: &'p [u16],
}

impl Sink for MappedPose<'_> {
    #[inline(always)]
    fn put<L: Lanes, const N: usize>(&mut self, placement: Placement, rows: &[L; N], first: u32) {
        let targets = self.targets.get(placement.block() * LANES..).unwrap_or_default();
        let mut numbers = [[0.0; LANES]; N];
        for (numbers, row) in numbers.iter_mut().zip(rows) {
            *numbers = row.to_row();
        }
        let first_row =
            if N == 1 { usize::from(placement.row).min(ROWS - 1) } else { FIRST_ROWS[1] };
        for (lane, place) in (first as usize..).zip(SetBits(placement.lanes)) {
            if let Some(&target) = targets.get(place)
                && target != NO_JOINT
                && let Some(block) = self.blocks.get_mut(usize::from(target) / LANES)
                && let Some(rows) =
                    block.rows_mut().get_mut(first_row..).and_then(<[_]>::first_chunk_mut::<N>)
            {
                for (row, numbers) in rows.iter_mut().zip(&numbers) {
                    if let Some((to, from)) =
                        row.get_mut(usize::from(target) % LANES).zip(numbers.get(lane % LANES))
                    {
                        *to = *from;
                    }
                }
            }
        }
    }

    fn put_one(&mut self, joint: usize, component: Component, value: Vec4) {
        if let Some(&target) = self.targets.get(joint).filter(|&&target| target != NO_JOINT) {
            block::set(self.blocks, target.into(), component, value);
        }
    }
}

/// The transform of one joint, by [`Component`].
pub(crate) struct OneJoint<'t> {
    pub joint: usize,
    pub transform: &'t mut [Vec4; Component::ALL.len()],
}

impl OneJoint<'_> {
    fn is_in(&self, placement: Placement) -> bool {
        placement.block() == self.joint / LANES && placement.lanes >> (self.joint % LANES) & 1 != 0
    }
}

impl Sink for OneJoint<'_> {
    fn wants(&self, placements: &[Placement]) -> bool {
        placements.iter().any(|&placement| self.is_in(placement))
    }

    fn put<L: Lanes, const N: usize>(&mut self, placement: Placement, rows: &[L; N], first: u32) {
        if !self.is_in(placement) {
            return;
        }
        let lane = first as usize
            + SetBits(placement.lanes).take_while(|&place| place < self.joint % LANES).count();
        for (row, numbers) in (usize::from(placement.row)..).zip(rows) {
            let components = self.transform.iter_mut().zip(FIRST_ROWS);
            if let Some((component, first_row)) =
                components.rev().find(|&(_, first_row)| first_row <= row)
                && let Some((to, from)) =
                    component.as_mut().get_mut(row - first_row).zip(numbers.to_row().get(lane))
            {
                *to = *from;
            }
        }
    }

    fn put_one(&mut self, joint: usize, component: Component, value: Vec4) {
        if let Some(to) = self.transform.get_mut(component as usize).filter(|_| joint == self.joint)
        {
            *to = value;
        }
    }
}
