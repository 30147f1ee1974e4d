//! Where a session's tabs are, and taking tabs back there.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use serde::{Deserialize, Serialize};

use super::storage::{self, OfTab, origin_of};
use crate::base::{Code, Error, Result};
use crate::cdp;
use crate::page::Readiness;
use crate::session::Session;
use crate::tab::Tab;

const LOAD_TIMEOUT: Duration = Duration::from_secs(15);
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

/// Why a saved tab's page did not load.
pub struct NotLoaded {
    pub error: Error,
    /// As when a renderer dies on the way. After the other failures a page is showing, or still to come.
    pub is_blank: bool,
}

impl From<Error> for NotLoaded {
    fn from(error: Error) -> Self {
        Self { is_blank: !matches!(error.code, Code::Timeout | Code::DialogOpen), error }
    }
}

/// Takes a blank tab to where a saved one was.
pub async fn load(tab: &Arc<Tab>, saved: &SavedTab) -> Result<(), NotLoaded> {
    let (page, origin) = (tab.page().await?, origin_of(&saved.url).unwrap_or_default());
    if !saved.own.session.is_empty() {
        storage::write_session(tab, &origin, &saved.own.session).await?;
    }
    let commits = page.commits();
    let parsed = async {
        let net_error =
            page.cdp.send(cdp::page::Navigate { url: saved.url.clone() }).await?.error_text;
        if net_error.is_empty() {
            tab.until(|| page.commits() > commits && page.readiness() >= Readiness::Parsed).await;
        }
        Ok(net_error)
    };
    let late = |_| Error::new(Code::Timeout, "it is still loading");
    let net_error =
        tokio::time::timeout(LOAD_TIMEOUT, page.guarded(parsed)).await.map_err(late)??;
    if !net_error.is_empty() {
        return Err(NotLoaded {
            is_blank: net_error == cdp::network::ABORTED,
            error: Error::new(Code::NavigationFailed, net_error),
        });
    }
    tab.until_within(AFTER_PARSING, || page.readiness() == Readiness::Loaded).await;
    storage::scroll_to(tab, &origin, saved.own.scroll).await;
    Ok(())
}
