//! Shares each browser among its sessions, and closes it after the last one.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::remote::Leases;
use super::{Browser, BrowserBackend, BrowserHost, BrowserListener};
use crate::base::Result;

#[derive(Default)]
pub(crate) struct Pool {
    slots: parking_lot::Mutex<HashMap<String, Arc<tokio::sync::Mutex<Slot>>>>,
    pub(super) leases: Leases,
}

/// Each has a lock of its own, so that a slow launch holds up no other profile.
#[derive(Default)]
struct Slot {
    browser: Option<Arc<Browser>>,
    sessions: HashSet<String>,
}

impl Pool {
    fn slot(&self, backend: &dyn BrowserBackend) -> Arc<tokio::sync::Mutex<Slot>> {
        self.slots.lock().entry(backend.key()).or_default().clone()
    }

    /// The backend's live connection, made if there is none.
    pub async fn join(
        &self,
        host: &dyn BrowserHost,
        backend: &dyn BrowserBackend,
        session: &str,
        new_listener: impl FnOnce() -> Arc<dyn BrowserListener>,
    ) -> Result<Arc<Browser>> {
        let mut slot = self.slot(backend).lock_owned().await;
        let browser = match slot.browser.take().filter(|browser| !browser.cdp.is_closed()) {
            Some(browser) => browser,
            None => Browser::connect(host, backend, new_listener()).await?,
        };
        slot.browser = Some(browser.clone());
        slot.sessions.insert(session.into());
        Ok(browser)
    }

    pub async fn leave(&self, host: &dyn BrowserHost, backend: &dyn BrowserBackend, session: &str) {
        let mut slot = self.slot(backend).lock_owned().await;
        slot.sessions.remove(session);
        if !slot.sessions.is_empty() {
            return;
        }
        if let Some(browser) = slot.browser.take() {
            browser.close().await;
        }
        backend.release(host).await;
    }
}
