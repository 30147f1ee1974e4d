//! `run_flow`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_core::pipeline::Args;
use tabwright_core::{Call, Code, Error, Reply, Result};

use super::save::holds_token;
use super::tools_of;
use crate::ending::call_to_end;
use crate::flow::values_from;
use crate::library::is_file_name;
use crate::rows::{self, Retry};
use crate::running::{Attempt, Effect, Runner, Tabs, values_for};
use crate::saving::{self, Request};
use crate::{FlowFile, Flows};

#[derive(Deserialize, JsonSchema)]
pub struct Options {
    /// Or the path of a flow's file.
    name: Option<String>,
    #[serde(default)]
    params: Args,
    /// A CSV file with a column for each parameter.
    rows: Option<String>,
    /// A CSV file for each row's status and outputs.
    pub output: Option<String>,
    /// Run these rows of an earlier run again.
    pub retry: Option<Retry>,
    /// How many sessions share the rows.
    #[schemars(range(min = 1, max = 16))]
    pub parallel: Option<usize>,
    /// Go on here, after doing a failed step by hand.
    #[schemars(range(min = 1))]
    from_step: Option<usize>,
    /// Also make a recording.
    #[serde(default)]
    pub record: bool,
    /// A folder for a picture and a snapshot of each failure.
    evidence: Option<String>,
    /// Write healed steps to the flow's file once the whole run has succeeded. Default true.
    keep_healed: Option<bool>,
}

impl Options {
    fn check(&self) -> Result<()> {
        let needs_rows = self.output.is_some() || self.retry.is_some() || self.parallel.is_some();
        let why = match self.rows.is_some() {
            false if needs_rows => "`output`, `retry` and `parallel` go with `rows`",
            true if self.from_step.is_some() => "`from_step` does not go with `rows`",
            true if self.record && self.parallel > Some(1) => {
                "`record` follows one session, so it does not go with `parallel`"
            }
            _ => return Ok(()),
        };
        Err(Error::invalid(why))
    }

    /// The files are named in the reply's `_evidence`.
    pub async fn keep_evidence(&self, call: &Call, attempt: &Attempt, label: &str) {
        let Some(folder) = &self.evidence else { return };
        let (stem, tab) =
            (format!("{folder}/{}-{label}", attempt.file.name), &attempt.tabs.last_used);
        let picture = call
            .nested("screenshot", json!({ "target_id": tab, "path": format!("{stem}.png") }))
            .await;
        let view = call.nested("snapshot", json!({ "target_id": tab, "max_chars": 0 })).await;
        let text =
            view.error.as_ref().map_or_else(|| view.value(), |error| error.message.as_str().into());
        let written = call.files().and_then(|it| {
            it.write(&format!("{stem}.txt"), text.as_str().unwrap_or("").as_bytes())
        });
        match written {
            Ok(path) if picture.error.is_none() => {
                call.add_meta("_evidence", json!([path.with_extension("png"), path]))
            }
            Ok(path) => call.add_meta("_evidence", json!([path])),
            Err(error) => call.warn(format!("The failure's snapshot was not kept: {error}.")),
        }
    }
}

/// Keeps two runs from taking turns in one tab.
struct TabClaim<'a>(&'a Flows, String);

impl<'a> TabClaim<'a> {
    fn new(flows: &'a Flows, tab: &str) -> Result<Self> {
        match flows.busy_tabs.lock().insert(tab.into()) {
            true => Ok(Self(flows, tab.into())),
            false => {
                Err(Error::new(Code::TargetConflict, format!("a flow is running in tab {tab}"))
                    .hint("Wait for it, or use another tab or session.")
                    .retryable())
            }
        }
    }
}

impl Drop for TabClaim<'_> {
    fn drop(&mut self) {
        self.0.busy_tabs.lock().remove(&self.1);
    }
}

/// Ends the recording of a run, also of one that is cancelled.
struct Recording(Option<Call>);

impl Recording {
    async fn start(call: &Call, name: &str) -> Result<Self> {
        let asked = json!({ "name": name, "flow": name, "target_id": call.tab()?.id });
        call.nested("start_recording", asked).await.error.map_or(Ok(Self(Some(call.clone()))), Err)
    }

    /// Gives its id.
    fn stop(&mut self) -> impl Future<Output = Option<Value>> + use<> {
        let call = self.0.take();
        async move {
            let call = call?;
            let stopped = call_to_end(&call, "stop_recording", call.session().ok()?).await;
            stopped
                .error
                .iter()
                .for_each(|error| call.warn(format!("The recording failed: {error}.")));
            stopped.value().get("recording_id").cloned()
        }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if self.0.is_some() {
            tokio::spawn(self.stop());
        }
    }
}

/// The place in the plan to go on from. What was done by hand since the run stopped becomes its repair.
fn resume(flows: &Flows, call: &Call, attempt: &mut Attempt, from_step: usize) -> Result<usize> {
    let (plan, count) = (attempt.plan(), attempt.flow.steps.len());
    if from_step > count + 1 {
        return Err(Error::invalid(format!("the flow has only {count} steps")));
    }
    let first = plan.iter().position(|turn| turn.step + 1 >= from_step).unwrap_or(plan.len());
    let Some((place, effect)) = attempt.stopped else { return Ok(first) };
    let (turn, journal) = (plan[place], flows.journals.of(call.session()?));
    let request = Request {
        name: &attempt.file.name,
        params: attempt.values_at(turn),
        skip: &[],
        optional: &[],
        holds_token: &|text| holds_token(call, text),
    };
    let mut tabs = attempt.tabs.ids();
    let mut drafts = saving::drafts(&journal, &request, &mut tabs);
    // Looking at the page repairs nothing, unless looking was the step.
    let own = attempt.flow.steps[turn.step].clone();
    drafts.retain(|draft| draft.step.tool != "get" || own.tool == "get");
    let is_savable = saving::check_obstacles(&drafts).is_ok();
    let mut by_hand: Vec<_> = drafts.into_iter().map(|draft| draft.step).collect();
    if own.opens_tab() && !by_hand.iter().any(|step| step.opens_tab()) {
        // The popup has not been used yet, so no step is known to have opened it.
        if let ([popup], Some(last)) =
            (&attempt.tabs.new_ones(call.session()?)[..], by_hand.last_mut())
        {
            tabs.push(popup.id.clone());
            last.expect.new_tab = own.expect.new_tab.clone();
        }
    }
    attempt.tabs.resume_with(tabs);
    let is_next = from_step == turn.step + 2;
    if !is_next && from_step != turn.step + 1 {
        return Ok(first);
    }
    if !is_savable {
        call.warn("What was done by hand cannot be saved as a repair.");
    } else if !by_hand.is_empty() {
        for step in &mut by_hand {
            (step.repeat, step.sign_in, step.output) =
                (own.repeat.clone(), own.sign_in, own.output.clone());
            saving::take_out_credentials(step, &mut attempt.flow.params.clone());
        }
        match (is_next, effect) {
            (false, _) => by_hand.push(own),
            (true, Effect::Nothing) => {}
            (true, _) => by_hand.insert(0, crate::flow::Step { expect: Default::default(), ..own }),
        }
        attempt.repairs.insert(turn.step, by_hand);
    }
    Ok(place + usize::from(is_next))
}

fn keep_healed(call: &Call, attempt: &Attempt) {
    let is_unchanged = attempt.file.read(tools_of(call)).is_ok_and(|now| now == attempt.flow);
    let kept = match is_unchanged {
        true => attempt.file.write(&attempt.mended(false)),
        false => Err(Error::invalid("its file was changed during the run")),
    };
    if let Err(error) = kept {
        call.warn(format!("The healed steps were not saved: {error}."));
    }
}

async fn run_once(
    flows: &Flows,
    call: &Call,
    attempt: &mut Attempt,
    options: &Options,
    from: usize,
) -> Result<Value> {
    let session = call.session()?;
    let (is_recording, known_downloads) = (options.record, Vec::new());
    let ran = Runner { call, session, attempt, is_recording, is_row: false, known_downloads }
        .run(from)
        .await;
    if let Some(tab) = session.tab(&attempt.tabs.last_used).or(session.tab(attempt.tabs.first())) {
        call.service().sessions.switch(&call.caller().client, &tab)?;
    }
    if ran.is_err() || !attempt.repairs.is_empty() {
        flows.attempts.lock().insert(session.id.clone(), attempt.clone());
    }
    if let Err(failure) = ran {
        call.add_meta("_step", failure.step);
        if !attempt.outputs.is_empty() {
            call.add_meta("_outputs", attempt.outputs.clone());
        }
        options.keep_evidence(call, attempt, "failure").await;
        return Err(failure.to_error());
    }
    let mut reply = json!({ "status": "done", "healed": [], "outputs": attempt.outputs });
    if !attempt.skipped.is_empty() {
        reply["skipped"] = attempt.skipped.iter().map(|index| index + 1).collect();
    }
    if !attempt.repairs.is_empty() {
        call.add_meta(
            "_note",
            format!("save_flow with the name {} keeps what was done by hand.", attempt.file.name),
        );
    }
    Ok(reply)
}

pub async fn run(flows: Arc<Flows>, call: Call, options: Options) -> Result<Reply> {
    options.check()?;
    let file = match options.name.as_deref() {
        None => {
            return Err(
                Error::invalid("`name` is missing").hint("list_flows shows the saved flows.")
            );
        }
        Some(path) if is_file_name(path) => FlowFile::at(call.files()?.readable(path)?),
        Some(name) => FlowFile::named(call.service().home(), name)?,
    };
    let (flow, given) = (file.read(tools_of(&call))?, values_from(options.params.clone())?);
    let (session, tab) = (call.session()?, call.tab()?);
    let is_its = |it: &&Attempt| it.stopped.is_some() && it.file == file && it.flow == flow;
    let stopped = flows.attempts.lock().get(&session.id).filter(is_its).cloned();
    let stopped = stopped.filter(|_| options.from_step.is_some());
    let values = match &stopped {
        Some(stopped) if given.is_empty() => stopped.values.clone(),
        _ if options.rows.is_some() => given,
        _ => values_for(&flow, given)?,
    };
    let fresh =
        Attempt::new(file.clone(), flow.clone(), values, Tabs::starting_at(session, &tab.id));
    let is_taken_up = stopped.as_ref().is_some_and(|it| it.values == fresh.values);
    let mut attempt = stopped.filter(|_| is_taken_up).unwrap_or(fresh);
    let _claim = TabClaim::new(&flows, attempt.tabs.first())?;
    let from = options.from_step.map_or(Ok(0), |step| resume(&flows, &call, &mut attempt, step))?;
    let mut recording =
        if options.record { Recording::start(&call, &file.name).await? } else { Recording(None) };
    flows.attempts.lock().remove(&session.id);
    let ran = match &options.rows {
        Some(path) => rows::run(&call, &mut attempt, path, &options).await,
        None => run_once(&flows, &call, &mut attempt, &options, from).await,
    };
    flows.journals.begin(session, None);
    let recording_id = recording.stop().await;
    let mut reply = ran.inspect_err(|_| {
        recording_id.iter().for_each(|id| call.add_meta("_recording_id", id.clone()))
    })?;
    reply["healed"] = attempt.healing_report().into();
    recording_id.into_iter().for_each(|id| reply["recording_id"] = id);
    let is_whole = reply["status"] == "done" && (from == 0 || is_taken_up);
    if is_whole && !attempt.healed.is_empty() && options.keep_healed != Some(false) {
        keep_healed(&call, &attempt);
    }
    Ok(Reply::page_data(reply))
}
