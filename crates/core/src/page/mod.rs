//! The page engine: one attachment to a tab, and how it is seen and acted on.
//!
//! The host owns the protocol, time and retries. Questions about the DOM go to the scripts in `js/`,
//! which run in an isolated world of each frame. Results are data, and the pipeline words them.

pub(crate) mod frames;
mod geometry;
pub(crate) mod input;
pub(crate) mod locate;
pub(crate) mod navigation;
mod noticed;
mod owner;
pub(crate) mod person;
mod prompts;
mod refusal;
mod script;
mod sensitive;
pub(crate) mod settle;
pub(crate) mod view;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::{Code, Error, Result, Signal, text};
pub(crate) use crate::cdp::runtime::Exception;
use crate::cdp::{self, Cdp};
pub use frames::Frame;
pub use geometry::{DocumentRect, Offset, Point, Rect};
pub(crate) use geometry::{FramePoint, FramePosition};
pub(crate) use input::{Actor, Audience, Copied, Press, Typing, modifier_mask};
pub use input::{Button, Chord, Confirmation, Deed, Doubt, Entered, FilledAs, Input, Performed};
pub(crate) use locate::Refs;
pub use locate::{
    Element, ElementContext, ElementDescription, Locator, Position, Selector, Sought, Surroundings,
    Survey, Target,
};
pub(crate) use navigation::Escape;
pub use navigation::{Destination, NavigationFailure, Readiness, checked_url};
pub(crate) use noticed::{CameBy, Noticed};
pub use noticed::{InvalidField, Landing};
pub(crate) use owner::{PageEvent, PageOwner};
pub use person::{OpenList, RelayedInput};
pub use prompts::Prompt;
pub use refusal::{Failure, Obstacle, RefFate, Refusal, Symptom, Unsuitable};
pub use script::World;
pub(crate) use sensitive::{HiddenText, SensitiveText};
use settle::activity::Activity;
pub(crate) use view::screenshot::{PrintedSheet, Shot};
pub(crate) use view::text::TextForm;
pub use view::{Change, Outline, Row, outline};

/// A main thread that is free answers a trivial script well within this.
const RESPONSE_TIMEOUT: Duration = Duration::from_millis(500);

/// One attachment to a tab.
pub struct Page {
    pub cdp: Cdp,
    owner: Weak<dyn PageOwner>,
    /// Notified at each of the page's events.
    changes: Signal,
    settings: PageSettings,
    /// By which the engine reaches the hooks in the page's own world. Empty if it has none.
    hooks_token: String,
    state: Mutex<State>,
}

pub(crate) struct PageSettings {
    pub refs: Arc<Refs>,
    pub chrome_version: u32,
    /// Nothing may be done that the page could notice.
    pub is_stealthy: bool,
    /// The browser cannot read our files.
    pub is_remote: bool,
    pub is_on_mac: bool,
    /// The browser has no window, so nobody could answer its prompts.
    pub is_unattended: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dialog {
    pub default_prompt: Option<String>,
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
}

#[derive(Default)]
struct State {
    frames: HashMap<String, Arc<Frame>>,
    /// The sessions of cross-site frames, each with the id of the session that announced it.
    frame_targets: Vec<(Cdp, String)>,
    /// The frames that the agent has been shown, and so is told about.
    shown: HashSet<String>,
    activity: Activity,
    pdf_sizes: view::pdf_sizes::PdfSizes,
    dialog: Option<Dialog>,
    chooser: Option<FileChooser>,
    drag: Option<Value>,
    /// A prompt of Chrome's may be open, and which one if that is known.
    may_drop_input: bool,
    open_prompt: Option<Prompt>,
    refused_certificate: Option<NavigationFailure>,
    /// A renderer has taken the set-up.
    has_answered: bool,
    /// The page itself has asked for the main frame's next navigation.
    asked_to_navigate: bool,
    crashed: bool,
    crashes: u64,
    /// How many commits there had been when a script was last ended so that the page could be left.
    freed_at_commit: Option<u64>,
    ended: bool,
}

impl State {
    fn main(&self) -> &str {
        &self.activity.navigation.main_frame
    }
}

/// A file chooser that the page asked for, and Chrome did not show.
struct FileChooser {
    frame_id: String,
    takes_several: bool,
    input: Option<i64>,
}

/// Why a page may be keeping a call waiting.
pub(crate) enum Delay {
    Interrupted(Error),
    Navigating,
    Unresponsive,
    Loading,
}

impl Page {
    pub(crate) fn new(
        cdp: Cdp,
        target_id: &str,
        owner: Weak<dyn PageOwner>,
        changes: Signal,
        settings: PageSettings,
    ) -> Arc<Self> {
        Arc::new_cyclic(|page| {
            let frames = HashMap::from([(
                target_id.into(),
                Frame::new(page.clone(), &cdp, target_id, None),
            )]);
            let state = State { frames, activity: Activity::new(target_id), ..State::default() };
            let hooks_token = if settings.is_stealthy {
                String::new()
            } else {
                format!("{:x}", fastrand::u64(..))
            };
            Self { cdp, owner, changes, settings, hooks_token, state: Mutex::new(state) }
        })
    }

    pub(crate) fn owner(&self) -> Option<Arc<dyn PageOwner>> {
        self.owner.upgrade()
    }

    fn tell_owner(&self, event: PageEvent<'_>) {
        if let Some(owner) = self.owner() {
            owner.on_page_event(event);
        }
    }

    pub fn main_frame(&self) -> Result<Arc<Frame>> {
        let main = self.with_activity(|activity| activity.navigation.main_frame.clone());
        // A page that has ended has no frames, which is not the passing state of one between two documents.
        self.frame(&main).ok_or_else(|| self.interruption().unwrap_or_else(frames::gone))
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
            .chain(self.state.lock().frame_targets.iter().map(|(cdp, _)| cdp.clone()))
            .collect()
    }

    pub fn dialog(&self) -> Option<Dialog> {
        self.state.lock().dialog.clone()
    }

    pub(crate) fn chrome_version(&self) -> u32 {
        self.settings.chrome_version
    }

    pub fn is_crashed(&self) -> bool {
        self.state.lock().crashed
    }

    /// Why the page cannot answer now, if it cannot.
    pub fn interruption(&self) -> Option<Error> {
        let state = self.state.lock();
        if self.cdp.is_closed() {
            Some(cdp::connection_lost())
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
        let mut interruption = None;
        let interrupted = self.changes.until(|| {
            interruption = self.interruption();
            interruption.is_some()
        });
        tokio::select! {
            biased;
            outcome = work => outcome.map_err(|error| match error.code {
                Code::CdpError | Code::TargetClosed | Code::StaleRef => self.interruption().unwrap_or(error),
                _ => error,
            }),
            () = interrupted => Err(interruption.unwrap_or_else(frames::gone)),
        }
    }

    /// Waits for a condition, for at most `timeout`. True if it came to hold.
    async fn wait(&self, timeout: Duration, holds: impl FnMut() -> bool) -> Result<bool> {
        self.guarded(async {
            Ok(tokio::time::timeout(timeout, self.changes.until(holds)).await.is_ok())
        })
        .await
    }

    /// Whether the page's main thread is free.
    pub(crate) async fn responds(&self) -> bool {
        self.cdp.answers_within(RESPONSE_TIMEOUT).await.is_ok()
    }

    pub(crate) async fn delay(&self, timeout: Duration) -> Option<Delay> {
        if let Some(error) = self.interruption() {
            Some(Delay::Interrupted(error))
        } else if self.is_navigating() {
            Some(Delay::Navigating)
        } else if self.cdp.answers_within(timeout.min(RESPONSE_TIMEOUT)).await.is_err() {
            Some(Delay::Unresponsive)
        } else {
            (self.readiness() < Readiness::Loaded).then_some(Delay::Loading)
        }
    }

    pub(crate) fn end(&self) {
        let mut state = self.state.lock();
        state.ended = true;
        state.frames.drain().for_each(|(_, frame)| frame.retire());
        state.frame_targets.drain(..).for_each(|(cdp, _)| cdp.forget());
    }
}
