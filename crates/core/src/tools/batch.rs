//! Several calls in one.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::tool::{Args, Block, Output};
use crate::{Call, Code, Error, Reply, Result, Tool};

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
    session_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Step {
    name: String,
    #[serde(default)]
    args: Args,
}

async fn batch(call: Call, args: Batch) -> Result<Reply> {
    let total = args.calls.len();
    if total > MAX_CALLS {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("a batch holds at most {MAX_CALLS} calls"),
        )
        .hint("Split it."));
    }
    // What can be known to be wrong is refused before anything is done.
    for Step { name, .. } in &args.calls {
        if name == "batch" || call.service().tool(name).is_none() {
            return Err(Error::invalid(format!("`{name}` is not a tool that a batch can hold")));
        }
    }
    let (mut results, mut whole) = (Vec::new(), Output::default());
    for (index, Step { name, args: mut given }) in args.calls.into_iter().enumerate() {
        call.peer().progress(index as f64, Some(total as f64), &name);
        let takes_session = call
            .service()
            .tool(&name)
            .is_some_and(|tool| tool.scope != crate::tool::Scope::Nothing);
        if let Some(id) = args.session_id.as_deref().filter(|_| takes_session) {
            given.entry("session_id").or_insert(id.into());
        }
        let mut output = call.nested(&name, given.into()).await;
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
            let message = format!("call {} of {total} ({name}) failed: {error}", index + 1);
            // Repeating the batch would repeat the calls that worked.
            whole.error.get_or_insert(Error {
                message,
                retryable: error.retryable && index == 0,
                ..error
            });
            if args.bail != Some(false) {
                break;
            }
        }
    }
    whole.blocks.insert(0, Block::Json(json!({ "results": Value::from(results) }).to_string()));
    Ok(Reply::finished(whole))
}
