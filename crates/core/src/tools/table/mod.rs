//! Taking a whole table out of a page, or out of several.

mod pages;
mod sink;

use std::sync::Arc;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::{Code, Error};
use crate::pipeline::{Behavior, Block, Call, Output, Reply, Setback, Tool};
use sink::{Sink, Table};

const MAX_ROWS: usize = 100_000;
const TIMEOUT_SECONDS: u64 = 3600;

/// The last table that did not fit its reply. Reading it again would click through its pages again.
type Kept = Mutex<Option<(String, Arc<Table>)>>;

pub(super) fn tool() -> Tool {
    let kept = Arc::new(Kept::default());
    let description = "Get all of a table, grid or list, scrolling it and following its pages.";
    // It takes the tab's turn for each page, and leaves it to the click on `next`.
    Tool::typed("extract_table", description, move |call, args| extract(kept.clone(), call, args))
        .beside_tab()
        .waits(TIMEOUT_SECONDS)
        .paged()
        .runs_as_job()
        .declares_when(Behavior::UsesFiles, |args| args.contains_key("path"))
        .positional(&["selector"])
}

#[derive(Deserialize, JsonSchema)]
struct ExtractTable {
    /// Optional if there is one table.
    selector: Option<String>,
    /// The selector of the next-page control.
    next: Option<String>,
    /// Default 100000.
    #[schemars(range(min = 1))]
    max_rows: Option<usize>,
    /// Save to this .csv or .json file.
    path: Option<String>,
}

async fn extract(kept: Arc<Kept>, call: Call, args: ExtractTable) -> Result<Reply, Setback> {
    let (offset, max_chars) = call.window();
    let key = json!([call.tab()?.id, args.selector, args.next, args.max_rows]).to_string();
    let earlier = kept.lock().take_if(|(earlier, _)| *earlier == key).map(|(_, table)| table);
    let table = match earlier.filter(|_| offset > 0 && args.path.is_none()) {
        Some(table) => table,
        None if offset > 0 && args.next.is_some() => {
            let gone =
                Error::new(Code::NotFound, "the rows that `offset` continues are no longer kept");
            return Err(gone.hint("Take the tab back to the table's first page, and call again with `path` and no `offset`.").into());
        }
        None => {
            let mut sink =
                Sink::new(&call, args.path.as_deref(), args.max_rows.unwrap_or(MAX_ROWS))?;
            pages::read_all(&call, args.selector.as_deref(), args.next.as_deref(), &mut sink)
                .await?;
            Arc::new(sink.finish()?)
        }
    };
    let Table { columns, rows, count, path, stopped } = &*table;
    let mut room = max_chars.saturating_sub(json!(columns).to_string().len() + 100);
    let fits = |(index, row): &(usize, &Vec<String>)| {
        let size = json!(row).to_string().chars().count() + 1;
        let fits = size <= room || *index == 0;
        room = room.saturating_sub(size);
        fits
    };
    let shown: Vec<_> =
        rows.iter().skip(offset).enumerate().take_while(fits).map(|(_, row)| row).collect();
    let next = offset.saturating_add(shown.len());
    let is_cut = path.is_none() && next < *count;
    let mut value =
        json!({ "columns": columns, "rows": shown, "complete": stopped.is_none() && !is_cut });
    if is_cut || offset > 0 || path.is_some() {
        value["row_count"] = (*count).into();
    }
    for (name, field) in [("path", path), ("stopped", stopped)] {
        field.iter().for_each(|text| value[name] = Value::from(text.as_str()));
    }
    // The pipeline would cut it in the middle of a row.
    let output = Output { blocks: vec![Block::Json(value.to_string())], ..Output::default() };
    let reply = Reply::finished(output).meta("_untrusted", true);
    if !is_cut {
        return Ok(reply);
    }
    let more = format!(
        "Cut at {next} of {count} rows. Continue with offset={next}, or give path to save all."
    );
    *kept.lock() = Some((key, table.clone()));
    Ok(reply.meta("_next_offset", next).meta("_more", more))
}
