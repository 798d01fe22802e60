//! Takes a clip's travel and turn out of its poses, so that the game can move the character instead.
//!
//! 1. `carrier` chooses the joint that carries the character, and `trail` follows it.
//! 2. `course` judges the whole trail: whether it turns, and whether it is steady.
//! 3. `keys` smooths the sway out of a trail that is not steady.
//!
//! The baker runs those steps and stores the result. A `track` reads that, or runs the same steps
//! when a blob has none. A `route` brings a track to the skeleton that is posed, and `removal` takes
//! it out of a pose.

pub(crate) mod axes;
pub(crate) mod carrier;
pub(crate) mod course;
pub(crate) mod keys;
pub(crate) mod path;
mod removal;
pub(crate) mod route;
pub(crate) mod stance;
pub(crate) mod step;
pub(crate) mod straight;
pub(crate) mod summary;
pub(crate) mod track;
pub(crate) mod trail;
mod whole;
