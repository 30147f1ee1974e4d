//! Choosing entries of the logs.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use tabwright_core::tab::network::Exchange;
use tabwright_core::text::{self, UrlGlob};
use tabwright_core::{Call, Error, Result, Tab, mask};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Filters {
    url_glob: Option<String>,
    method: Option<String>,
    /// [lowest, highest]
    status_range: Option<Vec<u16>>,
    /// Such as 30s.
    since: Option<String>,
    status_min: Option<u16>,
    status_max: Option<u16>,
    lookback_ms: Option<u32>,
    /// In any case.
    url_contains: Option<String>,
    /// Only those that ended in a network or CORS error.
    failed: bool,
}

/// The earliest time of interest, in milliseconds since the epoch.
pub fn earliest(since: &str) -> Result<i64> {
    let ago = since
        .trim()
        .parse::<jiff::SignedDuration>()
        .ok()
        .and_then(|ago| jiff::Timestamp::now().checked_sub(ago.abs()).ok());
    let at = ago.or_else(|| since.trim().parse().ok()).ok_or_else(|| {
        Error::invalid(
            "`since` must be a span such as 30s or 5m, or a time such as 2030-01-01T12:00:00Z",
        )
    })?;
    Ok(at.as_millisecond())
}

impl Filters {
    pub fn test<'a>(&'a self, call: &'a Call) -> Result<impl Fn(&Exchange) -> bool + 'a> {
        let glob = self.url_glob.as_deref().map(UrlGlob::new).transpose()?;
        let (least, most) = match self.status_range.as_deref() {
            None => (self.status_min, self.status_max),
            Some(&[least, most] | &[least @ most]) => (Some(least), Some(most)),
            Some(_) => return Err(Error::invalid("`status_range` must be [lowest, highest]")),
        };
        let since = self
            .since
            .clone()
            .or(self.lookback_ms.map(|ms| format!("{ms}ms")))
            .map(|since| earliest(&since))
            .transpose()?;
        Ok(move |entry: &Exchange| {
            let status = entry.response.as_ref().map(|response| response.status);
            // So that a pattern cannot spell out what is not shown.
            let shown = || call.redact(&mask::url(&entry.url)).into_owned();
            (least.or(most).is_none()
                || status.is_some_and(|status| {
                    (least.unwrap_or(0)..=most.unwrap_or(u16::MAX)).contains(&status)
                }))
                && self
                    .method
                    .as_ref()
                    .is_none_or(|method| method.eq_ignore_ascii_case(&entry.method))
                && since.is_none_or(|since| (entry.started * 1000.0) as i64 >= since)
                && (!self.failed || entry.failure.is_some())
                && glob.as_ref().is_none_or(|glob| glob.matches(&shown()))
                && self.url_contains.as_ref().is_none_or(|part| text::mentions(&shown(), part))
        })
    }
}

/// The call's tab, or all of its session's, with their requests.
pub fn exchanges(call: &Call, all_tabs: bool) -> Result<Vec<(Arc<Tab>, Exchange)>> {
    let tabs = if all_tabs { call.session()?.tabs() } else { vec![call.tab()?.clone()] };
    let of_tab = |tab: &Arc<Tab>| {
        let is_pages = |entry: &&Exchange| !crate::sources::is_own_request(entry);
        tab.network
            .lock()
            .entries()
            .filter(is_pages)
            .map(|entry| (tab.clone(), entry.clone()))
            .collect::<Vec<_>>()
    };
    let mut all: Vec<_> = tabs.iter().flat_map(of_tab).collect();
    if all_tabs {
        all.sort_by(|a, b| a.1.started.total_cmp(&b.1.started));
    }
    Ok(all)
}
