//! The part of pacing that knows the steps: where each begins and ends, and what the browser drew for it.

use tabwright_pixels::Rect;

use super::{DWELL, Editor, PRESS};
use crate::format::{Entry, Event, Kind, Step};
use crate::plan::{Panel, PlannedStep, Span};

/// To read a chord before it takes effect.
const READ_KEYS: f64 = 0.5;
/// How long a panel shows in a video that keeps to real time.
const GLIMPSE: f64 = 0.8;

pub struct Running {
    has_happened: bool,
    /// Later frames show the step better, as they do a field that is being filled.
    takes_later_shots: bool,
    has_panel: bool,
}

impl Editor<'_> {
    pub(super) fn step(&self) -> Option<&Step> {
        self.running.as_ref().and(self.board.steps.last()).map(|planned| &planned.step)
    }

    fn running(&mut self) -> Option<(&mut Running, &mut PlannedStep)> {
        self.running.as_mut().zip(self.board.steps.last_mut())
    }

    /// Whether a scroll now only brings the step's element into view.
    pub(super) fn is_approaching(&self) -> bool {
        self.step().is_some_and(|step| step.kind != Kind::Scroll)
    }

    /// Begins and ends the steps that do so by `ts_ms`. `later` is the log from there on.
    pub(super) fn pass_steps(&mut self, ts_ms: u64, later: &[Entry]) {
        loop {
            let is_next_due = self.coming_steps.front().is_some_and(|next| next.ts_ms <= ts_ms);
            if let Some(end_ms) =
                self.step().map(|step| step.end_ms).filter(|&end| end < ts_ms || is_next_due)
            {
                self.advance(end_ms.min(ts_ms));
                self.end_step();
            }
            let Some(step) = self.coming_steps.pop_front_if(|_| is_next_due) else { return };
            self.advance(step.ts_ms);
            self.begin_step(step, later);
        }
    }

    /// When the viewer has seen all that has happened so far.
    fn seen(&self) -> f64 {
        if self.options.keep_idle { self.now } else { self.now.max(self.rested) }
    }

    fn begin_step(&mut self, step: Step, later: &[Entry]) {
        let mut during = later.iter().take_while(|entry| entry.ts_ms <= step.end_ms);
        let is_pointed_at =
            during.any(|entry| matches!(entry.event, Event::Click { .. } | Event::Type { .. }));
        let (start, shot) = (self.seen(), self.board.timeline.shots.len() - 1);
        self.board.steps.push(PlannedStep {
            step,
            span: Span { start, end: start },
            at: start,
            target: None,
            shot,
            is_cut: false,
        });
        self.running =
            Some(Running { has_happened: false, takes_later_shots: true, has_panel: false });
        if !is_pointed_at {
            self.show_panel();
            self.hold(start);
        }
    }

    pub(super) fn end_step(&mut self) {
        // The last frame of a step belongs inside it.
        let (now, end) = (self.now, self.seen().max(self.now + 0.02));
        if let Some((running, planned)) = self.running() {
            planned.span.end = end.max(planned.at);
            if !running.has_happened {
                planned.at = (now - 0.005).max(planned.span.start);
            }
        }
        self.running = None;
    }

    /// The page has scrolled or been left, so the step's element is no longer where it was.
    pub(super) fn note_move(&mut self) {
        if let Some((running, _)) = self.running().filter(|(_, planned)| planned.target.is_some()) {
            running.takes_later_shots = false;
        }
    }

    pub(super) fn note_shot(&mut self) {
        let shot = self.board.timeline.shots.len() - 1;
        if let Some((_, planned)) = self.running().filter(|(running, _)| running.takes_later_shots)
        {
            planned.shot = shot;
        }
    }

    /// Adds an action of the cursor on the page.
    pub(super) fn point(&mut self, at: [f64; 2], target: Option<Rect>, click: bool, seconds: f64) {
        self.act(at, target, click, seconds);
        let time = self.board.timeline.actions.last().map_or(self.now, |action| action.at);
        if let Some((running, planned)) =
            self.running().filter(|(_, planned)| planned.target.is_none())
        {
            (planned.at, planned.target) = (time, target.or(Some(Rect::around(at, 24.0, 24.0))));
            planned.span.start = planned.span.start.min(time);
            running.has_happened = true;
            running.takes_later_shots =
                matches!(planned.step.kind, Kind::Type | Kind::Select | Kind::Upload);
            self.show_panel();
        }
    }

    /// Shows the list, dialog or file chooser that Chrome drew outside the page, and has the cursor answer it.
    fn show_panel(&mut self) {
        let (viewport, index) = (self.viewport(), self.board.steps.len().saturating_sub(1));
        let Some((running, planned)) = self.running().filter(|(running, _)| !running.has_panel)
        else {
            return;
        };
        let Some(mut panel) = Panel::of(index, &planned.step, planned.target, viewport) else {
            return;
        };
        (running.has_panel, running.has_happened) = (true, true);
        let is_dialog = matches!(planned.step.kind, Kind::AcceptDialog | Kind::DismissDialog);
        running.takes_later_shots &= !is_dialog;

        // A dialog has been open since the page last did anything.
        let timeline = &self.board.timeline;
        let last_action = timeline.actions.last().map_or(0.0, |action| action.until + PRESS);
        let opened = last_action.max(timeline.shots[timeline.shots.len() - 1].at).min(self.now);
        let start = match (is_dialog, self.options.keep_idle) {
            (true, _) => opened,
            (false, true) => (self.now - GLIMPSE).max(0.0),
            (false, false) => self.now,
        };
        if !self.options.keep_idle {
            let reading = if is_dialog {
                (self.step().map_or(0, |step| step.name.chars().count()) as f64 / 30.0).min(4.0)
            } else {
                0.0
            };
            self.rested = self.rested.max(start + reading);
            self.act(panel.button.centre(), Some(panel.rect), true, 0.0);
            self.hold(self.now + PRESS);
        }
        panel.span = Span { start, end: self.now };
        if let Some((_, planned)) = self.running() {
            planned.at = (panel.span.end - 2.0 * PRESS).max(start);
            planned.span.start = planned.span.start.min(start);
        }
        self.board.panels.push(panel);
        self.happened(DWELL);
    }

    pub(super) fn show_keys(&mut self) {
        let now = self.now;
        let Some((running, planned)) = self.running() else { return };
        let keys = match &planned.step {
            Step { kind: Kind::Key, values, .. } => {
                (planned.at, running.has_happened) = (now, true);
                values.clone()
            }
            Step { submits: true, .. } if running.has_happened => {
                running.takes_later_shots = false;
                vec!["Enter".into()]
            }
            _ => Vec::new(),
        };
        if !keys.is_empty() {
            self.board.keys.push((now, keys));
            self.hold(now + READ_KEYS);
            self.happened(DWELL);
        }
    }
}
