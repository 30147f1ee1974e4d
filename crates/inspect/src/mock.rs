//! Answering or failing a session's requests in the server's place.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use tabwright_core::tab::{PausedRequest, Verdict};
use tabwright_core::text::UrlGlob;
use tabwright_core::{Call, Code, Error, Reply, Result, Tool};

use crate::mock_sets::MockSets;

const MAX_MOCKS: usize = 100;

pub fn tool(sets: &Arc<MockSets>) -> Tool {
    Tool::of(
        sets,
        "mock_network",
        "Answer or abort the session's requests that match a URL glob.",
        run,
    )
    .in_session()
    .positional(&["action", "url"])
    .alias("url_glob", "url")
    .runs_script(|args| args.get("action").is_some_and(|action| action == "fulfil"))
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Fulfil,
    Abort,
    List,
    Clear,
}

/// The tool's arguments, and the rule that is kept of them.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Mock {
    action: Action,
    /// A glob such as **/api/*. Without it, clear removes every rule.
    url: Option<String>,
    method: Option<String>,
    #[schemars(range(min = 200, max = 599))]
    status: Option<u16>,
    body: Option<String>,
    content_type: Option<String>,
    headers: Option<BTreeMap<String, Value>>,
}

async fn run(sets: Arc<MockSets>, call: Call, mock: Mock) -> Result<Reply> {
    let session = call.session()?;
    let mut mocks = sets.get(session);
    match mock.action {
        Action::List => {}
        Action::Clear => mocks.retain(|other| mock.url.is_some() && other.url != mock.url),
        Action::Fulfil | Action::Abort => {
            UrlGlob::new(mock.url.as_deref().ok_or_else(|| Error::invalid("`url` is missing"))?)?;
            let is_valid = |(name, value): &(String, String)| {
                name.parse::<http::HeaderName>().is_ok() && !value.contains(char::is_control)
            };
            if !mock.reply_headers(None).iter().all(is_valid) {
                return Err(Error::invalid("a header has a character that HTTP does not allow"));
            }
            mocks.retain(|other| (&other.url, &other.method) != (&mock.url, &mock.method));
            mocks.push(mock);
        }
    }
    if mocks.len() > MAX_MOCKS {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("a session has at most {MAX_MOCKS} mocks"),
        )
        .hint("Clear some."));
    }
    let rules: Vec<Value> = mocks.iter().map(|mock| json!({ "action": mock.action, "url": mock.url, "method": mock.method.as_deref().unwrap_or("any") })).collect();
    sets.replace(session, mocks)?;
    let tabs = session.tabs();
    let applying = tabs
        .iter()
        .filter_map(|tab| Some((tab, tab.attached()?)))
        .map(|(tab, page)| async move { page.guarded(tab.apply_interceptors()).await });
    // A tab that is stuck takes the rules once it runs again.
    let _ = tokio::time::timeout(
        std::time::Duration::from_secs(2),
        futures::future::join_all(applying.collect::<Vec<_>>()),
    )
    .await;
    Ok(Reply::data(json!({ "mocks": rules })))
}

impl Mock {
    pub fn verdict(&self, paused: &PausedRequest) -> Verdict {
        if self.action == Action::Abort {
            return Verdict::Fail;
        }
        let status = self.status.filter(|_| paused.request.method != "OPTIONS").unwrap_or(200);
        Verdict::Fulfil {
            status,
            headers: self.reply_headers(Some(paused)),
            body: self.body.clone().unwrap_or_default().into(),
        }
    }

    pub fn applies_to(&self, paused: &PausedRequest) -> bool {
        let asked = paused
            .request
            .headers
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case("access-control-request-method"));
        let method = asked.map_or(&paused.request.method, |(_, method)| method);
        self.method.as_ref().is_none_or(|own| own.eq_ignore_ascii_case(method))
            && self
                .url
                .as_deref()
                .and_then(|url| UrlGlob::new(url).ok())
                .is_some_and(|glob| glob.matches(&paused.request.url))
    }

    /// The page may read the reply, from whichever origin it asks.
    fn reply_headers(&self, paused: Option<&PausedRequest>) -> Vec<(String, String)> {
        let body = self.body.as_deref().unwrap_or("").trim_start();
        let guessed = match body.chars().next() {
            Some('{' | '[') => "application/json",
            Some('<') => "text/html; charset=utf-8",
            _ => "text/plain; charset=utf-8",
        };
        let mut headers = BTreeMap::from([(
            "content-type".to_owned(),
            self.content_type.as_deref().unwrap_or(guessed).to_owned(),
        )]);
        for (name, value) in paused.into_iter().flat_map(|paused| &paused.request.headers) {
            let allowed = match name.to_lowercase().as_str() {
                "origin" => vec![("origin", value.as_str()), ("credentials", "true")],
                "access-control-request-method" => vec![("methods", value.as_str())],
                "access-control-request-headers" => vec![("headers", value.as_str())],
                _ => Vec::new(),
            };
            headers.extend(
                allowed.into_iter().map(|(what, value)| {
                    (format!("access-control-allow-{what}"), value.to_owned())
                }),
            );
        }
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        headers.extend(
            self.headers.iter().flatten().map(|(name, value)| (name.to_lowercase(), text(value))),
        );
        headers.into_iter().collect()
    }
}
