//! Errors and warnings as values, and the limits on input.

mod code;
mod finding;
pub(crate) mod limits;
mod location;
mod message;
pub(crate) mod text;

pub use code::{Code, Severity};
pub(crate) use finding::{Finding, Place, Warnings};
pub use location::Location;
pub use message::Diagnostic;
