//! Reading a tab's network log.

use base64::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use tabwright_core::pipeline::drop_nulls;
use tabwright_core::tab::network::{Content, Exchange, Headers};
use tabwright_core::{Call, Code, Error, Reply, Result, Tab, Tool, mask};

use crate::filters::{Filters, exchanges};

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

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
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
            "failed",
        ]),
        Tool::new("get_network_body", "Read the body of a logged reply.", body)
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
    include_request_body: bool,
    full_response: bool,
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
        entry.decoded_body().await.ok().and_then(Content::into_text)
    } else {
        None
    };
    let preview_chars = if args.full_response { usize::MAX } else { PREVIEW_CHARS };
    let ms =
        |seconds: Option<f64>| seconds.map(|seconds| (seconds * 1000.0).round().max(0.0) as u64);
    let mut timing = json!({ "started_ms": ms(Some(entry.started)), "wait_ms": ms(entry.waited), "duration_ms": ms(entry.duration) });
    drop_nulls(&mut timing);
    let mut described = json!({
        "request_id": format!("{}.{}", tab.id, entry.number),
        "url": call.excerpt(&mask::url(&entry.url), 1000),
        "method": entry.method,
        "type": entry.kind,
        "status": entry.response.as_ref().map(|response| response.status),
        "error": entry.failure,
        "pending": entry.is_pending().then_some(true),
        "redirected_to": entry.redirected_to.as_ref().map(|url| call.excerpt(&mask::url(url), 1000)),
        "request_headers": headers(&entry.request_headers),
        "request_body": entry.post_data.as_deref().filter(|_| args.include_request_body).map(|body| call.excerpt(&mask::body(body), 4000)),
        "response_headers": entry.response.as_ref().map(|response| headers(&response.headers)),
        "body_preview": text.filter(|text| !text.is_empty()).map(|text| call.excerpt(&mask::body(&text), preview_chars)),
        "timing": timing,
    });
    drop_nulls(&mut described);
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
    let (_, number) = args.request_id.split_once('.').ok_or_else(missing)?;
    let entry = call
        .tab()?
        .network
        .lock()
        .entries()
        .find(|entry| number.parse() == Ok(entry.number))
        .cloned()
        .ok_or_else(missing)?;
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
