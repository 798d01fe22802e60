//! The plugin's tests. They are one program, because Bevy takes long to link.

mod colors;
mod game;
mod images;
mod loading;
mod playing;
mod rendering;
mod ribbon;
mod silhouette;
#[cfg(feature = "sources")]
mod sources;
mod steering;
mod studio;
