//! What the next daemon needs to carry a session on, and when it is written.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::downloads::DownloadRecord;
use super::workspaces::TabArrangement;
use super::{Options, Session, SessionHost, SessionPlan};
use crate::browser::Source;
use crate::tab::{Emulation, Tab};

#[derive(Serialize, Deserialize)]
pub(super) struct SessionRecord {
    profile: String,
    options: Options,
    source: Source,
    /// Only the first release wrote this. The arrangement has it now.
    #[serde(default, skip_serializing)]
    current: String,
    tabs: Vec<TabRecord>,
    #[serde(default, rename = "places")]
    arrangement: TabArrangement,
    #[serde(default)]
    downloads: Vec<DownloadRecord>,
    /// No reply has yet warned of a recovery.
    #[serde(default)]
    cookies_in_doubt: bool,
    #[serde(default)]
    abandoned_targets: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct TabRecord {
    id: String,
    target_id: String,
    url: String,
    emulation: Emulation,
    #[serde(default)]
    throttling: crate::tab::Throttling,
    bound_for: Option<String>,
}

impl SessionRecord {
    fn of(session: &Session) -> Self {
        let record = |tab: &Arc<Tab>| TabRecord {
            id: tab.id.clone(),
            target_id: tab.target_id(),
            url: tab.url(),
            emulation: tab.emulation(),
            throttling: tab.throttling(),
            bound_for: tab.bound_for(),
        };
        Self {
            profile: session.profile.clone(),
            options: session.options.clone(),
            source: session.source.clone(),
            current: String::new(),
            tabs: session.tabs().iter().map(record).collect(),
            arrangement: session.arrangement(),
            downloads: session.downloads.lock().iter().cloned().map(Into::into).collect(),
            cookies_in_doubt: session.cookies_in_doubt.load(Ordering::Relaxed),
            abandoned_targets: session.abandoned_targets.lock().clone(),
        }
    }

    pub fn into_session(self, host: Arc<dyn SessionHost>, id: String) -> Arc<Session> {
        let Self {
            profile,
            options,
            source,
            current,
            tabs,
            mut arrangement,
            downloads,
            cookies_in_doubt,
            abandoned_targets,
        } = self;
        let session = Session::new(host, id, SessionPlan { profile, options, source });
        if !current.is_empty() {
            arrangement.switched(&current);
        }
        session.cookies_in_doubt.store(cookies_in_doubt, Ordering::Relaxed);
        *session.abandoned_targets.lock() = abandoned_targets;
        *session.arrangement.lock() = arrangement;
        *session.downloads.lock() = downloads.into_iter().map(Into::into).collect();
        for record in tabs {
            let tab = session.make_tab(record.id, &record.target_id);
            tab.learn(&record.url, "");
            if let Some(url) = record.bound_for {
                tab.set_bound_for(url);
            }
            tab.remember_emulation(record.emulation);
            tab.remember_throttling(record.throttling);
            session.tabs.lock().push(Arc::new(tab));
        }
        session
    }
}

#[derive(Default)]
pub(super) struct Saving {
    is_stale: AtomicBool,
    /// Held while writing, so that a session which has just closed is not written back.
    is_deleted: Mutex<bool>,
}

impl Session {
    /// Has another thread write the record. The task that reads from Chrome saves only this way.
    pub(super) fn save_soon(self: &Arc<Self>) {
        if self.host.sessions().records().is_some()
            && !self.saving.is_stale.swap(true, Ordering::SeqCst)
        {
            let session = self.clone();
            tokio::task::spawn_blocking(move || session.finish_saving());
        }
    }

    pub(super) fn save(&self) {
        self.saving.is_stale.store(true, Ordering::SeqCst);
        self.finish_saving();
    }

    /// Returns once every change so far is written.
    pub(crate) fn finish_saving(&self) {
        let Some(records) = self.host.sessions().records() else { return };
        let is_deleted = self.saving.is_deleted.lock();
        if self.saving.is_stale.swap(false, Ordering::SeqCst) && !*is_deleted {
            log_failure(records.put("", &self.id, &SessionRecord::of(self)));
        }
    }

    pub(super) fn delete_record(&self) {
        *self.saving.is_deleted.lock() = true;
        self.host.sessions().records().inspect(|records| log_failure(records.delete("", &self.id)));
    }
}

/// Browsing goes on when the record for the next daemon cannot be written.
pub(super) fn log_failure<T>(written: tabwright_store::Result<T>) {
    if let Err(error) = written {
        tracing::warn!(%error, "cannot save the session registry");
    }
}
