//! A client for the Claude Messages API.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;
use tokio::time::Instant;
use url::{Host, Url};

use crate::{Cause, Failure};

const DEFAULT_BASE: &str = "https://api.anthropic.com";
const VERSION: &str = "2026-10-21";
/// With more, an answer may take over ten minutes, and the API then wants it streamed.
const MOST_TOKENS_UNSTREAMED: u64 = 21_333;
const RETRIES: u32 = 2;
const TIMEOUT: Duration = Duration::from_secs(600);

pub struct Claude {
    http: reqwest::Client,
    url: Url,
    key: String,
}

/// A failed attempt, and whether another may follow.
struct Setback {
    failure: Failure,
    retry: bool,
    wait: Option<Duration>,
}

fn failed(message: String) -> Failure {
    Failure::new(Cause::GenerationFailed, message)
}

impl Claude {
    pub fn new(key: &str, base: Option<&str>) -> Result<Self, Failure> {
        let base = base.map(str::trim).filter(|base| !base.is_empty()).unwrap_or(DEFAULT_BASE);
        let url = Url::parse(&format!("{}/v1/messages", base.trim_end_matches('/')))
            .ok()
            .filter(|url| ["http", "https"].contains(&url.scheme()))
            .ok_or_else(|| failed("ANTHROPIC_BASE_URL is not an http or https address".into()))?;
        let mut http = tabwright_core::base::http::client_builder()
            .read_timeout(TIMEOUT)
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("tabwright/", env!("CARGO_PKG_VERSION")));
        if matches!(url.host(), Some(Host::Domain("localhost")))
            || matches!(url.host(), Some(Host::Ipv4(ip)) if ip.is_loopback())
        {
            http = http.no_proxy();
        }
        let http = http.build().map_err(|error| failed(format!("cannot set up HTTPS: {error}")))?;
        Ok(Self { http, url, key: key.trim().to_owned() })
    }

    /// Sends one request, with retries that end by `deadline`, and returns the text of a complete answer.
    pub async fn complete(&self, request: &Value, deadline: Instant) -> Result<String, Failure> {
        let (mut retries, mut request) = (0, request.clone());
        if request["max_tokens"].as_u64() > Some(MOST_TOKENS_UNSTREAMED) {
            request["stream"] = true.into();
        }
        loop {
            let Setback { failure, retry, wait } = match self.send(&request).await {
                Ok(message) => match text_of(&message) {
                    // The API could not hold that answer to the schema, and may well hold the next.
                    Err(failure) if message["stop_reason"] == "schema_enforcement_failed" => {
                        Setback { failure, retry: true, wait: None }
                    }
                    answer => return answer,
                },
                Err(setback) => setback,
            };
            let backoff =
                Duration::from_millis(500 << retries).mul_f64(1.0 - fastrand::f64() / 4.0);
            let wait = wait.unwrap_or(backoff);
            if !retry
                || retries == RETRIES
                || wait >= deadline.saturating_duration_since(Instant::now())
            {
                return Err(failure);
            }
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    async fn send(&self, request: &Value) -> Result<Value, Setback> {
        let broken = |error: reqwest::Error| {
            let retry = !error.is_builder();
            let error = error.without_url();
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
                error.source()
            });
            let cause = causes.last().map(ToString::to_string).unwrap_or_default();
            let failure = failed(format!(
                "no answer from the Claude API at {}: {cause}",
                self.url.origin().ascii_serialization()
            ));
            Setback {
                failure: failure
                    .hint("Check the network, ANTHROPIC_BASE_URL and ANTHROPIC_API_KEY."),
                retry,
                wait: None,
            }
        };
        let post = self
            .http
            .post(self.url.clone())
            .bearer_auth(&self.key)
            .header("anthropic-version", VERSION);
        let response =
            post.header("accept", "application/json").json(request).send().await.map_err(broken)?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = response.bytes().await.map_err(broken)?;
        let is_success = (200..300).contains(&status);
        let is_stream = header(&headers, "content-type")
            .is_some_and(|kind| kind.starts_with("text/event-stream"));
        let body = if is_success && is_stream {
            super::stream::message_of(&bytes).await
        } else {
            serde_json::from_slice(&bytes).unwrap_or_default()
        };
        // A stream that has begun well tells of a failure in an event.
        let status = match body["error"]["type"].as_str().filter(|_| is_success) {
            None if is_success => return Ok(body),
            None => status,
            Some("overloaded_error") => 529,
            Some("rate_limit_error") => 429,
            Some("invalid_request_error") => 400,
            Some(_) => 500,
        };
        let retry = match header(&headers, "x-should-retry") {
            Some("true") => true,
            Some("false") => false,
            _ => matches!(status, 408 | 409 | 429 | 500..),
        };
        let wait = asked_wait(&headers);
        let mut failure = refusal(status, &body, wait);
        // A gateway may repeat the key that it refused.
        failure.message = failure.message.replace(&self.key, "[key]");
        Err(Setback { failure, retry, wait })
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let seconds =
        |seconds: f64| Duration::try_from_secs_f64(seconds).ok().filter(|wait| !wait.is_zero());
    let in_millis = header(headers, "retry-after-ms")
        .and_then(|text| seconds(text.parse::<f64>().ok()? / 1000.0));
    in_millis.or_else(|| {
        let text = header(headers, "retry-after")?;
        let until =
            |date: jiff::Timestamp| date.duration_since(jiff::Timestamp::now()).as_secs_f64();
        let date =
            || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok().map(until);
        seconds(text.parse().ok().or_else(date)?)
    })
}

fn refusal(status: u16, body: &Value, wait: Option<Duration>) -> Failure {
    let said: Vec<_> = [&body["error"]["type"], &body["error"]["message"], &body["request_id"]]
        .into_iter()
        .filter_map(Value::as_str)
        .collect();
    let message = format!("the Claude API answered {status} {}", said.join(": "));
    let hint = match (status, wait) {
        (401, _) => "Check ANTHROPIC_API_KEY.".into(),
        (402 | 403, _) => "Check the billing and permissions of the key's account.".into(),
        (400 | 404, _) => {
            "Check `model` under [site_intel] in config.toml, and ANTHROPIC_BASE_URL.".into()
        }
        (_, Some(wait)) => format!("Try again in {} s.", wait.as_secs_f64().ceil()),
        _ => "Try again later.".into(),
    };
    let cause =
        if matches!(status, 429 | 529) { Cause::RateLimited } else { Cause::GenerationFailed };
    Failure::new(cause, message.trim_end()).hint(hint)
}

fn text_of(message: &Value) -> Result<String, Failure> {
    let by_hand =
        "Write the adapter yourself from get_site_knowledge, and store it with register_adapter.";
    match message["stop_reason"].as_str() {
        Some("end_turn") => {
            // Thinking blocks come first.
            let blocks = message["content"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|block| block["type"] == "text");
            Ok(blocks.filter_map(|block| block["text"].as_str()).collect())
        }
        Some("refusal") => {
            let details = &message["stop_details"];
            let why = details["explanation"]
                .as_str()
                .or(details["category"].as_str())
                .unwrap_or("no reason given");
            Err(failed(format!("Claude declined to write this adapter: {why}")))
        }
        Some("max_tokens") => Err(failed("Claude's answer was cut off at max_tokens".into())
            .hint("Narrow the goal, or raise `max_tokens` under [site_intel] in config.toml.")),
        Some(other) => Err(failed(format!("Claude stopped early: {other}")).hint(by_hand)),
        None => {
            Err(failed("the reply is not a Claude message".into())
                .hint("Check ANTHROPIC_BASE_URL."))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_is_read_in_each_spelling() {
        let wait = |pairs: &[(&'static str, &str)]| {
            asked_wait(
                &pairs
                    .iter()
                    .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
                    .collect(),
            )
        };
        assert_eq!(
            wait(&[("retry-after-ms", "250"), ("retry-after", "9")]),
            Some(Duration::from_millis(250))
        );
        assert_eq!(wait(&[("retry-after", "1.5")]), Some(Duration::from_millis(1500)));
        assert!(wait(&[("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")]).unwrap() > TIMEOUT);
        for useless in ["Sat, 01 Jan 2000 00:00:00 GMT", "-1", "NaN", "1e99", "soon"] {
            assert_eq!(wait(&[("retry-after", useless)]), None);
        }
    }
}
