//! `cases.json`: calls of an adapter, and what they should give.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};
use tabwright_core::Error;

use super::pattern::Pattern;
use super::recording::Reply;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    pub name: Option<String>,
    pub operation: String,
    #[serde(default)]
    pub params: Map<String, Value>,
    /// Relative to the adapter's folder.
    pub har: Option<PathBuf>,
    /// Where the tab is, relative to the origin.
    pub url: Option<String>,
    /// The tab's page, in place of the recorded one.
    pub html: Option<String>,
    #[serde(default, deserialize_with = "even_null")]
    pub expect: Option<Value>,
    /// The code of the error, or a part of its message.
    pub error: Option<String>,
    /// Query parameters and body fields that need not be as they were recorded.
    #[serde(default)]
    pub ignore: Vec<String>,
    /// These are tried before the recording.
    #[serde(default)]
    pub replies: Vec<WrittenReply>,
    pub sent: Option<Vec<Pattern>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenReply {
    pub to: Pattern,
    status: Option<u16>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// Text is sent as HTML, and anything else as JSON.
    body: Option<Value>,
}

impl WrittenReply {
    pub fn reply(&self) -> Reply {
        let (content_type, body) = match &self.body {
            Some(Value::String(text)) => ("text/html; charset=utf-8", text.clone()),
            body => ("application/json", body.as_ref().map(Value::to_string).unwrap_or_default()),
        };
        let mut headers = BTreeMap::from([("content-type".to_owned(), content_type.to_owned())]);
        headers.extend(
            self.headers.iter().map(|(name, value)| (name.to_ascii_lowercase(), value.clone())),
        );
        Reply {
            status: self.status.unwrap_or(200),
            headers: headers.into_iter().collect(),
            body: body.into(),
        }
    }
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl Case {
    /// Says what is wrong, if anything is.
    pub fn judge(&self, outcome: &Result<Value, Error>) -> Result<(), String> {
        match (outcome, &self.error) {
            (Err(error), wanted) => {
                let said = format!("{}: {error}", json!(error.code).as_str().unwrap_or_default());
                // An author knows that code by the adapter's own name for it.
                let wanted = wanted
                    .as_ref()
                    .map(|wanted| wanted.replace("not_permitted", "permission_denied"));
                match wanted.is_some_and(|wanted| said.contains(&wanted)) {
                    true => Ok(()),
                    false => Err([said.as_str(), &error.hint].join("\n").trim_end().to_owned()),
                }
            }
            (Ok(value), Some(wanted)) => Err(format!("expected the error {wanted:?}, got {value}")),
            (Ok(value), None) => {
                self.expect.as_ref().map_or(Ok(()), |expected| compare("result", expected, value))
            }
        }
    }
}

/// An object may have more fields than are expected. All else must be equal.
fn compare(path: &str, expected: &Value, actual: &Value) -> Result<(), String> {
    match (expected, actual) {
        (Value::Object(expected), Value::Object(actual)) => {
            expected.iter().try_for_each(|(key, expected)| {
                let path = format!("{path}.{key}");
                compare(
                    &path,
                    expected,
                    actual
                        .get(key)
                        .ok_or_else(|| format!("{path}: expected {expected}, got nothing"))?,
                )
            })
        }
        (Value::Array(expected), Value::Array(actual)) if expected.len() != actual.len() => {
            Err(format!("{path}: expected {} items, got {}", expected.len(), actual.len()))
        }
        (Value::Array(expected), Value::Array(actual)) => (0..expected.len())
            .try_for_each(|at| compare(&format!("{path}[{at}]"), &expected[at], &actual[at])),
        // JavaScript writes 1.0 as 1.
        (Value::Number(a), Value::Number(b))
            if (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64() =>
        {
            Ok(())
        }
        _ if expected == actual => Ok(()),
        _ => Err(format!("{path}: expected {expected}, got {actual}")),
    }
}

#[cfg(test)]
mod tests {
    use tabwright_core::Code;

    use super::*;

    fn judge(field: &str, wanted: Value, outcome: Result<Value, Error>) -> String {
        let case: Case = serde_json::from_value(json!({"operation": "a", field: wanted})).unwrap();
        case.judge(&outcome).err().unwrap_or_default().lines().next().unwrap_or_default().into()
    }

    #[test]
    fn a_difference_is_named_by_its_path() {
        for (expected, said) in [
            (json!({"items": [{"id": 1.0}, {}]}), ""),
            (json!({"items": [{}, {"id": 3}]}), "result.items[1].id: expected 3, got 2"),
            (json!({"items": [{}]}), "result.items: expected 1 items, got 2"),
            (json!({"next": null}), "result.next: expected null, got nothing"),
            (Value::Null, r#"result: expected null, got {"items":[{"id":1},{"id":2}]}"#),
        ] {
            assert_eq!(
                judge("expect", expected, Ok(json!({"items": [{"id": 1}, {"id": 2}]}))),
                said
            );
        }
    }

    #[test]
    fn an_error_passes_only_where_it_is_expected() {
        let failed = || Err(Error::new(Code::SiteError, "HTTP 500"));
        assert_eq!(judge("error", json!("site_error"), failed()), "");
        assert_eq!(judge("error", json!("500"), failed()), "");
        assert_eq!(judge("error", json!("404"), failed()), "site_error: HTTP 500");
        assert_eq!(judge("expect", json!(1), failed()), "site_error: HTTP 500");
        assert_eq!(judge("error", json!("404"), Ok(json!(1))), "expected the error \"404\", got 1");
    }
}
