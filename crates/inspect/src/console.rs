//! Reading a tab's console.

use schemars::JsonSchema;
use serde::Deserialize;
use tabwright_core::{Call, Error, Reply, Result, Tool, mask};

use crate::filters::earliest;

pub fn tool() -> Tool {
    Tool::new("get_console_log", "List console messages and uncaught errors.", console)
        .beside_tab()
        .read_only()
        .paged()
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
}

async fn console(call: Call, args: Console) -> Result<Reply> {
    call.page().await?;
    let since = args.since.as_deref().map(earliest).transpose()?.unwrap_or(i64::MIN);
    let levels: Vec<String> = args
        .level
        .iter()
        .flat_map(|list| list.split(','))
        .map(|level| level.trim().to_lowercase().replace("warning", "warn"))
        .collect();
    if let Some(unknown) = levels
        .iter()
        .find(|level| !["error", "warn", "info", "log", "debug"].contains(&level.as_str()))
    {
        return Err(Error::invalid(format!("`{unknown}` is not a level"))
            .hint("Use error, warn, info, log or debug."));
    }
    let mut entries: Vec<_> = call.tab()?.console.lock().entries().cloned().collect();
    entries.retain(|entry| {
        entry.timestamp_ms >= since
            && (levels.is_empty() || levels.iter().any(|level| level == entry.level))
    });
    let total = entries.len();
    entries.drain(..total.saturating_sub(args.limit.unwrap_or(50)));
    for entry in &mut entries {
        (entry.text, entry.source) =
            (call.excerpt(&entry.text, 2000), call.excerpt(&mask::url(&entry.source), 300));
    }
    Ok(Reply::page_data(entries).meta("_total", total))
}
