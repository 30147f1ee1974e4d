use tabwright_pixels::Rect;

use super::track::{Track, ease};
use super::{Camera, Timeline, current};

const GLIDE: f64 = 0.65;
/// The cursor lands this long before it clicks.
const EARLY: f64 = 0.12;
const RIPPLE: f64 = 0.45;

/// The cursor in one frame, in the video's pixels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pointer {
    pub at: [f64; 2],
    pub zoom: f64,
    pub opacity: f64,
    /// Where the last click was, and how far (0 to 1) its ripple has spread.
    pub ripple: Option<([f64; 2], f64)>,
}

pub struct Cursor {
    place: Track<2>,
    appears: f64,
    clicks: Vec<(f64, [f64; 2])>,
}

impl Cursor {
    /// `None` if nothing is pointed at.
    pub fn new(timeline: &Timeline) -> Option<Self> {
        let first = timeline.actions.first()?;
        let window = first.window;
        let mut place = Track::new([window.x + window.w * 0.55, window.y + window.h * 0.62]);
        let mut free = 0.0_f64;
        for action in &timeline.actions {
            let room = (action.at - free).max(0.0);
            let end = action.at - EARLY.min(room / 4.0);
            let seconds = GLIDE.min(room * 0.75);
            place.push(end - seconds, seconds, action.point);
            free = action.at;
        }
        let clicks = timeline
            .actions
            .iter()
            .filter(|action| action.click)
            .map(|a| (a.at, a.point))
            .collect();
        Some(Self { place, appears: first.at - EARLY - GLIDE - 0.2, clicks })
    }

    pub fn at(&self, time: f64, camera: &Camera) -> Option<Pointer> {
        let in_video = |point| camera.project(time, Rect::around(point, 0.0, 0.0)).centre();
        let click = current(&self.clicks, time, |click| click.0).map(|i| self.clicks[i]);
        (time > self.appears).then(|| Pointer {
            at: in_video(self.place.at(time)),
            zoom: camera.zoom(time),
            opacity: ease((time - self.appears) / 0.25),
            ripple: click
                .filter(|(at, _)| time < at + RIPPLE)
                .map(|(at, point)| (in_video(point), (time - at) / RIPPLE)),
        })
    }
}
