//! The tools, and what they share.

mod call;
mod generate;
mod knowledge;
mod register;

use std::sync::Arc;

use tabwright_core::{Call, Result, Tool};

pub(crate) use self::generate::api_key;
use crate::credentials::{Credential, Keyring};
use crate::knowledge::Knowledge;
use crate::{Manifest, Origin, SiteIntel};

pub(crate) const GROUP: &str = "sites";
const VAULT: &str = "vault";

pub(crate) fn all(intel: &Arc<SiteIntel>) -> Vec<Tool> {
    let tools = [
        Tool::of(
            intel,
            "get_site_knowledge",
            "A site's adapters with their parameters, token names, selector health, and the API endpoints seen in its traffic.",
            SiteIntel::get_site_knowledge,
        )
        .read_only(),
        Tool::of(
            intel,
            "call_site_api",
            "Call a site adapter with the browser's login: one call instead of many clicks. Built in: GitHub, Linear, Jira, Notion, Gmail. get_site_knowledge lists their names and params.",
            SiteIntel::call_site_api,
        )
        .beside_tab()
        .destructive()
        .waits(30)
        .paged(),
        Tool::new("register_adapter", "Store a JavaScript function as an adapter for call_site_api.", register::register_adapter)
            .in_session()
            .runs_script(|_| true),
        Tool::of(
            intel,
            "generate_adapter",
            "Have Claude write, try and store an adapter from the site's learned endpoints. Needs ANTHROPIC_API_KEY.",
            SiteIntel::generate_adapter,
        )
        .in_session()
        .waits(600)
        .runs_as_job_if_asked()
        .alias("description", "goal")
        .positional(&["origin", "goal"])
        .runs_script(|_| true),
        Tool::of(intel, "forget_site", "Forget a site's learned endpoints and selectors, and the tokens seen in its traffic.", SiteIntel::forget_site)
            .destructive()
            .positional(&["origin"]),
        Tool::new("delete_adapter", "Delete a registered or generated adapter.", register::delete_adapter).destructive(),
    ];
    Tool::group(GROUP, tools)
}

/// The time before which site knowledge has expired, in milliseconds since 1970.
fn horizon(call: &Call) -> i64 {
    match call.config().retention.site_knowledge_ttl_days {
        0 => 0,
        days => jiff::Timestamp::now().as_millisecond() - days.min(100_000) as i64 * 86_400_000,
    }
}

impl SiteIntel {
    /// The credentials that belong to `origins`, each with where it came from. The vault's come first, and so win.
    async fn credentials(
        &self,
        call: &Call,
        origins: &[Origin],
    ) -> Result<Vec<(Credential, String)>> {
        let mut found = Vec::new();
        for origin in origins.iter().filter(|origin| !origin.is_pattern()) {
            let Ok(secrets) = call.service().secrets() else { break };
            for (name, value) in secrets.bound_to(call, &origin.to_string()).await? {
                found.push((Credential { name, origin: origin.clone(), value }, VAULT.into()));
            }
        }
        self.observer.tokens.settle().await;
        let profile =
            call.known_session().map_or("default".into(), |session| session.profile.clone());
        for token in
            Knowledge::new(call.service().store().await?).tokens(&profile, horizon(call))?
        {
            if origins.iter().any(|origin| origin.covers(&token.origin)) {
                found.push((
                    Credential {
                        name: token.name,
                        origin: token.origin,
                        value: token.value.into(),
                    },
                    token.detected_in,
                ));
            }
        }
        Ok(found)
    }

    async fn keyring(&self, call: &Call, manifest: &Manifest, reach: &[Origin]) -> Result<Keyring> {
        let mut found = if manifest.credentials.is_empty() {
            Vec::new()
        } else {
            self.credentials(call, reach).await?
        };
        found.retain(|(credential, _)| manifest.may_use(&credential.name));
        found
            .iter()
            .filter(|(_, source)| source == VAULT)
            .for_each(|(credential, _)| self.observer.lend(&credential.value));
        Ok(Keyring::new(
            found.into_iter().map(|(credential, _)| credential).collect(),
            &manifest.credentials,
        ))
    }
}

/// The call's tab and then the session's others, if they are on `origin`.
fn tabs_on(call: &Call, origin: &Origin) -> Vec<Arc<tabwright_core::Tab>> {
    let session = call.known_session();
    let current = call.known_tab().cloned().or_else(|| session.as_ref()?.current_tab());
    let others = session.iter().flat_map(|session| session.tabs());
    let others = others.filter(|tab| {
        !tab.is_borrowed && current.as_ref().is_none_or(|current| current.id != tab.id)
    });
    current
        .clone()
        .into_iter()
        .chain(others)
        .filter(|tab| Origin::of(&tab.url()).is_some_and(|at| origin.covers(&at)))
        .collect()
}
