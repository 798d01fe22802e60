//! The parts of a humanoid, and doubts about them.
//!
//! The baker describes each humanoid once: which joint is which part, which way it stands and faces,
//! and its neutral pose. A [`Retargeter`](crate::Retargeter) transfers motion between two descriptions.
//!
//! ```
//! use rigbake::humanoid::{BodyPart, BodySide};
//!
//! # let rig = rigbake::Rig::from_bytes(rigbake::include_rig!(file = "../../../examples/humanoid.rig"))?;
//! assert_eq!(rig.find_part(BodyPart::Hand(BodySide::Left)), rig.skeleton().find("LeftHand"));
//! # Ok::<(), rigbake::LoadError>(())
//! ```

#[cfg(feature = "std")]
pub(crate) mod describe;
pub(crate) mod description;
pub(crate) mod doubt;
pub(crate) mod figure;
mod lookup;
pub(crate) mod part;

pub use doubt::Doubt;
pub use part::{BodyPart, BodySide};
