//! A tab as a client knows it. It keeps its id, logs and settings when its page is attached again.

pub mod console;
mod emulation;
mod intercept;
pub mod network;
mod screencast;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::{OwnedMutexGuard, watch};

pub use emulation::{Emulation, Geolocation, Screen};
pub use intercept::{Installed, Interceptor, Interceptors, PausedRequest, Verdict};
pub use screencast::{ScreenFrame, Screencast};

use crate::browser::TargetEvent;
use crate::cdp::Cdp;
use crate::page::Page;
use crate::{Code, Error, Event, Input, Result, Session};

const MAX_NOTES: usize = 8;

pub struct Tab {
    pub id: String,
    /// A person's own tab, used only because it was named. It is never closed for them.
    pub is_borrowed: bool,
    pub interceptors: Interceptors,
    pub network: Mutex<network::Log>,
    pub console: Mutex<console::Log>,
    session: Weak<Session>,
    opener: Weak<Tab>,
    place: Mutex<Place>,
    page: Mutex<Option<Arc<Page>>>,
    attaching: tokio::sync::Mutex<()>,
    asked_to_attach: AtomicBool,
    turn: Arc<tokio::sync::Mutex<()>>,
    closed: AtomicBool,
    changed: watch::Sender<()>,
    news: Mutex<News>,
    emulation: Mutex<Emulation>,
    viewers: screencast::Viewers,
}

#[derive(Default)]
struct Place {
    target_id: String,
    url: String,
    title: String,
    /// Where it was when its browser ended, until it has been taken back there.
    bound_for: Option<String>,
}

/// What has happened that the next action's reply should mention.
#[derive(Default)]
pub(crate) struct News {
    pub notes: Vec<String>,
    pub popups: Vec<Weak<Tab>>,
}

impl Tab {
    pub(crate) fn new(
        session: &Arc<Session>,
        id: String,
        target_id: &str,
        opener: Option<&Arc<Self>>,
    ) -> Arc<Self> {
        let capacity = session.service().config().unwrap_or_default().network.buffer_capacity;
        Arc::new(Self {
            is_borrowed: Self::is_borrowed_id(&id),
            id,
            interceptors: Interceptors::default(),
            network: Mutex::new(network::Log::new(capacity)),
            console: Mutex::default(),
            session: Arc::downgrade(session),
            opener: opener.map_or_else(Weak::new, Arc::downgrade),
            place: Mutex::new(Place {
                target_id: target_id.into(),
                url: "about:blank".into(),
                ..Place::default()
            }),
            page: Mutex::default(),
            attaching: Default::default(),
            asked_to_attach: AtomicBool::new(false),
            turn: Arc::default(),
            closed: AtomicBool::new(false),
            changed: watch::Sender::new(()),
            news: Mutex::default(),
            emulation: Mutex::default(),
            viewers: Default::default(),
        })
    }

    /// A person's tab gets its id from Chrome's, so that listing it leaves nothing to remember.
    pub(crate) fn borrowed_id(target_id: &str) -> String {
        format!("u{}", target_id.chars().take(8).collect::<String>().to_lowercase())
    }

    pub(crate) fn is_borrowed_id(id: &str) -> bool {
        id.starts_with('u')
    }

    pub fn session(&self) -> Result<Arc<Session>> {
        self.session.upgrade().ok_or_else(|| self.closed_error())
    }

    pub fn opener(&self) -> Option<Arc<Self>> {
        self.opener.upgrade().filter(|opener| !opener.is_closed())
    }

    /// Chrome's id for it, which changes if the tab has to be reopened.
    pub fn target_id(&self) -> String {
        self.place.lock().target_id.clone()
    }

    pub fn url(&self) -> String {
        self.place.lock().url.clone()
    }

    pub fn title(&self) -> String {
        self.place.lock().title.clone()
    }

    pub(crate) fn has_no_document(&self) -> bool {
        self.attached().is_none_or(|page| page.commits() == 0)
    }

    pub(crate) fn set_place(&self, url: &str, title: &str) {
        let mut place = self.place.lock();
        place.title = title.into();
        // An attached page knows its address sooner, and never gives one that is only pending.
        if !url.is_empty() && self.attached().is_none() {
            place.url = url.into();
        }
    }

    pub(crate) fn set_url(&self, url: &str) {
        let mut place = self.place.lock();
        place.bound_for.take_if(|_| url != "about:blank");
        place.url = url.into();
    }

    pub(crate) fn bound_for(&self) -> Option<String> {
        self.place.lock().bound_for.clone()
    }

    pub(crate) fn set_bound_for(&self, url: Option<String>) {
        self.place.lock().bound_for = url;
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
        page.wake();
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
        let browser = self.session()?.browser()?;
        self.asked_to_attach.store(true, Ordering::Relaxed);
        let attached = browser
            .cdp
            .call::<TargetEvent>(
                "Target.attachToTarget",
                json!({ "targetId": self.target_id(), "flatten": true }),
            )
            .await;
        self.asked_to_attach.store(false, Ordering::Relaxed);
        self.attach(browser.cdp.session(&attached?.session_id.unwrap_or_default()))
    }

    pub(crate) fn is_attaching(&self) -> bool {
        self.asked_to_attach.load(Ordering::Relaxed)
    }

    pub(crate) fn attach(self: &Arc<Self>, cdp: Cdp) -> Result<Arc<Page>> {
        let page = Page::new(self, cdp)?;
        *self.page.lock() = Some(page.clone());
        page.start(self);
        Ok(page)
    }

    /// Points the tab at a blank page of a new browser.
    pub(crate) async fn reopen(self: &Arc<Self>) -> Result<Arc<Page>> {
        let session = self.session()?;
        let browser = session.browser()?;
        let target_id = browser.create_target().await?;
        browser.register(&target_id, self);
        self.lost_browser();
        // An earlier try may have left a page in this browser.
        let earlier = std::mem::replace(&mut self.place.lock().target_id, target_id);
        browser.discard(&earlier);
        self.set_url("about:blank");
        session.save();
        self.first_page().await
    }

    /// The page of a new tab, once its set-up has taken effect. Navigating sooner can miss the first
    /// request, or crash the renderer.
    pub(crate) async fn first_page(self: &Arc<Self>) -> Result<Arc<Page>> {
        let page = self.page().await?;
        page.guarded(page.cdp.ping()).await?;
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
        self.wake_waiters();
    }

    pub(crate) fn destroyed(self: &Arc<Self>) {
        if self.closed.swap(true, Ordering::Relaxed) {
            return;
        }
        if let Ok(session) = self.session() {
            session.remove_tab(self);
            session.service().emit(&Event::TabClosed(self));
        }
        self.lost_browser();
        self.viewers.end();
        if let Some(opener) = self.opener() {
            opener.wake_waiters();
        }
    }

    pub async fn close(self: &Arc<Self>) -> Result<()> {
        self.session()?
            .browser()?
            .cdp
            .run("Target.closeTarget", json!({ "targetId": self.target_id() }))
            .await?;
        // Until Chrome has let go of it, it would be listed as a person's tab.
        let _ = tokio::time::timeout(Duration::from_secs(3), self.until(|| self.is_closed())).await;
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

    /// Waits for a condition on the tab or its page, which is tested again at each of their events.
    pub async fn until(&self, mut holds: impl FnMut() -> bool) {
        let mut changes = self.changed.subscribe();
        while !holds() {
            let _ = changes.changed().await;
        }
    }

    pub(crate) fn wake_waiters(&self) {
        self.changed.send_replace(());
    }

    /// Adds a line to the reply of the running action, or of the next one.
    pub fn note(&self, line: String) {
        let mut news = self.news.lock();
        if news.notes.len() < MAX_NOTES && !news.notes.contains(&line) {
            news.notes.push(line);
        }
        drop(news);
        self.wake_waiters();
    }

    pub(crate) fn opened_popup(&self, popup: &Arc<Self>) {
        self.news.lock().popups.push(Arc::downgrade(popup));
        if let Some(page) = self.attached() {
            page.popup_arrived();
        }
        self.wake_waiters();
    }

    pub(crate) fn take_news(&self) -> News {
        std::mem::take(&mut self.news.lock())
    }

    pub(crate) fn emit_input(self: &Arc<Self>, at: SystemTime, input: &Input) {
        if let Ok(session) = self.session() {
            session.service().emit(&Event::Input { tab: self, at, input });
        }
    }
}
