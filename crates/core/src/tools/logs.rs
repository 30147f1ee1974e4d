//! Reading a tab's network and console logs.

use std::sync::Arc;

use base64::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::browser::Capability;
use crate::tab::network::{Exchange, Headers};
use crate::text::{self, UrlGlob};
use crate::tool::NoArgs;
use crate::{Call, Code, Error, Reply, Result, Tab, Tool, mask};

const PREVIEW_CHARS: usize = 300;
const PREVIEWED_BYTES: u64 = 256 * 1024;
/// The same on every request. A HAR has them.
const BOILERPLATE: [&str; 12] = [
    "accept-encoding",
    "accept-language",
    "connection",
    "content-length",
    "date",
    "host",
    "keep-alive",
    "priority",
    "transfer-encoding",
    "upgrade-insecure-requests",
    "user-agent",
    "vary",
];

pub(super) fn tools() -> Vec<Tool> {
    let reads = |tool: Tool| tool.beside_tab().read_only().paged();
    vec![
        reads(Tool::new(
            "get_network_log",
            "List the tab's requests, newest first, with credentials masked.",
            network,
        ))
        .alias("url_pattern", "url_glob")
        .unlisted(&[
            "filters",
            "status_min",
            "status_max",
            "lookback_ms",
            "full_response",
            "url_contains",
            "failed",
        ]),
        Tool::new("get_network_body", "Read the body of a logged reply.", body).read_only().paged(),
        reads(Tool::new("get_console_log", "List console messages and uncaught errors.", console)),
        Tool::new("list_downloads", "List the session's downloads and where they went.", downloads)
            .in_session()
            .read_only()
            .paged(),
        Tool::new("clear_log", "Empty the tab's network or console log.", clear)
            .beside_tab()
            .destructive()
            .user_only(),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Filters {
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
    /// Only requests that ended in a network error.
    failed: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Network {
    #[serde(flatten)]
    flat: Filters,
    filters: Filters,
    /// Default 50.
    limit: Option<usize>,
    all_tabs: bool,
    include_request_body: bool,
    full_response: bool,
}

/// The earliest time of interest, in milliseconds since the epoch.
fn earliest(since: &str) -> Result<i64> {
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
pub(super) fn exchanges(call: &Call, all_tabs: bool) -> Result<Vec<(Arc<Tab>, Exchange)>> {
    let tabs = if all_tabs { call.session()?.tabs() } else { vec![call.tab()?.clone()] };
    let of_tab = |tab: &Arc<Tab>| {
        tab.network.lock().entries().map(|entry| (tab.clone(), entry.clone())).collect::<Vec<_>>()
    };
    let mut all: Vec<_> = tabs.iter().flat_map(of_tab).collect();
    if all_tabs {
        all.sort_by(|a, b| a.1.started.total_cmp(&b.1.started));
    }
    Ok(all)
}

async fn network(call: Call, args: Network) -> Result<Reply> {
    // A person's tab is attached, and starts its log, when it is first used.
    call.page().await?;
    let mut found = exchanges(&call, args.all_tabs)?;
    for filters in [&args.flat, &args.filters] {
        let passes = filters.test(&call)?;
        found.retain(|(_, entry)| passes(entry));
    }
    let shown = found
        .iter()
        .rev()
        .take(args.limit.unwrap_or(50))
        .map(|(tab, entry)| describe(&call, tab, entry, &args))
        .collect::<Vec<_>>();
    Ok(Reply::page_data(futures::future::join_all(shown).await).meta("_total", found.len()))
}

async fn describe(call: &Call, tab: &Tab, entry: &Exchange, args: &Network) -> Value {
    let headers = |headers: &Headers| -> Value {
        let telling = headers
            .iter()
            .filter(|(name, _)| !name.starts_with("sec-") && !BOILERPLATE.contains(&name.as_str()));
        telling
            .map(|(name, value)| (name.clone(), call.excerpt(&mask::header(name, value), 300)))
            .collect()
    };
    let is_previewed =
        args.full_response || (entry.is_from_script() && entry.size <= PREVIEWED_BYTES);
    let text = if is_previewed {
        entry.body().await.ok().and_then(|body| String::from_utf8(body).ok())
    } else {
        None
    };
    let preview_chars = if args.full_response { usize::MAX } else { PREVIEW_CHARS };
    let ms =
        |seconds: Option<f64>| seconds.map(|seconds| (seconds * 1000.0).round().max(0.0) as u64);
    let mut timing = json!({ "started_ms": ms(Some(entry.started)), "wait_ms": ms(entry.waited), "duration_ms": ms(entry.duration) });
    super::drop_nulls(&mut timing);
    let mut described = json!({
        "request_id": format!("{}.{}", tab.id, entry.number),
        "url": call.excerpt(&mask::url(&entry.url), 1000),
        "method": entry.method,
        "type": entry.kind,
        "status": entry.response.as_ref().map(|response| response.status),
        "error": entry.failure,
        "pending": (!entry.is_over && entry.response.is_none()).then_some(true),
        "redirected_to": entry.redirected_to.as_ref().map(|url| call.excerpt(&mask::url(url), 1000)),
        "request_headers": headers(&entry.request_headers),
        "request_body": entry.post_data.as_deref().filter(|_| args.include_request_body).map(|body| call.excerpt(&mask::body(body), 4000)),
        "response_headers": entry.response.as_ref().map(|response| headers(&response.headers)),
        "body_preview": text.filter(|text| !text.is_empty()).map(|text| call.excerpt(&mask::body(&text), preview_chars)),
        "timing": timing,
    });
    super::drop_nulls(&mut described);
    described
}

#[derive(Deserialize, JsonSchema)]
struct Body {
    request_id: String,
}

async fn body(call: Call, args: Body) -> Result<Reply> {
    let missing = || {
        Error::new(Code::NotFound, format!("there is no request {}", args.request_id))
            .hint("Use a request_id from get_network_log.")
    };
    let (tab, number) = args.request_id.split_once('.').ok_or_else(missing)?;
    let tab = call.service().sessions.find_tab(tab, None).await?;
    call.enter(&tab.session()?);
    let entry = tab
        .network
        .lock()
        .entries()
        .find(|entry| number.parse() == Ok(entry.number))
        .cloned()
        .ok_or_else(missing)?;
    let reply = match String::from_utf8(entry.body().await?) {
        Ok(text) => Reply::page_data(mask::body(&text)),
        Err(binary) => {
            Reply::page_data(BASE64_STANDARD.encode(binary.as_bytes())).meta("_encoding", "base64")
        }
    };
    Ok(reply.meta("_mime_type", entry.response.map(|response| response.mime_type)))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Console {
    /// Such as 30s.
    since: Option<String>,
    /// Of error, warn, info, log, debug.
    level: Vec<String>,
    /// Default 50.
    limit: Option<usize>,
}

async fn console(call: Call, args: Console) -> Result<Reply> {
    call.page().await?;
    let since = args.since.as_deref().map(earliest).transpose()?.unwrap_or(i64::MIN);
    let levels: Vec<String> = args
        .level
        .iter()
        .flat_map(|list| list.split(','))
        .map(|level| level.trim().to_lowercase().replace("warning", "warn"))
        .collect();
    if let Some(unknown) = levels
        .iter()
        .find(|level| !["error", "warn", "info", "log", "debug"].contains(&level.as_str()))
    {
        return Err(Error::invalid(format!("`{unknown}` is not a level"))
            .hint("Use error, warn, info, log or debug."));
    }
    let mut entries: Vec<_> = call.tab()?.console.lock().entries().cloned().collect();
    entries.retain(|entry| {
        entry.timestamp_ms >= since
            && (levels.is_empty() || levels.iter().any(|level| level == entry.level))
    });
    let total = entries.len();
    entries.drain(..total.saturating_sub(args.limit.unwrap_or(50)));
    for entry in &mut entries {
        (entry.text, entry.source) =
            (call.excerpt(&entry.text, 2000), call.excerpt(&mask::url(&entry.source), 300));
    }
    Ok(Reply::page_data(entries).meta("_total", total))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Log {
    Network,
    Console,
}

#[derive(Deserialize, JsonSchema)]
struct Clear {
    log: Log,
}

async fn clear(call: Call, args: Clear) -> Result<Reply> {
    let tab = call.tab()?;
    let cleared = match args.log {
        Log::Network => {
            let mut log = tab.network.lock();
            (log.entries().count(), log.clear()).0
        }
        Log::Console => {
            let mut log = tab.console.lock();
            (log.entries().count(), log.clear()).0
        }
    };
    Ok(Reply::data(json!({ "cleared": cleared })))
}

async fn downloads(call: Call, _: NoArgs) -> Result<Reply> {
    call.session()?.require(Capability::Downloads)?;
    let mut list = call.session()?.downloads.lock().clone();
    list.iter_mut()
        .for_each(|download| download.url = call.excerpt(&mask::url(&download.url), 300));
    Ok(Reply::page_data(list))
}
