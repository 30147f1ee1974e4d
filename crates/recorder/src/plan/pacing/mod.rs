//! Gives every frame, event and step its time in the video.
//!
//! An agent thinks for many seconds and then acts within milliseconds. So time is taken out where nothing
//! happens, and put in where a viewer needs it: before an action, after it, and to read a caption.

mod steps;

use std::collections::VecDeque;

use tabwright_pixels::Rect;

use super::captions::reading_time;
use super::{Action, Effect, Layout, Marker, Replay, Shot, Storyboard, Timeline};
use crate::format::{Entry, Event, Frame, Kind, Step};
use crate::options::Options;

/// For camera and cursor to reach an element.
pub(super) const LEAD: f64 = 0.85;
/// To see what an action did.
const DWELL: f64 = 0.5;
/// To take in a new view.
const LOOK: f64 = 1.0;
/// Between a click and its effect, so that the cause is seen first.
const PRESS: f64 = 0.15;
/// The longest that a still picture is shown for its own sake.
const STILL: f64 = 1.3;
/// After this long without an event the page is merely animating, and plays `FAST` times faster.
const TIMEOUT: f64 = 3.0;
const FAST: f64 = 4.0;
/// A frame stamped this soon after an input was painted before the input arrived.
const PAINT_MS: u64 = 8;
/// How long the frame that shows a finished action may take.
const SETTLE_MS: u64 = 800;

impl Storyboard {
    /// `entries` and `steps` are sorted by time. `None` if there is no frame.
    pub fn new(
        entries: &[Entry],
        steps: Vec<Step>,
        duration_ms: u64,
        options: &Options,
    ) -> Option<Self> {
        let first = entries.iter().find_map(frame_of)?;
        let mut editor = Editor::new(options, first, steps);
        let mut taken = vec![false; entries.len()];
        for (i, entry) in entries.iter().enumerate() {
            if taken[i] {
                continue;
            }
            editor.pass_steps(entry.ts_ms, &entries[i..]);
            editor.advance(entry.ts_ms);
            if options.keep_idle {
                editor.add(&entry.event);
            } else {
                editor.edit(entry, &entries[i + 1..], &mut taken[i + 1..]);
            }
        }
        editor.pass_steps(duration_ms, &[]);
        editor.advance(duration_ms);
        editor.end_step();
        editor.hold(editor.rested.max(editor.read).max(editor.last_change) + LOOK);
        editor.board.timeline.seconds = editor.now;
        Some(editor.board)
    }
}

fn frame_of(entry: &Entry) -> Option<Frame> {
    if let Event::Frame(frame) = entry.event { Some(frame) } else { None }
}

fn is_input(event: &Event) -> bool {
    matches!(
        event,
        Event::Click { .. }
            | Event::Hover { .. }
            | Event::Type { .. }
            | Event::Key
            | Event::Scroll { .. }
    )
}

/// Walks the log once, with a clock of the video's time.
struct Editor<'a> {
    options: &'a Options,
    board: Storyboard,
    coming_steps: VecDeque<Step>,
    /// How the last of the board's steps stands, until it ends.
    running: Option<steps::Running>,
    /// The latest address has no frame yet, so the old page still shows.
    is_loading: bool,
    now: f64,
    recorded_ms: u64,
    last_event: f64,
    last_change: f64,
    /// When the viewer has seen the last action's result, and when they have read the last caption.
    rested: f64,
    read: f64,
}

impl<'a> Editor<'a> {
    fn new(options: &'a Options, first: Frame, steps: Vec<Step>) -> Self {
        let shots = vec![Shot { at: 0.0, frame: first, replay: None }];
        let timeline =
            Timeline { size: options.video_size(first.viewport), shots, ..Timeline::default() };
        Self {
            options,
            board: Storyboard { timeline, ..Storyboard::default() },
            coming_steps: steps.into(),
            running: None,
            is_loading: false,
            now: 0.0,
            recorded_ms: 0,
            last_event: 0.0,
            last_change: 0.0,
            rested: DWELL,
            read: 0.0,
        }
    }

    /// Lets the recording run on to `ts_ms`.
    fn advance(&mut self, ts_ms: u64) {
        let passed = ts_ms.saturating_sub(self.recorded_ms) as f64 / 1000.0;
        self.recorded_ms = self.recorded_ms.max(ts_ms);
        if self.options.keep_idle {
            self.now = self.recorded_ms as f64 / 1000.0;
        } else {
            let watched = passed.min((self.last_event + TIMEOUT - self.now).max(0.0));
            self.now = (self.now + watched + (passed - watched) / FAST)
                .min(self.now.max(self.last_change + STILL));
        }
    }

    /// Freezes the page until `time`.
    fn hold(&mut self, time: f64) {
        if !self.options.keep_idle {
            self.now = self.now.max(time);
        }
    }

    /// Adds an entry, along with those `later` frames that belong before it or that a replay stands in for.
    fn edit(&mut self, entry: &Entry, later: &[Entry], taken: &mut [bool]) {
        let next_step = self.coming_steps.front().map_or(u64::MAX, |step| step.ts_ms + PAINT_MS);
        let next_input = || {
            let is_next = |e: &&Entry| {
                is_input(&e.event)
                    || matches!(e.event, Event::Navigate { same_document: false, .. })
            };
            later.iter().find(is_next).map_or(u64::MAX, |e| e.ts_ms + PAINT_MS).min(next_step)
        };
        // A step has waited for the picture of its result.
        let step_end = self.step().map_or(0, |step| step.end_ms);
        let settled = |ts_ms: u64| ts_ms.saturating_add(SETTLE_MS).max(step_end).min(next_input());
        // Takes the frames up to `end` out of the log.
        let mut take = |end: u64| -> Vec<Frame> {
            let near = later.iter().zip(taken.iter_mut()).take_while(|(e, _)| e.ts_ms <= end);
            near.filter_map(|(e, taken)| frame_of(e).filter(|_| !std::mem::replace(taken, true)))
                .collect()
        };
        let first_frame_after = |ts_ms: u64| {
            let mut soon = later.iter().take_while(|e| e.ts_ms <= ts_ms.saturating_add(SETTLE_MS));
            soon.find(|e| e.ts_ms > ts_ms && frame_of(e).is_some()).map_or(ts_ms, |e| e.ts_ms)
        };

        // Frames trail the page. A marker would otherwise hold a stale picture for as long as it takes to read.
        let stale = match entry.event {
            Event::Marker { .. } => take((entry.ts_ms + SETTLE_MS / 4).min(next_input())),
            ref event if is_input(event) => take(entry.ts_ms + PAINT_MS),
            _ => Vec::new(),
        };
        stale.into_iter().for_each(|frame| self.show(frame));
        self.add(&entry.event);

        let (frames, replay) = match entry.event {
            Event::Type { target, chars, took_ms } if self.options.typing && chars > 1 => {
                let seconds = (f64::from(chars) * 0.05).clamp(0.3, 2.2);
                let done = entry.ts_ms.saturating_add(took_ms);
                // Slow typing is shown as it was, unless its frames were dropped to hide a secret.
                let painted =
                    later.iter().take_while(|e| e.ts_ms <= done).filter_map(frame_of).count();
                if took_ms as f64 / 1000.0 >= seconds && painted > 2 {
                    return;
                }
                self.recorded_ms = self.recorded_ms.max(done);
                let mut frames = take(settled(done));
                if frames.is_empty() {
                    frames = take(first_frame_after(done));
                }
                (frames, Replay { seconds, effect: Effect::Typing(target) })
            }
            Event::Scroll { dy } if self.options.smooth_scroll && dy != 0.0 => {
                let first = first_frame_after(entry.ts_ms + PAINT_MS);
                let frames = take(settled(entry.ts_ms).max(first));
                (
                    frames,
                    Replay {
                        seconds: (0.55 + dy.abs() / 1500.0).min(1.2),
                        effect: Effect::Scrolling(dy),
                    },
                )
            }
            _ => return,
        };
        if let Some(&frame) = frames.last() {
            self.board.timeline.shots.push(Shot { at: self.now, frame, replay: Some(replay) });
            self.now += replay.seconds;
            self.note_shot();
            if let (Effect::Typing(_), Some(action)) =
                (replay.effect, self.board.timeline.actions.last_mut())
            {
                action.until = self.now;
            }
            let is_approach =
                self.is_approaching() && matches!(replay.effect, Effect::Scrolling(_));
            self.happened(if is_approach { 0.0 } else { DWELL / 2.0 });
        }
    }

    fn add(&mut self, event: &Event) {
        self.is_loading &= !is_input(event);
        match *event {
            Event::Frame(frame) => self.show(frame),
            Event::Click { at, target } => self.point(at, target, true, 0.0),
            Event::Hover { at, target } => self.point(at, target, false, 0.0),
            Event::Type { target, .. }
                if self
                    .step()
                    .is_some_and(|step| step.kind == Kind::Upload || !step.choices.is_empty()) =>
            {
                let near_start =
                    [target.x + (target.w / 2.0).min(48.0), target.y + (target.h / 2.0).min(20.0)];
                self.point(near_start, Some(target), true, 0.0);
            }
            Event::Type { target, took_ms, .. } => {
                // The cursor waits at the field's far corner, clear of the text.
                let corner = [
                    target.right() - (target.w / 8.0).min(28.0),
                    target.bottom() - (target.h / 4.0).min(12.0),
                ];
                self.point(corner, Some(target), false, took_ms.max(1) as f64 / 1000.0);
            }
            Event::Key => {
                self.hold(self.rested);
                self.show_keys();
                self.happened(DWELL / 2.0);
            }
            Event::Scroll { .. } if self.is_approaching() => {
                self.hold(self.rested);
                self.note_move();
                self.happened(0.0);
            }
            Event::Scroll { .. } => {
                self.hold(self.rested + DWELL / 2.0);
                self.new_view();
            }
            Event::Navigate { ref url, same_document } => {
                if self.board.timeline.addresses.is_empty() {
                    self.board.timeline.addresses.push((0.0, url.clone()));
                    return;
                }
                if !same_document {
                    // A page that a click opens follows at once; one that the agent opens waits its turn.
                    if !self
                        .board
                        .timeline
                        .actions
                        .last()
                        .is_some_and(|last| last.click && self.now < last.until + DWELL)
                    {
                        self.hold(self.rested);
                    }
                    self.new_view();
                }
                self.board.timeline.addresses.push((self.now, url.clone()));
                self.is_loading |= !same_document;
            }
            Event::Marker { ref label, ref note } => {
                if !self.board.timeline.markers.is_empty() || !self.board.steps.is_empty() {
                    self.hold(self.read.max(self.rested - DWELL / 2.0));
                }
                let marker = Marker { at: self.now, label: label.clone(), note: note.clone() };
                self.read = self.now + reading_time(&marker);
                self.board.timeline.markers.push(marker);
                self.happened(DWELL);
            }
            _ => {}
        }
    }

    fn happened(&mut self, rest: f64) {
        (self.last_event, self.last_change) = (self.now, self.now);
        self.rested = self.rested.max(self.now + rest);
    }

    fn new_view(&mut self) {
        self.board.timeline.new_views.push(self.now);
        self.note_move();
        self.happened(LOOK);
    }

    fn show(&mut self, frame: Frame) {
        let shots = &self.board.timeline.shots;
        let previous = shots[shots.len() - 1].frame;
        if previous.n == frame.n {
            return;
        }
        let blink = shots.iter().rev().take(2).any(|shot| shot.frame.crc == frame.crc);
        if !blink {
            self.last_change = self.now;
        }
        if let Some(address) = self
            .board
            .timeline
            .addresses
            .last_mut()
            .filter(|_| self.is_loading && !self.options.keep_idle)
        {
            (address.0, self.is_loading) = (self.now, false);
        }
        // A JPEG's size moves this much only when much of the picture does. Video on a page does that all the time.
        let large = frame.bytes.abs_diff(previous.bytes) > previous.bytes / 8
            && self.now < self.last_event + STILL;
        if large || frame.viewport != previous.viewport {
            self.board.timeline.new_views.push(self.now);
            self.rested = self.rested.max(self.now + LOOK);
        }
        self.board.timeline.shots.push(Shot { at: self.now, frame, replay: None });
        self.note_shot();
    }

    fn viewport(&self) -> [u32; 2] {
        let shots = &self.board.timeline.shots;
        shots[shots.len() - 1].frame.viewport
    }

    fn act(&mut self, at: [f64; 2], target: Option<Rect>, click: bool, seconds: f64) {
        let layout = Layout::new(self.board.timeline.size, self.viewport(), self.options.window);
        let point = layout.point(at);
        let target =
            target.and_then(|target| layout.rect(target)).unwrap_or(Rect::around(point, 0.0, 0.0));
        // Typing into the field just clicked needs no second approach.
        let there = self.board.timeline.actions.last().is_some_and(|last| last.target == target);
        self.hold(self.rested.max(self.last_change) + if there { 0.0 } else { LEAD });
        let action = Action {
            at: self.now,
            until: self.now + seconds,
            point,
            target,
            window: layout.window,
            click,
        };
        self.board.timeline.actions.push(action);
        if click {
            self.hold(self.now + PRESS);
        }
        self.happened(DWELL);
    }
}
