//! Runs adapter code, and a confined adapter's requests, in an isolated world of a tab.

mod tabs;
mod world;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tabwright_core::tab::{Installed, Interceptor};
use tabwright_core::{Call, Code, Tab};
use tokio::sync::OnceCell;
use tokio::time::Instant;

pub use self::tabs::{Scratch, find_or_open};
use self::world::World;
pub use self::world::check_syntax;
use crate::credentials::{Keyring, nonce};
use crate::{Cause, Failure, Operation, Origin, Page, Request, Response};

/// How long after its deadline the page may take to report it.
const GRACE: Duration = Duration::from_millis(500);

/// One call's hold on a tab.
pub struct Visit {
    tab: Arc<Tab>,
    origin: Origin,
    reach: Vec<Origin>,
    keyring: Arc<Keyring>,
    deadline: Instant,
    /// Installed at the first request, so that a call which makes none pays nothing.
    swapping: OnceCell<Installed>,
}

/// What `attempt` in run.js answers.
#[derive(Deserialize)]
pub struct Outcome<T> {
    value: Option<T>,
    failure: Option<Failure>,
    visit: Option<String>,
    /// The method and address of each request that got no reply.
    #[serde(default)]
    pub lost: Vec<String>,
}

impl<T> Outcome<T> {
    fn into_value(self) -> Result<T, Failure> {
        let empty = || Failure::new(Cause::AdapterFailed, "the adapter gave no result");
        self.failure.map_or_else(|| self.value.ok_or_else(empty), Err)
    }
}

impl Outcome<String> {
    pub fn into_json(self) -> Result<Value, Failure> {
        let unreadable = |error| {
            Failure::new(
                Cause::AdapterFailed,
                format!("the adapter's result cannot be read: {error}"),
            )
        };
        serde_json::from_str(&self.into_value()?).map_err(unreadable)
    }
}

impl Visit {
    pub fn new(
        tab: Arc<Tab>,
        origin: Origin,
        reach: Vec<Origin>,
        keyring: Keyring,
        deadline: Instant,
    ) -> Self {
        Self { tab, origin, reach, keyring: Arc::new(keyring), deadline, swapping: OnceCell::new() }
    }

    /// Runs a JavaScript adapter. `guard` is put on the temporary tab, if the adapter asks for one.
    pub async fn run(
        &self,
        call: &Call,
        code: &str,
        operation: &Operation,
        params: &Value,
        guard: Option<Arc<dyn Interceptor>>,
    ) -> Result<Outcome<String>, Failure> {
        let mut task = json!({"code": code, "operation": operation.name, "writes": operation.writes, "params": params.to_string()});
        let mut outcome = self.ask::<String>("run", task.clone()).await;
        if !operation.writes
            && outcome
                .as_ref()
                .is_err_and(|failure| failure.cause == Cause::Core(Code::NavigationFailed))
        {
            outcome = self.ask("run", task.clone()).await;
        }
        let outcome = outcome?;
        if outcome
            .failure
            .as_ref()
            .is_some_and(|failure| failure.message.starts_with("SyntaxError"))
            && let Some(error) = world::syntax_error(&self.tab, code).await?
        {
            let hint = "adapter.js must be one module with `export default { … }`, and no `import`. Correct it, and install it again.";
            return Err(Failure::new(Cause::AdapterFailed, format!("adapter.js{error}")).hint(hint));
        }
        let Some(url) = outcome.visit else { return Ok(outcome) };

        let scratch = Scratch::new(call).await?;
        if let Some(guard) = guard {
            scratch.0.interceptors.add(guard);
            scratch.0.apply_interceptors().await?;
        }
        tabs::go(call, &scratch.0, &url, std::slice::from_ref(&self.origin), self.deadline).await?;
        task["visiting"] = true.into();
        let (origin, reach, keyring) =
            (self.origin.clone(), self.reach.clone(), self.keyring.clone());
        let there = Self {
            tab: scratch.0.clone(),
            origin,
            reach,
            keyring,
            deadline: self.deadline,
            swapping: OnceCell::new(),
        };
        let outcome = there.ask("run", task).await;
        scratch.close().await;
        outcome
    }

    /// Calls a function of run.js, after the calls that came earlier on the tab.
    async fn ask<T: DeserializeOwned>(
        &self,
        function: &str,
        mut task: Value,
    ) -> Result<Outcome<T>, Failure> {
        let late = || Failure::new(Cause::Timeout, "The adapter ran out of time");
        let _turn =
            tokio::time::timeout_at(self.deadline, self.tab.turn()).await.map_err(|_| late())?;
        let world = tokio::time::timeout_at(self.deadline, World::enter(&self.tab, &self.reach))
            .await
            .map_err(|_| late())??;
        if !self.keyring.is_empty() && function != "texts" {
            self.swapping.get_or_try_init(|| self.tab.intercept(self.keyring.clone())).await?;
        }
        let left = self.deadline.checked_duration_since(Instant::now()).ok_or_else(late)?;
        task["id"] = nonce().into();
        task["origin"] = json!(self.origin);
        task["reach"] = json!(self.reach);
        self.keyring.describe_to(&mut task);
        task["timeout"] = json!(left.as_millis() as u64);

        let requests_before = self.tab.network.lock().count();
        let mut outcome: Outcome<T> = world.call(function, task, left + GRACE).await?;
        if outcome.failure.is_some() && !outcome.lost.is_empty() {
            outcome.failure =
                self.stray_redirect(requests_before, &outcome.lost).or(outcome.failure);
        }
        Ok(outcome)
    }

    /// Script is not told where a blocked redirect led. The tab's log has it, as a failed request after the lost one,
    /// which itself never ends.
    fn stray_redirect(&self, after: u64, lost: &[String]) -> Option<Failure> {
        let log = self.tab.network.lock();
        let (url, target) = log
            .entries()
            .filter(|entry| entry.number > after && entry.is_from_script())
            .skip_while(|entry| {
                entry.failure.is_some() || !lost.contains(&request_line(&entry.method, &entry.url))
            })
            .filter(|entry| entry.failure.is_some() && entry.response.is_none())
            .filter_map(|entry| Some((&entry.url, Origin::of(&entry.url)?)))
            .find(|(_, target)| !self.reach.iter().any(|allowed| allowed.covers(target)))?;
        let (cause, what) = if tabs::is_sign_in(url) {
            (Cause::LoginRequired, format!("a sign-in page on {target}"))
        } else {
            (Cause::NotPermitted, format!("{target}, which the adapter may not reach"))
        };
        Some(Failure::new(cause, format!("a request was redirected to {what}")))
    }
}

/// A request as [`Outcome::lost`] names it.
pub fn request_line(method: &str, url: &str) -> String {
    format!("{method} {}", url.split(['?', '#']).next().unwrap_or_default())
}

#[async_trait]
impl Page for Visit {
    async fn fetch(&self, request: Request) -> Result<Response, Failure> {
        #[derive(Deserialize)]
        struct Sent {
            head: Response,
            body: String,
        }
        let mut task = json!(request);
        task["url"] = match url::Url::parse(&self.origin.to_string())
            .and_then(|base| base.join(&request.url))
        {
            Ok(url) => url.as_str().into(),
            Err(error) => {
                return Err(Failure::invalid(format!(
                    "{:?} is not an address: {error}",
                    request.url
                )));
            }
        };
        task["body"] = request.body.map(|body| BASE64_STANDARD.encode(body)).into();
        let Sent { head, body } = self.ask("send", task).await?.into_value()?;
        Ok(Response {
            body: BASE64_STANDARD.decode(body).map_err(tabwright_core::Error::internal)?,
            ..head
        })
    }

    async fn text(&self, selector: &str) -> Result<Vec<String>, Failure> {
        self.ask("texts", json!({"selector": selector})).await?.into_value()
    }

    async fn attribute(&self, selector: &str, name: &str) -> Result<Vec<String>, Failure> {
        self.ask("texts", json!({"selector": selector, "attribute": name})).await?.into_value()
    }

    fn credential(&self, name: &str) -> Option<String> {
        self.keyring.placeholder(name)
    }
}
