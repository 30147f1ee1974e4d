//! How a tab passes its page's events on to whatever holds it, without knowing what that is.

use std::any::Any;
use std::sync::Arc;
use std::time::SystemTime;

use super::network::Exchange;
use super::{Interceptors, Notice, Tab, stealth};
use crate::base::{CallId, Result};
use crate::browser::Browser;
use crate::cdp::{self, Cdp};
use crate::page::{Input, PageEvent, PageOwner};

pub(crate) trait TabOwner: Any + Send + Sync {
    fn browser(&self) -> Result<Arc<Browser>>;

    /// Those that the requests of all its tabs go through first.
    fn interceptors(&self) -> &Interceptors;

    /// It may run in the task that reads from Chrome, and must not block.
    fn on_tab_event(self: Arc<Self>, tab: &Arc<Tab>, event: TabEvent<'_>);
}

pub(crate) enum TabEvent<'a> {
    TargetAttached(&'a Cdp),
    Navigated {
        url: &'a str,
        same_document: bool,
    },
    RequestEnded(&'a Exchange),
    Input {
        call: CallId,
        at: SystemTime,
        input: &'a Input,
    },
    /// A reply has a `Set-Cookie` header.
    CookieSet,
    EmulationChanged,
    Closed,
}

impl PageOwner for Tab {
    fn prepare_target(self: Arc<Self>, cdp: &Cdp, is_page: bool) {
        if let Some(enable) = self.fetch_set_up() {
            cdp.post(enable);
        }
        if self.bypasses_service_workers() {
            cdp.post(cdp::network::SetBypassServiceWorker { bypass: true });
        }
        self.watch_certificates(cdp);
        self.send_emulation(cdp, is_page);
        self.send_throttling(cdp);
        if self.settings.is_stealthy
            && let Ok(browser) = self.browser()
        {
            stealth::hide_automation(&browser, cdp);
        }
        self.tell_owner(TabEvent::TargetAttached(cdp));
    }

    fn emulates_touch(&self) -> bool {
        self.emulation.lock().touch == Some(true)
    }

    fn on_page_event(self: Arc<Self>, event: PageEvent<'_>) {
        match event {
            PageEvent::Network(cdp, event) => {
                if let cdp::network::Event::ResponseHeadersReceived { headers, .. } = &*event
                    && headers.keys().any(|name| name.eq_ignore_ascii_case("set-cookie"))
                {
                    self.tell_owner(TabEvent::CookieSet);
                }
                let ended = self.network.lock().apply(cdp, *event);
                if let Some(exchange) = ended {
                    self.tell_owner(TabEvent::RequestEnded(&exchange));
                }
            }
            PageEvent::Console(cdp, event) => self.console.lock().on_event(cdp, event),
            PageEvent::RequestPaused(cdp, paused, reply)
                if reply.response_status_code.is_some()
                    || reply.response_error_reason.is_some() =>
            {
                drop(tokio::spawn(self.change_reply(cdp.clone(), paused, reply)))
            }
            PageEvent::RequestPaused(cdp, paused, _) => {
                drop(tokio::spawn(self.decide(cdp.clone(), paused)))
            }
            PageEvent::Screencast(cdp, event) => self.on_screencast_frame(cdp, event),
            PageEvent::AuthRequired(cdp, event) => self.answer_challenge(cdp, event),
            PageEvent::BadCertificate(cdp, event) => self.judge_certificate(cdp, event),
            PageEvent::Prompted { prompt, was_dismissed } => {
                self.notify(Notice::Prompt { prompt, was_dismissed })
            }
            PageEvent::DocumentsGone(is_gone) => self.network.lock().abandon(is_gone),
            PageEvent::TraversingHistory => self.console.lock().expect_repeats(),
            PageEvent::AddressLearned(url) => self.set_url(url),
            PageEvent::Navigated { url, same_document } => {
                self.set_url(url);
                self.tell_owner(TabEvent::Navigated { url, same_document });
            }
            PageEvent::ByHand(sighting) => self.pass_on_sighting(sighting),
            PageEvent::Revived => *self.awake_since_use.lock() = None,
            PageEvent::Input { call, at, input } => {
                self.tell_owner(TabEvent::Input { call, at, input })
            }
        }
    }
}
