//! Records a tab and renders the recording as a video.
//!
//! Capture only stores what happened ([`format`]). [`plan`] turns that into timing, camera, cursor and captions
//! without touching a pixel, edits change that plan, and [`render`] draws it as a video, a still or a guide.

mod capture;
mod command;
mod config;
mod edits;
mod error;
mod extension;
pub mod format;
pub mod options;
pub mod plan;
pub mod render;
mod render_tool;
mod request;
mod screencast;
mod tools;
mod wording;

pub use command::RenderCommand;
pub use error::{Error, Result};
pub use extension::Recorder;
