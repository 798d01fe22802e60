//! The part that ships inside games.

mod blending;
mod character;
mod loading;
mod morph_weights;
mod player;
mod posing;
mod reaching;
mod sample_blob;
mod scene;
