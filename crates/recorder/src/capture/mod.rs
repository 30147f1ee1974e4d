//! Stores what a session shows and does. Events are only queued, and each recording has a thread of its own for the
//! disk and for covering secrets. An action waits only for the picture of its result, and only for a bounded time.

mod calls;
mod deeds;
mod feed;
mod sealing;
mod worker;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use parking_lot::Mutex;
use tabwright_core::base::CallId;
use tabwright_core::page::{Point, Rect as CssRect};
use tabwright_core::session::PAINT_LAG;
use tabwright_core::{Code, Error, Input, Result, Service, Session, Tab};
use tabwright_pixels::Rect;
use tokio::sync::{mpsc, oneshot};

use crate::config::Settings;
use crate::format::{Event, Header, Step};

/// The `flow` of recordings that only look on, and never make an action wait.
pub const AUTOMATIC: &str = "auto";
pub const SCREENCAST: &str = "screencast";

type Answer<T> = oneshot::Sender<Result<T>>;

enum Command {
    Input {
        tab: Arc<Tab>,
        at: SystemTime,
        event: Event,
    },
    Navigated {
        tab: Arc<Tab>,
        at: SystemTime,
        url: String,
        same_document: bool,
    },
    Follow(Arc<Tab>),
    Closed(Arc<Tab>),
    Refresh,
    Sealed(Option<Arc<Tab>>),
    /// Answered once all before it is done.
    Wait(Answer<()>),
    /// Answered once the page is stored as it is now.
    Picture(Answer<()>),
    /// A step that began at this time has ended.
    Step(SystemTime, Step),
    Marker {
        label: String,
        note: Option<String>,
        answer: Answer<(u64, usize)>,
    },
    Stop {
        at: SystemTime,
        reason: &'static str,
        answer: Answer<Stopped>,
    },
}

#[derive(Clone)]
pub struct Stopped {
    pub duration_ms: u64,
    pub markers: usize,
    /// Why it ended before it was asked to.
    pub failure: Option<String>,
}

/// What the worker must know at once, even while it is busy.
#[derive(Default)]
struct Shared {
    /// The latest stretches of time whose frames are thrown away.
    pauses: Mutex<Vec<Pause>>,
    /// Frame pixels to a CSS pixel, once there is a frame.
    scale: OnceLock<f64>,
    stopped: OnceLock<Stopped>,
}

struct Pause {
    call: CallId,
    from: SystemTime,
    /// `None` while the call runs.
    to: Option<SystemTime>,
}

impl Shared {
    fn has_just_resumed(&self) -> bool {
        let is_recent = |end: SystemTime| end.elapsed().is_ok_and(|since| since <= PAINT_LAG);
        self.pauses.lock().iter().filter_map(|pause| pause.to).any(is_recent)
    }

    fn is_paused(&self, at: SystemTime) -> bool {
        self.pauses
            .lock()
            .iter()
            .any(|&Pause { from, to, .. }| from <= at && to.is_none_or(|to| at <= to + PAINT_LAG))
    }
}

/// Queries and fragments often carry tokens, and are of no use to a viewer.
fn address(url: &str) -> String {
    let Ok(mut url) = url::Url::parse(url) else { return String::new() };
    url.set_query(None);
    url.set_fragment(None);
    let _ = (url.set_username(""), url.set_password(None));
    if url.scheme() == "data" { "data:".into() } else { url.into() }
}

/// One recording. Once stopped it lives on while a page that it shows is open, in case a secret is sealed there.
pub struct Capture {
    pub id: String,
    pub session_id: String,
    /// Until `stop_recording` has answered for it, even if it failed earlier.
    pub is_current: AtomicBool,
    /// What `screencast start` was given, if that began it.
    pub screencast: OnceLock<tabwright_core::pipeline::Args>,
    /// Whether actions wait for its pictures.
    is_waited_for: bool,
    /// The calls that are running.
    calls: Mutex<HashMap<CallId, calls::Running>>,
    /// The tab from which a secret was just sealed.
    sealing: Mutex<Option<String>>,
    commands: mpsc::UnboundedSender<Command>,
    shared: Arc<Shared>,
}

impl Capture {
    pub fn start(tab: &Arc<Tab>, header: &Header, settings: &Settings) -> Result<Self> {
        let session = Session::of(tab)?;
        let writer =
            settings.library(Service::of(&session).home()).create(header, settings.max_size())?;
        let (commands, queue) = mpsc::unbounded_channel();
        let shared = Arc::<Shared>::default();
        let worker = worker::Worker::new(&session, tab, writer, shared.clone(), settings.fps);
        let runtime = tokio::runtime::Handle::current();
        let thread = std::thread::Builder::new().name("recorder".into());
        thread.spawn(move || runtime.block_on(worker.run(queue))).map_err(Error::internal)?;
        let (id, session_id) = (header.recording_id.clone(), session.id.clone());
        Ok(Self {
            id,
            session_id,
            is_current: true.into(),
            screencast: OnceLock::new(),
            is_waited_for: !matches!(header.flow.as_deref(), Some(AUTOMATIC | SCREENCAST)),
            calls: Mutex::default(),
            sealing: Mutex::default(),
            commands,
            shared,
        })
    }

    fn send(&self, command: Command) {
        let _ = self.commands.send(command);
    }

    async fn ask<T>(&self, command: impl FnOnce(Answer<T>) -> Command) -> Result<T> {
        let (answer, answered) = oneshot::channel();
        self.send(command(answer));
        answered
            .await
            .map_err(|_| Error::new(Code::NotFound, format!("recording {} has ended", self.id)))?
    }

    pub fn is_gone(&self) -> bool {
        self.commands.is_closed()
    }

    /// Waits for the first frame and gives its scale, or `None` if the tab sent none.
    pub async fn started(&self) -> Option<f64> {
        let _ = self.ask(Command::Wait).await;
        self.shared.scale.get().copied()
    }

    /// Its time in the recording, and how many markers there are now.
    pub async fn marker(&self, label: String, note: Option<String>) -> Result<(u64, usize)> {
        self.ask(|answer| Command::Marker { label, note, answer }).await
    }

    pub async fn stop(&self, reason: &'static str) -> Result<Stopped> {
        self.is_current.store(false, Ordering::Relaxed);
        let stopped =
            self.ask(|answer| Command::Stop { at: SystemTime::now(), reason, answer }).await;
        stopped.or_else(|error| self.shared.stopped.get().cloned().ok_or(error))
    }

    pub fn follow(&self, tab: &Arc<Tab>) {
        self.send(Command::Follow(tab.clone()));
    }

    pub fn closed(&self, tab: &Arc<Tab>) {
        self.send(Command::Closed(tab.clone()));
    }

    pub fn navigated(&self, tab: &Arc<Tab>, url: &str, same_document: bool) {
        self.send(Command::Navigated {
            tab: tab.clone(),
            at: SystemTime::now(),
            url: url.into(),
            same_document,
        });
    }

    pub fn input(&self, tab: &Arc<Tab>, at: SystemTime, input: &Input) {
        let log = |at, event| self.send(Command::Input { tab: tab.clone(), at, event });
        let point = |point: &Point| [point.x, point.y];
        match input {
            Input::Click { point: to, target } => {
                log(at, Event::Click { at: point(to), target: target.as_ref().map(rect) })
            }
            Input::Hover { point: to, target } => {
                log(at, Event::Hover { at: point(to), target: target.as_ref().map(rect) })
            }
            Input::Drag { from, to } => {
                log(at, Event::Click { at: point(from), target: None });
                log(SystemTime::now(), Event::Hover { at: point(to), target: None });
            }
            Input::Type { target: Some(target), chars } => {
                let took_ms = at.elapsed().unwrap_or_default().as_millis() as u64;
                log(at, Event::Type { target: rect(target), chars: *chars as u32, took_ms });
            }
            Input::Type { target: None, .. } | Input::Key => log(at, Event::Key),
            Input::Scroll { dy, .. } => log(at, Event::Scroll { dy: *dy }),
        }
    }

    /// Throws frames away until the same call resumes.
    pub fn pause(&self, call: CallId) {
        let mut pauses = self.shared.pauses.lock();
        pauses.retain(|pause| {
            pause.to.is_none_or(|to| to.elapsed().unwrap_or_default().as_secs() < 60)
        });
        pauses.push(Pause { call, from: SystemTime::now(), to: None });
    }

    /// Whether this call had paused it.
    pub fn resume(&self, call: CallId) -> bool {
        let mut pauses = self.shared.pauses.lock();
        let Some(pause) = pauses.iter_mut().find(|pause| pause.call == call && pause.to.is_none())
        else {
            return false;
        };
        pause.to = Some(SystemTime::now());
        self.send(Command::Refresh);
        true
    }

    pub fn sealed(&self, tab: Option<&Arc<Tab>>) {
        self.send(Command::Sealed(tab.cloned()));
        if let Some(tab) = tab {
            *self.sealing.lock() = Some(tab.id.clone());
        }
    }

    /// Waits until the secret just sealed from `tab`, if one was, is gone from the stored frames.
    pub async fn covered(&self, tab: &Tab) {
        if self.sealing.lock().take_if(|source| *source == tab.id).is_some() {
            let _ = self.ask(Command::Wait).await;
        }
    }
}

fn rect(css: &CssRect) -> Rect {
    Rect::new(css.x, css.y, css.width, css.height)
}
