//! How a game says which joint it means.

use std::fmt;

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

impl From<String> for JointName {
    fn from(name: String) -> Self {
        Self(Named::Text(name))
    }
}

impl From<&str> for JointName {
    fn from(name: &str) -> Self {
        name.to_owned().into()
    }
}

impl From<&String> for JointName {
    fn from(name: &String) -> Self {
        name.clone().into()
    }
}

impl fmt::Display for JointName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Named::Text(name) => write!(f, "{name:?}"),
            Named::Part(part) => write!(f, "for the part {part}"),
        }
    }
}
