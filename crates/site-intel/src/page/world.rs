//! An isolated world whose content security policy is an adapter's reach.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabwright_core::page::{Page, Readiness};
use tabwright_core::{Code, Error, Tab};

use crate::{Cause, Failure, Origin};

const PROBE_PATIENCE: Duration = Duration::from_millis(500);
const SYNTAX_PATIENCE: Duration = Duration::from_secs(10);

/// The page-side modules as one function of a function's name and its argument.
static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let functions = include_str!("../../bundles/adapter-runner.js");
    format!("function (name, task) {{ return {functions}[name](task) }}")
});

pub struct World {
    page: Arc<Page>,
    context: i64,
}

/// Ends a task in the page when its caller stops waiting, be that by a timeout or by cancellation.
struct Running<'a> {
    world: &'a World,
    id: Option<Value>,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let Some(id) = self.id.take() else { return };
        let page = self.world.page.clone();
        let abort = page.cdp.call_within::<Value>(
            "Runtime.callFunctionOn",
            self.world.invocation("abort", id),
            PROBE_PATIENCE,
        );
        tokio::spawn(async move {
            // Only a loop that never yields leaves this unanswered. On an idle page, terminating would hit the next script.
            if abort.await.is_err_and(|error| error.code == Code::Timeout)
                && page.interruption().is_none()
            {
                page.cdp.fire("Runtime.terminateExecution", json!({}));
            }
        });
    }
}

impl World {
    pub async fn enter(tab: &Arc<Tab>, reach: &[Origin]) -> Result<Self, Failure> {
        let page = tab.page().await?;
        if let Some(error) = page.interruption() {
            return Err(error.into());
        }
        tab.until(|| page.readiness() >= Readiness::Parsed || page.interruption().is_some()).await;
        let sources: Vec<_> = reach.iter().map(policy_source).collect();
        let sources = if sources.is_empty() { "'none'".into() } else { sources.join(" ") };
        let params = json!({
            "frameId": tab.target_id(),
            // Chrome keeps a world's first policy, so each policy has a world of its own.
            "worldName": format!("tabwright adapters {sources}"),
            "contentSecurityPolicy": format!("default-src 'none'; script-src 'unsafe-eval'; style-src 'unsafe-inline'; connect-src {sources}"),
        });
        let made: Value = page.guarded(page.cdp.call("Page.createIsolatedWorld", params)).await?;
        Ok(Self { page, context: made["executionContextId"].as_i64().unwrap_or_default() })
    }

    fn invocation(&self, function: &str, task: Value) -> Value {
        json!({
            "functionDeclaration": *SCRIPT,
            "executionContextId": self.context,
            "arguments": [{"value": function}, {"value": task}],
            "awaitPromise": true,
            "returnByValue": true,
        })
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        function: &str,
        task: Value,
        patience: Duration,
    ) -> Result<T, Failure> {
        let mut running = Running { world: self, id: task.get("id").cloned() };
        let reply = self.page.cdp.call_within::<Value>(
            "Runtime.callFunctionOn",
            self.invocation(function, task),
            patience,
        );
        let mut reply = self.page.guarded(reply).await.map_err(|error| match error.code {
            Code::Timeout => Failure::new(Cause::Timeout, "The adapter ran out of time"),
            Code::CdpError
                if ["context", "navigated"].iter().any(|sign| error.message.contains(sign)) =>
            {
                Error::new(Code::NavigationFailed, "the tab navigated while the adapter ran")
                    .hint("Call again.")
                    .into()
            }
            _ => error.into(),
        })?;
        running.id = None;
        if let Some(thrown) = reply.get("exceptionDetails") {
            let said = thrown["exception"]["description"].as_str().unwrap_or("the adapter threw");
            return Err(Failure::new(Cause::AdapterFailed, said));
        }
        Ok(serde_json::from_value(reply["result"]["value"].take()).map_err(Error::internal)?)
    }
}

/// A policy cannot spell an IPv6 address, so only the tab's own can be allowed.
fn policy_source(origin: &Origin) -> String {
    Some(origin.to_string()).filter(|text| !text.contains('[')).unwrap_or_else(|| "'self'".into())
}

/// Compiles an adapter without running it.
pub async fn check_syntax(tab: &Arc<Tab>, code: &str) -> Result<(), Failure> {
    if code.trim().is_empty() {
        return Err(Failure::invalid("js_code is empty"));
    }
    let world = World::enter(tab, &[]).await?;
    let refusal: Value = world.call("check", code.into(), SYNTAX_PATIENCE).await?;
    let (Some(message), Some(body)) = (refusal["message"].as_str(), refusal["body"].as_str())
    else {
        return Ok(());
    };
    // Only a whole script's error has a line. The `throw` keeps any of it from running.
    let script = json!({"expression": format!("throw 0; async function adapter() {{{body}}}"), "contextId": world.context});
    let thrown =
        world.page.cdp.call::<Value>("Runtime.evaluate", script).await?["exceptionDetails"].take();
    let line =
        thrown["lineNumber"].as_u64().filter(|_| thrown["exception"]["className"] == "SyntaxError");
    let place = line
        .map(|line| format!(", line {}", (line as usize + 1).min(code.lines().count())))
        .unwrap_or_default();
    Err(Failure::invalid(format!("js_code{place}: {message}")).hint(
        "Give `async (params, { credentials }) => …`, or a function body that returns the result.",
    ))
}
