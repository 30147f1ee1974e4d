//! An empty page on an origin, made without asking its server. It is how an origin's storage is reached.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{Browser, TargetEvent, TargetInfo};
use crate::cdp::Cdp;
use crate::page::Page;
use crate::{Code, Error, Result};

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

impl Scratches {
    /// True if this popup was asked for as a scratch page.
    pub fn catch(&mut self, info: &TargetInfo) -> bool {
        let catcher = info.opener_id.as_ref().and_then(|opener| self.catchers.remove(opener));
        catcher.is_some_and(|catcher| catcher.send(info.target_id.clone()).is_ok())
    }
}

impl Scratch {
    /// With an `opener`, it is a popup of that page.
    pub async fn open(browser: &Arc<Browser>, origin: &str, opener: Option<&Page>) -> Result<Self> {
        let frame = match opener {
            Some(page) => pop_up(browser, page).await?,
            None => {
                let hidden = json!({ "url": "about:blank", "background": true, "hidden": true });
                match browser.cdp.call::<TargetEvent>("Target.createTarget", hidden).await {
                    Ok(created) => created.target_id.unwrap_or_default(),
                    Err(_) => browser.create_target().await?,
                }
            }
        };
        browser.scratches.lock().targets.insert(frame.clone());
        let mut scratch = Self { cdp: browser.cdp.clone(), frame, browser: browser.clone() };
        let attached: TargetEvent = browser
            .cdp
            .call("Target.attachToTarget", json!({ "targetId": scratch.frame, "flatten": true }))
            .await?;
        scratch.cdp = browser.cdp.session(&attached.session_id.unwrap_or_default());
        let cdp = scratch.cdp.clone();
        scratch.cdp.listen(move |event| {
            if let Some(paused) = event.parse::<Value>().filter(|_| event.method == "Fetch.requestPaused") {
                let headers = json!([{ "name": "content-type", "value": "text/html" }, { "name": "cache-control", "value": "no-store" }]);
                cdp.fire("Fetch.fulfillRequest", json!({ "requestId": paused["requestId"], "responseCode": 200, "responseHeaders": headers, "body": "" }));
            }
        });
        scratch.cdp.fire("Network.enable", json!({}));
        scratch.cdp.fire("Network.setBypassServiceWorker", json!({ "bypass": true }));
        scratch.cdp.run("Fetch.enable", json!({})).await?;
        let arrived: Value =
            scratch.cdp.call("Page.navigate", json!({ "url": format!("{origin}/") })).await?;
        match arrived["errorText"].as_str() {
            Some(reason) if !reason.is_empty() => Err(Error::new(
                Code::NavigationFailed,
                format!("cannot reach the storage of {origin}: {reason}"),
            )),
            _ => Ok(scratch),
        }
    }
}

async fn pop_up(browser: &Browser, page: &Page) -> Result<String> {
    let (catcher, caught) = oneshot::channel();
    browser.scratches.lock().catchers.insert(page.tab()?.target_id(), catcher);
    page.open_blank_popup().await?;
    caught.await.map_err(Error::internal)
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.browser.cdp.fire("Target.closeTarget", json!({ "targetId": self.frame }));
    }
}
