//! An empty page on an origin, made without asking its server. It is how an origin's storage is reached.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tokio::sync::oneshot;

use super::{Browser, TargetInfo};
use crate::base::{Code, Error, Result};
use crate::cdp::fetch::PausedRequest;
use crate::cdp::{self, Cdp};

/// It belongs to no session, and closes when dropped.
pub struct Scratch {
    pub cdp: Cdp,
    pub frame: String,
    browser: Arc<Browser>,
}

#[derive(Default)]
pub(super) struct Scratches {
    pub targets: HashSet<String>,
    /// Those who wait for the next popup of a tab.
    catchers: HashMap<String, oneshot::Sender<String>>,
}

impl Browser {
    /// True if this popup was asked for as a scratch page, which now takes it.
    pub(crate) fn claim_as_scratch(&self, popup: &TargetInfo) -> bool {
        let catcher = popup
            .opener_id
            .as_ref()
            .and_then(|opener| self.scratches.lock().catchers.remove(opener));
        catcher.is_some_and(|catcher| catcher.send(popup.target_id.clone()).is_ok())
    }
}

impl Scratch {
    pub async fn open(browser: &Arc<Browser>, origin: &str) -> Result<Self> {
        let hidden =
            cdp::target::CreateTarget { hidden: Some(true), ..cdp::target::CreateTarget::blank() };
        let target_id = match browser.cdp.send(hidden).await {
            Ok(created) => created.target_id,
            // An older Chrome has no hidden targets.
            Err(_) => browser.create_target().await?,
        };
        Self::take_to(origin, browser, target_id).await
    }

    /// Uses the blank popup that `open_popup` makes the target `opener` open.
    pub async fn open_as_popup(
        browser: &Arc<Browser>,
        origin: &str,
        opener: String,
        open_popup: impl Future<Output = Result<()>>,
    ) -> Result<Self> {
        let (catcher, caught) = oneshot::channel();
        browser.scratches.lock().catchers.insert(opener, catcher);
        open_popup.await?;
        Self::take_to(origin, browser, caught.await.map_err(Error::internal)?).await
    }

    async fn take_to(origin: &str, browser: &Arc<Browser>, target_id: String) -> Result<Self> {
        browser.scratches.lock().targets.insert(target_id.clone());
        let mut scratch =
            Self { cdp: browser.cdp.clone(), frame: target_id, browser: browser.clone() };
        scratch.cdp = browser.attach(scratch.frame.clone()).await?;
        let cdp = scratch.cdp.clone();
        scratch.cdp.listen(move |event| {
            let Some(PausedRequest { request_id, .. }) = event.decode() else { return };
            let headers = [("content-type", "text/html"), ("cache-control", "no-store")];
            let response_headers = headers.map(Into::into).into();
            cdp.post(cdp::fetch::FulfillRequest {
                request_id,
                response_code: 200,
                response_headers,
                ..Default::default()
            });
        });
        scratch.cdp.post(cdp::network::Enable::default());
        scratch.cdp.post(cdp::network::SetBypassServiceWorker { bypass: true });
        scratch.cdp.send(cdp::fetch::Enable::default()).await?;
        let failure =
            scratch.cdp.send(cdp::page::Navigate { url: format!("{origin}/") }).await?.error_text;
        if failure.is_empty() {
            return Ok(scratch);
        }
        Err(Error::new(
            Code::NavigationFailed,
            format!("cannot reach the storage of {origin}: {failure}"),
        ))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.browser.cdp.post(cdp::target::CloseTarget { target_id: self.frame.clone() });
    }
}
