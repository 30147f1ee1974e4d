//! What the video shows at each moment, worked out from the log alone.
//!
//! The log is in CSS pixels and recorded milliseconds. A plan is in seconds of video and in *stage* pixels,
//! which are those of the video while the camera is zoomed out.

mod camera;
mod captions;
mod cursor;
mod layout;
mod pacing;
mod panels;
mod storyboard;
mod timeline;
mod track;
mod warp;

pub use camera::Camera;
pub(crate) use camera::FixedZoom;
pub(crate) use captions::reading_time;
pub use captions::{Caption, Cue, cues, place};
pub use cursor::{Cursor, Pointer};
pub use layout::Layout;
pub(crate) use panels::{Panel, PanelKind};
pub(crate) use storyboard::{PlannedStep, Span, Storyboard};
pub use timeline::{Action, Effect, Marker, Replay, Shot, Timeline};
pub(crate) use track::ease;
pub(crate) use warp::Warp;

/// The index of the last item that has begun by `time`.
pub fn current<T>(items: &[T], time: f64, start: impl Fn(&T) -> f64) -> Option<usize> {
    items.partition_point(|item| start(item) <= time).checked_sub(1)
}

#[cfg(test)]
mod tests;
