//! `cases.json`: calls of an adapter, and what they should give.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};
use tabwright_core::Error;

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
                if wanted.as_ref().is_some_and(|wanted| said.contains(wanted)) {
                    Ok(())
                } else {
                    Err(said)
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
        case.judge(&outcome).err().unwrap_or_default()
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
