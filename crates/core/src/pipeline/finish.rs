//! The end of the pipeline: redact, cut to size, and mark what came from a page.

use std::ops::Range;

use serde_json::{Value, json};

use super::details::ReplyData;
use super::reply::add_meta;
use super::{Args, Block, Body, Call, DETAILS, Details, Output, Reply};
use crate::base::text::{self, UNTRUSTED_END, UNTRUSTED_START};
use crate::base::{Error, Result};

const DEFAULT_MAX_CHARS: usize = 10_000;
const MAX_ERROR_CHARS: usize = 3000;

pub(super) fn finish(
    call: &Call,
    outcome: Result<Reply>,
    details: &ReplyData,
    wants_details: bool,
) -> Output {
    let session = call.known_session();
    let from_page = |text: &str| text::defang(&call.redact(text)).into_owned();
    let mut meta = Args::from_iter([("_tool".into(), call.tool().name.into())]);
    let mut outcome = outcome;
    if let Ok(reply) = &mut outcome {
        std::mem::take(&mut reply.meta)
            .into_iter()
            .for_each(|(key, value)| call.add_meta(&key, value));
    }
    meta.append(&mut call.0.meta.lock());

    let (mut output, mut page_text, mut shown_lines) = (Output::default(), String::new(), 0..0);
    match outcome {
        Err(error) => {
            let clean = |text: &str| text::clip(&from_page(text), MAX_ERROR_CHARS).into_owned();
            output.error =
                Some(Error { message: clean(&error.message), hint: clean(&error.hint), ..error });
        }
        Ok(reply) => {
            match reply.body {
                Body::Finished(finished) => output = finished,
                Body::Data { mut value, untrusted } => {
                    if untrusted {
                        meta.insert("_untrusted".into(), true.into());
                        rewrite(&mut value, &from_page);
                    } else if call.service().is_redacting(session.as_deref()) {
                        rewrite(&mut value, &|text| {
                            call.service().redact(session.as_deref(), text).into_owned()
                        });
                    }
                    output
                        .blocks
                        .push(Block::Json(Window::for_data(call).cut_json(value, &mut meta)));
                }
                Body::Text { lead, header, page, start_line } => {
                    let page = from_page(&page);
                    let range =
                        Window::of(call, DEFAULT_MAX_CHARS).cut_lines(&page, start_line, &mut meta);
                    if !call.tool().is_paged
                        && let Some(Value::String(more)) = meta.get_mut("_more")
                    {
                        more.push_str(" Give that to snapshot, and do not repeat this call.");
                    }
                    let shown = &page[range.clone()];
                    if wants_details {
                        let first = page[..range.start].matches('\n').count();
                        (page_text, shown_lines) = (
                            shown.trim_end_matches('\n').into(),
                            first..first + shown.lines().count(),
                        );
                    }
                    let header = text::clip(&from_page(&header), MAX_ERROR_CHARS).into_owned();
                    let marked = lead.is_empty() || !header.is_empty() || !shown.is_empty();
                    let (start, end) =
                        if marked { (UNTRUSTED_START, UNTRUSTED_END) } else { ("", "") };
                    let lead = from_page(&lead);
                    let parts = [&lead, start, &header, shown.trim_end_matches('\n'), end];
                    let parts: Vec<&str> =
                        parts.into_iter().filter(|part| !part.is_empty()).collect();
                    output.blocks.push(Block::Text(parts.join("\n")));
                }
            }
            output.blocks.extend(reply.images);
        }
    }
    meta.values_mut().for_each(|value| rewrite(value, &from_page));
    if wants_details {
        let all = Details { page_text, ..details.for_lines(shown_lines).redacted(call) };
        meta.insert(DETAILS.into(), json!(all));
    }
    Output { meta, ..output }
}

/// Applies `change` to every string, key and number.
fn rewrite(value: &mut Value, change: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Number(number) => {
            let (before, after) = (number.to_string(), change(&number.to_string()));
            if before != after {
                *value = after.into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, change)),
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                rewrite(&mut field, change);
                // Two keys that are masked alike must not become one.
                let key = change(&key);
                let spare = (2..).map(|number| format!("{key}#{number}"));
                let free =
                    std::iter::once(key.clone()).chain(spare).find(|key| !fields.contains_key(key));
                fields.insert(free.unwrap_or_default(), field);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

/// The part of a long reply that the caller asked for.
pub(super) struct Window {
    pub max_chars: usize,
    pub offset: Option<usize>,
}

impl Window {
    /// A script at a shell wants the whole value.
    pub fn for_data(call: &Call) -> Self {
        Self::of(call, if call.caller().is_user { 0 } else { DEFAULT_MAX_CHARS })
    }

    fn of(call: &Call, default: usize) -> Self {
        // A reply that cannot be continued is not cut. An action's snapshot can be, by `snapshot`.
        let default = if call.tool().is_paged || call.tool().observes { default } else { 0 };
        let max_chars = match call.0.common.max_chars.unwrap_or(default) {
            0 => usize::MAX,
            limit => limit,
        };
        Self { max_chars, offset: call.0.common.offset }
    }

    fn cut_lines(&self, text: &str, start_line: usize, meta: &mut Args) -> Range<usize> {
        let total = text.chars().count();
        let line_start = |before: usize| text[..before].rfind('\n').map_or(0, |at| at + 1);
        let usual_start = if total <= self.max_chars {
            0
        } else {
            let in_view = text.split_inclusive('\n').take(start_line).map(str::len).sum::<usize>();
            // Near the end, start earlier so that the reply is still full.
            let last = byte_at(text, total - self.max_chars);
            let last = if line_start(last) == last {
                last
            } else {
                text[last..].find('\n').map_or(in_view, |at| last + at + 1)
            };
            in_view.min(last)
        };
        let start = self.offset.map_or(usual_start, |offset| byte_at(text, offset));
        let mut end = start + byte_at(&text[start..], self.max_chars);
        if end < text.len() && line_start(end) > start + (end - start) / 2 {
            end = line_start(end);
        }
        // Whoever began at the viewport, and now reads what is above it, has seen the rest.
        if start < usual_start && usual_start <= end {
            end = usual_start;
            let note = "This ends at the viewport, where a snapshot starts by default. Go on only if you have not read from there.";
            add_meta(meta, "_note", note.into());
        }
        let first = text[..start].chars().count();
        if first > 0 && self.offset.is_none() {
            meta.insert("_offset".into(), first.into());
            add_meta(meta, "_note", "Starts at the viewport; offset 0 starts at the top.".into());
        }
        continue_at(meta, first + text[start..end].chars().count(), total, "characters");
        start..end
    }

    fn cut_json(&self, value: Value, meta: &mut Args) -> String {
        let offset = self.offset.unwrap_or(0);
        let (text, is_json) = match value {
            Value::Array(items) => return self.cut_array(&items, meta),
            Value::String(text) => (text, false),
            other => (other.to_string(), true),
        };
        let total = text.chars().count();
        if is_json && total <= self.max_chars && offset == 0 {
            return text;
        }
        if is_json {
            add_meta(
                meta,
                "_note",
                "The value is too long, so this string is a piece of its JSON.".into(),
            );
        }
        let rest = &text[byte_at(&text, offset)..];
        continue_at(meta, offset.saturating_add(self.max_chars), total, "characters");
        Value::from(&rest[..byte_at(rest, self.max_chars)]).to_string()
    }

    fn cut_array(&self, items: &[Value], meta: &mut Args) -> String {
        let offset = self.offset.unwrap_or(0);
        let mut room = self.max_chars.saturating_sub(1);
        let mut shown = Vec::new();
        for item in items.iter().skip(offset).map(Value::to_string) {
            let size = item.chars().count() + 1;
            if size > room {
                if shown.is_empty() {
                    add_meta(
                        meta,
                        "_note",
                        format!(
                            "Item {offset} is cut to a string; it needs max_chars {}.",
                            size + 1
                        )
                        .into(),
                    );
                    shown.push(Value::from(text::clip(&item, room)).to_string());
                }
                break;
            }
            room -= size;
            shown.push(item);
        }
        continue_at(meta, offset.saturating_add(shown.len()), items.len(), "items");
        format!("[{}]", shown.join(","))
    }
}

fn byte_at(text: &str, chars: usize) -> usize {
    if chars >= text.len() {
        text.len()
    } else {
        text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at)
    }
}

fn continue_at(meta: &mut Args, next: usize, total: usize, unit: &str) {
    if next < total {
        meta.insert("_next_offset".into(), next.into());
        meta.insert(
            "_more".into(),
            format!("Cut at {next} of {total} {unit}. Continue with offset={next}.").into(),
        );
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn next_offset(meta: &Args) -> Option<usize> {
        meta.get("_next_offset").and_then(Value::as_u64).map(|offset| offset as usize)
    }

    #[test]
    fn following_the_offsets_gives_the_whole_text() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let text: String =
                (0..rng.usize(..200)).map(|_| ['a', 'é', '🚀', '\n'][rng.usize(..4)]).collect();
            let max_chars = rng.usize(1..40);
            let (mut whole, mut offset) = (String::new(), Some(0));
            while offset.is_some() {
                let mut meta = Args::new();
                let piece = &text[Window { max_chars, offset }.cut_lines(&text, 0, &mut meta)];
                assert!(piece.chars().count() <= max_chars);
                whole += piece;
                offset = next_offset(&meta);
            }
            assert_eq!(whole, text);
            let from_view = Window { max_chars, offset: None }.cut_lines(
                &text,
                rng.usize(..80),
                &mut Args::new(),
            );
            assert!(text.get(from_view).is_some());
        }
    }

    #[test]
    fn an_array_is_cut_between_items() {
        let items: Vec<Value> = (0..50).map(|n| json!({ "n": n })).collect();
        let (mut whole, mut offset) = (Vec::<Value>::new(), Some(0));
        while offset.is_some() {
            let mut meta = Args::new();
            let json = Window { max_chars: 60, offset }.cut_json(items.clone().into(), &mut meta);
            assert!(json.len() <= 60);
            whole.extend(serde_json::from_str::<Vec<Value>>(&json).unwrap());
            offset = next_offset(&meta);
        }
        assert_eq!(whole, items);
    }
}
