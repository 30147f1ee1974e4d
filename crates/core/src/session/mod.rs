//! A session: one client's tabs in a browser, under one set of options. It keeps its id through recovery.

mod opening;
pub(crate) mod places;
mod recovery;
mod registry;
mod upkeep;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub use opening::Opening;
pub(crate) use opening::default_profile;
pub use registry::Sessions;
pub(crate) use upkeep::look_after;

use crate::browser::downloads::Download;
use crate::browser::{Browser, Capability, Source, TargetInfo};
use crate::cdp::Cdp;
use crate::security::{Anonymization, Blocked, Rules};
use crate::state::cookies::Cookie;
use crate::tab::Interceptors;
use crate::tools::mock::{Mock, Mocks};
use crate::{Code, Error, Event, Result, Service, Tab};

/// What a session was opened with. It is saved, so that recovery brings back the same guards.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub stealth: bool,
    /// Present exactly when `rules.anonymize` is set.
    pub anonymization: Option<Anonymization>,
    pub rules: Rules,
}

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
    pub(crate) mocks: Mutex<Vec<Mock>>,
    /// The cookies of its sites, and when they were read.
    pub(crate) recent_cookies: Mutex<Option<(jiff::Timestamp, Vec<Cookie>)>>,
    pub(crate) blocked: Mutex<Vec<Blocked>>,
    service: Arc<Service>,
    browser: Mutex<Option<Arc<Browser>>>,
    /// With the reason for it.
    status: watch::Sender<(Status, String)>,
    tabs: Mutex<Vec<Arc<Tab>>>,
    places: Mutex<places::Places>,
    /// The tab that a client last switched to.
    current: Mutex<String>,
    last_used: Mutex<Instant>,
    calls: AtomicUsize,
    closing: CancellationToken,
}

/// A brief drop in the connection should not cost the caller a turn.
const READY_PATIENCE: Duration = Duration::from_secs(3);

impl Session {
    fn new(
        service: &Arc<Service>,
        id: String,
        profile: String,
        options: Options,
        source: Source,
    ) -> Arc<Self> {
        let session = Arc::new(Self {
            id,
            profile,
            options,
            source,
            interceptors: Interceptors::default(),
            downloads: Mutex::default(),
            mocks: Mutex::default(),
            recent_cookies: Mutex::default(),
            blocked: Mutex::default(),
            service: service.clone(),
            browser: Mutex::default(),
            status: watch::Sender::new((Status::Reconnecting, String::new())),
            tabs: Mutex::default(),
            places: Mutex::default(),
            current: Mutex::default(),
            last_used: Mutex::new(Instant::now()),
            calls: AtomicUsize::new(0),
            closing: CancellationToken::new(),
        });
        session.interceptors.add(Arc::new(Mocks(Arc::downgrade(&session))));
        session
    }

    pub fn service(&self) -> &Arc<Service> {
        &self.service
    }

    pub fn browser(&self) -> Result<Arc<Browser>> {
        let live = self.browser.lock().clone().filter(|browser| !browser.cdp.is_closed());
        live.ok_or_else(|| Error::new(Code::ConnectionLost, "the connection to Chrome was lost"))
    }

    /// Refuses by name what this session's browser cannot do.
    pub fn require(&self, capability: Capability) -> Result<()> {
        self.source.backend().require(capability)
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
        let mut changes = self.status.subscribe();
        let settled = async {
            while matches!(self.status(), Status::Reconnecting | Status::Recovering) {
                let _ = changes.changed().await;
            }
        };
        let _ = tokio::time::timeout(READY_PATIENCE, settled).await;
        let (id, reason) = (&self.id, self.status.borrow().1.clone());
        Err(match self.status() {
            Status::Alive => return Ok(()),
            Status::Reconnecting => Error::new(Code::SessionReconnecting, format!("session {id} is reconnecting to Chrome")),
            Status::Recovering => Error::new(Code::SessionRecovering, format!("session {id} is starting a new Chrome")),
            Status::Dead => Error::new(Code::SessionDead, format!("session {id} is dead: {reason}"))
                .hint("Call close_session and open_session. restore_session_checkpoint brings the tabs back."),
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

    pub fn tabs(&self) -> Vec<Arc<Tab>> {
        self.tabs.lock().clone()
    }

    pub fn tab(&self, id: &str) -> Option<Arc<Tab>> {
        self.tabs.lock().iter().find(|tab| tab.id == id).cloned()
    }

    /// The tab last switched to or, if that is gone, the newest of our own.
    pub fn current_tab(&self) -> Option<Arc<Tab>> {
        let current = self.current.lock().clone();
        self.tab(&current).or_else(|| self.tabs().into_iter().rfind(|tab| !tab.is_borrowed))
    }

    /// A blank background tab. It does not become anyone's current tab.
    pub async fn new_tab(self: &Arc<Self>) -> Result<Arc<Tab>> {
        let browser = self.browser()?;
        let id = self.service.sessions.new_tab_id()?;
        let target = browser.create_target().await?;
        let tab = self.add_tab(&browser, Tab::new(self, id, &target, None));
        tab.first_page().await?;
        Ok(tab)
    }

    /// The tabs of this browser that belong to no session, with the ids by which they can be named.
    pub async fn peoples_tabs(&self) -> Result<Vec<(String, TargetInfo)>> {
        let browser = self.browser()?;
        let targets = browser.targets().await?;
        // After a take-over, a session that has yet to reconnect has not told the browser of its tabs.
        let sessions = self.service.sessions.all();
        let claimed: HashSet<String> =
            sessions.iter().flat_map(|session| session.tabs()).map(|tab| tab.target_id()).collect();
        let unclaimed = targets
            .into_iter()
            .filter(|info| !browser.is_ours(&info.target_id) && !claimed.contains(&info.target_id));
        // In a browser of ours, a blank tab that nobody claims is one that is just being made, or chromedriver's own.
        let is_blank = |info: &TargetInfo| matches!(info.url.as_str(), "about:blank" | "data:,");
        let shown = unclaimed.filter(|info| !browser.is_owned || !is_blank(info));
        let is_allowed = |info: &TargetInfo| {
            let rules = &self.options.rules;
            rules.allowed_domains.is_empty()
                || info.url.parse().is_ok_and(|url| rules.permits_url(&url))
        };
        Ok(shown.filter(is_allowed).map(|info| (Tab::borrowed_id(&info.target_id), info)).collect())
    }

    async fn borrow_tab(self: &Arc<Self>, id: &str) -> Result<Option<Arc<Tab>>> {
        let Some((id, info)) =
            self.peoples_tabs().await?.into_iter().find(|(known, _)| known == id)
        else {
            return Ok(None);
        };
        let tab = self.add_tab(&*self.browser()?, Tab::new(self, id, &info.target_id, None));
        tab.set_place(&info.url, &info.title);
        Ok(Some(tab))
    }

    /// `held` is the session in which Chrome keeps the popup paused, if it does.
    pub(crate) fn adopt_popup(
        self: &Arc<Self>,
        browser: &Browser,
        opener: &Arc<Tab>,
        info: &TargetInfo,
        held: Option<Cdp>,
    ) -> Result<Arc<Tab>> {
        let id = self.service.sessions.new_tab_id()?;
        self.places.lock().opened(&id, &opener.id);
        let tab = self.add_tab(browser, Tab::new(self, id, &info.target_id, Some(opener)));
        tab.set_place(&info.url, &info.title);
        match held {
            Some(cdp) => drop(tab.attach(cdp)),
            None => drop(tokio::spawn({
                let tab = tab.clone();
                async move { tab.page().await }
            })),
        }
        opener.opened_popup(&tab);
        Ok(tab)
    }

    fn add_tab(&self, browser: &Browser, tab: Arc<Tab>) -> Arc<Tab> {
        browser.register(&tab.target_id(), &tab);
        self.tabs.lock().push(tab.clone());
        self.save();
        tab
    }

    pub(crate) fn remove_tab(&self, tab: &Tab) {
        self.tabs.lock().retain(|other| other.id != tab.id);
        self.places.lock().closed(&tab.id);
        let mut current = self.current.lock();
        if *current == tab.id {
            *current = tab.opener().map(|opener| opener.id.clone()).unwrap_or_default();
        }
        drop(current);
        self.save();
    }

    /// Ends the session. Its clients are told `reason`, except the one that asked.
    pub async fn close(self: &Arc<Self>, reason: &str, asked_by: Option<&str>) {
        if !self.service.sessions.remove(self, reason, asked_by) {
            return;
        }
        self.closing.cancel();
        let session = self.clone();
        // In a task of its own, so that a cancelled call leaves no Chrome behind.
        let _ = self.service.sessions.releasing.spawn(async move { session.release().await }).await;
    }

    async fn release(self: &Arc<Self>) {
        crate::state::autosave(self, "close").await;
        for extension in self.service.extensions() {
            extension.session_closing(self).await;
        }
        if let Ok(browser) = self.browser() {
            let leave = |tab: &Arc<Tab>| match (tab.is_borrowed, tab.attached()) {
                (false, _) => Some(
                    browser.cdp.run("Target.closeTarget", json!({ "targetId": tab.target_id() })),
                ),
                (true, page) => Some(browser.cdp.run(
                    "Target.detachFromTarget",
                    json!({ "sessionId": page?.cdp.session_id() }),
                )),
            };
            let leaving =
                futures::future::join_all(self.tabs().iter().filter_map(leave).collect::<Vec<_>>());
            let _ = tokio::time::timeout(Duration::from_secs(2), leaving).await;
        }
        self.tabs().iter().for_each(Tab::destroyed);
        self.service.browsers.leave(&self.service, self.source.backend(), &self.id).await;
        self.set_status(Status::Dead, "it was closed");
        self.service.emit(&Event::SessionClosed(self));
    }
}

pub struct InUse(Arc<Session>);

impl Drop for InUse {
    fn drop(&mut self) {
        *self.0.last_used.lock() = Instant::now();
        self.0.calls.fetch_sub(1, Ordering::Relaxed);
    }
}
