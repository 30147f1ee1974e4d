//! Finds a call's session and tab among those that exist.

use std::sync::Arc;

use super::call::State;
use super::{Call, Scope};
use crate::base::{Code, Error, Result};
use crate::page::Selector;
use crate::session::Session;
use crate::tab::Tab;

fn conflict(what: String) -> Error {
    Error::new(Code::TargetConflict, what)
        .hint("Leave out session_id or target_id: a tab implies its session, and a ref its tab.")
}

pub(super) async fn session_and_tab(call: &Call) -> Result<()> {
    let State { service, tool, common, caller, .. } = &*call.0;
    if let Some(id) = tool.owning_tab.and_then(|owning_tab| owning_tab(call.args())) {
        let tab = service.sessions.find_tab(id, None).await?;
        call.enter(&Session::of(&tab)?);
        call.0.tab.get_or_init(|| tab);
    }
    if tool.scope == Scope::Nothing {
        return Ok(());
    }
    let mut session =
        common.session_id.as_deref().map(|id| service.sessions.get(id)).transpose()?;
    let tab = if tool.scope == Scope::Tab { named_tab(call, session.clone()).await? } else { None };
    if let Some(tab) = &tab {
        let owner = Session::of(tab)?;
        if let Some(named) = session.as_ref().filter(|named| !Arc::ptr_eq(named, &owner)) {
            return Err(conflict(format!(
                "tab {} is in session {}, not {}",
                tab.id, owner.id, named.id
            )));
        }
        session = Some(owner);
    }
    if session.is_none() {
        session = service.sessions.current(&caller.client)?;
    }
    let Some(session) = session else { return Ok(()) };
    service.sessions.adopt_if_homeless(&caller.client, &session);
    call.enter(&session);
    if tool.scope == Scope::Tab {
        let tab = match tab {
            Some(tab) => tab,
            None => {
                // Recovery may change which tabs there are.
                session.ready().await?;
                service.sessions.current_tab(&caller.client, &session).await?
            }
        };
        call.0.tab.get_or_init(|| tab);
    }
    Ok(())
}

/// The tab that the call names, by its id or by a ref.
async fn named_tab(call: &Call, session: Option<Arc<Session>>) -> Result<Option<Arc<Tab>>> {
    let sessions = &call.service().sessions;
    let mut tab = match &call.0.common.target_id {
        Some(id) => Some(sessions.find_tab(id, session.or_else(|| call.known_session())).await?),
        None => None,
    };
    for selector in
        ["selector", "to"].into_iter().filter_map(|name| call.args().get(name)?.as_str())
    {
        // A dead ref is left to the tool, for which it may be the very thing awaited.
        let Selector::Ref(number) = Selector::parse(selector)? else { continue };
        let Some(owner) = sessions.refs.page_of(number).and_then(|page| Tab::of(&page).ok()) else {
            continue;
        };
        if let Some(named) = tab.as_ref().filter(|named| !Arc::ptr_eq(named, &owner)) {
            return Err(conflict(format!("e{number} is in tab {}, not {}", owner.id, named.id)));
        }
        tab = Some(owner);
    }
    Ok(tab)
}
