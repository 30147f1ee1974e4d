//! Reading a tab's console.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabwright_core::cdp::network::LOAD_FAILURE_MESSAGE;
use tabwright_core::tab::CodePlace;
use tabwright_core::tab::console::{Detail, Entry};
use tabwright_core::{Call, Error, Reply, Result, Tab, Tool, mask};

use crate::filters::earliest;
use crate::issues::{self, Issue};
use crate::objects::ObjectReader;
use crate::sources::{OWN_SCRIPT, Sources, is_own_request, stack};
use crate::watch::Watches;

pub fn tool(watches: &Arc<Watches>) -> Tool {
    Tool::of(
        watches,
        "get_console_log",
        "List console messages, errors with their source lines, and CORS, CSP and cookie issues.",
        console,
    )
    .beside_tab()
    .read_only()
    .paged()
    .unlisted(&["raw"])
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Console {
    /// Such as 30s.
    since: Option<String>,
    /// Of error, warn, info, log, debug.
    level: Vec<String>,
    /// Default 50.
    limit: Option<usize>,
    /// Of objects. Default 1; more shows them as they are now.
    #[schemars(range(min = 1, max = 6))]
    depth: Option<u8>,
    /// Each message as Chrome gave it: not grouped or mapped, and with no issues.
    raw: bool,
}

#[derive(Serialize)]
struct Line {
    #[serde(flatten)]
    entry: Entry,
    #[serde(skip_serializing_if = "is_one")]
    count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    issue: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request_id: Option<String>,
    #[serde(skip)]
    detail: Option<Detail>,
    /// Where it was logged or thrown.
    #[serde(skip)]
    stack: Vec<CodePlace>,
}

fn is_one(count: &u64) -> bool {
    *count == 1
}

fn levels_in(given: &[String]) -> Result<Vec<String>> {
    let levels: Vec<_> = given
        .iter()
        .flat_map(|list| list.split(','))
        .map(|level| level.trim().to_lowercase().replace("warning", "warn"))
        .collect();
    match levels
        .iter()
        .find(|level| !["error", "warn", "info", "log", "debug"].contains(&level.as_str()))
    {
        Some(unknown) => Err(Error::invalid(format!("`{unknown}` is not a level"))
            .hint("Use error, warn, info, log or debug.")),
        None => Ok(levels),
    }
}

async fn console(watches: Arc<Watches>, call: Call, args: Console) -> Result<Reply> {
    let (page, tab) = (call.page().await?, call.tab()?);
    let since = args.since.as_deref().map(earliest).transpose()?.unwrap_or(i64::MIN);
    let (levels, watch, is_responsive) =
        (levels_in(&args.level)?, watches.of(tab), page.interruption().is_none());
    if !args.raw && is_responsive {
        issues::gather(&watch, &page).await;
    }
    let line = |(entry, detail): (&Entry, &Detail)| Line {
        entry: entry.clone(),
        count: 1,
        issue: None,
        request_id: None,
        stack: detail.stack.clone(),
        detail: Some(detail.clone()),
    };
    let mut lines: Vec<_> = tab.console.lock().detailed_entries().map(line).collect();
    if !args.raw {
        let issues = watch.issues.lock().kept.clone();
        issues.into_iter().for_each(|issue| add_issue(&mut lines, issue, tab));
    }
    lines.retain(|Line { entry, .. }| {
        entry.timestamp_ms >= since
            && (levels.is_empty() || levels.iter().any(|level| level == entry.level))
    });
    drop_those_about_maps(&mut lines, tab);
    let total = lines.len();
    if !args.raw {
        lines = grouped(lines);
    }
    lines.drain(..lines.len().saturating_sub(args.limit.unwrap_or(50)));
    if !args.raw {
        let mut reader = ObjectReader::default();
        for line in lines.iter_mut().rev().filter(|_| is_responsive) {
            line.read_objects(&mut reader, args.depth.unwrap_or(1)).await;
        }
        let places = lines.iter().flat_map(|line| {
            stack::places_in(&line.entry.text).into_iter().chain(line.stack.clone())
        });
        let sources = Sources::look_up(&call, tab, &watch, places.collect::<Vec<_>>()).await;
        lines.iter_mut().for_each(|line| line.use_sources(&sources));
    }
    for Line { entry, .. } in &mut lines {
        (entry.text, entry.source) =
            (call.excerpt(&entry.text, 2000), call.excerpt(&mask::url(&entry.source), 300));
    }
    Ok(Reply::page_data(lines).meta("_total", total))
}

/// An issue that Chrome has also printed adds to that message, and any other is a line of its own.
fn add_issue(lines: &mut Vec<Line>, issue: Issue, tab: &Tab) {
    let request = tab
        .network
        .lock()
        .entries()
        .rfind(|entry| Some(entry.chrome_id()) == issue.request.as_deref())
        .cloned();
    let request_id = request.as_ref().map(|request| format!("{}.{}", tab.id, request.number));
    let mut stack =
        request.as_ref().map(|request| request.initiator().to_vec()).unwrap_or_default();
    stack.extend(issue.place.filter(|_| stack.is_empty()));
    let is_printed = |line: &&mut Line| {
        !issue.console_words.is_empty()
            && issue.console_words.iter().all(|word| line.entry.text.contains(word))
    };
    let mut printed = lines.iter_mut().filter(is_printed).peekable();
    if printed.peek().is_some() {
        return printed.for_each(|line| {
            (line.issue, line.request_id) = (Some(issue.kind), request_id.clone());
            line.stack.extend(stack.iter().cloned());
        });
    }
    let timestamp_ms = request.map_or(issue.heard_ms, |request| (request.started * 1000.0) as i64);
    let (source, line) = stack.first().map(|place| (place.url.clone(), place.line)).unzip();
    let text = issue.text.split(' ').map(mask::url).collect::<Vec<_>>().join(" ");
    let entry = Entry {
        id: 0,
        level: issue.level,
        text,
        source: source.unwrap_or_default(),
        line,
        timestamp_ms,
    };
    let at = lines
        .iter()
        .rposition(|line| line.entry.timestamp_ms <= timestamp_ms)
        .map_or(0, |before| before + 1);
    lines.insert(
        at,
        Line {
            entry,
            count: issue.count,
            issue: Some(issue.kind),
            request_id,
            detail: None,
            stack,
        },
    );
}

/// Chrome also complains when one of our own requests for a source map fails.
fn drop_those_about_maps(lines: &mut Vec<Line>, tab: &Tab) {
    let log = tab.network.lock();
    let own: Vec<_> = log
        .entries()
        .filter(|request| is_own_request(request))
        .map(|request| &request.url)
        .collect();
    lines.retain(|Line { entry, .. }| {
        entry.source != OWN_SCRIPT
            && !own.iter().any(|url| {
                (entry.source == **url && entry.text.starts_with(LOAD_FAILURE_MESSAGE))
                    || entry.text.contains(&format!("'{url}'"))
            })
    });
}

/// Repeats stand where the latest of them does.
fn grouped(lines: Vec<Line>) -> Vec<Line> {
    let mut groups: Vec<Line> = Vec::new();
    for mut line in lines {
        let is_same = |Line { entry, .. }: &Line| {
            (entry.level, &entry.text, &entry.source, entry.line)
                == (line.entry.level, &line.entry.text, &line.entry.source, line.entry.line)
        };
        // Objects that look the same one level deep may differ below it.
        let may_differ = line.entry.text.contains(": Object") || line.entry.text.contains("Array(");
        if let Some(at) = groups.iter().position(is_same).filter(|_| !may_differ) {
            line.count += groups.remove(at).count;
        }
        groups.push(line);
    }
    groups
}

impl Line {
    async fn read_objects(&mut self, reader: &mut ObjectReader, depth: u8) {
        let Some(Detail { cdp, objects, .. }) = &self.detail else { return };
        let mut from = 0;
        for object in objects {
            let Some(start) = self.entry.text[from..].find(&object.text).map(|at| from + at) else {
                continue;
            };
            let whole = match object.subtype.as_deref() {
                Some("error") => {
                    Some(object.text.clone() + &reader.causes(cdp, &object.id, depth).await)
                }
                subtype @ (None | Some("array")) if depth > 1 => {
                    reader.expanded(cdp, &object.id, subtype.is_some(), depth).await
                }
                _ => None,
            };
            let whole = whole.unwrap_or_else(|| object.text.clone());
            self.entry.text.replace_range(start..start + object.text.len(), &whole);
            from = start + whole.len();
        }
    }

    fn use_sources(&mut self, sources: &Sources) {
        // An error is of interest where it was made, and not where a library logged it or threw it again.
        let first_stack =
            self.entry.text.split("\nCaused by: ").next().map(stack::places_in).unwrap_or_default();
        let stack = if first_stack.is_empty() { &self.stack } else { &first_stack };
        if let Some(source) = sources.culprit(stack).and_then(|place| sources.of(place)) {
            (self.entry.source, self.entry.line) = (source.file.clone(), Some(source.line.into()));
        }
        self.entry.text = stack::with_sources(&self.entry.text, sources);
    }
}
