//! Opening a session, connecting it to its browser, and closing it.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;

use super::{Event, Options, Session, SessionHost, Status, TabDirectory, network_guard, state};
use crate::base::{Code, Error, LogFailure, Result};
use crate::browser::{Browser, Source};
use crate::cdp;
use crate::tab::Tab;

const MAX_SESSIONS: usize = 32;
const FIRST_TAB_TIMEOUT: Duration = Duration::from_secs(40);
/// A browser that does not answer must not keep a session from closing.
const TABS_CLOSING_TIMEOUT: Duration = Duration::from_secs(2);

/// What a session is made from, once every rule has been applied.
pub(crate) struct SessionPlan {
    pub profile: String,
    pub options: Options,
    pub source: Source,
}

impl Session {
    /// The new session and its first tab become the client's current ones.
    pub(crate) async fn open(
        host: Arc<dyn SessionHost>,
        client: String,
        plan: impl FnOnce() -> Result<SessionPlan>,
    ) -> Result<Arc<Self>> {
        let session = {
            // Of two sessions that open together, the second must see the rules of the first.
            let _alone = host.sessions().planning.lock();
            let plan = plan()?;
            let session = Self::new(host.clone(), host.sessions().new_session_id()?, plan);
            host.sessions().insert_within(&session, MAX_SESSIONS).then_some(session)
        };
        let session = session.ok_or_else(|| {
            Error::new(
                Code::LimitExceeded,
                format!("{MAX_SESSIONS} sessions are open, which is the limit"),
            )
            .hint("Close one; list_sessions shows them.")
        })?;
        // In a task of its own, so that a cancelled call leaves nothing half open.
        let opened = tokio::spawn(async move {
            let started = session.start(&client).await;
            if started.is_err() {
                session.close("it could not be opened", None).await;
            }
            started.map(|()| session)
        });
        opened.await.map_err(Error::internal)?
    }

    async fn start(self: &Arc<Self>, client: &str) -> Result<()> {
        let _in_use = self.in_use();
        let (store, browser) = tokio::join!(self.resources().store(), self.join_browser());
        store.and(browser)?;
        let first_tab = async {
            self.announce_connection(false).await?;
            self.new_tab().await
        };
        let late = |_| {
            Error::new(Code::Timeout, "Chrome is running, but does not answer")
                .hint("It may be stopped or overloaded. Call again, or ask the user to end it.")
        };
        let tab = tokio::time::timeout(FIRST_TAB_TIMEOUT, first_tab).await.map_err(late)??;
        self.set_status(Status::Alive, "");
        self.host.sessions().switch(client, &tab)?;
        tokio::spawn(self.clone().supervise());
        self.host.emit(&Event::SessionOpened(self));
        Ok(())
    }

    pub(super) async fn join_browser(&self) -> Result<()> {
        let (host, driver) = (self.host.browser_host(), self.source.driver());
        self.note_cookies_on_disk();
        let join =
            host.browsers().join(host, driver, &self.id, || Arc::new(TabDirectory::default()));
        let joined = match driver.can_abandon_connecting() {
            true => self.closing.run_until_cancelled(join).await,
            false => Some(join.await),
        };
        *self.browser.lock() = joined.transpose()?;
        if self.closing.is_cancelled() {
            self.leave_browser().await;
            return Err(Error::new(
                Code::SessionEnded,
                "the session was closed while it connected",
            )
            .hint("Call open_session."));
        }
        Ok(())
    }

    pub(super) async fn leave_browser(&self) {
        let host = self.host.browser_host();
        host.browsers().leave(host, self.source.driver(), &self.id).await;
    }

    pub(super) async fn announce_connection(self: &Arc<Self>, has_our_tabs: bool) -> Result<()> {
        self.restore_cookies(has_our_tabs).await?;
        network_guard::enforce_allowed_domains(self).await?;
        self.host.session_connected(self).await?;
        // Last in the chain, as a request that an extension answers never leaves.
        network_guard::block_link_local(self);
        Ok(())
    }

    /// Ends the session. Its clients are told `reason`, except the one that asked.
    pub async fn close(self: &Arc<Self>, reason: &str, asked_by: Option<&str>) {
        if !self.host.sessions().remove(self, reason, asked_by) {
            return;
        }
        self.closing.cancel();
        let session = self.clone();
        // In a task of its own, so that a cancelled call leaves no Chrome behind.
        let released = self.host.sessions().releasing.spawn(async move { session.release().await });
        released.await.map_err(Error::internal).or_log("release a session");
    }

    async fn release(self: &Arc<Self>) {
        state::autosave(self, "close").await;
        self.host.session_closing(self).await;
        self.forget_cookie_copy().await;
        if let Ok(browser) = self.browser() {
            let tabs = self.tabs();
            let leaving =
                join_all(tabs.iter().map(|tab| leave_tab(&browser, tab)).collect::<Vec<_>>());
            if tokio::time::timeout(TABS_CLOSING_TIMEOUT, leaving).await.is_err() {
                tracing::info!(session = self.id, "some tabs have not closed");
            }
        }
        self.tabs().iter().for_each(Tab::destroyed);
        self.leave_browser().await;
        self.set_status(Status::Dead, "it was closed");
        self.host.emit(&Event::SessionClosed(self));
    }
}

/// Closes a tab of ours, and lets go of a person's.
async fn leave_tab(browser: &Browser, tab: &Arc<Tab>) {
    if !tab.is_borrowed {
        tab.close().await.or_log("close a tab");
    } else if let Some(page) = tab.attached() {
        let detach = cdp::target::DetachFromTarget { session_id: page.cdp.session_id().into() };
        browser.cdp.send(detach).await.or_log("let go of a tab");
    }
}
