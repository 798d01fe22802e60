//! The component that a game spawns.

use bevy::prelude::*;
use rigbake::{Play, Playback, Player};

use crate::RigAsset;
use crate::library::{ClipSource, Library};

/// A skinned, animated character. It gets a [`Body`](crate::Body) once all its blobs have loaded.
#[derive(Component, Clone, Debug)]
#[require(Transform, Visibility)]
pub struct Character {
    /// The player, for blends, speeds and layers. [`Body::clip`](crate::Body::clip) gives the
    /// numbers by which it knows clips.
    pub player: Player,
    pub(crate) rig: Handle<RigAsset>,
    pub(crate) sources: Vec<ClipSource>,
    pub(crate) mask_joints: Vec<String>,
    pub(crate) root_joint: Option<String>,
    /// Whether the player has been fitted to loaded blobs.
    pub(crate) is_adopted: bool,
    /// The last clip that was asked for by name. It is kept so that a reload can start it again.
    request: Option<Request>,
}

#[derive(Clone, Debug)]
struct Request {
    clip: String,
    fade: f32,
    playback: Option<Playback>,
    has_started: bool,
}

impl Character {
    /// A character with this blob's skeleton, meshes and clips, in its rest pose.
    pub fn new(rig: Handle<RigAsset>) -> Self {
        Self {
            player: Player::new(),
            rig,
            sources: Vec::new(),
            mask_joints: Vec::new(),
            root_joint: None,
            is_adopted: false,
            request: None,
        }
    }

    /// Adds the clips of another blob. They are bound if it holds the same body, and else retargeted.
    #[must_use]
    pub fn with_clips(mut self, rig: Handle<RigAsset>) -> Self {
        self.sources.push(ClipSource { rig, is_retargeted: false });
        self
    }

    /// Adds the clips of another blob, and retargets them even if it seems to hold the same body.
    #[must_use]
    pub fn with_retargeted_clips(mut self, rig: Handle<RigAsset>) -> Self {
        self.sources.push(ClipSource { rig, is_retargeted: true });
        self
    }

    /// Moves this entity's `Transform` by the joint's travel and turn on the ground.
    #[must_use]
    pub fn with_root_motion(mut self, joint: impl Into<String>) -> Self {
        self.root_joint = Some(joint.into());
        self
    }

    /// Adds a mask of this joint and its descendants. A layer's `mask` counts these from 0.
    #[must_use]
    pub fn with_mask(mut self, joint: impl Into<String>) -> Self {
        self.mask_joints.push(joint.into());
        self
    }

    /// Starts the character with this clip on a loop.
    #[must_use]
    pub fn looping(mut self, clip: impl Into<String>) -> Self {
        self.play_looped(clip, 0.0);
        self
    }

    /// Fades to a clip over `fade` seconds, as soon as the blobs have loaded. The clip loops if it
    /// was baked with `loop = true`. An unknown name is logged, and changes nothing.
    pub fn play(&mut self, clip: impl Into<String>, fade: f32) {
        self.request =
            Some(Request { clip: clip.into(), fade, playback: None, has_started: false });
    }

    /// Like [`play`](Self::play), but the clip always loops.
    pub fn play_looped(&mut self, clip: impl Into<String>, fade: f32) {
        let playback = Some(Playback::Loop);
        self.request = Some(Request { clip: clip.into(), fade, playback, has_started: false });
    }

    /// The blob that gives the skeleton and the meshes.
    pub fn rig(&self) -> &Handle<RigAsset> {
        &self.rig
    }

    /// Hands the player the clip that was asked for by name, unless it already has it.
    pub(crate) fn start_request(&mut self, library: &Library) {
        let Some(request) = &mut self.request else { return };
        if request.has_started || !self.is_adopted {
            return;
        }
        request.has_started = true;
        let Some(number) = library.find_clip(&request.clip) else {
            let names: Vec<_> = library.clip_names().collect();
            error!("the character has no clip {:?}; its clips are {names:?}", request.clip);
            return;
        };
        let mut play = Play::clip(number);
        if let Some(playback) = request.playback {
            play = play.with_playback(playback);
        }
        self.player.base.play(play, request.fade);
    }

    /// Fits the player to blobs that have just loaded. It plays on if its clip numbers still mean
    /// the same clips, and otherwise starts the last named clip again.
    pub(crate) fn adopt(&mut self, old: Option<&Library>, new: &Library) {
        self.is_adopted = true;
        if old.is_some_and(|old| !old.clip_names().eq(new.clip_names())) {
            self.player = Player::new();
            if let Some(request) = &mut self.request {
                request.has_started = false;
                request.fade = 0.0;
            }
        }
        let Some(name) = &self.root_joint else { return };
        let mut player = Player::new();
        match new.skeleton().find(name) {
            Some(joint) => player = player.with_root_motion(joint),
            None => error!("the character has no joint {name:?} to take root motion from"),
        }
        player.base = self.player.base.clone();
        player.layers = self.player.layers.clone();
        self.player = player;
    }
}
