//! Several calls in one.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::{Code, Error, Result};
use crate::pipeline::{Args, Block, Call, Output, Peer, Reply, Scope, Tool};

const MAX_CALLS: usize = 200;

pub(super) fn tool() -> Tool {
    Tool::new("batch", "Run tool calls in order, in one round trip.", batch)
        .keeps_own_time()
        .destructive()
        .alias("commands", "calls")
        .core()
}

#[derive(Deserialize, JsonSchema)]
struct Batch {
    calls: Vec<Step>,
    /// Stop at the first error. Default true.
    bail: Option<bool>,
    /// Use text to read the replies unescaped.
    format: Option<Format>,
    session_id: Option<String>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Format {
    Json,
    Text,
}

#[derive(Deserialize, JsonSchema)]
struct Step {
    name: String,
    #[serde(default)]
    args: Args,
}

async fn batch(call: Call, args: Batch) -> Result<Reply> {
    let steps = args.calls.into_iter().map(|step| (step.name, step.args)).collect();
    let (call, session_id) = (&call, args.session_id.as_deref());
    let fits = |name: &str| name != "batch" && call.service().tool(name).is_some();
    let run = |name: String, mut given: Args| async move {
        let takes_session =
            call.service().tool(&name).is_some_and(|tool| tool.scope != Scope::Nothing);
        if let Some(id) = session_id.filter(|_| takes_session) {
            given.entry("session_id").or_insert(id.into());
        }
        call.nested(&name, given.into()).await
    };
    let bail = args.bail != Some(false);
    let mut output = run_batch(steps, bail, &**call.peer(), fits, run).await?;
    if args.format == Some(Format::Text) {
        output.blocks[0] = Block::Text(as_text(output.value()));
    }
    Ok(Reply::finished(output))
}

/// Each reply as it would come by itself, under its number and name, with its metadata last.
fn as_text(mut whole: Value) -> String {
    let results =
        whole["results"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut);
    let one = |(index, fields): (usize, &mut Args)| {
        let mut take = |key| fields.shift_remove(key).unwrap_or_default();
        let (name, is_ok) = (take("name"), take("ok") == true);
        let body = match take(if is_ok { "result" } else { "error" }) {
            // A page's text stands unquoted only between the markers that a text reply has.
            Value::String(text) if !fields.contains_key("_untrusted") => text,
            other => other.to_string(),
        };
        let meta = if fields.is_empty() { String::new() } else { format!("\n{}", json!(fields)) };
        format!(
            "{}. {}{}\n{body}{meta}",
            index + 1,
            name.as_str().unwrap_or_default(),
            if is_ok { "" } else { " failed" }
        )
    };
    results.enumerate().map(one).collect::<Vec<_>>().join("\n\n")
}

/// Runs each step, a tool's name and its arguments, with `run`. The output lists their results.
pub async fn run_batch<F: Future<Output = Output>>(
    steps: Vec<(String, Args)>,
    bail: bool,
    peer: &dyn Peer,
    fits: impl Fn(&str) -> bool,
    run: impl Fn(String, Args) -> F,
) -> Result<Output> {
    let total = steps.len();
    if total > MAX_CALLS {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("a batch holds at most {MAX_CALLS} calls"),
        )
        .hint("Split it."));
    }
    // What can be known to be wrong is refused before anything is done.
    if let Some((name, _)) = steps.iter().find(|(name, _)| !fits(name)) {
        return Err(Error::invalid(format!(
            "`{name}` is not a tool that a batch can hold: it is unknown, or a batch itself"
        )));
    }
    let (mut results, mut whole) = (Vec::new(), Output::default());
    for (index, (name, given)) in steps.into_iter().enumerate() {
        peer.progress(index as f64, Some(total as f64), &name);
        let mut output = run(name.clone(), given).await;
        let mut result = match &output.error {
            Some(error) => json!({ "name": name, "ok": false, "error": error }),
            None => json!({ "name": name, "ok": true, "result": output.value() }),
        };
        output.meta.shift_remove("_tool");
        output.meta.into_iter().for_each(|(key, value)| result[key] = value);
        results.push(result);
        whole
            .blocks
            .extend(output.blocks.into_iter().filter(|block| matches!(block, Block::Image { .. })));
        if let Some(error) = output.error {
            let was_cancelled = error.code == Code::Cancelled;
            let message = format!("call {} of {total} ({name}) failed: {error}", index + 1);
            // Repeating the batch would repeat the calls that worked.
            whole.error.get_or_insert(Error {
                message,
                retryable: error.retryable && index == 0,
                ..error
            });
            if bail || was_cancelled {
                break;
            }
        }
    }
    whole.blocks.insert(0, Block::Json(json!({ "results": Value::from(results) }).to_string()));
    Ok(whole)
}
