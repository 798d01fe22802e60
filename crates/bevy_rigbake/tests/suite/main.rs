//! The plugin's tests. They are one program, because Bevy takes long to link.

mod game;
mod loading;
mod playing;
mod rendering;
mod ribbon;
mod silhouette;
