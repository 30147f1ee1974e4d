//! A tab as a client knows it. It keeps its id, logs and settings when its page is attached again.

mod action;
mod address;
mod certificates;
pub mod console;
mod emulation;
mod intercept;
pub mod network;
mod outcome;
mod owner;
mod painting;
pub(crate) mod person;
mod screencast;
mod screenshot;
mod sign_in;
mod stack;
mod stealth;
mod throttling;

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;

use crate::base::config::domains::Domain;
use crate::base::{Code, Error, Result, Signal};
use crate::browser::Browser;
use crate::cdp::{self, Cdp};
use crate::page::settle::event::ActivityEvent;
use crate::page::settle::machine::ACTIVITY_TIMEOUT;
use crate::page::{Page, PageSettings, Refs};
pub use action::Observe;
pub(crate) use action::{ActionWatch, Baseline};
pub use emulation::{Emulation, Geolocation, Screen};
pub use intercept::{Installed, Interceptor, Interceptors, RealReply, Verdict};
pub use outcome::{
    ActionOutcome, Aftermath, Arrival, FailedRequest, NewTab, Notice, PageView, Submission,
    TabClosure, Unfinished,
};
pub(crate) use owner::{TabEvent, TabOwner};
pub use screencast::{ScreenFrame, Screencast};
pub use stack::CodePlace;
pub(crate) use throttling::{NetworkSpeed, Throttling};

pub use crate::cdp::fetch::PausedRequest;

const MAX_NOTICES: usize = 8;
const CLOSING_TIMEOUT: Duration = Duration::from_secs(3);
/// A popup that is opened blank may never get a page.
const POPUP_PAGE_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Tab {
    pub id: String,
    /// A person's own tab, used only because it was named. It is never closed for them.
    pub is_borrowed: bool,
    pub interceptors: Interceptors,
    pub network: Mutex<network::Log>,
    pub console: Mutex<console::Log>,
    owner: Weak<dyn TabOwner>,
    opener: Weak<Tab>,
    settings: TabSettings,
    target: Mutex<address::ChromeTarget>,
    page: Mutex<Option<Arc<Page>>>,
    attaching: tokio::sync::Mutex<()>,
    asked_to_attach: AtomicBool,
    turn: Arc<tokio::sync::Mutex<()>>,
    closed: AtomicBool,
    /// Shared with its page.
    changes: Signal,
    unreported: Mutex<Unreported>,
    emulation: Mutex<Emulation>,
    throttling: Mutex<Throttling>,
    sign_in: Mutex<Option<sign_in::SignIn>>,
    viewers: screencast::Viewers,
    /// Where what a person does in it goes, while one has it.
    observer: Mutex<Option<person::Observer>>,
    /// When it was last used, if it is being kept awake.
    awake_since_use: Mutex<Option<Instant>>,
}

#[derive(Clone)]
pub(crate) struct TabSettings {
    pub refs: Arc<Refs>,
    pub network_log_capacity: usize,
    pub is_stealthy: bool,
    /// The sites that may have one. A popup shares its opener's list.
    pub invalid_certificates: Arc<Mutex<Vec<Domain>>>,
}

/// What has happened that the next action's outcome should hold.
#[derive(Default)]
struct Unreported {
    notices: Vec<Notice>,
    popups: Vec<Weak<Tab>>,
}

impl Tab {
    pub(crate) fn new(
        owner: Weak<dyn TabOwner>,
        id: String,
        target_id: &str,
        settings: TabSettings,
    ) -> Self {
        Self {
            is_borrowed: Self::is_borrowed_id(&id),
            id,
            interceptors: Interceptors::default(),
            network: Mutex::new(network::Log::new(settings.network_log_capacity)),
            console: Mutex::default(),
            owner,
            opener: Weak::new(),
            settings,
            target: Mutex::new(address::ChromeTarget::blank(target_id)),
            page: Mutex::default(),
            attaching: Default::default(),
            asked_to_attach: AtomicBool::new(false),
            turn: Arc::default(),
            closed: AtomicBool::new(false),
            changes: Signal::default(),
            unreported: Mutex::default(),
            emulation: Mutex::default(),
            throttling: Mutex::default(),
            sign_in: Mutex::default(),
            viewers: Default::default(),
            observer: Mutex::default(),
            awake_since_use: Mutex::default(),
        }
    }

    /// A tab that this one has opened. It has the same owner and settings.
    pub(crate) fn new_popup(self: &Arc<Self>, id: String, target_id: &str) -> Self {
        Self {
            opener: Arc::downgrade(self),
            ..Self::new(self.owner.clone(), id, target_id, self.settings.clone())
        }
    }

    /// The tab that a page is an attachment to.
    pub fn of(page: &Page) -> Result<Arc<Self>> {
        let owner: Option<Arc<dyn Any + Send + Sync>> = page.owner().map(|owner| owner as _);
        owner
            .and_then(|owner| owner.downcast().ok())
            .ok_or_else(|| Error::new(Code::TargetClosed, "the tab has closed"))
    }

    /// A person's tab gets its id from Chrome's, so that listing it leaves nothing to remember.
    pub(crate) fn borrowed_id(target_id: &str) -> String {
        format!("u{}", target_id.chars().take(8).collect::<String>().to_lowercase())
    }

    pub(crate) fn is_borrowed_id(id: &str) -> bool {
        id.starts_with('u')
    }

    pub(crate) fn owner(&self) -> Result<Arc<dyn TabOwner>> {
        self.owner.upgrade().ok_or_else(|| self.closed_error())
    }

    fn browser(&self) -> Result<Arc<Browser>> {
        self.owner()?.browser()
    }

    fn tell_owner(self: &Arc<Self>, event: TabEvent<'_>) {
        if let Some(owner) = self.owner.upgrade() {
            owner.on_tab_event(self, event);
        }
    }

    pub fn opener(&self) -> Option<Arc<Self>> {
        self.opener.upgrade().filter(|opener| !opener.is_closed())
    }

    pub(crate) fn has_no_document(&self) -> bool {
        self.attached().is_none_or(|page| page.commits() == 0)
    }

    /// The page, if the tab is attached now.
    pub fn attached(&self) -> Option<Arc<Page>> {
        self.page.lock().clone()
    }

    /// The page, attached and awake.
    pub async fn page(self: &Arc<Self>) -> Result<Arc<Page>> {
        let page = match self.attached() {
            Some(page) => page,
            None => self.ask_to_attach().await?,
        };
        self.wake(&page);
        Ok(page)
    }

    async fn ask_to_attach(self: &Arc<Self>) -> Result<Arc<Page>> {
        let _only_one = self.attaching.lock().await;
        if let Some(page) = self.attached() {
            return Ok(page);
        }
        if self.is_closed() {
            return Err(self.closed_error());
        }
        let browser = self.browser()?;
        self.asked_to_attach.store(true, Ordering::Relaxed);
        let attached = browser.attach(self.target_id()).await;
        self.asked_to_attach.store(false, Ordering::Relaxed);
        Ok(self.attach(&browser, attached?))
    }

    pub(crate) fn is_attaching(&self) -> bool {
        self.asked_to_attach.load(Ordering::Relaxed)
    }

    pub(crate) fn attach(self: &Arc<Self>, browser: &Browser, cdp: Cdp) -> Arc<Page> {
        let settings = PageSettings {
            refs: self.settings.refs.clone(),
            chrome_version: browser.major_version,
            is_stealthy: self.settings.is_stealthy,
            is_remote: browser.place.is_remote(),
            is_on_mac: browser.is_on_mac(),
            is_unattended: browser.is_headless() && !self.settings.is_stealthy,
        };
        let owner: Weak<Self> = Arc::downgrade(self);
        let page = Page::new(cdp, &self.target_id(), owner, self.changes.clone(), settings);
        *self.awake_since_use.lock() = None;
        *self.page.lock() = Some(page.clone());
        page.start();
        page
    }

    /// The page of a new tab, once its set-up has taken effect. Navigating sooner can miss the first
    /// request, or crash the renderer.
    pub(crate) async fn first_page(self: &Arc<Self>) -> Result<Arc<Page>> {
        let page = self.page().await?;
        page.guarded(page.cdp.answers_within(cdp::DEFAULT_TIMEOUT)).await?;
        Ok(page)
    }

    pub(crate) fn detached(&self, session_id: &str) {
        if self.attached().is_some_and(|page| page.cdp.session_id() == session_id) {
            self.lost_browser();
        }
    }

    pub(crate) fn lost_browser(&self) {
        let page = self.page.lock().take();
        if let Some(page) = page {
            page.end();
        }
        self.changes.notify();
    }

    pub(crate) fn destroyed(self: &Arc<Self>) {
        if self.closed.swap(true, Ordering::Relaxed) {
            return;
        }
        self.tell_owner(TabEvent::Closed);
        self.lost_browser();
        self.viewers.end();
    }

    pub async fn close(self: &Arc<Self>) -> Result<()> {
        let close = cdp::target::CloseTarget { target_id: self.target_id() };
        match self.browser()?.cdp.send(close).await {
            Err(error) if cdp::Complaint::of(&error) != Some(cdp::Complaint::TargetGone) => {
                return Err(error);
            }
            _ => {}
        }
        // Chrome answers before it has let go of the tab, which would be listed as a person's until then.
        self.until_within(CLOSING_TIMEOUT, || self.is_closed()).await;
        self.destroyed();
        Ok(())
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    pub(crate) fn closed_error(&self) -> Error {
        Error::new(Code::TargetClosed, format!("tab {} has closed", self.id))
    }

    /// Waits until the calls that came earlier on this tab are done.
    pub async fn turn(&self) -> OwnedMutexGuard<()> {
        self.turn.clone().lock_owned().await
    }

    /// The tab's turn, if no other call has it.
    pub(crate) fn free_turn(&self) -> Option<OwnedMutexGuard<()>> {
        self.turn.clone().try_lock_owned().ok()
    }

    /// Waits for a condition on the tab or its page, which is tested again at each of their events.
    pub async fn until(&self, holds: impl FnMut() -> bool) {
        self.changes.until(holds).await;
    }

    /// As `until`, for at most `timeout`. True if the condition came to hold.
    pub async fn until_within(&self, timeout: Duration, holds: impl FnMut() -> bool) -> bool {
        tokio::time::timeout(timeout, self.until(holds)).await.is_ok()
    }

    /// Adds a line to the reply of the running action, or of the next one.
    pub fn note(&self, line: String) {
        self.notify(Notice::Other { words: line });
    }

    /// Adds to the outcome of the running action, or of the next one.
    pub(crate) fn notify(&self, notice: Notice) {
        let notices = &mut self.unreported.lock().notices;
        if notices.len() < MAX_NOTICES && !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    /// Tells its page of something that only the browser as a whole has seen.
    pub(crate) fn record(&self, event: ActivityEvent) {
        if let Some(page) = self.attached() {
            page.record(event);
        }
    }

    /// Keeps the running action waiting until the popup has a page to show, or has turned into a download.
    pub(crate) fn opened_popup(self: &Arc<Self>, popup: &Arc<Self>) {
        self.unreported.lock().popups.push(Arc::downgrade(popup));
        self.record(ActivityEvent::PopupOpened { id: popup.id.clone() });
        let (opener, popup) = (self.clone(), popup.clone());
        tokio::spawn(async move {
            let holds = |test: fn(&Page) -> bool| {
                popup.is_closed() || popup.attached().is_some_and(|page| test(&page))
            };
            popup.until_within(POPUP_PAGE_TIMEOUT, || holds(Page::has_something_to_show)).await;
            popup.until_within(ACTIVITY_TIMEOUT, || holds(Page::awaits_no_document)).await;
            opener.record(ActivityEvent::PopupSettled { id: popup.id.clone() });
        });
    }
}
