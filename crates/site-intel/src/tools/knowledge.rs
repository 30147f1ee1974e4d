//! `get_site_knowledge` and `forget_site`.

use std::collections::HashSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabwright_core::{Call, Reply, Result};

use super::{horizon, tabs_on};
use crate::knowledge::Knowledge;
use crate::learn::Endpoint;
use crate::{Operation, Origin, Registry, SiteIntel, Source};

const DEFAULT_MAX_CHARS: usize = 10_000;
const MAX_TABS_ASKED: usize = 5;

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    origin: String,
    max_chars: Option<usize>,
    offset: Option<usize>,
    /// List only the requests of the session's last so many steps.
    #[schemars(range(min = 1))]
    last_steps: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Site {
    origin: String,
}

impl SiteIntel {
    pub(super) async fn get_site_knowledge(
        self: Arc<Self>,
        call: Call,
        args: Args,
    ) -> Result<Reply> {
        let origin: Origin = args.origin.parse()?;
        let store = call.service().store().await?;
        let adapters = Registry::new(store).on(&origin)?;
        let (endpoints, described) = self.endpoints_for(&call, &origin, args.last_steps).await?;

        let mut operations = Vec::new();
        for adapter in &adapters {
            let source = (adapter.source != Source::BuiltIn).then(|| adapter.source.label());
            operations.extend(
                adapter.manifest.operations.iter().map(|operation| describe(operation, source)),
            );
        }
        for tab in tabs_on(&call, &origin).iter().take(MAX_TABS_ASKED) {
            operations.extend(
                self.webmcp
                    .list(tab)
                    .await
                    .iter()
                    .map(|tool| describe(&tool.operation, Some("webmcp"))),
            );
        }
        let mut names = HashSet::new();
        operations.retain(|operation| names.insert(operation["name"].clone()));

        let mut origins = called_origins(&origin, &endpoints);
        origins.extend(adapters.iter().flat_map(|adapter| adapter.manifest.hosts.clone()));
        let tokens = self.token_names(&call, &origin, origins).await?;

        let mut selectors = Knowledge::new(store).selectors(&origin, horizon(&call))?;
        selectors.sort_by_key(|health| std::cmp::Reverse(health.failures));
        let selectors = selectors
            .iter()
            .map(|health| with(json!(health), "warning", health.warning()))
            .collect();

        let lists = [
            ("adapters", operations),
            ("auth_tokens", tokens),
            ("selectors", selectors),
            ("endpoints", described),
        ];
        let default = if call.caller().is_user { 0 } else { DEFAULT_MAX_CHARS };
        let (known, next) = window(
            json!({"origin": origin}),
            lists,
            args.offset.unwrap_or(0),
            args.max_chars.unwrap_or(default),
        );
        Ok(next.into_iter().fold(Reply::page_data(known), |reply, next| {
            reply
                .meta("_next_offset", next)
                .meta("_more", format!("The lists are cut. Continue with offset={next}."))
        }))
    }

    /// The site's endpoints, and each as it is shown. With `last_steps` they are those steps' requests, in order.
    pub(super) async fn endpoints_for(
        &self,
        call: &Call,
        origin: &Origin,
        last_steps: Option<usize>,
    ) -> Result<(Vec<Endpoint>, Vec<Value>)> {
        self.observer.endpoints.settle().await;
        let found: Vec<_> = match last_steps {
            Some(count) => {
                let made = call
                    .known_session()
                    .map(|session| self.observer.steps.requests(&session.id, origin, count));
                made.into_iter().flatten().map(|(step, endpoint)| (Some(step), endpoint)).collect()
            }
            None => Knowledge::new(call.service().store().await?)
                .endpoints(origin, horizon(call))?
                .into_iter()
                .map(|endpoint| (None, endpoint))
                .collect(),
        };
        Ok(found
            .into_iter()
            .map(|(step, endpoint)| (endpoint.clone(), with(json!(endpoint), "step", step)))
            .unzip())
    }

    pub(super) async fn forget_site(self: Arc<Self>, call: Call, args: Site) -> Result<Reply> {
        let origin: Origin = args.origin.parse()?;
        tokio::join!(self.observer.endpoints.settle(), self.observer.tokens.settle());
        let store = call.service().store().await?;
        let adapters = Registry::new(store).on(&origin)?;
        let hosts: Vec<_> =
            adapters.into_iter().flat_map(|adapter| adapter.manifest.hosts).collect();
        let forgotten = Knowledge::new(store).forget(&origin, hosts)?;
        self.observer.forget(&origin);
        Ok(Reply::data(forgotten))
    }

    /// The credentials of `origins`, without their values.
    pub(super) async fn token_names(
        &self,
        call: &Call,
        site: &Origin,
        mut origins: Vec<Origin>,
    ) -> Result<Vec<Value>> {
        origins.sort();
        origins.dedup();
        let found =
            self.credentials(call, &origins).await?.into_iter().map(|(credential, source)| {
                let elsewhere =
                    Some(credential.origin.to_string()).filter(|_| credential.origin != *site);
                with(json!({"name": credential.name, "detected_in": source}), "origin", elsewhere)
            });
        Ok(found.collect())
    }
}

/// The site's own origin, and those that its pages were seen to call.
pub(super) fn called_origins(site: &Origin, endpoints: &[Endpoint]) -> Vec<Origin> {
    endpoints
        .iter()
        .filter_map(|endpoint| Origin::of(&endpoint.path))
        .chain([site.clone()])
        .collect()
}

fn with(mut object: Value, key: &str, value: Option<impl Into<Value>>) -> Value {
    if let Some(value) = value {
        object[key] = value.into();
    }
    object
}

fn describe(operation: &Operation, source: Option<&str>) -> Value {
    let described = json!({"name": operation.name, "description": operation.description, "params": operation.params});
    with(with(described, "writes", operation.writes.then_some(true)), "source", source)
}

/// Adds the lists to `object`, from item `offset` of them all, until `max_chars` is used. Gives the next offset if any is left.
fn window(
    mut object: Value,
    lists: [(&str, Vec<Value>); 4],
    offset: usize,
    max_chars: usize,
) -> (Value, Option<usize>) {
    let (mut index, mut used, mut next) = (0, 0, None);
    for (name, items) in lists {
        let mut shown = Vec::new();
        for item in items {
            if index >= offset && next.is_none() {
                used += item.to_string().chars().count() + 1;
                if max_chars > 0 && used > max_chars && index > offset {
                    next = Some(index);
                } else {
                    shown.push(item);
                }
            }
            index += 1;
        }
        object[name] = shown.into();
    }
    (object, next)
}
