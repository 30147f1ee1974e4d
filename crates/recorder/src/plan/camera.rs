use tabwright_pixels::Rect;

use super::captions::reading_time;
use super::timeline::LEAD;
use super::track::Track;
use super::{Action, Timeline};

const MAX_ZOOM: f64 = 1.65;
/// A smaller zoom is not worth the movement.
const MIN_ZOOM: f64 = 1.15;
const MOVE: f64 = 0.75;
/// How long the camera stays after an action, if it has time to go out and come back.
const HOLD: f64 = 1.2;
/// The least time out that is worth going out for.
const WIDE: f64 = 0.6;

/// The part of the stage that the video shows.
pub struct Camera {
    stage: Rect,
    crop: Track<4>,
}

impl Camera {
    pub fn new(timeline: &Timeline, zoom: bool) -> Self {
        let stage = Rect::new(0.0, 0.0, timeline.size[0] as f64, timeline.size[1] as f64);
        let mut crop = Track::new(stage.into());
        for (i, action) in timeline.actions.iter().enumerate().filter(|_| zoom) {
            let now = Rect::from(crop.target());
            let needed = action
                .target
                .grow(0.07 * now.h)
                .intersection(&action.window)
                .unwrap_or(action.target);
            if now == stage || !now.contains(&needed) {
                crop.push(action.at - LEAD, MOVE, frame(action, stage).into());
            }

            let next = timeline.actions.get(i + 1).map_or(f64::MAX, |next| next.at);
            let new_view = timeline.new_views
                [timeline.new_views.partition_point(|&at| at < action.at)..]
                .first();
            // A marker right after an action tells of its result, which should stay close while it is read.
            let marker = timeline.markers
                [timeline.markers.partition_point(|marker| marker.at < action.at)..]
                .first();
            let comment = marker.filter(|marker| marker.at < action.until + 2.0 * HOLD);
            let leave =
                comment.map_or(action.until + HOLD, |marker| marker.at + reading_time(marker));
            let back = leave + MOVE + WIDE + LEAD;
            match new_view {
                Some(&at) if at < next && (at < leave || next < back) => {
                    crop.push((at - 0.1).max(action.at), MOVE, stage.into());
                }
                _ if next >= back => {
                    // The video ends on the whole window if there is time for it.
                    let last_chance = (timeline.seconds - MOVE - 0.2).max(action.until + 0.4);
                    crop.push(leave.min(last_chance), MOVE, stage.into());
                }
                _ => {}
            }
        }
        Self { stage, crop }
    }

    pub fn at(&self, time: f64) -> Rect {
        self.crop.at(time).into()
    }

    pub fn zoom(&self, time: f64) -> f64 {
        self.stage.w / self.at(time).w
    }

    /// Where a part of the stage is in the video.
    pub fn project(&self, time: f64, rect: Rect) -> Rect {
        let crop = self.at(time);
        rect.shift(-crop.x, -crop.y).scale(self.stage.w / crop.w)
    }
}

/// The closest view that shows the target with some of its surroundings, and little of the backdrop.
fn frame(action: &Action, stage: Rect) -> Rect {
    let zoom =
        (0.75 * stage.w / action.target.w).min(0.6 * stage.h / action.target.h).min(MAX_ZOOM);
    if zoom < MIN_ZOOM {
        return stage;
    }
    let (w, h) = (stage.w / zoom, stage.h / zoom);
    let bounds = action.window.grow(0.03 * stage.h).intersection(&stage).unwrap_or(stage);
    let place = |centre: f64, length: f64, start: f64, room: f64| {
        if length < room {
            (centre - length / 2.0).clamp(start, start + (room - length))
        } else {
            start + (room - length) / 2.0
        }
    };
    let [x, y] = action.target.centre();
    Rect::new(place(x, w, bounds.x, bounds.w), place(y, h, bounds.y, bounds.h), w, h)
}
