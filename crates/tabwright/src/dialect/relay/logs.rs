//! The console and the network log.

use serde_json::{Value, json};
use tabwright_core::pipeline::Args;
use tabwright_core::{Error, Output, Result};

use super::{rename_fields, take_action, take_count, take_flag, take_list, take_word};
use crate::dialect::{Native, items, rename, with_value};

/// As many as chrome-relay keeps. A larger `limit` shows more.
const ENTRIES: usize = 200;
const BODY_HEAD_BYTES: usize = 8192;

async fn clear(native: &dyn Native, log: &str, mut args: Args) -> Result<Output> {
    args.insert("log".into(), log.into());
    native.ok("clear_log", args.into()).await
}

pub(super) async fn console(native: &dyn Native, mut args: Args) -> Result<Output> {
    if take_action(&mut args, &["read", "clear"])? == "clear" || take_flag(&mut args, "clear")? {
        return clear(native, "console", args).await;
    }
    let limit = take_count(&mut args, "limit")?.unwrap_or(ENTRIES);
    let levels = ["levels", "level"].map(|name| take_list(&mut args, name)).concat();
    // An uncaught exception is an error here.
    let levels: Value = levels.iter().map(|level| level.replace("exception", "error")).collect();
    // A number is an entry's id. Anything else is a time, as the native tool takes it.
    let since = take_word(&mut args, "since");
    let after = since.as_ref().and_then(|since| since.parse::<u64>().ok());
    args.extend([
        ("since".into(), since.filter(|_| after.is_none()).into()),
        ("level".into(), levels),
        ("limit".into(), u32::MAX.into()),
        ("raw".into(), true.into()),
    ]);
    let log = native.ok("get_console_log", args.into()).await?;
    let mut entries = items(&log);
    let last = entries.last().and_then(|entry| entry["id"].as_u64()).max(after).unwrap_or(0);
    entries.retain(|entry| entry["id"].as_u64() > after);
    entries.drain(..entries.len().saturating_sub(limit));
    let fields = [("source", "url"), ("timestamp_ms", "timestamp")];
    let entries: Value = entries.into_iter().map(|entry| rename_fields(entry, &fields)).collect();
    Ok(with_value(log, &json!({ "entries": entries, "nextId": last + 1 })))
}

pub(super) async fn network(native: &dyn Native, mut args: Args) -> Result<Output> {
    match take_action(&mut args, &["read", "body", "har", "clear"])? {
        "body" => body(native, args).await,
        "har" => har(native, args).await,
        "clear" => clear(native, "network", args).await,
        _ => {
            gather_filters(&mut args)?;
            args.entry("limit").or_insert(ENTRIES.into());
            let log = native.ok("get_network_log", args.into()).await?;
            let fields = [
                ("request_id", "id"),
                ("request_headers", "requestHeaders"),
                ("response_headers", "responseHeaders"),
            ];
            let oldest_first = items(&log).into_iter().rev();
            let entries: Value = oldest_first.map(|entry| rename_fields(entry, &fields)).collect();
            let all = json!({ "entries": entries, "total": log.meta.get("_total") });
            Ok(with_value(log, &all))
        }
    }
}

fn gather_filters(args: &mut Args) -> Result<()> {
    let mut filters =
        json!({ "url_contains": take_word(args, "filter"), "method": take_word(args, "method") });
    match take_word(args, "status").map(|status| status.to_lowercase()).as_deref() {
        None => {}
        Some("ok") => filters["status_range"] = json!([200, 299]),
        Some("redirect") => filters["status_range"] = json!([300, 399]),
        Some("client_error") => filters["status_range"] = json!([400, 499]),
        Some("server_error") => filters["status_range"] = json!([500, 599]),
        Some("failed") => filters["failed"] = true.into(),
        Some(code) if code.parse::<u16>().is_ok() => filters["status_range"] = json!([code]),
        Some(_) => {
            return Err(Error::invalid(
                "`status` must be ok, redirect, client_error, server_error, failed or a number",
            ));
        }
    }
    match args.insert("filters".into(), filters) {
        Some(_) => {
            Err(Error::invalid("`filters` is get_network_log's; give filter, status or method"))
        }
        None => Ok(()),
    }
}

async fn body(native: &dyn Native, mut args: Args) -> Result<Output> {
    rename(&mut args, &[("requestId", "request_id")])?;
    let head = match (take_count(&mut args, "head")?, take_flag(&mut args, "full")?) {
        (Some(_), true) => return Err(Error::invalid("give `head` or `full`, not both")),
        (None, true) => usize::MAX,
        (head, false) => head.unwrap_or(BODY_HEAD_BYTES),
    };
    // A request's id holds its tab's.
    let owner =
        args.get("request_id").and_then(|id| Some(id.as_str()?.split_once('.')?.0.to_owned()));
    if let Some((named, owner)) =
        take_word(&mut args, "target_id").zip(owner).filter(|(a, b)| a != b)
    {
        let message = format!("that request is tab {owner}'s, not {named}'s");
        return Err(
            Error::new(tabwright_core::Code::TargetConflict, message).hint("Leave out the tab.")
        );
    }
    args.shift_remove("session_id");
    let read = native.ok("get_network_body", args.into()).await?;
    let whole = read.value();
    let whole = whole.as_str().unwrap_or("");
    let is_base64 = read.meta.contains_key("_encoding");
    // Base64 is cut between its groups of four, so that it still decodes.
    let shown = &whole[..whole.floor_char_boundary(if is_base64 { head / 4 * 4 } else { head })];
    let mut value = json!({
        "body": shown, "base64Encoded": is_base64, "truncated": shown.len() < whole.len(), "totalBytes": whole.len(),
    });
    if shown.len() < whole.len() {
        value["hint"] = "--full gives all of it.".into();
    }
    Ok(with_value(read, &value))
}

/// Without a `path`, the HAR itself is the result.
async fn har(native: &dyn Native, mut args: Args) -> Result<Output> {
    gather_filters(&mut args)?;
    let with_bodies = take_flag(&mut args, "withBodies")?;
    let strict = !take_flag(&mut args, "bestEffortBodies")?;
    args.extend([("with_bodies".into(), with_bodies.into()), ("strict".into(), strict.into())]);
    if args.contains_key("path") {
        return native.ok("export_har", args.into()).await;
    }
    let file =
        tempfile::NamedTempFile::new().map_err(Error::io("write in", &std::env::temp_dir()))?;
    args.insert("path".into(), file.path().to_string_lossy().into());
    let written = native.ok("export_har", args.into()).await?;
    let text = std::fs::read(file.path()).map_err(Error::io("read", file.path()))?;
    Ok(with_value(written, &serde_json::from_slice(&text).map_err(Error::internal)?))
}
