//! Plans the camera over whole runs of actions: it goes in once, pans from one to the next, and goes out at the end.

use tabwright_pixels::Rect;

use super::captions::reading_time;
use super::pacing::LEAD;
use super::track::Track;
use super::{Action, Span, Timeline};

const MAX_ZOOM: f64 = 1.65;
/// A smaller zoom is not worth the movement.
const MIN_ZOOM: f64 = 1.15;
const MOVE: f64 = 0.75;
/// How long the camera stays after the last action of a run.
const HOLD: f64 = 1.2;
/// Actions further apart than this are not one run.
const LONGEST_GAP: f64 = 6.0;
/// The least time in that is worth going in for, and the least time out before it goes in again.
const CLOSE: f64 = 1.0;
const WIDE: f64 = 1.2;

/// An edit's word on the camera.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FixedZoom {
    pub span: Span,
    /// Without one, as close as shows all of `on`.
    pub level: Option<f64>,
    /// A part of the stage, and the window around it.
    pub on: Rect,
    pub window: Rect,
}

/// The part of the stage that the video shows.
pub struct Camera {
    stage: Rect,
    crop: Track<4>,
}

impl Camera {
    pub fn new(timeline: &Timeline, zoom: bool) -> Self {
        Self::with_fixed(timeline, zoom, &[])
    }

    pub(crate) fn with_fixed(timeline: &Timeline, zoom: bool, fixed: &[FixedZoom]) -> Self {
        let stage = Rect::new(0.0, 0.0, timeline.size[0] as f64, timeline.size[1] as f64);
        let mut moves = if zoom { plan(timeline, stage) } else { Vec::new() };
        for &FixedZoom { span, level, on, window } in
            fixed.iter().filter(|fixed| fixed.span.seconds() > 0.0)
        {
            let afterwards =
                moves.iter().rfind(|(at, _)| *at <= span.end).map_or(stage, |last| last.1);
            let crop =
                view(on.centre(), level.unwrap_or(closest(on, stage).max(1.0)), window, stage);
            moves.retain(|(at, _)| !(span.start - MOVE..=span.end).contains(at));
            moves.extend([(span.start - MOVE, crop), (span.end, afterwards)]);
            moves.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        let mut crop = Track::new(stage.into());
        moves.into_iter().for_each(|(at, to)| crop.push(at, MOVE, to.into()));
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

/// When each move begins, and where it goes.
fn plan(timeline: &Timeline, stage: Rect) -> Vec<(f64, Rect)> {
    let zoom_for = |action: &Action| closest(action.target, stage);
    let is_one_run = |a: &Action, b: &Action| {
        zoom_for(a).min(zoom_for(b)) >= MIN_ZOOM
            && b.at - a.until < LONGEST_GAP
            && new_view_after(timeline, a) > b.at
    };
    let (mut moves, mut may_go_in, mut passed) = (Vec::new(), f64::MIN, 0);
    for run in timeline.actions.chunk_by(is_one_run) {
        passed += run.len();
        let leave = leaving_time(timeline, &run[run.len() - 1], timeline.actions.get(passed));
        let mut run = &run[run.partition_point(|action| action.at - LEAD < may_go_in)..];
        let zoom = run.iter().map(zoom_for).fold(MAX_ZOOM, f64::min);
        let only_leads_away = matches!(run, [only] if only.click && new_view_after(timeline, only) < only.at + 2.0 * HOLD);
        if only_leads_away
            || zoom < MIN_ZOOM
            || run.first().is_none_or(|first| leave - first.at < CLOSE)
        {
            continue;
        }
        // One view serves as many actions as fit in it.
        while let Some(first) = run.first() {
            let needed =
                |action: &Action| action.target.union(&Rect::around(action.point, 0.0, 0.0));
            let (mut all, mut count) = (needed(first), 1);
            for wider in run[1..].iter().map(needed) {
                let wider = all.union(&wider);
                if wider.w * zoom > 0.9 * stage.w || wider.h * zoom > 0.7 * stage.h {
                    break;
                }
                (all, count) = (wider, count + 1);
            }
            moves.push((first.at - LEAD, view(all.centre(), zoom, first.window, stage)));
            run = &run[count..];
        }
        moves.push((leave, stage));
        may_go_in = leave + MOVE + WIDE;
    }
    moves
}

fn new_view_after(timeline: &Timeline, action: &Action) -> f64 {
    let views = &timeline.new_views;
    views.get(views.partition_point(|&at| at < action.at)).copied().unwrap_or(f64::MAX)
}

/// When to go out after `last`, the end of a run.
fn leaving_time(timeline: &Timeline, last: &Action, next: Option<&Action>) -> f64 {
    // A marker right after an action tells of its result, which should stay close while it is read.
    let marker =
        timeline.markers.get(timeline.markers.partition_point(|marker| marker.at < last.at));
    let comment = marker.filter(|marker| marker.at < last.until + 2.0 * HOLD);
    let unhurried = comment.map_or(last.until + HOLD, |marker| marker.at + reading_time(marker));
    // The video ends on the whole window if there is time for it.
    let last_chance = (timeline.seconds - MOVE - 0.2).max(last.until + 0.4);
    let needed =
        (new_view_after(timeline, last) - 0.1).min(next.map_or(f64::MAX, |next| next.at - LEAD));
    unhurried.min(last_chance).min(needed).max(last.at)
}

/// The greatest zoom that shows `target` with some of its surroundings.
fn closest(target: Rect, stage: Rect) -> f64 {
    (0.82 * stage.w / target.w).min(0.6 * stage.h / target.h).min(MAX_ZOOM)
}

/// The view at this zoom that is nearest to being centred on `centre`, and has little of the backdrop.
fn view([x, y]: [f64; 2], zoom: f64, window: Rect, stage: Rect) -> Rect {
    let (w, h) = (stage.w / zoom, stage.h / zoom);
    let bounds = window.grow(0.03 * stage.h).intersection(&stage).unwrap_or(stage);
    let place = |centre: f64, length: f64, start: f64, room: f64| {
        if length < room {
            (centre - length / 2.0).clamp(start, start + (room - length))
        } else {
            start + (room - length) / 2.0
        }
    };
    Rect::new(place(x, w, bounds.x, bounds.w), place(y, h, bounds.y, bounds.h), w, h)
}
