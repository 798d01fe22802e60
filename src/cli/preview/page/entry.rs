//! What the page shows of one rig, gathered in stages as room allows.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use super::images::Images;
use super::store::{ItemId, Store};
use super::{motion, shapes};
use crate::batch::images::originals::ImagePlace;
use crate::batch::load::LoadedRig;
use crate::cli::json;
use crate::diagnostic::text::{counted, printable, quoted};
use crate::model::linear_to_srgb;
use crate::runtime::{Playback, PoseError, Rig, Wrap};

const MOST_BIND_POSES: usize = 8;
/// Of one material's colour, wrap modes and image number.
const MATERIAL_BYTES: usize = 100;

pub(super) struct Entry<'a> {
    /// The position among the report's files.
    pub file: usize,
    pub name: &'a str,
    pub source: &'a Path,
    images: &'a HashMap<String, ImagePlace>,
    pub rig: Rig<'a>,
    pub skeleton: Option<ItemId>,
    /// Of the inverse bind matrices, which retargeting takes its reference pose from.
    pub binds_hash: u128,
    /// The motion of each of the rig's own clips that is in the page.
    pub clips: Vec<Option<ItemId>>,
    /// How many clips of other files fit, but found no room.
    pub omitted_offers: usize,
    menu: Vec<Value>,
    meshes: Option<ItemId>,
    materials: Vec<Value>,
    omitted_images: BTreeSet<String>,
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
            images: &loaded.images,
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
    pub(super) fn list(
        &mut self,
        store: &mut Store,
        group: &str,
        name: &str,
        motion: ItemId,
    ) -> bool {
        let line = json!({ "group": group, "name": printable(name), "motion": motion });
        let fits = store.spend(json::text(&line).len() + 1);
        if fits {
            self.menu.push(line);
        }
        fits
    }

    /// The rig as the script reads it, unless not even its skeleton is in the page.
    pub(super) fn data(&self) -> Option<Value> {
        Some(json!({
            "skeleton": self.skeleton?,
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

pub(super) fn add_skeletons(entries: &mut [Entry<'_>], store: &mut Store) -> Result<(), PoseError> {
    for entry in entries {
        entry.skeleton = store.add(&shapes::skeleton(entry.rig)?);
    }
    Ok(())
}

/// Adds each rig's own clips and bind poses. If they would not all fit at the full frame rate,
/// every clip is thinned by the same factor, which is returned.
pub(super) fn add_clips(entries: &mut [Entry<'_>], store: &mut Store) -> Result<f64, PoseError> {
    let mut seen = HashSet::new();
    let distinct = entries.iter().filter(|entry| seen.insert(xxh3_128(entry.rig.as_bytes())));
    let wanted: usize =
        distinct.flat_map(|entry| entry.rig.clips()).map(motion::estimated_bytes).sum();
    // A quarter is kept for what does not shrink with the rate: constants, ranges and bind poses.
    let density = (0.75 * store.available() as f64 / wanted.max(1) as f64).min(1.0);
    for entry in entries.iter_mut().filter(|entry| entry.skeleton.is_some()) {
        let skeleton = entry.rig.skeleton();
        for clip in entry.rig.clips() {
            let frames = motion::frame_count(clip, skeleton, density);
            let item = motion::sampled(skeleton, clip.duration(), frames, |time, pose| {
                clip.sample(time, Playback::Clamp, pose)
            })?;
            let name = format!("clip {}", clip.name());
            let listed = store.add(&item).filter(|&id| entry.list(store, "This file", &name, id));
            entry.clips.push(listed);
        }
        if entry.rig.skins().len() > 1
            && let Ok(item) = motion::bind_pose_of_every_skin(entry.rig)
            && let Some(id) = store.add(&item)
        {
            entry.list(store, "This file", "bind pose of every skin", id);
        }
        for skin in entry.rig.skins().take(MOST_BIND_POSES) {
            if let Some(id) =
                motion::bind_pose(skeleton, skin).ok().and_then(|item| store.add(&item))
            {
                let name = format!("bind pose of {}", skin.id().unwrap_or("a skin"));
                entry.list(store, "This file", &name, id);
            }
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

/// Adds the materials of the meshes that are in the page, with their colour images.
pub(super) fn add_materials(entries: &mut [Entry<'_>], store: &mut Store) {
    let shown = entries.iter().filter(|entry| entry.meshes.is_some());
    let textures = shown.flat_map(|entry| {
        let textures = entry.rig.materials().filter_map(|material| material.color_texture());
        textures.filter_map(|texture| entry.images.get(texture.relative_path()))
    });
    let count = textures.collect::<HashSet<_>>().len();
    let mut images = Images::new(count, store.available());
    for entry in entries.iter_mut().filter(|entry| entry.meshes.is_some()) {
        for material in entry.rig.materials() {
            let texture = material.color_texture();
            let mut image = None;
            if let Some(texture) = texture {
                match images.embed(store, entry.images.get(texture.relative_path())) {
                    Ok(id) => image = Some(id),
                    Err(omission) => {
                        let name = quoted(texture.file_name());
                        entry
                            .omitted_images
                            .insert(format!("the image {name} ({})", omission.reason()));
                    }
                }
            }
            let wrap = texture.map_or([Wrap::Repeat; 2], |texture| texture.wrap);
            entry.materials.push(json!({
                "color": json::vector(&material.color().map(linear_to_srgb)[..3]),
                "image": image,
                "wrap": wrap.map(|wrap| wrap as u8),
            }));
        }
    }
}
