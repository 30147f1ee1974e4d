//! An isolated world whose content security policy is an adapter's reach.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use tabwright_core::cdp::Complaint;
use tabwright_core::cdp::runtime::{Evaluated, TerminateExecution};
use tabwright_core::page::{self, Page, Readiness};
use tabwright_core::{Code, Error, Tab};

use crate::{Cause, Failure, Origin};

const PROBE_TIMEOUT: Duration = Duration::from_millis(500);
const SYNTAX_TIMEOUT: Duration = Duration::from_secs(10);

/// The page-side modules as one function of a function's name and its argument.
static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let functions = include_str!("../../bundles/adapter-runner.js");
    format!("function (name, task) {{ return {functions}[name](task) }}")
});

pub struct World {
    page: Arc<Page>,
    isolated: page::World,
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
        let abort = self.world.invoke("abort", id, PROBE_TIMEOUT);
        tokio::spawn(async move {
            // Only a loop that never yields leaves this unanswered. On an idle page, terminating would hit the next script.
            if abort.await.is_err_and(|error| error.code == Code::Timeout)
                && page.interruption().is_none()
            {
                page.cdp.post(TerminateExecution {});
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
        // Chrome keeps a world's first policy, so each policy has a world of its own.
        let name = format!("tabwright adapters {sources}");
        let policy = format!(
            "default-src 'none'; script-src 'unsafe-eval'; style-src 'unsafe-inline'; connect-src {sources}"
        );
        Ok(Self { isolated: page.isolated_world(&name, Some(policy)).await?, page })
    }

    fn invoke(
        &self,
        function: &str,
        task: Value,
        timeout: Duration,
    ) -> impl Future<Output = tabwright_core::Result<Evaluated>> + use<> {
        self.isolated.call(&SCRIPT, vec![function.into(), task], timeout)
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        function: &str,
        task: Value,
        timeout: Duration,
    ) -> Result<T, Failure> {
        let mut running = Running { world: self, id: task.get("id").cloned() };
        let reply = self.invoke(function, task, timeout);
        let reply = self.page.guarded(reply).await.map_err(|error| match error.code {
            Code::Timeout => Failure::new(Cause::Timeout, "The adapter ran out of time"),
            _ if Complaint::of(&error) == Some(Complaint::DocumentGone) => {
                Error::new(Code::NavigationFailed, "the tab navigated while the adapter ran")
                    .hint("Call again.")
                    .into()
            }
            _ => error.into(),
        })?;
        running.id = None;
        if let Some(details) = reply.exception_details {
            let said = details.exception.and_then(|thrown| thrown.description);
            return Err(Failure::new(
                Cause::AdapterFailed,
                said.as_deref().unwrap_or("the adapter threw"),
            ));
        }
        Ok(serde_json::from_value(reply.result.value.unwrap_or_default())
            .map_err(Error::internal)?)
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
    let Some(error) = syntax_error(tab, code).await? else { return Ok(()) };
    Err(Failure::invalid(format!("js_code{error}")).hint(
        "Give `async (params, { credentials }) => …`, or a function body that returns the result.",
    ))
}

/// As in `, line 3: SyntaxError: …`.
pub async fn syntax_error(tab: &Arc<Tab>, code: &str) -> Result<Option<String>, Failure> {
    let world = World::enter(tab, &[]).await?;
    let refusal: Value = world.call("check", code.into(), SYNTAX_TIMEOUT).await?;
    let (Some(message), Some(body)) = (refusal["message"].as_str(), refusal["body"].as_str())
    else {
        return Ok(None);
    };
    // Only a whole script's error has a line. The `throw` keeps any of it from running.
    let script = format!("throw 0; async function adapter() {{{body}}}");
    let thrown = world.isolated.evaluate(&script).await?.exception_details;
    let line = thrown.filter(|thrown| thrown.is_syntax_error()).map(|thrown| thrown.line_number);
    let position = line
        .map(|line| format!(", line {}", (line as usize + 1).min(code.lines().count())))
        .unwrap_or_default();
    Ok(Some(format!("{position}: {message}")))
}
