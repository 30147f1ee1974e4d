use tabwright_pixels::Rect;

use super::track::Track;
use super::{Camera, Timeline, current};

const GLIDE: f64 = 0.65;
/// The cursor lands this long before it clicks.
const EARLY: f64 = 0.12;
const RIPPLE: f64 = 0.45;
const FADE: f64 = 0.2;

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
    /// It fades while it has nothing to do, so that it hides nothing.
    opacity: Track<1>,
    appears: f64,
    clicks: Vec<(f64, [f64; 2])>,
}

impl Cursor {
    /// `None` if nothing is pointed at.
    pub fn new(timeline: &Timeline) -> Option<Self> {
        let first = timeline.actions.first()?;
        let window = first.window;
        let mut place = Track::new([window.x + window.w * 0.55, window.y + window.h * 0.62]);
        let (mut opacity, mut free, mut idle_from) = (Track::new([0.0]), 0.0_f64, None);
        for action in &timeline.actions {
            let room = (action.at - free).max(0.0);
            let end = action.at - EARLY.min(room / 4.0);
            let seconds = GLIDE.min(room * 0.75);
            place.push(end - seconds, seconds, action.point);
            let wakes = end - seconds;
            if let Some((from, _)) = idle_from.filter(|&(from, least)| wakes > from + least) {
                opacity.push(from, FADE, [0.0]);
            }
            opacity.push(wakes, FADE, [1.0]);
            // When it may fade, and for how long at least. It stays on what it hovers over.
            idle_from = match action {
                action if action.click => Some((action.at + RIPPLE - FADE, 3.0 * FADE)),
                action if action.until > action.at => Some((action.at, FADE)),
                _ => None,
            };
            free = action.at;
        }
        if let Some((from, _)) = idle_from {
            opacity.push(from, FADE, [0.0]);
        }
        let clicks = timeline
            .actions
            .iter()
            .filter(|action| action.click)
            .map(|a| (a.at, a.point))
            .collect();
        Some(Self { place, opacity, appears: first.at - EARLY - GLIDE - 0.2, clicks })
    }

    pub fn at(&self, time: f64, camera: &Camera) -> Option<Pointer> {
        let in_video = |point| camera.project(time, Rect::around(point, 0.0, 0.0)).centre();
        let click = current(&self.clicks, time, |click| click.0).map(|i| self.clicks[i]);
        (time > self.appears).then(|| Pointer {
            at: in_video(self.place.at(time)),
            zoom: camera.zoom(time),
            opacity: self.opacity.at(time)[0],
            ripple: click
                .filter(|(at, _)| time < at + RIPPLE)
                .map(|(at, point)| (in_video(point), (time - at) / RIPPLE)),
        })
    }
}
