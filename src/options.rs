//! What a user can choose about one conversion.

mod bound;
mod clip_files;
mod clip_settings;
mod humanoid;
mod material_settings;
mod mesh_files;
mod named_file;
mod one_or_more;
mod socket;
mod source_format;

use std::collections::BTreeMap;

use serde::de::{Deserialize, Deserializer, Error};

use crate::diagnostic::Code;
use crate::diagnostic::text::quoted;
use crate::math::UpAxis;
use crate::runtime::humanoid::BodyPart;
pub(crate) use bound::{DEFAULT_DEGREES, DEFAULT_PERCENT};
use bound::{LOSSLESS_DEGREES, LOSSLESS_PERCENT};
pub(crate) use clip_files::ClipFileList;
pub use clip_files::ClipFiles;
pub use clip_settings::ClipSettings;
pub(crate) use clip_settings::EventSetting;
pub(crate) use humanoid::NeutralMoment;
pub use humanoid::{ForwardAxis, NeutralPose};
pub use material_settings::MaterialSettings;
pub(crate) use mesh_files::MeshFileList;
pub(crate) use named_file::NamedFile;
pub(crate) use one_or_more::OneOrMore;
pub use socket::Socket;
pub use source_format::Formats;
pub(crate) use source_format::SourceFormat;

/// Hands the list of all options to another macro. The setters, the keys of `rigbake.toml` and
/// the flags are all made from it, so a new option is declared only here.
///
/// An entry is the setter, then the type that is stored. Its documentation is also the flag's help.
macro_rules! with_options {
    ($callback:ident) => {
        $callback! {
            /// The formats that a folder gives: all, or a list of collada, gltf, fbx and bvh. The default is collada.
            formats(formats: Formats) as Formats;
            /// Converts to this up axis. By default the file's own is kept and recorded.
            up(axis: UpAxis) as UpAxis;
            /// Converts the unit to metres. By default the file's own is kept and recorded.
            meters(convert: bool) as bool;
            /// The file's true up axis, whatever it declares.
            source_up(axis: UpAxis) as UpAxis;
            /// The true length of the file's unit in metres, whatever it declares.
            source_unit(meters: f64) as f64;
            /// Takes one character out of a scene: the node with this name, id or SID, what is
            /// below it, its ancestors, and the skins that bind to it.
            root(name: impl Into<String>) as String;
            /// Keeps every node of the scene, not only the skeleton.
            all_nodes(keep: bool) as bool;
            /// Chooses the rest pose. By default it is the file's own, unless that wrecks a skin.
            rest_pose(choice: RestPose) as RestPose;
            /// Describes the skeleton as a humanoid if it is one, which is the default.
            humanoid(describe: bool) as bool;
            /// Names the joints of a humanoid's parts. An empty name says that the body has no such part.
            body_parts(joints: impl Into<BTreeMap<BodyPart, String>>) as BTreeMap<BodyPart, String>;
            /// Names the pose in which a humanoid stands upright with straight limbs.
            neutral_pose(pose: NeutralPose) as NeutralPose;
            /// The axis that a humanoid faces in the file, before any conversion.
            source_forward(axis: ForwardAxis) as ForwardAxis;
            /// Turns the whole character about its up axis, so that it faces this axis.
            face(axis: ForwardAxis) as ForwardAxis;
            /// Adds named joints for holding props.
            sockets(sockets: impl Into<Vec<Socket>>) as Vec<Socket>;
            /// Adds the clips of these files or globs, bound or retargeted, after the body's own.
            clips_from(files: impl IntoIterator<Item = ClipFiles>) as ClipFileList;
            /// Gives a humanoid's clips the events "left foot" and "right foot" where those come down.
            footsteps(add: bool) as bool;
            /// Bakes animation clips, which is the default.
            clips(bake: bool) as bool;
            /// Keeps keys as 32-bit numbers, and drops only those that interpolation reproduces.
            lossless(lossless: bool) as bool;
            /// How far compression may move a joint, in percent of the rig's size. The default is 0.05.
            max_position_error(percent: f64) as f64;
            /// How far compression may turn a joint, in degrees. The default is 0.1.
            max_angle_error(degrees: f64) as f64;
            /// Cuts a long timeline into named clips, which take its place.
            cuts(cuts: impl Into<Vec<Cut>>) as Vec<Cut>;
            /// Gives clips other names, loops, events, speeds and root motion.
            clip_settings(settings: impl Into<Vec<ClipSettings>>) as Vec<ClipSettings>;
            /// Adds skinned meshes, rigid meshes on joints, and their materials.
            meshes(bake: bool) as bool;
            /// Adds the meshes of these files or globs, which have the body's skeleton. It implies meshes.
            meshes_from(files: impl IntoIterator<Item = impl Into<std::path::PathBuf>>) as MeshFileList;
            /// Keeps at most this many of the heaviest joint weights of each vertex, if meshes are baked.
            max_influences(count: u32) as u32;
            /// Says what a file cannot tell about its materials, such as which have holes.
            material_settings(settings: impl Into<Vec<MaterialSettings>>) as Vec<MaterialSettings>;
            /// Copies the materials' images beside the blobs, if those are written to files. It implies meshes.
            copy_images(copy: bool) as bool;
            /// Accepts the warnings with these codes: they are not reported, and fail no strict run.
            allow(codes: impl Into<Vec<Code>>) as Vec<Code>;
        }
    };
}
pub(crate) use with_options;

macro_rules! declare_options {
    ($($(#[doc = $doc:literal])* $field:ident($argument:ident: $given:ty) as $stored:ty;)*) => {
        /// How a file is converted. Options that are not set leave room for a `rigbake.toml` to set them.
        ///
        /// ```
        /// use rigbake::{Options, UpAxis};
        ///
        /// let options = Options::new().up(UpAxis::Y).meters(true).clips(false);
        /// # assert_ne!(options, Options::new());
        /// ```
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Options {
            $(pub(crate) $field: Option<$stored>,)*
        }

        impl Options {
            $($(#[doc = $doc])*
            #[must_use]
            pub fn $field(mut self, $argument: $given) -> Self {
                self.$field = Some($argument.into());
                self
            })*

            fn or(&self, weaker: &Self) -> Self {
                Self { $($field: self.$field.as_ref().or(weaker.$field.as_ref()).cloned(),)* }
            }
        }
    };
}
with_options!(declare_options);

impl Options {
    /// Options with nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// These options, with the unset ones taken from lower-priority options.
    pub(crate) fn over(&self, weaker: &Self) -> Self {
        let mut merged = self.or(weaker);
        // If these options set an error bound, ignore `lossless` from lower-priority options.
        if self.max_position_error.or(self.max_angle_error).is_some() {
            merged.lossless = self.lossless;
        }
        // Accepted warnings add up.
        if let (Some(own), Some(more)) = (&self.allow, &weaker.allow) {
            merged.allow = Some([&own[..], more].concat());
        }
        // So do body parts, each from the strongest options that name it.
        if let (Some(own), Some(more)) = (&self.body_parts, &weaker.body_parts) {
            merged.body_parts = Some(more.clone().into_iter().chain(own.clone()).collect());
        }
        merged
    }

    /// The other files that these options name.
    pub(crate) fn named_files_mut(&mut self) -> impl Iterator<Item = &mut NamedFile> {
        let clips = self.clips_from.iter_mut().flat_map(|list| &mut list.0);
        let poses = self.neutral_pose.iter_mut().flat_map(|pose| &mut pose.file);
        let meshes = self.meshes_from.iter_mut().flat_map(|list| &mut list.0);
        poses.chain(clips.map(|entry| &mut entry.files)).chain(meshes)
    }

    /// Whether a conversion with these options may ask for another file's rig.
    pub(crate) fn names_files(&self) -> bool {
        let names_pose = self.neutral_pose.as_ref().is_some_and(|pose| pose.file.is_some());
        names_pose || self.clips_from.is_some() || self.meshes_from.is_some()
    }

    /// Whether these options add anything to a body, or turn it.
    pub(crate) fn assembles(&self) -> bool {
        let takes_files =
            !(self.wanted_clip_files().is_empty() && self.wanted_mesh_files().is_empty());
        takes_files || self.sockets.as_ref().is_some_and(|it| !it.is_empty()) || self.face.is_some()
    }

    /// The bound on a position as a share of the rig's size, and on a morph weight as a share of 1.
    pub(crate) fn share_of_size(&self) -> f64 {
        let percent = self.max_position_error.unwrap_or(DEFAULT_PERCENT);
        (if self.lossless == Some(true) { LOSSLESS_PERCENT } else { percent }) / 100.0
    }

    pub(crate) fn bound_radians(&self) -> f64 {
        let degrees = self.max_angle_error.unwrap_or(DEFAULT_DEGREES);
        (if self.lossless == Some(true) { LOSSLESS_DEGREES } else { degrees }).to_radians()
    }

    pub(crate) fn wanted_clip_files(&self) -> &[ClipFiles] {
        self.clips_from.as_ref().filter(|_| self.clips != Some(false)).map_or(&[], |list| &list.0)
    }

    pub(crate) fn wanted_mesh_files(&self) -> &[NamedFile] {
        self.meshes_from.as_ref().filter(|_| self.meshes != Some(false)).map_or(&[], |list| &list.0)
    }

    pub(crate) fn wants_meshes(&self) -> bool {
        self.meshes.or(self.copy_images) == Some(true) || !self.wanted_mesh_files().is_empty()
    }

    pub(crate) fn wanted_neutral_pose(&self) -> Option<&NeutralPose> {
        if self.humanoid == Some(false) { None } else { self.neutral_pose.as_ref() }
    }

    pub(crate) fn allows(&self, code: Code) -> bool {
        self.allow.iter().flatten().any(|&allowed| allowed == code)
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        let positive = [
            ("the source unit", self.source_unit),
            ("the position error", self.max_position_error),
            ("the angle error", self.max_angle_error),
            ("the number of influences", self.max_influences.map(f64::from)),
        ];
        for (what, value) in positive {
            if let Some(value) = value.filter(|&v| !is_positive(v)) {
                return Err(format!("{what} must be a positive number, not {value}"));
            }
        }
        let mut names = std::collections::HashSet::new();
        for Cut { name, start, end, .. } in self.cuts.iter().flatten() {
            if !(start <= end && ((end - start) as f32).is_finite() && (*start as f32).is_finite())
            {
                return Err(format!("the cut {} cannot run from {start} to {end}", quoted(name)));
            }
            if name.is_empty() || !names.insert(name) {
                return Err(format!("each cut needs a name of its own, not {}", quoted(name)));
            }
        }
        self.neutral_pose.iter().try_for_each(NeutralPose::validate)?;
        self.clip_settings.iter().flatten().try_for_each(ClipSettings::validate)?;
        self.sockets.iter().flatten().try_for_each(Socket::validate)?;
        self.material_settings.iter().flatten().try_for_each(MaterialSettings::validate)?;
        if let Some(code) = self.allow.iter().flatten().find(|code| !code.is_warning()) {
            return Err(format!("{code} is an error, and only warnings can be allowed"));
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for UpAxis {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let letter = String::deserialize(deserializer)?;
        Self::named(&letter).ok_or_else(|| Error::custom(r#"expected "x", "y" or "z""#))
    }
}

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let unknown = || Error::custom(format!("no warning has the code {}", quoted(&name)));
        Self::named(&name).ok_or_else(unknown)
    }
}

/// Whether a unit or a bound is above zero, and still is as the f32 that a blob stores.
pub(crate) fn is_positive(number: f64) -> bool {
    number > 0.0 && (number as f32).is_normal()
}

/// Which pose a blob's skeleton has when no clip plays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RestPose {
    /// The file's own, unless that wrecks a skin and the bind pose does not.
    #[default]
    Auto,
    /// The matrices of the file's nodes.
    File,
    /// The pose in which the skins were bound. A file without a skin keeps its own.
    Bind,
}

/// A named stretch of a file's timeline.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a name, a start and an end")]
pub struct Cut {
    pub(crate) name: String,
    pub(crate) start: f64,
    pub(crate) end: f64,
    #[serde(rename = "from-clip")]
    pub(crate) from: Option<String>,
}

impl Cut {
    /// The stretch between two times of the source's timeline, in seconds.
    pub fn new(name: impl Into<String>, start: f64, end: f64) -> Self {
        Self { name: name.into(), start, end, from: None }
    }

    /// Names the clip to cut from, in a file that declares several.
    #[must_use]
    pub fn from_clip(self, clip: impl Into<String>) -> Self {
        Self { from: Some(clip.into()), ..self }
    }
}
