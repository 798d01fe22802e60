//! What the page shows of one rig, gathered in stages as room allows.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use super::store::{ItemId, Store};
use super::{motion, shapes};
use crate::batch::load::LoadedRig;
use crate::cli::{json, size};
use crate::diagnostic::text::{counted, listed, printable, printable_path};
use crate::model::ClipOrigin;
use crate::runtime::{Clip, Playback, PoseError, Rig};

const MOST_BIND_POSES: usize = 8;
/// About what one material takes, without its images.
const MATERIAL_BYTES: usize = 450;

/// A pose or a clip that a rig can show. `script/data.js` describes the fields.
#[derive(Default)]
pub(super) struct MenuLine<'t> {
    pub group: &'t str,
    pub name: String,
    pub motion: ItemId,
    /// If the motion is another skeleton's: that, and the factor for its translations.
    pub copied: Option<(ItemId, f32)>,
    pub weights: Option<ItemId>,
    pub note: Option<String>,
}

impl MenuLine<'_> {
    /// The page is made to be passed on, so it has only the path from the input folder.
    fn added_from(self, origin: &ClipOrigin, input: &Path) -> Self {
        let name = Path::new(origin.path.file_name().unwrap_or_default());
        let path = origin.path.strip_prefix(input).unwrap_or(name);
        let missing: Vec<_> = origin.missing.iter().map(String::as_str).collect();
        let (mark, doubt) = fit_words(origin.is_retargeted, &missing);
        let note = format!("It comes from {}. {}", printable_path(path), doubt.unwrap_or_default());
        Self {
            group: "Assembled",
            name: self.name + mark,
            note: Some(note.trim_end().into()),
            ..self
        }
    }
}

pub(super) struct Entry<'a> {
    /// The position among the report's files.
    pub file: usize,
    pub name: &'a str,
    pub source: &'a Path,
    pub loaded: &'a LoadedRig,
    pub rig: Rig<'a>,
    pub skeleton: Option<ItemId>,
    /// Of the inverse bind matrices, which retargeting takes its reference pose from.
    pub binds_hash: u128,
    /// The motion of each of the rig's own clips that is in the page.
    pub clips: Vec<Option<ItemId>>,
    /// How many clips of other files fit, but found no room.
    pub omitted_offers: usize,
    menu: Vec<Value>,
    pub meshes: Option<ItemId>,
    pub materials: Vec<Value>,
    pub omitted_images: BTreeSet<String>,
}

impl<'a> Entry<'a> {
    pub(super) fn new(file: usize, name: &'a str, source: &'a Path, loaded: &'a LoadedRig) -> Self {
        let rig = loaded.owned.rig();
        let binds: Vec<_> =
            rig.skins().flat_map(|skin| skin.inverse_bind_arrays()).copied().collect();
        Self {
            binds_hash: xxh3_128(bytemuck::cast_slice(&binds)),
            file,
            name,
            source,
            loaded,
            rig,
            skeleton: None,
            clips: Vec::new(),
            omitted_offers: 0,
            menu: Vec::new(),
            meshes: None,
            materials: Vec::new(),
            omitted_images: BTreeSet::new(),
        }
    }

    /// Adds a line to the rig's menu, and says whether there was room.
    pub(super) fn list(&mut self, store: &mut Store, line: MenuLine<'_>) -> bool {
        let MenuLine { group, name, motion, copied, weights, note } = line;
        let optional = [
            ("copied", copied.map(|(skeleton, scale)| json!([skeleton, json::number(scale)]))),
            ("weights", weights.map(Value::from)),
            ("note", note.map(|note| printable(&note).into())),
        ];
        let mut line = json!({ "group": group, "name": printable(&name), "motion": motion });
        for (key, value) in optional {
            if let Some(value) = value {
                line[key] = value;
            }
        }
        let fits = store.spend(json::text(&line).len() + 1);
        if fits {
            self.menu.push(line);
        }
        fits
    }

    /// Stores the morph weights that a clip gives this rig, if it drives any.
    pub(super) fn add_weights(
        &self,
        store: &mut Store,
        clip: Clip<'_>,
        density: f64,
    ) -> Option<ItemId> {
        store.add(&motion::weights(self.rig.morphs(), clip, density)?)
    }

    /// The file that a clip was added from, if it is not the body's own.
    pub(super) fn origin_of(&self, clip: Clip<'_>) -> Option<&'a ClipOrigin> {
        self.loaded.clip_origins.get(clip.name())
    }

    fn list_pose(&mut self, store: &mut Store, name: String, pose: Result<Value, PoseError>) {
        if let Some(motion) = pose.ok().and_then(|item| store.add(&item)) {
            self.list(store, MenuLine { group: "Bind poses", name, motion, ..MenuLine::default() });
        }
    }

    /// The rig as the script reads it, unless not even its skeleton is in the page.
    pub(super) fn data(&self) -> Option<Value> {
        Some(json!({
            "skeleton": self.skeleton?,
            "size": size::in_words(size::at_rest(self.rig.skeleton())),
            "menu": self.menu,
            "meshes": self.meshes,
            "materials": self.materials,
        }))
    }

    /// What is not in the page, in words.
    pub(super) fn omissions(&self) -> Vec<String> {
        if self.skeleton.is_none() {
            return vec!["the whole rig (no room)".into()];
        }
        let mut omissions = Vec::new();
        let clips = self.clips.iter().filter(|clip| clip.is_none()).count();
        if clips > 0 {
            omissions.push(format!("{} (no room)", counted(clips, "clip")));
        }
        if self.meshes.is_none() && self.rig.meshes().len() > 0 {
            omissions.push("the meshes (no room)".into());
        }
        if let Some(first) = self.omitted_images.first() {
            omissions.push(match self.omitted_images.len() - 1 {
                0 => first.clone(),
                more => format!("{first} and {more} more"),
            });
        }
        if self.omitted_offers > 0 {
            let clips = counted(self.omitted_offers, "clip");
            omissions.push(format!("{clips} of other files (no room)"));
        }
        omissions
    }
}

/// What follows the name of another file's clip in a menu, and what the user should know when it plays.
pub(super) fn fit_words(is_retargeted: bool, missing: &[&str]) -> (&'static str, Option<String>) {
    if is_retargeted {
        (", retargeted", None)
    } else if missing.is_empty() {
        ("", None)
    } else {
        let note = "It moves joints that this rig lacks, so the body may be out of place";
        (", partly fits", Some(format!("{note}: {}.", listed(missing))))
    }
}

pub(super) fn add_skeletons(entries: &mut [Entry<'_>], store: &mut Store) -> Result<(), PoseError> {
    for entry in entries {
        entry.skeleton = store.add(&shapes::skeleton(entry.rig)?);
    }
    Ok(())
}

/// Adds each rig's own clips and bind poses. If they would not all fit at the full frame rate,
/// every clip is thinned by the same factor, which is returned.
pub(super) fn add_clips(
    entries: &mut [Entry<'_>],
    input: &Path,
    store: &mut Store,
) -> Result<f64, PoseError> {
    let mut seen = HashSet::new();
    let distinct = entries.iter().filter(|entry| seen.insert(xxh3_128(entry.rig.as_bytes())));
    let wanted: usize =
        distinct.flat_map(|entry| entry.rig.clips()).map(motion::estimated_bytes).sum();
    // A quarter is kept for what does not shrink with the rate: constants, ranges and bind poses.
    let density = (0.75 * store.available() as f64 / wanted.max(1) as f64).min(1.0);
    for entry in entries.iter_mut().filter(|entry| entry.skeleton.is_some()) {
        let skeleton = entry.rig.skeleton();
        for clip in entry.rig.clips() {
            let frames = motion::frame_count(clip, skeleton.joint_count(), density);
            let item = motion::sampled(skeleton, clip.duration(), frames, |time, pose| {
                clip.sample(time, Playback::Clamp, pose)
            })?;
            let listed = store.add(&item).filter(|&motion| {
                let (name, weights) =
                    (format!("clip {}", clip.name()), entry.add_weights(store, clip, density));
                let line =
                    MenuLine { group: "This file", name, motion, weights, ..MenuLine::default() };
                let origin = entry.origin_of(clip);
                entry.list(
                    store,
                    match origin {
                        Some(origin) => line.added_from(origin, input),
                        None => line,
                    },
                )
            });
            entry.clips.push(listed);
        }
        if entry.rig.skins().len() > 1 {
            entry.list_pose(
                store,
                "bind pose of every skin".into(),
                motion::bind_pose_of_every_skin(entry.rig),
            );
        }
        for skin in entry.rig.skins().take(MOST_BIND_POSES) {
            let name = format!("bind pose of {}", skin.id().unwrap_or("a skin"));
            entry.list_pose(store, name, motion::bind_pose(skeleton, skin));
        }
    }
    Ok(density)
}

/// The lightest rigs go first, so that as many as possible get their meshes.
pub(super) fn add_meshes(entries: &mut [Entry<'_>], store: &mut Store) {
    let has_meshes =
        |entry: &&mut Entry<'_>| entry.skeleton.is_some() && entry.rig.meshes().len() > 0;
    let mut queue: Vec<_> = entries.iter_mut().filter(has_meshes).collect();
    queue.sort_by_key(|entry| entry.rig.meshes().map(|mesh| mesh.vertex_count()).sum::<usize>());
    // Equal meshes are stored once, so some fit when the room is gone. But not these.
    let room = store.available();
    queue.retain(|entry| shapes::least_mesh_bytes(entry.rig) <= room);
    for entry in queue {
        let material_bytes = entry.rig.materials().len() * MATERIAL_BYTES;
        entry.meshes = store.add(&shapes::meshes(entry.rig));
        if entry.meshes.is_some() && !store.spend(material_bytes) {
            entry.meshes = None;
        }
    }
}
