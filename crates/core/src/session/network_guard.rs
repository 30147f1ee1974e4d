//! Stops requests that the rules forbid, before they leave.

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use serde_json::{Value, json};
use url::Url;

use super::{Session, SessionHost, Sessions, TabDirectory};
use crate::base::audit::{self, Auditor};
use crate::base::config::domains::{LINK_LOCAL_PATTERNS, is_link_local};
use crate::base::{Code, Error, LogFailure, Result};
use crate::browser::{Browser, TargetInfo};
use crate::cdp::{Cdp, fetch, service_worker, target};
use crate::tab::{Interceptor, Notice, PausedRequest, Tab, Verdict};

const MAX_UNREPORTED: usize = 5;

/// A navigation that was stopped, which the next reply tells of.
pub(crate) struct BlockedNavigation {
    pub tab: Option<String>,
    pub url: String,
}

impl Session {
    pub(crate) fn take_blocked_navigations(&self) -> Vec<BlockedNavigation> {
        std::mem::take(&mut self.blocked.lock())
    }

    fn log_refusal(&self, url: &str) {
        let redact = |text: &str| self.host.redactors().redact(Some(self), text).into_owned();
        let auditor = Auditor {
            home: &self.resources().home,
            session: Some(&self.id),
            profile: Some(&self.profile),
            redact: &redact,
        };
        let args = serde_json::Map::from_iter([("url".into(), url.into())]);
        // `record` logs its own failure.
        let _ = audit::record(auditor, "request", Some(Code::PermissionDenied), &args);
    }
}

/// Pauses the document requests of the whole browser. A tab's own interceptors would come too late for a popup.
pub(super) async fn enforce_allowed_domains(session: &Session) -> Result<()> {
    if session.options.rules.allowed_domains.is_empty() {
        return Ok(());
    }
    let browser = session.browser()?;
    let pause_documents = || async {
        let (host, weak) = (session.host.clone(), Arc::downgrade(&browser));
        browser.cdp.listen(move |event| {
            if let (Some(paused), Some(browser)) = (event.decode(), weak.upgrade()) {
                tokio::spawn(decide(host.clone(), browser, paused));
            }
        });
        let patterns = Some(vec![json!({ "resourceType": "Document" })]);
        browser.cdp.send(fetch::Enable { patterns, handle_auth_requests: false }).await.map(drop)
    };
    let guarded = TabDirectory::of(&browser)?.network_guard.get_or_try_init(pause_documents).await;
    guarded.copied().map_err(|error| match error.code {
        Code::CdpError => Error::new(
            Code::Unsupported,
            format!("this browser cannot enforce allowed_domains: {error}"),
        )
        .hint("Use open_session on a profile that tabwright launches."),
        _ => error,
    })
}

/// A service worker can show its site with no request that we could stop. So once the profile has one of a site that
/// is not allowed, the session's tabs do without any.
pub(super) fn watch_service_workers(session: &Arc<Session>, cdp: &Cdp) {
    static BYPASS: LazyLock<Arc<dyn Interceptor>> =
        LazyLock::new(|| Arc::new(BypassServiceWorkers));
    if session.options.rules.allowed_domains.is_empty() {
        return;
    }
    let weak = Arc::downgrade(session);
    cdp.listen(move |event| {
        let Some(service_worker::Event::RegistrationsUpdated { registrations }) = event.decode()
        else {
            return;
        };
        let Some(session) = weak.upgrade() else { return };
        let is_outside = |scope: Url| {
            scope.scheme().starts_with("http") && !session.options.rules.permits_url(&scope)
        };
        if registrations
            .iter()
            .any(|each| !each.is_deleted && Url::parse(&each.scope).is_ok_and(is_outside))
        {
            session.interceptors.remove(&BYPASS);
            session.interceptors.add(BYPASS.clone());
            for tab in session.tabs() {
                tokio::spawn(async move {
                    tab.apply_interceptors().await.or_log("bypass service workers")
                });
            }
        }
    });
    cdp.post(service_worker::Enable {});
}

struct BypassServiceWorkers;

#[async_trait]
impl Interceptor for BypassServiceWorkers {
    fn patterns(&self) -> Vec<Value> {
        Vec::new()
    }

    fn bypasses_service_workers(&self) -> bool {
        true
    }

    async fn intercept(&self, _: &Arc<Tab>, _: &mut PausedRequest) -> Verdict {
        Verdict::Pass
    }
}

pub(super) fn block_link_local(session: &Session) {
    static LINK_LOCAL: LazyLock<Arc<dyn Interceptor>> = LazyLock::new(|| Arc::new(LinkLocal));
    session.interceptors.remove(&LINK_LOCAL);
    session.interceptors.add(LINK_LOCAL.clone());
}

async fn decide(host: Arc<dyn SessionHost>, browser: Arc<Browser>, paused: PausedRequest) {
    let request_id = paused.request_id.clone();
    let Some((session, tab)) = forbidder(host.sessions(), &browser, &paused).await else {
        return browser.cdp.post(fetch::ContinueRequest { request_id, ..Default::default() });
    };
    session.log_refusal(&paused.request.url);
    {
        let mut blocked = session.blocked.lock();
        blocked.truncate(MAX_UNREPORTED - 1);
        blocked.push(BlockedNavigation {
            tab: tab.as_ref().map(|tab| tab.id.clone()),
            url: paused.request.url,
        });
    }
    // Aborting leaves the tab on its page. Any other reason would replace that with Chrome's error page.
    browser.cdp.post(fetch::FailRequest { request_id, error_reason: "Aborted" });
    if let Some(popup) = tab.filter(|tab| tab.opener().is_some() && tab.has_no_document()) {
        popup.close().await.or_log("close a blocked popup");
    }
}

/// The session whose rules forbid the request, if it is one for a top-level document, and the tab if it is known.
async fn forbidder(
    sessions: &Sessions,
    browser: &Arc<Browser>,
    paused: &PausedRequest,
) -> Option<(Arc<Session>, Option<Arc<Tab>>)> {
    let directory = TabDirectory::of(browser).ok()?;
    let url = Url::parse(&paused.request.url).ok();
    let forbids = |session: &Arc<Session>| match &url {
        // Chrome's own pages, such as its PDF viewer, are no place on the web.
        Some(url) => !url.scheme().starts_with("chrome") && !session.options.rules.permits_url(url),
        None => !session.options.rules.allowed_domains.is_empty(),
    };
    if let Some(tab) = directory.tab(&paused.frame_id) {
        return Some((Session::of(&tab).ok().filter(forbids)?, Some(tab)));
    }
    let uses_browser = |session: &Arc<Session>| {
        session.browser().is_ok_and(|theirs| Arc::ptr_eq(&theirs, browser))
    };
    let any = sessions.all().into_iter().filter(uses_browser).find(forbids)?;
    // A frame is no target, or one of another kind.
    let target =
        browser.cdp.send(target::GetTargetInfo { target_id: paused.frame_id.clone() }).await;
    let TargetInfo { opener_id, .. } =
        Some(target.ok()?.target_info).filter(|info| info.kind == "page")?;
    match opener_id.and_then(|opener| directory.tab(&opener)) {
        Some(opener) => Some((Session::of(&opener).ok().filter(forbids)?, None)),
        // In a person's browser, the other tabs are theirs.
        None => browser.is_owned.then_some((any, None)),
    }
}

/// Fails any request of a tab to a link-local address.
struct LinkLocal;

#[async_trait]
impl Interceptor for LinkLocal {
    fn patterns(&self) -> Vec<Value> {
        LINK_LOCAL_PATTERNS.iter().map(|pattern| json!({ "urlPattern": pattern })).collect()
    }

    async fn intercept(&self, tab: &Arc<Tab>, paused: &mut PausedRequest) -> Verdict {
        if !Url::parse(&paused.request.url).is_ok_and(|url| is_link_local(&url)) {
            return Verdict::Pass;
        }
        let Ok(session) = Session::of(tab) else { return Verdict::Fail };
        if session.resources().config().is_ok_and(|config| config.browser.allow_link_local) {
            return Verdict::Pass;
        }
        session.log_refusal(&paused.request.url);
        tab.notify(Notice::LinkLocalBlocked { url: paused.request.url.clone() });
        Verdict::Fail
    }
}
