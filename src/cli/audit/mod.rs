//! What an artist wants to know about a folder: which clips fit which bodies, and what looks wrong.

mod clear_texels;
mod fits;
mod notes;

pub(crate) use fits::{Audit, Family, Fit};
pub(crate) use notes::{Mend, Note, notes};
