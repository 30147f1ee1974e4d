//! Makes a background tab run as a focused one does, without bringing it to the front.

use std::time::Duration;

use tokio::time::Instant;

use super::Tab;
use crate::cdp;
use crate::page::Page;

/// An idle tab goes back to being a background tab, so that it stops painting.
const SLEEP_AFTER: Duration = Duration::from_secs(300);

impl Tab {
    pub(super) fn wake(&self, page: &Page) {
        if self.awake_since_use.lock().replace(Instant::now()).is_none() {
            self.set_awake(page, true);
        }
    }

    /// For when another tab may have come in front of it.
    pub(crate) fn keep_painting(&self) {
        let is_awake = self.awake_since_use.lock().is_some();
        if let Some(page) = self.attached().filter(|_| is_awake && !self.has_viewers()) {
            self.set_awake(&page, true);
        }
    }

    pub(crate) fn sleep_if_idle(&self) {
        let Some(page) = self.attached().filter(|_| !self.has_viewers()) else { return };
        if self.awake_since_use.lock().take_if(|used| used.elapsed() > SLEEP_AFTER).is_some() {
            self.set_awake(&page, false);
        }
    }

    fn set_awake(&self, page: &Page, awake: bool) {
        page.cdp.post(cdp::emulation::SetFocusEmulationEnabled { enabled: awake });
        match awake {
            true => self.restart_screencast(&page.cdp),
            false => page.cdp.post(cdp::page::StopScreencast {}),
        }
    }
}
