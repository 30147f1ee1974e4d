//! A request that a case describes in part, and how it is compared with one that the adapter sent.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;
use tabwright_core::mask::MASK;
use url::Url;

use crate::learn;

#[derive(Clone, Default)]
pub(super) struct SentRequest {
    pub method: String,
    pub url: String,
    /// Their names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl SentRequest {
    /// The fields of a JSON, form or multipart body.
    pub fn fields(&self) -> Option<Value> {
        let content_type = self.headers.get("content-type").map_or("", String::as_str);
        learn::parse_body(content_type, &self.body).map(|(_, fields)| fields)
    }

    pub fn may_write(&self) -> bool {
        !["GET", "HEAD", "OPTIONS"].contains(&self.method.as_str())
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pattern {
    method: Option<String>,
    /// A path or a whole address. The request may have more query parameters.
    url: String,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// Some of its fields, or its text.
    body: Option<Value>,
}

/// `*` in `pattern` stands for any text.
fn is_like(pattern: &str, text: &str) -> bool {
    let source = format!("(?s)^{}$", regex::escape(pattern).replace(r"\*", ".*"));
    regex::Regex::new(&source).is_ok_and(|pattern| pattern.is_match(text))
}

/// An object may have more fields than `wanted`. A form has only text, so a number matches its digits.
fn includes(wanted: &Value, actual: &Value) -> bool {
    match (wanted, actual) {
        (Value::Object(wanted), Value::Object(actual)) => wanted
            .iter()
            .all(|(key, wanted)| actual.get(key).is_some_and(|actual| includes(wanted, actual))),
        (Value::Array(wanted), Value::Array(actual)) => {
            wanted.len() == actual.len()
                && wanted.iter().zip(actual).all(|(wanted, actual)| includes(wanted, actual))
        }
        (Value::String(pattern), Value::String(text)) => is_like(pattern, text),
        (Value::Number(number), Value::String(text)) => *text == number.to_string(),
        _ => wanted == "*" || wanted == actual,
    }
}

/// Whether a recorded body is the sent one, but for the fields in `ignored` and those that were masked.
pub(super) fn is_same_but_for(ignored: &[String], recorded: &Value, sent: &Value) -> bool {
    match (recorded, sent) {
        (Value::Object(recorded), Value::Object(sent)) => {
            let is_same = |key: &String| {
                recorded
                    .get(key)
                    .zip(sent.get(key))
                    .is_some_and(|(recorded, sent)| is_same_but_for(ignored, recorded, sent))
            };
            recorded.keys().chain(sent.keys()).all(|key| ignored.contains(key) || is_same(key))
        }
        (Value::Array(recorded), Value::Array(sent)) => {
            recorded.len() == sent.len()
                && recorded
                    .iter()
                    .zip(sent)
                    .all(|(recorded, sent)| is_same_but_for(ignored, recorded, sent))
        }
        _ => recorded == MASK || recorded == sent,
    }
}

impl Pattern {
    /// The first way in which `request` is not this one.
    pub fn difference(&self, request: &SentRequest) -> Option<String> {
        if !self.has_address_of(request) {
            return Some(format!("it was {} {}", request.method, request.url));
        }
        for (name, wanted) in &self.headers {
            match request.headers.get(&name.to_ascii_lowercase()) {
                Some(value) if is_like(wanted, value) => {}
                Some(value) => return Some(format!("its header {name} was {value:?}")),
                None => return Some(format!("it had no header {name}")),
            }
        }
        let wanted = self.body.as_ref()?;
        let body = request
            .fields()
            .filter(|_| !wanted.is_string())
            .unwrap_or_else(|| request.body.as_str().into());
        (!includes(wanted, &body)).then(|| format!("its body was {body}"))
    }

    pub fn has_address_of(&self, request: &SentRequest) -> bool {
        let Some((url, wanted)) = Url::parse(&request.url)
            .ok()
            .and_then(|url| Some((url.clone(), url.join(&self.url).ok()?)))
        else {
            return false;
        };
        let has = |name: &str, value: &str| {
            url.query_pairs().any(|pair| pair.0 == name && is_like(value, &pair.1))
        };
        self.method.as_ref().is_none_or(|method| method.eq_ignore_ascii_case(&request.method))
            && is_like(&wanted[..url::Position::AfterPath], &url[..url::Position::AfterPath])
            && wanted.query_pairs().all(|(name, value)| has(&name, &value))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method.as_deref().unwrap_or("a request to"), self.url)
    }
}

/// The requests must come in this order. Reads may come between them, and writes may not.
pub(super) fn check_sent(wanted: &[Pattern], sent: &[SentRequest]) -> Result<(), String> {
    let mut rest = sent;
    let mut passed_over = Vec::new();
    for pattern in wanted {
        let Some(at) = rest.iter().position(|request| pattern.difference(request).is_none()) else {
            let nearest =
                rest.iter().find(|request| pattern.has_address_of(request)).or(rest.first());
            let why = nearest.and_then(|request| pattern.difference(request));
            return Err(format!(
                "sent: expected {pattern}, but {}",
                why.unwrap_or("nothing more was sent".into())
            ));
        };
        passed_over.extend(&rest[..at]);
        rest = &rest[at + 1..];
    }
    match passed_over.into_iter().chain(rest).find(|request| request.may_write()) {
        Some(request) => Err(format!("sent: {} {} is not listed", request.method, request.url)),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_was_sent_is_compared_in_part_and_a_difference_is_named() {
        let request = |method: &str, path: &str, body: &str| SentRequest {
            method: method.into(),
            url: format!("https://a.test{path}"),
            headers: [("content-type".into(), "application/x-www-form-urlencoded".into())].into(),
            body: body.into(),
        };
        let sent = [
            request("GET", "/form", ""),
            request("POST", "/notes/7?at=1&q=a+b", "n=2&tag=a&tag=b&csrf=x"),
        ];
        for (wanted, said) in [
            (
                json!([{"url": "/notes/*?q=a%20b", "body": {"n": 2, "tag": ["a", "b"], "csrf": "*"}}]),
                "",
            ),
            (json!([{"url": "/form"}, {"method": "post", "url": "/notes/7", "body": "n=2*"}]), ""),
            (
                json!([{"url": "/notes/7"}, {"url": "/form"}]),
                "sent: expected a request to /form, but nothing more was sent",
            ),
            (
                json!([{"url": "/notes/7", "headers": {"X-Key": "*"}}]),
                "sent: expected a request to /notes/7, but it had no header X-Key",
            ),
            (json!([]), "sent: POST https://a.test/notes/7?at=1&q=a+b is not listed"),
        ] {
            let wanted: Vec<Pattern> = serde_json::from_value(wanted).unwrap();
            assert_eq!(check_sent(&wanted, &sent).err().unwrap_or_default(), said);
        }
    }
}
