//! Finds or opens the tab that an adapter runs in.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::Regex;
use tabwright_core::base::LogFailure;
use tabwright_core::page::{Destination, Readiness, checked_url};
use tabwright_core::{Call, Tab};
use tokio::time::{Instant, timeout_at};

use crate::{Cause, Failure, Manifest, Origin};

const LOAD_TIMEOUT: Duration = Duration::from_secs(2);

static SIGN_IN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^https?://(accounts|auth|id|login|sso)\.|/(log-?in|sign[-_]?in|servicelogin|sso|authorize)\b").expect("a fixed pattern")
});

pub fn is_sign_in(url: &str) -> bool {
    SIGN_IN.is_match(url.split(['?', '#']).next().unwrap_or_default())
}

/// A background tab that is closed when dropped, unless it is kept.
pub struct Scratch(pub Arc<Tab>, bool);

impl Scratch {
    pub async fn new(call: &Call) -> Result<Self, Failure> {
        Ok(Self(call.session()?.new_tab().await?, true))
    }

    /// Takes it to the front page of `origin`, or wherever that leads among `origins`.
    pub async fn go_home(
        &self,
        call: &Call,
        origin: &Origin,
        origins: &[Origin],
        deadline: Instant,
    ) -> Result<Origin, Failure> {
        go(call, &self.0, &format!("{origin}/"), origins, deadline).await
    }

    fn keep(mut self) -> Arc<Tab> {
        self.1 = false;
        self.0.clone()
    }

    /// Closes it now, so that the call's reply never comes before it is gone.
    pub async fn close(self) {
        self.0.close().await.or_log("close an adapter's tab");
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.1 && !self.0.is_closed() {
            let tab = self.0.clone();
            tokio::spawn(async move { tab.close().await });
        }
    }
}

/// A tab on `wanted` that `manifest` runs on, and its exact origin.
pub async fn find_or_open(
    call: &Call,
    wanted: &Origin,
    manifest: &Manifest,
) -> Result<(Arc<Tab>, Origin), Failure> {
    let with_origin = |tab: &Arc<Tab>| {
        Some((tab.clone(), Origin::of(&tab.url()).filter(|at| manifest.runs_on(at))?))
    };
    let fitting = |tab: &Arc<Tab>| with_origin(tab).filter(|(_, at)| wanted.covers(at));
    if let Some(current) = fitting(call.tab()?) {
        return Ok(current);
    }
    let tabs = call.session()?.tabs();
    let found: Vec<_> = tabs.iter().filter(|tab| !tab.is_borrowed).filter_map(fitting).collect();
    match found.first() {
        Some(first) if found.iter().all(|(_, at)| *at == first.1) => return Ok(first.clone()),
        _ if wanted.is_pattern() => {
            return Err(Failure::invalid(format!("{wanted} does not say which site is meant"))
                .hint("Give one exact origin, with no `*`."));
        }
        _ => {}
    }
    // A site that has moved leads to another of the adapter's origins, but never to another tenant of a pattern.
    let mut origins: Vec<_> =
        manifest.origins.iter().filter(|origin| !origin.is_pattern()).cloned().collect();
    origins.push(wanted.clone());
    let scratch = Scratch::new(call).await?;
    let at = scratch.go_home(call, wanted, &origins, call.deadline()).await?;
    Ok(
        match tabs
            .iter()
            .filter(|tab| !tab.is_borrowed)
            .filter_map(with_origin)
            .find(|(_, other)| *other == at)
        {
            Some(earlier) => {
                scratch.close().await;
                earlier
            }
            None => (scratch.keep(), at),
        },
    )
}

/// Loads `url` in a temporary tab, which is closed unless it ends on one of `origins`.
pub async fn go(
    call: &Call,
    tab: &Arc<Tab>,
    url: &str,
    origins: &[Origin],
    deadline: Instant,
) -> Result<Origin, Failure> {
    let arrived = load(call, tab, url, origins, deadline).await;
    if arrived.is_err() {
        tab.close().await.or_log("close an adapter's tab");
    }
    arrived
}

async fn load(
    call: &Call,
    tab: &Arc<Tab>,
    url: &str,
    origins: &[Origin],
    deadline: Instant,
) -> Result<Origin, Failure> {
    let page = tab.page().await?;
    let destination = Destination::Url(checked_url(call.config(), url, "")?);
    let parsed = async {
        tab.navigate(call.progress(), &destination)
            .await
            .map_err(|failure| call.error_for(failure))?;
        tab.until(|| page.readiness() >= Readiness::Parsed || page.interruption().is_some()).await;
        Ok::<_, Failure>(())
    };
    timeout_at(deadline, parsed)
        .await
        .map_err(|_| Failure::new(Cause::Timeout, format!("{url} did not load in time")))??;
    // An app may set up its login as it starts, but one slow picture should not hold up the call.
    let _ = timeout_at(
        deadline.min(Instant::now() + LOAD_TIMEOUT),
        tab.until(|| page.readiness() == Readiness::Loaded),
    )
    .await;
    let landed = tab.url();
    match Origin::of(&landed) {
        Some(at) if origins.contains(&at) => Ok(at),
        Some(at) if is_sign_in(&landed) => {
            Err(Failure::new(Cause::LoginRequired, format!("{url} led to a sign-in page on {at}")))
        }
        at => {
            let at = at.map_or(landed, |at| at.to_string());
            Err(Failure::new(Cause::SiteError, format!("{url} led to {at}"))
                .hint("Navigate to a page of the site, signed in, and call again."))
        }
    }
}
