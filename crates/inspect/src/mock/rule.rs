//! One rule of `mock_network`, and what it does to a request.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabwright_core::tab::{PausedRequest, RealReply, Verdict};
use tabwright_core::text::UrlGlob;

use super::recorded::{self, Recorded};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Fulfil,
    Abort,
    Delay,
    Change,
    Replay,
    List,
    Clear,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Mock {
    /// change edits the real reply. replay answers from the HAR file at path.
    pub action: Action,
    /// A glob such as **/api/*. Without it, clear removes every rule.
    pub url: Option<String>,
    pub method: Option<String>,
    #[schemars(range(min = 200, max = 599))]
    pub status: Option<u16>,
    pub body: Option<String>,
    pub content_type: Option<String>,
    pub headers: Option<BTreeMap<String, Value>>,
    /// For change: {"old text": "new text"}.
    pub replace: Option<BTreeMap<String, String>>,
    #[schemars(range(max = 120_000))]
    pub delay_ms: Option<u64>,
    pub once: Option<bool>,
    pub path: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rule {
    #[serde(flatten)]
    pub mock: Mock,
    /// Earlier releases stored these in the rule. They are now stored under `replies_key`.
    #[serde(default, skip_serializing)]
    pub recorded: Arc<Vec<Recorded>>,
    #[serde(default = "new_replies_key")]
    pub replies_key: String,
}

pub fn new_replies_key() -> String {
    format!("{:016x}", fastrand::u64(..))
}

pub fn is_valid_header((name, value): &(String, String)) -> bool {
    name.parse::<http::HeaderName>().is_ok() && !value.contains(char::is_control)
}

fn header_of<'a>(paused: &'a PausedRequest, wanted: &str) -> Option<&'a String> {
    paused
        .request
        .headers
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
        .map(|(_, value)| value)
}

/// The method that a preflight asks about.
pub fn preflighted_method(paused: &PausedRequest) -> Option<&String> {
    header_of(paused, "access-control-request-method")
}

/// The page may read a made-up reply, from whichever origin it asks.
fn cors_headers(paused: &PausedRequest) -> Vec<(String, String)> {
    let asked = [
        ("origin", "origin"),
        ("access-control-request-method", "methods"),
        ("access-control-request-headers", "headers"),
    ];
    let allowed = asked
        .into_iter()
        .filter_map(|(asked, what)| Some((what, header_of(paused, asked)?.clone())));
    let credentials = header_of(paused, "origin").map(|_| ("credentials", "true".to_owned()));
    allowed
        .chain(credentials)
        .map(|(what, value)| (format!("access-control-allow-{what}"), value))
        .collect()
}

fn set_headers(headers: &mut Vec<(String, String)>, new: Vec<(String, String)>) {
    headers.retain(|(name, _)| !new.iter().any(|(other, _)| name.eq_ignore_ascii_case(other)));
    headers.extend(new);
}

impl Mock {
    pub fn given_headers(&self) -> Vec<(String, String)> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let mut headers: Vec<_> = self
            .content_type
            .iter()
            .map(|kind| ("content-type".to_owned(), kind.clone()))
            .collect();
        set_headers(
            &mut headers,
            self.headers
                .iter()
                .flatten()
                .map(|(name, value)| (name.to_lowercase(), text(value)))
                .collect(),
        );
        headers
    }

    pub fn applies_to(&self, paused: &PausedRequest) -> bool {
        let method = preflighted_method(paused).unwrap_or(&paused.request.method);
        self.method.as_ref().is_none_or(|own| own.eq_ignore_ascii_case(method))
            && self
                .url
                .as_deref()
                .and_then(|url| UrlGlob::new(url).ok())
                .is_some_and(|glob| glob.matches(&paused.request.url))
    }

    pub fn change(&self, reply: &mut RealReply) {
        reply.status = self.status.unwrap_or(reply.status);
        set_headers(&mut reply.headers, self.given_headers());
        if let Some(body) = &self.body {
            reply.body = body.clone().into();
        }
        if let (Some(pairs), Ok(text)) = (&self.replace, std::str::from_utf8(&reply.body)) {
            reply.body = pairs
                .iter()
                .fold(text.to_owned(), |text, (old, new)| text.replace(old, new))
                .into();
        }
    }
}

impl Rule {
    /// `None` if the rule has nothing for this request, so that an older one may.
    pub fn verdict(&self, paused: &PausedRequest) -> Option<Verdict> {
        let mock = &self.mock;
        let (status, mut headers, body) = match mock.action {
            _ if !mock.applies_to(paused) => return None,
            Action::Abort => return Some(Verdict::Fail),
            Action::Fulfil => {
                let body = mock.body.clone().unwrap_or_default();
                let guessed = match body.trim_start().chars().next() {
                    Some('{' | '[') => "application/json",
                    Some('<') => "text/html; charset=utf-8",
                    _ => "text/plain; charset=utf-8",
                };
                let status = mock.status.filter(|_| paused.request.method != "OPTIONS");
                (
                    status.unwrap_or(200),
                    vec![("content-type".to_owned(), guessed.to_owned())],
                    body.into(),
                )
            }
            // Browsers cache preflights, so a recording often lacks them.
            Action::Replay if preflighted_method(paused).is_some() => (200, Vec::new(), Vec::new()),
            Action::Replay => recorded::answer(&self.recorded, paused)
                .map(|entry| (entry.status, entry.headers.clone(), entry.body()))?,
            Action::Delay | Action::Change | Action::List | Action::Clear => {
                return Some(Verdict::Pass);
            }
        };
        set_headers(&mut headers, cors_headers(paused));
        set_headers(&mut headers, mock.given_headers());
        Some(Verdict::Fulfil { status, headers, body })
    }
}
