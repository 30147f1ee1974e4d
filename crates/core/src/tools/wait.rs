//! Waiting for a condition.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;

use crate::page::{Page, Readiness, Selector};
use crate::text::{self, UrlGlob};
use crate::{Call, Code, Error, Reply, Result, Tool};

/// The network counts as idle after this long with no request open.
const IDLE: Duration = Duration::from_millis(500);

pub(super) fn tool() -> Tool {
    // It takes no turn, as another call may be what makes the condition hold.
    Tool::new("wait_for", "Wait for one condition, or with only ms, for a time.", wait_for)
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

async fn wait_for(call: Call, args: WaitFor) -> Result<Reply> {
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
            return Err(Error::invalid("give one of selector, text, url, load and fn, or only ms"));
        }
    };
    let (started, patience) =
        (Instant::now(), call.asked_timeout().or(ms).unwrap_or(call.timeout()));
    call.add_meta("_condition_type", kind);
    let mut busy_at = started;
    let mut last_problem = String::new();
    loop {
        let (page, asked) = (call.page().await?, Instant::now());
        let deadline = (started + patience).max(asked + Duration::from_secs(2));
        match tokio::time::timeout_at(deadline, holds(&call, &page, &condition, &mut busy_at)).await
        {
            Ok(Ok(holds)) if holds != args.gone => break,
            Ok(Err(error)) if error.code == Code::StaleRef && args.gone => break,
            // A script may throw until the page is ready for it.
            Ok(Err(error))
                if error.code == Code::ScriptError && !error.message.starts_with("SyntaxError") =>
            {
                last_problem = format!(" (it last threw {})", call.excerpt(&error.message, 200));
            }
            Ok(Err(error)) if error.code != Code::Timeout => return Err(error),
            _ => {}
        }
        if started.elapsed() >= patience {
            call.add_meta("_condition_met", false);
            let state = if args.gone { "still held" } else { "did not hold" };
            return Err(Error::new(
                Code::Timeout,
                format!(
                    "the {kind} condition {state} after {} ms{last_problem}",
                    patience.as_millis()
                ),
            ));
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

async fn holds(
    call: &Call,
    page: &Arc<Page>,
    condition: &Condition,
    busy_at: &mut Instant,
) -> Result<bool> {
    let reached = |readiness| !page.is_navigating() && page.readiness() >= readiness;
    Ok(match condition {
        Condition::Selector(selector) => page.matches(call, selector).await?.visible > 0,
        Condition::Text(wanted) => text::mentions(&call.redact(&page.text(None).await?), wanted),
        Condition::Url(glob) => glob.matches(&call.redact(&call.tab()?.url())),
        Condition::Load(Stage::Load) => reached(Readiness::Loaded),
        Condition::Load(Stage::DomContentLoaded) => reached(Readiness::Parsed),
        Condition::Load(Stage::NetworkIdle) => {
            let log = call.tab()?.network.lock();
            let open = log.entries().any(|entry| !entry.is_over && entry.response.is_none());
            let heard = log.entries().map(|entry| Instant::from_std(entry.last_heard)).max();
            drop(log);
            *busy_at = if open { Instant::now() } else { heard.unwrap_or(*busy_at) };
            reached(Readiness::Loaded) && busy_at.elapsed() >= IDLE
        }
        Condition::Script(script) => match page.evaluate(script, Duration::from_secs(2)).await? {
            Value::Null | Value::Bool(false) => false,
            Value::Number(number) => number.as_f64() != Some(0.0),
            Value::String(text) => !text.is_empty() && text != "NaN",
            _ => true,
        },
    })
}
