//! What a description, or the pairing of two rigs, may have got wrong.

use core::fmt;

/// A blob has the bit with the kind's number set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DoubtKind {
    UnnamedLegs = 0,
    UnnamedArms = 1,
    CrossedSides = 2,
    BackwardToes = 3,
    NoStandingPose = 4,
    TrunkBesideLegs = 5,
    NeverUpright = 6,
    UnclearForward = 7,
    StretchingBone = 8,
    /// Of a pair of rigs, and never in a blob.
    NoHumanoid = 9,
}

impl DoubtKind {
    const ALL: [Self; 10] = [
        Self::UnnamedLegs,
        Self::UnnamedArms,
        Self::CrossedSides,
        Self::BackwardToes,
        Self::NoStandingPose,
        Self::TrunkBesideLegs,
        Self::NeverUpright,
        Self::UnclearForward,
        Self::StretchingBone,
        Self::NoHumanoid,
    ];

    pub(crate) fn bit(self) -> u16 {
        1 << self as u16
    }
}

/// A reason why a retargeted clip may look wrong. It displays that reason, and the setting of
/// `rigbake.toml` that corrects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Doubt {
    pub(crate) kind: DoubtKind,
    is_about_clip: bool,
}

impl Doubt {
    /// The doubts whose bits are set.
    pub(crate) fn each(bits: u16, is_about_clip: bool) -> impl Iterator<Item = Self> + Clone {
        let kinds = DoubtKind::ALL.into_iter().filter(move |kind| bits & kind.bit() != 0);
        kinds.map(move |kind| Self { kind, is_about_clip })
    }

    /// Whether it is about the clip's file. If not, it is about the body's.
    pub fn is_about_clip(self) -> bool {
        self.is_about_clip
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            DoubtKind::UnnamedLegs => "no name confirms the legs, which were found by their shape; name them in `body-parts`",
            DoubtKind::UnnamedArms => "no name confirms the arms, which were found by their shape; name them in `body-parts`",
            DoubtKind::CrossedSides => "the left arm and the left leg are on different sides; name them in `body-parts`",
            DoubtKind::BackwardToes => "the toes point backwards, so left and right may be misnamed; name both thighs and upper arms in `body-parts`",
            DoubtKind::NoStandingPose => "the body stands upright in none of its poses; give one as `neutral-pose`",
            DoubtKind::TrunkBesideLegs => "the trunk is not above the legs, so it may walk on four; set `humanoid = false`, or give a `neutral-pose`",
            DoubtKind::NeverUpright => "the clips never stand along the declared up axis; if that is wrong, set `source-up`",
            DoubtKind::UnclearForward => "the figure faces between two axes, so forward is a guess; set `source-forward`",
            DoubtKind::StretchingBone => "a bone of a limb changes its length, so it may be a control; name the right joints in `body-parts`",
            DoubtKind::NoHumanoid => "no humanoid was found, so only equal names pair up; name the limbs in `body-parts`, or give pairs",
        })
    }
}
