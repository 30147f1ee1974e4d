//! Gives every frame and event its time in the video.
//!
//! An agent thinks for many seconds and then acts within milliseconds. So time is taken out where nothing
//! happens, and put in where a viewer needs it: before an action, after it, and to read a caption.

use tabwright_pixels::Rect;

use super::Layout;
use super::captions::reading_time;
use super::track::ease;
use crate::format::{Entry, Event, Frame};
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
        let first = entries.iter().find_map(frame_of)?;
        let mut editor = Editor::new(options, first);
        let mut taken = vec![false; entries.len()];
        for (i, entry) in entries.iter().enumerate() {
            if taken[i] {
                continue;
            }
            editor.advance(entry.ts_ms);
            if options.keep_idle {
                editor.add(&entry.event);
            } else {
                editor.edit(entry, &entries[i + 1..], &mut taken[i + 1..]);
            }
        }
        editor.advance(duration_ms);
        editor.hold(editor.rested.max(editor.read) + LOOK);
        editor.timeline.seconds = editor.now;
        Some(editor.timeline)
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
    timeline: Timeline,
    now: f64,
    recorded_ms: u64,
    last_event: f64,
    last_change: f64,
    /// When the viewer has seen the last action's result, and when they have read the last caption.
    rested: f64,
    read: f64,
}

impl<'a> Editor<'a> {
    fn new(options: &'a Options, first: Frame) -> Self {
        let shots = vec![Shot { at: 0.0, frame: first, replay: None }];
        let timeline =
            Timeline { size: options.video_size(first.viewport), shots, ..Timeline::default() };
        Self {
            options,
            timeline,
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
        let next_input =
            || later.iter().find(|e| is_input(&e.event)).map_or(u64::MAX, |e| e.ts_ms + PAINT_MS);
        // Takes the frames up to `end` out of the log.
        let mut take = |end: u64| -> Vec<Frame> {
            let near = later.iter().zip(taken.iter_mut()).take_while(|(e, _)| e.ts_ms <= end);
            near.filter_map(|(e, taken)| frame_of(e).filter(|_| !std::mem::replace(taken, true)))
                .collect()
        };
        let first_frame_after = |ts_ms: u64| {
            let mut soon = later.iter().take_while(|e| e.ts_ms <= ts_ms + SETTLE_MS);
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
                if took_ms as f64 / 1000.0 >= seconds {
                    return;
                }
                let done = entry.ts_ms + took_ms;
                let mut frames = take((done + SETTLE_MS).min(next_input()));
                if frames.is_empty() {
                    frames = take(first_frame_after(done));
                }
                (frames, Replay { seconds, effect: Effect::Typing(target) })
            }
            Event::Scroll { dy } if self.options.smooth_scroll && dy != 0.0 => {
                let first = first_frame_after(entry.ts_ms + PAINT_MS);
                let frames = take((entry.ts_ms + SETTLE_MS).min(next_input()).max(first));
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
            self.timeline.shots.push(Shot { at: self.now, frame, replay: Some(replay) });
            self.now += replay.seconds;
            if let (Effect::Typing(_), Some(action)) =
                (replay.effect, self.timeline.actions.last_mut())
            {
                action.until = self.now;
            }
            self.happened(DWELL / 2.0);
        }
    }

    fn add(&mut self, event: &Event) {
        match *event {
            Event::Frame(frame) => self.show(frame),
            Event::Click { at, target } => self.act(at, target, true, 0.0),
            Event::Hover { at, target } => self.act(at, target, false, 0.0),
            Event::Type { target, took_ms, .. } => {
                // The cursor waits at the field's far corner, clear of the text.
                let corner = [
                    target.right() - (target.w / 8.0).min(28.0),
                    target.bottom() - (target.h / 4.0).min(12.0),
                ];
                self.act(corner, Some(target), false, took_ms as f64 / 1000.0);
            }
            Event::Key => {
                self.hold(self.rested);
                self.happened(DWELL / 2.0);
            }
            Event::Scroll { .. } => {
                self.hold(self.rested + DWELL / 2.0);
                self.new_view();
            }
            Event::Navigate { ref url, same_document } => {
                if self.timeline.addresses.is_empty() {
                    self.timeline.addresses.push((0.0, url.clone()));
                    return;
                }
                if !same_document {
                    // A page that a click opens follows at once; one that the agent opens waits its turn.
                    if !self
                        .timeline
                        .actions
                        .last()
                        .is_some_and(|last| last.click && self.now < last.until + DWELL)
                    {
                        self.hold(self.rested);
                    }
                    self.new_view();
                }
                self.timeline.addresses.push((self.now, url.clone()));
            }
            Event::Marker { ref label, ref note } => {
                if !self.timeline.markers.is_empty() || !self.timeline.actions.is_empty() {
                    self.hold(self.read.max(self.rested - DWELL / 2.0));
                }
                let marker = Marker { at: self.now, label: label.clone(), note: note.clone() };
                self.read = self.now + reading_time(&marker);
                self.timeline.markers.push(marker);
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
        self.timeline.new_views.push(self.now);
        self.happened(LOOK);
    }

    fn show(&mut self, frame: Frame) {
        let shots = &self.timeline.shots;
        let previous = shots[shots.len() - 1].frame;
        if previous.n == frame.n {
            return;
        }
        let blink = shots.iter().rev().take(2).any(|shot| shot.frame.crc == frame.crc);
        if !blink {
            self.last_change = self.now;
        }
        // A JPEG's size moves this much only when much of the picture does. Video on a page does that all the time.
        let large = frame.bytes.abs_diff(previous.bytes) > previous.bytes / 8
            && self.now < self.last_event + STILL;
        if large || frame.viewport != previous.viewport {
            self.timeline.new_views.push(self.now);
            self.rested = self.rested.max(self.now + LOOK);
        }
        self.timeline.shots.push(Shot { at: self.now, frame, replay: None });
    }

    fn act(&mut self, at: [f64; 2], target: Option<Rect>, click: bool, seconds: f64) {
        let viewport = self.timeline.shots[self.timeline.shots.len() - 1].frame.viewport;
        let layout = Layout::new(self.timeline.size, viewport, self.options.window);
        let point = layout.point(at);
        let target =
            target.and_then(|target| layout.rect(target)).unwrap_or(Rect::around(point, 0.0, 0.0));
        // Typing into the field just clicked needs no second approach.
        let there = self.timeline.actions.last().is_some_and(|last| last.target == target);
        self.hold(self.rested + if there { 0.0 } else { LEAD });
        let action = Action {
            at: self.now,
            until: self.now + seconds,
            point,
            target,
            window: layout.window,
            click,
        };
        self.timeline.actions.push(action);
        if click {
            self.hold(self.now + PRESS);
        }
        self.happened(DWELL);
    }
}
