//! Reading a tab's network log.

use std::sync::Arc;

use base64::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use tabwright_core::pipeline::drop_nulls;
use tabwright_core::tab::network::{Content, Exchange, Headers};
use tabwright_core::{Call, Code, Error, Reply, Result, Tab, Tool, mask};

use crate::filters::{Filters, exchanges};
use crate::search::Search;
use crate::sources::Sources;
use crate::timing::Phases;
use crate::watch::{TabWatch, Watches};

pub const MAX_REQUEST_BYTES: u64 = 1 << 20;
const SHOWN_MESSAGES: usize = 50;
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

pub fn tools(watches: &Arc<Watches>) -> Vec<Tool> {
    vec![
        Tool::of(
            watches,
            "get_network_log",
            "List the tab's requests, newest first, with credentials masked.",
            network,
        )
        .beside_tab()
        .read_only()
        .paged()
        .alias("url_pattern", "url_glob")
        .unlisted(&[
            "filters",
            "status_min",
            "status_max",
            "lookback_ms",
            "full_response",
            "url_contains",
        ]),
        Tool::of(
            watches,
            "get_network_body",
            "Read a logged reply's body, or a WebSocket's or event stream's messages.",
            body,
        )
        .reads_from_tab(|args| Some(args.get("request_id")?.as_str()?.split_once('.')?.0))
        .read_only()
        .paged(),
    ]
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
    /// Text in a body or message.
    search: Option<String>,
    include_request_body: bool,
    full_response: bool,
}

async fn network(watches: Arc<Watches>, call: Call, args: Network) -> Result<Reply> {
    // A person's tab is attached, and starts its log, when it is first used.
    call.page().await?;
    let mut found = exchanges(&call, args.all_tabs)?;
    for filters in [&args.flat, &args.filters] {
        let passes = filters.test(&call)?;
        found.retain(|(_, entry)| passes(entry));
    }
    let mut search = args.search.as_deref().map(Search::new).transpose()?;
    let mut matches = Vec::new();
    for (tab, entry) in found.iter().rev() {
        match &mut search {
            Some(search) => matches.extend(
                search
                    .first_match(&call, &watches.of(tab), entry)
                    .await
                    .map(|found| (tab, entry, Some(found))),
            ),
            None => matches.push((tab, entry, None)),
        }
    }
    if let Some(count) = search.map(|search| search.unsearched).filter(|count| *count > 0) {
        call.warn(format!("Bodies that were not searched, as they are over 4 MiB or Chrome no longer has them: {count}."));
    }
    let total = matches.len();
    matches.truncate(args.limit.unwrap_or(50));
    let described =
        matches.iter().map(|(tab, entry, _)| describe(&call, tab, watches.of(tab), entry, &args));
    let mut described = futures::future::join_all(described.collect::<Vec<_>>()).await;
    let initiators = initiators(&call, &watches, &matches).await;
    for ((entry, (.., found)), initiator) in described.iter_mut().zip(matches).zip(initiators) {
        (entry["initiator"], entry["match"]) = (initiator.into(), found.into());
        drop_nulls(entry);
    }
    Ok(Reply::page_data(described).meta("_total", total))
}

/// The line that made each request. Only a script's own requests are worth reading a source map for.
async fn initiators(
    call: &Call,
    watches: &Watches,
    shown: &[(&Arc<Tab>, &Exchange, Option<String>)],
) -> Vec<Option<String>> {
    let mut lines = Vec::new();
    for run in shown.chunk_by(|one, next| one.0.id == next.0.id) {
        let tab = run[0].0;
        let by_script =
            run.iter().filter(|(_, entry, _)| entry.is_from_script() || is_stream(entry));
        let places: Vec<_> =
            by_script.flat_map(|(_, entry, _)| entry.initiator().to_vec()).collect();
        let sources = Sources::look_up(call, tab, &watches.of(tab), places).await;
        let line = |entry: &Exchange| {
            Some(call.excerpt(
                &sources.file_and_line(sources.culprit(entry.initiator())?, &entry.page_url),
                300,
            ))
        };
        lines.extend(run.iter().map(|(_, entry, _)| line(entry)));
    }
    lines
}

fn is_stream(entry: &Exchange) -> bool {
    ["WebSocket", "EventSource"].contains(&entry.kind.as_str())
}

fn timing(entry: &Exchange) -> Value {
    let phases = Phases::of(entry);
    let mut lengths = json!(phases);
    lengths.as_object_mut().into_iter().for_each(|lengths| lengths.retain(|_, ms| *ms != 0));
    let mut timing = json!({
        "started_ms": (entry.started * 1000.0).round() as u64,
        "wait_ms": entry.waited.map(|_| phases.until_headers()),
        "duration_ms": entry.duration.map(|_| phases.total()),
        "phases": entry.phase_starts().map(|_| lengths),
    });
    drop_nulls(&mut timing);
    timing
}

async fn describe(
    call: &Call,
    tab: &Tab,
    watch: Arc<TabWatch>,
    entry: &Exchange,
    args: &Network,
) -> Value {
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
        entry.decoded_body().await.ok().and_then(Content::into_text)
    } else {
        None
    };
    let preview_chars = if args.full_response { usize::MAX } else { PREVIEW_CHARS };
    let sent =
        if args.include_request_body { entry.request_body(MAX_REQUEST_BYTES).await } else { None };
    json!({
        "request_id": format!("{}.{}", tab.id, entry.number),
        "url": call.excerpt(&mask::url(&entry.url), 1000),
        "method": entry.method,
        "type": entry.kind,
        "status": entry.response.as_ref().map(|response| response.status),
        "error": entry.failure,
        "cors_error": entry.cors_error(),
        "step": watch.steps.lock().cause_of(entry.number),
        "messages": watch.messages.lock().count(entry.chrome_id()),
        "pending": entry.is_pending().then_some(true),
        "redirected_to": entry.redirected_to.as_ref().map(|url| call.excerpt(&mask::url(url), 1000)),
        "request_headers": headers(&entry.request_headers),
        "request_body": sent.map(|body| call.excerpt(&mask::body(&body), 4000)),
        "response_headers": entry.response.as_ref().map(|response| headers(&response.headers)),
        "body_preview": text.filter(|text| !text.is_empty()).map(|text| call.excerpt(&mask::body(&text), preview_chars)),
        "timing": timing(entry),
    })
}

#[derive(Deserialize, JsonSchema)]
struct Body {
    request_id: String,
    /// Of the latest messages. Default 50.
    limit: Option<usize>,
}

async fn body(watches: Arc<Watches>, call: Call, args: Body) -> Result<Reply> {
    let missing = || {
        Error::new(Code::NotFound, format!("there is no request {}", args.request_id))
            .hint("Use a request_id from get_network_log.")
    };
    let (_, number) = args.request_id.split_once('.').ok_or_else(missing)?;
    let entry = call
        .tab()?
        .network
        .lock()
        .entries()
        .find(|entry| number.parse() == Ok(entry.number))
        .cloned()
        .ok_or_else(missing)?;
    if is_stream(&entry) {
        let watch = watches.of(call.tab()?);
        let messages = watch.messages.lock().of(entry.chrome_id());
        let total = watch.messages.lock().count(entry.chrome_id());
        let latest =
            &messages[messages.len().saturating_sub(args.limit.unwrap_or(SHOWN_MESSAGES))..];
        return Ok(Reply::page_data(
            latest.iter().map(|message| message.describe(&call)).collect::<Value>(),
        )
        .meta("_total", total.unwrap_or(0)));
    }
    let is_events =
        entry.response.as_ref().is_some_and(|response| response.mime_type == "text/event-stream");
    if is_events && let Some(text) = entry.body_so_far().await {
        return Ok(Reply::page_data(mask::body(&text)).meta("_note", "The stream is still open."));
    }
    let reply = match entry.decoded_body().await? {
        Content::Text(text) => Reply::page_data(mask::body(&text)),
        Content::Bytes(_) if call.session()?.options.rules.anonymize => {
            let why = "the body is not text in the charset that it declares, so it cannot be searched for personal data";
            return Err(Error::new(Code::PermissionDenied, why)
                .hint("Read what the page shows of it instead."));
        }
        Content::Bytes(bytes) => {
            Reply::page_data(BASE64_STANDARD.encode(bytes)).meta("_encoding", "base64")
        }
    };
    Ok(reply.meta("_mime_type", entry.response.map(|response| response.mime_type)))
}
