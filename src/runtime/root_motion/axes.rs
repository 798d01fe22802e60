//! A game's choice of what root motion takes.

use crate::math::UpAxis;

/// Which part of a clip's root motion moves the character. The rest stays in the pose.
///
/// ```
/// use rigbake::{MotionAxes, UpAxis};
///
/// let jump = MotionAxes::ground(UpAxis::Y).with_travel(UpAxis::Y);
/// let on_rails = MotionAxes::ground(UpAxis::Y).without_travel(UpAxis::X).without_turn();
/// # assert_ne!(jump, on_rails);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MotionAxes {
    pub(crate) up: UpAxis,
    /// Whether travel along X, Y and Z is taken.
    pub(crate) travel: [bool; 3],
    /// Whether turning about the up axis is taken.
    pub(crate) turn: bool,
}

impl MotionAxes {
    /// Travel on the ground, and turning about the up axis. Bobbing and leaning stay in the pose.
    pub fn ground(up: UpAxis) -> Self {
        Self { up, travel: UpAxis::ALL.map(|axis| axis != up), turn: true }
    }

    /// Also takes the travel along this axis, such as a jump's height.
    #[must_use]
    pub fn with_travel(self, axis: UpAxis) -> Self {
        self.taking_travel(axis, true)
    }

    /// Leaves the travel along this axis in the pose.
    #[must_use]
    pub fn without_travel(self, axis: UpAxis) -> Self {
        self.taking_travel(axis, false)
    }

    fn taking_travel(mut self, axis: UpAxis, is_taken: bool) -> Self {
        if let Some(travel) = self.travel.get_mut(axis as usize) {
            *travel = is_taken;
        }
        self
    }

    /// Leaves all turning in the pose, for a game that steers the character itself.
    #[must_use]
    pub fn without_turn(self) -> Self {
        Self { turn: false, ..self }
    }
}
