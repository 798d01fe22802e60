//! The clips and masks of a character, which all characters with the same blobs share.

use std::sync::{Arc, Mutex, PoisonError};

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use rigbake::humanoid::BodyPart;
use rigbake::{
    ClipSet, JointIndex, OwnedRig, Playable, ReferencePose, Rig, Skeleton, Transfer, glam,
};

use crate::{JointName, RigAsset};

/// What a character asks for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LibraryPlan {
    pub rig: Handle<RigAsset>,
    pub sources: Vec<ClipSource>,
    pub masks: Vec<JointName>,
}

/// Another blob that a character takes clips from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ClipSource {
    pub rig: Handle<RigAsset>,
    pub is_retargeted: bool,
    pub pairs: Vec<(String, String)>,
}

struct LoadedSource {
    blob: Arc<OwnedRig>,
    /// Without one, the blob gives no clips.
    transfer: Option<Transfer>,
}

/// Numbers the character's own clips first, and then those of each source.
pub(crate) struct Library {
    plan: LibraryPlan,
    own: Arc<OwnedRig>,
    sources: Vec<LoadedSource>,
    masks: Vec<Vec<f32>>,
    /// Finding a part in a blob from before 0.2.0 takes long, so each is found once.
    parts: Mutex<HashMap<BodyPart, Option<JointIndex>>>,
    /// Likewise for the way that a joint faces, by its position.
    forwards: Mutex<HashMap<usize, Option<glam::Vec3>>>,
    /// A sentence for each doubt about a retargeting.
    pub doubts: Vec<String>,
}

impl Library {
    /// Gives `None` while one of the blobs has not loaded.
    pub(crate) fn new(plan: &LibraryPlan, rigs: &Assets<RigAsset>) -> Option<Self> {
        let own = rigs.get(&plan.rig)?.blob.clone();
        let blobs = plan.sources.iter().map(|source| Some(&rigs.get(&source.rig)?.blob));
        let blobs: Vec<_> = blobs.collect::<Option<_>>()?;
        let (mut sources, mut doubts) = (Vec::new(), Vec::new());
        for (source, blob) in plan.sources.iter().zip(blobs) {
            let [file, body] = [&source.rig, &plan.rig]
                .map(|it| it.path().map(ToString::to_string).unwrap_or_default());
            let transfer = transfer(source, blob.rig(), own.rig());
            let transfer = transfer
                .inspect_err(|error| error!("{file}: its clips are left out: {error}"))
                .ok();
            doubts.extend(transfer.iter().flat_map(Transfer::doubts).map(|doubt| {
                format!(
                    "{}: clips are retargeted with a doubt: {doubt}",
                    if doubt.is_about_clip() { &file } else { &body }
                )
            }));
            sources.push(LoadedSource { blob: blob.clone(), transfer });
        }
        let masks = plan.masks.iter().map(|joint| mask(own.rig(), joint)).collect();
        Some(Self {
            plan: plan.clone(),
            own,
            sources,
            masks,
            parts: Mutex::default(),
            forwards: Mutex::default(),
            doubts,
        })
    }

    /// Whether this was made by that plan, from the blobs that it has now.
    pub(crate) fn suits(&self, plan: &LibraryPlan, rigs: &Assets<RigAsset>) -> bool {
        let is_current = |handle: &Handle<RigAsset>, blob: &Arc<OwnedRig>| {
            rigs.get(handle).is_some_and(|rig| Arc::ptr_eq(&rig.blob, blob))
        };
        *plan == self.plan
            && is_current(&plan.rig, &self.own)
            && plan
                .sources
                .iter()
                .zip(&self.sources)
                .all(|(wanted, loaded)| is_current(&wanted.rig, &loaded.blob))
    }

    pub(crate) fn rig(&self) -> Rig<'_> {
        self.own.rig()
    }

    pub(crate) fn part(&self, part: BodyPart) -> Option<JointIndex> {
        let mut parts = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        *parts.entry(part).or_insert_with(|| self.rig().find_part(part))
    }

    pub(crate) fn forward_of(&self, joint: JointIndex) -> Option<glam::Vec3> {
        let mut forwards = self.forwards.lock().unwrap_or_else(PoisonError::into_inner);
        *forwards.entry(joint.get()).or_insert_with(|| self.rig().forward_of(joint))
    }

    pub(crate) fn find(&self, joint: &JointName) -> Option<JointIndex> {
        joint.part().map_or_else(|| joint.find(self.rig()), |part| self.part(part))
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

fn transfer(
    source: &ClipSource,
    clips: Rig<'_>,
    body: Rig<'_>,
) -> Result<Transfer, rigbake::PoseError> {
    let pairs: Vec<_> =
        source.pairs.iter().map(|(from, to)| (from.as_str(), to.as_str())).collect();
    if source.is_retargeted {
        Transfer::retargeted(ReferencePose::of(clips), ReferencePose::of(body), &pairs)
    } else {
        Transfer::new(clips, body, &pairs)
    }
}

/// The mask of a joint and its descendants. It is all zeros if there is no such joint.
fn mask(rig: Rig<'_>, joint: &JointName) -> Vec<f32> {
    let mut mask = vec![0.0; rig.skeleton().joint_count()];
    if joint.find(rig).is_none_or(|root| rig.skeleton().subtree_mask(root, &mut mask).is_err()) {
        error!("the character has no joint {joint} to make a mask from");
    }
    mask
}
