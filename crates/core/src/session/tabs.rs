//! A session's tabs: making them, taking them in, and hearing from them.

use std::collections::HashSet;
use std::sync::{Arc, Weak};

use super::{Event, Session, TabDirectory};
use crate::base::{LogFailure, Result};
use crate::browser::Browser;
use crate::cdp::target::TargetInfo;
use crate::cdp::{self, Cdp};
use crate::tab::{Interceptors, Tab, TabEvent, TabOwner, TabSettings};

const MAX_ABANDONED: usize = 64;

impl Session {
    pub fn tabs(&self) -> Vec<Arc<Tab>> {
        self.tabs.lock().clone()
    }

    pub fn tab(&self, id: &str) -> Option<Arc<Tab>> {
        self.tabs.lock().iter().find(|tab| tab.id == id).cloned()
    }

    /// The tab that any client last switched to or, if that is gone, the newest of our own.
    /// It is where a client starts that has no tab in this session.
    pub fn current_tab(&self) -> Option<Arc<Tab>> {
        let latest = self.arrangement.lock().latest();
        latest
            .and_then(|id| self.tab(&id))
            .or_else(|| self.tabs().into_iter().rfind(|tab| !tab.is_borrowed))
    }

    /// A blank background tab. It does not become anyone's current tab.
    pub async fn new_tab(self: &Arc<Self>) -> Result<Arc<Tab>> {
        let browser = self.browser()?;
        self.new_tab_with(&browser, browser.create_target()).await
    }

    pub(super) async fn new_tab_with(
        self: &Arc<Self>,
        browser: &Browser,
        create_target: impl Future<Output = Result<String>>,
    ) -> Result<Arc<Tab>> {
        let id = self.host.sessions().new_tab_id()?;
        let tab = self.add_tab(browser, self.make_tab(id, &create_target.await?))?;
        tab.first_page().await?;
        Ok(tab)
    }

    /// A tab that is not yet in the session's list.
    pub(super) fn make_tab(self: &Arc<Self>, id: String, target_id: &str) -> Tab {
        let config = self.resources().config().unwrap_or_default();
        let settings = TabSettings {
            refs: self.host.sessions().refs.clone(),
            network_log_capacity: config.network.buffer_capacity,
            invalid_certificates: Arc::new(config.certificates.allow_invalid.clone().into()),
            is_stealthy: self.options.stealth,
        };
        let owner: Weak<Self> = Arc::downgrade(self);
        Tab::new(owner, id, target_id, settings)
    }

    fn add_tab(self: &Arc<Self>, browser: &Browser, tab: Tab) -> Result<Arc<Tab>> {
        let tab = Arc::new(tab);
        TabDirectory::of(browser)?.register(tab.target_id(), &tab);
        self.tabs.lock().push(tab.clone());
        self.save_soon();
        Ok(tab)
    }

    /// The tabs of this browser that belong to no session, with the ids by which they can be named.
    pub async fn peoples_tabs(&self) -> Result<Vec<(String, TargetInfo)>> {
        let browser = self.browser()?;
        let (targets, directory) = (browser.targets().await?, TabDirectory::of(&browser)?);
        // After a take-over, a session that has yet to reconnect has not told the browser of its tabs.
        let sessions = self.host.sessions().all();
        let mut claimed: HashSet<String> =
            sessions.iter().flat_map(|session| session.tabs()).map(|tab| tab.target_id()).collect();
        claimed
            .extend(sessions.iter().flat_map(|session| session.abandoned_targets.lock().clone()));
        let unclaimed = targets.into_iter().filter(|info| {
            !directory.is_ours(&browser, &info.target_id) && !claimed.contains(&info.target_id)
        });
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

    pub(super) async fn borrow_tab(self: &Arc<Self>, id: &str) -> Result<Option<Arc<Tab>>> {
        let Some((id, info)) =
            self.peoples_tabs().await?.into_iter().find(|(known, _)| known == id)
        else {
            return Ok(None);
        };
        let tab = self.add_tab(&*self.browser()?, self.make_tab(id, &info.target_id))?;
        tab.learn(&info.url, &info.title);
        Ok(Some(tab))
    }

    /// `held` is the session in which Chrome keeps the popup paused, if it does.
    pub(super) fn adopt_popup(
        self: &Arc<Self>,
        browser: &Browser,
        opener: &Arc<Tab>,
        info: &TargetInfo,
        held: Option<Cdp>,
    ) -> Result<()> {
        let id = self.host.sessions().spare_tab_id()?;
        self.arrangement.lock().opened(&id, &opener.id);
        let popup = self.add_tab(browser, opener.new_popup(id, &info.target_id))?;
        popup.learn(&info.url, &info.title);
        if let Some(cdp) = held {
            popup.attach(browser, cdp);
        } else {
            let popup = popup.clone();
            tokio::spawn(async move { popup.page().await.or_log("attach to a popup") });
        }
        opener.opened_popup(&popup);
        Ok(())
    }

    /// Points a tab at a blank page of a new browser.
    pub(super) async fn reopen_tab(self: &Arc<Self>, tab: &Arc<Tab>) -> Result<()> {
        let browser = self.browser()?;
        let (target_id, directory) = (browser.create_target().await?, TabDirectory::of(&browser)?);
        directory.register(target_id.clone(), tab);
        // An earlier try, by this daemon or the last, may have left a page in this browser.
        let earlier = tab.move_to_target(target_id);
        directory.retire(&earlier);
        {
            let mut abandoned = self.abandoned_targets.lock();
            abandoned.insert(0, earlier.clone());
            abandoned.truncate(MAX_ABANDONED);
        }
        browser.cdp.post(cdp::target::CloseTarget { target_id: earlier });
        self.save();
        tab.first_page().await.map(drop)
    }
}

impl TabOwner for Session {
    fn browser(&self) -> Result<Arc<Browser>> {
        Session::browser(self)
    }

    fn interceptors(&self) -> &Interceptors {
        &self.interceptors
    }

    fn on_tab_event(self: Arc<Self>, tab: &Arc<Tab>, event: TabEvent<'_>) {
        match event {
            TabEvent::TargetAttached(cdp) => {
                super::network_guard::watch_service_workers(&self, cdp);
                self.host.emit(&Event::TargetAttached { tab, cdp });
            }
            TabEvent::Navigated { url, same_document } => {
                if !same_document {
                    self.save_soon();
                }
                self.host.emit(&Event::Navigated { tab, url, same_document });
            }
            TabEvent::RequestEnded(exchange) => self.host.emit(&Event::Request { tab, exchange }),
            TabEvent::Input { call, at, input } => self.host.input_sent(tab, call, at, input),
            TabEvent::CookieSet => self.server_set_cookie(),
            TabEvent::EmulationChanged => self.save_soon(),
            TabEvent::Closed => {
                self.tabs.lock().retain(|other| other.id != tab.id);
                self.arrangement
                    .lock()
                    .closed(&tab.id, tab.opener().as_ref().map(|opener| opener.id.as_str()));
                self.save_soon();
                self.host.emit(&Event::TabClosed(tab));
            }
        }
    }
}
