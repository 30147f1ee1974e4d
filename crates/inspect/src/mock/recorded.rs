//! The replies of a HAR file, for a rule that plays them again.

use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabwright_core::tab::PausedRequest;
use tabwright_core::text::{self, UrlGlob};
use tabwright_core::{Call, Code, Error, Result, mask};

const MAX_BYTES: u64 = 32 << 20;
/// The first three describe the bytes on the wire, and a recorded cookie must not replace the real login.
const DROPPED_HEADERS: [&str; 4] =
    ["content-encoding", "content-length", "transfer-encoding", "set-cookie"];

#[derive(Serialize, Deserialize)]
pub struct Recorded {
    method: String,
    /// This and `sent` are masked, so that they match whether or not the file was.
    url: String,
    sent: String,
    pub status: u16,
    pub headers: Vec<(String, String)>,
    body_base64: String,
    #[serde(skip)]
    is_used: AtomicBool,
}

fn comparable(url: &str) -> String {
    percent_encoding::percent_decode_str(&mask::url(url.split('#').next().unwrap_or(url)))
        .decode_utf8_lossy()
        .into()
}

/// The entries that `glob` matches and that have a whole reply.
pub fn read(call: &Call, path: &str, glob: &UrlGlob) -> Result<Vec<Recorded>> {
    let (path, mut bytes) = (call.files()?.readable(path)?, Vec::new());
    std::fs::File::open(&path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(Error::io("read", &path))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::new(Code::LimitExceeded, "the HAR file is over 32 MiB")
            .hint("Export only the requests to replay: export_har takes filters={\"url_glob\": \"**/api/**\"}."));
    }
    let invalid = |why: &str| {
        Error::invalid(format!("{} {why}", path.display()))
            .hint("Save one with export_har or from DevTools, with its bodies.")
    };
    let har: Value = serde_json::from_str(&text::decode_file(&bytes).unwrap_or_default())
        .map_err(|error| invalid(&format!("is not a HAR file: {error}")))?;
    let entries = har["log"]["entries"]
        .as_array()
        .ok_or_else(|| invalid("is not a HAR file: it has no log.entries"))?;
    let wanted = entries
        .iter()
        .filter(|entry| entry["request"]["url"].as_str().is_some_and(|url| glob.matches(url)));
    let recorded: Vec<_> = wanted.filter_map(Recorded::of).collect();
    if recorded.is_empty() {
        Err(invalid("has no whole reply to a request that `url` matches"))
    } else {
        Ok(recorded)
    }
}

/// Equal requests get their replies in order, and the last repeats. A body counts where a recorded one is the same.
pub fn answer<'a>(recorded: &'a [Recorded], paused: &PausedRequest) -> Option<&'a Recorded> {
    let (url, sent) = (
        comparable(&paused.request.url),
        mask::body(paused.request.post_data.as_deref().unwrap_or_default()),
    );
    let mut fitting: Vec<_> = recorded
        .iter()
        .filter(|entry| entry.method == paused.request.method && entry.url == url)
        .collect();
    if fitting.iter().any(|entry| entry.sent != fitting[0].sent) {
        fitting.retain(|entry| entry.sent == sent);
    }
    let next = fitting
        .iter()
        .position(|entry| !entry.is_used.load(Ordering::Relaxed))
        .or(fitting.len().checked_sub(1))?;
    fitting[next].is_used.store(true, Ordering::Relaxed);
    Some(fitting[next])
}

impl Recorded {
    fn of(entry: &Value) -> Option<Self> {
        let (request, response) = (&entry["request"], &entry["response"]);
        let status = response["status"].as_u64().filter(|status| (200..600).contains(status))?;
        let content = &response["content"];
        let body_base64 = match content["text"].as_str() {
            Some(text) if content["encoding"] == "base64" => text.into(),
            Some(text) => BASE64_STANDARD.encode(text),
            None if status == 304
                || (content["size"].as_i64() > Some(0) && !(300..400).contains(&status)) =>
            {
                return None;
            }
            None => String::new(),
        };
        let header = |header: &Value| {
            Some((header["name"].as_str()?.to_lowercase(), header["value"].as_str()?.to_owned()))
        };
        let mut headers: Vec<_> =
            response["headers"].as_array().into_iter().flatten().filter_map(header).collect();
        headers.retain(|pair| {
            super::rule::is_valid_header(pair) && !DROPPED_HEADERS.contains(&pair.0.as_str())
        });
        if !headers.iter().any(|(name, _)| name == "content-type") {
            headers.extend(
                content["mimeType"]
                    .as_str()
                    .map(|kind| ("content-type".to_owned(), kind.to_owned()))
                    .filter(super::rule::is_valid_header),
            );
        }
        Some(Self {
            method: request["method"].as_str()?.to_uppercase(),
            url: comparable(request["url"].as_str()?),
            sent: mask::body(request["postData"]["text"].as_str().unwrap_or_default()),
            // The browser may no longer have the copy that a 304 stood for.
            status: if status == 304 { 200 } else { status as u16 },
            headers,
            body_base64,
            is_used: false.into(),
        })
    }

    pub fn body(&self) -> Vec<u8> {
        BASE64_STANDARD.decode(&self.body_base64).unwrap_or_default()
    }
}
