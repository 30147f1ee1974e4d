//! One connection to one browser, shared by the sessions that use it.

mod attach;
mod backend;
pub mod downloads;
pub mod keeper;
mod launch;
mod pool;
mod remote;
mod scratch;
mod supplied;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;

pub use attach::Attached;
pub use backend::{Backend, Capability, Link, Source};
pub use launch::Launched;
pub(crate) use pool::Pool;
pub use remote::{Endpoint, Place, Remote, Unquoted};
pub(crate) use scratch::Scratch;
pub use supplied::{DISMISSED, Supplied, Supplier};

use crate::cdp::{Cdp, CdpEvent};
use crate::{Result, Service, Tab};

pub struct Browser {
    /// The browser-level session.
    pub cdp: Cdp,
    pub pid: Option<u32>,
    pub is_owned: bool,
    pub place: Place,
    pub major_version: u32,
    pub user_agent: String,
    /// Our tabs, by Chrome's ids.
    tabs: Mutex<HashMap<String, Weak<Tab>>>,
    scratches: Mutex<scratch::Scratches>,
    downloads: downloads::Downloads,
    exited_cleanly: Arc<AtomicBool>,
    pages_opened: AtomicUsize,
    /// Why the person sent us away, if they did.
    pub(crate) dismissal: OnceLock<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetInfo {
    pub target_id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub url: String,
    pub title: String,
    pub opener_id: Option<String>,
    pub parent_frame_id: Option<String>,
    /// Set on pages that are not tabs, such as prerendered ones.
    pub subtype: Option<String>,
}

impl TargetInfo {
    fn is_tab(&self) -> bool {
        self.kind == "page" && self.subtype.is_none()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TargetEvent {
    pub target_info: Option<TargetInfo>,
    pub target_id: Option<String>,
    pub session_id: Option<String>,
    #[serde(default)]
    pub waiting_for_debugger: bool,
}

impl Browser {
    async fn connect(service: &Service, backend: &dyn Backend) -> Result<Arc<Self>> {
        let link = backend.connect(service).await?;
        let root = Cdp::connect(link.transport);
        let exited_cleanly = Arc::new(AtomicBool::new(false));
        let flag = exited_cleanly.clone();
        root.listen(move |event| {
            if event.method == keeper::EXITED {
                flag.store(
                    event.parse::<serde_json::Value>().is_some_and(|p| p["clean"] == true),
                    Ordering::Relaxed,
                );
            }
        });
        let cdp = link.session.map_or(root.clone(), |session| root.session(&session));
        if link.place.is_remote() {
            tokio::spawn(link.place.clone().watch(cdp.clone()));
        }
        let version =
            cdp.command(GetVersionParams::default()).await.inspect_err(|_| cdp.disconnect())?;
        let browser = Arc::new(Self {
            cdp: cdp.clone(),
            pid: link.pid,
            is_owned: backend.is_owned(),
            place: link.place.clone(),
            major_version: version
                .product
                .split(['/', '.'])
                .nth(1)
                .and_then(|major| major.parse().ok())
                .unwrap_or(0),
            user_agent: version.user_agent,
            tabs: Mutex::default(),
            scratches: Mutex::default(),
            downloads: downloads::Downloads::new(service.home(), backend.is_owned(), &link.place)?,
            exited_cleanly,
            pages_opened: AtomicUsize::new(0),
            dismissal: OnceLock::new(),
        });
        let weak = Arc::downgrade(&browser);
        cdp.listen(move |event| weak.upgrade().map_or((), |browser| browser.on_event(event)));
        browser.downloads.enable(&cdp);
        if browser.is_owned {
            // A popup is held until it is set up, so that its first request is seen.
            let pages = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": [{ "type": "page" }] });
            cdp.fire("Target.setAutoAttach", pages);
        }
        cdp.run(
            "Target.setDiscoverTargets",
            json!({ "discover": true, "filter": [{ "type": "page" }] }),
        )
        .await
        .inspect_err(|_| cdp.disconnect())?;
        Ok(browser)
    }

    /// Every tab of the browser, ours or not.
    pub async fn targets(&self) -> Result<Vec<TargetInfo>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Targets {
            target_infos: Vec<TargetInfo>,
        }
        let all: Targets = self.cdp.call("Target.getTargets", json!({})).await?;
        Ok(all.target_infos.into_iter().filter(TargetInfo::is_tab).collect())
    }

    /// A blank tab that does not take the focus.
    pub(crate) async fn create_target(&self) -> Result<String> {
        let create = |new_window: bool| {
            let params =
                json!({ "url": "about:blank", "background": true, "newWindow": new_window });
            self.cdp.call::<TargetEvent>("Target.createTarget", params)
        };
        let created = match create(false).await {
            Ok(created) => created,
            // There is no window yet.
            Err(_) => create(true).await?,
        };
        Ok(created.target_id.unwrap_or_default())
    }

    pub fn tab(&self, target_id: &str) -> Option<Arc<Tab>> {
        self.tabs.lock().get(target_id)?.upgrade()
    }

    /// Whether a target is an empty page that we made to reach an origin's storage.
    pub fn is_scratch(&self, target_id: &str) -> bool {
        self.scratches.lock().targets.contains(target_id)
    }

    pub(crate) fn is_ours(&self, target_id: &str) -> bool {
        self.tab(target_id).is_some() || self.is_scratch(target_id)
    }

    /// The tab that shows this frame.
    pub fn tab_of_frame(&self, frame_id: &str) -> Option<Arc<Tab>> {
        self.tab(frame_id).or_else(|| {
            self.find_tab(|tab| tab.attached().is_some_and(|page| page.frame(frame_id).is_some()))
        })
    }

    fn find_tab(&self, test: impl Fn(&Arc<Tab>) -> bool) -> Option<Arc<Tab>> {
        let tabs: Vec<_> = self.tabs.lock().values().filter_map(Weak::upgrade).collect();
        tabs.into_iter().find(test)
    }

    pub(crate) fn register(&self, target_id: &str, tab: &Arc<Tab>) {
        self.tabs.lock().insert(target_id.into(), Arc::downgrade(tab));
    }

    /// Whether its one tab is always drawn, as no window or other tab can hide it.
    pub(crate) fn hides_nothing(&self) -> bool {
        self.is_owned
            && self.user_agent.contains("HeadlessChrome")
            && self.pages_opened.load(Ordering::Relaxed) == 1
    }

    fn page_opened(&self) {
        if self.pages_opened.fetch_add(1, Ordering::Relaxed) == 1 {
            let tabs: Vec<_> = self.tabs.lock().values().filter_map(Weak::upgrade).collect();
            tabs.iter().filter_map(|tab| tab.attached()).for_each(|page| page.keep_painting());
        }
    }

    /// Closes a page whose tab goes on in another.
    pub(crate) fn discard(&self, target_id: &str) {
        self.tabs.lock().remove(target_id);
        self.cdp.fire("Target.closeTarget", json!({ "targetId": target_id }));
    }

    /// Whether Chrome ended by being asked to, as when a person quits it.
    pub(crate) fn exited_cleanly(&self) -> bool {
        self.exited_cleanly.load(Ordering::Relaxed)
    }

    /// Ends a browser that we launched and waits until it is gone. Any other is only let go of.
    async fn close(&self) {
        if self.is_owned && !self.place.is_remote() {
            self.cdp.fire(keeper::CLOSE, json!({}));
            let _ = tokio::time::timeout(Duration::from_secs(10), self.cdp.closed()).await;
        }
        self.cdp.disconnect();
    }

    fn on_event(self: &Arc<Self>, event: &CdpEvent<'_>) {
        if event.method == DISMISSED {
            let params = event.parse::<serde_json::Value>().unwrap_or_default();
            let _ = self.dismissal.set(params["reason"].as_str().unwrap_or_default().into());
            return self.cdp.disconnect();
        }
        if event.method.starts_with("Browser.download") {
            return self.downloads.on_event(self, event);
        }
        let Some(params) =
            event.method.starts_with("Target.").then(|| event.parse::<TargetEvent>()).flatten()
        else {
            return;
        };
        let target_id =
            params.target_id.as_ref().or(params.target_info.as_ref().map(|info| &info.target_id));
        let tab = target_id.and_then(|id| self.tab(id));
        if event.method == "Target.targetCreated" {
            self.page_opened();
        }
        match (event.method, tab, params.target_info) {
            ("Target.targetCreated", None, Some(info)) if !self.is_owned => {
                drop(self.adopt(&info, None))
            }
            ("Target.attachedToTarget", tab, Some(info)) => {
                let Some(session) = params.session_id else { return };
                let held = self.cdp.session(&session);
                // Our own `attachToTarget` is announced this way too.
                let asked =
                    tab.is_some_and(|tab| tab.is_attaching()) || self.is_scratch(&info.target_id);
                let is_ours = asked && !params.waiting_for_debugger;
                let adopted =
                    params.waiting_for_debugger && self.adopt(&info, Some(held.clone())).is_some();
                if !is_ours && !adopted {
                    held.fire("Runtime.runIfWaitingForDebugger", json!({}));
                    self.cdp.fire("Target.detachFromTarget", json!({ "sessionId": session }));
                }
            }
            ("Target.detachedFromTarget", Some(tab), _) => {
                tab.detached(params.session_id.as_deref().unwrap_or(""))
            }
            ("Target.targetInfoChanged", Some(tab), Some(info)) => {
                tab.set_place(&info.url, &info.title)
            }
            ("Target.targetDestroyed", Some(tab), _) => {
                self.tabs.lock().remove(&tab.target_id());
                tab.destroyed();
            }
            ("Target.targetDestroyed", None, _) => {
                self.scratches.lock().targets.retain(|id| Some(id) != params.target_id.as_ref())
            }
            _ => {}
        }
    }

    /// A tab that one of ours opened belongs to the same session.
    fn adopt(self: &Arc<Self>, info: &TargetInfo, held: Option<Cdp>) -> Option<Arc<Tab>> {
        if !info.is_tab() || self.is_ours(&info.target_id) || self.scratches.lock().catch(info) {
            return None;
        }
        let opener = match &info.opener_id {
            Some(opener) => self.tab(opener).filter(|opener| opener.attached().is_some()),
            // A link opened with a modifier key has no opener.
            None if info.url != "about:blank" => {
                self.find_tab(|tab| tab.attached().is_some_and(|page| page.expects_popup()))
            }
            None => None,
        }?;
        opener.session().ok()?.adopt_popup(self, &opener, info, held).ok()
    }
}
