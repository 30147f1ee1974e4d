//! A checkpoint: a session's tabs, with its own copy of their logins.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tabwright_store::{Store, Table};

use super::Logins;
use super::cookies::{self, Cookie};
use super::storage::origin_of;
use super::tabs::{self, SavedTab};
use crate::{Code, Error, Result, Session, Tab};

/// Closing a session does not wait longer than this for a page's storage.
const AUTOSAVE_PATIENCE: Duration = Duration::from_secs(5);
const LOAD_ATTEMPTS: u32 = 3;

/// Kept apart from the contents, so that listing unseals little.
#[derive(Clone, Serialize, Deserialize)]
pub struct Summary {
    pub checkpoint_id: String,
    pub name: String,
    pub profile: String,
    pub session_id: String,
    pub saved_at: Timestamp,
    pub automatic: bool,
    pub tab_count: usize,
    pub origins: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Contents {
    pub tabs: Vec<SavedTab>,
    pub logins: Logins,
}

pub struct Checkpoints {
    summaries: Table<Summary>,
    contents: Table<Contents>,
}

impl Checkpoints {
    pub fn of(store: &Store) -> Self {
        Self { summaries: store.table("checkpoints"), contents: store.table("checkpoint-contents") }
    }

    /// Newest first.
    pub fn list(&self, profile: Option<&str>) -> Result<Vec<Summary>> {
        let all = self.summaries.list("")?.into_iter().map(|(_, summary)| summary);
        let mut listed: Vec<_> = all
            .filter(|summary| profile.is_none_or(|name| summary.profile.eq_ignore_ascii_case(name)))
            .collect();
        listed.sort_by_key(|summary| std::cmp::Reverse(summary.saved_at));
        Ok(listed)
    }

    pub fn summary(&self, id: &str) -> Result<Summary> {
        self.summaries.get("", id)?.ok_or_else(|| missing(id))
    }

    pub fn contents(&self, id: &str) -> Result<Contents> {
        self.contents.get("", id)?.ok_or_else(|| missing(id))
    }

    pub fn delete(&self, id: &str) -> Result<()> {
        self.summaries.delete("", id)?;
        Ok(self.contents.delete("", id).map(drop)?)
    }

    pub fn save(
        &self,
        session: &Session,
        name: String,
        automatic: bool,
        contents: &Contents,
    ) -> Result<Summary> {
        let summary = Summary {
            checkpoint_id: format!("cp_{:010x}", fastrand::u64(..1 << 40)),
            name,
            profile: session.profile.clone(),
            session_id: session.id.clone(),
            saved_at: Timestamp::now(),
            automatic,
            tab_count: contents.tabs.len(),
            origins: tabs::origins(&contents.tabs),
        };
        // In this order, a crash never leaves a checkpoint that is listed but empty.
        self.contents.put("", &summary.checkpoint_id, contents)?;
        self.summaries.put("", &summary.checkpoint_id, &summary)?;
        Ok(summary)
    }

    /// Keeps the newest automatic ones of a profile, and the last of each session that may still need it to recover.
    fn prune(&self, session: &Session, keep: usize) -> Result<()> {
        let mut open: Vec<String> =
            session.service().sessions.all().iter().map(|open| open.id.clone()).collect();
        for (index, summary) in self
            .list(Some(&session.profile))?
            .iter()
            .filter(|summary| summary.automatic)
            .enumerate()
        {
            let is_needed = open.extract_if(.., |id| *id == summary.session_id).count() > 0;
            if keep > 0 && index >= keep && !is_needed {
                self.delete(&summary.checkpoint_id)?;
            }
        }
        Ok(())
    }
}

fn missing(id: &str) -> Error {
    Error::new(Code::NotFound, format!("there is no checkpoint {id}"))
        .hint("list_session_checkpoints shows them.")
}

/// Logins are saved unasked only from a browser that is not a person's own.
fn may_keep_logins(session: &Session) -> bool {
    let config = session.service().config().unwrap_or_default();
    let is_personal = config.profile(&session.profile).is_some_and(|profile| {
        profile.kind.as_ref().is_some_and(|kind| crate::text::mentions(kind, "personal"))
    });
    config.checkpoints.enabled && session.source.backend().is_owned() && !is_personal
}

pub(crate) async fn autosave(session: &Arc<Session>, occasion: &str) {
    let save = async {
        let config = session.service().config().unwrap_or_default();
        if !config.checkpoints.enabled || session.browser().is_err() {
            return Ok(());
        }
        let tabs = tabs::read(session, session.current_tab().map(|tab| tab.id.clone())).await;
        if tabs.is_empty() {
            return Ok(());
        }
        let origins = if may_keep_logins(session) { tabs::origins(&tabs) } else { Vec::new() };
        let logins =
            match tokio::time::timeout(AUTOSAVE_PATIENCE, Logins::read(session, &origins)).await {
                Ok(Ok(logins)) => logins,
                _ => Logins::cookies_of(session, &origins).await?,
            };
        let mut contents = Contents { tabs, logins };
        if origins.is_empty() {
            contents.tabs.iter_mut().for_each(|tab| tab.own.session.clear());
        }
        let checkpoints = Checkpoints::of(session.service().store().await?);
        checkpoints.save(session, format!("Autosave · {occasion}"), true, &contents)?;
        checkpoints.prune(session, config.retention.max_snapshot_versions)
    };
    if let Err(error) = save.await {
        tracing::warn!(session = session.id, code = ?error.code, "autosave failed");
    }
}

/// Chrome writes cookies to disk only twice a minute, and session cookies never. This copy in memory
/// lets a login survive a crash that comes before the next checkpoint.
pub(crate) async fn remember_cookies(session: &Session) {
    let origins: Vec<String> =
        session.tabs().iter().filter_map(|tab| origin_of(&tab.url())).collect();
    let at = Timestamp::now();
    if may_keep_logins(session)
        && let Ok(logins) = Logins::cookies_of(session, &origins).await
    {
        *session.recent_cookies.lock() = Some((at, logins.cookies));
    }
}

/// Reopens tabs in a new browser, where they last were. Only this session's own checkpoint is used, never another's.
pub(crate) async fn recover(session: &Arc<Session>, lost: &[Arc<Tab>]) -> Result<()> {
    let checkpoints = Checkpoints::of(session.service().store().await?);
    let latest = checkpoints
        .list(Some(&session.profile))?
        .into_iter()
        .find(|summary| summary.session_id == session.id);
    let (saved_at, Contents { tabs: saved, logins }) = match latest {
        Some(summary) => (summary.saved_at, checkpoints.contents(&summary.checkpoint_id)?),
        None => (Timestamp::MIN, Contents { tabs: Vec::new(), logins: Logins::default() }),
    };
    let recent: Option<Vec<Cookie>> = session
        .recent_cookies
        .lock()
        .clone()
        .filter(|(at, _)| *at > saved_at)
        .map(|(_, cookies)| cookies);
    if session.browser()?.place.is_remote() {
        for (origin, shared) in &logins.storage {
            // A site without its storage may still work, so the tabs come back regardless.
            if let Err(error) = super::storage::write_if_empty(session, origin, shared).await {
                tracing::warn!(session = session.id, code = ?error.code, "storage was not restored");
            }
        }
    }
    if session.source.backend().is_owned() {
        cookies::add_missing(&*session.browser()?, &recent.unwrap_or(logins.cookies)).await?;
    }
    // All are marked first, so that a recovery which is cut short can start again.
    let urls = Vec::from_iter(lost.iter().map(|tab| tab.bound_for().unwrap_or_else(|| tab.url())));
    lost.iter().zip(&urls).for_each(|(tab, url)| tab.set_bound_for(Some(url.clone())));
    let mut loading = Vec::new();
    for (tab, url) in lost.iter().zip(urls) {
        let own = saved
            .iter()
            .find(|saved| saved.id == tab.id && saved.url == url)
            .map(|saved| saved.own.clone());
        let place =
            SavedTab { id: tab.id.clone(), url, is_current: false, own: own.unwrap_or_default() };
        tab.reopen().await?;
        tab.note("Chrome had ended, so this tab was opened again. What was not saved on the page is gone".into());
        loading.push(bring_back(tab, place));
    }
    futures::future::join_all(loading).await.into_iter().collect()
}

/// A page that does not load shows as much, and the session goes on. Only losing the browser again is an error.
async fn bring_back(tab: &Arc<Tab>, place: SavedTab) -> Result<()> {
    for attempt in 1.. {
        let error = match tabs::load(tab, &place).await {
            Ok(()) => break,
            Err(error) if error.code == Code::ConnectionLost => return Err(error),
            Err(error) => error,
        };
        let awaits_server = tab.network.lock().entries().any(|request| {
            request.kind == "Document" && !request.is_over && request.response.is_none()
        });
        if tab.bound_for().is_none() || awaits_server {
            return Ok(());
        }
        if attempt == LOAD_ATTEMPTS {
            tab.note(format!("It could not be taken back to {}: {error}", place.url));
            return Ok(());
        }
        // A renderer that died on the way leaves a blank tab, with no address to reload.
        tab.reopen().await?;
    }
    tab.set_bound_for(None);
    Ok(())
}
