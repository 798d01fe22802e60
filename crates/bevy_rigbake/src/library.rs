//! The clips and masks of a character, which all characters with the same blobs share.

use std::sync::Arc;

use bevy::prelude::*;
use rigbake::{ClipSet, OwnedRig, Playable, ReferencePose, Skeleton, Transfer};

use crate::{Character, RigAsset};

/// Another blob that a character takes clips from.
#[derive(Clone, Debug)]
pub(crate) struct ClipSource {
    pub rig: Handle<RigAsset>,
    pub is_retargeted: bool,
}

struct LoadedSource {
    blob: Arc<OwnedRig>,
    is_retargeted: bool,
    /// Without one, the blob gives no clips.
    transfer: Option<Transfer>,
}

/// Numbers the character's own clips first, and then those of each source.
pub(crate) struct Library {
    own: Arc<OwnedRig>,
    sources: Vec<LoadedSource>,
    mask_joints: Vec<String>,
    masks: Vec<Vec<f32>>,
}

impl Library {
    /// Gives `None` while one of the character's blobs has not loaded.
    pub(crate) fn new(character: &Character, rigs: &Assets<RigAsset>) -> Option<Self> {
        let own = rigs.get(&character.rig)?.blob.clone();
        let blobs = character.sources.iter().map(|source| Some(&rigs.get(&source.rig)?.blob));
        let blobs: Vec<_> = blobs.collect::<Option<_>>()?;
        let load = |(source, blob): (&ClipSource, &Arc<OwnedRig>)| LoadedSource {
            blob: blob.clone(),
            is_retargeted: source.is_retargeted,
            transfer: transfer(source, blob, &own),
        };
        let sources = character.sources.iter().zip(blobs).map(load).collect();
        let masks = character.mask_joints.iter().map(|joint| mask(own.skeleton(), joint)).collect();
        Some(Self { own, sources, mask_joints: character.mask_joints.clone(), masks })
    }

    /// Whether this was made from the blobs that the character has now.
    pub(crate) fn suits(&self, character: &Character, rigs: &Assets<RigAsset>) -> bool {
        let is_current = |handle: &Handle<RigAsset>, blob: &Arc<OwnedRig>| {
            rigs.get(handle).is_some_and(|rig| Arc::ptr_eq(&rig.blob, blob))
        };
        is_current(&character.rig, &self.own)
            && character.mask_joints == self.mask_joints
            && character.sources.len() == self.sources.len()
            && character.sources.iter().zip(&self.sources).all(|(wanted, loaded)| {
                wanted.is_retargeted == loaded.is_retargeted
                    && is_current(&wanted.rig, &loaded.blob)
            })
    }

    pub(crate) fn skeleton(&self) -> Skeleton<'_> {
        self.own.skeleton()
    }

    pub(crate) fn masks(&self) -> Vec<&[f32]> {
        self.masks.iter().map(Vec::as_slice).collect()
    }

    pub(crate) fn clip_names(&self) -> impl Iterator<Item = &str> {
        let others = self.usable_sources().map(|(blob, _)| blob);
        [&self.own].into_iter().chain(others).flat_map(|blob| blob.clips()).map(|clip| clip.name())
    }

    fn usable_sources(&self) -> impl Iterator<Item = (&Arc<OwnedRig>, &Transfer)> {
        self.sources.iter().filter_map(|source| Some((&source.blob, source.transfer.as_ref()?)))
    }

    pub(crate) fn find_clip(&self, name: &str) -> Option<usize> {
        self.clip_names().position(|candidate| candidate == name)
    }
}

impl ClipSet for Library {
    fn playable(&self, mut number: usize) -> Option<Playable<'_>> {
        if let Some(clip) = self.own.clip(number) {
            return Some(Playable::own(clip));
        }
        number -= self.own.clips().len();
        for (blob, transfer) in self.usable_sources() {
            if let Some(clip) = blob.clip(number) {
                return Some(transfer.playable(clip));
            }
            number -= blob.clips().len();
        }
        None
    }
}

/// Logs each doubt, and why there is no transfer if there is none.
fn transfer(source: &ClipSource, blob: &OwnedRig, own: &OwnedRig) -> Option<Transfer> {
    let file = source.rig.path().map(ToString::to_string).unwrap_or_default();
    let transfer = if source.is_retargeted {
        Transfer::retargeted(ReferencePose::of(blob.rig()), ReferencePose::of(own.rig()), &[])
    } else {
        Transfer::new(blob.rig(), own.rig(), &[])
    };
    let transfer =
        transfer.inspect_err(|error| error!("{file}: its clips are left out: {error}")).ok()?;
    for doubt in transfer.doubts() {
        let about = if doubt.is_about_clip() { "this file" } else { "the character" };
        warn!("{file}: its clips are retargeted, with a doubt about {about}: {doubt}");
    }
    Some(transfer)
}

/// The mask of a joint and its descendants. It is all zeros if there is no such joint.
fn mask(skeleton: Skeleton<'_>, joint: &str) -> Vec<f32> {
    let mut mask = vec![0.0; skeleton.joint_count()];
    if skeleton.find(joint).is_none_or(|root| skeleton.subtree_mask(root, &mut mask).is_err()) {
        error!("the character has no joint {joint:?} to make a mask from");
    }
    mask
}
