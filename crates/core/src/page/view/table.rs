//! Reads one table to its end. `js/table/reading.js` scrolls it, and this file waits for what that starts.

use std::time::Duration;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::Instant;

use crate::base::{Progress, Result};
use crate::page::locate::element::Described;
use crate::page::settle::SentInput;
use crate::page::{Element, Page};

/// How long a timer that the page set at the end of its list may take to add more.
const MORE_ROWS_TIMEOUT: Duration = Duration::from_millis(1500);
/// After this long a blank row is taken to be blank, and after the second the rest is given up.
const BLANK_ROW_TIMEOUT: Duration = Duration::from_secs(3);
const LATE_ROWS_TIMEOUT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(30);

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum State {
    More,
    Scrolled,
    Waiting,
    Ending,
    End,
}

/// Some rows in order, and the names of the columns.
#[derive(Deserialize)]
pub(crate) struct TableRows {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
    state: State,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TableEnd {
    pub footer: Vec<Vec<String>>,
    /// How many rows the table says that it has, without its header.
    pub stated_rows: Option<usize>,
    /// It left room for rows that never came.
    #[serde(default)]
    pub has_missing_rows: bool,
}

/// A next-page control.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Pager {
    pub is_usable: bool,
    /// What the controls round it say of the page that is shown.
    pub state: String,
}

impl Page {
    /// The tables that an element stands for, or else those of the page, or else those of its frames.
    pub(crate) async fn tables(&self, scope: Option<&Element>) -> Result<Vec<Element>> {
        let mut frames = scope.map_or_else(|| self.frames(), |scope| vec![scope.frame.clone()]);
        frames.sort_by_key(|frame| frame.parent.is_some());
        let mut tables = Vec::new();
        for frame in frames {
            let read = async {
                frame.scan_roots().await?;
                frame.ask::<Vec<Described>>("tables", json!([scope.map(Element::id)])).await
            };
            let found = frame.unless_stuck(read).await?.unwrap_or_default();
            tables.extend(found.into_iter().map(|table| table.within(&frame)));
            if frame.parent.is_none() && !tables.is_empty() {
                break;
            }
        }
        Ok(tables)
    }
}

impl Element {
    /// Hands the rows to `take` until it returns false. The table is left scrolled as it was.
    pub(crate) async fn read_table(
        &self,
        progress: &Progress,
        is_next_page: bool,
        mut take: impl FnMut(TableRows) -> Result<bool> + Send,
    ) -> Result<TableEnd> {
        let (frame, page) = (&self.frame, self.frame.page()?);
        let mut mark = page.mark();
        self.ask::<IgnoredAny>("beginTable", json!([is_next_page])).await?;
        let mut moved_at = Instant::now();
        let has_missing_rows = loop {
            let (next_mark, waited) = (page.mark(), moved_at.elapsed());
            let step: TableRows =
                frame.ask("tableStep", json!([waited > BLANK_ROW_TIMEOUT])).await?;
            let (state, has_rows) = (step.state, !step.rows.is_empty());
            if (has_rows || state == State::End || state == State::Ending) && !take(step)? {
                break false;
            }
            match state {
                State::End => break false,
                State::Ending if waited > MORE_ROWS_TIMEOUT => break false,
                State::Waiting if waited > LATE_ROWS_TIMEOUT => break true,
                State::Ending | State::Waiting => tokio::time::sleep(POLL).await,
                State::Scrolled | State::More => {}
            }
            if state != State::More {
                frame.ask::<IgnoredAny>("nextFrame", json!([])).await?;
                page.settle(mark, progress, SentInput::Text).await?;
                mark = next_mark;
            }
            if matches!(state, State::Scrolled | State::More) {
                moved_at = Instant::now();
            }
        };
        Ok(TableEnd { has_missing_rows, ..frame.ask("endTable", json!([])).await? })
    }

    /// Changes when the table's rows do.
    pub(crate) async fn table_digest(&self) -> Result<u32> {
        self.ask("tableDigest", json!([])).await
    }

    pub(crate) async fn pager(&self) -> Result<Pager> {
        self.ask("pager", json!([])).await
    }
}
