//! The component that a game spawns.

use bevy::prelude::*;
use rigbake::{MotionAxes, Player, PlayerLayer};

use crate::library::{ClipSource, Library, LibraryPlan};
use crate::{JointName, Motion, RigAsset};

/// A skinned, animated character. It gets a [`Body`](crate::Body) once all its blobs have loaded.
///
/// All that is set here can be set before that, and outlasts a reload.
#[derive(Component, Clone, Debug)]
#[require(Transform, Visibility)]
pub struct Character {
    /// The player. Its layers have the parameters of blends. [`Body::clip`](crate::Body::clip) gives
    /// the numbers by which it knows clips.
    pub player: Player,
    pub(crate) plan: LibraryPlan,
    root: Option<(JointName, Option<MotionAxes>)>,
    /// The names of the player's upper layers, from the lowest up.
    layer_names: Vec<String>,
    /// Weights that win over the clips.
    pub(crate) morphs: Vec<(String, f32)>,
    /// Whether the player has been fitted to loaded blobs.
    pub(crate) is_adopted: bool,
    /// What each layer was last asked for by name, the base first. It is kept so that a reload can
    /// start it again.
    requests: [Option<Box<Request>>; 4],
}

#[derive(Clone, Debug)]
struct Request {
    motion: Motion,
    fade: f32,
    has_started: bool,
}

impl Character {
    /// A character with this blob's skeleton, meshes and clips, in its rest pose.
    pub fn new(rig: Handle<RigAsset>) -> Self {
        Self {
            player: Player::new(),
            plan: LibraryPlan { rig, sources: Vec::new(), masks: Vec::new() },
            root: None,
            layer_names: Vec::new(),
            morphs: Vec::new(),
            is_adopted: false,
            requests: Default::default(),
        }
    }

    /// Adds the clips of another blob. They are bound if it holds the same body, and else retargeted.
    #[must_use]
    pub fn with_clips(mut self, rig: Handle<RigAsset>) -> Self {
        self.plan.sources.push(ClipSource { rig, is_retargeted: false, pairs: Vec::new() });
        self
    }

    /// Adds the clips of another blob, and retargets them even if it seems to hold the same body.
    #[must_use]
    pub fn with_retargeted_clips(mut self, rig: Handle<RigAsset>) -> Self {
        self.plan.sources.push(ClipSource { rig, is_retargeted: true, pairs: Vec::new() });
        self
    }

    /// Lets a joint of the clips that were added last drive one of this body, whatever their names.
    #[must_use]
    pub fn with_pair(mut self, of_clips: impl Into<String>, of_body: impl Into<String>) -> Self {
        match self.plan.sources.last_mut() {
            Some(source) => source.pairs.push((of_clips.into(), of_body.into())),
            None => error!("`with_pair` must follow `with_clips`"),
        }
        self
    }

    /// Moves this entity's `Transform` by the joint's travel and turn on the ground, or else adds
    /// those to its [`RootStep`](crate::RootStep).
    #[must_use]
    pub fn with_root_motion(self, joint: impl Into<JointName>) -> Self {
        Self { root: Some((joint.into(), None)), ..self }
    }

    /// Like [`with_root_motion`](Self::with_root_motion), with a choice among the blob's axes.
    #[must_use]
    pub fn with_root_axes(self, joint: impl Into<JointName>, axes: MotionAxes) -> Self {
        Self { root: Some((joint.into(), Some(axes))), ..self }
    }

    /// Adds a mask of this joint and its descendants. A layer's `mask` counts these from 0.
    #[must_use]
    pub fn with_mask(mut self, joint: impl Into<JointName>) -> Self {
        self.plan.masks.push(joint.into());
        self
    }

    /// Names the next of the three layers above the base, and limits it to a joint and its descendants.
    #[must_use]
    pub fn with_layer(mut self, name: impl Into<String>, joint: impl Into<JointName>) -> Self {
        let Some(layer) = self.player.layers.get_mut(self.layer_names.len()) else {
            error!(
                "a character has three layers above its base, and {:?} is a fourth",
                name.into()
            );
            return self;
        };
        layer.mask = Some(self.plan.masks.len());
        self.layer_names.push(name.into());
        self.with_mask(joint)
    }

    /// Starts the character with this clip or blend on a loop.
    #[must_use]
    pub fn looping(mut self, motion: impl Into<Motion>) -> Self {
        self.play_looped(motion, 0.0);
        self
    }

    /// Fades to a clip or a blend over `fade` seconds, as soon as the blobs have loaded. A clip loops
    /// if it was baked with `loop = true`. An unknown name is logged, and changes nothing.
    pub fn play(&mut self, motion: impl Into<Motion>, fade: f32) {
        self.request(0, motion.into(), fade);
    }

    /// Like [`play`](Self::play), but it always loops.
    pub fn play_looped(&mut self, motion: impl Into<Motion>, fade: f32) {
        self.play(motion.into().looped(), fade);
    }

    /// Like [`play`](Self::play), on a layer that [`with_layer`](Self::with_layer) has named.
    pub fn play_on(&mut self, layer: &str, motion: impl Into<Motion>, fade: f32) {
        match self.layer_names.iter().position(|name| name == layer) {
            Some(position) => self.request(position + 1, motion.into(), fade),
            None => error!(
                "the character has no layer {layer:?}; its layers are {:?}",
                self.layer_names
            ),
        }
    }

    /// A named layer, for its weight and parameters, or to stop it.
    pub fn layer_mut(&mut self, layer: &str) -> Option<&mut PlayerLayer> {
        self.player.layers.get_mut(self.layer_names.iter().position(|name| name == layer)?)
    }

    /// Holds every morph weight of this name at a value, whatever the clips say. `None` lets go of it.
    pub fn set_morph(&mut self, name: &str, weight: impl Into<Option<f32>>) {
        self.morphs.retain(|(held, _)| held != name);
        self.morphs.extend(weight.into().map(|weight| (name.to_owned(), weight)));
    }

    /// The blob that gives the skeleton and the meshes.
    pub fn rig(&self) -> &Handle<RigAsset> {
        &self.plan.rig
    }

    fn request(&mut self, layer: usize, motion: Motion, fade: f32) {
        self.requests[layer] = Some(Box::new(Request { motion, fade, has_started: false }));
    }

    fn layers(&mut self) -> impl Iterator<Item = (&mut PlayerLayer, &mut Option<Box<Request>>)> {
        [&mut self.player.base].into_iter().chain(&mut self.player.layers).zip(&mut self.requests)
    }

    /// Hands the player what was asked for by name, unless it already has it.
    pub(crate) fn start_requests(&mut self, library: &Library) {
        if !self.is_adopted {
            return;
        }
        for (layer, request) in self.layers() {
            let Some(request) = request.as_mut().filter(|request| !request.has_started) else {
                continue;
            };
            request.has_started = true;
            match request.motion.to_play(|name| library.find_clip(name)) {
                Ok(play) => layer.play(play, request.fade),
                Err(name) => {
                    let names: Vec<_> = library.clip_names().collect();
                    error!("the character has no clip {name:?}; its clips are {names:?}");
                }
            }
        }
    }

    /// Fits the player to blobs that have just loaded. It plays on if its clip numbers still mean
    /// the same clips, and otherwise starts again what was last asked for by name.
    pub(crate) fn adopt(&mut self, old: Option<&Library>, new: &Library) {
        self.is_adopted = true;
        if let Some(old) = old.filter(|old| !old.clip_names().eq(new.clip_names())) {
            for (layer, request) in self.layers() {
                // A layer that the game has stopped stays so. One that lacked its clip tries again.
                let lacked_clip =
                    |it: &Request| it.motion.to_play(|name| old.find_clip(name)).is_err();
                let is_wanted =
                    |it: &&mut Box<Request>| layer.playing().is_some() || lacked_clip(it);
                if let Some(request) = request.as_mut().filter(is_wanted) {
                    (request.has_started, request.fade) = (false, 0.0);
                }
                *layer = emptied(layer);
            }
        }
        self.adopt_root(old, new);
    }

    /// A root that the game has given the player itself wins, and is found again by its name.
    fn adopt_root(&mut self, old: Option<&Library>, new: &Library) {
        if let Some((joint, axes)) = self.player.root_joint() {
            let known =
                [old, Some(new)].into_iter().flatten().find_map(|it| it.skeleton().joint(joint));
            let is_as_named = |it: &Library| {
                self.root.as_ref().and_then(|(name, _)| it.find(name)) == Some(joint)
            };
            self.root = match (self.root.clone(), known) {
                (Some((name, _)), _) if old.is_some_and(is_as_named) => Some((name, axes)),
                (_, Some(known)) => Some((known.label().into(), axes)),
                (named, None) => named,
            };
        }
        let Some((name, axes)) = &self.root else { return };
        let mut player = match (new.find(name), *axes) {
            (Some(joint), Some(axes)) => Player::new().with_root_axes(joint, axes),
            (Some(joint), None) => Player::new().with_root_motion(joint),
            (None, _) => {
                error!("the character has no joint {name} to take root motion from");
                Player::new()
            }
        };
        (player.base, player.layers) = (self.player.base.clone(), self.player.layers.clone());
        self.player = player;
    }
}

/// A layer with the same settings, and nothing playing.
fn emptied(layer: &PlayerLayer) -> PlayerLayer {
    let mut empty = PlayerLayer::default();
    (empty.weight, empty.mask, empty.is_additive) = (layer.weight, layer.mask, layer.is_additive);
    (empty.parameter, empty.second_parameter) = (layer.parameter, layer.second_parameter);
    empty
}
