//! The kinds of errors and warnings.

use std::fmt;

/// Whether a [`Diagnostic`](crate::Diagnostic) fails its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The file was converted, but an artist might be surprised.
    Warning,
    /// The file was not converted.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Error { "error" } else { "warning" })
    }
}

macro_rules! codes {
    ($($(#[$doc:meta])* $severity:ident $variant:ident = $text:literal,)*) => {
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

            /// Whether this kind is a warning, unless a strict run makes it an error.
            pub(crate) fn is_warning(self) -> bool {
                Severity::Warning == match self { $(Self::$variant => Severity::$severity,)* }
            }
        }
    };
}

codes! {
    /// A file or folder could not be read.
    Error ReadFailed = "read-failed",
    /// An output could not be written or removed.
    Error WriteFailed = "write-failed",
    /// A symbolic link leads back to a folder that contains it.
    Warning LinkLoop = "link-loop",
    /// Two sources would write one output.
    Error OutputClash = "output-clash",
    /// An option, or `rigbake.toml`, is wrong.
    Error BadOption = "bad-option",
    /// A rule of a `rigbake.toml` matches no file, or its settings no material.
    Warning UnusedConfig = "unused-config",
    /// The inputs hold no file to work on.
    Warning NoSources = "no-sources",
    /// A fault in rigbake itself.
    Error Internal = "internal",
    /// The file's format needs a Cargo feature that is off.
    Error MissingFeature = "missing-feature",
    /// The file is empty.
    Error EmptyFile = "empty-file",
    /// The file is a Git LFS pointer.
    Error GitLfsPointer = "git-lfs-pointer",
    /// Xcode compressed the file into a binary property list.
    Error BinaryPlist = "binary-plist",
    /// The file is something else than COLLADA.
    Error NotCollada = "not-collada",
    /// The text is UTF-32, or UTF-16 without a byte order mark.
    Error BadEncoding = "bad-encoding",
    /// A BVH file does not have that format's structure.
    Error BadBvh = "bad-bvh",
    /// A glTF file does not have the structure of glTF 2.0.
    Error BadGltf = "bad-gltf",
    /// The file is cut short.
    Error Truncated = "truncated",
    /// The XML is broken beyond a safe repair.
    Error BadXml = "bad-xml",
    /// An FBX file is damaged, or is none.
    Error BadFbx = "bad-fbx",
    /// A `.zae` is damaged, or does not say which document to read.
    Error BadArchive = "bad-archive",
    /// Text stands where a number should.
    Error BadNumber = "bad-number",
    /// Commas in numbers can be read in more than one way.
    Error AmbiguousNumber = "ambiguous-number",
    /// A number is NaN, infinite or too large for 32 bits.
    Error NotFinite = "not-finite",
    /// A transform has too few or too many numbers.
    Error WrongCount = "wrong-count",
    /// A matrix is written column by column.
    Error TransposedMatrix = "transposed-matrix",
    /// The unit is not a positive number.
    Error BadUnit = "bad-unit",
    /// The up axis is not X, Y or Z.
    Error BadUpAxis = "bad-up-axis",
    /// A node instances itself.
    Error InstanceCycle = "instance-cycle",
    /// The file is past one of the limits.
    Error Limit = "limit",
    /// The name given as the root matches no node, or several.
    Error BadRoot = "bad-root",
    /// A skeleton was required, and the file has none.
    Error NoSkeleton = "no-skeleton",
    /// A blob could not be loaded.
    Error BadBlob = "bad-blob",
    /// The text is not in the encoding that the file declares.
    Warning RepairedEncoding = "repaired-encoding",
    /// The XML was not well formed, and was repaired.
    Warning RepairedXml = "repaired-xml",
    /// An FBX file has an unknown version, or two objects with one id.
    Warning DoubtfulFbx = "doubtful-fbx",
    /// Numbers have decimal commas.
    Warning DecimalComma = "decimal-comma",
    /// The scene declares another up axis or unit than its file.
    Warning SceneAsset = "scene-asset",
    /// A reference leads into another file.
    Warning ExternalReference = "external-reference",
    /// A glTF file needs an extension that rigbake does not read.
    Warning UnreadExtension = "unread-extension",
    /// A reference leads nowhere.
    Warning MissingReference = "missing-reference",
    /// A joint holds an element that COLLADA does not allow there.
    Warning UnknownElement = "unknown-element",
    /// The last row of a matrix is not 0 0 0 1.
    Warning MatrixLastRow = "matrix-last-row",
    /// The node that holds a skinned mesh has a broken transform.
    Warning BadMeshNode = "bad-mesh-node",
    /// A skin has more or fewer joint names than inverse binds.
    Warning SlotCount = "slot-count",
    /// A joint name of a skin matches no node.
    Warning UnboundSlot = "unbound-slot",
    /// A skin was left out.
    Warning SkinDropped = "skin-dropped",
    /// An animation channel was left out because it is broken.
    Warning BrokenChannel = "broken-channel",
    /// Some or all of what an animation channel holds drives no joint.
    Warning LostMotion = "lost-motion",
    /// A curve is played as linear.
    Warning PlayedAsLinear = "played-as-linear",
    /// A clip's range is backwards, unreadable or outside its keys.
    Warning ClipRange = "clip-range",
    /// A clip could not be kept within the error bound.
    Warning ClipError = "clip-error",
    /// A clip loops, but its last pose is far from its first.
    Warning LoopGap = "loop-gap",
    /// A `<lookat>` looks along its up vector.
    Warning DegenerateLookAt = "degenerate-lookat",
    /// A node moves, but is no part of the skeleton.
    Warning MotionOutsideSkeleton = "motion-outside-skeleton",
    /// Two channels drive one value differently.
    Warning CollidingChannels = "colliding-channels",
    /// A declared clip has no channel that drives a joint.
    Warning EmptyClip = "empty-clip",
    /// No node of the scene instances a skin.
    Warning UnplacedSkin = "unplaced-skin",
    /// Joints stand in another scene, or in a library that the scene does not use.
    Warning UnplacedJoints = "unplaced-joints",
    /// A mesh was left out because it is broken, missing or past a limit.
    Warning MeshDropped = "mesh-dropped",
    /// A mesh stands on a node that is no part of the skeleton.
    Warning MeshOutsideSkeleton = "mesh-outside-skeleton",
    /// Faces were left out because they are broken.
    Warning BadFace = "bad-face",
    /// Morph targets were left out because they are broken.
    Warning BadMorph = "bad-morph",
    /// Normals, texture coordinates or colours are broken.
    Warning BadAttribute = "bad-attribute",
    /// Vertex weights are broken or missing.
    Warning BadWeights = "bad-weights",
    /// A material or one of its textures is broken.
    Warning BadMaterial = "bad-material",
    /// A material would be invisible, and was taken as opaque.
    Warning InvisibleMaterial = "invisible-material",
    /// A material has something that a blob cannot hold.
    Warning SimplifiedMaterial = "simplified-material",
    /// A material's image file was not found.
    Warning MissingImage = "missing-image",
    /// A material's image file is empty, unreadable or a Git LFS pointer.
    Warning BadImage = "bad-image",
    /// An image with another extension stands in for a material's.
    Warning SubstitutedImage = "substituted-image",
    /// The disk ignores letter case, and spells a copy otherwise than its blob does.
    Warning LetterCase = "letter-case",
    /// A clip is retargeted, and something about either body is in doubt.
    Warning DoubtfulRetargeting = "doubtful-retargeting",
    /// A GLB cannot hold something that the rig has.
    Warning NotExported = "not-exported",
}

impl Code {
    /// The code with this spelling.
    pub(crate) fn named(text: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.as_str() == text)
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
