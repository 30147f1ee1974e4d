//! Getting a session its browser back: after a dropped socket, a killed Chrome or a killed daemon.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Options, Session, Status};
use crate::browser::Source;
use crate::tab::Emulation;
use crate::tools::mock::Mock;
use crate::{Code, Error, Result, Service, Tab};

const BACKOFF_MS: [u64; 5] = [100, 200, 500, 1000, 2000];
/// A page that kills Chrome would otherwise be restored for ever.
const MAX_RESTARTS: usize = 3;
const RESTART_WINDOW: Duration = Duration::from_secs(60);

/// What the next daemon needs to carry a session on.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    profile: String,
    options: Options,
    source: Source,
    current: String,
    tabs: Vec<TabRecord>,
    mocks: Vec<Mock>,
    #[serde(default)]
    places: super::places::Places,
}

#[derive(Serialize, Deserialize)]
struct TabRecord {
    id: String,
    target_id: String,
    url: String,
    emulation: Emulation,
    bound_for: Option<String>,
}

impl Record {
    pub fn of(session: &Session) -> Self {
        let record = |tab: &Arc<Tab>| TabRecord {
            id: tab.id.clone(),
            target_id: tab.target_id(),
            url: tab.url(),
            emulation: tab.emulation(),
            bound_for: tab.bound_for(),
        };
        let tabs = session.tabs().iter().map(record).collect();
        let current = session.current.lock().clone();
        Self {
            profile: session.profile.clone(),
            options: session.options.clone(),
            source: session.source.clone(),
            current,
            tabs,
            mocks: session.mocks.lock().clone(),
            places: session.places(),
        }
    }

    pub fn into_session(self, service: &Arc<Service>, id: String) -> Arc<Session> {
        let session = Session::new(service, id, self.profile, self.options, self.source);
        *session.current.lock() = self.current;
        *session.mocks.lock() = self.mocks;
        *session.places.lock() = self.places;
        for record in self.tabs {
            let tab = Tab::new(&session, record.id, &record.target_id, None);
            tab.set_place(&record.url, "");
            tab.set_bound_for(record.bound_for);
            tab.remember_emulation(record.emulation);
            session.tabs.lock().push(tab);
        }
        session
    }
}

impl Session {
    /// Records the session for the next daemon.
    pub(crate) fn save(&self) {
        self.service.sessions.save(self);
    }

    /// Runs for as long as the session can have a browser.
    pub(super) async fn supervise(self: Arc<Self>) {
        let mut restarts: Vec<Instant> = Vec::new();
        loop {
            let connected = self.browser.lock().clone();
            if let Some(browser) = connected {
                tokio::select! {
                    () = browser.cdp.closed() => {}
                    () = self.closing.cancelled() => return,
                }
                self.tabs().iter().for_each(|tab| tab.lost_browser());
                if let Some(reason) = browser.dismissal.get() {
                    return self.close(reason, None).await;
                }
                if browser.exited_cleanly()
                    && matches!(&self.source, Source::Launched(chrome) if !chrome.headless)
                {
                    return self.close("the user quit the browser", None).await;
                }
                self.set_status(
                    if browser.is_owned { Status::Recovering } else { Status::Reconnecting },
                    "",
                );
                restarts.retain(|at| at.elapsed() < RESTART_WINDOW);
                restarts.extend(browser.is_owned.then(Instant::now));
            }
            let recovered = match restarts.len() > MAX_RESTARTS {
                true => Err(Error::new(
                    Code::SessionDead,
                    format!("Chrome ended {} times within a minute", restarts.len()),
                )),
                false => self.reconnect().await,
            };
            if let Err(error) = recovered {
                if self.source.backend().comes_and_goes() {
                    return self.close(&error.message, None).await;
                }
                self.set_status(Status::Dead, error.message);
                return self
                    .service
                    .browsers
                    .leave(&self.service, self.source.backend(), &self.id)
                    .await;
            }
            self.set_status(Status::Alive, "");
        }
    }

    async fn reconnect(self: &Arc<Self>) -> Result<()> {
        // The monotonic clock stands still while the machine sleeps, so sleep uses up no patience.
        let started = Instant::now();
        let mut pauses = BACKOFF_MS.into_iter().chain(std::iter::repeat(2000));
        loop {
            let error = match self.join_browser().await {
                Ok(()) => match self.resume().await {
                    Ok(()) => return Ok(()),
                    // The new browser has ended too. That is another restart, with patience of its own.
                    Err(_) if self.source.backend().is_owned() && self.browser().is_err() => {
                        return Ok(());
                    }
                    Err(error) => error,
                },
                Err(error) => error,
            };
            tracing::info!(session = self.id, code = ?error.code, "not back yet");
            if started.elapsed() > self.source.backend().patience(&error)
                || error.code == Code::PermissionDenied
                || self.closing.is_cancelled()
            {
                return Err(error);
            }
            tokio::time::sleep(Duration::from_millis(pauses.next().unwrap_or_default())).await;
        }
    }

    /// Takes up the tabs that are still there, and reopens the others.
    async fn resume(self: &Arc<Self>) -> Result<()> {
        let browser = self.browser()?;
        let targets = browser.targets().await?;
        // A recovery that was cut short leaves blank pages, which do not count.
        let is_there = |tab: &Arc<Tab>| {
            tab.bound_for().is_none()
                && targets.iter().any(|info| info.target_id == tab.target_id())
        };
        let (alive, lost): (Vec<_>, Vec<_>) = self.tabs().into_iter().partition(is_there);
        for tab in &alive {
            browser.register(&tab.target_id(), tab);
        }
        self.announce_connection().await?;
        // While some tabs live it is the same browser, and the others were closed on purpose.
        let (reopen, closed): (Vec<_>, Vec<_>) = lost
            .into_iter()
            .partition(|tab| tab.bound_for().is_some() || (alive.is_empty() && !tab.is_borrowed));
        closed.iter().for_each(Tab::destroyed);
        if !reopen.is_empty() {
            self.set_status(Status::Recovering, "");
            crate::state::recover(self, &reopen).await?;
        }
        // A tab that is stuck says so when it is used, and must not hold up the rest.
        let attach = |tab: Arc<Tab>| tokio::spawn(async move { tab.page().await });
        let _ = tokio::time::timeout(
            Duration::from_secs(1),
            futures::future::join_all(alive.into_iter().map(attach)),
        )
        .await;
        self.save();
        self.browser().map(drop)
    }
}
