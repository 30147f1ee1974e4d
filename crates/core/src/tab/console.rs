//! What a tab's pages, frames and workers print, and the exceptions that they leave uncaught.

use std::collections::VecDeque;

use serde::Serialize;

use super::stack::{CodePlace, places_of};
use crate::cdp::Cdp;
pub use crate::cdp::runtime::{CallFrame, Exception, RemoteObject, Stack};
use crate::cdp::runtime::{ConsoleEvent, LogMessage};

const CAPACITY: usize = 500;
/// Far past what any reply shows, so that redaction still sees what is near the later cut.
const MAX_TEXT_BYTES: usize = 64 * 1024;
const MAX_OBJECTS: usize = 5;
const MAX_OBJECT_BYTES: usize = 8 * 1024;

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

/// What it takes to learn more about an entry later.
#[derive(Clone)]
#[non_exhaustive]
pub struct Detail {
    /// Where it was logged or thrown.
    pub stack: Vec<CodePlace>,
    pub objects: Vec<LoggedObject>,
    /// The session that has the objects, for as long as their document lasts.
    pub cdp: Cdp,
}

#[derive(Clone)]
#[non_exhaustive]
pub struct LoggedObject {
    pub id: String,
    pub subtype: Option<String>,
    /// As it stands in the entry's text.
    pub text: String,
}

fn logged_objects(values: &[RemoteObject]) -> Vec<LoggedObject> {
    let logged = |value: &RemoteObject| {
        Some(LoggedObject {
            id: value.object_id.clone()?,
            subtype: value.subtype.clone(),
            text: value.text(),
        })
    };
    let objects = values.iter().filter(|value| value.kind == "object").filter_map(logged);
    objects.filter(|object| object.text.len() <= MAX_OBJECT_BYTES).take(MAX_OBJECTS).collect()
}

#[derive(Default)]
pub struct Log {
    entries: VecDeque<(Entry, Detail)>,
    count: u64,
    /// By Chrome's clock: the latest entry, and the latest before the tab last moved through its history.
    latest: f64,
    heard_until: f64,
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
        self.entries.iter().map(|(entry, _)| entry)
    }

    pub fn detailed_entries(&self) -> impl Iterator<Item = (&Entry, &Detail)> {
        self.entries.iter().map(|(entry, detail)| (entry, detail))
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

    pub(crate) fn on_event(&mut self, cdp: &Cdp, event: ConsoleEvent) {
        let timestamp = match &event {
            ConsoleEvent::ApiCalled { timestamp, .. }
            | ConsoleEvent::ExceptionThrown { timestamp, .. } => *timestamp,
            ConsoleEvent::EntryAdded { entry } | ConsoleEvent::MessageAdded { message: entry } => {
                entry.timestamp
            }
        };
        if timestamp.is_some_and(|at| at <= self.heard_until) {
            return;
        }
        self.latest = self.latest.max(timestamp.unwrap_or_default());
        let mut detail = Detail { stack: Vec::new(), objects: Vec::new(), cdp: cdp.clone() };
        let (level, text, source, line) = match event {
            ConsoleEvent::ApiCalled { kind, .. } if kind == "endGroup" => return,
            ConsoleEvent::ApiCalled { kind, args, stack_trace, .. } => {
                let (url, line) = stack_trace
                    .call_frames
                    .first()
                    .map(|frame| (frame.url.clone(), frame.line_number + 1))
                    .unzip();
                (detail.stack, detail.objects) = (places_of(stack_trace), logged_objects(&args));
                (kind, format_arguments(&args), url.unwrap_or_default(), line)
            }
            ConsoleEvent::ExceptionThrown { exception_details: details, .. } => {
                let text = details.exception.as_ref().map_or_else(
                    || details.text.clone(),
                    |_| format!("Uncaught {}", details.thrown()),
                );
                detail.objects = logged_objects(details.exception.as_slice());
                detail.stack = places_of(details.stack_trace.unwrap_or_default());
                ("error".into(), text, details.url, Some(details.line_number + 1))
            }
            ConsoleEvent::EntryAdded { entry } | ConsoleEvent::MessageAdded { message: entry } => {
                let LogMessage { source, level, text, url, line, .. } = entry;
                // Workers' own sessions report their messages, and every site without an icon would have an error.
                if source == "worker" || url.ends_with("/favicon.ico") || level == "verbose" {
                    return;
                }
                (level, text, url, line)
            }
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
        self.entries.push_back((
            Entry {
                id: self.count,
                level,
                text: bounded(text),
                source: bounded(source),
                line,
                timestamp_ms,
            },
            detail,
        ));
    }
}

fn bounded(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    text.shrink_to_fit();
    text
}
