//! A timeline together with the steps that it shows.

use tabwright_pixels::Rect;

use super::{Panel, Timeline, Warp};
use crate::format::Step;

/// Frames this close together are an animation, and a caret blinks more slowly.
const ANIMATION_GAP: f64 = 0.42;
/// How much of a wait stays, so that a viewer knows that there was one.
const GLIMPSE: f64 = 0.4;

/// A stretch of the video, in seconds.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) struct Span {
    pub start: f64,
    pub end: f64,
}

impl Span {
    pub const ALL: Self = Self { start: f64::NEG_INFINITY, end: f64::INFINITY };

    pub fn contains(self, time: f64) -> bool {
        (self.start..self.end).contains(&time)
    }

    pub fn seconds(self) -> f64 {
        self.end - self.start
    }

    /// From 0 to 1: rises for `fade` seconds at the start, and falls as long at the end.
    pub fn opacity(self, time: f64, fade: f64) -> f64 {
        ((time - self.start).min(self.end - time) / fade).clamp(0.0, 1.0)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct PlannedStep {
    pub step: Step,
    /// From when the cursor sets out until the result has been seen.
    pub span: Span,
    /// When it is done.
    pub at: f64,
    /// Where its element is in `shot`, in CSS pixels.
    pub target: Option<Rect>,
    /// The shot that shows it best.
    pub shot: usize,
    pub is_cut: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Storyboard {
    pub timeline: Timeline,
    pub steps: Vec<PlannedStep>,
    pub panels: Vec<Panel>,
    /// When a chord is pressed, and its keys.
    pub keys: Vec<(f64, Vec<String>)>,
}

impl Storyboard {
    /// Where the page only animates and nothing is done, as while a spinner turns. Each ends at the frame that ends it.
    pub fn waits(&self) -> Vec<Span> {
        let Timeline { shots, actions, markers, .. } = &self.timeline;
        let events =
            actions.iter().map(|action| action.until).chain(markers.iter().map(|marker| marker.at));
        let mut events: Vec<f64> = events.chain(self.keys.iter().map(|keys| keys.0)).collect();
        events.sort_by(f64::total_cmp);
        let events_by = |time: f64| events.partition_point(|&event| event <= time);
        let is_typing = |time: f64| {
            super::current(actions, time, |action| action.at)
                .is_some_and(|i| time < actions[i].until)
        };
        let runs = shots.chunk_by(|a, b| {
            b.at - a.at < ANIMATION_GAP
                && a.replay.or(b.replay).is_none()
                && events_by(a.at) == events_by(b.at)
                && !is_typing(a.at)
        });
        let spans = runs.map(|run| Span { start: run[0].at + GLIMPSE, end: run[run.len() - 1].at });
        spans.filter(|span| span.seconds() > GLIMPSE).collect()
    }

    /// Moves everything to its time after an edit. Shots and steps keep their indices.
    pub fn retime(&mut self, warp: &Warp) {
        let timeline = &mut self.timeline;
        // What follows the last kept moment must not show under a hold or a card there.
        let state_at =
            |time: f64| if time < warp.last_kept() { warp.map(time) } else { f64::INFINITY };
        for shot in &mut timeline.shots {
            shot.replay = shot.replay.filter(|_| warp.keeps(shot.at)).map(|replay| super::Replay {
                seconds: warp.map(shot.at + replay.seconds) - warp.map(shot.at),
                ..replay
            });
            shot.at = state_at(shot.at);
        }
        timeline.addresses.iter_mut().for_each(|address| address.0 = state_at(address.0));
        timeline.actions.retain(|action| warp.keeps(action.at));
        for action in &mut timeline.actions {
            (action.at, action.until) = (warp.map(action.at), warp.map(action.until));
        }
        timeline.new_views.iter_mut().for_each(|at| *at = state_at(*at));
        timeline.markers.iter_mut().for_each(|marker| marker.at = warp.map(marker.at));
        timeline.seconds = warp.map(timeline.seconds);

        for step in &mut self.steps {
            step.is_cut |= !warp.keeps(step.at);
            (step.span, step.at) = (warp.span(step.span), warp.map(step.at));
        }
        self.panels.iter_mut().for_each(|panel| panel.span = warp.span(panel.span));
        self.keys.retain(|keys| warp.keeps(keys.0));
        self.keys.iter_mut().for_each(|keys| keys.0 = warp.map(keys.0));
    }
}
