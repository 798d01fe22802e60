//! The kinds of errors and warnings.

use std::fmt;

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $text:literal,)*) => {
        /// The kind of a [`Diagnostic`](crate::Diagnostic). `docs/diagnostics.md` says what to do about each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code { $($(#[$doc])* $variant,)* }

        impl Code {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            /// The stable spelling that messages and reports use.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }
    };
}

codes! {
    /// A file or folder could not be read.
    ReadFailed = "read-failed",
    /// An output could not be written or removed.
    WriteFailed = "write-failed",
    /// A symbolic link leads back to a folder that contains it.
    LinkLoop = "link-loop",
    /// Two sources would write one output.
    OutputClash = "output-clash",
    /// An option, or `rigbake.toml`, is wrong.
    BadOption = "bad-option",
    /// A rule of a `rigbake.toml` matches no file.
    UnusedConfig = "unused-config",
    /// The inputs hold no file to work on.
    NoSources = "no-sources",
    /// A fault in rigbake itself.
    Internal = "internal",
    /// The file is empty.
    EmptyFile = "empty-file",
    /// The file is a Git LFS pointer.
    GitLfsPointer = "git-lfs-pointer",
    /// Xcode compressed the file into a binary property list.
    BinaryPlist = "binary-plist",
    /// The file is something else than COLLADA.
    NotCollada = "not-collada",
    /// The file is cut short.
    Truncated = "truncated",
    /// The XML is broken beyond a safe repair.
    BadXml = "bad-xml",
    /// A `.zae` is damaged, or does not say which document to read.
    BadArchive = "bad-archive",
    /// Text stands where a number should.
    BadNumber = "bad-number",
    /// Commas in numbers can be read in more than one way.
    AmbiguousNumber = "ambiguous-number",
    /// A number is NaN, infinite or too large for 32 bits.
    NotFinite = "not-finite",
    /// A transform has too few or too many numbers.
    WrongCount = "wrong-count",
    /// The unit is not a positive number.
    BadUnit = "bad-unit",
    /// The up axis is not X, Y or Z.
    BadUpAxis = "bad-up-axis",
    /// A node instances itself.
    InstanceCycle = "instance-cycle",
    /// The file is past one of the limits.
    Limit = "limit",
    /// The name given as the root matches no node, or several.
    BadRoot = "bad-root",
    /// A skeleton was required, and the file has none.
    NoSkeleton = "no-skeleton",
    /// A blob could not be loaded.
    BadBlob = "bad-blob",
    /// The text is not in the encoding that the file declares.
    RepairedEncoding = "repaired-encoding",
    /// The XML was not well formed, and was repaired.
    RepairedXml = "repaired-xml",
    /// Numbers have decimal commas.
    DecimalComma = "decimal-comma",
    /// The scene declares another up axis or unit than its file.
    SceneAsset = "scene-asset",
    /// A reference leads into another file.
    ExternalReference = "external-reference",
    /// A reference leads nowhere.
    MissingReference = "missing-reference",
    /// A joint holds an element that COLLADA does not allow there.
    UnknownElement = "unknown-element",
    /// The last row of a matrix is not 0 0 0 1.
    MatrixLastRow = "matrix-last-row",
    /// The node that holds a skinned mesh has a broken transform.
    BadMeshNode = "bad-mesh-node",
    /// A skin has more or fewer joint names than inverse binds.
    SlotCount = "slot-count",
    /// A joint name of a skin matches no node.
    UnboundSlot = "unbound-slot",
    /// A skin was left out.
    SkinDropped = "skin-dropped",
    /// An animation channel was left out because it is broken.
    BrokenChannel = "broken-channel",
    /// Some or all of what an animation channel holds drives no joint.
    LostMotion = "lost-motion",
    /// A curve is played as linear.
    PlayedAsLinear = "played-as-linear",
    /// A clip's range is backwards, unreadable or outside its keys.
    ClipRange = "clip-range",
    /// A clip could not be kept within the error bound.
    ClipError = "clip-error",
    /// A `<lookat>` looks along its up vector.
    DegenerateLookAt = "degenerate-lookat",
    /// A node moves, but is no part of the skeleton.
    MotionOutsideSkeleton = "motion-outside-skeleton",
    /// Two channels drive one value differently.
    CollidingChannels = "colliding-channels",
    /// A declared clip has no channel that drives a joint.
    EmptyClip = "empty-clip",
    /// No node of the scene instances a skin.
    UnplacedSkin = "unplaced-skin",
    /// Joints stand in another scene, or in a library that the scene does not use.
    UnplacedJoints = "unplaced-joints",
    /// A mesh was left out because it is broken, missing or past a limit.
    MeshDropped = "mesh-dropped",
    /// A mesh stands on a node that is no part of the skeleton.
    MeshOutsideSkeleton = "mesh-outside-skeleton",
    /// Faces were left out because they are broken.
    BadFace = "bad-face",
    /// Normals, texture coordinates or colours are broken.
    BadAttribute = "bad-attribute",
    /// Vertex weights are broken or missing.
    BadWeights = "bad-weights",
    /// A material or one of its textures is broken.
    BadMaterial = "bad-material",
    /// A material would be invisible, and was taken as opaque.
    InvisibleMaterial = "invisible-material",
    /// A material's image file was not found.
    MissingImage = "missing-image",
    /// A material's image file is empty, unreadable or a Git LFS pointer.
    BadImage = "bad-image",
    /// An image with another extension stands in for a material's.
    SubstitutedImage = "substituted-image",
    /// The disk ignores letter case, and spells a copy otherwise than its blob does.
    LetterCase = "letter-case",
}

impl Code {
    /// The code with this spelling.
    pub(crate) fn named(text: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.as_str() == text)
    }

    /// Whether this kind is a warning, unless a strict run makes it an error.
    pub(crate) fn is_warning(self) -> bool {
        // New codes go to the end of the list, where the warnings are.
        matches!(self, Self::LinkLoop | Self::UnusedConfig | Self::NoSources)
            || self as usize >= Self::RepairedEncoding as usize
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_code() {
        let page = include_str!("../../docs/diagnostics.md");
        for code in Code::ALL {
            assert!(page.contains(&format!("| `{code}` |")), "{code} is not documented");
        }
    }
}
