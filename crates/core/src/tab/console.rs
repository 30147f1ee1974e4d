//! What a tab's pages, frames and workers print, and the exceptions that they leave uncaught.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cdp::CdpEvent;

const CAPACITY: usize = 500;
/// Far past what any reply shows, so that redaction still sees what is near the later cut.
const MAX_TEXT_BYTES: usize = 64 * 1024;

#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    pub id: u64,
    /// `error`, `warn`, `info`, `log` or `debug`.
    pub level: &'static str,
    pub text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    pub timestamp_ms: i64,
}

#[derive(Default)]
pub struct Log {
    entries: VecDeque<Entry>,
    count: u64,
    /// By Chrome's clock: the latest entry, and the latest before the tab last moved through its history.
    latest: f64,
    heard_until: f64,
}

/// A value that lives in the page, as Chrome describes it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RemoteObject {
    #[serde(rename = "type")]
    pub kind: String,
    pub subtype: Option<String>,
    pub class_name: Option<String>,
    pub value: Option<Value>,
    pub description: Option<String>,
    pub object_id: Option<String>,
    preview: Option<Preview>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Preview {
    overflow: bool,
    properties: Vec<Property>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Property {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    value: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Exception {
    pub text: String,
    pub exception: Option<RemoteObject>,
    url: String,
    line_number: u64,
    pub stack_trace: Option<Stack>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Stack {
    pub call_frames: Vec<CallFrame>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CallFrame {
    url: String,
    line_number: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Params {
    #[serde(rename = "type")]
    kind: String,
    args: Vec<RemoteObject>,
    timestamp: Option<f64>,
    stack_trace: Stack,
    exception_details: Exception,
    /// From `Log` and from `Console`.
    #[serde(alias = "message")]
    entry: Message,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    source: String,
    level: String,
    text: String,
    url: String,
    line: Option<u64>,
    timestamp: Option<f64>,
}

impl RemoteObject {
    pub fn text(&self) -> String {
        match (&self.value, &self.preview, self.subtype.as_deref()) {
            (Some(Value::String(text)), ..) => text.clone(),
            (Some(value), ..) => value.to_string(),
            (_, Some(preview), None | Some("array")) => {
                let is_array = self.subtype.is_some();
                let item = |Property { name, kind, value }: &Property| {
                    // Chrome cuts the middle out of a long string, and half a secret would not be recognised.
                    let value = match kind.as_str() {
                        "string" if value.contains('…') && value.chars().count() >= 99 => {
                            "(long string)".into()
                        }
                        "string" => crate::text::quote(value),
                        _ => value.clone(),
                    };
                    if is_array { value } else { format!("{name}: {value}") }
                };
                let items: Vec<String> = preview
                    .properties
                    .iter()
                    .map(item)
                    .chain(preview.overflow.then(|| "…".into()))
                    .collect();
                if is_array {
                    format!("[{}]", items.join(", "))
                } else {
                    format!("{{{}}}", items.join(", "))
                }
            }
            (.., Some("null")) => "null".into(),
            _ => self.description.clone().unwrap_or_else(|| self.kind.clone()),
        }
    }
}

impl Exception {
    /// What was thrown, with its stack if it has one.
    pub fn thrown(&self) -> String {
        self.exception.as_ref().map_or_else(|| self.text.clone(), RemoteObject::text)
    }
}

/// Joins the arguments of a `console` call, filling in `%s` and the like.
fn format_arguments(args: &[RemoteObject]) -> String {
    let mut rest = args.iter().map(RemoteObject::text);
    let first = rest.next().unwrap_or_default();
    let mut pieces = first.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c']).then(|| rest.next()).flatten()
        {
            Some(_style) if piece.starts_with('c') => text += &piece[1..],
            Some(value) => text.extend([&value, &piece[1..]]),
            None => text.extend(["%", piece]),
        }
    }
    rest.fold(text, |text, more| text + " " + &more)
}

impl Log {
    /// Oldest first.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.entries.iter()
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    /// A page that comes back from the back-forward cache reports its old entries again.
    pub(crate) fn expect_repeats(&mut self) {
        self.heard_until = self.latest;
    }

    pub(crate) fn on_event(&mut self, event: &CdpEvent<'_>) {
        let Some(params) = event.parse::<Params>() else { return };
        let timestamp = params.timestamp.or(params.entry.timestamp);
        if timestamp.is_some_and(|at| at <= self.heard_until) {
            return;
        }
        self.latest = self.latest.max(timestamp.unwrap_or_default());
        let (level, text, source, line) = match event.method {
            "Runtime.consoleAPICalled" if params.kind != "endGroup" => {
                let frame = params.stack_trace.call_frames.into_iter().next();
                let line = frame.as_ref().map(|frame| frame.line_number + 1);
                (
                    params.kind,
                    format_arguments(&params.args),
                    frame.map(|frame| frame.url).unwrap_or_default(),
                    line,
                )
            }
            "Runtime.exceptionThrown" => {
                let details = params.exception_details;
                let text = details.exception.as_ref().map_or_else(
                    || details.text.clone(),
                    |_| format!("Uncaught {}", details.thrown()),
                );
                ("error".into(), text, details.url, Some(details.line_number + 1))
            }
            "Log.entryAdded" | "Console.messageAdded" => {
                let Message { source, level, text, url, line, .. } = params.entry;
                // Workers' own sessions report their messages, and every site without an icon would have an error.
                if source == "worker" || url.ends_with("/favicon.ico") || level == "verbose" {
                    return;
                }
                (level, text, url, line)
            }
            _ => return,
        };
        let level = match level.as_str() {
            "error" | "assert" => "error",
            "warning" => "warn",
            "info" => "info",
            "debug" => "debug",
            _ => "log",
        };
        let timestamp_ms =
            timestamp.map_or_else(|| jiff::Timestamp::now().as_millisecond(), |ms| ms as i64);
        self.count += 1;
        if self.entries.len() >= CAPACITY {
            self.entries.pop_front();
        }
        self.entries.push_back(Entry {
            id: self.count,
            level,
            text: bounded(text),
            source: bounded(source),
            line,
            timestamp_ms,
        });
    }
}

fn bounded(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    text.shrink_to_fit();
    text
}
