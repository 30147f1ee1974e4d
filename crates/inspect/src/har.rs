//! The network log as a HAR 1.2 file.

use std::sync::Arc;

use base64::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use tabwright_core::pipeline::drop_nulls;
use tabwright_core::tab::network::{Content, Exchange, Headers, Response};
use tabwright_core::{Behavior, Call, Code, Error, Reply, Result, Tool, mask};

use crate::filters::{Filters, exchanges};
use crate::network::MAX_REQUEST_BYTES;
use crate::timing::Phases;
use crate::watch::{TabWatch, Watches};

pub fn tool(watches: &Arc<Watches>) -> Tool {
    Tool::of(
        watches,
        "export_har",
        "Write the network log to a HAR file, with credentials masked.",
        export,
    )
    .beside_tab()
    .declares(Behavior::UsesFiles)
    .unlisted(&["filters", "limit", "strict"])
    .positional(&["path"])
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Export {
    /// Default network.har.
    path: Option<String>,
    /// Default true.
    with_bodies: Option<bool>,
    all_tabs: bool,
    filters: Filters,
    /// Only the latest so many.
    limit: Option<usize>,
    /// Fail rather than leave a body out.
    strict: bool,
}

async fn export(watches: Arc<Watches>, call: Call, args: Export) -> Result<Reply> {
    let path = args.path.as_deref().unwrap_or("network.har");
    call.files()?.check_output(path, &["har"])?;
    let mut exchanges = exchanges(&call, args.all_tabs)?;
    let passes = args.filters.test(&call)?;
    exchanges.retain(|(_, exchange)| passes(exchange));
    exchanges.drain(..exchanges.len().saturating_sub(args.limit.unwrap_or(usize::MAX)));
    let entries = exchanges
        .iter()
        .map(|(tab, exchange)| {
            entry(&call, watches.of(tab), exchange, args.with_bodies != Some(false))
        })
        .collect::<Vec<_>>();
    let entries = futures::future::join_all(entries).await;
    let lacks_body = |entry: &&Value| entry["response"]["content"]["comment"].is_string();
    if let Some(entry) = entries.iter().find(lacks_body).filter(|_| args.strict) {
        let why = format!("the body of {} cannot be had", entry["request"]["url"]);
        return Err(Error::new(Code::PartialSuccessDisallowed, why)
            .hint("Allow missing bodies (--best-effort-bodies), or filter that request out."));
    }
    let creator = json!({ "name": "tabwright", "version": env!("CARGO_PKG_VERSION") });
    let har = json!({ "log": { "version": "1.2", "creator": creator, "entries": entries } });
    Ok(Reply::data(
        json!({ "path": call.files()?.write(path, har.to_string().as_bytes())?.to_string_lossy(), "entries": exchanges.len() }),
    ))
}

/// A file is not a reply, so the pipeline does not redact it. Every piece of the page's text goes through `clean`.
async fn entry(call: &Call, watch: Arc<TabWatch>, exchange: &Exchange, with_body: bool) -> Value {
    let session = call.known_session();
    let clean = |text: &str| call.service().redact(session.as_deref(), text).into_owned();
    let pair = |name: &str, value: &str| json!({ "name": clean(name), "value": clean(value) });
    let headers = |headers: &Headers| -> Value {
        headers
            .iter()
            .flat_map(|(name, values)| {
                values.lines().map(|value| pair(name, &mask::header(name, value)))
            })
            .collect()
    };
    let no_reply = Response::default();
    let (url, response) =
        (mask::url(&exchange.url), exchange.response.as_ref().unwrap_or(&no_reply));
    let query: Value = url::Url::parse(&url)
        .iter()
        .flat_map(url::Url::query_pairs)
        .map(|(name, value)| pair(&name, &value))
        .collect();
    let version = if response.protocol.is_empty() {
        "HTTP/1.1".into()
    } else {
        response.protocol.to_uppercase()
    };

    let sent = exchange.request_body(MAX_REQUEST_BYTES).await;
    let mut request = json!({
        "method": clean(&exchange.method), "url": as_uri(&clean(&url)), "httpVersion": version, "cookies": [], "headers": headers(&exchange.request_headers),
        "queryString": query, "headersSize": -1, "bodySize": sent.as_ref().map_or(0, String::len),
    });
    if let Some(body) = sent.as_ref().filter(|_| with_body) {
        let kind = exchange.request_headers.get("content-type").map_or("", String::as_str);
        request["postData"] = json!({ "mimeType": clean(kind), "text": clean(&mask::body(body)) });
    }
    let mut content = json!({ "size": exchange.size, "mimeType": clean(&response.mime_type) });
    // Personal data cannot be looked for in bytes that are not text.
    let is_anonymized = session.as_ref().is_some_and(|session| session.options.rules.anonymize);
    let is_clean =
        |bytes: &[u8]| matches!(String::from_utf8_lossy(bytes), text if clean(&text) == text);
    match if with_body { exchange.decoded_body().await.ok() } else { None } {
        Some(Content::Text(text)) => content["text"] = clean(&mask::body(&text)).into(),
        Some(Content::Bytes(bytes)) if !is_anonymized && is_clean(&bytes) => {
            (content["text"], content["encoding"]) =
                (BASE64_STANDARD.encode(bytes).into(), "base64".into());
        }
        _ if with_body && exchange.size > 0 => {
            content["comment"] = "The body is left out, or Chrome no longer has it.".into()
        }
        _ => {}
    }
    let phases = Phases::of(exchange);
    let messages = watch.messages.lock().of(exchange.chrome_id());
    let frames: Vec<_> = messages
        .iter()
        .filter(|_| with_body && exchange.kind == "WebSocket")
        .filter_map(|message| message.as_har(clean))
        .collect();
    let initiator = exchange.initiator().first().map(|place| json!({ "type": "script", "url": clean(&mask::url(&place.url)), "lineNumber": place.line.saturating_sub(1) }));
    let started =
        jiff::Timestamp::from_millisecond((exchange.started * 1000.0) as i64).unwrap_or_default();
    let mut entry = json!({
        "startedDateTime": format!("{started:.3}"),
        "time": phases.total(),
        "request": request,
        "response": {
            "status": response.status, "statusText": clean(&response.status_text), "httpVersion": version, "cookies": [],
            "headers": headers(&response.headers), "content": content, "headersSize": -1, "bodySize": -1,
            "redirectURL": exchange.redirected_to.as_ref().map_or(String::new(), |url| clean(&mask::url(url))),
        },
        "cache": {},
        "timings": phases,
        "_resourceType": exchange.kind.to_lowercase(),
        "_initiator": initiator,
        "_webSocketMessages": Some(frames).filter(|frames| !frames.is_empty()),
        "_error": exchange.failure,
    });
    drop_nulls(&mut entry);
    entry
}

/// Chrome leaves characters in a query that a strict URI may not have, and redaction adds brackets.
fn as_uri(url: &str) -> String {
    let path_start = url.match_indices('/').nth(2).map_or(url.len(), |(at, _)| at);
    let (origin, rest) = url.split_at(path_start);
    let bytes = rest.as_bytes();
    let escape = |(at, byte): (usize, &u8)| {
        let is_escape = *byte == b'%'
            && bytes
                .get(at + 1..at + 3)
                .is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        match byte.is_ascii_alphanumeric() || b"-._~:/?#@!$&'()*+,;=".contains(byte) || is_escape {
            true => char::from(*byte).to_string(),
            false => format!("%{byte:02X}"),
        }
    };
    origin.to_owned() + &bytes.iter().enumerate().map(escape).collect::<String>()
}
