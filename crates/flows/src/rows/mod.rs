//! Runs a flow once for each row of a CSV file, and never twice for the same row.

mod ledger;
mod report;
mod sessions;
mod sheet;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tabwright_core::{Call, Code, Error, Result, Session};
use tokio::time::Instant;

use crate::library::read_text;
use crate::running::{Attempt, Effect, Failure, Runner, Tabs, values_for};
use crate::template::{Given, Values};
use crate::tools::Options;
pub use ledger::{Ledger, Retry};
use ledger::{RowResult, Status};

const MAX_FILE_BYTES: usize = 16 << 20;
const MAX_ROWS: usize = 100_000;
/// So many failures in a row mean that the flow is broken, and not the rows.
const MAX_FAILURES_IN_A_ROW: usize = 3;
const RECOVERY_TIMEOUT: Duration = Duration::from_secs(60);

struct Row {
    line: u64,
    values: Values,
    key: String,
}

struct Job<'a> {
    call: &'a Call,
    options: &'a Options,
    ledger: Ledger,
    rows: Vec<Row>,
    /// Gathers what heals, so that later rows find it at once.
    shared: Mutex<Attempt>,
    next: AtomicUsize,
    failures_in_a_row: AtomicUsize,
    /// Why no further row is begun.
    stopped: Mutex<Option<String>>,
}

fn read_rows(source: &str, attempt: &Attempt) -> Result<Vec<Row>> {
    let (shared, needed): (Vec<_>, Vec<_>) =
        attempt.flow.params.keys().cloned().partition(|name| attempt.values.contains_key(name));
    let sheet = sheet::read(source, &needed, &shared)?;
    if sheet.rows.len() > MAX_ROWS {
        let why =
            format!("line {} is past the limit of {MAX_ROWS} rows", sheet.rows[MAX_ROWS].line);
        return Err(Error::new(Code::LimitExceeded, why).hint("Split the file."));
    }
    let row = |row: sheet::Row| {
        let mut given = attempt.values.clone();
        // An empty cell leaves a value that all rows share.
        let own = sheet
            .columns
            .iter()
            .zip(row.cells)
            .filter(|(name, cell)| !cell.is_empty() || needed.contains(name));
        given.extend(own.map(|(name, cell)| (name.clone(), Given::One(cell))));
        let values = values_for(&attempt.flow, given)
            .map_err(|error| Error { message: format!("line {}: {error}", row.line), ..error })?;
        Ok(Row { line: row.line, values, key: String::new() })
    };
    let mut rows = sheet.rows.into_iter().map(row).collect::<Result<Vec<_>>>()?;
    let keys = ledger::keys_of(rows.iter().map(|row| &row.values));
    rows.iter_mut().zip(keys).for_each(|(row, key)| row.key = key);
    Ok(rows)
}

/// The reply's fields. `attempt` has the values that all rows share, and gains what heals.
pub async fn run(
    call: &Call,
    attempt: &mut Attempt,
    rows: &str,
    options: &Options,
) -> Result<Value> {
    let path = call.files()?.readable(rows)?;
    let rows = read_rows(&read_text(&path, MAX_FILE_BYTES)?, attempt)?;
    if let Some(output) = &options.output {
        call.files()?.check_output(output, &["csv"])?;
        if [&path, &attempt.file.path].contains(&&call.files()?.permitted(output)?) {
            return Err(Error::invalid("`output` would replace the run's own input")
                .hint("Name another file."));
        }
    }
    let ledger = Ledger::open(call.service().store().await?, &attempt.file.name, &path);
    options.retry.map_or(Ok(()), |retry| ledger.release(retry))?;
    let (next, failures_in_a_row, stopped) = Default::default();
    let job = Job {
        call,
        options,
        ledger,
        rows,
        shared: Mutex::new(attempt.clone()),
        next,
        failures_in_a_row,
        stopped,
    };
    // A file that cannot be written must show before any row runs.
    let earlier = report::write(&job)?;
    let to_do = earlier["not_run"].as_u64().unwrap_or(0) as usize;
    let helpers =
        sessions::Helpers::open(call, options.parallel.unwrap_or(1).min(to_do).saturating_sub(1))
            .await?;
    let own = (call.session()?.clone(), attempt.tabs.first().to_owned());
    let workers = std::iter::once(own).chain(helpers.tabs());
    let ended = join_all(workers.map(|(session, tab)| job.work(session, tab))).await;
    helpers.close().await;
    let mut reply = report::write(&job)?;
    ended.into_iter().collect::<Result<()>>()?;
    if job.rows.len() > to_do {
        reply["from_earlier_runs"] = (job.rows.len() - to_do).into();
        call.add_meta("_note", "Rows that an earlier run began were not run again. To run them, set `retry` to failed, unknown or all.");
    }
    attempt.healed = job.shared.into_inner().healed;
    Ok(reply)
}

/// Waits out a recovery, so that it costs no more rows than the one that it cut off.
async fn recovered(session: &Session) -> Result<()> {
    let deadline = Instant::now() + RECOVERY_TIMEOUT;
    loop {
        match session.ready().await {
            Err(error) if error.retryable && Instant::now() < deadline => {}
            ready => return ready,
        }
    }
}

impl Job<'_> {
    fn stop(&self, why: String) {
        self.stopped.lock().get_or_insert(why);
    }

    async fn work(&self, session: Arc<Session>, mut tab: String) -> Result<()> {
        let _in_use = session.in_use();
        while self.stopped.lock().is_none() {
            let place = self.next.fetch_add(1, Ordering::Relaxed);
            let Some(row) = self.rows.get(place) else { break };
            if let Err(error) = recovered(&session).await {
                self.stop(error.message);
                break;
            }
            if session.tab(&tab).is_none() {
                tab = session.new_tab().await?.id.clone();
            }
            if !self.ledger.claim(&row.key)? {
                continue;
            }
            let message = format!("Row {} of {}", place + 1, self.rows.len());
            self.call.peer().progress(place as f64, Some(self.rows.len() as f64), &message);
            let result = self.run_row(&session, &tab, row).await;
            self.ledger.settle(&row.key, &result)?;
        }
        Ok(())
    }

    async fn run_row(&self, session: &Arc<Session>, tab: &str, row: &Row) -> RowResult {
        let mut attempt = self.shared.lock().clone();
        (attempt.values, attempt.tabs) = (row.values.clone(), Tabs::starting_at(session, tab));
        let (call, is_recording) = (self.call, self.options.record);
        let mut runner = Runner {
            call,
            session,
            attempt: &mut attempt,
            is_recording,
            is_row: true,
            known_downloads: Vec::new(),
        };
        let mut result = match runner.run(0).await {
            Ok(()) => {
                self.failures_in_a_row.store(0, Ordering::Relaxed);
                self.shared.lock().healed.extend(attempt.healed.clone());
                RowResult::new(Status::Done, "")
            }
            Err(failure) => {
                self.options.keep_evidence(call, &attempt, &format!("line-{}", row.line)).await;
                self.judge(&attempt, &failure)
            }
        };
        result.outputs = attempt.outputs;
        let popups = attempt.tabs.new_ones(session).into_iter().map(|popup| popup.id.clone());
        for id in attempt
            .tabs
            .ids()
            .into_iter()
            .skip(1)
            .chain(popups)
            .filter(|id| session.tab(id).is_some())
        {
            call.nested("close_tab", json!({ "target_id": id })).await;
        }
        result
    }

    fn judge(&self, attempt: &Attempt, failure: &Failure) -> RowResult {
        let message = self.call.redact(&failure.message().replace('\n', " ")).into_owned();
        if failure.is_at_sign_in {
            self.stop("the site asks for a sign-in".into());
        } else if self.failures_in_a_row.fetch_add(1, Ordering::Relaxed) + 1
            >= MAX_FAILURES_IN_A_ROW.max(2 * self.options.parallel.unwrap_or(1))
        {
            self.stop("several rows in a row failed".into());
        }
        // A site that only asked for a sign-in has taken nothing, so the row can wait for the next run.
        let only_went =
            attempt.flow.steps[..failure.step - 1].iter().all(|step| step.tool == "navigate");
        let is_untouched = only_went
            && (failure.effect == Effect::Nothing
                || attempt.flow.steps[failure.step - 1].tool == "navigate");
        let status = match failure.effect {
            Effect::Unknown => Status::Unknown,
            _ if failure.is_at_sign_in && is_untouched => Status::NotRun,
            _ => Status::Failed,
        };
        RowResult::new(status, message)
    }
}
