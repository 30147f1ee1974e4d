//! `audit_page`: why a page is slow, and what keeps people from using it.

mod accessibility;
pub mod axe;
mod performance;
mod trace;

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_core::page::{Frame, Target};
use tabwright_core::{Behavior, Call, Reply, Result, Tool, text};

use crate::watch::Watches;

pub fn tool(watches: &Arc<Watches>) -> Tool {
    Tool::of(watches, "audit_page", "Find why the page is slow (LCP, CLS, INP, long tasks) or inaccessible (axe-core), with refs.", audit)
        .beside_tab()
        .waits(55)
        .declares(Behavior::UsesFiles)
        .declares(Behavior::NeedsResponsivePage)
        .positional(&["checks"])
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Check {
    Accessibility,
    Performance,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Audit {
    /// Default both.
    checks: Vec<Check>,
    /// A .json file for every finding.
    path: Option<String>,
    /// Reload, and write a DevTools trace to this .json file.
    trace: Option<String>,
}

async fn audit(watches: Arc<Watches>, call: Call, args: Audit) -> Result<Reply> {
    let watch = watches.of(call.tab()?);
    for path in args.path.iter().chain(&args.trace) {
        call.files()?.check_output(path, &["json"])?;
    }
    let wants = |check| args.checks.is_empty() || args.checks.contains(&check);
    let axe = match wants(Check::Accessibility).then(|| axe::source(&call)) {
        // The other check is still of use to a caller who named none.
        Some(Err(error)) if args.checks.is_empty() => {
            call.warn(format!("Accessibility was not checked: {}. {}", error.message, error.hint));
            None
        }
        source => source.transpose()?,
    };
    let mut report = json!({});
    if let Some(path) = &args.trace {
        report["trace"] = trace::of_reload(&call, &watch, path).await?.to_string_lossy().into();
    }
    // Measured first, since axe-core is itself a long task.
    if wants(Check::Performance) {
        report["performance"] = performance::measure(&call, &watch).await?;
    }
    if let Some(axe) = axe {
        report["accessibility"] = accessibility::check(&call, &axe, args.path.is_some()).await?;
    }
    if let Some(path) = &args.path {
        // A file is not a reply, so the pipeline does not redact it.
        let whole = redacted(&call, report.clone());
        report["path"] =
            call.files()?.write(path, format!("{whole:#}").as_bytes())?.to_string_lossy().into();
    }
    if let Some(findings) = report.get_mut("accessibility") {
        accessibility::shorten(findings);
    }
    Ok(Reply::page_data(report))
}

fn redacted(call: &Call, value: Value) -> Value {
    match value {
        Value::String(text) => call.redact(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| redacted(call, item)).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, field)| (key, redacted(call, field))).collect()
        }
        other => other,
    }
}

/// Calls a function in a frame's isolated world.
async fn run(
    call: &Call,
    frame: &Arc<Frame>,
    function: &str,
    arguments: Vec<Value>,
) -> Result<Value> {
    let timeout = call.timeout().max(Duration::from_secs(1));
    let answer = frame.guarded(frame.world().await?.call(function, arguments, timeout)).await?;
    Ok(answer.or_internal()?.value.unwrap_or_default())
}

/// `img "Hero" @e4`
fn mention(call: &Call, target: &Target) -> String {
    let name = Some(call.excerpt(&target.name, 60))
        .filter(|name| !name.is_empty() && !["html", "body"].contains(&target.role.as_str()))
        .map(|name| text::quote(&name) + " ");
    format!("{} {}@e{}", target.role, name.unwrap_or_default(), target.reference)
}
