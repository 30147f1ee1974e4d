//! `call_site_api`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tabwright_core::{Call, Code, Error, Reply, Result};
use tokio::time::Instant;

use super::tabs_on;
use crate::page::{Visit, find_or_open};
use crate::{
    Adapter, Cause, Failure, Invocation, Kind, Operation, Origin, Registry, SiteIntel, Source,
    params,
};

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// Such as https://github.com. A tab there is found or opened.
    origin: String,
    name: String,
    #[serde(default)]
    params: Map<String, Value>,
}

impl SiteIntel {
    pub(super) async fn call_site_api(self: Arc<Self>, call: Call, args: Args) -> Result<Reply> {
        let origin: Origin = args.origin.parse()?;
        let registry = Registry::new(call.service().store().await?);
        // A navigation that was asked for first decides where the tab is.
        drop(call.tab()?.turn().await);

        if let Some((adapter, operation)) = registry.find(&origin, &args.name)? {
            let params = admit(&call, &operation, args.params)?;
            if adapter.source == Source::GeneratedUntried {
                call.add_meta(
                    "_note",
                    "This adapter was generated and stored without a trial. Check its effect.",
                );
            }
            let visit = self.visit(&call, &origin, &adapter).await?;
            return finish(
                &operation,
                self.run(&call, &registry, &adapter, &operation, params, visit).await,
            );
        }
        for tab in tabs_on(&call, &origin) {
            if let Some(tool) = self
                .webmcp
                .list(&tab)
                .await
                .into_iter()
                .find(|tool| tool.operation.name == args.name)
            {
                let params = admit(&call, &tool.operation, args.params)?;
                return finish(
                    &tool.operation,
                    self.webmcp.call(&tool, params, call.deadline()).await,
                );
            }
        }
        Err(registry.not_found(&origin, &args.name).into())
    }

    async fn visit(
        &self,
        call: &Call,
        origin: &Origin,
        adapter: &Adapter,
    ) -> Result<(Visit, Origin)> {
        let (tab, origin) = find_or_open(call, origin, &adapter.manifest).await?;
        if tab.id != call.tab()?.id {
            call.add_meta("_target_id", tab.id.as_str());
        }
        let reach = adapter.manifest.reach(&origin);
        let keyring = self.keyring(call, &adapter.manifest, &reach).await?;
        Ok((Visit::new(tab, origin.clone(), reach, keyring, call.deadline()), origin))
    }

    async fn run(
        &self,
        call: &Call,
        registry: &Registry,
        adapter: &Adapter,
        operation: &Operation,
        params: Value,
        (visit, origin): (Visit, Origin),
    ) -> Result<Value, Failure> {
        if adapter.kind == Kind::Js {
            let code = registry.code(adapter)?;
            return visit
                .run(call, &String::from_utf8_lossy(&code), operation, &params, None)
                .await?
                .into_json();
        }
        let Some((_, runner)) = self.runners.iter().find(|(kind, _)| *kind == adapter.kind) else {
            return Err(Error::new(
                Code::Unsupported,
                "this build cannot run that kind of adapter",
            )
            .into());
        };
        let (profile, timeout) =
            (&call.session()?.profile, call.deadline().saturating_duration_since(Instant::now()));
        let page = Arc::new(visit);
        runner
            .run(Invocation {
                registry,
                service: call.service(),
                adapter,
                operation,
                params,
                origin: &origin,
                profile,
                timeout,
                page,
            })
            .await
    }
}

fn admit(call: &Call, operation: &Operation, given: Map<String, Value>) -> Result<Value> {
    if operation.writes && call.args().get("offset").is_some_and(|offset| offset != 0) {
        let message = format!("{} may write, and `offset` would run it again", operation.name);
        return Err(Error::invalid(message)
            .hint("Next time, pass max_chars=0 to get the whole reply. If the adapter only reads, register it with writes=false."));
    }
    Ok(params::check(&operation.params, given.into())?)
}

/// An error says whether repeating the call is safe.
fn finish(operation: &Operation, outcome: Result<Value, Failure>) -> Result<Reply> {
    use Cause::{CredentialMissing, InvalidArguments, LoginRequired, RateLimited};
    outcome.map(Reply::page_data).map_err(|failure| {
        let cause = failure.cause;
        let mut error = Error::from(failure);
        error.retryable = !operation.writes && (error.retryable || cause == RateLimited);
        if operation.writes
            && !matches!(cause, InvalidArguments | CredentialMissing | LoginRequired | RateLimited)
        {
            error.hint = format!(
                "The write may have taken effect: look before you repeat it. {}",
                error.hint
            );
        }
        error
    })
}
