//! What the video shows at each moment, worked out from the log alone.
//!
//! The log is in CSS pixels and recorded milliseconds. A plan is in seconds of video and in *stage* pixels,
//! which are those of the video while the camera is zoomed out.

mod camera;
mod captions;
mod cursor;
mod layout;
mod timeline;
mod track;

pub use camera::Camera;
pub use captions::{Caption, Cue, cues, place};
pub use cursor::{Cursor, Pointer};
pub use layout::Layout;
pub use timeline::{Action, Effect, Marker, Replay, Shot, Timeline};

/// The index of the last item that has begun by `time`.
pub fn current<T>(items: &[T], time: f64, start: impl Fn(&T) -> f64) -> Option<usize> {
    items.partition_point(|item| start(item) <= time).checked_sub(1)
}

#[cfg(test)]
mod tests;
