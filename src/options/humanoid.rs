//! What a user can say about a humanoid, where its description would be wrong.

use std::fmt;
use std::path::PathBuf;

use glam::DVec3;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Unexpected, Visitor};

use super::named_file::NamedFile;
use crate::diagnostic::text::quoted;
use crate::runtime::humanoid::BodyPart;

/// The pose in which a humanoid stands upright with straight limbs, as in a T or an A.
///
/// ```
/// use rigbake::batch::{NeutralPose, Options};
///
/// let options = Options::new().neutral_pose(NeutralPose::clip("T", 0.0).in_file("poses.dae"));
/// # assert_ne!(options, Options::new());
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct NeutralPose {
    pub(crate) moment: NeutralMoment,
    pub(crate) file: Option<NamedFile>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum NeutralMoment {
    Rest,
    Bind,
    /// Without a name, the file's only clip is meant.
    Clip {
        name: Option<String>,
        time: f64,
    },
}

impl NeutralPose {
    /// The rest pose.
    pub fn rest() -> Self {
        Self { moment: NeutralMoment::Rest, file: None }
    }

    /// The pose in which the skins were bound.
    pub fn bind() -> Self {
        Self { moment: NeutralMoment::Bind, file: None }
    }

    /// A clip's pose, at seconds from its start.
    pub fn clip(name: impl Into<String>, time: f64) -> Self {
        Self { moment: NeutralMoment::Clip { name: Some(name.into()), time }, file: None }
    }

    /// Takes that pose from another source or blob of the same body.
    #[must_use]
    pub fn in_file(self, path: impl Into<PathBuf>) -> Self {
        Self { file: Some(path.into().into()), ..self }
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        match self.moment {
            NeutralMoment::Clip { time, .. } if !(time >= 0.0 && time.is_finite()) => {
                Err(format!("the time of the neutral pose must be 0 or more seconds, not {time}"))
            }
            _ => Ok(()),
        }
    }
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct NeutralPoseTable {
    clip: Option<String>,
    time: Option<f64>,
    file: Option<NamedFile>,
}

struct NeutralPoseVisitor;

impl<'de> Visitor<'de> for NeutralPoseVisitor {
    type Value = NeutralPose;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#""rest", "bind", or a table with a clip, a time or a file"#)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<NeutralPose, E> {
        match text {
            "rest" => Ok(NeutralPose::rest()),
            "bind" => Ok(NeutralPose::bind()),
            _ => Err(E::invalid_value(Unexpected::Str(text), &self)),
        }
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<NeutralPose, M::Error> {
        let NeutralPoseTable { clip, time, file } =
            NeutralPoseTable::deserialize(MapAccessDeserializer::new(map))?;
        let moment = match (clip, time) {
            (None, None) if file.is_none() => return Err(Error::invalid_length(0, &self)),
            (None, None) => NeutralMoment::Rest,
            (name, time) => NeutralMoment::Clip { name, time: time.unwrap_or(0.0) },
        };
        Ok(NeutralPose { moment, file })
    }
}

impl<'de> Deserialize<'de> for NeutralPose {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NeutralPoseVisitor)
    }
}

/// The axis that a figure faces along.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForwardAxis {
    /// +X.
    X,
    /// −X.
    NegX,
    /// +Y.
    Y,
    /// −Y.
    NegY,
    /// +Z.
    Z,
    /// −Z.
    NegZ,
}

impl ForwardAxis {
    pub(crate) fn named(text: &str) -> Result<Self, &'static str> {
        match text.to_ascii_lowercase().as_str() {
            "x" | "+x" => Ok(Self::X),
            "y" | "+y" => Ok(Self::Y),
            "z" | "+z" => Ok(Self::Z),
            "-x" => Ok(Self::NegX),
            "-y" => Ok(Self::NegY),
            "-z" => Ok(Self::NegZ),
            _ => Err("expected x, y, z, -x, -y or -z"),
        }
    }

    pub(crate) fn direction(self) -> DVec3 {
        match self {
            Self::X => DVec3::X,
            Self::NegX => DVec3::NEG_X,
            Self::Y => DVec3::Y,
            Self::NegY => DVec3::NEG_Y,
            Self::Z => DVec3::Z,
            Self::NegZ => DVec3::NEG_Z,
        }
    }
}

impl<'de> Deserialize<'de> for ForwardAxis {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::named(&String::deserialize(deserializer)?).map_err(Error::custom)
    }
}

impl<'de> Deserialize<'de> for BodyPart {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| {
            let parts = Vec::from_iter(Self::all().map(|part| part.to_string())).join(", ");
            Error::custom(format!("{} is no body part; the parts are {parts}", quoted(&name)))
        })
    }
}
