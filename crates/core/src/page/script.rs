//! Runs a caller's JavaScript in the page's own world.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Page;
use crate::browser::Capability;
use crate::tab::console::{Exception, RemoteObject};
use crate::{Call, Code, Error, Result, text};

/// Lets our own timeout come before the one that Chrome is given, as it has the better message.
const LEEWAY: Duration = Duration::from_millis(200);

/// The reply to `Runtime.evaluate` and its kin.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated {
    pub result: RemoteObject,
    pub exception_details: Option<Exception>,
}

impl Evaluated {
    /// For a script of ours, which should not throw.
    pub fn or_internal(self) -> Result<RemoteObject> {
        self.exception_details
            .map_or(Ok(self.result), |details| Err(Error::internal(details.thrown())))
    }

    /// For a script of the caller's.
    pub fn or_script_error(self) -> Result<RemoteObject> {
        let thrown = |details: Exception| {
            Error::new(Code::ScriptError, details.thrown())
                .hint("Correct the script and call again.")
        };
        self.exception_details.map_or(Ok(self.result), |details| Err(thrown(details)))
    }

    /// A script that did not compile has done nothing, so it is safe to try in another form.
    fn did_not_compile(&self) -> bool {
        let thrown = self.exception_details.as_ref().and_then(|details| details.exception.as_ref());
        thrown.is_some_and(|error| {
            error.class_name.as_deref() == Some("SyntaxError")
                && !error.text().contains("\n    at ")
        })
    }
}

/// ES modules that import only from each other, as an expression for one function that they export.
pub fn as_function(modules: &[&str], name: &str) -> String {
    static LINKING: LazyLock<Regex> = LazyLock::new(|| text::regex(r"(?m)^import [^;]*;|^export "));
    let body = LINKING.replace_all(&modules.join("\n"), "").into_owned();
    format!("(() => {{\n\"use strict\";\n{body}\nreturn {name};\n}})()")
}

static TO_PLAIN: LazyLock<String> = LazyLock::new(|| {
    format!(
        "async function () {{ return {}(await this) }}",
        include_str!("../../bundles/to-plain-data.js")
    )
});

impl Page {
    /// Takes an expression, statements with `return` or `await`, or a function. Returns its value as JSON.
    pub async fn evaluate(&self, source: &str, patience: Duration) -> Result<Value> {
        self.evaluate_within(source, patience, None).await
    }

    /// As `evaluate`, under the call's timeout.
    pub async fn evaluate_for(&self, call: &Call, source: &str) -> Result<Value> {
        // Where a script cannot be interrupted, it can bring a limit of its own. That would also end one
        // which is only waiting at a dialog, so it is set only if the caller gave a timeout.
        let can_interrupt = call.session()?.source.backend().can(Capability::Interrupts);
        let limit = call.asked_timeout().filter(|_| !can_interrupt).map(|asked| asked + LEEWAY);
        self.evaluate_within(source, call.timeout(), limit).await
    }

    async fn evaluate_within(
        &self,
        source: &str,
        patience: Duration,
        limit: Option<Duration>,
    ) -> Result<Value> {
        let group = format!("tabwright-{}", fastrand::u64(..));
        let outcome =
            tokio::time::timeout(patience, self.guarded(self.evaluate_in(source, &group, limit)))
                .await;
        if outcome.is_err() && !self.responds().await {
            self.cdp.fire("Runtime.terminateExecution", json!({}));
        }
        self.cdp.fire("Runtime.releaseObjectGroup", json!({ "objectGroup": group }));
        let late = || {
            Error::new(
                Code::Timeout,
                format!("the script did not finish in {} ms", patience.as_millis()),
            )
        };
        outcome.map_err(|_| late())?.map_err(|error| match error.code {
            Code::CdpError => {
                Error::new(Code::ScriptError, format!("the script gave no result: {error}"))
                    .hint("It may have made the page navigate.")
            }
            _ => error,
        })
    }

    async fn evaluate_in(
        &self,
        source: &str,
        group: &str,
        limit: Option<Duration>,
    ) -> Result<Value> {
        let send = |method: &str, mut params: Value| {
            (params["objectGroup"], params["awaitPromise"], params["userGesture"]) =
                (group.into(), true.into(), true.into());
            self.cdp.call_within::<Evaluated>(method, params, Duration::from_secs(700))
        };
        let as_object = source.trim().starts_with('{').then(|| format!("({source}\n)"));
        let mut evaluated = None;
        for expression in
            as_object.into_iter().chain([source.into(), format!("(async () => {{{source}\n}})()")])
        {
            // REPL mode allows a top-level `await`, and a second `const` of one name.
            let mut params = json!({ "expression": expression, "replMode": true });
            if let Some(limit) = limit {
                params["timeout"] = json!(limit.as_millis());
            }
            let tried = evaluated.insert(send("Runtime.evaluate", params).await?);
            if !tried.did_not_compile() {
                break;
            }
        }
        let mut result = evaluated.ok_or_else(super::frame::gone)?.or_script_error()?;
        let is_whole_source = result
            .description
            .as_deref()
            .is_some_and(|text| text.len() + 3 >= source.trim().len() && source.contains(text));
        if result.kind == "function" && is_whole_source {
            let call = json!({ "objectId": result.object_id, "functionDeclaration": "function () { return this() }" });
            result = send("Runtime.callFunctionOn", call).await?.or_script_error()?;
        }
        if let Some(object) = result.object_id.as_ref().filter(|_| result.kind != "symbol") {
            let call = json!({ "objectId": object, "functionDeclaration": *TO_PLAIN, "returnByValue": true });
            result = send("Runtime.callFunctionOn", call).await?.or_script_error()?;
        }
        let described = result.description.filter(|_| result.kind != "object");
        Ok(result.value.or_else(|| described.map(Value::from)).unwrap_or_default())
    }

    /// From our own world, where the page cannot have replaced `open`.
    pub(crate) async fn open_blank_popup(&self) -> Result<()> {
        let main = self.main_frame()?;
        let params = json!({ "expression": "void open()", "contextId": main.engine().await?.context_id, "userGesture": true });
        main.guarded(self.cdp.run("Runtime.evaluate", params)).await
    }

    /// Whether the page's main thread is free.
    pub(crate) async fn responds(&self) -> bool {
        matches!(
            tokio::time::timeout(Duration::from_millis(500), self.cdp.ping()).await,
            Ok(Ok(()))
        )
    }
}
