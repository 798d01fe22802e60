//! Where a clip's decoded values go: into a pose of its own skeleton, or of another, or one joint.

use glam::Vec4;

use crate::format::clips_v2::{FIRST_ROWS, Placement};
use crate::format::records::NO_JOINT;
use crate::math::Component;
use crate::runtime::block::{self, LANES, PoseBlock, ROWS, Row};
use crate::runtime::kernel::lanes::{Lanes, SetBits, copy_lane, stored};

const FIRST_ROTATION_ROW: usize = FIRST_ROWS[1];

pub(crate) trait Sink {
    /// Whether any of these joints is of interest. If not, decoding them is skipped.
    #[inline(always)]
    fn wants(&self, _placements: &[Placement]) -> bool {
        true
    }

    /// Takes `N` rows of several joints, from the lane `first` on. One row is a number of any
    /// component, and four are a rotation.
    fn put<L: Lanes, const N: usize>(&mut self, placement: Placement, rows: &[L; N], first: u32);

    /// Takes `N` rows whose lanes go to the joints of the placements, in turn. The poses have
    /// faster forms of this loop.
    #[inline(always)]
    fn put_group<L: Lanes, const N: usize>(&mut self, placements: &[Placement], rows: &[L; N]) {
        let mut first = 0;
        for placement in placements {
            self.put(*placement, rows, first);
            first += placement.lanes.count_ones();
        }
    }

    /// Takes one component of one joint. A rotation has unit length.
    fn put_one(&mut self, joint: usize, component: Component, value: Vec4);
}

/// The first of the `N` rows that a placement fills, unless it is damaged. Those of a rotation
/// are always the same.
#[inline(always)]
fn first_row<const N: usize>(placement: &Placement) -> Option<usize> {
    let row = if N == 1 { placement.row.into() } else { FIRST_ROTATION_ROW };
    (row + N <= ROWS).then_some(row)
}

/// A pose of the clip's own skeleton.
pub(crate) struct OwnPose<'p>(pub &'p mut [PoseBlock]);

impl OwnPose<'_> {
    /// Moves lanes, from `first` on, into one block. Gives `None` for a damaged placement.
    #[inline(always)]
    fn place<L: Lanes, const N: usize>(
        &mut self,
        placement: &Placement,
        rows: &[L; N],
        first: u32,
    ) -> Option<()> {
        let targets = self.0.get_mut(placement.block())?.rows_from(first_row::<N>(placement)?)?;
        L::expand_rows(rows, L::expansion(first, placement.lanes), targets);
        Some(())
    }
}

impl Sink for OwnPose<'_> {
    #[inline(always)]
    fn put<L: Lanes, const N: usize>(&mut self, placement: Placement, rows: &[L; N], first: u32) {
        self.place(&placement, rows, first);
    }

    #[inline(always)]
    fn put_group<L: Lanes, const N: usize>(&mut self, placements: &[Placement], rows: &[L; N]) {
        let mut first = 0;
        for placement in placements {
            if self.place(placement, rows, first).is_none() {
                return;
            }
            first += placement.lanes.count_ones();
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

impl MappedPose<'_> {
    /// Copies a lane to the target of each of a placement's joints, and moves `lane` past those.
    /// Damaged data ends it early.
    #[inline(always)]
    fn scatter<const N: usize>(
        &mut self,
        placement: &Placement,
        rows: &[Row; N],
        lane: &mut usize,
    ) {
        let Some(targets) = self.targets.get(placement.block() * LANES..) else { return };
        let Some(first_row) = first_row::<N>(placement) else { return };
        for place in SetBits(placement.lanes) {
            let Some(&target) = targets.get(place) else { return };
            if *lane >= LANES {
                return;
            }
            // `NO_JOINT` needs no test: it lies past the blocks, or in a spare lane of the last.
            if let Some(block) = self.blocks.get_mut(usize::from(target) / LANES)
                && let Some(placed) = block.rows_from(first_row)
            {
                copy_lane(rows, *lane, placed, target.into());
            }
            *lane += 1;
        }
    }
}

impl Sink for MappedPose<'_> {
    #[inline(always)]
    fn put<L: Lanes, const N: usize>(&mut self, placement: Placement, rows: &[L; N], first: u32) {
        self.scatter(&placement, &stored(rows), &mut (first as usize));
    }

    #[inline(always)]
    fn put_group<L: Lanes, const N: usize>(&mut self, placements: &[Placement], rows: &[L; N]) {
        let rows = stored(rows);
        let mut lane = 0;
        for placement in placements {
            self.scatter(placement, &rows, &mut lane);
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
            + SetBits(placement.lanes)
                .into_iter()
                .take_while(|&place| place < self.joint % LANES)
                .count();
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
