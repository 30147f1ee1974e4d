//! One connection to one browser, shared by the sessions that use it.

mod attach;
mod backend;
pub(crate) mod cookies;
pub mod downloads;
mod guards;
pub mod keeper;
mod launch;
mod password_store;
mod pool;
mod remote;
mod scratch;
mod snap;
mod supplied;
mod tab_strip;

use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use crate::base::{Result, platform};
use crate::cdp::{self, Cdp, CdpEvent, target};
pub use attach::Attached;
pub(crate) use backend::{BrowserBackend, BrowserHost, RECONNECT_TIMEOUT};
pub use backend::{Capability, Link, Source};
use downloads::DownloadEvent;
pub use guards::Guards;
pub use launch::Launched;
pub(crate) use pool::Pool;
pub use remote::{BrowserLocation, Remote};
pub(crate) use scratch::Scratch;
pub use supplied::Supplied;
pub(crate) use tab_strip::{GroupLook, TabPosition};

pub use crate::cdp::target::TargetInfo;

const CLOSING_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Browser {
    /// The browser-level session.
    pub cdp: Cdp,
    pub pid: Option<u32>,
    pub is_owned: bool,
    pub place: BrowserLocation,
    pub major_version: u32,
    pub user_agent: String,
    listener: Arc<dyn BrowserListener>,
    scratches: Mutex<scratch::Scratches>,
    downloads: downloads::Downloads,
    exited_cleanly: Arc<AtomicBool>,
    pages_opened: AtomicUsize,
    /// Why the person sent us away, if they did.
    pub(crate) dismissal: OnceLock<String>,
}

/// Hears what happens in a browser. It runs in the task that reads from Chrome, and must not block.
pub(crate) trait BrowserListener: Any + Send + Sync {
    fn on_target_event(&self, browser: &Arc<Browser>, event: target::Event);

    fn on_download_event(&self, event: DownloadEvent);
}

impl Browser {
    async fn connect(
        host: &dyn BrowserHost,
        backend: &dyn BrowserBackend,
        listener: Arc<dyn BrowserListener>,
    ) -> Result<Arc<Self>> {
        let link = backend.connect(host).await?;
        let root = Cdp::connect(link.transport);
        let exited_cleanly = Arc::new(AtomicBool::new(false));
        let flag = exited_cleanly.clone();
        root.listen(move |event| {
            if let Some(cdp::keeper::Event::Exited { clean }) = event.decode() {
                flag.store(clean, Ordering::Relaxed);
            }
        });
        let cdp = link.session.map_or(root.clone(), |session| root.session(&session));
        if link.place.is_remote() {
            tokio::spawn(link.place.clone().watch(cdp.clone()));
        }
        let version =
            cdp.send(cdp::browser::GetVersion {}).await.inspect_err(|_| cdp.disconnect())?;
        let major_version =
            version.product.split(['/', '.']).nth(1).and_then(|major| major.parse().ok());
        let browser = Arc::new(Self {
            cdp: cdp.clone(),
            pid: link.pid,
            is_owned: backend.is_owned(),
            place: link.place.clone(),
            major_version: major_version.unwrap_or(0),
            user_agent: version.user_agent,
            listener,
            scratches: Mutex::default(),
            downloads: downloads::Downloads::new(
                || backend.downloads_folder(&host.resources().home),
                backend.is_owned(),
                &link.place,
            )?,
            exited_cleanly,
            pages_opened: AtomicUsize::new(0),
            dismissal: OnceLock::new(),
        });
        let weak = Arc::downgrade(&browser);
        cdp.listen(move |event| weak.upgrade().map_or((), |browser| browser.on_event(event)));
        browser.downloads.enable(&cdp);
        if browser.is_owned {
            cdp.post(target::SetAutoAttach::holding(target::ONLY_PAGES));
        }
        let discover = target::SetDiscoverTargets { discover: true, filter: target::ONLY_PAGES };
        cdp.send(discover).await.inspect_err(|_| cdp.disconnect())?;
        Ok(browser)
    }

    /// One that we launched runs where we do, whatever user agent its flags give it.
    pub(crate) fn is_on_mac(&self) -> bool {
        self.pid.map_or_else(|| self.user_agent.contains("Macintosh"), |_| platform::IS_MAC)
    }

    pub(crate) fn listener(&self) -> &Arc<dyn BrowserListener> {
        &self.listener
    }

    /// Every tab of the browser, ours or not.
    pub async fn targets(&self) -> Result<Vec<TargetInfo>> {
        let all = self.cdp.send(target::GetTargets {}).await?;
        Ok(all.target_infos.into_iter().filter(TargetInfo::is_tab).collect())
    }

    /// A blank tab that does not take the focus.
    pub(crate) async fn create_target(&self) -> Result<String> {
        let in_open_window =
            target::CreateTarget { new_window: Some(false), ..target::CreateTarget::blank() };
        match self.cdp.send(in_open_window).await {
            Ok(created) => Ok(created.target_id),
            // There is no window yet.
            Err(_) => self.create_target_in(None).await,
        }
    }

    /// A session for the commands and events of a target.
    pub(crate) async fn attach(&self, target_id: String) -> Result<Cdp> {
        let attachment = self.cdp.send(target::AttachToTarget { target_id, flatten: true }).await?;
        Ok(self.cdp.session(&attachment.session_id))
    }

    /// It holds until Chrome ends.
    pub(crate) async fn set_permission(
        &self,
        name: &'static str,
        is_granted: bool,
        origin: String,
    ) -> Result<()> {
        let (permission, setting) =
            (cdp::browser::Permission { name }, if is_granted { "granted" } else { "prompt" });
        self.cdp
            .send(cdp::browser::SetPermission { permission, setting, origin: Some(origin) })
            .await
            .map(drop)
    }

    /// Whether a target is an empty page that we made to reach an origin's storage.
    pub fn is_scratch(&self, target_id: &str) -> bool {
        self.scratches.lock().targets.contains(target_id)
    }

    pub(crate) fn is_headless(&self) -> bool {
        self.user_agent.contains("HeadlessChrome")
    }

    pub(crate) fn pages_opened(&self) -> usize {
        self.pages_opened.load(Ordering::Relaxed)
    }

    /// Whether its one tab is always drawn, as no window or other tab can hide it.
    pub(crate) fn hides_nothing(&self) -> bool {
        self.is_owned && self.is_headless() && self.pages_opened() == 1
    }

    /// Whether Chrome ended by being asked to, as when a person quits it.
    pub(crate) fn exited_cleanly(&self) -> bool {
        self.exited_cleanly.load(Ordering::Relaxed)
    }

    /// Ends a browser that we launched and waits until it is gone. Any other is only let go of.
    async fn close(&self) {
        if self.is_owned && !self.place.is_remote() {
            self.cdp.post(cdp::keeper::Close {});
            if tokio::time::timeout(CLOSING_TIMEOUT, self.cdp.closed()).await.is_err() {
                tracing::warn!(self.pid, "Chrome has not ended");
            }
        }
        self.cdp.disconnect();
    }

    fn on_event(self: &Arc<Self>, event: &CdpEvent<'_>) {
        if let Some(event) = event.decode::<target::Event>() {
            match &event {
                target::Event::Created { .. } => {
                    self.pages_opened.fetch_add(1, Ordering::Relaxed);
                }
                target::Event::Destroyed { target_id } => {
                    self.scratches.lock().targets.remove(target_id);
                }
                _ => {}
            }
            self.listener.on_target_event(self, event);
        } else if let Some(event) = event.decode() {
            self.downloads.on_event(&self.listener, event);
        } else if let Some(cdp::relay::Event::Dismissed { reason }) = event.decode() {
            self.dismissal.get_or_init(|| reason);
            self.cdp.disconnect();
        }
    }
}
