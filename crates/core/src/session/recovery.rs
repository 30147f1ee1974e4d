//! Getting a session its browser back: after a dropped socket, a killed Chrome or a killed daemon.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;

use super::{Session, Status, TabDirectory};
use crate::base::{Code, Error, LogFailure, Result};
use crate::cdp::target::CloseTarget;
use crate::tab::Tab;

const BACKOFF_MS: [u64; 5] = [100, 200, 500, 1000, 2000];
/// A page that kills Chrome would otherwise be restored for ever.
const MAX_RESTARTS: usize = 3;
const RESTART_WINDOW: Duration = Duration::from_secs(60);

const ATTACH_TIMEOUT: Duration = Duration::from_secs(1);

impl Session {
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
                if browser.exited_cleanly() && self.source.driver().has_window() {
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
                if self.source.driver().comes_and_goes() {
                    return self.close(&error.message, None).await;
                }
                self.set_status(Status::Dead, error.message);
                return self.leave_browser().await;
            }
            self.set_status(Status::Alive, "");
        }
    }

    async fn reconnect(self: &Arc<Self>) -> Result<()> {
        // The monotonic clock stands still while the machine sleeps, so sleep does not count towards the timeout.
        let started = Instant::now();
        let mut pauses = BACKOFF_MS.into_iter().chain(std::iter::repeat(2000));
        loop {
            let error = match self.join_browser().await {
                Ok(()) => match self.resume().await {
                    Ok(()) => return Ok(()),
                    // The new browser has ended too. That is another restart, with a timeout of its own.
                    Err(_) if self.source.driver().is_owned() && self.browser().is_err() => {
                        return Ok(());
                    }
                    Err(error) => error,
                },
                Err(error) => error,
            };
            tracing::info!(session = self.id, code = ?error.code, "not back yet");
            if started.elapsed() > self.source.driver().reconnect_timeout(&error)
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
        let left_open = {
            let mut abandoned = self.abandoned_targets.lock();
            abandoned.retain(|id| targets.iter().any(|info| info.target_id == *id));
            abandoned.clone()
        };
        left_open.into_iter().for_each(|target_id| browser.cdp.post(CloseTarget { target_id }));
        // A recovery that was cut short leaves blank pages, which do not count.
        let is_there = |tab: &Arc<Tab>| {
            tab.bound_for().is_none()
                && targets.iter().any(|info| info.target_id == tab.target_id())
        };
        let (alive, lost): (Vec<_>, Vec<_>) = self.tabs().into_iter().partition(is_there);
        for tab in &alive {
            TabDirectory::of(&browser)?.register(tab.target_id(), tab);
        }
        self.announce_connection(!alive.is_empty()).await?;
        self.follow_earlier_downloads(&browser, !alive.is_empty());
        // While some tabs live it is the same browser, and the others were closed on purpose.
        let (reopen, closed): (Vec<_>, Vec<_>) = lost
            .into_iter()
            .partition(|tab| tab.bound_for().is_some() || (alive.is_empty() && !tab.is_borrowed));
        closed.iter().for_each(Tab::destroyed);
        if !reopen.is_empty() {
            self.set_status(Status::Recovering, "");
            super::state::recover(self, &reopen).await?;
        }
        // A tab that is stuck says so when it is used, and must not hold up the rest.
        let attach =
            |tab: Arc<Tab>| tokio::spawn(async move { tab.page().await.or_log("attach to a tab") });
        if tokio::time::timeout(ATTACH_TIMEOUT, join_all(alive.into_iter().map(attach)))
            .await
            .is_err()
        {
            tracing::info!(session = self.id, "some tabs are not attached yet");
        }
        self.save();
        self.browser().map(drop)
    }
}
