//! Which of a browser's targets are our tabs. It routes the browser's events to them, and takes in their popups.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Session;
use super::state::Restoration;
use crate::base::{Error, LogFailure, Result};
use crate::browser::downloads::{Download, DownloadEvent};
use crate::browser::{Browser, BrowserListener};
use crate::cdp::target::{self, TargetInfo};
use crate::cdp::{self, Cdp};
use crate::page::Page;
use crate::page::settle::event::ActivityEvent;
use crate::tab::Tab;

#[derive(Default)]
pub(crate) struct TabDirectory {
    /// By Chrome's ids. An entry outlasts its tab until Chrome has closed the target.
    tabs: Mutex<HashMap<String, Weak<Tab>>>,
    /// The session of each running download, which outlasts its tab.
    downloads: Mutex<HashMap<String, Weak<Session>>>,
    /// Set once the browser's document requests are paused for `allowed_domains`.
    pub(super) network_guard: tokio::sync::OnceCell<()>,
    /// Set once the browser has the newest cookies that are known.
    pub(super) cookies_restored: tokio::sync::OnceCell<Restoration>,
}

impl TabDirectory {
    pub fn of(browser: &Browser) -> Result<&Self> {
        let listener: &dyn Any = &**browser.listener();
        listener.downcast_ref().ok_or_else(|| Error::internal("the browser belongs to no session"))
    }

    pub fn tab(&self, target_id: &str) -> Option<Arc<Tab>> {
        self.tabs.lock().get(target_id)?.upgrade()
    }

    /// The tab that shows this frame.
    pub fn tab_of_frame(&self, frame_id: &str) -> Option<Arc<Tab>> {
        self.tab(frame_id).or_else(|| self.tab_whose_page(|page| page.frame(frame_id).is_some()))
    }

    fn all(&self) -> Vec<Arc<Tab>> {
        self.tabs.lock().values().filter_map(Weak::upgrade).collect()
    }

    fn tab_whose_page(&self, test: impl Fn(&Page) -> bool) -> Option<Arc<Tab>> {
        self.all().into_iter().find(|tab| tab.attached().is_some_and(|page| test(&page)))
    }

    pub(super) fn is_ours(&self, browser: &Browser, target_id: &str) -> bool {
        self.tabs.lock().contains_key(target_id) || browser.is_scratch(target_id)
    }

    pub(super) fn register(&self, target_id: String, tab: &Arc<Tab>) {
        self.tabs.lock().insert(target_id, Arc::downgrade(tab));
    }

    /// The target stands for no tab any more, and is nobody else's while Chrome closes it.
    pub(super) fn retire(&self, target_id: &str) {
        self.tabs.lock().get_mut(target_id).into_iter().for_each(|tab| *tab = Weak::new());
    }

    fn unregister(&self, target_id: &str) -> Option<Arc<Tab>> {
        self.tabs.lock().remove(target_id)?.upgrade()
    }

    /// A tab that one of ours opened belongs to the same session.
    fn adopt(&self, browser: &Browser, info: &TargetInfo, held: Option<Cdp>) -> Option<()> {
        if !info.is_tab()
            || self.is_ours(browser, &info.target_id)
            || browser.claim_as_scratch(info)
        {
            return None;
        }
        let opener = match &info.opener_id {
            Some(opener) => self.tab(opener).filter(|opener| opener.attached().is_some()),
            // A link opened with a modifier key has no opener.
            None if info.url != "about:blank" => self.tab_whose_page(Page::expects_popup),
            None => None,
        }?;
        Session::of(&opener)
            .and_then(|session| session.adopt_popup(browser, &opener, info, held))
            .or_log("take in a popup")
    }

    fn on_attached(&self, browser: &Browser, session_id: String, info: &TargetInfo, is_held: bool) {
        let attachment = browser.cdp.session(&session_id);
        let is_wanted = match is_held {
            true => self.adopt(browser, info, Some(attachment.clone())).is_some(),
            // Our own `attachToTarget` is announced this way too.
            false => {
                self.tab(&info.target_id).is_some_and(|tab| tab.is_attaching())
                    || browser.is_scratch(&info.target_id)
            }
        };
        if !is_wanted {
            attachment.post(cdp::runtime::RunIfWaitingForDebugger {});
            browser.cdp.post(target::DetachFromTarget { session_id });
        }
    }

    fn on_download_began(&self, frame_id: &str, download: Download) -> Option<()> {
        let tab = self.tab_of_frame(frame_id)?;
        // A tab that was opened for a download closes at once, so its opener hears of the end.
        let tab = tab.opener().filter(|_| tab.has_no_document()).unwrap_or(tab);
        let (session, id) = (Session::of(&tab).ok()?, download.guid.clone());
        self.downloads.lock().insert(id.clone(), Arc::downgrade(&session));
        session.add_download(Download { target_id: tab.id.clone(), ..download });
        tab.record(ActivityEvent::DownloadBegan { id });
        Some(())
    }
}

impl BrowserListener for TabDirectory {
    fn on_target_event(&self, browser: &Arc<Browser>, event: target::Event) {
        match event {
            target::Event::Created { target_info } => {
                // The first tab has just stopped being the only one.
                if browser.pages_opened() == 2 {
                    self.all().iter().for_each(|tab| tab.keep_painting());
                }
                if !browser.is_owned {
                    self.adopt(browser, &target_info, None);
                }
            }
            target::Event::Attached { session_id, target_info, waiting_for_debugger } => {
                self.on_attached(browser, session_id, &target_info, waiting_for_debugger)
            }
            target::Event::Detached { session_id, .. } => {
                self.all().iter().for_each(|tab| tab.detached(&session_id));
            }
            target::Event::InfoChanged { target_info: info } => {
                self.tab(&info.target_id).inspect(|tab| tab.learn(&info.url, &info.title));
            }
            target::Event::Destroyed { target_id } => {
                self.unregister(&target_id).inspect(Tab::destroyed);
            }
        }
    }

    fn on_download_event(&self, event: DownloadEvent) {
        match event {
            DownloadEvent::Began { frame_id, download } => {
                self.on_download_began(&frame_id, download);
            }
            DownloadEvent::Progressed { guid, bytes } => {
                let session = self.downloads.lock().get(&guid).and_then(Weak::upgrade);
                if let Some(session) = session {
                    session.download_progressed(&guid, bytes);
                }
            }
            DownloadEvent::Ended { guid, bytes, end } => {
                let session =
                    self.downloads.lock().remove(&guid).and_then(|session| session.upgrade());
                if let Some(session) = session {
                    session.download_ended(&guid, bytes, end);
                }
            }
        }
    }
}
