//! The page engine: what is known of an attached tab, and how it is seen and acted on.
//!
//! The host owns the protocol, time and retries. Questions about the DOM go to the scripts in `js/`,
//! which run in an isolated world of each frame.

mod attempt;
mod carry;
mod choices;
mod cover;
mod diff;
mod drag;
mod events;
mod fields;
mod frame;
mod geometry;
mod keyboard;
mod locate;
mod navigate;
mod observe;
pub mod outline;
mod pointer;
mod reformat;
mod refs;
pub mod script;
mod slider;
mod typing;
mod unseen;
mod upload;
mod view;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;

pub(crate) use attempt::Actor;
pub use frame::Frame;
pub use geometry::{Point, Rect};
pub use keyboard::Chord;
pub(crate) use keyboard::modifier_mask;
pub use locate::{Element, Selector};
pub use navigate::{Destination, checked_url};
pub use observe::Observation;
pub use outline::Row;
pub(crate) use pointer::{Button, Press};
pub(crate) use refs::Refs;
pub(crate) use typing::Typing;

use crate::cdp::Cdp;
use crate::{Call, Code, Error, Result, Tab, text};

/// An idle tab goes back to being a background tab, so that it stops painting.
const SLEEP_AFTER: Duration = Duration::from_secs(300);

/// One attachment to a tab.
pub struct Page {
    pub cdp: Cdp,
    tab: Weak<Tab>,
    refs: Arc<Refs>,
    chrome_version: u32,
    state: Mutex<State>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dialog {
    pub default_prompt: Option<String>,
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
}

/// How far the main document has loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readiness {
    Committed,
    Parsed,
    #[default]
    Loaded,
}

#[derive(Default)]
struct State {
    main: String,
    frames: HashMap<String, Arc<Frame>>,
    /// The sessions of cross-site frames.
    frame_targets: Vec<Cdp>,
    /// The frames that the agent has been shown, and so is told about.
    shown: HashSet<String>,
    commits: u64,
    /// Commits, and changes of address within a document.
    moves: u64,
    readiness: Readiness,
    /// The main frame is Chrome's page about a failure to load this address.
    unreachable: Option<String>,
    loader: String,
    /// When the page last said that it is about to navigate, or to open a tab.
    navigation_requested: Option<Instant>,
    popup_requested: Option<Instant>,
    /// The request number at which the current document committed.
    requests_at_commit: u64,
    dialog: Option<Dialog>,
    chooser: Option<Chooser>,
    drag: Option<serde_json::Value>,
    /// A renderer has taken the set-up.
    has_answered: bool,
    crashed: bool,
    crashes: u64,
    ended: bool,
    awake_since_use: Option<Instant>,
}

/// A file chooser that the page asked for, and Chrome did not show.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chooser {
    frame_id: String,
    mode: String,
    backend_node_id: Option<i64>,
}

impl Page {
    pub(crate) fn new(tab: &Arc<Tab>, cdp: Cdp) -> Result<Arc<Self>> {
        let session = tab.session()?;
        let chrome_version = session.browser()?.major_version;
        Ok(Arc::new_cyclic(|page| {
            let main = tab.target_id();
            let frame = Frame::new(page.clone(), &cdp, &main, None);
            let state =
                State { frames: HashMap::from([(main.clone(), frame)]), main, ..State::default() };
            Self {
                cdp,
                tab: Arc::downgrade(tab),
                refs: session.service().refs.clone(),
                chrome_version,
                state: Mutex::new(state),
            }
        }))
    }

    pub fn tab(&self) -> Result<Arc<Tab>> {
        self.tab.upgrade().ok_or_else(|| Error::new(Code::TargetClosed, "the tab has closed"))
    }

    pub fn main_frame(&self) -> Result<Arc<Frame>> {
        let state = self.state.lock();
        state.frames.get(&state.main).cloned().ok_or_else(frame::gone)
    }

    pub fn frame(&self, id: &str) -> Option<Arc<Frame>> {
        self.state.lock().frames.get(id).cloned()
    }

    pub fn frames(&self) -> Vec<Arc<Frame>> {
        self.state.lock().frames.values().cloned().collect()
    }

    /// The page's session, and then those of its cross-site frames.
    pub fn targets(&self) -> Vec<Cdp> {
        std::iter::once(self.cdp.clone())
            .chain(self.state.lock().frame_targets.iter().cloned())
            .collect()
    }

    pub fn dialog(&self) -> Option<Dialog> {
        self.state.lock().dialog.clone()
    }

    pub fn readiness(&self) -> Readiness {
        self.state.lock().readiness
    }

    pub fn is_crashed(&self) -> bool {
        self.state.lock().crashed
    }

    pub(crate) fn commits(&self) -> u64 {
        self.state.lock().commits
    }

    pub(crate) fn expects_popup(&self) -> bool {
        self.state.lock().popup_requested.is_some_and(|at| at.elapsed() < Duration::from_secs(1))
    }

    pub(crate) fn popup_arrived(&self) {
        self.state.lock().popup_requested = None;
    }

    /// Why the page cannot answer now, if it cannot.
    pub fn interruption(&self) -> Option<Error> {
        let state = self.state.lock();
        if self.cdp.is_closed() {
            Some(Error::new(Code::ConnectionLost, "the connection to Chrome was lost"))
        } else if state.ended {
            Some(Error::new(Code::TargetClosed, "the tab has closed"))
        } else if state.crashed {
            Some(Error::new(Code::TargetCrashed, "the tab has crashed"))
        } else {
            let Dialog { kind, message, .. } = state.dialog.as_ref()?;
            Some(Error::new(
                Code::DialogOpen,
                format!("the page is showing a dialog ({kind}): {}", text::quote(message)),
            ))
        }
    }

    /// Runs `work`, unless a dialog opens or the page dies, after which Chrome would never answer.
    pub fn guarded<T>(
        &self,
        work: impl Future<Output = Result<T>>,
    ) -> impl Future<Output = Result<T>> {
        // Unboxed, each layer of guarding would double the size of the future.
        self.until_interrupted(Box::pin(work))
    }

    async fn until_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let (tab, mut interruption) = (self.tab()?, None);
        let interrupted = tab.until(|| {
            interruption = self.interruption();
            interruption.is_some()
        });
        tokio::select! {
            biased;
            outcome = work => outcome.map_err(|error| match error.code {
                Code::CdpError | Code::TargetClosed | Code::StaleRef => self.interruption().unwrap_or(error),
                _ => error,
            }),
            () = interrupted => Err(interruption.unwrap_or_else(frame::gone)),
        }
    }

    /// Waits for a condition, or until `patience` runs out. True if it came to hold.
    async fn wait(&self, patience: Duration, holds: impl FnMut() -> bool) -> Result<bool> {
        let tab = self.tab()?;
        self.guarded(async { Ok(tokio::time::timeout(patience, tab.until(holds)).await.is_ok()) })
            .await
    }

    /// Makes a background tab run as a focused one does, without bringing it to the front.
    pub(crate) fn wake(&self) {
        if self.state.lock().awake_since_use.replace(Instant::now()).is_none() {
            self.set_awake(true);
        }
    }

    /// For when another tab may have come in front of it.
    pub(crate) fn keep_painting(&self) {
        let is_awake = self.state.lock().awake_since_use.is_some();
        if is_awake && self.tab().is_ok_and(|tab| !tab.has_viewers()) {
            self.set_awake(true);
        }
    }

    pub(crate) fn sleep_if_idle(&self) {
        let watched = self.tab().is_ok_and(|tab| tab.has_viewers());
        if self
            .state
            .lock()
            .awake_since_use
            .take_if(|used| !watched && used.elapsed() > SLEEP_AFTER)
            .is_some()
        {
            self.set_awake(false);
        }
    }

    fn set_awake(&self, awake: bool) {
        self.cdp.fire("Emulation.setFocusEmulationEnabled", json!({ "enabled": awake }));
        match self.tab() {
            Ok(tab) if awake => tab.restart_screencast(&self.cdp),
            _ => self.cdp.fire("Page.stopScreencast", json!({})),
        }
    }

    pub(crate) fn end(&self) {
        let mut state = self.state.lock();
        state.ended = true;
        state.frames.drain().for_each(|(_, frame)| frame.retire());
        state.frame_targets.drain(..).for_each(|cdp| cdp.forget());
    }

    /// What the page is doing, for the message of a timeout.
    pub async fn activity(&self, call: &Call) -> String {
        let Ok(tab) = self.tab() else { return "The tab has closed".into() };
        let mut facts = vec![format!("The tab is at {}", call.excerpt(&tab.url(), 200))];
        let pending: Vec<String> = tab
            .network
            .lock()
            .entries()
            .filter(|entry| !entry.has_arrived())
            .map(|entry| crate::mask::url(&entry.url))
            .collect();
        if let Some(error) = self.interruption() {
            facts.push(error.message);
        } else if self.is_navigating() {
            facts.push("it is waiting for the server to send the next page".into());
        } else if !self.responds().await {
            facts.push("it does not respond: a script is running, or a dialog that opened before we attached is showing (navigate frees it)".into());
        } else if self.readiness() < Readiness::Loaded {
            facts.push("it is still loading".into());
        }
        if let Some(last) = pending.last() {
            facts.push(format!(
                "{} of its requests are open, the last to {}",
                pending.len(),
                call.excerpt(last, 120)
            ));
        }
        facts.join("; ")
    }
}
