//! A checkpoint: a session's tabs, with its own copy of their logins.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tabwright_store::{Store, Table};

use super::Logins;
use super::tabs::{self, SavedTab};
use crate::base::{Code, Error, Result, text};
use crate::session::Session;

/// Closing a session does not wait longer than this for a page's storage.
const AUTOSAVE_TIMEOUT: Duration = Duration::from_secs(5);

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
            session.host.sessions().all().iter().map(|open| open.id.clone()).collect();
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
pub(super) fn may_keep_logins(session: &Session) -> bool {
    let config = session.resources().config().unwrap_or_default();
    let is_personal = config.profile(&session.profile).is_some_and(|profile| {
        profile.kind.as_ref().is_some_and(|kind| text::mentions(kind, "personal"))
    });
    config.checkpoints.enabled && session.source.driver().is_owned() && !is_personal
}

pub(crate) async fn autosave(session: &Arc<Session>, occasion: &str) {
    let save = async {
        let config = session.resources().config().unwrap_or_default();
        if !config.checkpoints.enabled || session.browser().is_err() {
            return Ok(());
        }
        let tabs = tabs::read(session, session.current_tab().map(|tab| tab.id.clone())).await;
        if tabs.is_empty() {
            return Ok(());
        }
        let origins = if may_keep_logins(session) { tabs::origins(&tabs) } else { Vec::new() };
        let logins =
            match tokio::time::timeout(AUTOSAVE_TIMEOUT, Logins::read(session, &origins)).await {
                Ok(Ok(logins)) => logins,
                _ => Logins::cookies_of(session, &origins).await?,
            };
        let mut contents = Contents { tabs, logins };
        if origins.is_empty() {
            contents.tabs.iter_mut().for_each(|tab| tab.own.session.clear());
        }
        let checkpoints = Checkpoints::of(session.resources().store().await?);
        checkpoints.save(session, format!("Autosave · {occasion}"), true, &contents)?;
        checkpoints.prune(session, config.retention.max_snapshot_versions)
    };
    let late = |_| Error::new(Code::Timeout, "Chrome did not answer");
    if let Err(error) =
        tokio::time::timeout(2 * AUTOSAVE_TIMEOUT, save).await.map_err(late).flatten()
    {
        tracing::warn!(session = session.id, code = ?error.code, "autosave failed");
    }
}
