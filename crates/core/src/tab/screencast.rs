//! Chrome allows one screencast on an attachment. This broker shares it among viewers, and otherwise
//! runs a tiny one, which is what keeps a background tab painting.

use std::sync::Arc;

use base64::prelude::*;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::mpsc;

use crate::cdp::{Cdp, CdpEvent};
use crate::{Result, Tab};

/// A viewer that falls this far behind loses frames.
const BACKLOG: usize = 128;

pub struct ScreenFrame {
    pub jpeg: Vec<u8>,
    /// Seconds since the epoch. Frames may arrive out of order.
    pub timestamp: f64,
    /// The viewport in CSS pixels.
    pub width: f64,
    pub height: f64,
}

#[derive(Default)]
pub(super) struct Viewers(Mutex<Vec<mpsc::Sender<Arc<ScreenFrame>>>>);

impl Viewers {
    pub fn end(&self) {
        self.0.lock().clear();
    }
}

/// Frames go on through navigation and recovery, until this is dropped or the tab closes.
pub struct Screencast {
    tab: Arc<Tab>,
    frames: mpsc::Receiver<Arc<ScreenFrame>>,
}

impl Screencast {
    pub async fn next(&mut self) -> Option<Arc<ScreenFrame>> {
        self.frames.recv().await
    }
}

impl Drop for Screencast {
    fn drop(&mut self) {
        self.frames.close();
        if let Some(page) = self.tab.attached().filter(|_| !self.tab.has_viewers()) {
            self.tab.restart_screencast(&page.cdp);
        }
    }
}

impl Tab {
    /// Starts with a frame of the page as it is, and then has one for each repaint.
    pub async fn screencast(self: &Arc<Self>) -> Result<Screencast> {
        let page = self.page().await?;
        // Once this is answered, no more tiny frames will come.
        page.guarded(page.cdp.run("Page.stopScreencast", json!({}))).await?;
        let (viewer, frames) = mpsc::channel(BACKLOG);
        self.viewers.0.lock().push(viewer);
        self.restart_screencast(&page.cdp);
        Ok(Screencast { tab: self.clone(), frames })
    }

    pub(crate) fn has_viewers(&self) -> bool {
        let mut viewers = self.viewers.0.lock();
        viewers.retain(|viewer| !viewer.is_closed());
        !viewers.is_empty()
    }

    pub(crate) fn restart_screencast(&self, cdp: &Cdp) {
        cdp.fire("Page.stopScreencast", json!({}));
        let browser = self.session().and_then(|session| session.browser());
        let params = match self.has_viewers() {
            true => json!({ "format": "jpeg", "quality": 90, "sendLastFrame": true }),
            // Even the tiny one costs 5 ms a frame.
            false if browser.is_ok_and(|browser| browser.hides_nothing()) => return,
            // Its frames are never acknowledged, so Chrome sends three and then only paints.
            false => json!({ "format": "jpeg", "quality": 1, "maxWidth": 16, "maxHeight": 16 }),
        };
        cdp.fire("Page.startScreencast", params);
    }

    pub(crate) fn on_screencast_frame(&self, cdp: &Cdp, event: &CdpEvent<'_>) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Frame {
            data: String,
            session_id: i64,
            metadata: Metadata,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Metadata {
            timestamp: f64,
            device_width: f64,
            device_height: f64,
        }
        let Some(Frame { data, session_id, metadata }) =
            self.has_viewers().then(|| event.parse()).flatten()
        else {
            return;
        };
        cdp.fire("Page.screencastFrameAck", json!({ "sessionId": session_id }));
        let Ok(jpeg) = BASE64_STANDARD.decode(data) else { return };
        let frame = Arc::new(ScreenFrame {
            jpeg,
            timestamp: metadata.timestamp,
            width: metadata.device_width,
            height: metadata.device_height,
        });
        for viewer in self.viewers.0.lock().iter() {
            let _ = viewer.try_send(frame.clone());
        }
    }
}
