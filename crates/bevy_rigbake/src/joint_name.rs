//! How a game says which joint it means.

use std::borrow::Cow;
use std::fmt;

use bevy::prelude::Name;
use rigbake::humanoid::BodyPart;
use rigbake::{JointIndex, Rig};

/// A joint, by its name or as a humanoid's part. Text and a [`BodyPart`] both convert to this.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JointName(Named);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Named {
    Text(String),
    Part(BodyPart),
}

impl JointName {
    pub(crate) fn find(&self, rig: Rig<'_>) -> Option<JointIndex> {
        match &self.0 {
            Named::Text(name) => rig.skeleton().find(name),
            Named::Part(part) => rig.find_part(*part),
        }
    }

    pub(crate) fn part(&self) -> Option<BodyPart> {
        if let Named::Part(part) = self.0 { Some(part) } else { None }
    }
}

impl From<BodyPart> for JointName {
    fn from(part: BodyPart) -> Self {
        Self(Named::Part(part))
    }
}

macro_rules! from_text {
    ($($text:ty),*) => {$(
        impl From<$text> for JointName {
            fn from(name: $text) -> Self {
                Self(Named::Text(name.into()))
            }
        }
    )*};
}

from_text!(String, &String, &str, Box<str>, Cow<'_, str>, Name, &Name);

impl fmt::Display for JointName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Named::Text(name) => write!(f, "{name:?}"),
            Named::Part(part) => write!(f, "for the part {part}"),
        }
    }
}
