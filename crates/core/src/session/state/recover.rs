//! Giving a session's tabs and logins to the browser that replaces one which ended.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::checkpoint::{Checkpoints, Contents};
use super::tabs::{self, NotLoaded, SavedTab};
use super::{Logins, Restoration};
use crate::base::{Code, Result};
use crate::browser::cookies;
use crate::session::{Session, TabDirectory};
use crate::tab::{Notice, Tab};

const LOAD_ATTEMPTS: u32 = 3;

/// Reopens tabs in a new browser, where they last were. Only this session's own checkpoint is used, never another's.
pub(crate) async fn recover(session: &Arc<Session>, lost: &[Arc<Tab>]) -> Result<()> {
    let checkpoints = Checkpoints::of(session.resources().store().await?);
    let latest = checkpoints
        .list(Some(&session.profile))?
        .into_iter()
        .find(|summary| summary.session_id == session.id);
    let Contents { tabs: saved, logins } = match latest {
        Some(summary) => checkpoints.contents(&summary.checkpoint_id)?,
        None => Contents { tabs: Vec::new(), logins: Logins::default() },
    };
    if session.browser()?.place.is_remote() {
        for (origin, shared) in &logins.storage {
            // A site without its storage may still work, so the tabs come back regardless.
            if let Err(error) = super::storage::write_if_empty(session, origin, shared).await {
                tracing::warn!(session = session.id, code = ?error.code, "storage was not restored");
            }
        }
    }
    if session.source.driver().is_owned() {
        let browser = session.browser()?;
        let restoration = TabDirectory::of(&browser)?.cookies_restored.get().copied();
        if restoration == Some(Restoration::NoCopy) {
            cookies::add_missing(&browser, &logins.cookies).await?;
        }
        session
            .cookies_in_doubt
            .fetch_or(restoration != Some(Restoration::Current), Ordering::Relaxed);
    }
    // All are marked first, so that a recovery which is cut short can start again.
    let urls = Vec::from_iter(lost.iter().map(|tab| tab.bound_for().unwrap_or_else(|| tab.url())));
    lost.iter().zip(&urls).for_each(|(tab, url)| tab.set_bound_for(url.clone()));
    let mut loading = Vec::new();
    for (tab, url) in lost.iter().zip(urls) {
        let own = saved
            .iter()
            .find(|saved| saved.id == tab.id && saved.url == url)
            .map(|saved| saved.own.clone());
        let wanted =
            SavedTab { id: tab.id.clone(), url, is_current: false, own: own.unwrap_or_default() };
        session.reopen_tab(tab).await?;
        tab.notify(Notice::Reopened);
        loading.push(bring_back(session, tab, wanted));
    }
    futures::future::join_all(loading).await.into_iter().collect()
}

/// A page that does not load shows as much, and the session goes on. Only losing the browser again is an error.
async fn bring_back(session: &Arc<Session>, tab: &Arc<Tab>, wanted: SavedTab) -> Result<()> {
    let mut attempts = 1;
    while let Err(NotLoaded { error, is_blank }) = tabs::load(tab, &wanted).await {
        if error.code == Code::ConnectionLost {
            return Err(error);
        }
        if !is_blank {
            return Ok(());
        }
        if attempts == LOAD_ATTEMPTS {
            tab.notify(Notice::NotTakenBack { url: wanted.url.clone(), cause: error.message });
            return Ok(());
        }
        attempts += 1;
        // The page may have announced an address that Chrome never got to record.
        tab.set_bound_for(wanted.url.clone());
        session.reopen_tab(tab).await?;
    }
    // Arriving anywhere else has cleared it already.
    if wanted.url == "about:blank" {
        tab.stay_blank();
    }
    Ok(())
}
