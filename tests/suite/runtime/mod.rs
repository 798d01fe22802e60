//! The part that ships inside games.

mod blending;
mod loading;
mod posing;
mod scene;
