//! Chrome allows one screencast on an attachment. This broker shares it among viewers, and otherwise
//! runs a tiny one, which is what keeps a background tab painting.

use std::sync::Arc;

use base64::prelude::*;
use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::Tab;
use crate::base::Result;
use crate::cdp::page::{ScreencastEvent, StartScreencast};
use crate::cdp::{self, Cdp};

/// A viewer that falls this far behind loses frames.
const BACKLOG: usize = 128;
/// The longer side, in pixels, of the screencast that only keeps a tab painting.
pub(super) const TINY_EDGE: u32 = 16;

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
        page.guarded(page.cdp.send(cdp::page::StopScreencast {})).await?;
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
        self.restart_screencast_within(cdp, TINY_EDGE);
    }

    /// Viewers get whole frames, whatever `edge` is.
    pub(super) fn restart_screencast_within(&self, cdp: &Cdp, edge: u32) {
        cdp.post(cdp::page::StopScreencast {});
        let jpeg = StartScreencast { format: "jpeg", ..Default::default() };
        cdp.post(match self.has_viewers() {
            true => StartScreencast { quality: 90, send_last_frame: Some(true), ..jpeg },
            // Even the tiny one costs 5 ms a frame.
            false if self.browser().is_ok_and(|browser| browser.hides_nothing()) => return,
            // Its frames are never acknowledged, so Chrome sends three and then only paints.
            false => StartScreencast {
                quality: 1,
                max_width: Some(edge),
                max_height: Some(edge),
                ..jpeg
            },
        });
    }

    pub(super) fn on_screencast_frame(&self, cdp: &Cdp, event: ScreencastEvent) {
        let ScreencastEvent::Frame { data, session_id, metadata } = event;
        if !self.has_viewers() {
            return;
        }
        cdp.post(cdp::page::ScreencastFrameAck { session_id });
        let Ok(jpeg) = BASE64_STANDARD.decode(data) else { return };
        let frame = Arc::new(ScreenFrame {
            jpeg,
            timestamp: metadata.timestamp,
            width: metadata.device_width,
            height: metadata.device_height,
        });
        for viewer in self.viewers.0.lock().iter() {
            // A viewer whose backlog is full loses the frame.
            let _ = viewer.try_send(frame.clone());
        }
    }
}
