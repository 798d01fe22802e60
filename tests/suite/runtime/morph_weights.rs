//! Sampling, binding, blending and layering morph weights.

use rigbake::batch::Options;
use rigbake::{OwnedRig, Play, Playable, Playback, Player};

use crate::support::*;

/// A face whose second weight is 0.25 by default. One weight runs 0, 1, 0.5 over a second.
fn face(names: [&str; 2], driven: usize) -> OwnedRig {
    let source = read("tests/frozen/v3/face.dae")
        .replace("name=\"Blink\"", &format!("name='{}'", names[0]))
        .replace("name=\"Smile\"", &format!("name='{}'", names[1]))
        .replace("weights(0)", &format!("weights({driven})"));
    bake_with(source, &Options::new().meshes(true)).0
}

fn bound(source: &OwnedRig, target: &OwnedRig) -> [f32; 2] {
    let mut weights = [f32::NAN; 2];
    target.morphs().sample(source.clip(0).unwrap(), 1.5, Playback::Loop, &mut weights).unwrap();
    weights
}

#[test]
fn another_rigs_tracks_bind_by_name() {
    let blinking = face(["eye_blink", "Smile"], 0);
    assert_eq!(bound(&blinking, &face(["Jaw", "hero:EyeBlink"], 0)), [0.0, 1.0]);
    assert_eq!(bound(&blinking, &face(["Jaw", "Brow"], 0)), [0.0, 0.25]);

    let twins = face(["EyeBlink", "EyeBlink"], 0);
    assert_eq!(bound(&blinking, &twins), [1.0, 1.0]);
    assert_eq!(bound(&face(["EyeBlink", "EyeBlink"], 0), &twins), [1.0, 0.25]);
    assert_eq!(bound(&face(["EyeBlink", "EyeBlink"], 1), &twins), [0.0, 1.0]);
}

#[test]
fn weights_are_set_blended_and_added_by_hand() {
    let rig = face(["Blink", "Blink"], 0);
    let (morphs, clip, mut weights) = (rig.morphs(), rig.clip(0).unwrap(), [0.0; 2]);
    assert_eq!((morphs.find("Blink"), morphs.find("Jaw")), (Some(0), None));
    assert_eq!((morphs.set("Blink", 0.5, &mut weights), weights), (Ok(2), [0.5; 2]));
    morphs.blend_toward(clip, 0.5, Playback::Clamp, 0.5, &mut weights).unwrap();
    assert_eq!(weights, [0.75, 0.5]);
    morphs.add(clip, 1.0, Playback::Clamp, 0.5, &mut weights).unwrap();
    assert_eq!(weights, [1.0, 0.5]);
}

#[test]
fn a_player_fades_and_layers_weights() {
    let (blinking, smiling) = (face(["Blink", "Smile"], 0), face(["Blink", "Smile"], 1));
    let clips = [&blinking, &smiling].map(|rig| Playable::own(rig.clip(0).unwrap()));
    let after_half_a_second = |set_up: &dyn Fn(&mut Player)| {
        let (mut player, mut weights) = (Player::new(), [f32::NAN; 2]);
        player.base.play(Play::clip(0), 0.0);
        set_up(&mut player);
        player.advance(blinking.skeleton(), &clips, 0.5).unwrap();
        player.sample_morphs(blinking.morphs(), &clips, &mut [0.0; 2], &mut weights).unwrap();
        weights
    };
    assert_eq!(after_half_a_second(&|_| ()), [1.0, 0.25]);
    assert_eq!(after_half_a_second(&|player| player.base.play(Play::clip(1), 1.0)), [0.5, 0.625]);

    let layered = |mask, is_additive| {
        after_half_a_second(&|player| {
            let layer = &mut player.layers[0];
            (layer.weight, layer.mask, layer.is_additive) = (0.5, mask, is_additive);
            layer.play(Play::clip(1), 0.0);
        })
    };
    assert_eq!(layered(None, false), [0.5, 0.625]);
    assert_eq!(layered(Some(0), false), [1.0, 0.625]);
    assert_eq!(layered(None, true), [1.0, 0.75]);
}
