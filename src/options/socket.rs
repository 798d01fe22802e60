//! A joint that the user adds, for holding a prop.

use crate::diagnostic::text::quoted;
use crate::runtime::humanoid::BodyPart;

/// A named joint that is added below a joint or a humanoid's part.
///
/// ```
/// use rigbake::batch::{Options, Socket};
///
/// let grip = Socket::on_joint("grip", "RightHand").translation([0.0, 0.08, 0.0]);
/// let options = Options::new().sockets([grip]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table with a name, and a joint or a part")]
pub struct Socket {
    pub(crate) name: String,
    pub(crate) joint: Option<String>,
    pub(crate) part: Option<BodyPart>,
    pub(crate) translation: [f64; 3],
    pub(crate) rotation: [f64; 3],
}

impl Socket {
    /// A socket at the joint with this name, id or SID.
    pub fn on_joint(name: impl Into<String>, joint: impl Into<String>) -> Self {
        Self { name: name.into(), joint: Some(joint.into()), ..Self::default() }
    }

    /// A socket at a humanoid's part.
    pub fn on_part(name: impl Into<String>, part: BodyPart) -> Self {
        Self { name: name.into(), part: Some(part), ..Self::default() }
    }

    /// Moves it along its parent's axes, as the blob has them.
    #[must_use]
    pub fn translation(self, translation: [f64; 3]) -> Self {
        Self { translation, ..self }
    }

    /// Turns it by these degrees about its parent's X, then Y, then Z.
    #[must_use]
    pub fn rotation(self, degrees: [f64; 3]) -> Self {
        Self { rotation: degrees, ..self }
    }

    pub(super) fn validate(&self) -> Result<(), String> {
        let name = quoted(&self.name);
        if self.name.is_empty() || self.joint.is_some() == self.part.is_some() {
            return Err(format!("the socket {name} needs a `name`, and a `joint` or a `part`"));
        }
        if !self.translation.iter().chain(&self.rotation).all(|number| number.is_finite()) {
            return Err(format!("the socket {name} has a number that is not finite"));
        }
        Ok(())
    }
}
