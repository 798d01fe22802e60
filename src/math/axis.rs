//! The up axis.

use core::fmt;

/// The axis that points up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum UpAxis {
    /// +X is up.
    X = 0,
    /// +Y is up.
    #[default]
    Y = 1,
    /// +Z is up.
    Z = 2,
}

impl UpAxis {
    pub(crate) const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    pub(crate) fn direction(self) -> glam::DVec3 {
        self.to_y_up().row(1)
    }

    /// The turn that makes this axis +Y.
    pub(crate) fn to_y_up(self) -> glam::DMat3 {
        match self {
            Self::X => glam::DMat3::from_cols(glam::DVec3::Y, glam::DVec3::NEG_X, glam::DVec3::Z),
            Self::Y => glam::DMat3::IDENTITY,
            Self::Z => glam::DMat3::from_cols(glam::DVec3::X, glam::DVec3::NEG_Z, glam::DVec3::Y),
        }
    }

    /// The axis with this letter, in either case.
    #[cfg(feature = "bake")]
    pub(crate) fn named(letter: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|axis| axis.to_string().eq_ignore_ascii_case(letter))
    }
}

impl fmt::Display for UpAxis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
