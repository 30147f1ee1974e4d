//! Follows a table through its pages.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::sink::Sink;
use crate::base::{Code, Error, text};
use crate::page::view::table::TableEnd;
use crate::page::{Element, Page, Selector};
use crate::pipeline::{Call, DETAILS, Setback};

/// How long the rows may take to change after the click has settled.
const NEW_ROWS_TIMEOUT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);
const COMPARED_ROWS: usize = 1000;

/// Two pages may hold equal rows, and are then told apart by their address or their pager.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ShownPage {
    rows: u32,
    url: String,
    pager: Option<String>,
}

struct Reading<'a> {
    call: &'a Call,
    selector: Option<&'a str>,
    /// Which of the page's tables a ref stood for, as a ref does not outlast its document.
    position: Option<usize>,
    /// The first rows that were read.
    first_rows: Vec<Vec<String>>,
}

/// Once there are rows, a failure only stops the reading.
pub(super) async fn read_all(
    call: &Call,
    selector: Option<&str>,
    next: Option<&str>,
    sink: &mut Sink<'_>,
) -> Result<(), Setback> {
    let next =
        next.map(|source| Selector::parse(source).map(|parsed| (source, parsed))).transpose()?;
    let mut reading = Reading { call, selector, position: None, first_rows: Vec::new() };
    match reading.read_pages(next, sink).await {
        Err(setback) if sink.count() > 0 && setback.code() != Code::IoError => {
            sink.stop(text::clip(&call.error_for(setback).message, 300));
            Ok(())
        }
        outcome => outcome,
    }
}

impl Reading<'_> {
    async fn read_pages(
        &mut self,
        next: Option<(&str, Selector)>,
        sink: &mut Sink<'_>,
    ) -> Result<(), Setback> {
        let (call, tab) = (self.call, self.call.tab()?);
        let mut seen = HashSet::new();
        let end = loop {
            let turn = tab.turn().await;
            let page = call.page().await?;
            let table = self.table(&page).await?;
            let end = self.read_one(&table, !seen.is_empty(), sink).await?;
            let Some((source, next)) = next.as_ref().filter(|_| !sink.has_stopped()) else {
                break end;
            };
            let (before, has_next) = self.shown_page(&page, &table, next).await?;
            if !has_next {
                if seen.is_empty() && before.pager.is_none() {
                    call.warn("`next` matches nothing, so this was taken to be the only page.");
                }
                break end;
            }
            sink.expect_more();
            if sink.has_stopped() {
                break end;
            }
            seen.insert(before.clone());
            drop(turn);
            self.click(source).await?;
            let after = self.await_other_page(&before, next).await?;
            if after == before {
                sink.stop("`next` can be clicked but changes nothing; this may be the last page");
            }
            // Some pagers go round to the first page.
            if seen.contains(&after) {
                break end;
            }
        };
        sink.add(end.footer)?;
        if let Some(stated) = end.stated_rows.filter(|stated| *stated > sink.count()) {
            let advice = if next.is_none() { "; if it has pages, give next" } else { "" };
            sink.stop(format!("the table says that it has {stated} rows{advice}"));
        }
        Ok(())
    }

    /// Whether a later page starts over and goes further, as one does after "Show all". Equal rows prove nothing.
    fn starts_over(&self, rows: &[Vec<String>]) -> bool {
        let first = &self.first_rows;
        rows.len() > first.len()
            && rows.starts_with(first)
            && first.iter().any(|row| *row != first[0])
    }

    async fn read_one(
        &mut self,
        table: &Element,
        is_next_page: bool,
        sink: &mut Sink<'_>,
    ) -> Result<TableEnd, Setback> {
        let call = self.call;
        let mut repeated = None;
        let end = table
            .read_table(call.progress(), is_next_page, |mut step| {
                if self.first_rows.is_empty() {
                    self.first_rows = step.rows.iter().take(COMPARED_ROWS).cloned().collect();
                }
                let left = repeated.get_or_insert_with(|| {
                    if is_next_page && self.starts_over(&step.rows) { sink.count() } else { 0 }
                });
                *left -= step.rows.drain(..step.rows.len().min(*left)).count();
                sink.set_columns(step.columns);
                sink.add(step.rows)?;
                call.peer().progress(sink.count() as f64, None, "rows");
                if Instant::now() > call.deadline() {
                    sink.stop("the timeout ran out");
                }
                Ok(!sink.has_stopped())
            })
            .await?;
        if end.has_missing_rows {
            sink.stop("the rows after these did not load");
        }
        Ok(end)
    }

    async fn table(&mut self, page: &Arc<Page>) -> Result<Element, Setback> {
        let scope = match self.selector.filter(|_| self.position.is_none()) {
            Some(selector) => Some(self.call.actor(page).present(selector).await?),
            None => None,
        };
        let mut tables = page.tables(scope.as_ref()).await?;
        if let Some(position) = self.position {
            tables = tables.into_iter().skip(position).take(1).collect();
        }
        match &tables[..] {
            [table] => {
                if scope.is_some()
                    && matches!(self.selector.map(Selector::parse), Some(Ok(Selector::Ref(_))))
                {
                    let is_it = |other: &Element| other.reference() == table.reference();
                    self.position = page.tables(None).await?.iter().position(is_it);
                }
                Ok(table.clone())
            }
            [] => Err(Error::new(Code::ElementNotFound, "the page shows no table")
                .hint("For a list, give the selector of the element that holds its items.")
                .into()),
            several => {
                let describe = |table: &Element| {
                    format!("{} [ref={}]", self.call.label(table), table.reference())
                };
                let listed: Vec<String> = several.iter().take(10).map(describe).collect();
                let why = format!("there are {} tables: {}", several.len(), listed.join(", "));
                Err(Error::new(Code::AmbiguousSelector, why).hint("Give one as `selector`.").into())
            }
        }
    }

    /// The flag is whether there is a next page to go to.
    async fn shown_page(
        &self,
        page: &Page,
        table: &Element,
        next: &Selector,
    ) -> Result<(ShownPage, bool), Setback> {
        let found = page.matches(self.call, next).await?;
        let pager = match found.listed.first() {
            Some((control, _)) => Some(control.pager().await?),
            None => None,
        };
        let has_next = pager.as_ref().is_some_and(|pager| pager.is_usable);
        let (rows, url) = (table.table_digest().await?, self.call.tab()?.url());
        Ok((ShownPage { rows, url, pager: pager.map(|pager| pager.state) }, has_next))
    }

    /// Through the pipeline, so that the rules on clicks hold.
    async fn click(&self, selector: &str) -> Result<(), Setback> {
        let (session, tab) = (self.call.session()?, self.call.tab()?);
        let args = json!({
            "selector": selector, "observe": "none", "session_id": session.id, "target_id": tab.id, DETAILS: true
        });
        let mut output = self.call.nested("click", args).await;
        let arrival = output.take_details().outcome.and_then(|outcome| outcome.arrival);
        let status = arrival.and_then(|arrival| arrival.error_status());
        let refused = status.map(|status| {
            Error::new(Code::NavigationFailed, format!("the next page has status {status}"))
        });
        output.error.or(refused).map_or(Ok(()), |error| Err(error.into()))
    }

    /// The pager may move before the rows do, and the rows may go before others come.
    async fn await_other_page(
        &mut self,
        before: &ShownPage,
        next: &Selector,
    ) -> Result<ShownPage, Setback> {
        let deadline = Instant::now() + NEW_ROWS_TIMEOUT;
        loop {
            let now = async {
                let page = self.call.page().await?;
                let table = self.table(&page).await?;
                self.shown_page(&page, &table, next).await.map(|(shown, _)| shown)
            };
            let now = now.await;
            let is_new = now.as_ref().is_ok_and(|now| now.rows != before.rows && now.rows != 0);
            if is_new || Instant::now() > deadline {
                return now;
            }
            tokio::time::sleep(POLL).await;
        }
    }
}
