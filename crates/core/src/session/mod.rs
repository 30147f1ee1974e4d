//! A session: one client's tabs in a browser, under one set of options. It keeps its id through recovery.

mod control;
mod cover_searches;
mod directory;
mod downloads;
mod host;
mod lifecycle;
pub(crate) mod network_guard;
mod options;
mod record;
mod recovery;
mod redaction;
mod registry;
pub(crate) mod state;
mod stuck_tabs;
mod tabs;
mod upkeep;
pub(crate) mod workspaces;

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::base::{Code, Error, Resources, Result};
use crate::browser::downloads::Download;
use crate::browser::{Browser, Capability, Source};
use crate::cdp;
use crate::tab::{Interceptors, Tab};
pub use control::Control;
pub use cover_searches::{CoverSearches, PAINT_LAG};
pub(crate) use directory::TabDirectory;
pub use host::Event;
pub(crate) use host::SessionHost;
pub(crate) use lifecycle::SessionPlan;
use network_guard::BlockedNavigation;
pub use options::{Anonymization, Mode, Opening, Options};
pub use redaction::Redactor;
pub(crate) use redaction::Redactors;
pub use registry::Sessions;
use state::CookieCopy;
pub(crate) use upkeep::look_after;
use workspaces::TabArrangement;

/// A brief drop in the connection should not cost the caller a turn.
const READY_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Status {
    Alive,
    Reconnecting,
    Recovering,
    Dead,
}

pub struct Session {
    pub id: String,
    pub profile: String,
    pub options: Options,
    pub source: Source,
    /// Requests of every tab go through these, and then through the tab's own.
    pub interceptors: Interceptors,
    pub(crate) downloads: Mutex<Vec<Download>>,
    cookie_copy: Arc<CookieCopy>,
    cookies_in_doubt: AtomicBool,
    /// Chrome's ids of the latest pages that reopened tabs left behind. A daemon may die before they have closed.
    abandoned_targets: Mutex<Vec<String>>,
    blocked: Mutex<Vec<BlockedNavigation>>,
    /// Stands in for a clipboard that is the person's.
    pub(crate) clipboard: Mutex<crate::page::Copied>,
    host: Arc<dyn SessionHost>,
    browser: Mutex<Option<Arc<Browser>>>,
    /// With the reason for it.
    status: watch::Sender<(Status, String)>,
    control: watch::Sender<Control>,
    tabs: Mutex<Vec<Arc<Tab>>>,
    arrangement: Mutex<TabArrangement>,
    saving: record::Saving,
    last_used: Mutex<Instant>,
    calls: AtomicUsize,
    closing: CancellationToken,
}

impl Session {
    fn new(host: Arc<dyn SessionHost>, id: String, plan: SessionPlan) -> Arc<Self> {
        let SessionPlan { profile, options, source } = plan;
        let cookie_copy = host.sessions().cookie_copies.of(&source);
        Arc::new(Self {
            id,
            profile,
            options,
            source,
            interceptors: Interceptors::default(),
            downloads: Mutex::default(),
            cookie_copy,
            cookies_in_doubt: AtomicBool::new(false),
            abandoned_targets: Mutex::default(),
            blocked: Mutex::default(),
            clipboard: Mutex::default(),
            host,
            browser: Mutex::default(),
            status: watch::Sender::new((Status::Reconnecting, String::new())),
            control: watch::Sender::default(),
            tabs: Mutex::default(),
            arrangement: Mutex::default(),
            saving: Default::default(),
            last_used: Mutex::new(Instant::now()),
            calls: AtomicUsize::new(0),
            closing: CancellationToken::new(),
        })
    }

    /// The session that a tab is in.
    pub fn of(tab: &Tab) -> Result<Arc<Self>> {
        let owner: Arc<dyn Any + Send + Sync> = tab.owner()?;
        owner.downcast().map_err(|_| tab.closed_error())
    }

    pub(crate) fn host(&self) -> &dyn SessionHost {
        &*self.host
    }

    fn resources(&self) -> &Resources {
        self.host.browser_host().resources()
    }

    pub fn browser(&self) -> Result<Arc<Browser>> {
        self.browser
            .lock()
            .clone()
            .filter(|browser| !browser.cdp.is_closed())
            .ok_or_else(cdp::connection_lost)
    }

    /// Refuses by name what this session's browser cannot do.
    pub fn require(&self, capability: Capability) -> Result<()> {
        self.source.driver().require(capability)
    }

    pub fn status(&self) -> Status {
        match self.status.borrow().0 {
            // The task that recovers has yet to notice.
            Status::Alive if self.browser().is_err() => Status::Reconnecting,
            status => status,
        }
    }

    fn set_status(&self, status: Status, reason: impl Into<String>) {
        tracing::info!(session = self.id, ?status);
        self.status.send_replace((status, reason.into()));
    }

    /// Fails, saying why, unless the session has a browser or gets one soon.
    pub async fn ready(&self) -> Result<()> {
        let (mut changes, deadline) =
            (self.status.subscribe(), tokio::time::Instant::now() + READY_TIMEOUT);
        while matches!(self.status(), Status::Reconnecting | Status::Recovering)
            && tokio::time::timeout_at(deadline, changes.changed()).await.is_ok()
        {}
        let (id, reason) = (&self.id, self.status.borrow().1.clone());
        let hint_when_dead =
            "Call close_session and open_session. restore_session_checkpoint brings the tabs back.";
        Err(match self.status() {
            Status::Alive => return Ok(()),
            Status::Reconnecting => Error::new(
                Code::SessionReconnecting,
                format!("session {id} is reconnecting to Chrome"),
            ),
            Status::Recovering => Error::new(
                Code::SessionRecovering,
                format!("session {id} is starting a new Chrome"),
            ),
            Status::Dead => {
                Error::new(Code::SessionDead, format!("session {id} is dead: {reason}"))
                    .hint(hint_when_dead)
            }
        })
    }

    /// The session is not idle while the result lives.
    pub fn in_use(self: &Arc<Self>) -> InUse {
        self.calls.fetch_add(1, Ordering::Relaxed);
        InUse(self.clone())
    }

    fn idle_for(&self) -> Duration {
        if self.calls.load(Ordering::Relaxed) > 0 {
            Duration::ZERO
        } else {
            self.last_used.lock().elapsed()
        }
    }
}

pub struct InUse(Arc<Session>);

impl Drop for InUse {
    fn drop(&mut self) {
        *self.0.last_used.lock() = Instant::now();
        self.0.calls.fetch_sub(1, Ordering::Relaxed);
    }
}
