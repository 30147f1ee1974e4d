//! The pixel loops of the video renderer. Nothing here knows about recordings, time or ffmpeg.
//!
//! This is a crate of its own, with no generic public function, so that the dev profile can optimise it alone.

mod backdrop;
mod cover;
mod edges;
mod effects;
mod follower;
mod frame;
mod jpeg;
#[cfg(test)]
mod made_up_page;
mod picture;
mod rect;
mod resample;
mod scrolling;
mod sprite;
mod typing;

pub use backdrop::Backdrop;
pub use cover::{blank, cover, cover_earlier, cover_with_dots};
pub use edges::Edges;
pub use follower::Follower;
pub use frame::DecodedFrame;
pub use jpeg::{Bitmap, JpegError, jpeg_size};
pub use picture::{Picture, Rgba};
pub use rect::{Area, Rect};
pub use resample::Resampler;
pub use scrolling::Scrolling;
pub use sprite::{Shape, Sprite};
pub use typing::Typing;
