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

    /// Takes `N` rows whose lanes go to the joints of the placements, in turn. One row is a number
    /// of any component, and four are a rotation.
    fn put_group<L: Lanes, const N: usize>(&mut self, placements: &[Placement], rows: &[L; N]);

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
    #[inline(always)]
    fn is_in(&self, placement: &Placement) -> bool {
        placement.block() == self.joint / LANES && placement.lanes >> (self.joint % LANES) & 1 != 0
    }

    #[inline(always)]
    fn set_row(&mut self, row: usize, number: f32) -> Option<()> {
        let component = FIRST_ROWS.iter().rposition(|&first_row| first_row <= row)?;
        let axis = row - FIRST_ROWS.get(component)?;
        *self.transform.get_mut(component)?.as_mut().get_mut(axis)? = number;
        Some(())
    }
}

impl Sink for OneJoint<'_> {
    #[inline(always)]
    fn wants(&self, placements: &[Placement]) -> bool {
        placements.iter().any(|placement| self.is_in(placement))
    }

    #[inline(always)]
    fn put_group<L: Lanes, const N: usize>(&mut self, placements: &[Placement], rows: &[L; N]) {
        let rows = stored(rows);
        let earlier_places = (1 << (self.joint % LANES)) - 1;
        let mut first = 0;
        for placement in placements {
            if self.is_in(placement)
                && let Some(first_row) = first_row::<N>(placement)
            {
                let lane = first + (placement.lanes & earlier_places).count_ones() as usize;
                for (row, numbers) in (first_row..).zip(&rows) {
                    self.set_row(row, numbers.get(lane).copied().unwrap_or_default());
                }
            }
            first += placement.lanes.count_ones() as usize;
        }
    }

    fn put_one(&mut self, joint: usize, component: Component, value: Vec4) {
        if joint == self.joint
            && let Some(to) = self.transform.get_mut(component as usize)
        {
            *to = value;
        }
    }
}
