//! What a tab's pages, frames and workers print, and the exceptions that they leave uncaught.

use std::collections::VecDeque;

use serde::Serialize;

pub use crate::cdp::runtime::{CallFrame, Exception, RemoteObject, Stack};
use crate::cdp::runtime::{ConsoleEvent, LogMessage};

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

    pub(crate) fn on_event(&mut self, event: ConsoleEvent) {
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
        let (level, text, source, line) = match event {
            ConsoleEvent::ApiCalled { kind, .. } if kind == "endGroup" => return,
            ConsoleEvent::ApiCalled { kind, args, stack_trace, .. } => {
                let frame = stack_trace.call_frames.into_iter().next();
                let line = frame.as_ref().map(|frame| frame.line_number + 1);
                (
                    kind,
                    format_arguments(&args),
                    frame.map(|frame| frame.url).unwrap_or_default(),
                    line,
                )
            }
            ConsoleEvent::ExceptionThrown { exception_details: details, .. } => {
                let text = details.exception.as_ref().map_or_else(
                    || details.text.clone(),
                    |_| format!("Uncaught {}", details.thrown()),
                );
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
