//! The bytes of a blob, shared by the reader and the writer. `format-spec.md` is the long form.

mod container;
mod plain;
mod sections;

pub(crate) use container::*;
pub(crate) use plain::Plain;
pub(crate) use sections::*;
