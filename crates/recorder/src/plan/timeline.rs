//! Every frame and event, with its time in the video.

use tabwright_pixels::Rect;

use super::Storyboard;
use super::track::ease;
use crate::format::{Entry, Frame, Step};
use crate::options::Options;

/// A captured frame, shown from `at` until the next.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shot {
    pub at: f64,
    pub frame: Frame,
    /// How the page gets from the shot before to this one, if not by a cut.
    pub replay: Option<Replay>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Replay {
    pub seconds: f64,
    pub effect: Effect,
}

/// In CSS pixels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Effect {
    Typing(Rect),
    Scrolling(f64),
}

impl Shot {
    /// How far the replay has come, or `None` once the frame itself shows.
    pub fn progress(&self, time: f64) -> Option<f64> {
        let replay = self.replay.filter(|replay| time < self.at + replay.seconds)?;
        let part = ((time - self.at) / replay.seconds).max(0.0);
        Some(if matches!(replay.effect, Effect::Scrolling(_)) { ease(part) } else { part })
    }
}

/// Something that the cursor does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Action {
    pub at: f64,
    pub until: f64,
    pub point: [f64; 2],
    pub target: Rect,
    pub window: Rect,
    pub click: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Marker {
    pub at: f64,
    pub label: String,
    pub note: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Timeline {
    pub size: [usize; 2],
    pub seconds: f64,
    /// Never empty, and the first is at 0.
    pub shots: Vec<Shot>,
    pub actions: Vec<Action>,
    /// When most of the view changes: navigation, scrolling, resizing, a dialog.
    pub new_views: Vec<f64>,
    pub markers: Vec<Marker>,
    pub addresses: Vec<(f64, String)>,
}

impl Timeline {
    /// `entries` are sorted by time. `None` if no frame is among them.
    pub fn new(entries: &[Entry], duration_ms: u64, options: &Options) -> Option<Self> {
        Some(Storyboard::new(entries, Step::told_by(entries), duration_ms, options)?.timeline)
    }

    /// The index of the shot that shows at `time`.
    pub(crate) fn shot_at(&self, time: f64) -> usize {
        super::current(&self.shots, time, |shot| shot.at).unwrap_or(0)
    }
}
