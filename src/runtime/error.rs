//! Why a posing call was refused.

use thiserror::Error;

/// Why a posing call was refused. A refused call leaves the pose as it was.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum PoseError {
    /// A pose, joint, clip or binding was used with a skeleton that it was not made for.
    #[error("a pose, joint or clip belongs to another skeleton: bind a clip to share it")]
    OtherSkeleton,
    /// A clip was sampled straight into a skeleton with its names, but of a clearly different size.
    #[error(
        "the clip was made for a skeleton of another size: play it through a `Transfer` or a `Binding`"
    )]
    OtherSize,
    /// A binding was used whose skeletons are not [the same body](crate::Binding::is_same_body).
    #[error("the clip was made for another body: play it through a `Transfer` or a `Retargeter`")]
    OtherBody,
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
    /// A name in a pair of joint names matches no joint.
    #[error("a name in the pair at position {pair} matches no joint")]
    UnknownJoint {
        /// The pair's position among those that were given.
        pair: usize,
    },
    /// No joint of one skeleton matches a joint of the other.
    #[error("no joint of the clip's skeleton matches one of this rig: give pairs of names")]
    NoMatch,
    /// A joint of a limb or chain is not below the one before it.
    #[error("each joint of a chain must be below the one before it")]
    NotAChain,
    /// Feet were to be placed on a rig whose blob describes no humanoid with two legs and feet.
    #[error(
        "the blob describes no humanoid with two legs and feet: bake it again, and name its parts in the `body-parts` setting if they are not found"
    )]
    NoLegs,
    /// A player was asked to play a clip that its set lacks.
    #[error("the set of clips has no clip number {number}")]
    UnknownClip {
        /// The clip's number.
        number: usize,
    },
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
