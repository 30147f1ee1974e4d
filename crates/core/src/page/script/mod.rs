//! Runs a caller's JavaScript in the page's own world.

mod world;

use std::time::Duration;

use serde_json::Value;

use super::Page;
use super::frames::{MAX_TEXT_CHARS, gone, too_large};
use crate::base::{Code, Error, Result};
use crate::cdp::runtime::{CallFunctionOn, Evaluate, Evaluated, Exception, RemoteObject};
use crate::cdp::{self, Cdp};
pub use world::World;

const TO_PLAIN_DATA: &str = include_str!("../../../bundles/to-plain-data.js");
/// Longer than any timeout that a caller can give.
const CHROME_TIMEOUT: Duration = Duration::from_secs(700);

/// A script's value, or what it threw.
pub(crate) type Completion = std::result::Result<Value, Box<Exception>>;

/// Ends a script whose caller has stopped waiting, as when its call is cancelled.
struct RunningScript(Option<Cdp>);

impl Drop for RunningScript {
    fn drop(&mut self) {
        self.0.take().map(|cdp| tokio::spawn(end_busy_script(cdp)));
    }
}

/// On a page that answers, terminating would hit its next script.
async fn end_busy_script(cdp: Cdp) {
    if cdp.answers_within(super::RESPONSE_TIMEOUT).await.is_err() {
        cdp.post(cdp::runtime::TerminateExecution {});
    }
}

/// The ways to read a script, in the order in which they are tried: as an expression, as statements, and as a
/// function's body.
fn readings_of(source: &str) -> impl Iterator<Item = String> {
    let first_word = source.trim_start().split(|c: char| !c.is_alphanumeric()).next();
    let may_declare = matches!(first_word, Some("function" | "class" | "async" | "let"));
    // Chrome takes seconds to send a huge string. In a list it stays in the page, where it is measured.
    let as_expression = (!may_declare).then(|| {
        let expression = source.trim_end().trim_end_matches(';');
        let is_huge = format!("typeof value == 'string' && value.length > {MAX_TEXT_CHARS}");
        format!("(value => {is_huge} ? [value] : value)(({expression}\n))")
    });
    as_expression.into_iter().chain([source.into(), format!("(async () => {{{source}\n}})()")])
}

impl Page {
    /// Takes an expression, statements with `return` or `await`, or a function. Returns its value as JSON.
    pub async fn evaluate(&self, source: &str, timeout: Duration) -> Result<Value> {
        self.run_script(source, timeout, None).await?.map_err(|thrown| thrown.to_script_error())
    }

    /// With a `limit`, Chrome itself ends the script after that long.
    pub(crate) async fn run_script(
        &self,
        source: &str,
        timeout: Duration,
        limit: Option<Duration>,
    ) -> Result<Completion> {
        let group = format!("tabwright-{}", fastrand::u64(..));
        let mut running = RunningScript(Some(self.cdp.clone()));
        let outcome =
            tokio::time::timeout(timeout, self.guarded(self.evaluate_in(source, &group, limit)))
                .await;
        if outcome.is_err() {
            end_busy_script(self.cdp.clone()).await;
        }
        running.0 = None;
        self.cdp.post(cdp::runtime::ReleaseObjectGroup { object_group: group });
        let late = |_| {
            Error::new(
                Code::Timeout,
                format!("the script did not finish in {} ms", timeout.as_millis()),
            )
        };
        outcome.map_err(late)?.map_err(|error| match error.code {
            Code::CdpError => {
                Error::new(Code::ScriptError, format!("the script gave no result: {error}")).hint(
                    "It may have made the page navigate. Take a snapshot before you run it again.",
                )
            }
            _ => error,
        })
    }

    async fn evaluate_in(
        &self,
        source: &str,
        group: &str,
        limit: Option<Duration>,
    ) -> Result<Completion> {
        let call_on = |object: &RemoteObject, function_declaration, return_by_value| {
            let call = CallFunctionOn {
                function_declaration,
                object_id: object.object_id.clone(),
                object_group: Some(group.into()),
                await_promise: true,
                user_gesture: true,
                return_by_value,
                ..Default::default()
            };
            self.cdp.send_within(call, CHROME_TIMEOUT)
        };
        let mut tried = None;
        for expression in readings_of(source) {
            let evaluate = Evaluate {
                expression,
                object_group: Some(group.into()),
                await_promise: true,
                user_gesture: true,
                // REPL mode allows a top-level `await`, and a second `const` of one name.
                repl_mode: true,
                timeout: limit.map(|limit| limit.as_millis() as u64),
                ..Default::default()
            };
            if !tried
                .insert(self.cdp.send_within(evaluate, CHROME_TIMEOUT).await?)
                .did_not_compile()
            {
                break;
            }
        }
        let mut last = tried.ok_or_else(gone)?;
        let is_whole_source =
            |text: &str| text.len() + 3 >= source.trim().len() && source.contains(text);
        let is_function = last.result.kind == "function"
            && last.result.description.as_deref().is_some_and(is_whole_source);
        if last.exception_details.is_none() && is_function {
            last = call_on(&last.result, "function () { return this() }".into(), false).await?;
        }
        if last.exception_details.is_none()
            && last.result.object_id.is_some()
            && last.result.kind != "symbol"
        {
            let to_plain_data =
                format!("async function () {{ return {TO_PLAIN_DATA}(await this) }}");
            last = call_on(&last.result, to_plain_data, true).await?;
            if let Some(Value::Array(converted)) = &mut last.result.value {
                last.result.value = Some(converted.pop().ok_or_else(too_large)?);
            }
        }
        let Evaluated { result, exception_details } = last;
        let described = result.description.filter(|_| result.kind != "object");
        let value = result.value.or_else(|| described.map(Value::from)).unwrap_or_default();
        if value.as_str().is_some_and(|text| {
            text.len() > MAX_TEXT_CHARS && text.chars().count() > MAX_TEXT_CHARS
        }) {
            return Err(too_large());
        }
        Ok(exception_details.map_or(Ok(value), |thrown| Err(Box::new(thrown))))
    }

    /// Opens it from our own world, where the page cannot have replaced `open`.
    pub(crate) async fn open_blank_popup(&self) -> Result<()> {
        let main = self.main_frame()?;
        let open =
            Evaluate { user_gesture: true, ..main.engine().await?.world.evaluation("void open()") };
        main.guarded(self.cdp.send(open)).await.map(drop)
    }
}
