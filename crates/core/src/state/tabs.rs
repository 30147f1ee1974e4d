//! Where a session's tabs are, and taking tabs back there.

use std::sync::Arc;
use std::time::Duration;

use futures::future::{join_all, try_join_all};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::storage::{self, OfTab, origin_of};
use crate::page::{Readiness, checked_url};
use crate::{Call, Result, Session, Tab};

const LOAD_PATIENCE: Duration = Duration::from_secs(15);
const AFTER_PARSING: Duration = Duration::from_secs(2);

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedTab {
    pub id: String,
    pub url: String,
    pub is_current: bool,
    pub own: OfTab,
}

/// Blank tabs are left out, and so are a person's own.
pub async fn read(session: &Session, current: Option<String>) -> Vec<SavedTab> {
    let current = &current;
    let read = |tab: Arc<Tab>| async move {
        let url = tab.url();
        let origin = origin_of(&url).filter(|_| !tab.is_borrowed)?;
        let own = storage::read_tab(&tab, &origin).await.unwrap_or_default();
        Some(SavedTab {
            id: tab.id.clone(),
            url,
            is_current: current.as_ref() == Some(&tab.id),
            own,
        })
    };
    join_all(session.tabs().into_iter().map(read).collect::<Vec<_>>())
        .await
        .into_iter()
        .flatten()
        .collect()
}

pub fn origins(tabs: &[SavedTab]) -> Vec<String> {
    let unique: std::collections::BTreeSet<String> =
        tabs.iter().filter_map(|tab| origin_of(&tab.url)).collect();
    unique.into_iter().collect()
}

/// Takes a blank tab to where a saved one was. The error is why the page did not load.
pub async fn load(tab: &Arc<Tab>, saved: &SavedTab) -> Result<()> {
    let (page, origin) = (tab.page().await?, origin_of(&saved.url).unwrap_or_default());
    if !saved.own.session.is_empty() {
        storage::write_session(tab, &origin, &saved.own.session).await?;
    }
    let commits = page.commits();
    let parsed = async {
        let went: Value = page.cdp.call("Page.navigate", json!({ "url": saved.url })).await?;
        if let Some(reason) = went["errorText"].as_str().filter(|reason| !reason.is_empty()) {
            return Err(crate::Error::new(crate::Code::NavigationFailed, reason));
        }
        tab.until(|| page.commits() > commits && page.readiness() >= Readiness::Parsed).await;
        Ok(())
    };
    let late = || crate::Error::new(crate::Code::Timeout, "it is still loading");
    tokio::time::timeout(LOAD_PATIENCE, page.guarded(parsed)).await.map_err(|_| late())??;
    let _ =
        tokio::time::timeout(AFTER_PARSING, tab.until(|| page.readiness() == Readiness::Loaded))
            .await;
    storage::scroll_to(tab, &origin, saved.own.scroll).await;
    Ok(())
}

/// Blank tabs for the saved ones, which take the place of the session's blank tabs and of those that `is_replaced` picks.
pub async fn make_room(
    call: &Call,
    saved: &[SavedTab],
    is_replaced: impl Fn(&Tab) -> bool,
) -> Result<Vec<Arc<Tab>>> {
    let session = call.session()?;
    saved.iter().try_for_each(|tab| checked_url(call.config(), &tab.url, "").map(drop))?;
    let old: Vec<_> = session
        .tabs()
        .into_iter()
        .filter(|tab| !tab.is_borrowed && (tab.url() == "about:blank" || is_replaced(tab)))
        .collect();
    let mut new = Vec::new();
    for _ in saved {
        new.push(session.new_tab().await?);
    }
    if let Some(current) = new.get(saved.iter().position(|tab| tab.is_current).unwrap_or(0)) {
        call.service().sessions.switch(&call.caller().client, current)?;
        try_join_all(old.iter().map(Tab::close).collect::<Vec<_>>()).await?;
    }
    Ok(new)
}

/// Loads them side by side, and describes each for a reply.
pub async fn load_all(call: &Call, tabs: &[Arc<Tab>], saved: &[SavedTab]) -> Vec<Value> {
    let outcomes =
        join_all(tabs.iter().zip(saved).map(|(tab, saved)| load(tab, saved)).collect::<Vec<_>>())
            .await;
    let describe = |((tab, saved), outcome): ((&Arc<Tab>, &SavedTab), Result<()>)| match outcome {
        Ok(()) => json!({ "target_id": tab.id, "url": call.excerpt(&tab.url(), 300) }),
        Err(error) => {
            call.add_meta("_warning", "Some tabs did not load.");
            json!({ "target_id": tab.id, "url": call.excerpt(&saved.url, 300), "error": error.message })
        }
    };
    tabs.iter().zip(saved).zip(outcomes).map(describe).collect()
}
