//! Slowing a tab's network and processor down. It is applied again whenever the tab is attached.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Tab, TabEvent};
use crate::base::Result;
use crate::cdp::{self, Cdp};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Throttling {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<NetworkSpeed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cpu_slowdown: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum NetworkSpeed {
    #[serde(rename = "3g", alias = "slow-3g")]
    Slow3G,
    #[serde(rename = "slow-4g", alias = "fast-3g")]
    Slow4G,
    #[serde(rename = "fast-4g", alias = "4g")]
    Fast4G,
}

impl Throttling {
    /// Chrome has one command for this and for being offline.
    pub(super) fn network_command(&self, offline: bool) -> cdp::AnyCommand {
        // As the presets of Chrome's DevTools, in milliseconds and bytes a second.
        let (latency, download_throughput, upload_throughput) = match self.network {
            None => (0.0, -1.0, -1.0),
            Some(NetworkSpeed::Slow3G) => (2000.0, 50_000.0, 50_000.0),
            Some(NetworkSpeed::Slow4G) => (562.5, 180_000.0, 84_375.0),
            Some(NetworkSpeed::Fast4G) => (165.0, 1_012_500.0, 168_750.0),
        };
        cdp::network::EmulateNetworkConditions {
            offline,
            latency,
            download_throughput,
            upload_throughput,
        }
        .into()
    }

    fn commands(&self, offline: bool) -> [cdp::AnyCommand; 2] {
        let rate = self.cpu_slowdown.unwrap_or(1.0);
        [self.network_command(offline), cdp::emulation::SetCpuThrottlingRate { rate }.into()]
    }
}

impl Tab {
    pub(crate) fn throttling(&self) -> Throttling {
        *self.throttling.lock()
    }

    pub(crate) fn remember_throttling(&self, throttling: Throttling) {
        *self.throttling.lock() = throttling;
    }

    /// For a target that has just been attached.
    pub(super) fn send_throttling(&self, cdp: &Cdp) {
        if self.throttling() != Throttling::default() {
            self.throttling()
                .commands(self.emulation().offline)
                .into_iter()
                .for_each(|command| cdp.post(command));
        }
    }

    pub(crate) async fn throttle(self: &Arc<Self>, new: Throttling) -> Result<()> {
        if new == self.throttling() {
            return Ok(());
        }
        let (page, offline) = (self.page().await?, self.emulation().offline);
        for frame in page.targets().iter().skip(1) {
            new.commands(offline).into_iter().for_each(|command| frame.post(command));
        }
        for command in new.commands(offline) {
            page.guarded(page.cdp.send_any(command)).await?;
        }
        self.remember_throttling(new);
        self.tell_owner(TabEvent::EmulationChanged);
        Ok(())
    }
}
