//! `tabwright audit`

use jiff::{Span, Timestamp, civil, tz::TimeZone};
use serde_json::{Value, json};
use tabwright_core::base::audit::{AuditLog, Entry};
use tabwright_core::{Error, Home, Result};

use crate::cli::say;

#[derive(clap::Args)]
pub struct Options {
    /// Only the last N entries; 0 for all
    #[arg(long, value_name = "N", default_value_t = 100)]
    tail: usize,
    /// Only entries since a UTC date, a time (2026-01-31T09:00:00Z) or a while ago (90m, 2d)
    #[arg(long, value_name = "WHEN", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Print the entries as they are stored, one JSON object a line
    #[arg(long)]
    json: bool,
}

fn parse_time(text: &str) -> Result<Timestamp, String> {
    let ago = |_| Timestamp::now().to_zoned(TimeZone::UTC).checked_sub(text.parse::<Span>()?.abs());
    let in_utc = |_| {
        text.parse::<civil::DateTime>()
            .and_then(|time| time.to_zoned(TimeZone::UTC))
            .or_else(ago)
            .map(|time| time.timestamp())
    };
    text.parse()
        .or_else(in_utc)
        .map_err(|_| "write it as 2026-01-31, 2026-01-31T09:00:00Z, 90m or 2d".into())
}

pub fn run(options: &Options, session: Option<&String>) -> Result<()> {
    let home = Home::from_env()?;
    let wanted = |entry: &Entry| {
        options.since.is_none_or(|since| entry.time >= since)
            && session.is_none_or(|id| entry.session.as_ref() == Some(id))
    };
    let limit = if options.tail == 0 { usize::MAX } else { options.tail };
    let (entries, unreadable) = AuditLog::new(home.path())
        .read(limit, wanted)
        .map_err(Error::io("read the audit log in", home.path()))?;
    for entry in entries {
        say(if options.json { json!(entry).to_string() } else { describe(&entry) });
    }
    if unreadable > 0 {
        tracing::warn!("{unreadable} lines of the audit log cannot be read");
    }
    Ok(())
}

fn describe(entry: &Entry) -> String {
    let argument = |(name, value): (&String, &Value)| {
        if value.is_null() { format!(" {name}=…") } else { format!(" {name}={value}") }
    };
    let Entry { time, tool, outcome, session, args, .. } = entry;
    // A model chooses the name of a tool that does not exist, and must not write to the terminal with it.
    let (session, tool) = (session.as_deref().unwrap_or("-"), tool.escape_debug());
    format!(
        "{time:.0} {session:<4} {outcome:<17} {tool}{}",
        args.iter().map(argument).collect::<String>()
    )
}
