//! Stops requests that the rules forbid, before they leave.

use std::sync::{Arc, Weak};

use async_trait::async_trait;
use serde_json::{Value, json};
use url::Url;

use super::domains::{LINK_LOCAL_PATTERNS, is_link_local};
use super::{Rules, audit};
use crate::browser::{Browser, TargetEvent, TargetInfo};
use crate::tab::{Interceptor, PausedRequest, Verdict};
use crate::tool::Args;
use crate::{Code, Config, Error, Result, Service, Session, Tab};

const MAX_UNREPORTED: usize = 5;

/// Refuses an address that the session may not open.
pub fn check_url(session: &Session, config: &Config, url: &Url) -> Result<()> {
    if is_link_local(url) && !config.browser.allow_link_local {
        return Err(Error::new(
            Code::PermissionDenied,
            format!(
                "{url} is a link-local address, where a cloud serves this machine's credentials"
            ),
        )
        .hint("The user can allow those with [browser] allow_link_local in config.toml."));
    }
    if session.options.rules.permits_url(url) {
        Ok(())
    } else {
        Err(outside(&session.options.rules, url.as_str()))
    }
}

pub(super) fn outside(rules: &Rules, url: &str) -> Error {
    Error::new(Code::PermissionDenied, format!("blocked {url}: it is outside allowed_domains"))
        .hint(format!("This session may open only {}.", rules.domain_list()))
}

/// A navigation that was stopped, which the next reply tells of.
pub(crate) struct Blocked {
    pub(super) tab: Option<String>,
    pub(super) url: String,
}

fn log_refusal(session: &Session, url: &str) {
    let args = Args::from_iter([("url".into(), url.into())]);
    let _ = audit::record(
        session.service(),
        Some(session),
        "request",
        Some(Code::PermissionDenied),
        &args,
    );
}

/// Pauses the document requests of the whole browser. A tab's own interceptors would come too late for a popup.
pub(super) async fn guard(service: &Arc<Service>, browser: &Arc<Browser>) -> Result<()> {
    let (service, weak) = (Arc::downgrade(service), Arc::downgrade(browser));
    browser.cdp.listen(move |event| {
        if event.method == "Fetch.requestPaused"
            && let (Some(paused), Some(browser)) = (event.parse(), weak.upgrade())
        {
            tokio::spawn(decide(service.clone(), browser, paused));
        }
    });
    browser.cdp.run("Fetch.enable", json!({ "patterns": [{ "resourceType": "Document" }] })).await
}

async fn decide(service: Weak<Service>, browser: Arc<Browser>, paused: PausedRequest) {
    let Some(service) = service.upgrade() else { return };
    let Some((session, tab)) = forbidder(&service, &browser, &paused).await else {
        return browser
            .cdp
            .fire("Fetch.continueRequest", json!({ "requestId": paused.request_id }));
    };
    log_refusal(&session, &paused.request.url);
    {
        let mut blocked = session.blocked.lock();
        blocked.truncate(MAX_UNREPORTED - 1);
        blocked
            .push(Blocked { tab: tab.as_ref().map(|tab| tab.id.clone()), url: paused.request.url });
    }
    // Aborting leaves the tab on its page. Any other reason would replace that with Chrome's error page.
    browser.cdp.fire(
        "Fetch.failRequest",
        json!({ "requestId": paused.request_id, "errorReason": "Aborted" }),
    );
    if let Some(popup) = tab.filter(|tab| tab.opener().is_some() && tab.has_no_document()) {
        let _ = popup.close().await;
    }
}

/// The session whose rules forbid the request, if it is one for a top-level document, and the tab if it is known.
async fn forbidder(
    service: &Service,
    browser: &Arc<Browser>,
    paused: &PausedRequest,
) -> Option<(Arc<Session>, Option<Arc<Tab>>)> {
    let url = Url::parse(&paused.request.url).ok();
    let forbids = |session: &Arc<Session>| match &url {
        // Chrome's own pages, such as its PDF viewer, are no place on the web.
        Some(url) => !url.scheme().starts_with("chrome") && !session.options.rules.permits_url(url),
        None => !session.options.rules.allowed_domains.is_empty(),
    };
    if let Some(tab) = browser.tab(&paused.frame_id) {
        return Some((tab.session().ok().filter(forbids)?, Some(tab)));
    }
    let uses_browser = |session: &Arc<Session>| {
        session.browser().is_ok_and(|theirs| Arc::ptr_eq(&theirs, browser))
    };
    let any = service.sessions.all().into_iter().filter(uses_browser).find(forbids)?;
    // A frame is no target, or one of another kind.
    let target = browser
        .cdp
        .call::<TargetEvent>("Target.getTargetInfo", json!({ "targetId": paused.frame_id }))
        .await;
    let TargetInfo { opener_id, .. } =
        target.ok()?.target_info.filter(|info| info.kind == "page")?;
    match opener_id.and_then(|opener| browser.tab(&opener)) {
        Some(opener) => Some((opener.session().ok().filter(forbids)?, None)),
        // In a person's browser, the other tabs are theirs.
        None => browser.is_owned.then_some((any, None)),
    }
}

/// Fails any request of a tab to a link-local address.
pub(super) struct LinkLocal;

#[async_trait]
impl Interceptor for LinkLocal {
    fn patterns(&self) -> Vec<Value> {
        LINK_LOCAL_PATTERNS.iter().map(|pattern| json!({ "urlPattern": pattern })).collect()
    }

    async fn intercept(&self, tab: &Arc<Tab>, paused: &mut PausedRequest) -> Verdict {
        if !Url::parse(&paused.request.url).is_ok_and(|url| is_link_local(&url)) {
            return Verdict::Pass;
        }
        let Ok(session) = tab.session() else { return Verdict::Fail };
        if session.service().config().is_ok_and(|config| config.browser.allow_link_local) {
            return Verdict::Pass;
        }
        log_refusal(&session, &paused.request.url);
        tab.note(format!("blocked {}: it is a link-local address", paused.request.url));
        Verdict::Fail
    }
}
