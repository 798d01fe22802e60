//! Why a posing call was refused.

use thiserror::Error;

/// Why a posing call was refused. A refused call leaves the pose as it was.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum PoseError {
    /// A pose, joint, clip or binding was used with a skeleton that it was not made for.
    #[error("a pose, joint or clip belongs to another skeleton: bind a clip to share it")]
    OtherSkeleton,
    /// A buffer, mask or lent storage is shorter than the call needs.
    #[error("a buffer holds {actual} elements where {needed} are needed")]
    BufferTooShort {
        /// How many elements the call needs.
        needed: usize,
        /// How many were given.
        actual: usize,
    },
    /// A value is NaN or infinite, or a rotation has no length.
    #[error("a value is NaN or infinite, or a rotation has no length")]
    InvalidValue,
    /// A matrix that has to be inverted has a zero scale.
    #[error("a matrix with zero scale cannot be inverted")]
    Singular,
}

/// The first `needed` elements of a caller's buffer.
#[inline]
pub(crate) fn front<T>(buffer: &[T], needed: usize) -> Result<&[T], PoseError> {
    buffer.get(..needed).ok_or(PoseError::BufferTooShort { needed, actual: buffer.len() })
}

/// The first `needed` elements of a caller's buffer.
#[inline]
pub(crate) fn front_mut<T>(buffer: &mut [T], needed: usize) -> Result<&mut [T], PoseError> {
    let actual = buffer.len();
    buffer.get_mut(..needed).ok_or(PoseError::BufferTooShort { needed, actual })
}
