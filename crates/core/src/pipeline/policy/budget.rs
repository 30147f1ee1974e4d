//! `max_navigations`, counted for each session and for each client.

use std::collections::HashMap;

use parking_lot::Mutex;
use tabwright_store::{Store, Table};

use crate::base::{Error, LogFailure, Result};
use crate::pipeline::{Call, Denial, Service, Setback};
use crate::session::Session;

/// By client, so that opening another session does not reset the config's budget.
#[derive(Default)]
pub(crate) struct NavigationBudgets(Mutex<HashMap<String, u32>>);

fn counts_by_session(store: &Store) -> Table<u32> {
    store.table("navigations")
}

/// `configured` is the config's limit.
pub(super) async fn spend_navigation(
    call: &Call,
    session: Option<&Session>,
    configured: Option<u32>,
) -> Result<(), Setback> {
    if let Some(session) = session
        && let Some(most) =
            configured.into_iter().chain(session.options.rules.max_navigations).min()
    {
        let counts = counts_by_session(call.service().store().await?);
        let used = counts.update("", &session.id, |used| Some(used.unwrap_or(0).saturating_add(1)));
        if used.map_err(Error::from)? > Some(most) {
            return Err(Denial::SessionNavigationsSpent { most }.into());
        }
    }
    // The command line is one client for ever, so only its sessions have a budget.
    if let Some(most) = configured.filter(|_| !call.caller().is_user) {
        let mut by_client = call.service().navigation_budgets.0.lock();
        let used = by_client.entry(call.caller().client.clone()).or_default();
        *used = used.saturating_add(1);
        if *used > most {
            return Err(Denial::ClientNavigationsSpent { most }.into());
        }
    }
    Ok(())
}

pub(crate) fn forget_navigations(service: &Service, session: &Session) {
    if let Some(store) = service.opened_store() {
        counts_by_session(store)
            .delete("", &session.id)
            .map_err(Error::from)
            .or_log("forget a session's navigations");
    }
}
