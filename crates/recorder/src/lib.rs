//! Records a tab and renders the recording as a video.
//!
//! Capture only stores what happened ([`format`]). [`plan`] turns that into timing, camera, cursor and captions
//! without touching a pixel, and [`render`] draws the plan and feeds it to ffmpeg.

mod capture;
mod command;
mod config;
mod error;
mod extension;
pub mod format;
pub mod options;
pub mod plan;
pub mod render;
mod request;
mod screencast;
mod tools;

pub use command::RenderCommand;
pub use error::{Error, Result};
pub use extension::Recorder;
