//! Waiting for the first of some conditions.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;

use crate::base::text::{self, UrlGlob};
use crate::base::{Code, Error, Result};
use crate::page::Exception;
use crate::page::{Deed, Failure, Page, Readiness, Selector};
use crate::pipeline::{Action, Answer, Call, Reply, Setback, Tool, render};
use crate::tab::Baseline;

/// The network counts as idle after this long with no request open.
const IDLE: Duration = Duration::from_millis(500);

pub(super) fn tool() -> Tool {
    // It takes no turn, as another call may be what makes the condition hold.
    Tool::typed(
        "wait_for",
        "Wait for the first of these conditions, or with only ms, for a time.",
        wait_for,
    )
    .beside_tab()
    .observes()
    .waits(10)
    .keeps_own_time()
    .read_only()
    .runs_script(|args| args.contains_key("fn"))
    .core()
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Stage {
    Load,
    DomContentLoaded,
    NetworkIdle,
}

#[derive(Deserialize, JsonSchema)]
struct WaitFor {
    /// Until it is visible.
    selector: Option<String>,
    text: Option<String>,
    /// A glob such as **/done.
    url: Option<String>,
    load: Option<Stage>,
    /// JavaScript that becomes truthy.
    #[serde(rename = "fn")]
    script: Option<String>,
    /// More selectors, such as text=Failed.
    #[serde(default)]
    any: Vec<String>,
    /// Wait for the opposite.
    #[serde(default)]
    gone: bool,
    #[schemars(range(min = 0, max = 600_000))]
    ms: Option<f64>,
}

enum Condition {
    Selector(Selector),
    Text(String),
    Url(UrlGlob),
    Load(Stage),
    Script(String),
}

struct Awaited {
    /// The argument that gave it, and what that said.
    kind: &'static str,
    source: String,
    condition: Condition,
}

impl WaitFor {
    fn conditions(self) -> Result<Vec<Awaited>> {
        let awaited =
            |kind, source: &str, condition| Awaited { kind, source: source.into(), condition };
        let mut all = Vec::new();
        for source in self.selector.iter().chain(&self.any) {
            all.push(awaited("selector", source, Condition::Selector(Selector::parse(source)?)));
        }
        all.extend(self.text.map(|text| awaited("text", &text, Condition::Text(text.clone()))));
        if let Some(pattern) = &self.url {
            all.push(awaited("url", pattern, Condition::Url(UrlGlob::new(pattern)?)));
        }
        all.extend(self.load.map(|load| awaited("load", "load", Condition::Load(load))));
        all.extend(self.script.map(|script| awaited("fn", "fn", Condition::Script(script))));
        Ok(all)
    }
}

async fn wait_for(call: Call, args: WaitFor) -> Result<Answer, Setback> {
    let (ms, gone) = (args.ms.map(|ms| Duration::from_secs_f64(ms / 1000.0)), args.gone);
    let all = args.conditions()?;
    let Some(first) = all.first() else {
        let ms = ms.ok_or_else(|| {
            Error::invalid("give selector, text, url, load, fn or any, or only ms")
        })?;
        tokio::time::sleep(ms).await;
        let reply = Reply::text(format!("Waited {} ms.", ms.as_millis()));
        return Ok(reply
            .meta("_condition_type", "fixed_delay")
            .meta("_condition_met", false)
            .into());
    };
    let (tab, page, started) = (call.tab()?, call.page().await?, Instant::now());
    let baseline = Baseline::of(tab, &page);
    let came =
        first_to_hold(&call, &all, gone, call.asked_timeout().or(ms).unwrap_or(call.timeout()))
            .await;
    call.add_meta("_condition_type", came.as_ref().map_or(first.kind, |came| came.kind));
    let condition = Some(came?.source.clone()).filter(|_| all.len() > 1);
    call.add_meta("_condition_met", true);
    let deed = Deed::Waited { condition, ms: started.elapsed().as_millis() as u64 };
    // A call that is running on the tab will tell of the changes itself.
    let is_same_page = tab.attached().is_some_and(|now| Arc::ptr_eq(&now, &page));
    match tab.free_turn().filter(|_| is_same_page) {
        Some(_turn) => Ok(Action::on(&call, tab).await?.look_back(baseline, deed).await?.into()),
        None => Ok(Reply::text(render::sentence(&deed)).into()),
    }
}

async fn first_to_hold<'a>(
    call: &Call,
    all: &'a [Awaited],
    gone: bool,
    timeout: Duration,
) -> Result<&'a Awaited, Setback> {
    let started = Instant::now();
    let (mut busy_at, mut last_problem) = (started, String::new());
    loop {
        let (page, asked) = (call.page().await?, Instant::now());
        let deadline = (started + timeout).max(asked + Duration::from_secs(2));
        for awaited in all {
            match tokio::time::timeout_at(
                deadline,
                holds(call, &page, &awaited.condition, &mut busy_at),
            )
            .await
            {
                Ok(Ok(Ok(holds))) if holds != gone => return Ok(awaited),
                Ok(Ok(Err(thrown))) if thrown.is_syntax_error() => {
                    return Err(thrown.to_script_error().into());
                }
                // A script may throw until the page is ready for it.
                Ok(Ok(Err(thrown))) => {
                    last_problem =
                        format!(" (it last threw {})", call.excerpt(&thrown.thrown(), 200))
                }
                Ok(Err(failure)) if failure.code() == Code::StaleRef && gone => return Ok(awaited),
                // A script gives no result if the page navigates while it runs.
                Ok(Err(failure))
                    if !matches!(failure.code(), Code::Timeout | Code::ScriptError) =>
                {
                    return Err(failure.into());
                }
                _ => {}
            }
        }
        if started.elapsed() >= timeout {
            call.add_meta("_condition_met", false);
            let which = match all {
                [only] => format!("the {} condition", only.kind),
                _ => "each condition".into(),
            };
            let state = if gone { "still held" } else { "did not hold" };
            let why = format!("{which} {state} after {} ms{last_problem}", timeout.as_millis());
            return Err(Error::new(Code::Timeout, why).into());
        }
        // A page that is slow to ask is asked less often.
        tokio::time::sleep(
            asked.elapsed().clamp(Duration::from_millis(25), Duration::from_millis(250)),
        )
        .await;
    }
}

/// The inner error is what a script threw.
async fn holds(
    call: &Call,
    page: &Arc<Page>,
    condition: &Condition,
    busy_at: &mut Instant,
) -> Result<Result<bool, Box<Exception>>, Failure> {
    let reached = |readiness| !page.is_navigating() && page.readiness() >= readiness;
    Ok(Ok(match condition {
        Condition::Selector(selector) => page.matches(call, selector).await?.visible > 0,
        Condition::Text(wanted) => text::mentions(&call.redact(&page.text(None).await?), wanted),
        Condition::Url(glob) => glob.matches_page(&call.redact(&call.tab()?.url())),
        Condition::Load(Stage::Load) => reached(Readiness::Loaded),
        Condition::Load(Stage::DomContentLoaded) => reached(Readiness::Parsed),
        Condition::Load(Stage::NetworkIdle) => {
            let (open, heard) = page
                .with_activity(|activity| (activity.has_unanswered_request(), activity.last_heard));
            *busy_at = if open { Instant::now() } else { heard.unwrap_or(*busy_at) };
            reached(Readiness::Loaded) && busy_at.elapsed() >= IDLE
        }
        Condition::Script(script) => {
            return Ok(page.run_script(script, Duration::from_secs(2), None).await?.map(is_truthy));
        }
    }))
}

fn is_truthy(value: Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty() && text != "NaN",
        _ => true,
    }
}
