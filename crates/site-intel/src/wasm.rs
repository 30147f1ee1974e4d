//! Runs WASM adapters, by joining the sandbox to a tab and to the store.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use async_trait::async_trait;
use serde_json::{Value, json};
use tabwright_core::Home;
use tabwright_sandbox::{self as sandbox, HostError, Limits, Powers, Sandbox};
use tabwright_store::{Store, Table};
use url::Url;

use crate::{Cause, Failure, Invocation, Operation, Origin, Page, Registry, Request, Runner};

const MAX_KEYS: usize = 128;

#[derive(Default)]
pub(crate) struct Wasm(OnceLock<Sandbox>);

/// Scoped by adapter, origin and profile, so that it carries nothing from one login or tenant to another.
fn values(store: &Store) -> Table<String> {
    store.table("adapter_values")
}

impl Wasm {
    fn sandbox(&self, home: &Home) -> &Sandbox {
        self.0.get_or_init(|| Sandbox::new(home.path().join("compiled-adapters")))
    }

    /// Compiles a component into the cache, and asks it what it offers.
    pub async fn operations(&self, home: &Home, code: &[u8]) -> Result<Vec<Operation>, Failure> {
        let owned = code.to_vec();
        let adapter = self.sandbox(home).load(&sandbox::artifact::hash(code), || Ok(owned)).await?;
        let operations = adapter.describe(Limits::default()).await?.into_iter();
        let convert = |sandbox::Operation { name, description, writes, params }| Operation {
            name,
            description,
            writes,
            params,
        };
        Ok(operations.map(convert).collect())
    }

    /// Deletes the compiled code and the stored values of adapters that are no longer installed.
    pub fn tidy(&self, home: &Home, store: &Store) -> Result<(), Failure> {
        let (registry, values) = (Registry::new(store), values(store));
        let adapters = registry.all()?;
        self.sandbox(home).retain(|hash| adapters.iter().any(|adapter| adapter.sha256 == hash));
        for scope in values.scopes()? {
            if registry.installed(scope.split(' ').next().unwrap_or_default())?.is_none() {
                values.clear(&scope)?;
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Runner for Wasm {
    async fn run(&self, call: Invocation<'_>) -> Result<Value, Failure> {
        let started = Instant::now();
        let (registry, adapter) = (call.registry.clone(), call.adapter.clone());
        let read = move || registry.code(&adapter).map_err(std::io::Error::other);
        let compiled = self.sandbox(call.service.home()).load(&call.adapter.sha256, read).await?;

        let manifest = &call.adapter.manifest;
        let host = Arc::new(TabHost {
            origin: Url::parse(&call.origin.to_string())
                .map_err(|error| Failure::invalid(error.to_string()))?,
            reach: manifest.reach(call.origin),
            page: call.page,
            values: values(call.service.store().await?),
            scope: format!("{} {} {}", manifest.name, call.origin, call.profile),
        });
        let powers = Powers {
            writes: call.operation.writes,
            methods: manifest.methods.clone(),
            credentials: manifest.credentials.clone(),
            page: manifest.page,
            storage: manifest.storage,
        };
        let limits = Limits::default();
        let limits = Limits {
            time: limits.time.min(call.timeout.saturating_sub(started.elapsed())),
            ..limits
        };
        let outcome = compiled.call(&call.operation.name, &call.params, host, powers, limits).await;
        outcome.result.map_err(|error| {
            let mut failure = Failure::from(error);
            if !outcome.log.is_empty() {
                failure.message += &format!("\nIts log:\n{}", outcome.log.join("\n"));
            }
            failure
        })
    }
}

impl From<sandbox::Error> for Failure {
    fn from(error: sandbox::Error) -> Self {
        use sandbox::Error::*;
        let (message, hint) = (error.to_string(), error.hint().map(str::to_owned));
        let cause = match error {
            Failed(sandbox::Failure { code, message, hint }) => {
                return Self {
                    cause: serde_json::from_value(code.into()).unwrap_or(Cause::AdapterFailed),
                    message,
                    hint,
                };
            }
            Host(error) => match error.downcast() {
                Ok(failure) => return *failure,
                Err(_) => Cause::AdapterFailed,
            },
            NotComponent(_) | NotAdapter(_) | UnsupportedVersion(_) => Cause::InvalidArguments,
            Time(_) => Cause::Timeout,
            TooLarge(_) | Memory(_) | Table(_) | Stack | HostCalls(_) | Requests(_) | Output(_) => {
                Cause::LimitExceeded
            }
            HostDenied(_) | MethodDenied(_) | ReadOnly(_) | PowerDenied(_) | Changed => {
                Cause::NotPermitted
            }
            Panic(_) | Trap(_) | BadResult(_) | Engine(_) => Cause::AdapterFailed,
        };
        Self { cause, message, hint }
    }
}

struct TabHost {
    origin: Url,
    reach: Vec<Origin>,
    page: Arc<dyn Page>,
    values: Table<String>,
    scope: String,
}

/// A refusal or a fault of the tab ends the call; the adapter may handle anything else.
fn host_error(failure: impl Into<Failure>) -> HostError {
    let failure = failure.into();
    if matches!(failure.cause, Cause::NotPermitted | Cause::Timeout | Cause::Core(_)) {
        return HostError::Fatal(failure.into());
    }
    let code = json!(failure.cause).as_str().unwrap_or_default().to_owned();
    HostError::Failed(sandbox::Failure { code, message: failure.message, hint: failure.hint })
}

#[async_trait]
impl sandbox::Host for TabHost {
    fn origin(&self) -> &Url {
        &self.origin
    }

    fn may_reach(&self, url: &Url) -> bool {
        Origin::of_url(url)
            .is_some_and(|origin| self.reach.iter().any(|allowed| allowed.covers(&origin)))
    }

    async fn fetch(&self, request: sandbox::Request) -> Result<sandbox::Response, HostError> {
        let sandbox::Request { method, url, headers, body } = request;
        let response = self
            .page
            .fetch(Request { method, url: url.into(), headers, body })
            .await
            .map_err(host_error)?;
        let url = Url::parse(&response.url).map_err(|error| HostError::Fatal(error.into()))?;
        Ok(sandbox::Response {
            status: response.status,
            url,
            headers: response.headers,
            body: response.body,
        })
    }

    async fn credential(&self, name: &str) -> Result<String, HostError> {
        self.page.credential(name).ok_or_else(|| {
            let origin = self.origin.origin().ascii_serialization();
            let mut hint = format!(
                "The user can store it with: tabwright secret set {name} --origin {origin}"
            );
            if name == "csrf_token" {
                hint = "Do the same thing once in the page, or declare the tab's own token, such as `cookie:csrftoken`.".into();
            } else if self.reach.len() > 1 {
                hint += " (or the origin of the API that it is for)";
            }
            host_error(
                Failure::new(Cause::CredentialMissing, format!("the token {name} is not stored"))
                    .hint(hint),
            )
        })
    }

    async fn page_text(&self, selector: &str) -> Result<Vec<String>, HostError> {
        self.page.text(selector).await.map_err(host_error)
    }

    async fn page_attr(&self, selector: &str, name: &str) -> Result<Vec<String>, HostError> {
        self.page.attribute(selector, name).await.map_err(host_error)
    }

    async fn kv_get(&self, key: &str) -> Result<Option<String>, HostError> {
        self.values.get(&self.scope, key).map_err(host_error)
    }

    async fn kv_set(&self, key: &str, value: Option<&str>) -> Result<(), HostError> {
        let Some(value) = value else {
            return self.values.delete(&self.scope, key).map(drop).map_err(host_error);
        };
        let keys = self.values.keys(&self.scope).map_err(host_error)?;
        if keys.len() >= MAX_KEYS && !keys.iter().any(|known| known == key) {
            return Err(host_error(Failure::new(
                Cause::AdapterFailed,
                format!("the store is full at {MAX_KEYS} keys"),
            )));
        }
        self.values.put(&self.scope, key, &value.to_owned()).map_err(host_error)
    }
}
