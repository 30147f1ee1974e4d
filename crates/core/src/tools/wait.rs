//! Waiting for a condition.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;

use crate::base::text::{self, UrlGlob};
use crate::base::{Code, Error, Result};
use crate::page::Exception;
use crate::page::{Failure, Page, Readiness, Selector};
use crate::pipeline::{Call, Reply, Setback, Tool};

/// The network counts as idle after this long with no request open.
const IDLE: Duration = Duration::from_millis(500);

pub(super) fn tool() -> Tool {
    // It takes no turn, as another call may be what makes the condition hold.
    Tool::typed("wait_for", "Wait for one condition, or with only ms, for a time.", wait_for)
        .beside_tab()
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

async fn wait_for(call: Call, args: WaitFor) -> Result<Reply, Setback> {
    let ms = args.ms.map(|ms| Duration::from_secs_f64(ms / 1000.0));
    let given = [
        args.selector.map(|source| {
            Selector::parse(&source).map(|selector| ("selector", Condition::Selector(selector)))
        }),
        args.text.map(|text| Ok(("text", Condition::Text(text)))),
        args.url.map(|pattern| UrlGlob::new(&pattern).map(|glob| ("url", Condition::Url(glob)))),
        args.load.map(|load| Ok(("load", Condition::Load(load)))),
        args.script.map(|script| Ok(("fn", Condition::Script(script)))),
    ];
    let mut given = given.into_iter().flatten().collect::<Result<Vec<_>>>()?;
    let (kind, condition) = match (given.pop(), ms) {
        (Some(only), _) if given.is_empty() => only,
        (None, Some(ms)) => {
            tokio::time::sleep(ms).await;
            return Ok(Reply::text(format!("Waited {} ms.", ms.as_millis()))
                .meta("_condition_type", "fixed_delay")
                .meta("_condition_met", false));
        }
        _ => {
            return Err(
                Error::invalid("give one of selector, text, url, load and fn, or only ms").into()
            );
        }
    };
    let (started, timeout) =
        (Instant::now(), call.asked_timeout().or(ms).unwrap_or(call.timeout()));
    call.add_meta("_condition_type", kind);
    let mut busy_at = started;
    let mut last_problem = String::new();
    loop {
        let (page, asked) = (call.page().await?, Instant::now());
        let deadline = (started + timeout).max(asked + Duration::from_secs(2));
        match tokio::time::timeout_at(deadline, holds(&call, &page, &condition, &mut busy_at)).await
        {
            Ok(Ok(Ok(holds))) if holds != args.gone => break,
            Ok(Ok(Err(thrown))) if thrown.is_syntax_error() => {
                return Err(thrown.to_script_error().into());
            }
            // A script may throw until the page is ready for it.
            Ok(Ok(Err(thrown))) => {
                last_problem = format!(" (it last threw {})", call.excerpt(&thrown.thrown(), 200))
            }
            Ok(Err(failure)) if failure.code() == Code::StaleRef && args.gone => break,
            // A script gives no result if the page navigates while it runs.
            Ok(Err(failure)) if !matches!(failure.code(), Code::Timeout | Code::ScriptError) => {
                return Err(failure.into());
            }
            _ => {}
        }
        if started.elapsed() >= timeout {
            call.add_meta("_condition_met", false);
            let state = if args.gone { "still held" } else { "did not hold" };
            return Err(Error::new(
                Code::Timeout,
                format!(
                    "the {kind} condition {state} after {} ms{last_problem}",
                    timeout.as_millis()
                ),
            )
            .into());
        }
        // A page that is slow to ask is asked less often.
        tokio::time::sleep(
            asked.elapsed().clamp(Duration::from_millis(25), Duration::from_millis(250)),
        )
        .await;
    }
    Ok(Reply::text(format!("The condition holds, after {} ms.", started.elapsed().as_millis()))
        .meta("_condition_met", true))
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
        Condition::Url(glob) => glob.matches(&call.redact(&call.tab()?.url())),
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
