//! Replays a flow. Every step is a call through the pipeline.

mod checking;
mod failure;
mod finding;
mod tabs;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tabwright_core::page::{Refusal, Target};
use tabwright_core::pipeline::{Args, DETAILS, Reason};
use tabwright_core::session::Control;
use tabwright_core::tab::ActionOutcome;
use tabwright_core::{Call, Code, Error, Output, Result, Session, Tab, text};
use tokio::time::Instant;

use crate::element::SavedElement;
use crate::flow::{Flow, HAND_OFF, READING_TOOLS, Step};
use crate::library::FlowFile;
use crate::template::{self, Given, Values};
pub use failure::{Effect, Failure};
pub use tabs::Tabs;

const USUAL_WAIT: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(40);
const MAX_LIST_ITEMS: usize = 1000;

/// A run of one flow, which may stop at a step and be taken up again.
#[derive(Clone)]
pub struct Attempt {
    pub file: FlowFile,
    /// As it was read.
    pub flow: Flow,
    pub values: Values,
    pub tabs: Tabs,
    /// By the step's index and the argument: what it has healed onto.
    pub healed: BTreeMap<(usize, &'static str), SavedElement>,
    /// By the step's index: the steps that take its place.
    pub repairs: BTreeMap<usize, Vec<Step>>,
    pub outputs: Vec<Value>,
    /// The indexes of the steps that were passed over.
    pub skipped: Vec<usize>,
    /// The place in the plan at which it stopped, and what that step had done.
    pub stopped: Option<(usize, Effect)>,
}

/// A step's index, and its item if it repeats.
#[derive(Clone, Copy)]
pub struct Turn {
    pub step: usize,
    item: Option<usize>,
}

/// A parameter's values for one run. A text for a list holds its items, parted by `|` or by lines.
pub fn values_for(flow: &Flow, given: Values) -> Result<Values> {
    let names = || flow.params.keys().cloned().collect::<Vec<_>>().join(", ");
    let wrong =
        |why: String| Error::invalid(why).hint(format!("The flow's parameters are: {}.", names()));
    if let Some(name) = given.keys().find(|name| !flow.params.contains_key(*name)) {
        return Err(wrong(format!("the flow has no parameter {name}")));
    }
    let elements = flow.steps.iter().flat_map(Step::elements);
    let keys: Vec<String> = elements.flat_map(|(_, element)| element.keys()).collect();
    let addresses = flow.steps.iter().filter_map(|step| step.text("url"));
    let in_addresses: Vec<String> = addresses.flat_map(template::params_in).collect();
    let value = |(name, example): (&String, &Given)| {
        let value = match (example, given.get(name)) {
            (_, None) => return Err(wrong(format!("the parameter {name} is missing"))),
            (Given::One(_), Some(Given::List(_))) => {
                return Err(wrong(format!("the parameter {name} takes one value")));
            }
            (Given::List(_), Some(Given::One(text))) => {
                let items = text.split(['|', '\n']).map(str::trim).filter(|it| !it.is_empty());
                Given::List(items.map(String::from).collect())
            }
            (_, Some(value)) => value.clone(),
        };
        let has = |test: fn(&str) -> bool| value.items().iter().any(|item| test(item.trim()));
        if keys.contains(name) && has(str::is_empty) {
            Err(Error::invalid(format!("{name} says which element to use, so it cannot be empty")))
        } else if in_addresses.contains(name) && has(|item| item == "." || item == "..") {
            Err(Error::invalid(format!("{name} goes into an address, so it cannot be only dots")))
        } else if value.items().len() > MAX_LIST_ITEMS {
            let why = format!("{name} has more than {MAX_LIST_ITEMS} items");
            Err(Error::new(Code::LimitExceeded, why)
                .hint("Put the items in a CSV file, one a row, and pass it as `rows`."))
        } else {
            Ok((name.clone(), value))
        }
    };
    flow.params.iter().map(value).collect()
}

impl Attempt {
    pub fn new(file: FlowFile, flow: Flow, values: Values, tabs: Tabs) -> Self {
        let (healed, repairs, outputs, skipped) = Default::default();
        Self { file, flow, values, tabs, healed, repairs, outputs, skipped, stopped: None }
    }

    /// The steps in the order in which they run, with those that repeat once for each item.
    pub fn plan(&self) -> Vec<Turn> {
        let numbered: Vec<(usize, &Step)> = self.flow.steps.iter().enumerate().collect();
        let mut plan = Vec::new();
        for block in numbered.chunk_by(|one, other| one.1.repeat == other.1.repeat) {
            let list = block[0].1.repeat.as_ref().and_then(|name| self.values.get(name));
            let items = list.map_or(vec![None], |list| (0..list.items().len()).map(Some).collect());
            for item in items {
                plan.extend(block.iter().map(|(step, _)| Turn { step: *step, item }));
            }
        }
        plan
    }

    pub fn values_at(&self, turn: Turn) -> Values {
        let mut values = self.values.clone();
        if let Some((name, item)) = self.flow.steps[turn.step].repeat.as_ref().zip(turn.item) {
            values.insert(name.clone(), Given::One(self.values[name].items()[item].clone()));
        }
        values
    }

    /// The flow with what has healed, and with the repairs if asked.
    pub fn mended(&self, with_repairs: bool) -> Flow {
        let mut flow = self.flow.clone();
        for ((step, argument), element) in &self.healed {
            *flow.steps[*step].element_for(argument) = Some(element.clone());
        }
        for (step, by_hand) in self.repairs.iter().rev().filter(|_| with_repairs) {
            let own = flow.steps[*step].clone();
            let is_own = |it: &Step| *it == self.flow.steps[*step];
            flow.steps.splice(
                *step..=*step,
                by_hand.iter().map(|it| if is_own(it) { own.clone() } else { it.clone() }),
            );
        }
        flow
    }

    pub fn healing_report(&self) -> Vec<Value> {
        let report = |((step, argument), now): (&(usize, &'static str), &SavedElement)| {
            let was =
                self.flow.steps[*step].clone().element_for(argument).take().unwrap_or_default();
            let [before, after] = [&was, now].map(|element| json!(element));
            let fields =
                ["role", "name", "section", "label", "field", "link", "test_id", "id", "place"];
            let changed: Vec<&str> =
                fields.into_iter().filter(|it| before[it] != after[it]).collect();
            json!({ "step": step + 1, "was": was.to_string(), "now": now.to_string(), "changed": changed })
        };
        self.healed.iter().map(report).collect()
    }
}

pub struct Runner<'a> {
    pub call: &'a Call,
    pub session: &'a Arc<Session>,
    pub attempt: &'a mut Attempt,
    pub is_recording: bool,
    /// For a run among many, which neither reports its steps nor cuts its outputs.
    pub is_row: bool,
    /// The downloads that had ended before, or that a step has claimed.
    pub known_downloads: Vec<Value>,
}

/// One step as it is being done.
struct Doing<'a> {
    index: usize,
    step: &'a Step,
    values: Values,
    /// As the page's texts come to us: with tokens, in a session that anonymizes.
    shown_values: Values,
    tab: Arc<Tab>,
}

impl Doing<'_> {
    fn deadline(&self) -> Instant {
        let asked =
            self.step.within_ms.or(self.step.args.get("timeout_ms").and_then(Value::as_u64));
        Instant::now() + asked.map_or(USUAL_WAIT, Duration::from_millis)
    }
}

impl Runner<'_> {
    /// Runs the plan from that place on. The attempt notes where it stops.
    pub async fn run(&mut self, from: usize) -> Result<(), Box<Failure>> {
        let (plan, steps) = (self.attempt.plan(), self.attempt.flow.steps.clone());
        if steps.iter().any(|step| step.expect.download.is_some()) {
            self.known_downloads = self.finished_downloads().await;
        }
        self.attempt.stopped = None;
        let (browser, mut is_signed_in) = (self.session.browser().ok(), false);
        for (place, turn) in plan.iter().enumerate().skip(from) {
            let step = &steps[turn.step];
            if is_signed_in && step.sign_in {
                self.attempt.skipped.push(turn.step);
                continue;
            }
            if !self.is_row {
                let line = format!("{}. {}", turn.step + 1, step.summary());
                self.call.peer().progress(
                    place as f64,
                    Some(plan.len() as f64),
                    &text::clip(&line, 70),
                );
            }
            self.session.agents_turn().await;
            match self.take(*turn, &steps).await {
                Ok(has_passed_sign_in) => is_signed_in = has_passed_sign_in,
                Err(mut failure) => {
                    (failure.step, failure.summary) = (turn.step + 1, step.summary());
                    // Whatever the step says of itself, what the site has taken is then not known.
                    let now = self.session.browser().ok();
                    if !browser.zip(now).is_some_and(|(was, now)| Arc::ptr_eq(&was, &now)) {
                        failure.effect = Effect::Unknown;
                    }
                    self.look_for_sign_in(step, &mut failure).await;
                    self.attempt.stopped = Some((place, failure.effect));
                    return Err(failure);
                }
            }
        }
        Ok(())
    }

    fn doing<'a>(&mut self, turn: Turn, steps: &'a [Step]) -> Result<Doing<'a>, Box<Failure>> {
        let (step, values) = (&steps[turn.step], self.attempt.values_at(turn));
        let shown = |(name, given): (&String, &Given)| {
            let items = given.items().iter().map(|item| self.call.redact(item).into_owned());
            (name.clone(), Given::List(items.collect()))
        };
        let shown_values = values.iter().map(shown).collect();
        let tab = self.attempt.tabs.numbered(self.session, step)?;
        Ok(Doing { index: turn.step, step, values, shown_values, tab })
    }

    /// True if the step has led past the sign-in that follows it.
    async fn take(&mut self, turn: Turn, steps: &[Step]) -> Result<bool, Box<Failure>> {
        let doing = self.doing(turn, steps)?;
        if let Some(caption) = doing.step.caption.as_ref().filter(|_| self.is_recording) {
            let marker = json!({ "label": template::fill(caption, &doing.values), "session_id": self.session.id });
            self.call.nested("add_marker", marker).await;
        }
        let done = match self.deliver(&doing).await {
            // A banner that was not there at its turn may be in the way now.
            Err(failure) if failure.cause == Some(Code::ClickIntercepted) => {
                for step in std::mem::take(&mut self.attempt.skipped) {
                    let late = Turn { step, item: None };
                    let was_done = match self.doing(late, steps).ok().filter(|it| it.step.optional)
                    {
                        Some(late) => matches!(self.deliver(&late).await, Ok(Some(_))),
                        None => false,
                    };
                    self.attempt.skipped.extend((!was_done).then_some(step));
                }
                self.deliver(&doing).await?
            }
            done => done?,
        };
        let Some((mut output, url_before)) = done else {
            self.attempt.skipped.push(turn.step);
            return Ok(false);
        };
        let outcome: Option<ActionOutcome> = output.take_details().outcome;
        if doing.step.tool == HAND_OFF && output.value()["status"] != "done" {
            return Err(Failure::new(Effect::Nothing, "the person declined"));
        }
        self.keep_result(&doing, &output);
        let sign_in =
            steps[turn.step + 1..].iter().take_while(|it| it.sign_in && !doing.step.sign_in);
        let past_sign_in = sign_in.last().and_then(|step| step.expect.url.as_deref());
        let checked = self.check(&doing, outcome.as_ref(), &url_before, past_sign_in).await;
        self.attempt.tabs.note_attachments(self.session);
        checked
    }

    /// Finds the step's elements and calls its tool. None if it is optional and they are not there.
    /// The reply comes with the address that the tab had.
    async fn deliver(
        &mut self,
        doing: &Doing<'_>,
    ) -> Result<Option<(Output, String)>, Box<Failure>> {
        let (step, mut deadline) = (doing.step, doing.deadline());
        let tool = self
            .call
            .service()
            .tool(&step.tool)
            .ok_or_else(|| Error::internal("an unchecked step"))?;
        let takes = |argument: &str| tool.full_schema()["properties"].get(argument).is_some();
        loop {
            let mut args = step.arguments(&doing.values);
            let mut found: Vec<(&'static str, Target, bool)> = Vec::new();
            for (argument, saved) in step.elements() {
                let saved = self.attempt.healed.get(&(doing.index, argument)).unwrap_or(saved);
                let Some((element, is_exact)) = self.find(doing, saved, deadline).await? else {
                    return Ok(None);
                };
                args.insert(argument.into(), format!("@e{}", element.reference).into());
                found.push((argument, element, is_exact));
            }
            if let Some(focus) = &step.focus {
                self.await_focus(doing, focus, deadline).await?;
            }
            self.attempt.tabs.check_attachment(&doing.tab, step)?;
            let is_whole = self.is_row || self.call.caller().is_user;
            let ours: Args = [
                ("session_id", json!(self.session.id), true),
                ("target_id", json!(doing.tab.id), step.tool != "call_site_api"),
                ("observe", json!("none"), true),
                ("max_chars", json!(0), is_whole),
            ]
            .into_iter()
            .filter(|(name, _, applies)| *applies && takes(name))
            .map(|(name, value, _)| (name.to_owned(), value))
            .collect();
            args.extend(ours.into_iter().chain([(DETAILS.into(), true.into())]));
            let url_before = doing.tab.url();
            let mut output = self.call.nested(&step.tool, args.into()).await;
            let Some(error) = output.error.take() else {
                for (argument, element, _) in found.iter().filter(|(.., is_exact)| !is_exact) {
                    self.note_healing(doing, argument, element);
                }
                return Ok(Some((output, url_before)));
            };
            let reason = output.take_details().reason;
            let is_passing = match &reason {
                Some(Reason::Page(Refusal::StaleRef { .. } | Refusal::UnknownRef { .. })) => true,
                Some(Reason::Page(Refusal::Obstructed { .. })) => error.code == Code::NotActionable,
                _ => error.retryable,
            };
            if is_passing && self.session.control() != Control::Agent {
                self.session.agents_turn().await;
                deadline = doing.deadline();
            }
            if !is_passing || Instant::now() >= deadline {
                return Err(Failure::of_call(error, reason.as_ref(), &tool));
            }
            tokio::time::sleep(POLL).await;
        }
    }

    fn keep_result(&mut self, doing: &Doing<'_>, output: &Output) {
        let mut value = output.value();
        if doing.step.tool == "new_tab" {
            self.attempt.tabs.bind(
                doing.index,
                &self.attempt.flow,
                value["target_id"].as_str().unwrap_or(""),
            );
        }
        if READING_TOOLS.contains(&doing.step.tool.as_str()) {
            let is_cut = output.meta.contains_key("_next_offset");
            let value =
                if doing.step.tool == "get" && !is_cut { value["value"].take() } else { value };
            self.add_output(doing, value, is_cut);
        }
    }

    fn add_output(&mut self, doing: &Doing<'_>, value: Value, is_cut: bool) {
        let mut output = json!({ "step": doing.index + 1 });
        doing.step.output.iter().for_each(|name| output["name"] = name.as_str().into());
        output["value"] = value;
        if is_cut {
            output["cut"] = true.into();
        }
        self.attempt.outputs.push(output);
    }
}
